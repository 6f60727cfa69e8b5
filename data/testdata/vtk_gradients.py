"""Writes what VTK's gradient filter gives, and prints a list of the cases as JSON: vtk_gradients.py PUBLIC_DATA FOLDER"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkStructuredGrid
from vtkmodules.vtkFiltersGeneral import vtkGradientFilter
from vtkmodules.vtkFiltersSources import vtkCellTypeSource, vtkSphereSource
from vtkmodules.vtkIOXML import vtkXMLDataSetWriter, vtkXMLGenericDataObjectReader

public, folder = Path(sys.argv[1]), Path(sys.argv[2])
cases: list[dict[str, Any]] = []


def add(path: Path, field: str, values: Any, tolerance: float, outliers: int = 0) -> None:
    name = folder / f"{len(cases)}.raw"
    np.array(values, "<f8").tofile(name)
    cases.append({"Path": str(path), "Field": field, "Values": str(name), "Tolerance": tolerance, "Outliers": outliers})


def compare(path: Path, array: str, tolerance: float = 1e-5, outliers: int = 0) -> None:
    reader = vtkXMLGenericDataObjectReader()
    reader.SetFileName(str(path))
    reader.Update()
    data = reader.GetOutput()
    is_vector = data.GetPointData().GetArray(array).GetNumberOfComponents() == 3
    gradient = vtkGradientFilter()
    gradient.SetInputData(data)
    gradient.SetInputScalars(0, array)
    gradient.SetResultArrayName("G")
    gradient.SetComputeQCriterion(is_vector)
    gradient.SetComputeVorticity(is_vector)
    gradient.SetComputeDivergence(is_vector)
    gradient.Update()
    results = {f"grad({array})[{k}]": ("G", k) for k in (0, 2)}
    if is_vector:
        results |= {f"grad({array})[5]": ("G", 5), f"qcriterion({array})": ("Q-criterion", 0), f"curl({array}).y": ("Vorticity", 1)}
        results[f"div({array})"] = ("Divergence", 0)
    for field, (name, component) in results.items():
        values = vtk_to_numpy(gradient.GetOutput().GetPointData().GetArray(name)).reshape(data.GetNumberOfPoints(), -1)[:, component]
        if data.IsA("vtkImageData"):  # VTK is of first order at the faces
            values = np.pad(values.reshape(data.GetDimensions()[::-1])[1:-1, 1:-1, 1:-1].astype(float), 1, constant_values=np.nan)
        else:  # VTK sees a boundary where a seam repeats points
            _, place, repeats = np.unique(vtk_to_numpy(data.GetPoints().GetData()), axis=0, return_inverse=True, return_counts=True)
            values = np.where(repeats[place.ravel()] == 1, values, np.nan)
        add(path, field, values, tolerance, outliers)


def write(data: Any, name: str, flow: Any) -> Path:
    array = numpy_to_vtk(np.ascontiguousarray(flow(vtk_to_numpy(data.GetPoints().GetData()).astype(float))), deep=True)
    array.SetName("v")
    data.GetPointData().AddArray(array)
    writer = vtkXMLDataSetWriter()
    writer.SetInputData(data)
    writer.SetFileName(str(folder / name))
    writer.Write()
    return folder / name


def waves(xyz: Any) -> Any:
    return np.sin(xyz @ [[1, 2, -1], [0.5, 1, 2], [-2, 0.3, 1]])


compare(public / "meshes/post_tets.vtu", "Pressure")
# VTK searches each cell for its own corner, which misleads it in the crushed ones: at 1% of the points.
compare(public / "meshes/can.vtu", "VEL", outliers=70)
compare(public / "volumes/carotid_lz4.vti", "speed")

lattice = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 3, indexing="ij")[::-1], -1).reshape(-1, 3)
curvilinear, points = vtkStructuredGrid(), vtkPoints()
points.SetData(numpy_to_vtk(lattice**1.5 + 0.05 * waves(lattice), deep=True))
curvilinear.SetDimensions(9, 9, 9)
curvilinear.SetPoints(points)
compare(write(curvilinear, "curvilinear.vts", waves), "v", 1e-10)

sphere = vtkSphereSource()
sphere.Update()
compare(write(sphere.GetOutput(), "sphere.vtp", waves), "v")

# VTK differentiates curved cells by their shape functions, so only a linear field must agree.
for cell_type in (14, 15, 16, 24, 25, 26, 27, 29, 71, 72, 73, 78, 79):
    cells = vtkCellTypeSource()
    cells.SetCellType(cell_type)
    cells.SetBlocksDimensions(2, 2, 2)
    cells.SetOutputPrecision(1)
    cells.Update()
    output = cells.GetOutput()
    used = np.isin(np.arange(output.GetNumberOfPoints()), vtk_to_numpy(output.GetCells().GetConnectivityArray()))
    file = write(output, f"type{cell_type}.vtu", lambda xyz: xyz @ [2, -3, 5])
    add(file, "grad(v).y", np.where(used, -3, np.nan), 1e-8)

print(json.dumps(cases))
