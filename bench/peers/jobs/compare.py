"""Prints the least overlap and the greatest hue error of pairs of pictures on black: compare.py A.png B.png [A.png B.png...]

Programs light a scene differently, so brightness is not compared. The overlap is the share of the pixels covered in either
picture that are covered in both. The hue is (red - blue) / (red + green + blue), which orders the race's colour map.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOImage import vtkPNGReader

# A pixel is covered if its red, green and blue sum to more than this.
DARK = 12


def read(path: str) -> NDArray[Any]:
    if not Path(path).is_file():
        sys.exit(f"{path} was not written")
    reader = vtkPNGReader()
    reader.SetFileName(path)
    reader.Update()
    return np.array(vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars())[:, :3], np.float32)


def hue(pixels: NDArray[Any]) -> Any:
    return (pixels[:, 0] - pixels[:, 2]) / pixels.sum(1)


def compare(a: NDArray[Any], b: NDArray[Any]) -> tuple[float, float]:
    in_a, in_b = a.sum(1) > DARK, b.sum(1) > DARK
    both = in_a & in_b
    if not both.any():
        return 0, 1
    return both.sum() / (in_a | in_b).sum(), np.abs(hue(a[both]) - hue(b[both])).mean()


if __name__ == "__main__":
    results = [compare(read(a), read(b)) for a, b in zip(sys.argv[1::2], sys.argv[2::2], strict=True)]
    print(min(overlap for overlap, _ in results), max(error for _, error in results))
