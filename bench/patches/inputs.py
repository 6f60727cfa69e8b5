"""Writes the data sets that measure.py draws. Each function returns the path that it wrote."""
from pathlib import Path

import numpy as np

# The six tetrahedra of a cube, by corners whose bits are x, y and z.
TETRAHEDRA = [[0, 1, 3, 7], [0, 3, 2, 7], [0, 2, 6, 7], [0, 6, 4, 7], [0, 4, 5, 7], [0, 5, 1, 7]]
HEXAHEDRON = [[0, 1, 3, 2, 4, 5, 7, 6]]


def waves(side: int) -> np.ndarray:
    """A smooth field from 0 to 1, indexed z, y, x."""
    t = np.linspace(0, 6 * np.pi, side, dtype=np.float32)
    return np.asarray(0.5 + 0.25 * np.sin(t)[:, None, None] * np.cos(t)[:, None] + 0.25 * np.sin(0.7 * t))


def volume(folder: Path, name: str, values: np.ndarray) -> Path:
    path = folder / f"{name}_{'x'.join(str(n) for n in values.shape[::-1])}_{values.dtype}.raw"
    values.tofile(path)
    return path


def particles(folder: Path, count: int) -> Path:
    path = folder / "particles.npy"
    np.save(path, np.random.default_rng(0).random((count, 4), np.float32))
    return path


def mesh(folder: Path, side: int, shapes: list[list[int]], shuffled: bool = False) -> Path:
    """A cube of cells in one piece, with 64-bit connectivity as VTK writes it."""
    z, y, x = np.indices((side,) * 3, np.float32) / (side - 1)
    points, values = np.stack([x + 0.05 * np.sin(6 * z), y, z], -1).reshape(-1, 3), waves(side).ravel()
    first = np.arange(side**3).reshape((side,) * 3)[:-1, :-1, :-1].reshape(-1, 1, 1)
    corners = np.array(shapes)
    cells = (first + (corners & 1) + (corners >> 1 & 1) * side + (corners >> 2) * side**2).reshape(-1, corners.shape[1])
    if shuffled:
        random = np.random.default_rng(0)
        order = random.permutation(len(points))
        points, values, cells = points[order], values[order], random.permutation(np.argsort(order)[cells])
    count, each = cells.shape
    arrays = {"f": values, "xyz": points.astype(np.float32), "connectivity": cells, "offsets": each * np.arange(1, count + 1),
              "types": np.full(count, 10 if each == 4 else 12, np.uint8)}
    tags, offset = {}, 0
    for name, array in arrays.items():
        kind = {"float32": "Float32", "int64": "Int64", "uint8": "UInt8"}[str(array.dtype)]
        tags[name] = f'<DataArray type="{kind}" Name="{name}" NumberOfComponents="{3 if name == "xyz" else 1}" format="appended" offset="{offset}"/>'
        offset += 8 + array.nbytes
    path = folder / "mesh.vtu"
    with path.open("wb") as file:
        file.write(f"""<VTKFile type="UnstructuredGrid" header_type="UInt64"><UnstructuredGrid>
            <Piece NumberOfPoints="{len(points)}" NumberOfCells="{count}"><PointData>{tags["f"]}</PointData><Points>{tags["xyz"]}</Points>
            <Cells>{tags["connectivity"]}{tags["offsets"]}{tags["types"]}</Cells></Piece></UnstructuredGrid><AppendedData encoding="raw">_""".encode())
        for array in arrays.values():
            file.write(array.nbytes.to_bytes(8, "little"))
            array.tofile(file)
        file.write(b"</AppendedData></VTKFile>")
    return path
