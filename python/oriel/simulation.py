"""Lets oriel see and steer a simulation that holds NumPy arrays, or arrays on a GPU. docs/insitu.md is the manual.

    with oriel.Simulation("heat") as sim:
        sim.declare("source", 1.0, 0.0, 10.0)
        sim.declare_last_step(steps - 1)
        for n in range(steps):
            advance(u, sim["source"])
            with sim.step(n, n * dt) as wanted:
                if wanted:
                    sim.publish_block("plate", oriel.Grid(u.shape), "u", u)

An array's axes are x, y and z, in that order, and then its components. It may be any view, so `u.T` publishes
an array that is indexed [z, y, x], and `u[1:-1, 1:-1]` leaves the ghosts out; neither costs a copy.
It may also be anything with a __cuda_array_interface__. Masked values are not drawn.
A call that is refused raises ValueError, and changes nothing.
"""

from __future__ import annotations

import atexit
import ctypes
import functools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._gpu import DeviceArray, on_gpu

__all__ = ["SHAPES", "Grid", "Simulation"]

SHAPES = {
    "line": 3, "triangle": 5, "quad": 9, "tetrahedron": 10, "hexahedron": 12, "wedge": 13, "pyramid": 14, "polyhedron": 42,
    "lagrange line": 68, "lagrange triangle": 69, "lagrange quad": 70, "lagrange tetrahedron": 71,
    "lagrange hexahedron": 72, "lagrange wedge": 73,
}  # fmt: skip

_NAMES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64")
_TYPES = {np.dtype(name): code for code, name in enumerate(_NAMES, start=1)}
_Combine = ctypes.CFUNCTYPE(c_int, c_int, c_void_p, c_int)
_Triple = c_int64 * 3
_OWN, _WORLD = 0, 1  # the communicators, as the library names them to _Combine


class _Group(ctypes.Structure):
    _fields_ = (
        ("rank", c_int), ("size", c_int), ("combine", _Combine),
        ("communicator", c_int), ("shares_world", c_int), ("world", c_int),
    )


class _Array(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p), ("data", c_void_p), ("type", c_int), ("components", c_int), ("on_cells", c_int),
        ("stride", _Triple), ("component_stride", c_int64), ("separate", c_void_p),
    )


class _Grid(ctypes.Structure):
    _fields_ = (("points", _Triple), ("origin", c_double * 3), ("spacing", c_double * 3), ("coordinates", c_void_p * 3))


class _Block(ctypes.Structure):
    _fields_ = (("start", _Triple), ("size", _Triple), ("ghosts_before", _Triple), ("ghosts_after", _Triple))


class _Mesh(ctypes.Structure):
    _fields_ = (
        ("points", c_int64), ("cells", c_int64), ("positions", _Array), ("connectivity", c_void_p),
        ("offsets", c_void_p), ("shapes", c_void_p), ("shape", c_int), ("index_type", c_int), ("first_index", c_int),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    """Loads ORIEL_LIBRARY, or else the library that was installed with this file, or else the system's."""
    here, file = Path(__file__).resolve().parent, "liboriel.so.1"
    places = (here / folder / file for folder in ("lib", "../../../../lib", "../../build/insitu/lib"))  # by pip, by make, in the clone
    library = ctypes.CDLL(os.environ.get("ORIEL_LIBRARY") or next((str(path) for path in places if path.exists()), file))
    named = (c_void_p, c_char_p)
    signatures: dict[str, tuple[Any, ...]] = {
        "start": (c_void_p, c_char_p, POINTER(_Group)),
        "stop": (None, c_void_p),
        "error": (c_char_p, c_void_p),
        "reject": (c_int, *named),
        "declare": (c_int, *named, c_double, c_double, c_double),
        "declare_integer": (c_int, *named, c_int, c_int, c_int),
        "declare_last_step": (None, c_void_p, c_int64),
        "parameter": (c_double, *named),
        "begin_step": (c_int, c_void_p, c_int64, c_double),
        "end_step": (c_int, c_void_p),
        "publish_scalar": (c_int, *named, c_double),
        "publish_block": (c_int, *named, POINTER(_Grid), POINTER(_Block), POINTER(_Array)),
        "publish_amr_block": (c_int, *named, c_int, POINTER(_Grid), POINTER(_Block), POINTER(_Array)),
        "publish_particles": (c_int, *named, c_int64, POINTER(_Array), POINTER(_Array), c_int),
        "publish_mesh": (c_int, *named, POINTER(_Mesh), POINTER(_Array), c_int),
        "connectivity_length": (c_int64, POINTER(_Mesh)),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, "oriel_" + name)
        function.restype, function.argtypes = result, arguments
    library.oriel_abandon.restype = None
    atexit.register(library.oriel_abandon)  # before mpi4py calls MPI_Finalize
    return library


def _three(values: Sequence[Any], fill: Any) -> tuple[Any, ...]:
    if len(values) > 3:
        raise ValueError(f"{tuple(values)} has more than three axes")
    return (*values, *[fill] * (3 - len(values)))


@dataclass(frozen=True)
class Grid:
    """A grid of one to three axes. For a rectilinear one, coordinates has the rising positions along each."""

    points: Sequence[int]
    origin: Sequence[float] = ()
    spacing: Sequence[float] = ()
    coordinates: Sequence[ArrayLike] = ()


def _overlaps(array: NDArray[Any] | DeviceArray) -> bool:
    return any(n > 1 and abs(stride) < array.dtype.itemsize for n, stride in zip(array.shape, array.strides))


def _address(array: NDArray[Any] | DeviceArray) -> int:
    return array.address if isinstance(array, DeviceArray) else array.ctypes.data


def _settled(values: Any) -> Any:
    """Returns values that are on a GPU as a DeviceArray if the library can read them there, and otherwise as a copy on the host."""
    array = on_gpu(values)
    if array is None:
        return values
    return array if array.dtype in _TYPES and array.valid is None and not _overlaps(array) else array.to_host(_library())


def _on_host(values: Any) -> Any:
    array = on_gpu(values)
    return values if array is None else array.to_host(_library())


def _usable(name: str, values: ArrayLike) -> NDArray[Any] | DeviceArray:
    """Returns the values themselves if the library can read them, and otherwise a copy. Masked values become NaN."""
    settled = _settled(values)
    return settled if isinstance(settled, DeviceArray) else _usable_on_host(name, settled)


def _usable_on_host(name: str, values: ArrayLike) -> NDArray[Any]:
    values = _on_host(values)
    if isinstance(values, (list, tuple)) and any(isinstance(row, np.ma.MaskedArray) for row in values):
        values = np.ma.stack(values)
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} holds {array.dtype}; publish real numbers, such as its .real or abs()")
    if np.ma.is_masked(values):
        array = np.where(np.ma.getmask(values), np.nan, array.astype(np.promote_types(array.dtype, np.float32), copy=False))
    if array.dtype not in _TYPES:
        array = array.astype({"b": np.uint8, "i": np.int64, "u": np.uint64, "f": np.float64}[array.dtype.kind])
    return array.copy() if _overlaps(array) else array


def _describe(name: str, array: NDArray[Any] | DeviceArray, axes: int, on_cells: bool = False) -> _Array:
    if array.ndim not in (axes, axes + 1):
        raise ValueError(f"{name} has the shape {array.shape}; it needs {axes} axes, and one more if it has components")
    strides = [stride if n > 1 else 0 for n, stride in zip(array.shape, array.strides)]
    components, across = (array.shape[axes], strides[axes]) if array.ndim > axes else (1, 0)
    if components == 0:
        raise ValueError(f"{name} has no components")
    described = _Array(
        name.encode(), _address(array), _TYPES[array.dtype], components, on_cells, _three(strides[:axes], 0), across
    )
    described.keep = array
    return described


def _list(name: str, values: ArrayLike, count: int, on_cells: bool = False) -> NDArray[Any] | DeviceArray:
    array = _usable(name, values)
    if array.shape[:1] != (count,):
        raise ValueError(f"{name} has the shape {array.shape}, but there are {count} {'cells' if on_cells else 'points'}")
    return array


def _cells(dataset: str, shape: str, cells: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Returns the connectivity, and the offsets if the shape does not fix them."""
    if shape == "polyhedron":
        streams = [[len(faces), *(n for face in faces for n in (len(face), *face))] for faces in cells]
        return np.array([n for stream in streams for n in stream], np.int64), np.cumsum([0, *map(len, streams)], dtype=np.int64)
    corners = np.ascontiguousarray(_usable_on_host("cells", cells))
    if shape not in SHAPES or corners.ndim != 2:
        raise ValueError(f"{dataset} needs a row of corners for each cell, and a shape among {', '.join(SHAPES)}")
    return corners, np.arange(len(corners) + 1, dtype=corners.dtype) * corners.shape[1] if shape.startswith("lagrange") else None


def _lists(fields: Mapping[str, ArrayLike] | None, count: int, on_cells: bool) -> list[_Array]:
    return [_describe(name, _list(name, values, count, on_cells), 1, on_cells) for name, values in (fields or {}).items()]


class Simulation:
    """One rank's side of the coupling.

    comm is an mpi4py communicator, or None for one process. With split=True, comm is the world, and oriel may be
    in the same job; the simulation must then use self.comm in its place. Starting, stepping and stopping are collective.
    """

    def __init__(self, name: str, comm: Any = None, *, split: bool = False) -> None:
        self._calls = _library()
        self.comm = comm.Split(0, 0) if split else comm
        self.changed = False  # whether a parameter changed at the end of the last step
        self._unwanted = False  # whether it is within a step that nobody wants
        self._group = None if comm is None else self._group_of(self.comm, comm)
        self._handle = self._calls.oriel_start(name.encode(), self._group)

    @staticmethod
    def _group_of(own: Any, world: Any) -> _Group:
        # Importing it starts MPI, which a serial program must not do.
        from mpi4py import MPI

        def combine(which: int, address: int, count: int) -> int:
            data = (ctypes.c_char * count).from_address(address)
            try:
                (world if which == _WORLD else own).Allreduce(MPI.IN_PLACE, [data, MPI.BYTE], MPI.BOR)
            except MPI.Exception:  # ctypes would print it, and report success
                return 1
            return 0

        # A program may also call MPI.Finalize itself, which begins by deleting the attributes of COMM_SELF.
        MPI.COMM_SELF.Set_attr(MPI.Comm.Create_keyval(delete_fn=lambda *_: _library().oriel_abandon()), True)
        return _Group(own.rank, own.size, _Combine(combine), _OWN, own.size < world.size, _WORLD)

    def __enter__(self) -> Simulation:  # noqa: PYI034 (Self needs Python 3.11)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None or self.comm is None:  # other ranks would not join in after one has failed
            self.stop()

    def stop(self) -> None:
        """Lets oriel fetch the last steps, and frees everything."""
        self._calls.oriel_stop(self._handle)
        self._handle = None

    def _check(self, status: int) -> None:
        if status != 0:
            why = self._calls.oriel_error(self._handle) if self._handle else b"the simulation has been stopped"
            raise ValueError(why.decode(errors="replace"))

    @contextmanager
    def _preparing(self) -> Iterator[None]:
        """Tells oriel of data that fails before the library sees it, in case the program goes on without that data."""
        try:
            yield
        except (TypeError, ValueError) as failure:
            self._calls.oriel_reject(self._handle, str(failure).encode(errors="replace"))
            raise

    def _passes_over(self, *arrays: object) -> bool:
        """Says whether a call has arrays on a GPU that nobody wants. Even checking them might wait for its kernels."""
        return self._unwanted and any(on_gpu(array) is not None for array in arrays)

    def declare(self, name: str, value: float, low: float, high: float, *, integer: bool = False) -> None:
        """Declares a parameter that can be steered. All ranks declare the same ones, in the same order."""
        if integer and not all(isinstance(x, Integral) and -(2**31) <= int(x) < 2**31 for x in (value, low, high)):
            raise ValueError(f"{name} is an integer, so its value and range must be integers of 32 bits")  # ctypes would wrap them
        call = self._calls.oriel_declare_integer if integer else self._calls.oriel_declare
        self._check(call(self._handle, name.encode(), value, low, high))

    def declare_last_step(self, number: int) -> None:
        """Says which step ends the run, so that whoever is attached gets it. All ranks pass the same number."""
        self._calls.oriel_declare_last_step(self._handle, number)

    def __getitem__(self, name: str) -> float:
        """Returns a parameter's value, which changes only at the end of a step."""
        value = float(self._calls.oriel_parameter(self._handle, name.encode()))
        if math.isnan(value):
            raise KeyError(name)
        return value

    @contextmanager
    def step(self, number: int, time: float = 0.0) -> Iterator[bool]:
        """Yields whether the step's data is wanted. On leaving, applies steering, and waits while the run is paused."""
        wanted = self._calls.oriel_begin_step(self._handle, number, time)
        self._unwanted = not wanted
        yield bool(wanted)
        self._unwanted = False
        self.changed = bool(self._calls.oriel_end_step(self._handle))

    def publish_scalar(self, name: str, value: float) -> None:
        """Adds a point to a plot, whether or not the step is wanted. Rank 0's value is the one that counts."""
        self._check(self._calls.oriel_publish_scalar(self._handle, name.encode(), value))

    def publish_block(
        self, dataset: str, grid: Grid, name: str, values: ArrayLike, start: Sequence[int] = (), *,
        on_cells: bool = False, level: int | None = None,
    ) -> None:
        """Adds a block of one field, whose first sample has the index start in the grid.

        With a level, of which 0 is the coarsest, the data set is an adaptive grid, and grid is as fine as that level.
        """
        if self._passes_over(values, *grid.coordinates):
            return
        with self._preparing():
            array, axes = _usable(name, values), len(grid.points)
            field = _describe(name, array, axes, on_cells)
            along = [np.ascontiguousarray(_usable_on_host("coordinates", c), np.float64) for c in grid.coordinates]
            if along and [c.shape for c in along] != [(n,) for n in grid.points]:
                raise ValueError(f"the coordinates of {dataset} do not fit its {tuple(grid.points)} points")
            whole = _Grid(
                _three(grid.points, 1), _three(grid.origin, 0), _three(grid.spacing, 1), _three([c.ctypes.data for c in along], None)
            )
            block = _Block(_three(start, 0), _three(array.shape[:axes], 1))
        if level is None:
            self._check(self._calls.oriel_publish_block(self._handle, dataset.encode(), whole, block, field))
        else:
            self._check(self._calls.oriel_publish_amr_block(self._handle, dataset.encode(), level, whole, block, field))

    def publish_particles(self, dataset: str, positions: ArrayLike, fields: Mapping[str, ArrayLike] | None = None) -> None:
        """Adds particles. positions has a row of two or three numbers for each. One whose position is masked is left out."""
        if self._passes_over(positions, *(fields or {}).values()):
            return
        with self._preparing():
            positions = _settled(positions)
            array = _usable("positions", positions)
            if np.ma.is_masked(positions) and array.ndim == 2:
                placed = ~np.ma.getmaskarray(positions).any(axis=1)
                fields = {name: _on_host(_list(name, f, len(array)))[placed] for name, f in (fields or {}).items()}
                array = _on_host(array)[placed]
            where = _describe("positions", array, 1)
            lists = _lists(fields, len(array), on_cells=False)
            packed = (_Array * len(lists))(*lists)
        self._check(self._calls.oriel_publish_particles(self._handle, dataset.encode(), len(array), where, packed, len(lists)))

    def publish_mesh(
        self,
        dataset: str,
        positions: ArrayLike,
        shape: str,
        cells: ArrayLike | Sequence[Sequence[Sequence[int]]],
        point_fields: Mapping[str, ArrayLike] | None = None,
        cell_fields: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Adds a piece of a mesh. For several shapes, add a piece for each.

        cells has a row of corners for each cell, or of nodes in VTK's order. A polyhedron is a list of faces, and a face
        a list of corners.
        """
        if self._passes_over(positions, cells, *(point_fields or {}).values(), *(cell_fields or {}).values()):
            return
        with self._preparing():
            positions, cells = _settled(positions), _on_host(cells)
            if np.ma.is_masked(positions) or np.ma.is_masked(cells):
                raise ValueError(f"the positions or cells of {dataset} are masked; leave those cells out, or mask a field instead")
            array, (corners, offsets) = _usable("positions", positions), _cells(dataset, shape, cells)
            where, count = _describe("positions", array, 1), len(corners) if offsets is None else len(offsets) - 1
            mesh = _Mesh(len(array), count, where, corners.ctypes.data, shape=SHAPES[shape], index_type=_TYPES[corners.dtype])
            mesh.offsets = None if offsets is None else offsets.ctypes.data
            if self._calls.oriel_connectivity_length(mesh) != corners.size:
                raise ValueError(f"a {shape} does not have {corners.shape[1]} corners")
            lists = _lists(point_fields, len(array), on_cells=False) + _lists(cell_fields, count, on_cells=True)
            packed = (_Array * len(lists))(*lists)
        self._check(self._calls.oriel_publish_mesh(self._handle, dataset.encode(), mesh, packed, len(lists)))
