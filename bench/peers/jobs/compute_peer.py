"""One job of compute.py in VTK, with its fastest threaded filters: compute_peer.py JOB OUT_PREFIX FILE

Prints the seconds, and the CPU seconds, from the end of the imports to the last result.
"""

import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from settings import (
    ARROW_SCALE,
    BALL,
    CLIP_NORMAL,
    COLORS,
    CUTOFF,
    LINE_LENGTH,
    MIDDLE,
    Q_VALUE,
    RESAMPLED,
    SEEDS_ALONG,
    SEEDS_WIDTH,
    SPEED,
    STICK,
    TOP_SPEED,
    TUBE,
)
from vtk_peer import (
    READERS,
    actor,
    as_round,
    colors,
    draw,
    polygons,
    read_dump,
    spheres,
    surface,
)
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints, vtkSMPTools
from vtkmodules.vtkCommonDataModel import (
    vtkDataObject,
    vtkDataSet,
    vtkMolecule,
    vtkPiecewiseFunction,
    vtkPlane,
    vtkPolyData,
)
from vtkmodules.vtkDomainsChemistry import (
    vtkMoleculeToLinesFilter,
    vtkPeriodicTable,
    vtkSimpleBondPerceiver,
)
from vtkmodules.vtkFiltersCore import (
    vtk3DLinearGridPlaneCutter,
    vtkAppendPolyData,
    vtkContour3DLinearGrid,
    vtkFeatureEdges,
    vtkFlyingEdges3D,
    vtkFlyingEdgesPlaneCutter,
    vtkGlyph3D,
    vtkPolyDataPlaneClipper,
    vtkProbeFilter,
    vtkResampleToImage,
    vtkVectorNorm,
)
from vtkmodules.vtkFiltersFlowPaths import vtkStreamTracer
from vtkmodules.vtkFiltersGeneral import vtkGradientFilter
from vtkmodules.vtkFiltersParallel import vtkIntegrateAttributes
from vtkmodules.vtkFiltersSources import vtkArrowSource
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter, vtkXMLPolyDataWriter
from vtkmodules.vtkRenderingCore import vtkActor, vtkPropAssembly, vtkVolume
from vtkmodules.vtkRenderingVolume import vtkFixedPointVolumeRayCastMapper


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
    data = only_speed(data)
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


def export(data: vtkDataSet, prefix: str) -> None:
    writer = vtkXMLImageDataWriter() if data.IsA("vtkImageData") else vtkXMLPolyDataWriter()
    writer.SetInputData(data)
    writer.SetFileName(f"{prefix}.{writer.GetDefaultFileExtension()}")
    writer.SetCompressorTypeToNone()
    writer.EncodeAppendedDataOff()
    writer.Write()


def lattice() -> vtkPolyData:
    along = ((np.arange(SEEDS_ALONG) + 0.5) / SEEDS_ALONG - 0.5) * SEEDS_WIDTH
    x, y = (axis.ravel() for axis in np.meshgrid(along, along))
    points, seeds = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(np.column_stack([x, y, 0 * x]) + MIDDLE, deep=True))
    seeds.SetPoints(points)
    return seeds


def streamlines(data: vtkDataSet) -> vtkPolyData:
    """VTK measures its steps in diagonals of a cell, so these are as long as oriel's longest: one side."""
    tracer = vtkStreamTracer()
    tracer.SetInputData(data)
    tracer.SetSourceData(lattice())
    tracer.SetInputArrayToProcess(0, 0, 0, vtkDataObject.FIELD_ASSOCIATION_POINTS, "velocity")
    tracer.SetIntegratorTypeToRungeKutta4()
    tracer.SetInitialIntegrationStep(3**-0.5)
    tracer.SetMaximumNumberOfSteps(1_000_000)
    tracer.SetMaximumPropagation(LINE_LENGTH)
    tracer.SetComputeVorticity(False)
    tracer.Update()
    return tracer.GetOutput()


def colored_lines(data: vtkDataSet) -> vtkActor:
    prop = actor(streamlines(data))
    prop.GetMapper().SetScalarModeToUsePointFieldData()
    prop.GetMapper().ColorByArrayComponent("velocity", 0)
    return prop


def draw_together(prefix: str, *props: vtkActor) -> None:
    group = vtkPropAssembly()
    for prop in props:
        group.AddPart(prop)
    draw([group], prefix)


def draw_molecule(data: vtkPolyData, prefix: str) -> None:
    draw_together(prefix, spheres(data, BALL), as_round(actor(data), STICK))


def with_bonds(atoms: vtkPolyData) -> vtkPolyData:
    """VTK finds bonds only by covalent radii, so all atoms are of one element, whose radius is scaled to the cut-off."""
    molecule, perceiver, lines = vtkMolecule(), vtkSimpleBondPerceiver(), vtkMoleculeToLinesFilter()
    numbers = numpy_to_vtk(np.ones(atoms.GetNumberOfPoints(), np.uint16), deep=True)
    numbers.SetName(molecule.GetAtomicNumberArrayName())
    molecule.Initialize(atoms.GetPoints(), numbers, atoms.GetPointData())
    perceiver.SetInputData(molecule)
    perceiver.SetIsToleranceAbsolute(False)
    perceiver.SetTolerance(CUTOFF / (2 * vtkPeriodicTable().GetCovalentRadius(1)))
    lines.SetInputConnection(perceiver.GetOutputPort())
    lines.Update()
    atoms.SetLines(lines.GetOutput().GetLines())
    return atoms


def draw_edges(prop: vtkActor, prefix: str) -> None:
    prop.GetProperty().EdgeVisibilityOn()
    draw([prop], prefix)


def draw_feature_edges(data: vtkDataSet, prefix: str) -> None:
    prop, edges = surface("surface", data), vtkFeatureEdges()
    edges.SetInputData(prop.GetMapper().GetInput())
    edges.ColoringOff()
    edges.Update()
    lines = actor(edges.GetOutput())
    lines.GetMapper().ScalarVisibilityOff()
    lines.GetProperty().SetColor(0, 0, 0)
    draw_together(prefix, prop, lines)


def only_speed(data: vtkDataSet) -> vtkDataSet:
    data = with_speed(data)
    data.GetPointData().RemoveArray("velocity")
    return data


def draw_by_speed(shapes: vtkPolyData, prefix: str) -> None:
    prop = actor(shapes)
    prop.GetMapper().SetLookupTable(colors(TOP_SPEED))
    draw([prop], prefix)


def project(data: vtkDataSet, prefix: str) -> None:
    """Draws the greatest speed along each ray, with one sample a cell."""
    mapper, opacity, prop = vtkFixedPointVolumeRayCastMapper(), vtkPiecewiseFunction(), vtkVolume()
    mapper.SetInputData(only_speed(data))
    mapper.SetBlendModeToMaximumIntensity()
    mapper.AutoAdjustSampleDistancesOff()
    mapper.SetSampleDistance(min(data.GetSpacing()))
    opacity.AddPoint(0, 1)
    opacity.AddPoint(TOP_SPEED, 1)
    prop.SetMapper(mapper)
    prop.GetProperty().SetColor(colors(TOP_SPEED))
    prop.GetProperty().SetScalarOpacity(opacity)
    prop.GetProperty().SetInterpolationTypeToLinear()
    draw([prop], prefix)


def clip(data: vtkDataSet, prefix: str) -> None:
    """Clips the outer surface and caps it with a slice, which is far faster than VTK's clip of the solid."""
    data, plane, sides, both = only_speed(data), vtkPlane(), vtkPolyDataPlaneClipper(), vtkAppendPolyData()
    plane.SetOrigin(*MIDDLE)
    plane.SetNormal(*CLIP_NORMAL)
    cap = vtkFlyingEdgesPlaneCutter() if data.IsA("vtkImageData") else vtk3DLinearGridPlaneCutter()
    for part, source in ((sides, polygons("surface", data)), (cap, data)):
        part.SetInputData(source)
        part.SetPlane(plane)
        both.AddInputConnection(part.GetOutputPort())
    both.Update()
    draw_by_speed(both.GetOutput(), prefix)


def arrows(data: vtkDataSet, prefix: str) -> None:
    probe, arrow, glyphs = vtkProbeFilter(), vtkArrowSource(), vtkGlyph3D()
    probe.SetInputData(lattice())
    probe.SetSourceData(data)
    arrow.SetShaftRadius(0.035)
    arrow.SetTipRadius(0.12)
    glyphs.SetInputConnection(probe.GetOutputPort())
    glyphs.SetSourceConnection(arrow.GetOutputPort())
    glyphs.SetScaleModeToScaleByVector()
    glyphs.SetColorModeToColorByVector()
    glyphs.SetScaleFactor(ARROW_SCALE)
    glyphs.Update()
    draw_by_speed(glyphs.GetOutput(), prefix)


def resample(data: vtkDataSet, prefix: str) -> None:
    even = vtkResampleToImage()
    even.SetInputDataObject(data)
    even.SetSamplingDimensions(*[RESAMPLED] * 3)
    even.Update()
    even.GetOutput().GetPointData().RemoveArray("vtkGhostType")
    even.GetOutput().GetCellData().RemoveArray("vtkGhostType")
    export(even.GetOutput(), prefix)


JOBS: dict[str, Callable[[vtkDataSet, str], None]] = {
    "lines": lambda data, prefix: draw([colored_lines(data)], prefix),
    "tubes": lambda data, prefix: draw([as_round(colored_lines(data), TUBE)], prefix),
    "listed-bonds": draw_molecule,
    "found-bonds": lambda data, prefix: draw_molecule(with_bonds(data), prefix),
    "edges": lambda data, prefix: draw_edges(surface("surface", data), prefix),
    "slice-edges": lambda data, prefix: draw_edges(surface("slice", data), prefix),
    "feature-edges": draw_feature_edges,
    "traces": lambda data, prefix: export(streamlines(data), prefix),
    "q": q_isosurface,
    "integral": kinetic_energy,
    "export": export_contour,
    "projection": project,
    "clip": clip,
    "arrows": arrows,
    "resample": resample,
}


def read(path: str) -> vtkDataSet:
    if path.endswith(".lammpstrj"):
        return read_dump(path)
    reader = READERS[Path(path).suffix]()
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutputDataObject(0)


def main(job: str, prefix: str, path: str) -> None:
    if path.endswith(".lammpstrj"):
        importlib.import_module("polars")
    start, cpu_start = time.perf_counter(), time.process_time()
    vtkSMPTools.SetBackend("STDThread")
    JOBS[job](read(path), prefix)
    print(time.perf_counter() - start, time.process_time() - cpu_start)


if __name__ == "__main__":
    main(*sys.argv[1:])
