"""The part of a session that runs Python functions as tasks. docs/python-tasks.md is its manual, and tasks/methods.go its other end."""

from __future__ import annotations

import codecs
import collections
import contextlib
import functools
import itertools
import json
import os
import struct
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar, overload

from ._channel import Channel
from ._errors import Disconnected, Error, InputError
from ._failures import exception_of
from ._functions import Functions
from ._shared import Loan, Segments, Span
from ._values import SPAN, Reference, dumps, pack, unpack

T = TypeVar("T")

_STATES = ("pending", "resolved", "rejected", "cancelled")
_VALUES, _FAILURE, _NOTHING = range(3)
_OUTCOME = struct.Struct("<BQ")
_OPTIONS = struct.Struct("<qqqI")
_GET = struct.Struct("<qI")
_LENGTH = struct.Struct("<I")
_NUMBER = struct.Struct("<q")
_PACE = 1024  # tasks between two questions whether the executors keep up
_TEND_SECONDS = 0.2
_FAN_IN = 8
_BOOT = "import json,sys;sys.path[:]=json.loads(sys.argv.pop())['path'];from oriel._worker import main;main()"
_handles = itertools.count(1)


class Promise(Reference, Generic[T]):
    """A value that the ranks have, or will have. Its memory is freed once nothing refers to it."""

    __slots__ = ("_book", "_handle")

    def __init__(self, book: _Book) -> None:
        self._book, self._handle = book, next(_handles)

    def __del__(self) -> None:
        self._book.dropped.append(self._handle)

    def __repr__(self) -> str:
        return f"<oriel.Promise {self._handle}>"

    def __copy__(self) -> Promise[T]:
        return self

    def __deepcopy__(self, _: object) -> Promise[T]:
        return self


class _All(Promise[list[Any]]):
    """A list of promises. The server never hears of it, so its members' arrays stay where they are."""

    __slots__ = ("_list",)

    def __init__(self, book: _Book, members: list[Promise[Any]]) -> None:
        super().__init__(book)
        self._list = members

    def _members(self) -> list[Any]:
        return self._list


def _leaves(promises: list[Promise[Any]]) -> list[Promise[Any]]:
    if _All not in map(type, promises):
        return promises
    return [leaf for one in promises for leaf in (_leaves(one._list) if isinstance(one, _All) else [one])]


def _shaped(promise: Promise[Any], values: Iterator[Any]) -> Any:
    return [_shaped(one, values) for one in promise._list] if isinstance(promise, _All) else next(values)


def _pack_handles(handles: Sequence[int]) -> bytes:
    return struct.pack(f"<I{len(handles)}q", len(handles), *handles)


class _Book:
    """What a session's promises share. A thread tells the server of those that were dropped, and shows what tasks print."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.dropped: collections.deque[int] = collections.deque()
        self.segments = Segments(channel.about["process"])
        self.may_print = False
        self.waiting: set[int] = set()  # the threads in get(), which show the output themselves
        self.shown = 0
        self._showing = threading.RLock()
        self._decoders: dict[int, codecs.IncrementalDecoder] = collections.defaultdict(lambda: codecs.getincrementaldecoder("utf-8")("replace"))

    def names(self, promises: Sequence[Promise[Any]]) -> bytes:
        handles = [one._handle for one in promises if one._book.channel is self.channel]
        if len(handles) != len(promises):
            raise InputError("a promise of another session was given; get() its value there")
        return _pack_handles(handles)

    def release_dropped(self, flush: bool = False) -> None:
        handles = []
        try:
            while self.dropped:
                handles.append(self.dropped.popleft())
        except IndexError:
            pass  # another thread took the last
        self.channel.send(b"tasks.release", _pack_handles(handles), flush=flush)

    def show_output(self) -> None:
        with self._showing:
            self.may_print = False
            reply = self.channel.request(b"tasks.output")
            unfinished, shown = _OUTCOME.unpack_from(reply.body)
            self.may_print |= bool(unfinished)
            for source, text in zip(struct.unpack_from(f"<{len(reply.buffers)}I", reply.body, _OUTCOME.size), reply.buffers):
                stream = sys.stderr if source % 2 else sys.stdout
                with contextlib.suppress(AttributeError, OSError, ValueError):  # it is closed, or there is none
                    stream.write(self._decoders[source].decode(bytes(text)))
                    stream.flush()
            self.shown = shown


def _tend(reference: weakref.ref[_Book]) -> None:
    while (book := reference()) is not None:
        if book.channel.closed:
            book.segments.clear()  # they would keep the memory of ranks that have ended
            return
        with contextlib.suppress(Error):  # the script's next call hears of it
            if book.dropped:
                book.release_dropped(flush=True)
            if book.may_print and not book.waiting:
                book.show_output()
        del book
        time.sleep(_TEND_SECONDS)


def _positive(name: str, limit: float | None, unit: float) -> int:
    if limit is not None and (isinstance(limit, str) or not limit > 0):
        raise InputError(f"{name} is {limit!r}; give a number above 0, of {'bytes' if unit == 1 else 'seconds'}")
    return 0 if limit is None else int(min(max(limit * unit, 1), 1 << 62))


def _fold(function: Callable[[Any, Any], Any], *values: Any) -> Any:
    return functools.reduce(function, values)


class Tasks:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._functions = Functions()
        self._setting: tuple[str, list[str]] = "", []
        self._submitted = itertools.count()
        self._book = _Book(channel)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a session cannot be given to a task; give the task promises as its arguments")

    def put(self, value: T) -> Promise[T]:
        """Copies a value to the ranks, once, for any number of tasks."""
        return self._submit(b"tasks.put", value)

    def exec(
        self, function: Callable[..., T], /, *args: Any,
        time_limit: float | None = None, memory_limit: int | None = None, on_rank: int | None = None, **kwargs: Any,
    ) -> Promise[T]:  # fmt: skip
        """Has a worker call function(*args, **kwargs), and returns at once.

        Promises among the arguments, at any depth, are waited for and replaced by their values. Arrays arrive read-only.
        time_limit is in seconds, and memory_limit in bytes. on_rank chooses the executor.
        """
        return self._exec(function, args, kwargs, self._options(function, time_limit, memory_limit, on_rank))

    @overload
    def get(self, promise: Promise[T], timeout: float | None = None) -> T: ...
    @overload
    def get(self, promise: Iterable[Promise[T]], timeout: float | None = None) -> list[T]: ...
    def get(self, promise: Promise[Any] | Iterable[Any], timeout: float | None = None) -> Any:
        """Waits for a promise, or a list of them, and returns a copy of the value. It raises what the task raised.

        After timeout seconds it raises TimeoutError, and the task goes on. Ctrl-C cancels it, and the tasks that it waits for.
        """
        whole = self._promise_of(promise)
        leaves = _leaves([whole])
        values = self._wait_for(self._book.names(leaves), len(leaves), timeout)
        return values if isinstance(whole, _All) and leaves == whole._list else _shaped(whole, iter(values))

    def wait(self, promise: Promise[Any] | Iterable[Promise[Any]], timeout: float | None = None) -> None:
        """Is like get(), but leaves the values where they are."""
        self._wait_for(self._book.names(_leaves([self._promise_of(promise)])), 0, timeout)

    def all(self, promises: Iterable[Promise[T]]) -> Promise[list[T]]:
        """Returns the promise of the list of some promises' values. It fails with the first of them to fail."""
        return _All(self._book, [one if isinstance(one, Promise) else self.put(one) for one in promises])

    def any(self, promises: Iterable[Promise[T]]) -> Promise[T]:
        """Returns the promise of the first value to be ready. It fails if all do, and does not cancel the others."""
        members = [one if type(one) is Promise else self.put(one) for one in promises]
        if not members:
            raise InputError("any() needs at least one promise")
        promise: Promise[T] = Promise(self._book)
        self._channel.send(b"tasks.any", _NUMBER.pack(promise._handle) + self._book.names(members))
        return promise

    def reduce(self, function: Callable[[T, T], T], promises: Iterable[Promise[T]]) -> Promise[T]:
        """Combines values two at a time, in a tree of tasks whose shape depends only on how many there are. It keeps their order."""
        level = [one if isinstance(one, Promise) else self.put(one) for one in promises]
        if not level:
            raise InputError("reduce() needs at least one promise")
        shared = self.put(function)
        while len(level) > 1:
            groups = [level[start : start + _FAN_IN] for start in range(0, len(level), _FAN_IN)]
            level = [self.exec(_fold, shared, *group) if len(group) > 1 else group[0] for group in groups]
        return level[0]

    def cancel(self, promise: Promise[Any] | Iterable[Promise[Any]]) -> None:
        """Cancels a promise that is pending, or several, and all that depend on them. A running task is interrupted."""
        leaves = _leaves([self._promise_of(promise)])
        self._channel.request(b"tasks.cancel", self._book.names(leaves))

    def state(self, promise: Promise[Any] | Iterable[Promise[Any]]) -> str:
        """Returns "pending", "resolved", "rejected" or "cancelled", without waiting."""
        leaves = _leaves([self._promise_of(promise)])
        states = {_STATES[state] for state in self._channel.request(b"tasks.states", self._book.names(leaves)).body}
        return next((state for state in ("rejected", "cancelled", "pending") if state in states), "resolved")

    def _promise_of(self, promise: Promise[Any] | Iterable[Any]) -> Promise[Any]:
        if isinstance(promise, Promise):
            return promise
        if isinstance(promise, (str, bytes, dict)) or not isinstance(promise, Iterable):
            raise TypeError(f"expected a promise or a list of promises, not a {type(promise).__name__}")
        return self.all(promise)

    def _options(self, function: object, time_limit: float | None, memory_limit: int | None, rank: int | None) -> bytes:
        if not callable(function):
            raise TypeError(f"the first argument must be a function, not a {type(function).__name__}")
        if rank is not None and rank < 0:
            raise InputError(f"on_rank is {rank}; ranks count from 0")
        limits = _positive("time_limit", time_limit, 1e9), _positive("memory_limit", memory_limit, 1)
        variant = id(getattr(function, "__code__", function)) % 65521  # the tasks of one function take about as long
        return _OPTIONS.pack(*limits, -1 if rank is None else rank, variant)

    def _exec(self, function: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any], options: bytes) -> Promise[T]:
        if self._setting != (os.getcwd(), sys.path):
            self._send_setting()
        pickle = b"" if kwargs else self._functions.pickle_of(function)
        promise = self._submit(b"tasks.exec", args if pickle else (function, args, kwargs), options + _LENGTH.pack(len(pickle)) + pickle)
        self._book.may_print = True
        return promise

    def _new_promise(self) -> Promise[Any]:
        book = self._book
        if book.dropped:
            book.release_dropped()
        earlier = next(self._submitted)
        if earlier == 0:
            threading.Thread(target=_tend, args=(weakref.ref(book),), name="oriel tasks", daemon=True).start()
        elif earlier % _PACE == 0:
            self._channel.request(b"tasks.pace")
        return Promise(book)

    def _submit(self, method: bytes, thing: Any, rest: bytes = b"") -> Promise[Any]:
        value = dumps(thing)
        inputs = self._book.names(value.references) if value.references else b"\0\0\0\0"
        promise = self._new_promise()
        body, buffers = pack(value, (), functools.partial(self._draft, promise) if value.arrays and self._channel.local else None)
        self._channel.send(method, _NUMBER.pack(promise._handle) + inputs + body + rest, buffers)
        return promise

    def _draft(self, promise: Promise[Any], size: int) -> Loan:
        span = Span._make(SPAN.unpack(self._channel.request(b"tasks.draft", struct.pack("<qq", promise._handle, size)).body))
        loan = self._book.segments.lend(span, writable=True)
        loan.owner = promise  # after Ctrl-C, a thread may still be copying
        return loan

    def _send_setting(self) -> None:
        folder, path = os.getcwd(), list(sys.path)
        package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        # With -u, what C code prints is not held back either.
        command = [sys.executable, "-Bu" if sys.dont_write_bytecode else "-u", "-c", _BOOT]
        setting = {"command": command, "folder": folder, "path": list(dict.fromkeys(os.path.abspath(entry) for entry in [*path, package]))}
        self._channel.send(b"tasks.setting", json.dumps(setting).encode(), flush=False)
        self._setting = folder, path

    def _wait_for(self, names: bytes, count: int, timeout: float | None) -> list[Any]:
        book, thread = self._book, threading.get_ident()
        deadline = None if timeout is None else time.monotonic() + timeout
        if book.dropped:
            book.release_dropped()
        try:
            book.waiting.add(thread)
            while True:
                left = -1 if deadline is None else int(min(max(deadline - time.monotonic(), 0), 1e9) * 1e9)
                reply = self._channel.request(b"tasks.get", _GET.pack(left, count) + names)
                outcome, printed = _OUTCOME.unpack_from(reply.body)
                if printed > book.shown:
                    book.show_output()
                if outcome != _NOTHING:
                    break
                if deadline is not None and time.monotonic() >= deadline:
                    raise TimeoutError(f"the promise is still pending after {timeout} s")
        except KeyboardInterrupt:
            with contextlib.suppress(Disconnected):
                self._channel.send(b"tasks.abandon", names)
            raise
        finally:
            book.waiting.discard(thread)
        if outcome == _FAILURE:
            raise exception_of(bytes(reply.body[_OUTCOME.size :]))
        values, at, buffers = [], _OUTCOME.size, iter(reply.buffers)
        for _ in range(count):
            value, at = unpack(reply.body, at, buffers)
            values.append(value)
        return values

    def _show_output(self) -> None:
        """Shows what tasks have printed since the last get()."""
        if self._book.may_print:
            with contextlib.suppress(Disconnected):
                self._book.show_output()
