"""One job of compute.py in VTK, with its fastest threaded filters: compute_peer.py JOB OUT_PREFIX FILE

Prints the seconds, and the CPU seconds, from the end of the imports to the last result.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from settings import (
    COLORS,
    LINE_LENGTH,
    MIDDLE,
    Q_VALUE,
    SEEDS_ALONG,
    SEEDS_WIDTH,
    SPEED,
)
from vtk_peer import READERS, actor, draw, polygons
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints, vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSet, vtkPolyData
from vtkmodules.vtkFiltersCore import (
    vtkContour3DLinearGrid,
    vtkFlyingEdges3D,
    vtkVectorNorm,
)
from vtkmodules.vtkFiltersFlowPaths import vtkStreamTracer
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
    contour.Update()
    export(contour.GetOutput(), prefix)


def export(data: vtkPolyData, prefix: str) -> None:
    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(data)
    writer.SetFileName(f"{prefix}.vtp")
    writer.SetCompressorTypeToNone()
    writer.EncodeAppendedDataOff()
    writer.Write()


def streamlines(data: vtkDataSet) -> vtkPolyData:
    """VTK measures its steps in diagonals of a cell, so these are as long as oriel's longest: one side."""
    along = ((np.arange(SEEDS_ALONG) + 0.5) / SEEDS_ALONG - 0.5) * SEEDS_WIDTH
    x, y = (axis.ravel() for axis in np.meshgrid(along, along))
    points, seeds, tracer = vtkPoints(), vtkPolyData(), vtkStreamTracer()
    points.SetData(numpy_to_vtk(np.column_stack([x, y, 0 * x]) + MIDDLE, deep=True))
    seeds.SetPoints(points)
    tracer.SetInputData(data)
    tracer.SetSourceData(seeds)
    tracer.SetInputArrayToProcess(0, 0, 0, vtkDataObject.FIELD_ASSOCIATION_POINTS, "velocity")
    tracer.SetIntegratorTypeToRungeKutta4()
    tracer.SetInitialIntegrationStep(3**-0.5)
    tracer.SetMaximumNumberOfSteps(1_000_000)
    tracer.SetMaximumPropagation(LINE_LENGTH)
    tracer.SetComputeVorticity(False)
    tracer.Update()
    return tracer.GetOutput()


def draw_lines(data: vtkDataSet, prefix: str) -> None:
    prop = actor(streamlines(data))
    prop.GetMapper().SetScalarModeToUsePointFieldData()
    prop.GetMapper().ColorByArrayComponent("velocity", 0)
    draw([prop], prefix)


JOBS: dict[str, Callable[[vtkDataSet, str], None]] = {
    "lines": draw_lines,
    "traces": lambda data, prefix: export(streamlines(data), prefix),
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
