"""Python objects as the runtime holds them: a pickle, with its arrays apart. tasks/value.go describes them in a frame."""

from __future__ import annotations

import io
import json
import pickle
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._functions import ATOMS, PROTOCOL, Pickler
from ._shared import Bytes, Loan, Span, copy

SPAN = struct.Struct("<5q")
IN_FRAME = -1
LEAST_SHARED = 64 << 10
_COUNTS = struct.Struct("<III")
_LONGEST_PICKLE = 64 << 10
_ALIGNMENT = 256
_SCALARS = ATOMS | {np.float32, np.float64, np.int32, np.int64, np.uint64, np.bool_}


class Reference:
    """Stands in an object for a value that the runtime has, and puts in its place."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a promise can be given only to the session that made it, and cannot be pickled")

    def _members(self) -> list[Any] | None:
        """Returns what it is the list of, if it is one."""
        return None


class Described(NamedTuple):
    """A value that Go reads: JSON, and arrays that are stored with their first index fastest."""

    about: dict[str, Any]
    arrays: list[NDArray[Any]]


class Pickled(NamedTuple):
    data: bytes
    arrays: Sequence[NDArray[Any]]  # each is stored with its last index fastest
    references: Sequence[Any]


_loading = threading.local()


def _array_at(index: int, dtype: Any, shape: tuple[int, ...], transposed: bool) -> NDArray[Any]:
    array: NDArray[Any] = np.ndarray(shape, dtype, _loading.arrays[index])
    return array.T if transposed else array


def _inner_at(index: int) -> Any:
    return _loading.inner[index]


class _Pickler(Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, PROTOCOL)
        self.arrays: list[NDArray[Any]] = []
        self.references: list[Reference] = []

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) in (np.ndarray, np.memmap) and thing.nbytes and not thing.dtype.hasobject:
            transposed = thing.ndim > 1 and not thing.flags.c_contiguous and abs(thing.strides[0]) < abs(thing.strides[-1])
            self.arrays.append(np.asarray(thing.T if transposed else thing))
            dtype = thing.dtype.str if thing.dtype.isbuiltin == 1 else thing.dtype
            return _array_at, (len(self.arrays) - 1, dtype, self.arrays[-1].shape, transposed)
        if isinstance(thing, Reference):
            if (members := thing._members()) is not None:
                return list, (members,)
            self.references.append(thing)
            return _inner_at, (len(self.references) - 1,)
        if thing is _array_at or thing is _inner_at:
            return NotImplemented
        return super().reducer_override(thing)


def dumps(thing: Any) -> Pickled:
    kind = type(thing)
    arrays: list[NDArray[Any]]
    references: list[Reference]
    if kind in _SCALARS or (kind is tuple and _SCALARS.issuperset(map(type, thing))):
        data, arrays, references = pickle.dumps(thing, PROTOCOL), [], []
    elif kind is Described:
        data, arrays, references = json.dumps(thing.about).encode(), [array.T for array in thing.arrays], []
    else:
        file = io.BytesIO()
        pickler = _Pickler(file)
        pickler.dump(thing)
        data, arrays, references = file.getvalue(), pickler.arrays, pickler.references
    if len(data) > _LONGEST_PICKLE:
        return Pickled(b"", [*arrays, np.frombuffer(data, np.uint8)], references)
    return Pickled(data, arrays, references)


def pack(value: Pickled, loans: Sequence[Loan], borrow: Callable[[int], Loan] | None) -> tuple[bytes, list[Any]]:
    """Returns a value's part of a frame's body, and its buffers. Large arrays stay where they are if that is in one of
    the loans, and otherwise go to memory from borrow, if there is any."""
    head = _COUNTS.pack(len(value.data), len(value.arrays), 0) + value.data
    if not value.arrays:
        return head, []
    spans: dict[int, Span] = {}
    starts: dict[int, int] = {}
    buffers, size = [], 0
    for index, array in enumerate(value.arrays):
        if borrow is None or array.nbytes < LEAST_SHARED:
            spans[index] = Span(IN_FRAME, 0, 0, 0, array.nbytes)
            buffers.append(array.tobytes() if array.nbytes < LEAST_SHARED else np.ascontiguousarray(array).reshape(-1).view(np.uint8))
        elif array.flags.c_contiguous and (span := next(filter(None, (loan.span_of(array) for loan in loans)), None)):
            spans[index] = span
        else:
            starts[index], size = size, size + array.nbytes + -array.nbytes % _ALIGNMENT
    if borrow is not None and starts:
        room = borrow(size)
        room.prepare_to_fill()
        memory = room.array()
        for index, start in starts.items():
            array = value.arrays[index]
            copy(np.ndarray(array.shape, array.dtype, memory, start), array)
            spans[index] = room.span._replace(offset=room.span.offset + start, size=array.nbytes)
    return head + b"".join(SPAN.pack(*spans[index]) for index in range(len(spans))), buffers


def unpack(body: bytearray, at: int, buffers: Iterator[memoryview], view: Callable[[Span], Bytes] | None = None) -> tuple[Any, int]:
    """Returns the object at a place in a frame's body, and the place after it."""
    size, array_count, inner_count = _COUNTS.unpack_from(body, at)
    at += _COUNTS.size + size
    data: Any = body[at - size : at]
    if not array_count and not inner_count and data[0] != ord("{"):
        return pickle.loads(data), at
    arrays: list[Any] = []
    for _ in range(array_count):
        span = Span._make(SPAN.unpack_from(body, at))
        arrays.append(next(buffers) if view is None or span.descriptor == IN_FRAME else view(span))
        at += SPAN.size
    inner = []
    for _ in range(inner_count):
        thing, at = unpack(body, at, buffers, view)
        inner.append(thing)
    if not size:
        data = arrays.pop()
    if data[0] == ord("{"):
        from .patch import decode  # which imports this module

        return decode(json.loads(bytes(data)), arrays), at
    _loading.arrays, _loading.inner = arrays, inner
    try:
        return pickle.loads(data), at
    finally:
        del _loading.arrays, _loading.inner
