"""How a task's failure travels from its worker to the script. tasks/failure.go describes the text."""

from __future__ import annotations

import concurrent.futures
import contextlib
import linecache
import pickle
import re
import traceback
from typing import Any

from ._errors import Error, InputError
from ._functions import pickled

_LONGEST_PICKLE = 1 << 20


class TaskError(Error):
    """A task raised something that cannot be raised here as itself, such as SystemExit."""


class Cancelled(Error, concurrent.futures.CancelledError):
    """The promise was cancelled, or one that it depends on."""


class WorkerLost(Error):
    """The process that ran the task has died. Later tasks get a new one."""


class OutOfMemory(WorkerLost, MemoryError):
    """The task's worker passed its memory limit, and was killed."""


class TimeLimit(Error, TimeoutError):
    """The task was stopped at its time limit."""


class RemoteTraceback(Exception):
    """The cause of an exception that a task raised, which shows where it did."""


for _exception in (TaskError, Cancelled, WorkerLost, OutOfMemory, TimeLimit, RemoteTraceback):
    _exception.__module__ = "oriel"

_FAILURES: dict[bytes, type[Error]] = {
    b"cancelled": Cancelled, b"input": InputError, b"lost": WorkerLost, b"memory": OutOfMemory, b"time": TimeLimit, b"other": Error,
}  # fmt: skip


def _revive(kind: type[Exception], args: tuple[Any, ...], attributes: dict[str, Any]) -> Exception:
    exception = kind.__new__(kind)
    exception.args = args
    vars(exception).update(attributes)
    return exception


class _WithoutInit:
    """Pickles an exception whose __init__ takes other arguments than it keeps."""

    def __init__(self, exception: Exception) -> None:
        self.exception = exception

    def __reduce__(self) -> tuple[Any, ...]:
        return _revive, (type(self.exception), self.exception.args, vars(self.exception))


def _pickle_faithfully(exception: BaseException) -> bytes:
    if isinstance(exception, Exception):
        for form in (exception, _WithoutInit(exception)):
            with contextlib.suppress(Exception):
                data = pickled(form)
                copy = pickle.loads(data)
                if len(data) <= _LONGEST_PICKLE and type(copy) is type(exception) and len(str(copy)) == len(str(exception)):
                    return data
    return b""


def describe(exception: BaseException) -> bytes:
    """Returns a failure's text. The traceback leaves out the worker's own frames at its start."""
    frames = exception.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    summary = "".join(traceback.format_exception_only(type(exception), exception)).strip()[:4096].replace("\0", "")
    whole = "".join(traceback.format_exception(type(exception), exception, frames))[-_LONGEST_PICKLE:]
    return summary.encode(errors="replace") + b"\0raised\0" + pickle.dumps((whole, _pickle_faithfully(exception)))


def _with_source(text: str) -> str:
    """Adds the lines that only this process knows, such as those of a notebook's cells."""

    def add(frame: re.Match[str]) -> str:
        line = linecache.getline(frame[1], int(frame[2])).strip()
        return f"{frame[0]}    {line}\n" if line else frame[0]

    return re.sub(r'  File "(.*)", line (\d+), in .*\n(?!    )', add, text)


def exception_of(failure: bytes) -> Exception:
    message, cause, details = failure.split(b"\0", 2)
    if cause != b"raised":
        return _FAILURES[cause](message.decode(errors="replace"))
    whole, data = pickle.loads(details)
    exception: Exception = TaskError(f"the task raised {message.decode()}")
    with contextlib.suppress(Exception):  # its class may be one that only the worker can import
        exception = pickle.loads(data)
    exception.__cause__ = RemoteTraceback("\n" + _with_source(whole).rstrip())
    return exception
