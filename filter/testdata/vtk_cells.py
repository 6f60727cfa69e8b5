"""Writes curved cells and polyhedra with VTK into a folder: vtk_cells.py FOLDER.

Each file cell-* has one bent cell. What VTK makes of it at some places is printed as JSON: x, y, z and the field f.
Each file cube-* fills the cube from 0 to 2 with cells that are bent inside it, and f is the distance from its middle.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import reference, vtkIdList, vtkPoints
from vtkmodules.vtkCommonDataModel import vtkUnstructuredGrid
from vtkmodules.vtkFiltersSources import vtkCellTypeSource
from vtkmodules.vtkIOLegacy import vtkUnstructuredGridReader, vtkUnstructuredGridWriter
from vtkmodules.vtkIOXML import (
    vtkXMLUnstructuredGridReader,
    vtkXMLUnstructuredGridWriter,
)

folder, random = Path(sys.argv[1]), np.random.default_rng(1)
evaluated: dict[str, list[list[float]]] = {}


def named(name: str, values: Any) -> Any:
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    return array


def place(grid: Any, xyz: Any, f: Any) -> None:
    grid.SetPoints(vtkPoints())
    grid.GetPoints().SetData(named("points", xyz))
    grid.GetPointData().AddArray(named("f", f))


def write(grid: Any, name: str, legacy_version: int = 51) -> Path:
    writer = vtkXMLUnstructuredGridWriter() if name.endswith(".vtu") else vtkUnstructuredGridWriter()
    if name.endswith(".vtk"):
        writer.SetFileVersion(legacy_version)
    writer.SetInputData(grid)
    writer.SetFileName(str(folder / name))
    writer.Write()
    return folder / name


def one_cell(kind: int, nodes: int, degrees: tuple[int, ...] = (), rational: bool = False) -> Any:
    grid = vtkUnstructuredGrid()
    place(grid, random.random((nodes, 3)), random.random(nodes))
    grid.InsertNextCell(kind, nodes, list(range(nodes)))
    if degrees:
        grid.GetCellData().SetHigherOrderDegrees(named("HigherOrderDegrees", np.array([degrees], float)))
    if rational:
        grid.GetPointData().SetRationalWeights(named("w", 0.5 + random.random(nodes)))
    return grid


def evaluate(path: Path, orders: tuple[int, ...], simplex: int) -> None:
    """Evaluates the file's cell at points of the lattice that it is refined to."""
    reader = vtkXMLUnstructuredGridReader() if path.suffix == ".vtu" else vtkUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    grid, steps = reader.GetOutput(), np.array([order * min(8, 16 // order) for order in orders])
    cell, f = grid.GetCell(0), vtk_to_numpy(grid.GetPointData().GetArray("f"))
    f = f[[cell.GetPointId(i) for i in range(len(f))]]
    rows: list[list[float]] = []
    while len(rows) < 20:
        index = random.integers(0, steps + 1)
        if index[:simplex].sum() <= steps[0]:
            at, xyz, weights = [*(index / steps), 0, 0][:3], [0.0] * 3, [0.0] * len(f)
            if cell.GetCellType() == 35:  # which alone goes from -1 to 1
                at[0] = 2 * at[0] - 1
            cell.EvaluateLocation(reference(0), at, xyz, weights)
            rows.append([*xyz, float(f @ weights)])
    evaluated[path.name] = rows


def write_cells() -> None:
    square, cube = (2, 2), (2, 2, 2)
    for kind, nodes, orders, simplex in [
        (21, 3, (2,), 1), (22, 6, square, 2), (23, 8, square, 1), (24, 10, cube, 3), (25, 20, cube, 1), (26, 15, cube, 2),
        (28, 9, square, 1), (29, 27, cube, 1), (30, 6, (2, 1), 1), (31, 12, (2, 2, 1), 2), (32, 18, cube, 2),
        (33, 24, cube, 1), (34, 7, square, 2), (35, 4, (3,), 1), (69, 7, square, 2), (71, 15, cube, 3), (73, 21, cube, 2),
    ]:  # fmt: skip
        evaluate(write(one_cell(kind, nodes), f"cell-{kind}-of-{nodes}.vtu"), orders, simplex)
    for n in (2, 3, 5, 7):
        triangle = (n + 1) * (n + 2) // 2
        counts = [n + 1, triangle, (n + 1) ** 2, triangle * (n + 3) // 3, (n + 1) ** 3, triangle * (n + 1)]
        for shape, (axes, simplex) in enumerate([(1, 1), (2, 2), (2, 1), (3, 3), (3, 1), (3, 2)]):
            for kind in (68 + shape, 75 + shape):
                grid = one_cell(kind, counts[shape], rational=kind >= 75 and n == 3)
                evaluate(write(grid, f"cell-{kind}-order-{n}.vtu"), (n,) * axes, simplex)
    for kind, nodes, degrees, axes, simplex in [(70, 8, (3, 1, 0), 2, 1), (72, 60, (2, 4, 3), 3, 1), (73, 30, (3, 3, 2), 3, 2)]:
        evaluate(write(one_cell(kind, nodes, degrees), f"cell-{kind}-uneven.vtu"), degrees[:axes], simplex)
    for version in ("0.1", "2.0", "2.1"):
        path = write(one_cell(72, 64), f"cell-version-{version}.vtu")
        path.write_text(re.sub('Grid" version="[^"]*"', f'Grid" version="{version}"', path.read_text()))
        evaluate(path, (3, 3, 3), 1)
    for legacy_version in (42, 51):
        evaluate(write(one_cell(72, 64), f"cell-version-{legacy_version}.vtk", legacy_version), (3, 3, 3), 1)


def cube_of(kind: int, order: int = 2, side: int = 2) -> Any:
    source = vtkCellTypeSource()
    source.SetCellType(kind)
    source.SetCellOrder(order)
    source.SetBlocksDimensions(side, side, side)
    source.SetOutputPrecision(1)
    source.Update()
    grid = source.GetOutput()
    xyz = vtk_to_numpy(grid.GetPoints().GetData()).round(12) * 2 / side
    xyz = xyz + np.prod(xyz * (2 - xyz), axis=1, keepdims=True) * [0.1, -0.07, 0.05]
    place(grid, xyz, np.linalg.norm(xyz - 1, axis=1))
    grid.GetCellData().AddArray(named("cell", np.arange(grid.GetNumberOfCells(), dtype=float)))
    return grid


def with_polyhedra(hexahedra: Any) -> Any:
    grid = vtkUnstructuredGrid()
    grid.SetPoints(hexahedra.GetPoints())
    grid.GetPointData().ShallowCopy(hexahedra.GetPointData())
    grid.GetCellData().ShallowCopy(hexahedra.GetCellData())
    for i in range(hexahedra.GetNumberOfCells()):
        cell = hexahedra.GetCell(i)
        if i % 7 < 3 or 1000 < i < 2000:
            grid.InsertNextCell(12, cell.GetPointIds())
            continue
        stream = vtkIdList()
        stream.InsertNextId(6)
        for side in range(6):
            face = cell.GetFace(side)
            for number in [4, *(face.GetPointId(k) for k in range(4))]:
                stream.InsertNextId(number)
        grid.InsertNextCell(42, stream)
    return grid


def write_cubes() -> None:
    for kind in (24, 25, 26, 27, 37):
        write(cube_of(kind, side=1 if kind in (24, 27, 37) else 2), f"cube-{kind}.vtu")
    for kind in (71, 72, 73, 79):
        write(cube_of(kind, 3, side=1 if kind == 71 else 2), f"cube-{kind}.vtu")
    polyhedra = with_polyhedra(cube_of(12, side=18))
    write(polyhedra, "cube-polyhedra.vtu")
    for legacy_version in (42, 51):
        write(polyhedra, f"cube-polyhedra-{legacy_version}.vtk", legacy_version)


write_cells()
write_cubes()
print(json.dumps(evaluated))
