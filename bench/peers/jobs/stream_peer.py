"""Draws each step of a stream with VTK: stream_peer.py LIBRARY STREAM POINTS KIND OUT_PREFIX

It calls ADIOS2's C library as the Python binding would, and reads straight into the array that VTK draws.
Prints the seconds from the end of the imports to the last PNG.
"""

import ctypes
import sys
import time
from collections.abc import Iterator
from typing import Any

ADIOS2 = ctypes.CDLL(sys.argv[1])  # before NumPy, which would load an older OpenSSL

import numpy as np
from vtk_peer import draw, surface, volume
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkImageData

READ, SYNC = 2, 5


def call(name: str, *arguments: Any) -> ctypes.c_void_p:
    function = getattr(ADIOS2, "adios2_" + name)
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))


def steps(name: str, points: int) -> Iterator[vtkImageData]:
    io = call("declare_io", call("init_serial"), b"peer")
    call("set_engine", io, b"SST")
    stream, status = call("open", io, name.encode(), READ), ctypes.c_int()
    values = np.empty(points**3, np.float32)
    while True:
        call("begin_step", stream, READ, ctypes.c_float(-1), ctypes.byref(status))
        if status.value != 0:
            call("close", stream)
            return
        call("get", stream, call("inquire_variable", io, b"u"), values.ctypes, SYNC)
        call("end_step", stream)
        grid = vtkImageData()
        grid.SetDimensions(points, points, points)
        grid.SetSpacing(*[1 / (points - 1)] * 3)
        grid.GetPointData().SetScalars(numpy_to_vtk(values))
        yield grid


def main(name: str, points: int, kind: str, prefix: str) -> None:
    start = time.perf_counter()
    vtkSMPTools.SetBackend("STDThread")
    draw((volume(grid, 1) if kind == "volume" else surface(kind, grid) for grid in steps(name, points)), prefix)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[2], int(sys.argv[3]), sys.argv[4], sys.argv[5])
