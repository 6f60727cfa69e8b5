"""The process beside an executor that runs a script's tasks. tasks/call.go is the other end of its socket."""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import functools
import gc
import importlib
import io
import json
import math
import os
import pickle
import signal
import socket
import struct
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._failures import describe
from ._shared import Bytes, Loan, Segments, Span
from ._stream import BEAT, CALL, FAILURE, REPLY, Frame, Stream
from ._values import LEAST_SHARED, SPAN, dumps, pack, unpack

_SOCKET = 3
_LENGTH = struct.Struct("<I")
_load_function = functools.lru_cache(maxsize=256)(pickle.loads)


class _Worker:
    def __init__(self) -> None:
        os.set_inheritable(_SOCKET, False)
        self._stream, self._process = Stream(socket.socket(fileno=_SOCKET)), os.getpid()
        self._segments = Segments(os.getppid())
        self._loans: list[Loan] = []
        self._borrow = self.borrow if sys.platform == "linux" else None
        self._talking = threading.Lock()  # a task's threads may all ask for memory
        self._in_task = False

    def can_borrow(self) -> bool:
        return self._in_task and self._borrow is not None and os.getpid() == self._process

    def interrupt(self, *_: object) -> None:
        if self._in_task and not self._talking.locked():
            raise KeyboardInterrupt

    def serve(self) -> None:
        self._stream.write(BEAT)
        while True:
            frame = self._stream.read()
            try:
                try:
                    self._in_task = True
                    kind, (body, buffers) = REPLY, self._run(frame)
                finally:
                    self._in_task = False
            except BaseException as exception:  # noqa: BLE001 (it is the task's, and goes to the script)
                kind, body, buffers = FAILURE, describe(exception), []
            if os.getpid() != self._process:  # the task has forked, and this is its child
                os._exit(0)
            if self._loans:
                self._end_loans()
            _flush()
            with self._talking:
                self._stream.write(kind, 0, b"", body, buffers)
            del frame, body, buffers

    def _run(self, frame: Frame) -> tuple[bytes, list[Any]]:
        body = frame.body
        start = _LENGTH.size + _LENGTH.unpack_from(body)[0]
        if start > _LENGTH.size:
            _settle_in(json.loads(body[_LENGTH.size : start]))
        end = start + _LENGTH.size + _LENGTH.unpack_from(body, start)[0]
        arguments, _ = unpack(body, end, map(memoryview.toreadonly, frame.buffers), self._view)
        if end > start + _LENGTH.size:
            result = _load_function(bytes(body[start + _LENGTH.size : end]))(*arguments)
        else:
            function, positional, named = arguments
            result = function(*positional, **named)
        return pack(dumps(result), self._loans, self._borrow)

    def _lend(self, span: Span, writable: bool) -> Loan:
        loan = self._segments.lend(span, writable)
        self._loans.append(loan)
        return loan

    def _view(self, span: Span) -> Bytes:
        return self._lend(span, False).array()

    def borrow(self, size: int) -> Loan:
        with self._talking:
            self._stream.write(CALL, 0, b"", struct.pack("<q", size))
            answer = self._stream.read()
        if answer.kind == FAILURE:
            raise MemoryError(answer.body.decode())
        return self._lend(Span._make(SPAN.unpack(answer.body)), True)

    def _end_loans(self) -> None:
        """The executor is about to use their memory again, so an array that the task has kept gets a copy of it."""
        loans, self._loans = self._loans, []
        if any(map(Loan.is_in_use, loans)):
            gc.collect(1)
            for loan in filter(Loan.is_in_use, loans):
                self._segments.make_private(loan)


def _settle_in(setting: dict[str, Any]) -> None:
    sys.path[:] = setting["path"]
    importlib.invalidate_caches()
    with contextlib.suppress(OSError):  # another host may not have the folder
        os.chdir(setting["folder"])


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):
            pass  # the task has closed or replaced it


_worker: _Worker | None = None


def empty(shape: int | Sequence[int], dtype: DTypeLike = float, order: Any = "C") -> NDArray[Any]:
    """numpy.empty, but in a task the array lies in the node's shared memory, so that returning it copies nothing."""
    dimensions, dtype = tuple(np.atleast_1d(shape).tolist()), np.dtype(dtype)
    size = math.prod(dimensions) * dtype.itemsize
    if _worker is None or not _worker.can_borrow() or size < LEAST_SHARED or dtype.hasobject:
        return np.empty(shape, dtype, order)
    return np.ndarray(dimensions, dtype, _worker.borrow(size).array(), order=order)


def _keep_freed_memory() -> None:
    """NumPy's temporary arrays would otherwise come from the kernel afresh, a page at a time, for every task."""
    trim_threshold, mmap_threshold = -1, -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 128 << 20)
        mallopt(mmap_threshold, 32 << 20)


def main() -> None:
    global _worker
    _worker = _Worker()
    signal.signal(signal.SIGINT, _worker.interrupt)
    faulthandler.enable()
    _keep_freed_memory()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whole lines keep the workers' output apart
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True, write_through=False)
    with contextlib.suppress(OSError):  # if the host runs out of memory, the kernel takes this before a simulation or a rank
        Path("/proc/self/oom_score_adj").write_text("1000")
    with contextlib.suppress(EOFError, ConnectionError):
        _worker.serve()
