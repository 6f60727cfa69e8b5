"""One job of compute.py in VTK, with its fastest threaded filters: compute_peer.py JOB OUT_PREFIX FILE

Prints the seconds, and the CPU seconds, from the end of the imports to the last result.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from settings import COLORS, Q_VALUE, SPEED
from vtk_peer import READERS, actor, draw, polygons
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSet
from vtkmodules.vtkFiltersCore import vtkContour3DLinearGrid, vtkFlyingEdges3D, vtkVectorNorm
from vtkmodules.vtkFiltersGeneral import vtkGradientFilter
from vtkmodules.vtkFiltersParallel import vtkIntegrateAttributes
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter


def with_q(data: vtkDataSet) -> vtkDataSet:
    """Makes the Q-criterion the data's scalars. On a mesh, VTK's faster approximation averages the cells' values to the points."""
    gradient = vtkGradientFilter()
    gradient.SetInputData(data)
    gradient.SetInputScalars(vtkDataObject.FIELD_ASSOCIATION_POINTS, "velocity")
    gradient.ComputeGradientOff()
    gradient.ComputeQCriterionOn()
    gradient.FasterApproximationOn()
    gradient.Update()
    result = gradient.GetOutput()
    result.GetPointData().RemoveArray("velocity")
    result.GetPointData().SetActiveScalars("Q-criterion")
    return result


def q_isosurface(data: vtkDataSet, prefix: str) -> None:
    prop = actor(polygons("isosurface", with_q(data), Q_VALUE))
    prop.GetMapper().ScalarVisibilityOff()
    prop.GetProperty().SetColor(*COLORS[-1][1:])
    draw([prop], prefix)


def with_speed(data: vtkDataSet) -> vtkDataSet:
    norm = vtkVectorNorm()
    norm.SetInputData(data)
    norm.Update()
    norm.GetOutput().GetPointData().GetScalars().SetName("speed")
    return norm.GetOutput()


def kinetic_energy(data: vtkDataSet, prefix: str) -> None:
    data = with_speed(data)
    data.GetPointData().RemoveArray("velocity")
    speed = vtk_to_numpy(data.GetPointData().GetScalars())
    speed *= speed
    integrator = vtkIntegrateAttributes()
    integrator.SetInputData(data)
    integrator.Update()
    Path(f"{prefix}.csv").write_text(f"integral\n{integrator.GetOutput().GetPointData().GetArray('speed').GetTuple1(0) / 2}\n")


def export_contour(data: vtkDataSet, prefix: str) -> None:
    """Writes a closed surface that carries the velocity, with no normals, compression or encoding."""
    if data.IsA("vtkImageData"):
        contour = vtkFlyingEdges3D()
    else:
        contour = vtkContour3DLinearGrid()
        contour.MergePointsOn()
    contour.SetInputData(with_speed(data))
    contour.SetValue(0, SPEED)
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    contour.InterpolateAttributesOn()
    writer = vtkXMLPolyDataWriter()
    writer.SetInputConnection(contour.GetOutputPort())
    writer.SetFileName(f"{prefix}.vtp")
    writer.SetCompressorTypeToNone()
    writer.EncodeAppendedDataOff()
    writer.Write()


JOBS: dict[str, Callable[[vtkDataSet, str], None]] = {
    "q": q_isosurface,
    "integral": kinetic_energy,
    "export": export_contour,
}


def main(job: str, prefix: str, path: str) -> None:
    start, cpu_start = time.perf_counter(), time.process_time()
    vtkSMPTools.SetBackend("STDThread")
    reader = READERS[Path(path).suffix]()
    reader.SetFileName(path)
    reader.Update()
    JOBS[job](reader.GetOutputDataObject(0), prefix)
    print(time.perf_counter() - start, time.process_time() - cpu_start)


if __name__ == "__main__":
    main(*sys.argv[1:])
