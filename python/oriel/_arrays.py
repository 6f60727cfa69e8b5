"""Lends arrays to the ranks, which read them where they lie if they can. dataset/memory is the other end."""

from __future__ import annotations

import ctypes
import json
import math
import os
import socket
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._channel import Channel, encode
from ._errors import InputError
from .data import Data, Mesh, Particles, Volume, _array, _arrays

_LEAST_RUN = 256  # bytes; NumPy gathers shorter ones faster than the kernel does
_PIECE = 1 << 20  # bytes of an array that is sent
_MOST_COMPONENTS = 64
_MARK = ctypes.create_string_buffer(os.urandom(16).hex().encode())
_PR_SET_PTRACER = 0x59616D61


def as_data_set(data: Any, *, as_particles: bool) -> Volume | Particles | Mesh:
    """Returns what a bare array, or a dict of them, stands for."""
    if isinstance(data, (Volume, Particles, Mesh)):
        return data
    fields = _arrays(data)
    if {"x", "y"} <= fields.keys() and all(array.ndim == 1 for array in fields.values()):
        return Particles(np.stack([fields.pop(axis) for axis in "xyz" if axis in fields], axis=1), fields)
    if list(fields) == [""] and (table := fields[""]).ndim == 2 and (as_particles or table.shape[1] == 3 and len(table) > 9):
        return Particles(table[:, :3], {f"column{k + 1}": table[:, k] for k in range(3, table.shape[1])})
    return Volume(fields)


def _numbers(name: str, array: NDArray[Any]) -> NDArray[Any]:
    """Returns the array itself if the ranks can read its type. Masked values become NaN."""
    if array.dtype.kind not in "biuf":
        hint = "; give its .real or its abs()" if array.dtype.kind == "c" else ""
        raise InputError(f"{name} holds {array.dtype}, and not real numbers{hint}")
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.promote_types(array.dtype, np.float32)), np.nan)
    array = np.asarray(array)
    return array.view(np.uint8) if array.dtype.kind == "b" else array.astype(np.float64) if array.itemsize > 8 else array


def _span(array: NDArray[Any]) -> dict[str, Any]:
    """Describes the bytes of an array in C order, as runs that lie along some axes."""
    run, axes = array.itemsize, [(n, stride) for n, stride in zip(array.shape, array.strides) if n != 1]
    while axes and (axes[-1][1] == run or array.size == 0):
        run *= axes.pop()[0]
    return {"address": array.ctypes.data, "run": run, "axes": axes}


def _three(name: str, values: NDArray[Any], fill: float) -> list[float]:
    if values.ndim > 1 or values.size > 3 or not np.isfinite(values).all():
        raise InputError(f"{name} takes a finite number, or one for each axis")
    return [float(values)] * 3 if values.ndim == 0 else [*values.tolist(), *[fill] * (3 - len(values))]


class _Loan:
    """The description of a data set, and the arrays that it points to."""

    def __init__(self, data: Volume | Particles | Mesh) -> None:
        self.arrays: list[NDArray[Any]] = []
        self.about = self._volume(data) if isinstance(data, Volume) else self._point_set(data)
        self.about["spans"] = [_span(array) for array in self.arrays]

    def _volume(self, volume: Volume) -> dict[str, Any]:
        shape, first = volume.shape, next(iter({**volume.fields, **volume.cell_fields}.values()))
        if not shape:
            raise InputError(f"the data is a single {first.dtype}; give an array, a dict of arrays, or a path")
        strides = [abs(stride) for n, stride in zip(shape, first.strides) if n > 1] or [0]
        z_fastest, dims = strides[-1] < strides[0], [*shape, 1, 1][:3]
        cells = tuple(max(n - 1, 1) for n in shape)
        about = {
            "dims": dims, "transposed": z_fastest, "origin": _three("origin", volume.origin, 0), "spacing": _three("spacing", volume.spacing, 1),
            "fields": [*self._fields(volume.fields, "point", shape, z_fastest), *self._fields(volume.cell_fields, "cell", cells, z_fastest)],
        }  # fmt: skip
        if volume.coordinates:
            along = [*volume.coordinates, np.zeros(1), np.zeros(1)][:3]
            about["coordinates"] = [self._add(f"the list of {axis} coordinates", c, (n,), most=1) for axis, c, n in zip("xyz", along, dims)]
        if volume.directions is not None:
            about["directions"] = _checked("directions", volume.directions, (3, 3))
        return about

    def _point_set(self, data: Particles | Mesh) -> dict[str, Any]:
        points, fields = data.points if isinstance(data, Mesh) else data.positions, data.fields
        if points.ndim != 2 or points.shape[1] not in (2, 3):
            raise InputError(f"the positions have the shape {points.shape}; give a row of two or three numbers for each point")
        if isinstance(data, Particles) and np.ma.is_masked(points) and all(f.shape[:1] == points.shape[:1] for f in fields.values()):
            placed = ~np.ma.getmaskarray(points).any(axis=1)
            points, fields = points[placed], {name: values[placed] for name, values in fields.items()}
        count = points.shape[:1]
        about: dict[str, Any] = {"points": self._add("the positions", points, count), "fields": [*self._fields(fields, "point", count)]}
        if isinstance(data, Mesh):
            cells = len(data.types)
            about["fields"] += self._fields(data.cell_fields, "cell", (cells,))
            about["cells"] = {
                "count": cells, "connectivity": self._add("the cells", data.connectivity, data.connectivity.shape, most=1),
                "offsets": self._add("the offsets", data.offsets, (cells + 1,), most=1), "types": self._add("the shapes", data.types, (cells,), most=1),
            }  # fmt: skip
        elif data.cell is not None:
            about["cell"] = {"origin": _three("cell_origin", data.cell_origin, 0), "edges": _checked("cell", data.cell, (3, 3))}
        return about

    def _fields(self, fields: Mapping[str, NDArray[Any]], on: str, shape: tuple[int, ...], z_fastest: bool = True) -> Iterator[dict[str, Any]]:
        for name, array in fields.items():
            names: list[str] = []
            if array.dtype.kind in "US" or array.dtype.kind == "O" and array.size and isinstance(array.flat[0], str):
                texts, indexes = np.unique(array.astype(str), return_inverse=True)
                names, array = texts.tolist(), indexes.astype(np.int32).reshape(array.shape)
            yield {"name": name, "on": on, "names": names, **self._add(f"the field {name!r}" if name else "the array", array, shape, z_fastest)}

    def _add(self, name: str, array: NDArray[Any], shape: tuple[int, ...], z_fastest: bool = True, most: int = _MOST_COMPONENTS) -> dict[str, Any]:
        """Adds an array that has a shape, and perhaps an axis of components after that."""
        array, axes = _numbers(name, _array(array)), len(shape)
        components = math.prod(array.shape[axes:])
        if array.shape[:axes] != shape or not 1 <= components <= most:
            raise InputError(f"{name} has the shape {array.shape}; it needs {shape}" + f", and then up to {most} components" * (most > 1))
        array = array.reshape(*shape, components)
        planar = components > 1 and abs(array.strides[-1]) > max(abs(stride) for n, stride in zip((*shape, 2), (*array.strides[:-1], 0)) if n > 1)
        space = range(axes) if z_fastest else range(axes - 1, -1, -1)
        array = array.transpose((axes, *space) if planar else (*space, axes))
        if (span := _span(array))["axes"] and span["run"] < _LEAST_RUN:
            array = np.ascontiguousarray(array)
        self.arrays.append(array)
        return {
            "span": len(self.arrays) - 1, "type": array.dtype.name, "big_endian": array.dtype.byteorder == ">",
            "tuples": math.prod(shape), "components": components, "planar": planar,
        }  # fmt: skip

    def pieces(self) -> list[NDArray[Any]]:
        flat = [np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in self.arrays]
        return [raw[at : at + _PIECE] for raw in flat for at in range(0, len(raw), _PIECE)]


def _checked(name: str, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if values.shape != shape or not np.isfinite(values).all():
        raise InputError(f"{name} takes finite numbers of the shape {shape}")
    return values


class _Lent(Data):
    _arrays: list[NDArray[Any]]  # which the ranks may be reading


class Lender:
    """A session's way to the ranks for arrays."""

    def __init__(self, channel: Channel, child: int | None) -> None:
        self._channel, self._child = channel, child
        self.in_place: bool | None = None  # whether rank 0 can read this process's memory

    def lend(self, data: Volume | Particles | Mesh, *, snapshot: bool) -> Data:
        """Without a snapshot, the arrays must not change until the result is closed."""
        loan = _Loan(data)
        place = {"host": socket.gethostname(), "process": os.getpid(), "mark": _MARK.value.decode(), "mark_address": ctypes.addressof(_MARK)}
        if self.in_place is None:
            self.in_place = self._channel.call("can_read", place)[0] or self._admit_child() and self._channel.call("can_read", place)[0]
        loan.about["places"] = [place] if self.in_place else []
        reply = self._channel.request(b"lend", encode({"data": loan.about, "snapshot": snapshot}), () if self.in_place else loan.pieces())
        lent = _Lent(self._channel, json.loads(reply.body))
        lent._arrays = loan.arrays if self.in_place and not snapshot else []
        return lent

    def _admit_child(self) -> bool:
        """Under Yama, a process must name the one other, with its descendants, that may read its memory."""
        global _admitted
        if sys.platform != "linux" or self._child is None or _admitted is not None and Path(f"/proc/{_admitted}").exists():
            return False
        _admitted = self._child
        return bool(ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_ulong(self._child), 0, 0, 0) == 0)


_admitted: int | None = None
