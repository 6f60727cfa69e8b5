"""Prints what VTK's filters give for a file: vtk_filters.py FILE FIELD SETTINGS, where SETTINGS is JSON."""

import json
import sys
from typing import Any

from vtkmodules.vtkCommonDataModel import vtkPlane
from vtkmodules.vtkFiltersCore import vtkContourFilter, vtkCutter, vtkThreshold
from vtkmodules.vtkFiltersGeneral import vtkTableBasedClipDataSet
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter
from vtkmodules.vtkFiltersParallel import vtkIntegrateAttributes
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader

path, field, settings = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])


def apply(algorithm: Any, data: Any) -> Any:
    algorithm.SetInputData(data)
    algorithm.SetInputArrayToProcess(0, 0, 0, 0, field)
    algorithm.Update()
    return algorithm.GetOutput()


def plane(origin: list[float], normal: list[float]) -> Any:
    function = vtkPlane()
    function.SetOrigin(origin)
    function.SetNormal(normal)
    return function


def contour(data: Any) -> Any:
    algorithm = vtkContourFilter()
    algorithm.SetValue(0, settings["Value"])
    return apply(algorithm, data)


def section(data: Any) -> Any:
    algorithm = vtkCutter()
    algorithm.SetCutFunction(plane(settings["Origin"], settings["Normal"]))
    return apply(algorithm, data)


def threshold(data: Any) -> Any:
    algorithm = vtkThreshold()
    algorithm.SetLowerThreshold(settings["Min"])
    algorithm.SetUpperThreshold(settings["Max"])
    return apply(algorithm, data)


def clip(data: Any) -> Any:
    for corner, sign in (("Min", 1.0), ("Max", -1.0)):
        for axis in range(3):
            algorithm = vtkTableBasedClipDataSet()
            algorithm.SetClipFunction(plane(settings["Box"][corner], [sign * (axis == other) for other in range(3)]))
            data = apply(algorithm, data)
    return data


def measure(data: Any) -> float:
    name = ["", "Length", "Area", "Volume"][data.GetCell(0).GetCellDimension()]
    return float(apply(vtkIntegrateAttributes(), data).GetCellData().GetArray(name).GetValue(0))


reader = vtkXMLGenericDataObjectReader()
reader.SetFileName(path)
reader.Update()
filters = {"isosurface": contour, "slice": section, "threshold": threshold, "clip": clip}
measures = []
for chain in settings["Chains"]:
    output = reader.GetOutput()
    for kind in chain:
        output = apply(vtkDataSetSurfaceFilter(), output) if kind == "surface" else filters[kind](output)
    measures.append(measure(output))
print(json.dumps(measures))
