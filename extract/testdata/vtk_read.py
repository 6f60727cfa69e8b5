"""Reads some files with VTK or NumPy, and prints as JSON how many points and cells each has, their measure, and its mean "linear"."""

import json
import sys
from pathlib import Path

import numpy as np
from vtkmodules.vtkCommonCore import vtkCommand
from vtkmodules.vtkFiltersParallel import vtkIntegrateAttributes
from vtkmodules.vtkIOGeometry import vtkGLTFReader, vtkSTLReader
from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOPLY import vtkPLYReader
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader

READERS = {".glb": vtkGLTFReader, ".stl": vtkSTLReader, ".vtkhdf": vtkHDFReader, ".ply": vtkPLYReader}


def describe(path: Path) -> dict[str, object]:
    if path.suffix == ".npy":
        values = np.load(path)
        return {"Shape": values.shape}
    errors: list[object] = []
    reader = READERS.get(path.suffix, vtkXMLGenericDataObjectReader)()
    reader.AddObserver(vtkCommand.ErrorEvent, lambda *said: errors.append(said))
    reader.SetFileName(str(path))
    reader.Update()
    data = reader.GetOutputDataObject(0)
    if errors:
        sys.exit(f"VTK cannot read {path}")
    if path.suffix == ".glb":
        blocks = data.NewIterator()
        blocks.InitTraversal()
        data = blocks.GetCurrentDataObject()
    found: dict[str, object] = {"Points": data.GetNumberOfPoints(), "Cells": data.GetNumberOfCells()}
    integrator = vtkIntegrateAttributes()
    integrator.SetInputData(data)
    integrator.Update()
    sums = integrator.GetOutput()
    if measure := sums.GetCellData().GetArray("Volume") or sums.GetCellData().GetArray("Area"):
        found["Measure"] = measure.GetTuple1(0)
        if linear := sums.GetPointData().GetArray("linear"):
            found["Mean"] = linear.GetTuple1(0) / measure.GetTuple1(0)
    return found


print(json.dumps({path: describe(Path(path)) for path in sys.argv[1:]}))
