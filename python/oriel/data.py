"""Data in memory, as it is given to a session and as it comes back. Arrays are indexed x, y, z, and then by component."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._channel import Handle
from ._errors import InputError
from .simulation import SHAPES, _cells

_USUAL_SHAPES = {2: "line", 3: "triangle", 8: "hexahedron"}  # by their corners


def _arrays(fields: Mapping[str, ArrayLike] | ArrayLike | None) -> dict[str, NDArray[Any]]:
    """One array has the empty name, like that of a .npy file, and a structured one gives a field for each member."""
    if fields is None:
        return {}
    if isinstance(fields, Mapping):
        return {str(name): _array(values) for name, values in fields.items()}
    array = _array(fields)
    return {name: array[name] for name in array.dtype.names} if array.dtype.names else {"": array}


def _array(values: Any) -> NDArray[Any]:
    try:
        return np.asanyarray(values)
    except (TypeError, ValueError) as failure:
        raise InputError(f"a {type(values).__name__} is not an array of numbers: {failure}") from None


def corner_rows(connectivity: NDArray[Any], offsets: NDArray[Any]) -> NDArray[Any]:
    corners = np.diff(offsets)
    if len(corners) and (corners != corners[0]).any():
        raise ValueError("the cells have different numbers of corners; use connectivity, offsets and types")
    return connectivity.reshape(len(corners), corners[0] if len(corners) else 0)


class _Fields:
    def __init__(self, fields: Mapping[str, ArrayLike] | ArrayLike | None, cell_fields: Mapping[str, ArrayLike] | ArrayLike | None) -> None:
        self.fields, self.cell_fields = _arrays(fields), _arrays(cell_fields)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Returns a field, whether it is on points or on cells."""
        return self.fields[name] if name in self.fields else self.cell_fields[name]

    def _names(self) -> str:
        return ", ".join(name or "value" for name in (*self.fields, *self.cell_fields)) or "no fields"


class Volume(_Fields):
    """Fields on a grid of two or three axes. A rectilinear one has coordinates along each, in the place of origin and spacing.

    directions has a unit vector for each axis, if they are not x, y and z.
    """

    def __init__(
        self, fields: Mapping[str, ArrayLike] | ArrayLike | None = None, *, cell_fields: Mapping[str, ArrayLike] | ArrayLike | None = None,
        origin: ArrayLike = 0.0, spacing: ArrayLike = 1.0, coordinates: Sequence[ArrayLike] = (), directions: ArrayLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__(fields, cell_fields)
        self.origin, self.spacing = np.asarray(origin, float), np.asarray(spacing, float)
        self.coordinates = [_array(along) for along in coordinates]
        self.directions = None if directions is None else np.asarray(directions, float)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of points along each axis."""
        arrays = [*self.fields.values(), *self.cell_fields.values()]
        if not arrays:
            raise InputError("a volume needs a field")
        axes = min(len(self.coordinates) or 3, self.spacing.size if self.spacing.ndim else 3, *(array.ndim for array in arrays))
        return tuple(n + (not self.fields) for n in arrays[0].shape[:axes])

    def __repr__(self) -> str:
        return f"<oriel.Volume of {' x '.join(map(str, self.shape))} points: {self._names()}>"


class Particles(_Fields):
    """Positions, with a row of two or three numbers for each particle, and fields. A field may be text, such as elements' symbols.

    cell is the simulation's box: the lengths of its edges, or a row for each. It starts at cell_origin.
    """

    def __init__(
        self, positions: ArrayLike, fields: Mapping[str, ArrayLike] | ArrayLike | None = None, *,
        cell: ArrayLike | None = None, cell_origin: ArrayLike = (0.0, 0.0, 0.0),
    ) -> None:  # fmt: skip
        super().__init__(fields, None)
        self.positions = _array(positions)
        edges = None if cell is None else np.asarray(cell, float)
        self.cell = np.diag(edges) if edges is not None and edges.ndim == 1 else edges
        self.cell_origin = np.asarray(cell_origin, float)

    def __repr__(self) -> str:
        return f"<oriel.Particles, {len(self.positions)}: {self._names()}>"


class Mesh(_Fields):
    """Points, cells and fields. cells has a row of corners for each cell, and shape is a name among oriel.SHAPES.

    For cells of several shapes, cells lists all corners, offsets has where each cell starts and then where the last
    one ends, and shape has VTK's number of each. The attributes connectivity, offsets and types are always of that form.
    """

    def __init__(
        self, points: ArrayLike, cells: Any, shape: str | ArrayLike | None = None, fields: Mapping[str, ArrayLike] | ArrayLike | None = None,
        cell_fields: Mapping[str, ArrayLike] | ArrayLike | None = None, *, offsets: ArrayLike | None = None,
    ) -> None:  # fmt: skip
        super().__init__(fields, cell_fields)
        self.points = _array(points)
        if shape is None and (shape := _USUAL_SHAPES.get(_array(cells).shape[-1])) is None:
            raise InputError(f"name the shape of the cells, one of {', '.join(SHAPES)}")
        if offsets is None:
            try:
                cells, offsets = _cells("a mesh", str(shape), cells)
            except ValueError as failure:
                raise InputError(str(failure)) from None
            if offsets is None:
                offsets = np.arange(len(cells) + 1) * cells.shape[1]
        if isinstance(shape, str) and shape not in SHAPES:
            raise InputError(f"{shape!r} is not among the shapes {', '.join(SHAPES)}")
        self.connectivity, self.offsets = _array(cells).reshape(-1), _array(offsets)
        self.types = np.full(len(self.offsets) - 1, SHAPES[shape], np.uint8) if isinstance(shape, str) else _array(shape)

    @property
    def cells(self) -> NDArray[Any]:
        """A row of corners for each cell, if they all have as many."""
        return corner_rows(self.connectivity, self.offsets)

    def __repr__(self) -> str:
        return f"<oriel.Mesh of {len(self.points)} points and {len(self.types)} cells: {self._names()}>"


class Data(Handle):
    """Data that the ranks hold. Any call of its session takes it in the place of an array or a path."""


if TYPE_CHECKING:
    from typing_extensions import TypeAlias

    from ._maps import Mapped

    Source: TypeAlias = Volume | Particles | Mesh | Data | Mapped[Any] | str | PathLike[str] | Sequence[str | PathLike[str]] | Mapping[str, ArrayLike] | ArrayLike
