"""One job of compute.py in VTK, with its fastest threaded filters: compute_peer.py JOB OUT_PREFIX FILE

Prints the seconds, and the CPU seconds, from the end of the imports to the last result.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from settings import COLORS, Q_VALUE
from vtk_peer import READERS, actor, draw, polygons
from vtkmodules.vtkCommonCore import vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkDataSet
from vtkmodules.vtkFiltersGeneral import vtkGradientFilter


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


JOBS: dict[str, Callable[[vtkDataSet, str], None]] = {
    "q": q_isosurface,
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
