"""What the tests share."""

from __future__ import annotations

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import oriel
from numpy.typing import NDArray
from oriel._launch import find_binary

PATIENCE = 300  # seconds after which a wait counts as a hang

logging.getLogger("oriel").addHandler(logging.NullHandler())


def command(*arguments: str) -> Any:
    """Runs the binary, and returns what it prints."""
    return json.loads(subprocess.run([find_binary(), *arguments, "--json"], check=True, capture_output=True).stdout)


def rendered(*arguments: str, output: str = "command.png") -> bytes:
    command("render", *arguments, "-o", output)
    return Path(output).read_bytes()


def blob(shape: tuple[int, ...] = (72, 20, 66)) -> NDArray[np.float64]:
    """Values from 0 to 100 that no exchange of axes, and no mirror, leaves as they are."""
    axes = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")
    return np.asarray(100 * np.exp(-sum((k + 1) * (x - 0.2 - 0.1 * k) ** 2 for k, x in enumerate(axes))))


def wait_for(what: str, done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {PATIENCE} s for {what}")
        time.sleep(0.01)


def given_or_started(ranks: int) -> oriel.Session:
    """Joins the ranks that server/tasks_test.go has launched, if it has."""
    path = os.environ.get("ORIEL_TEST_SESSION")
    return oriel.connect(path, wait=PATIENCE) if path else oriel.start(ranks)


def is_alive(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class InFolder(unittest.TestCase):
    """Each test has an empty working folder."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def spawn(self, *words: str, **variables: str) -> subprocess.Popen[str]:
        """Starts a process that is killed with the test."""
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stdin=subprocess.PIPE, text=True, env={**os.environ, **variables})
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def script(self, code: str) -> tuple[subprocess.Popen[str], str]:
        """Starts Python, and returns the first line that it prints."""
        process = self.spawn(sys.executable, "-Buc", "import os, time, numpy as np, oriel\n" + code)
        assert process.stdout
        return process, process.stdout.readline().strip()

    def simulate(self, steps: int = 10**9) -> subprocess.Popen[str]:
        """Starts heat.py, which waits for its first client."""
        return self.spawn(sys.executable, "-B", str(Path(__file__).with_name("heat.py")), "heat", str(steps), ORIEL_WAIT=str(PATIENCE))

    def assert_same(self, found: NDArray[Any], wanted: NDArray[Any]) -> None:
        self.assertEqual((found.shape, found.dtype), (wanted.shape, wanted.dtype))
        np.testing.assert_array_equal(found, wanted)


class WithSession(InFolder):
    s: oriel.Session
    ranks = 2

    @classmethod
    def setUpClass(cls) -> None:
        cls.s = oriel.start(cls.ranks)
        cls.addClassCleanup(cls.s.close)
