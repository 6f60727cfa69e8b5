"""A part of a data set, as a mapped function gets it. tasks/patches cuts them, and stores what is to be drawn."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError
from ._results import with_holes
from ._values import Described
from .data import corner_rows

_OWNED, _GHOST, _LEFT_OUT = range(3)  # the roles of particles


def _field(about: Mapping[str, Any], buffer: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    components = (about["components"],) if about["components"] > 1 else ()
    values = np.frombuffer(buffer, about["held"]).reshape(shape + components, order="F")
    if values.dtype.kind != "f":
        return with_holes(values)
    if about["held"] == about["type"] or np.isnan(values).any():  # whole numbers cannot mark the holes
        return values
    return values.astype(about["type"])


class Patch:
    """Some fields of a part of a data set. Arrays are indexed x, y, z or by particle, point or cell, and then by component.

    kind is "volume", "amr", "mesh" or "particles", and index is the patch's place in the results. x, y and z are the
    coordinates of the samples or points, in shapes that broadcast against a field.
    """

    kind: str
    index: int
    fields: dict[str, NDArray[Any]]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    z: NDArray[np.float64]

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.fields:
            raise KeyError(f"the patch has no field {name!r}, only {list(self.fields)}")
        return self.fields[name]

    @property
    def values(self) -> NDArray[Any]:
        """The first field."""
        return self[next(iter(self.fields), "")]

    def own(self, values: str | ArrayLike | None = None) -> NDArray[Any]:
        """Returns the part of a field, or of an array like it, that belongs to this patch and no other."""
        if values is None or isinstance(values, str):
            values = self.values if values is None else self[values]
        return self._own(np.asarray(values))

    def __repr__(self) -> str:
        return f"<oriel.Patch {self.index} of {self.kind}: {', '.join(self.fields)}>"

    def _own(self, values: NDArray[Any]) -> NDArray[Any]:
        raise NotImplementedError

    def _fit(self, values: NDArray[Any]) -> tuple[str, NDArray[Any]]:
        """Returns what a result is on, and its part without ghosts."""
        raise NotImplementedError

    def _geometry(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        """Returns the JSON and the arrays that say where the results lie."""
        raise NotImplementedError

    def _misfit(self, values: NDArray[Any], expected: str) -> InputError:
        return InputError(f"an array of the shape {values.shape} does not fit patch {self.index}, which has {expected}")


class GridPatch(Patch):
    """A box of a grid's samples, or of the leaves of one level of an adaptive grid.

    shape counts its samples, ghosts included, and start is the index of the first in its level. inner selects those
    that are not ghosts. on is "point" or "cell". A rectilinear grid's spacing is only its mean.
    """

    def __init__(self, about: Mapping[str, Any], buffers: list[Any]) -> None:
        grid = about["grid"]
        box, own = grid["box"], grid["own"]
        self.kind, self.index, self.on, self.level = about["kind"], about["index"], grid["on"], grid["level"]
        self.start, self.spacing, self._own_box = tuple(box["Min"]), tuple(grid["spacing"]), own
        self.shape = tuple(end - start for start, end in zip(box["Min"], box["Max"]))
        self.inner = tuple(slice(first - start, end - start) for start, first, end in zip(self.start, own["Min"], own["Max"]))
        self.fields = {field["name"]: _field(field, buffer, self.shape) for field, buffer in zip(about["fields"] or (), buffers)}
        along = []
        for axis, (start, count) in enumerate(zip(self.start, self.shape)):
            between = self.on == "cell" and grid["dims"][axis] > 1
            if grid["coordinates"]:
                points = np.array(grid["coordinates"][axis], float)
                along.append((points[:-1] + points[1:]) / 2 if between else points)
            else:
                along.append(grid["origin"][axis] + (np.arange(start, start + count) + between / 2) * self.spacing[axis])
        axes = np.ix_(*along)
        if directions := grid["directions"]:
            origin = grid["origin"]
            axes = tuple(origin[k] + sum((axes[a] - origin[a]) * directions[a][k] for a in range(3)) for k in range(3))
        self.x, self.y, self.z = axes

    def _own(self, values: NDArray[Any]) -> NDArray[Any]:
        if values.ndim == 3 and all(n in (1, whole) for n, whole in zip(values.shape, self.shape)):
            values = np.broadcast_to(values, self.shape)  # as x + y needs
        if values.shape[:3] != self.shape:
            raise self._misfit(values, f"{self.shape} samples")
        return values[self.inner]

    def _fit(self, values: NDArray[Any]) -> tuple[str, NDArray[Any]]:
        is_inner = values.shape[:3] == tuple(part.stop - part.start for part in self.inner)
        return self.on, values if is_inner else self._own(values)

    def _geometry(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        return {"Kind": self.kind, "Level": self.level, "Box": self._own_box}, []


class ParticlePatch(Patch):
    """Some particles, with a row of points for each. inner selects those that are not ghosts."""

    def __init__(self, about: Mapping[str, Any], buffers: list[Any]) -> None:
        roles = np.frombuffer(buffers[-1], np.uint8)
        arrays = [_field(field, buffer, roles.shape) for field, buffer in zip(about["fields"][:-1], buffers)]
        if (roles == _LEFT_OUT).any():
            arrays, roles = [array[roles != _LEFT_OUT] for array in arrays], roles[roles != _LEFT_OUT]
        self.kind, self.index, self.points = "particles", about["index"], arrays.pop()
        self.fields = {field["name"]: array for field, array in zip(about["fields"], arrays)}
        self.inner = roles == _OWNED if roles.any() else slice(None)
        self.x, self.y, self.z = self.points.T

    def _own(self, values: NDArray[Any]) -> NDArray[Any]:
        if values.shape[:1] != self.x.shape:
            raise self._misfit(values, f"{len(self.x)} particles")
        return values[self.inner]

    def _fit(self, values: NDArray[Any]) -> tuple[str, NDArray[Any]]:
        return "point", values if values.shape[:1] == self.x[self.inner].shape else self._own(values)

    def _geometry(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        points = self.points[self.inner]
        return {"Kind": "particles", "Size": {"Points": len(points)}}, [points.T]


class MeshPatch(Patch):
    """Some cells of a mesh, with the points that they use. The first own_cells are its own, and the rest ghosts.

    The corners of cell i are connectivity[offsets[i]:offsets[i + 1]], and types has VTK's number of its shape.
    point_ids and cell_ids are their places in the whole mesh. on says of each field whether it is on "point" or "cell".
    """

    def __init__(self, about: Mapping[str, Any], buffers: list[Any]) -> None:
        self.kind, self.index, mesh = "mesh", about["index"], about["mesh"]
        self.own_cells, self._used_points, self._has_ghosts = mesh["own_cells"], mesh["own_points"], mesh["has_ghosts"]
        self.points = np.frombuffer(buffers[-6], np.float64).reshape(-1, 3)
        self.types, self.offsets, self.connectivity, self.point_ids, self.cell_ids = (
            np.frombuffer(buffer, kind) for buffer, kind in zip(buffers[-5:], ("u1", "i8", "i4", "i8", "i8"))
        )
        self.x, self.y, self.z = self.points.T
        self.on = {field["name"]: field["on"] for field in about["fields"] or ()}
        counts = {"point": self.point_ids.shape, "cell": self.cell_ids.shape}
        self.fields = {field["name"]: _field(field, buffer, counts[field["on"]]) for field, buffer in zip(about["fields"] or (), buffers)}

    @property
    def cells(self) -> NDArray[np.int32]:
        """A row of corners for each cell, if they all have as many."""
        return corner_rows(self.connectivity, self.offsets)

    def _association(self, values: NDArray[Any]) -> str:
        counts = {"point": (len(self.points), self._used_points), "cell": (len(self.types), self.own_cells)}
        # Where there are as many points as cells, it is taken to be like the field that it is, or else like the first.
        likely = [on for name, on in self.on.items() if self.fields[name] is values] + list(self.on.values())
        for on in (*likely, "cell", "point"):
            if values.ndim and len(values) in counts[on]:
                return str(on)
        raise self._misfit(values, f"{len(self.points)} points and {len(self.types)} cells")

    def _own(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._association(values) == "cell":
            return values[: self.own_cells]
        if not self._has_ghosts:
            raise InputError("a mesh's patches share points, and only their ghosts tell whose each is; map with ghosts=1")
        earlier = np.repeat(self.cell_ids < self.cell_ids[0], np.diff(self.offsets))
        owned = np.ones(len(self.points), bool)
        owned[self.connectivity[earlier]] = False  # a point belongs with the first cell that uses it
        return values[: self._used_points][owned[: self._used_points]]

    def _fit(self, values: NDArray[Any]) -> tuple[str, NDArray[Any]]:
        on = self._association(values)
        return on, values[: self.own_cells if on == "cell" else self._used_points]

    def _geometry(self) -> tuple[dict[str, Any], list[NDArray[Any]]]:
        cells, corners = self.own_cells, int(self.offsets[self.own_cells])
        arrays = [self.points[: self._used_points].T, self.types[:cells], self.offsets[: cells + 1], self.connectivity[:corners]]
        return {"Kind": "mesh", "Size": {"Points": self._used_points, "Cells": cells}, "Corners": corners}, arrays


def decode(about: Mapping[str, Any], buffers: list[Any]) -> Patch:
    return {"particles": ParticlePatch, "mesh": MeshPatch}.get(about["kind"], GridPatch)(about, buffers)


def as_piece(patch: Patch, result: Any) -> Described:
    """Returns a function's result for a patch as tasks/patches/output.go takes it."""
    named = dict(result) if isinstance(result, Mapping) else {"value": result}
    if "points" in named:
        patch = _particles_at(patch.index, named.pop("points"))
    elif not named:
        raise InputError("the function returned no arrays to draw")
    about, geometry = patch._geometry()
    axes, arrays, about["Arrays"] = 1 if geometry else 3, [], []
    for name, given in named.items():
        values = np.asanyarray(given)
        if values.dtype.kind not in "biuf" or values.ndim == 0:
            raise InputError(f"to be drawn, a function must return an array of numbers like its patch, or a dict of them, and not a {type(given).__name__}")
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.promote_types(values.dtype, np.float32)), np.nan)
        on, values = patch._fit(values)
        kind = np.dtype(np.uint8 if values.dtype == bool else f"f{min(max(values.itemsize, 4), 8)}" if values.dtype.kind == "f" else values.dtype.name)
        values = values.astype(kind, copy=False).reshape(*values.shape[:axes], int(np.prod(values.shape[axes:])))
        about["Arrays"].append({"Name": str(name), "Association": on, "Type": kind.name, "Components": values.shape[-1]})
        arrays.append(np.moveaxis(values, -1, 0))
    return Described(about, arrays + geometry)


def _particles_at(index: int, given: ArrayLike) -> ParticlePatch:
    points = np.asarray(given, float)
    if points.size and points.shape[1:] != (3,):
        raise InputError(f'"points" has the shape {points.shape}; give a row of x, y and z for each particle')
    field = {"name": "points", "components": 3, "held": "float64", "type": "float64"}
    return ParticlePatch({"index": index, "fields": [field, {}]}, [points.tobytes("F"), bytes(len(points))])
