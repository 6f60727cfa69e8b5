"""VTK's readers of NetCDF and Exodus, set to do the least that a picture needs."""

from vtkmodules.vtkCommonDataModel import vtkDataSet
from vtkmodules.vtkIOExodus import vtkExodusIIReader
from vtkmodules.vtkIONetCDF import vtkNetCDFCFReader


def cf_reader(path: str) -> vtkNetCDFCFReader:
    reader = vtkNetCDFCFReader()
    reader.SetFileName(path)
    reader.SphericalCoordinatesOff()
    reader.ReplaceFillValueWithNanOn()
    reader.UpdateMetaData()
    reader.SetDimensions("(z, y, x)")
    return reader


def read_exodus(path: str) -> vtkDataSet:
    reader = vtkExodusIIReader()
    reader.SetFileName(path)
    reader.SetSqueezePoints(False)
    reader.GenerateObjectIdCellArrayOff()
    reader.UpdateInformation()
    reader.SetPointResultArrayStatus("f", 1)
    reader.Update()
    data: vtkDataSet = reader.GetOutput().GetBlock(0).GetBlock(0)
    return data
