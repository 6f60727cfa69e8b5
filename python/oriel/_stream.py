"""Frames on a socket. internal/rpc/frame.go describes them.

Ctrl-C may raise an exception between any two calls, and the stream must stay whole. So the count of bytes that a
system call has moved is stored by list.extend(map(...)), which runs no Python in between.
"""

from __future__ import annotations

import os
import select
import socket
import struct
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

CALL, REPLY, FAILURE, CANCEL, BEAT = range(1, 6)

if TYPE_CHECKING:
    Bytes = bytes | bytearray | memoryview

_HEADER = struct.Struct("<BBxxIIQ")
_MOST_PARTS = 1024  # in one system call
_SPIN_SECONDS = 100e-6  # waking a thread costs more than a short call does


class Frame(NamedTuple):
    kind: int
    id: int
    method: bytes
    body: bytearray
    buffers: list[memoryview]


def _after(parts: Sequence[Bytes], skipped: int) -> list[Bytes]:
    """Returns what remains of the parts once some bytes have been moved, as far as one system call takes them."""
    for index, part in enumerate(parts):
        if skipped < len(part):
            return [memoryview(part)[skipped:], *parts[index + 1 : index + _MOST_PARTS]]
        skipped -= len(part)
    return []


class _Arrival:
    """The frame that is being read: its header, then its sizes, name and body, and then its buffers."""

    def __init__(self, *parts: Any, filled: int = 0) -> None:
        self.parts, self.counts, self.size = parts, [filled], sum(map(len, parts))


class Stream:
    """Any thread may queue frames. One at a time may flush, and one at a time may read."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        connection.setblocking(False)
        self._unsent: list[Bytes] = []
        self._sent = [0]  # the sum counts bytes at the start of _unsent
        self._arrival = _Arrival(bytearray(_HEADER.size))

    def queue(self, kind: int, number: int = 0, method: bytes = b"", body: bytes = b"", buffers: Sequence[Any] = ()) -> None:
        """Adds a frame to those that flush() sends. Its buffers are contiguous, and must not change before then."""
        header = _HEADER.pack(kind, len(method), len(body), len(buffers), number)
        if not buffers:
            self._unsent.append(header + method + body)
            return
        views = [view.cast("B") if view.nbytes else memoryview(b"") for view in [memoryview(buffer) for buffer in buffers]]
        self._unsent.extend([header + struct.pack(f"<{len(views)}Q", *map(len, views)) + method + body, *views])

    def flush(self) -> bool:
        """Sends what the socket takes without waiting, and returns whether that was everything."""
        while self._unsent:
            parts = self._unsent[:_MOST_PARTS]
            sent = self._sent = [sum(self._sent)]
            if sent[0] == sum(map(len, parts)):
                del self._unsent[: len(parts)]
                self._sent = [0]
                continue
            try:
                sent.extend(map(self.socket.sendmsg, [_after(parts, sent[0]) if sent[0] else parts]))
            except BlockingIOError:
                return False
        return True

    def peek(self) -> Frame | None:
        """Reads what has come, and returns the next frame if it is whole. That stays the next until advance()."""
        while True:
            arrival = self._arrival
            counts = arrival.counts = [sum(arrival.counts)]
            if counts[0] < arrival.size:
                try:
                    counts.extend(map(self.socket.recv_into, _after(arrival.parts, counts[0])[:1]))
                except BlockingIOError:
                    return None
                if counts[-1] == 0:
                    raise EOFError
                continue
            header, *others = arrival.parts
            kind, name, body, count, number = _HEADER.unpack(header)
            if not others:
                self._arrival = _Arrival(header, bytearray(8 * count + name), bytearray(body), filled=arrival.size)
            elif count and len(others) == 2:
                # NumPy leaves new memory untouched, and asks for huge pages.
                buffers = [np.empty(size, np.uint8).data for size in struct.unpack_from(f"<{count}Q", others[0])]
                self._arrival = _Arrival(*arrival.parts, *buffers, filled=arrival.size)
            else:
                return Frame(kind, number, bytes(others[0][8 * count :]), others[1], others[2:])

    def advance(self) -> None:
        self._arrival = _Arrival(bytearray(_HEADER.size))

    def wait(self, seconds: float | None, *, read: bool = True, write: bool = False) -> None:
        """Returns once there is something to read or room to write, or after some time."""
        poller = select.poll()
        poller.register(self.socket, select.POLLIN * read | select.POLLOUT * write)
        until = time.perf_counter() + _SPIN_SECONDS
        while not poller.poll(0):
            if time.perf_counter() > until:
                poller.poll(None if seconds is None else 1000 * min(max(seconds, 0), 3600))
                return
            os.sched_yield()

    def read(self) -> Frame:
        """Waits for the next frame. At the end of the stream it raises EOFError."""
        while (frame := self.peek()) is None:
            self.wait(None)
        self.advance()
        return frame

    def write(self, kind: int, number: int = 0, method: bytes = b"", body: bytes = b"", buffers: Sequence[Any] = ()) -> None:
        """Sends a frame, and waits until the socket has taken it."""
        self.queue(kind, number, method, body, buffers)
        while not self.flush():
            self.wait(None, read=False, write=True)
