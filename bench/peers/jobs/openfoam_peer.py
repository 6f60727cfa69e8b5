"""Reads an OpenFOAM case with VTK, doing no more than the picture needs."""

from pathlib import Path

from vtkmodules.vtkCommonDataModel import vtkDataSet
from vtkmodules.vtkIOGeometry import vtkOpenFOAMReader
from vtkmodules.vtkIOParallel import vtkPOpenFOAMReader


def read_case(folder: Path) -> vtkDataSet:
    """Returns the cells without the patches, and without the values that the reader would interpolate to the points."""
    reader: vtkOpenFOAMReader = vtkOpenFOAMReader()
    if (folder / "processor0").exists():
        reader = vtkPOpenFOAMReader()
        reader.SetCaseType(vtkPOpenFOAMReader.DECOMPOSED_CASE)
    reader.SetFileName(str(folder / "case.foam"))
    reader.CreateCellToPointOff()
    reader.CacheMeshOff()
    reader.UpdateInformation()
    reader.DisableAllPatchArrays()
    reader.SetPatchArrayStatus("internalMesh", 1)
    reader.UpdateTimeStep(1)
    cells = reader.GetOutput().GetBlock(0)
    cells.GetCellData().SetActiveScalars("f")
    return cells
