"""Writes BP files through ADIOS2's C library, which ORIEL_ADIOS2_LIBRARY names.

Those that BP_WRITER_STREAMS lists become streams instead, marshaled as BP_WRITER_MARSHAL says.
"""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

LIBRARY = ctypes.CDLL(os.environ["ORIEL_ADIOS2_LIBRARY"])
# NumPy's types, in the order of adios2_type.
TYPES = ["str", "float32", "float64", "complex64", "complex128", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float128"]
WRITE, APPEND, SYNC = 1, 3, 5


def call(name: str, *arguments: Any) -> int:
    def convert(value: Any) -> Any:
        if isinstance(value, str):
            return value.encode()
        if isinstance(value, np.ndarray):
            return value.ctypes
        return ctypes.c_size_t(value) if isinstance(value, int) else value

    function = getattr(LIBRARY, "adios2_" + name)
    function.restype = ctypes.c_size_t
    return int(function(*map(convert, arguments)))


def sizes(values: Sequence[int] | None) -> Any:
    return None if values is None else np.array(values, np.uint64)


class Writer:
    def __init__(self, path: str, engine: str = "BP5", fortran: bool = False, operator: str = "", mode: int = WRITE) -> None:
        adios = call("init_serial")
        self.io = call("declare_io_order", adios, "test", int(fortran))
        self.operator = call("define_operator", adios, "packer", operator) if operator else 0
        if path in os.environ.get("BP_WRITER_STREAMS", "").split():
            engine = "SST"
            call("set_parameter", self.io, "MarshalMethod", os.environ["BP_WRITER_MARSHAL"])
        call("set_engine", self.io, engine)
        self.engine = call("open", self.io, path, mode)

    @contextmanager
    def step(self) -> Iterator[None]:
        call("begin_step", self.engine, 0, ctypes.c_float(-1), np.zeros(1, np.int32))
        yield
        call("end_step", self.engine)

    def put(self, name: str, values: Any, shape: Sequence[int] | None = None, start: Sequence[int] | None = None) -> None:
        """Writes a single value, or a block: of a global array if it has a shape, and otherwise a local one."""
        array = np.array(values, order="C")
        count = sizes(array.shape) if array.ndim else None
        if shape is not None and start is None:
            start = [0] * array.ndim
        variable = call("inquire_variable", self.io, name)
        if not variable:
            kind = TYPES.index(array.dtype.name)
            variable = call("define_variable", self.io, name, kind, array.ndim, sizes(shape), sizes(start), count, 0)
            if self.operator and array.ndim:
                call("add_operation", sizes([0]), variable, self.operator, "", "")
        elif array.ndim:
            if shape is not None:
                call("set_shape", variable, array.ndim, sizes(shape))
            call("set_selection", variable, array.ndim, sizes(start), count)
        assert call("put", self.engine, variable, array, SYNC) & 0xFF == 0, name

    def put_blocks(self, name: str, values: Any, side: int) -> None:
        """Writes a global array in blocks of at most side values along each axis."""
        for corner in np.ndindex(*(-(-n // side) for n in values.shape)):
            start = [side * i for i in corner]
            self.put(name, values[tuple(slice(i, i + side) for i in start)], values.shape, start)

    def attribute(self, name: str, value: Any) -> None:
        array = np.array(value)
        call("remove_attribute", np.zeros(1, np.int32), self.io, name)
        if isinstance(value, str):
            made = call("define_attribute", self.io, name, 0, value)
        elif array.dtype.kind == "U":
            texts = (ctypes.c_char_p * len(value))(*(text.encode() for text in value))
            made = call("define_attribute_array", self.io, name, 0, texts, len(value))
        else:
            made = call("define_attribute_array", self.io, name, TYPES.index(array.dtype.name), array, array.size)
        assert made, name

    def close(self) -> None:
        call("close", self.engine)
