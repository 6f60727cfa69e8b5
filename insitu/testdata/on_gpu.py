"""Publishes the same views from NumPy at step 1, and from a GPU at step 2.

    on_gpu.py [cupy | torch | numba]

Without an argument, the arrays are made with the driver alone.
"""

import ctypes
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import oriel
from numpy.typing import NDArray

View = Callable[[Any], Any]
Move = Callable[[NDArray[Any], View], Any]


class Bare:
    """A view of an array that a stream has yet to upload."""

    driver: ctypes.CDLL | None = None
    stream = ctypes.c_void_p()

    def __init__(self, base: NDArray[Any], view: View) -> None:
        address, pinned, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(base.nbytes)
        self.call("cuMemAlloc_v2", ctypes.byref(address), size)
        self.call("cuMemHostAlloc", ctypes.byref(pinned), size, 0)
        ctypes.memmove(pinned, base.ctypes.data, base.nbytes)
        self.call("cuMemcpyHtoDAsync_v2", address, pinned, size, self.stream)
        seen = view(base).__array_interface__
        first = (address.value or 0) + seen["data"][0] - base.ctypes.data
        self.__cuda_array_interface__ = seen | {"data": (first, False), "stream": self.stream.value}

    @classmethod
    def call(cls, name: str, *arguments: object) -> None:
        if cls.driver is None:
            cls.driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
            cls.call("cuInit", 0)
            cls.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
            cls.call("cuCtxPushCurrent_v2", context)
            cls.call("cuStreamCreate", ctypes.byref(cls.stream), 1)
        assert getattr(cls.driver, name)(*arguments) == 0, name


def with_cupy(base: NDArray[Any], view: View) -> Any:
    import cupy

    ready, late = cupy.asarray(base), cupy.zeros(base.shape, base.dtype)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.launch_host_func(lambda _: sum(range(10**6)), None)
        late.data.copy_from_device_async(ready.data, base.nbytes)
    kept.append((ready, stream))
    return view(late)


def with_torch(base: NDArray[Any], view: View) -> Any:
    import torch

    if min(view(base).strides) <= 0:  # PyTorch has no such views
        base, view = np.ascontiguousarray(view(base)), whole
    with torch.cuda.stream(torch.cuda.Stream()):
        return view(torch.from_numpy(base).cuda(non_blocking=True).requires_grad_(base.dtype.kind == "f"))


def with_numba(base: NDArray[Any], view: View) -> Any:
    from numba import cuda

    seen = view(base)
    return cuda.to_device(seen if seen.flags.f_contiguous else np.ascontiguousarray(seen), stream=cuda.stream())


def whole(array: Any) -> Any:
    return array


def publish(sim: oriel.Simulation, move: Move) -> None:
    random = np.random.default_rng(1)
    grid, cube = oriel.Grid((10, 10, 10)), random.uniform(1, 99, (12, 12, 12, 3))
    scalars = np.ascontiguousarray(cube[..., 0])
    blocks: dict[str, tuple[NDArray[Any], View]] = {
        "packed": (scalars[:10, :10, :10].astype(np.float32, order="C"), whole),
        "ghosts": (scalars, lambda a: a[1:-1, 1:-1, 1:-1]),
        "turned": (scalars.astype(np.int16), lambda a: a.swapaxes(0, 2)[2:, :10, 1:11]),
        "reversed": (scalars.astype(np.uint8), lambda a: a[9::-1, :10, :1:-1]),
        "vectors": (cube / 2, lambda a: a[:10, 2:, 1:-1]),
        "component": (cube.astype(np.float32), lambda a: a[2:, 2:, 2:, 1]),
        "halves": (scalars.astype(np.float16), lambda a: a[:10, :10, :10]),
    }
    for name, (base, view) in blocks.items():
        sim.publish_block(name, grid, "f", move(base, view))
    stretched = oriel.Grid((10, 10, 10), coordinates=[move(np.arange(10) ** 1.05, whole)] * 3)
    sim.publish_block("stretched", stretched, "f", move(*blocks["ghosts"]))
    atoms = random.uniform(1, 9, (50, 5))
    sim.publish_particles("dust", move(atoms, lambda a: a[:, 1:4]), {"f": move(atoms, lambda a: a[:, 4]), "on": move(atoms[:, 0] > 5, whole)})
    corners = np.array([[0, 0, 0], [10, 0, 0], [0, 10, 0], [0, 0, 10], [9, 9, 9]], np.float32)
    cells, values = np.array([[0, 1, 2, 3, 9], [1, 2, 3, 4, 9]]), np.array([0.0, 90, 30, 70, 10])
    sim.publish_mesh("mesh", move(corners, whole), "tetrahedron", move(cells, lambda a: a[:, :4]), {"f": move(values, whole)})


kept: list[object] = []
moves: dict[str, Move] = {"bare": Bare, "cupy": with_cupy, "torch": with_torch, "numba": with_numba}
with oriel.Simulation("arrays") as simulation:
    with simulation.step(1):
        publish(simulation, lambda base, view: view(base))
    assert "libcuda" not in Path("/proc/self/maps").read_text()
    with simulation.step(2, 0):
        publish(simulation, moves[sys.argv[1] if sys.argv[1:] else "bare"])
