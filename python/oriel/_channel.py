"""Calls to oriel's server. internal/rpc is the other end.

No thread stands between a caller and the socket: whoever waits for a reply reads, and leaves other threads' replies for them.
"""

from __future__ import annotations

import hmac
import itertools
import json
import math
import os
import socket
import sys
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ._errors import Disconnected, Ended, Error, InputError, Missed
from ._stream import BEAT, CALL, CANCEL, FAILURE, Frame, Stream

VERSION = 1
_GREETING = b"oriel\0\0" + bytes([VERSION])
_NONCE_SIZE = _PROOF_SIZE = 32
_HANDSHAKE_SECONDS = 30
_BEAT_SECONDS = 1
_KINDS = {"ended": Ended, "missed": Missed}

_Handle = TypeVar("_Handle", bound="Handle")


def _dial(address: Mapping[str, Any]) -> socket.socket:
    """Connects to a server. Each end proves that it has the key, without sending it."""
    if address.get("version") != VERSION:
        raise Error(f"that oriel speaks version {address.get('version')} of the protocol, and this package {VERSION}; use the package that came with it")
    try:
        with _reach(address) as connection:
            connection.settimeout(_HANDSHAKE_SECONDS)
            _shake_hands(connection, b"unix" if connection.family == socket.AF_UNIX else b"tcp", address["key"].encode())
            return connection.dup()
    except Disconnected:
        raise
    except OSError as failure:
        raise Disconnected(f"oriel on {address['host']} does not answer ({failure}); it may have ended") from None


def _reach(address: Mapping[str, Any]) -> socket.socket:
    """Tries the local socket whatever the host's name is, since a container may give the same machine another."""
    is_here, local = address["host"] == socket.gethostname(), address["local"]
    if local.startswith("@") and sys.platform == "linux":
        connection = socket.socket(socket.AF_UNIX)
        if (failure := connection.connect_ex("\0" + local[1:])) == 0:
            return connection
        connection.close()
        if is_here and "remote" not in address:
            raise OSError(failure, os.strerror(failure))
    where = local if is_here and not local.startswith("@") else address.get("remote")
    if not where:
        raise Disconnected(f"that oriel can be reached only from its own host, {address['host']}; start it with --listen")
    host, _, port = where.rpartition(":")
    connection = socket.create_connection((host.strip("[]"), int(port)), _HANDSHAKE_SECONDS)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def _shake_hands(connection: socket.socket, network: bytes, key: bytes) -> None:
    with connection.makefile("rb") as incoming:
        greeting, theirs, ours = incoming.read(len(_GREETING)), incoming.read(_NONCE_SIZE), os.urandom(_NONCE_SIZE)
        if greeting == _GREETING:
            connection.sendall(ours + hmac.digest(key, b"client " + network + theirs + ours, "sha256"))
            if hmac.compare_digest(incoming.read(_PROOF_SIZE), hmac.digest(key, b"server " + network + theirs + ours, "sha256")):
                return
    raise Disconnected("the connection was refused: that oriel is another user's, or the key is not its own")


def _plain(value: Any) -> Any:
    """Returns a value as JSON can hold it. An infinity or a NaN becomes {"float": "inf"}."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(value)}
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, (list, tuple, range)):
        return [_plain(item) for item in value]
    raise InputError(f"a {type(value).__name__} cannot be a key's value; give a number, text, a list or a dict")


def encode(params: Any) -> bytes:
    return json.dumps(_plain(params)).encode()


class Channel:
    """A connection that any thread may use. It stays usable after Ctrl-C and after a timeout."""

    def __init__(self, address: Mapping[str, Any], explain: Callable[[], str] = str, *, starter: bool = False) -> None:
        """explain may say why the connection broke. A server ends with the channel of its starter."""
        self._address = address
        self._stream, self._explain = Stream(_dial(address)), explain
        self._numbers = itertools.count(1)
        self._replies: dict[int, Frame | None] = {}  # has the calls that somebody waits for
        self._reading, self._writing, self._news = threading.Lock(), threading.Lock(), threading.Condition()
        self._followers = 0
        self._closed = threading.Event()
        self._why_closed = "the session is closed"
        _open_channels.add(self)
        threading.Thread(target=_beat, args=(weakref.ref(self), self._closed), name="oriel beats", daemon=True).start()
        self.about: dict[str, Any] = self.call("hello", {"process": os.getpid(), "starter": starter})[0]
        self.local: bool = self.about["local"]  # whether the server and this process can open each other's /proc

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def call(self, method: str, params: Any = None, buffers: Sequence[Any] = (), timeout: float | None = None) -> tuple[Any, list[memoryview]]:
        """Calls a method whose parameters and result are JSON."""
        reply = self.request(method.encode(), encode(params), buffers, timeout)
        return json.loads(reply.body), reply.buffers

    def send(self, method: bytes, body: bytes = b"", buffers: Sequence[Any] = (), *, flush: bool = True) -> None:
        """Makes a call that has no reply. Without flush it only queues, which is safe even in __del__, and leaves within a second."""
        self._stream.queue(CALL, 0, method, body, buffers)
        if flush:
            self.flush()

    def post(self, method: bytes, body: bytes) -> None:
        """Is send() that never waits and never fails, for finalizers."""
        self._stream.queue(CALL, 0, method, body)
        self._flush_if_free()

    def another(self) -> Channel:
        """Connects to the same server as a further client."""
        return Channel(self._address, self._explain)

    def request(self, method: bytes, body: bytes = b"", buffers: Sequence[Any] = (), timeout: float | None = None) -> Frame:
        """Makes a call, and waits for its reply. Ctrl-C, or TimeoutError, cancels it."""
        number = next(self._numbers)
        try:
            self._replies[number] = None
            self._stream.queue(CALL, number, method, body, buffers)
            self.flush()
            reply = self._await(number, None if timeout is None else time.monotonic() + timeout)
        except BaseException:
            self._stream.queue(CANCEL, number)
            self._flush_if_free()
            raise
        finally:
            self._replies.pop(number, None)
        if reply.kind == FAILURE:
            failure = json.loads(reply.body)
            raise _KINDS.get(failure.get("kind"), InputError if failure.get("input") else Error)(failure["message"])
        return reply

    def flush(self) -> None:
        """Sends all that is queued."""
        if self._closed.is_set():
            raise Disconnected(self._why_closed)
        with self._writing:
            try:
                while not self._stream.flush():
                    # The server may not read before it has got rid of a reply, such as one to a cancelled call.
                    self._stream.wait(0.1, read=self._lead(None, None), write=True)
            except (OSError, ValueError) as failure:
                raise self._broke(failure) from None

    def _flush_if_free(self) -> None:
        if not self._writing.locked():
            with self._writing:
                try:
                    self._stream.flush()
                except OSError:
                    pass  # the next call finds out

    def _await(self, number: int, deadline: float | None) -> Frame:
        while (reply := self._replies[number]) is None:
            if self._closed.is_set():
                raise Disconnected(self._why_closed)
            left = 1.0 if deadline is None else min(deadline - time.monotonic(), 1.0)
            if not self._lead(number, left):
                self._follow(number, left)
            if left <= 0 and self._replies[number] is None:
                raise TimeoutError("oriel did not answer in time")
        return reply

    def _lead(self, number: int | None, seconds: float | None) -> bool:
        """Waits a while for replies, and stores them. It returns False at once if another thread is doing that."""
        leads: list[bool] = []
        try:
            leads.extend(map(self._reading.acquire, [False]))  # Ctrl-C cannot come between taking the lock and noting it
            if not leads[0]:
                return False
            if number is not None and self._replies[number] is None:
                self._stream.wait(seconds)
            while (frame := self._stream.peek()) is not None:
                if frame.id in self._replies:
                    self._replies[frame.id] = frame
                self._stream.advance()
                if frame.id == number:
                    break
        except (OSError, EOFError, ValueError) as failure:  # a closed socket gives the last
            raise self._broke(failure) from None
        finally:
            if leads == [True]:
                self._reading.release()
                if self._followers:
                    with self._news:
                        self._news.notify_all()
        return True

    def _follow(self, number: int, seconds: float) -> None:
        with self._news:
            self._followers += 1
            try:
                if self._replies[number] is None and self._reading.locked():
                    self._news.wait(seconds)
            finally:
                self._followers -= 1

    def _broke(self, failure: BaseException) -> BaseException:
        if isinstance(failure, OSError) and failure.errno is None:  # a signal's handler raised it, such as an alarm's TimeoutError
            return failure
        if not self.closed:
            self._why_closed = self._explain() or "the connection to oriel broke; it has ended, or has dropped this client for its silence"
            self.close()
        return Disconnected(self._why_closed)

    def close(self) -> None:
        """Has the server cancel this client's calls, and free all that it holds."""
        if not self.closed:
            self._closed.set()
            try:
                self._stream.socket.shutdown(socket.SHUT_RDWR)  # it wakes the threads that wait
            except OSError:
                pass  # the server was first
            self._stream.socket.close()

    def _disown(self) -> None:
        self._why_closed = "a session cannot be used after fork(); start or connect again in this process"
        self._closed = threading.Event()
        self._closed.set()
        self._stream.socket.close()


def _beat(reference: weakref.ref[Channel], closed: threading.Event) -> None:
    while not closed.wait(_BEAT_SECONDS) and (channel := reference()) is not None:
        channel._stream.queue(BEAT)
        channel._flush_if_free()
        del channel


def _disown_all() -> None:
    """A forked child must not keep its parent's sessions alive."""
    for channel in list(_open_channels):
        channel._disown()


_open_channels: weakref.WeakSet[Channel] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_all)


class Handle:
    """Something that the server keeps for this client, until close() or until nothing refers to it."""

    def __init__(self, channel: Channel, number: int) -> None:
        self._channel, self._number = channel, number
        self._finalizer = weakref.finalize(self, channel.post, b"release", encode(number))

    def __enter__(self: _Handle) -> _Handle:  # noqa: PYI019 (Self needs Python 3.11)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self.close()
        else:  # after Ctrl-C, nothing more is waited for
            self._finalizer()

    def close(self) -> None:
        """Frees it at once."""
        if self._finalizer.detach() and not self._channel.closed:
            self._channel.call("release", self._number)
