#!/usr/bin/env python3
"""Write the isosurface at 0.5 of one of make_volumes.py's volumes as triangles, for OSPRay."""

import argparse
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("volume", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    values = np.fromfile(args.volume, "<f4")
    n = round(len(values) ** (1 / 3))
    grid = vtkImageData()
    grid.SetDimensions(n, n, n)
    grid.GetPointData().SetScalars(numpy_to_vtk(values))
    contour = vtkFlyingEdges3D()
    contour.SetInputData(grid)
    contour.SetValue(0, 0.5)
    contour.Update()
    surface = contour.GetOutput()

    # The grid's side and the two counts, then the places, their normals, and the triangles' corners.
    with args.output.open("wb") as out:
        np.array(
            [n, surface.GetNumberOfPoints(), surface.GetNumberOfPolys()], "<u4"
        ).tofile(out)
        vtk_to_numpy(surface.GetPoints().GetData()).astype("<f4").tofile(out)
        vtk_to_numpy(surface.GetPointData().GetNormals()).astype("<f4").tofile(out)
        vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).astype("<u4").tofile(
            out
        )


if __name__ == "__main__":
    main()
