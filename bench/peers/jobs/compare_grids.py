"""Prints whether two resampled grids agree, and how nearly: compare_grids.py OURS.vti THEIRS.vti"""

import sys
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader


def arrays(path: str) -> Any:
    reader = vtkXMLImageDataReader()
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutput().GetPointData()


our_arrays, their_arrays = arrays(sys.argv[1]), arrays(sys.argv[2])
ours, theirs = vtk_to_numpy(our_arrays.GetArray("velocity")), vtk_to_numpy(their_arrays.GetArray("velocity"))
in_ours, in_theirs = ~np.isnan(ours[:, 0]), vtk_to_numpy(their_arrays.GetArray("vtkValidPointMask")) != 0
both = in_ours & in_theirs
overlap, error = both.sum() / (in_ours | in_theirs).sum(), np.abs(ours[both] - theirs[both]).max() / np.abs(theirs).max()
print(overlap > 0.99 and error < 1e-3, f"overlap {overlap:.3f}; values differ by at most {error:.0e}")
