"""Arrays in the memory that a node's ranks share. runtime/buffer owns it, and lends it for a task or for a put."""

from __future__ import annotations

import ctypes
import functools
import mmap
import os
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

_HUGE_PAGE = 2 << 20
_MAP_FIXED = 0x10
_POPULATE_WRITE = 23


class Span(NamedTuple):
    """Where an array lies: in a segment of the file that oriel has under a descriptor."""

    descriptor: int
    segment: int
    segment_size: int
    offset: int
    size: int


@functools.cache
def _libc() -> ctypes.CDLL:
    """The module mmap would keep a descriptor for each mapping, and cannot choose an address."""
    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.restype = ctypes.c_ssize_t
    libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64
    libc.munmap.argtypes = ctypes.c_void_p, ctypes.c_size_t
    libc.madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    return libc


def _map(address: int, size: int, protection: int, flags: int, file: int = -1, offset: int = 0) -> int:
    start: int = _libc().mmap(address, size, protection, flags, file, offset)
    if start == -1:
        raise MemoryError(f"cannot map {size} bytes of oriel's memory: {os.strerror(ctypes.get_errno())}")
    return start


class Segment:
    """A mapping, which lasts as long as anything refers to it. It starts at the edge of a huge page, so that it can use those."""

    def __init__(self, process: int, span: Span, writable: bool) -> None:
        self.writable, size = writable, span.segment_size
        room = _map(0, size + _HUGE_PAGE, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        weakref.finalize(self, _libc().munmap, room, size + _HUGE_PAGE).atexit = False
        file = os.open(f"/proc/{process}/fd/{span.descriptor}", os.O_RDWR if writable else os.O_RDONLY)
        try:
            protection = mmap.PROT_READ | mmap.PROT_WRITE * writable
            self.address = _map(room + -room % _HUGE_PAGE, size, protection, mmap.MAP_SHARED | _MAP_FIXED, file, span.segment)
        finally:
            os.close(file)


class _Memory:
    """What an array of mapped bytes is based on, and so what it and all its views keep alive."""

    def __init__(self, segment: Segment, address: int, size: int, writable: bool) -> None:
        self.segment = segment
        self.__array_interface__: dict[str, Any] = {"data": (address, not writable), "shape": (size,), "typestr": "|u1", "version": 3}


class Loan:
    """A span, mapped."""

    def __init__(self, segment: Segment, span: Span) -> None:
        self.segment, self.span, self.address = segment, span, segment.address + span.offset
        self._users: list[weakref.ref[_Memory]] = []

    def array(self) -> Bytes:
        memory = _Memory(self.segment, self.address, self.span.size, self.segment.writable)
        self._users.append(weakref.ref(memory))
        return np.asarray(memory)

    def is_in_use(self) -> bool:
        return any(user() is not None for user in self._users)

    def span_of(self, array: NDArray[Any]) -> Span | None:
        """Returns where a contiguous array lies, if that is within the loan."""
        start = array.__array_interface__["data"][0] - self.address
        if 0 <= start <= self.span.size - array.nbytes:
            return self.span._replace(offset=self.span.offset + start, size=array.nbytes)
        return None

    def _pages(self) -> tuple[int, int]:
        before = self.address % mmap.PAGESIZE
        return self.address - before, self.span.size + before

    def prepare_to_fill(self) -> None:
        """Maps all its pages in one call, which is quicker than a fault for each. An older Linux refuses, at no cost."""
        _libc().madvise(*self._pages(), _POPULATE_WRITE)

    def make_private(self) -> None:
        """Puts a copy at the same address, for arrays that outlive the loan. The segment must then get no further loans."""
        start, size = self._pages()
        size += -size % mmap.PAGESIZE
        pages = np.asarray(_Memory(self.segment, start, size, True))
        saved = pages.copy()
        _map(start, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED)
        pages[:] = saved
