"""Writes VTK's XML files and extended XYZ with NumPy alone. Arrays are indexed x, y, z, and then by component."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def words(numbers: Any) -> str:
    return " ".join(map(str, np.ravel(numbers).tolist()))


def vector(*components: Any) -> Array:
    return np.stack(np.broadcast_arrays(*components), -1)


def data_array(name: str, values: Array) -> str:
    values = values.reshape(*values.shape[:3], -1)
    raw = values.swapaxes(0, 2).astype("<f4").tobytes()
    text = base64.b64encode(len(raw).to_bytes(4, "little") + raw).decode()
    return f'<DataArray type="Float32" Name="{name}" NumberOfComponents="{values.shape[3]}" format="binary">{text}</DataArray>'


def write_vtk(path: Path, kind: str, keys: str, body: str) -> None:
    path.write_text(f'<VTKFile type="{kind}" version="1.1" byte_order="LittleEndian"><{kind} {keys}>{body}</{kind}></VTKFile>\n')


def write_piece(path: Path, kind: str, keys: str, cells: Any, where: str, arrays: dict[str, Array], points: str = "") -> None:
    extent, body = words([(0, n) for n in cells]), "".join(data_array(*item) for item in arrays.items())
    write_vtk(path, kind, f'WholeExtent="{extent}" {keys}', f'<Piece Extent="{extent}"><{where}>{body}</{where}>{points}</Piece>')


def write_grid(path: Path, origin: Any, spacing: Any, **arrays: Array) -> None:
    cells = np.subtract(next(iter(arrays.values())).shape[:3], 1)
    write_piece(path, "ImageData", f'Origin="{words(origin)}" Spacing="{words(spacing)}"', cells, "PointData", arrays)


def write_mesh(path: Path, xyz: Array, **arrays: Array) -> None:
    points = f"<Points>{data_array('xyz', xyz)}</Points>"
    write_piece(path, "StructuredGrid", "", np.subtract(xyz.shape[:3], 1), "PointData", arrays, points)


def write_blocks(path: Path, blocks: dict[str, list[Array]]) -> None:
    """Writes named parts, each of some pieces."""
    body = ""
    for index, (name, pieces) in enumerate(blocks.items()):
        body += f'<Piece index="{index}" name="{name}">'
        for number, xyz in enumerate(pieces):
            write_mesh(file := path.with_name(f"{path.stem}_{index}_{number}.vts"), xyz)
            body += f'<DataSet index="{number}" file="{file.name}"/>'
        body += "</Piece>"
    write_vtk(path, "vtkMultiBlockDataSet", "", body)


def write_levels(path: Path, origin: Array, spacing: float, name: str, levels: list[dict[tuple[int, ...], Array]]) -> None:
    """Writes an adaptive grid. A level has its blocks' values by their first cells, and is twice as fine as the last."""
    folder, body, is_flat = path.with_suffix(""), "", len(origin) == 2
    folder.mkdir(exist_ok=True)
    for level, blocks in enumerate(levels):
        step = [spacing / 2**level] * 3
        body += f'<Block level="{level}" spacing="{words(step)}">'
        for index, (first, values) in enumerate(blocks.items()):
            file, pad = f"{level}_{index}.vti", [0] * is_flat
            keys = f'Origin="{words([*(origin + np.multiply(first, step[0])), *pad])}" Spacing="{words(step)}"'
            write_piece(folder / file, "ImageData", keys, [*values.shape, *pad], "CellData", {name: np.atleast_3d(values)})
            box = [(at, at + n - 1) for at, n in zip([*first, *pad], [*values.shape, *pad], strict=True)]
            body += f'<DataSet index="{index}" amr_box="{words(box)}" file="{folder.name}/{file}"/>'
        body += "</Block>"
    write_vtk(path, "vtkOverlappingAMR", f'origin="{words([*origin, 0][:3])}" grid_description="{"XY" if is_flat else "XYZ"}"', body)


def write_atoms(path: Path, symbols: Sequence[str], xyz: Array, comment: str = "") -> None:
    rows = (f"{symbol} {x:.4f} {y:.4f} {z:.4f}\n" for symbol, (x, y, z) in zip(symbols, xyz, strict=True))
    path.write_text(f"{len(xyz)}\n{comment}\n{''.join(rows)}")
