"""The oriel binary as a child process."""

from __future__ import annotations

import collections
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from ._errors import Error, InputError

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

    def __init__(self, arguments: Sequence[str]) -> None:
        self._owner = os.getpid()
        self._result: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._last_words: collections.deque[str] = collections.deque(maxlen=20)
        # In a session of its own, it does not get the terminal's Ctrl-C, which only cancels a call.
        self._process = subprocess.Popen(
            [find_binary(), *arguments, "--json"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True, text=True, errors="replace",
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
                if line.startswith('{"'):
                    self._result.put(json.loads(line))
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

    def result(self) -> dict[str, Any]:
        """Waits for the JSON object. After an error, or Ctrl-C, the process is gone."""
        try:
            result = self._result.get()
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
        for seconds, end in ((patience, signal.SIGTERM), (_GRACE_SECONDS, signal.SIGKILL), (None, None)):
            self._relays[0].join(seconds)  # Popen.wait would poll
            try:
                self._process.wait(None if seconds is None else 0 if self._relays[0].is_alive() else seconds)
                break
            except subprocess.TimeoutExpired:
                os.killpg(self._process.pid, end or signal.SIGKILL)
        self._relays[1].join(1)


def _show(line: str, stream: IO[str] | None) -> None:
    try:
        if stream is not None:
            stream.write(line)
            stream.flush()
    except (OSError, ValueError):
        pass  # the pipe must still be emptied, or the ranks would stop
