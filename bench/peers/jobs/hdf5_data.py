"""Writes the race's VTKHDF and XDMF files, with the HDF5 library that VTK brings."""

import ctypes
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TYPES = {"u1": "UINT8", "i4": "INT32", "i8": "INT64", "f4": "FLOAT", "f8": "DOUBLE"}
TRUNCATE, DEFAULT = 2, ctypes.c_int64(0)
# A grid's chunks are cubes, and a mesh's are runs of rows. Level 4 of gzip is h5py's default.
CHUNK_SIDE, CHUNK_ROWS, LEVEL = 64, 100_000, 4
VTK_CELLS = {4: 10, 8: 12}


class Writer:
    def __init__(self, path: Path, compressed: bool) -> None:
        self.library, self.compressed = ctypes.CDLL(f"{sys.prefix}/lib/libhdf5.so"), compressed
        self.call("H5open")
        self.file = self.call("H5Fcreate", bytes(path), TRUNCATE, DEFAULT, DEFAULT)

    def call(self, name: str, *arguments: object) -> ctypes.c_int64:
        function = getattr(self.library, name)
        function.restype = ctypes.c_int64
        result = ctypes.c_int64(function(*arguments))
        if ctypes.c_int32(result.value).value < 0:
            sys.exit(f"{name} failed")
        return result

    def constant(self, name: str) -> ctypes.c_int64:
        return ctypes.c_int64.in_dll(self.library, f"{name}_g")

    def describe(self, values: Array) -> tuple[ctypes.c_int64, ctypes.c_int64]:
        """Returns the type and the space of an array."""
        space = self.call("H5Screate_simple", values.ndim, np.array(values.shape, np.int64).ctypes, None)
        if values.dtype.kind != "S":
            return self.constant(f"H5T_NATIVE_{TYPES[values.dtype.str[1:]]}"), space
        text = self.call("H5Tcopy", self.constant("H5T_C_S1"))
        self.call("H5Tset_size", text, ctypes.c_size_t(values.itemsize))
        return text, space

    def group(self, name: str, **attributes: object) -> None:
        group = self.call("H5Gcreate2", self.file, name.encode(), DEFAULT, DEFAULT, DEFAULT)
        for key, value in attributes.items():
            values = np.array(value)
            kind, space = self.describe(values)
            self.call("H5Awrite", self.call("H5Acreate2", group, key.encode(), kind, space, DEFAULT, DEFAULT), kind, values.ctypes)

    def values(self, name: str, given: object) -> None:
        values = np.ascontiguousarray(given)
        storage = self.call("H5Pcreate", self.constant("H5P_CLS_DATASET_CREATE_ID"))
        if self.compressed:
            chunk = np.minimum(values.shape, CHUNK_SIDE if values.ndim == 3 else CHUNK_ROWS)
            self.call("H5Pset_chunk", storage, values.ndim, chunk.ctypes)
            self.call("H5Pset_deflate", storage, LEVEL)
        kind, space = self.describe(values)
        stored = self.call("H5Dcreate2", self.file, name.encode(), kind, space, DEFAULT, storage, DEFAULT)
        self.call("H5Dwrite", stored, kind, DEFAULT, DEFAULT, DEFAULT, values.ctypes)

    def close(self) -> None:
        self.call("H5close")


def write_image(path: Path, values: Array, compressed: bool = False) -> None:
    file, last = Writer(path, compressed), len(values) - 1
    place = {"WholeExtent": [0, last] * 3, "Origin": [0.0] * 3, "Spacing": [1 / last] * 3, "Direction": np.eye(3).ravel()}
    file.group("VTKHDF", Version=[2, 0], Type=b"ImageData", **place)
    file.group("VTKHDF/PointData", Scalars=b"f")
    file.values("VTKHDF/PointData/f", values)
    file.close()


def write_unstructured(path: Path, xyz: Array, corners: Array, values: Array, compressed: bool = False) -> None:
    file, (cells, each) = Writer(path, compressed), corners.shape
    file.group("VTKHDF", Version=[2, 0], Type=b"UnstructuredGrid")
    file.group("VTKHDF/PointData", Scalars=b"f")
    arrays = {
        "NumberOfPoints": [values.size],
        "NumberOfCells": [cells],
        "NumberOfConnectivityIds": [corners.size],
        "Points": xyz.reshape(-1, 3),
        "Connectivity": corners.ravel(),
        "Offsets": np.arange(cells + 1) * each,
        "Types": np.full(cells, VTK_CELLS[each], np.uint8),
        "PointData/f": values.ravel(),
    }
    for name, array in arrays.items():
        file.values(f"VTKHDF/{name}", array)
    file.close()


def write_xdmf(path: Path, xyz: Array, corners: Array, values: Array) -> None:
    """Writes tetrahedra as FEniCS does, in double precision."""
    file = Writer(path.with_suffix(".h5"), compressed=False)

    def item(name: str, array: Array) -> str:
        file.values(name, array)
        kind, shape = "Int" if array.dtype.kind == "i" else "Float", " ".join(map(str, array.shape))
        return f'<DataItem Dimensions="{shape}" NumberType="{kind}" Precision="8" Format="HDF">{path.stem}.h5:/{name}</DataItem>'

    path.write_text(f"""<Xdmf Version="3.0"><Domain><Grid Name="mesh">
<Topology TopologyType="Tetrahedron" NumberOfElements="{len(corners)}">{item("topology", corners)}</Topology>
<Geometry GeometryType="XYZ">{item("geometry", xyz.reshape(-1, 3).astype(np.float64))}</Geometry>
<Attribute Name="f" Center="Node">{item("f", values.ravel().astype(np.float64))}</Attribute>
</Grid></Domain></Xdmf>
""")
    file.close()
