"""Turns replies into arrays. server/results.go is the other end."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .data import Mesh, Particles, Volume

_WHOLE_COLUMNS = ("step", "count")
_HOLE = 0x7FF8000000000001  # among whole numbers of 64 bits
_WIDE: Any = np.longdouble if np.finfo(np.longdouble).nmant >= 63 else object  # holds all of those, and NaN


def with_holes(values: NDArray[Any]) -> NDArray[Any]:
    """Returns whole numbers of 64 bits as they are, or if any is marked as missing, as floats that keep all their bits."""
    if not (holes := values.view(np.int64) == _HOLE).any():
        return values
    whole = values[~holes]
    floats = values.astype(_WIDE if whole.size and max(int(whole.max()), -int(whole.min())) > 2**53 else np.float64)
    floats[holes] = np.nan
    return floats


def array(about: Mapping[str, Any], buffers: Sequence[memoryview], axes: int = 3) -> NDArray[Any]:
    """Returns a buffer as a field, with an axis of components only if it has several."""
    values, components = np.frombuffer(buffers[about["buffer"]], about["type"]), about["components"]
    if (stored := np.dtype(about.get("stored", values.dtype))) != values.dtype and (stored.kind == "f" or not np.isnan(values).any()):
        values = values.astype(stored)
    if "marked" in about:
        values = with_holes(values)
    if "digits" in about:
        values = np.array([int(digits) if digits else x for x, digits in itertools.zip_longest(values, about["digits"])], _WIDE)
    values = values.reshape(components, *about["dims"][:axes][::-1]).T if "dims" in about else values.reshape(-1, components)
    return values if components > 1 else values[..., 0]


def table(columns: Sequence[Mapping[str, Any]], buffers: Sequence[memoryview]) -> NDArray[Any]:
    named: dict[str, NDArray[Any]] = {}
    for column in columns:
        name, values = column["name"], np.array(column["texts"]) if "texts" in column else array(column, buffers)
        if name in _WHOLE_COLUMNS and "digits" not in column and (np.isfinite(values) & (values == np.floor(values))).all():
            values = values.astype(np.int64)
        while name in named:  # a field may be called x or time
            name += "_"
        named[name] = values
    rows = np.empty(len(values), [(name, values.dtype) for name, values in named.items()])
    for name, values in named.items():
        rows[name] = values
    return rows


def data_set(about: Mapping[str, Any], buffers: Sequence[memoryview]) -> Volume | Particles | Mesh:
    dims = about.get("dims", ())
    axes = 2 if dims[2:] == [1] and about["origin"][2] == 0 and "directions" not in about else 3
    on_points, on_cells = ({f["name"]: array(f, buffers, axes) for f in about["fields"] if f["on"] == on} for on in ("point", "cell"))
    if dims:
        return Volume(
            on_points, cell_fields=on_cells, origin=about["origin"][:axes], spacing=about["spacing"][:axes],
            coordinates=about.get("coordinates", ())[:axes], directions=about.get("directions"),
        )  # fmt: skip
    points = array(about["points"], buffers)
    if "cells" in about:
        connectivity, offsets, types = (array(part, buffers) for part in about["cells"])
        return Mesh(points, connectivity, types, on_points, on_cells, offsets=offsets)
    cell = about["cell"] or {}
    return Particles(points, on_points, cell=cell.get("edges"), cell_origin=cell.get("origin", (0, 0, 0)))


def selection(region: Any, dims: Sequence[int], components: int) -> tuple[dict[str, list[int]], tuple[Any, ...]]:
    """Splits an index of slices and numbers into the samples to read, and the index that finishes it on those."""
    index = list(region) if isinstance(region, tuple) else [] if region is None else [region]
    axes = len(dims) + (components > 1)
    for at, item in enumerate(index):
        if item is Ellipsis:
            index[at : at + 1] = [slice(None)] * (axes - len(index) + 1)
    if len(index) > axes:
        raise IndexError(f"the field has {axes} axes, and the region {len(index)}")
    index += [slice(None)] * (axes - len(index))
    picks, rest = [], list[Any]()
    for axis, count, item in zip("xyz", dims, index):
        if isinstance(item, slice):
            chosen = range(count)[item]
            picks.append(chosen if chosen.step > 0 else chosen[::-1])
            rest.append(slice(None, None, 1 if chosen.step > 0 else -1))
        elif -count <= operator.index(item) < count:
            picks.append(range(item % count, item % count + 1))
            rest.append(0)
        else:
            raise IndexError(f"{item} is not among the {count} samples along {axis}")
    picks += [range(1)] * (3 - len(picks))
    wanted = {"first": [r.start for r in picks], "count": [len(r) for r in picks], "stride": [r.step if len(r) > 1 else 1 for r in picks]}
    return wanted, (*rest, *index[len(dims) :])
