"""Starts the oriel binary as a child process, or finds one that runs."""

from __future__ import annotations

import collections
import json
import os
import queue
import re
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypedDict

from ._channel import Channel, encode
from ._errors import Error, InputError

if TYPE_CHECKING:
    from .keys import Slurm

_GRACE_SECONDS = 15  # a cancelled task has ten to end


def find_binary() -> str:
    """Returns ORIEL_BINARY, or else the binary that was installed or built with this package, or else the one on PATH."""
    if named := os.environ.get("ORIEL_BINARY"):
        if found := shutil.which(named):
            return found
        raise Error(f"ORIEL_BINARY is {named!r}, which is no program")
    here = Path(__file__).resolve().parent
    for beside in (here / "bin/oriel", here / "../../../../bin/oriel", here / "../../bin/oriel", "oriel"):
        if found := shutil.which(beside):
            return os.path.abspath(found)
    raise Error("the program oriel is not on PATH; run 'make install' in its clone, or name it in ORIEL_BINARY")


class Child:
    """An oriel that prints one JSON object, and may then go on. What else it prints goes to this process's streams."""

    def __init__(self, arguments: Sequence[str], *, ends_by_itself: bool = True) -> None:
        self._owner, self._ends_by_itself = os.getpid(), ends_by_itself
        self._result: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._last_words: collections.deque[str] = collections.deque(maxlen=20)
        # In a session of its own, it does not get the terminal's Ctrl-C, which only cancels a call.
        self._process = subprocess.Popen(
            [find_binary(), *arguments, "--json"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True, text=True, errors="replace", env={**os.environ, "ORIEL_LAUNCHER": "none"},
        )  # fmt: skip
        self.process = self._process.pid
        self._relays = [
            threading.Thread(target=relay, args=(pipe,), name="oriel output", daemon=True)
            for relay, pipe in ((self._relay_output, self._process.stdout), (self._relay_log, self._process.stderr))
        ]
        for relay in self._relays:
            relay.start()

    def _relay_output(self, pipe: IO[str]) -> None:
        with pipe:
            for line in pipe:
                if found := re.search(r'\{"(error|version|session|simulation)":.*\}', line):  # a launcher may tag its lines
                    self._result.put(json.loads(found[0]))
                    break
                _show(line, sys.stdout)
            for line in pipe:
                _show(line, sys.stdout)
        self._result.put({})

    def _relay_log(self, pipe: IO[str]) -> None:
        with pipe:
            for line in pipe:
                self._last_words.append(line)
                _show(line, sys.stderr)

    def result(self, timeout: float | None = None) -> dict[str, Any]:
        """Waits for the JSON object. After an error, or Ctrl-C, the process is gone."""
        try:
            result = self._result.get(timeout=timeout)
        except BaseException:
            self.stop(patience=0)
            raise
        if result and "error" not in result:
            return result
        self.stop()
        raise (InputError if self._process.returncode == 2 else Error)(result.get("error") or self.explain())

    def explain(self) -> str:
        """Says how the process ended, if it has."""
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return ""
        self._relays[1].join(1)
        how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended with status {status}"
        return f"oriel {how}\n{''.join(self._last_words)}".strip()

    def stop(self, patience: float = _GRACE_SECONDS) -> None:
        """Waits for the process to end by itself, then asks it to, and then kills it."""
        if os.getpid() != self._owner:
            return
        if not self._has_ended(patience if self._ends_by_itself else 0):
            self._process.terminate()
            if not self._has_ended(_GRACE_SECONDS):
                os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()
        self._relays[1].join(1)

    def _has_ended(self, seconds: float) -> bool:
        self._relays[0].join(seconds)  # Popen.wait would poll
        try:
            self._process.wait(0 if self._relays[0].is_alive() else _GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return False
        return True


def _show(line: str, stream: IO[str] | None) -> None:
    try:
        if stream is not None:
            stream.write(line)
            stream.flush()
    except (OSError, ValueError):
        pass  # the pipe must still be emptied, or the ranks would stop


class Ranks(TypedDict, total=False):
    """The arguments of start()."""

    ranks: int
    launcher: str | None
    slurm: Slurm | None
    threads: int | None
    memory: int | str | None
    share_root: bool
    backend: str | None


def launch(**given: Any) -> tuple[Channel, Child]:
    """Starts `oriel serve`, whose flags are the arguments of start()."""
    if unknown := given.keys() - Ranks.__annotations__.keys():
        raise TypeError(f"{', '.join(unknown)} is not among the arguments {', '.join(Ranks.__annotations__)}")
    flags = {name: encode(value).decode() if isinstance(value, Mapping) else value for name, value in given.items() if value is not None}
    words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    child = Child(["serve", f"--child-of={socket.gethostname()}", *words], ends_by_itself="slurm" not in flags)
    address = child.result()
    try:
        return Channel(address, child.explain, starter=True), child
    except BaseException:
        child.stop(patience=0)
        raise


def find_session(target: str | int | os.PathLike[str] | None, wait: float) -> Path:
    """Returns the session file or the address file that a target stands for. The latter may be yet to come."""
    if target is None:
        found = sorted(Path.cwd().glob("*.oriel")) + sorted(Path.cwd().glob("*.session"))
        if len(found := [path for path in found if path.is_file()]) != 1:
            raise InputError(f"name what to connect to; this folder has {', '.join(path.name for path in found) or 'no NAME.oriel and no NAME.session'}")
        return found[0]
    if not isinstance(target, os.PathLike) and re.fullmatch(r"\d+([_+]\d+)?", str(target)):
        child = Child(["attach", str(target), "--script", "--wait"])
        try:
            (path,) = child.result(wait).values()
        except queue.Empty:
            raise Error(f"job {target} has run no oriel and no simulation within {wait:g} s; give a longer wait") from None
        child.stop()
        return Path(path)
    path, deadline = Path(os.fspath(target) if isinstance(target, os.PathLike) else str(target)).expanduser().absolute(), time.monotonic() + wait
    while path.suffix == ".session" and not path.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return path


def connect_to(path: Path) -> Channel:
    """Connects to the server of a session file. A server's answers are trusted, so the file must be this user's alone."""
    try:
        with path.open() as file:
            about = os.fstat(file.fileno())
            if about.st_uid != os.geteuid() or stat.S_IMODE(about.st_mode) & 0o077:
                raise InputError(f"{path} is not yours alone, so it is not used; start your own 'oriel serve', whose file only you can read")
            address = json.load(file)
    except InputError:
        raise
    except (OSError, ValueError) as failure:
        raise InputError(f"{path} cannot be read as the session file of 'oriel serve': {failure}") from None
    if not isinstance(address, dict) or "version" not in address:
        raise InputError(f"{path} is not the session file of 'oriel serve'")
    return Channel(address)
