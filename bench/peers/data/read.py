"""Print a table of the time that `oriel info` and VTK take to read the same files.

Usage: read.py ORIEL FOLDER. The files are written into FOLDER on the first run.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import vtk
from vtk.util.numpy_support import numpy_to_vtk

RUNS = 3


def volume(n: int) -> Any:
    axis = np.linspace(-1, 1, n, dtype="float32")
    radius = np.sqrt(axis[:, None, None] ** 2 + axis[:, None] ** 2 + axis**2)
    array = numpy_to_vtk(np.round(np.cos(20 * radius), 3).ravel(), deep=True)
    array.SetName("wave")
    image = vtk.vtkImageData()
    image.SetDimensions(n, n, n)
    image.GetPointData().SetScalars(array)
    return image


def tetrahedra(n: int) -> Any:
    cutter = vtk.vtkDataSetTriangleFilter()
    cutter.SetInputData(volume(n))
    cutter.Update()
    return cutter.GetOutput()


def save(writer: Any, make: Callable[[int], Any], n: int, *settings: str) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        writer.SetInputData(make(n))
        writer.SetFileName(str(path))
        for setting in settings:
            getattr(writer, setting)()
        writer.Write()

    return write


def vti(n: int, *settings: str) -> Callable[[Path], None]:
    return save(vtk.vtkXMLImageDataWriter(), volume, n, "EncodeAppendedDataOff", *settings)


IMAGE = vtk.vtkXMLImageDataReader
CASES = [
    ("256³ .vti, raw", "raw.vti", vti(256, "SetCompressorTypeToNone"), IMAGE),
    ("256³ .vti, zlib", "zlib.vti", vti(256), IMAGE),
    ("256³ .vti, zlib, inline base64", "inline.vti", vti(256, "SetDataModeToBinary"), IMAGE),
    ("256³ .vti, LZ4", "lz4.vti", vti(256, "SetCompressorTypeToLZ4"), IMAGE),
    ("128³ .vti, LZMA", "lzma.vti", vti(128, "SetCompressorTypeToLZMA"), IMAGE),
    ("128³ .vti, text", "ascii.vti", vti(128, "SetDataModeToAscii"), IMAGE),
    ("256³ legacy .vtk", "binary.vtk", save(vtk.vtkDataSetWriter(), volume, 256, "SetFileTypeToBinary"), vtk.vtkDataSetReader),
    ("1.25 M tetrahedra, .vtu", "mesh.vtu", save(vtk.vtkXMLDataSetWriter(), tetrahedra, 64), vtk.vtkXMLUnstructuredGridReader),
]


def read_with_vtk(kind: Any, path: Path) -> list[float]:
    reader = kind()
    reader.SetFileName(str(path))
    reader.Update()
    return list(reader.GetOutput().GetPointData().GetScalars().GetRange())


def read_with_oriel(oriel: str, path: Path) -> list[float]:
    report = json.loads(subprocess.check_output([oriel, "info", "--json", path], env={**os.environ, "GOMAXPROCS": "1"}))
    return [report["arrays"][0]["min"], report["arrays"][0]["max"]]


def best(read: Callable[[Any, Path], list[float]], reader: Any, path: Path) -> tuple[float, list[float]]:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        found = read(reader, path)
        times.append(1000 * (time.perf_counter() - start))
    return min(times), found


def main() -> None:
    oriel, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    vtk.vtkSMPTools.Initialize(1)
    print(f"| file | oriel, ms | VTK {vtk.vtkVersion.GetVTKVersion()}, ms | times as fast |\n|---|---|---|---|")
    for label, name, write, reader in CASES:
        path = folder / name
        if not path.exists():
            write(folder / "unfinished")
            (folder / "unfinished").rename(path)
        (ours, got), (theirs, want) = best(read_with_oriel, oriel, path), best(read_with_vtk, reader, path)
        if not np.allclose(got, want):
            sys.exit(f"{name}: oriel finds the range {got}, but VTK {want}")
        print(f"| {label} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.2f} |", flush=True)


main()
