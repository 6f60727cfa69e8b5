"""Writes the race's NetCDF and Exodus files, with the NetCDF library that VTK brings."""

import ctypes
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Numbers of netcdf.h.
OFFSET_64, NETCDF_4, NO_FILL, GLOBAL = 0x200, 0x1000, 0x100, -1
TYPES = {"S1": 2, "i4": 4, "f4": 5, "f8": 6}

CHUNK_SIDE = 64


def sizes(*values: int) -> Any:
    return (ctypes.c_size_t * len(values))(*values)


class Writer:
    """Defines variables, and writes them all when it is closed. A dimension whose name starts with "time" is unlimited."""

    def __init__(self, path: Path, mode: int) -> None:
        self.library = ctypes.CDLL(f"{sys.prefix}/lib/libnetcdf.so")
        self.file = self.new("nc_create", bytes(path), mode)
        self.new("nc_set_fill", self.file, NO_FILL)
        self.dimensions: dict[str, int] = {}
        self.values: dict[int, Array] = {}

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            sys.exit(f"{function} failed with the status {status}")

    def new(self, function: str, *arguments: object) -> int:
        made = ctypes.c_int()
        self.call(function, *arguments, ctypes.byref(made))
        return made.value

    def dimension(self, name: str, length: int) -> int:
        if name not in self.dimensions:
            self.dimensions[name] = self.new("nc_def_dim", self.file, name.encode(), ctypes.c_size_t(0 if name.startswith("time") else length))
        return self.dimensions[name]

    def attributes(self, variable: int, /, **attributes: str | np.generic) -> None:
        for name, value in attributes.items():
            values = np.array(list(value), "S1") if isinstance(value, str) else np.array([value])
            self.call("nc_put_att", self.file, variable, name.encode(), TYPES[values.dtype.str[1:]], ctypes.c_size_t(values.size), values.ctypes)

    def variable(self, name: str, dimensions: str, values: Array, **attributes: str | np.generic) -> int:
        ids = np.array([self.dimension(*pair) for pair in zip(dimensions.split(), values.shape, strict=True)], np.int32)
        variable = self.new("nc_def_var", self.file, name.encode(), TYPES[values.dtype.str[1:]], len(ids), ids.ctypes)
        self.attributes(variable, **attributes)
        self.values[variable] = np.ascontiguousarray(values)
        return variable

    def close(self) -> None:
        self.call("nc_enddef", self.file)
        for variable, values in self.values.items():
            self.call("nc_put_vara", self.file, variable, sizes(*[0] * values.ndim), sizes(*values.shape), values.ctypes)
        self.call("nc_close", self.file)


def write_cf(path: Path, values: Array, compressed: bool = False) -> None:
    """Writes one step of a unit cube: as a 64-bit offset file, or as NetCDF-4 in chunks that are shuffled and deflated."""
    file = Writer(path, NETCDF_4 if compressed else OFFSET_64)
    file.attributes(GLOBAL, Conventions="CF-1.8")
    file.variable("time", "time", np.zeros(1), units="seconds since 2000-01-01")
    for axis, length in zip("zyx", values.shape, strict=True):
        file.variable(axis, axis, np.linspace(0, 1, length), units="m", axis=axis.upper())
    variable = file.variable("f", "time z y x", values[None], _FillValue=np.float32(1e20))
    if compressed:
        file.call("nc_def_var_chunking", file.file, variable, 0, sizes(1, *(min(CHUNK_SIDE, n) for n in values.shape)))
        file.call("nc_def_var_deflate", file.file, variable, 1, 1, 1)
    file.close()


def write_exodus(path: Path, xyz: Array, corners: Array, values: Array, netcdf4: bool = False) -> None:
    """Writes one block of hexahedra or tetrahedra, with one nodal result, in double precision as solvers do."""
    file = Writer(path, NETCDF_4 if netcdf4 else OFFSET_64)
    version, one = np.float32(8.08), np.ones(1, np.int32)
    file.attributes(GLOBAL, api_version=version, version=version, floating_point_word_size=np.int32(8), file_size=np.int32(1), title="race")
    for name, length in {"len_string": 33, "len_line": 81, "four": 4, "num_dim": 3, "num_elem": len(corners)}.items():
        file.dimension(name, length)
    file.variable("time_whole", "time_step", np.zeros(1))
    file.variable("eb_status", "num_el_blk", one)
    file.attributes(file.variable("eb_prop1", "num_el_blk", one), name="ID")
    for axis, coordinates in zip("xyz", xyz.reshape(-1, 3).T, strict=True):
        file.variable(f"coord{axis}", "num_nodes", coordinates.astype(np.float64))
    element = {4: "TETRA4", 8: "HEX8"}[corners.shape[1]]
    file.variable("connect1", "num_el_in_blk1 num_nod_per_el1", corners.astype(np.int32) + 1, elem_type=element)
    file.variable("name_nod_var", "num_nod_var len_name", np.array(["f"], "S33").view("S1")[None])
    file.variable("vals_nod_var1", "time_step num_nodes", values.reshape(1, -1).astype(np.float64))
    file.close()
