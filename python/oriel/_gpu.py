"""Arrays that have a __cuda_array_interface__, as those of CuPy, PyTorch, Numba and JAX do. None of those is imported."""

from __future__ import annotations

import math
from collections.abc import Mapping
from ctypes import CDLL, c_int64, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class DeviceArray:
    """Where an array lies on its GPU. Its stream does not matter, since liboriel waits for them all."""

    owner: object
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    valid: DeviceArray | None  # the interface's mask, which is true where a value counts

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no axes has no length")
        return self.shape[0]

    def to_host(self, library: CDLL) -> NDArray[Any]:
        """Returns a copy, which is masked if this is."""
        if self.size == 0:
            return np.empty(self.shape, self.dtype)
        reaches = [stride * (n - 1) for n, stride in zip(self.shape, self.strides)]
        before = -sum(reach for reach in reaches if reach < 0)
        span = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        if library.oriel_read(c_void_p(span.ctypes.data), c_void_p(self.address - before), c_int64(span.size)) != 0:
            raise ValueError(f"an array of the shape {self.shape} cannot be copied from its GPU")
        array: NDArray[Any] = np.ndarray(self.shape, self.dtype, span, before, self.strides)
        if self.valid is None:
            return array
        return np.ma.masked_array(array, np.broadcast_to(self.valid.to_host(library) == 0, self.shape))


def _packed(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
    return tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def on_gpu(values: Any) -> DeviceArray | None:
    """Describes values that are on a GPU, and returns None for any others."""
    if isinstance(values, DeviceArray):
        return values
    if getattr(values, "requires_grad", False):  # PyTorch would refuse
        values = values.detach()
    interface: Mapping[str, Any] | None = getattr(values, "__cuda_array_interface__", None)
    if interface is None:
        return None
    shape, dtype = tuple(map(int, interface["shape"])), np.dtype(interface["typestr"])
    if dtype.kind == "b":
        dtype = np.dtype(np.uint8)
    strides = tuple(map(int, interface.get("strides") or _packed(shape, dtype)))
    return DeviceArray(values, int(interface["data"][0] or 0), shape, strides, dtype, on_gpu(interface.get("mask")))
