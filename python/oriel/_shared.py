"""Arrays in the memory that a node's ranks share. runtime/buffer owns it, and lends it for a task or for a put."""

from __future__ import annotations

import _thread
import ctypes
import functools
import mmap
import os
import queue
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

_HUGE_PAGE = 2 << 20
_MAP_FIXED = 0x10
_POPULATE_WRITE = 23
_LEAST_FOR_THREAD, _MOST_THREADS = 8 << 20, 4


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
        self._unmap = functools.partial(_libc().munmap, room, size + _HUGE_PAGE)
        file = os.open(f"/proc/{process}/fd/{span.descriptor}", os.O_RDWR if writable else os.O_RDONLY)
        try:
            protection = mmap.PROT_READ | mmap.PROT_WRITE * writable
            self.address = _map(room + -room % _HUGE_PAGE, size, protection, mmap.MAP_SHARED | _MAP_FIXED, file, span.segment)
        finally:
            os.close(file)

    def __del__(self) -> None:
        if hasattr(self, "_unmap"):
            self._unmap()


class _Memory:
    """What an array of mapped bytes is based on, and so what it and all its views keep alive."""

    def __init__(self, loan: Loan, address: int, size: int, writable: bool) -> None:
        self.loan = loan
        self.__array_interface__: dict[str, Any] = {"data": (address, not writable), "shape": (size,), "typestr": "|u1", "version": 3}


class Loan:
    """A span, mapped."""

    def __init__(self, segment: Segment, span: Span) -> None:
        self.segment, self.span, self.address = segment, span, segment.address + span.offset
        self.owner: object = None  # whose end would have the memory freed
        self._users: list[weakref.ref[_Memory]] = []

    def array(self) -> Bytes:
        memory = _Memory(self, self.address, self.span.size, self.segment.writable)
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

    def pages(self) -> tuple[int, int]:
        """Returns the start and the size of the pages that it lies on."""
        start, end = self.address - self.address % mmap.PAGESIZE, self.address + self.span.size
        return start, end + -end % mmap.PAGESIZE - start

    def prepare_to_fill(self) -> None:
        """Maps all its pages in one call, which is quicker than a fault for each. An older Linux refuses, at no cost."""
        _libc().madvise(*self.pages(), _POPULATE_WRITE)


class Segments(dict[tuple[int, int, bool], Segment]):
    """The mappings of another process's memory."""

    def __init__(self, process: int) -> None:
        self._process = process

    def lend(self, span: Span, writable: bool) -> Loan:
        key = span.descriptor, span.segment, writable
        if (segment := self.get(key)) is None:
            segment = self[key] = Segment(self._process, span, writable)
        return Loan(segment, span)

    def make_private(self, loan: Loan) -> None:
        """Puts a copy at a loan's address, for arrays that outlive it. Later loans get a new mapping."""
        self.pop((loan.span.descriptor, loan.span.segment, loan.segment.writable), None)
        start, size = loan.pages()
        pages = np.asarray(_Memory(loan, start, size, True))
        saved = pages.copy()
        _map(start, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED)
        pages[:] = saved


def copy(to: NDArray[Any], source: NDArray[Any]) -> None:
    """Copies a large array on a few threads, since one cannot use all of the memory's speed."""
    threads = min(source.nbytes // _LEAST_FOR_THREAD, len(source) if source.ndim else 1, len(os.sched_getaffinity(0)), _MOST_THREADS)
    if threads < 2:
        np.copyto(to, source)
        return
    pairs = list(zip(np.array_split(to, threads), np.array_split(source, threads)))
    done: queue.SimpleQueue[None] = queue.SimpleQueue()

    def copy_one() -> None:
        np.copyto(*pairs.pop())
        done.put(None)

    for _ in range(threads - 1):
        _thread.start_new_thread(copy_one, ())  # the waits of threading and of concurrent.futures do not survive Ctrl-C
    copy_one()
    for _ in range(threads):
        done.get()
