"""Prints whether oriel's streamlines end where VTK's do, and how nearly: compare_lines.py OURS.vtp THEIRS.vtp"""

import sys
from typing import Any

import numpy as np
from settings import LINE_LENGTH, SEEDS_ALONG
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader


def ends(path: str) -> Any:
    """Returns the last point of each seed's line, or NaN."""
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(path)
    reader.Update()
    data, found = reader.GetOutput(), np.full((SEEDS_ALONG**2, 3), np.nan)
    last = vtk_to_numpy(data.GetLines().GetConnectivityArray())[vtk_to_numpy(data.GetLines().GetOffsetsArray())[1:] - 1]
    on_cells = data.GetCellData().GetArray("SeedIds")
    seeds = vtk_to_numpy(on_cells) if on_cells else vtk_to_numpy(data.GetPointData().GetArray("seed"))[last]
    found[seeds.astype(int)] = vtk_to_numpy(data.GetPoints().GetData())[last]
    return found


# Lines that pass near a place of rest may part, so the worst are left out.
usual, most = np.quantile(np.linalg.norm(ends(sys.argv[1]) - ends(sys.argv[2]), axis=1) / LINE_LENGTH, [0.5, 0.9])
print(most < 0.01, f"ends differ by {usual:.0e} of the length; nine in ten by at most {most:.0e}")
