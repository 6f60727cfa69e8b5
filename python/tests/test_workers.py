"""What becomes of workers and their tasks when something dies or hangs."""

from __future__ import annotations

import contextlib
import ctypes
import io
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import oriel
import support
from oriel._launch import find_binary
from support import given_or_started, is_alive, wait_for


def stubborn(report: Path) -> None:
    """Starts a process, writes down its own number, that one's and its group's, and hangs in spite of signals."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "600"])
    report.with_suffix(".part").write_text(f"{os.getpid()} {child.pid} {os.getpgrp()}")
    report.with_suffix(".part").rename(report)
    time.sleep(600)


def reported(report: Path) -> list[int]:
    wait_for("the task", report.exists)
    return [int(word) for word in report.read_text().split()]


def await_end(processes: list[int]) -> None:
    wait_for("the processes to end", lambda: not any(map(is_alive, processes)))


class WorkersTest(unittest.TestCase):
    s: oriel.Session

    @classmethod
    def setUpClass(cls) -> None:
        cls.s = given_or_started(ranks=2)
        cls.addClassCleanup(cls.s.close)

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.report = Path(folder.name) / "report"

    def run_task(self, *args: Any, **options: Any) -> Any:
        return self.s.get(self.s.exec(*args, on_rank=1, **options))

    def test_a_crash_rejects_only_its_own_promise(self) -> None:
        s = self.s
        made = s.exec(np.ones, 1 << 18, on_rank=1)
        crashed, later = s.exec(ctypes.string_at, 0, on_rank=1), s.exec(np.sum, made, on_rank=1)
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            self.assertRaisesRegex(oriel.WorkerLost, "rank 1 was killed by SIGSEGV", s.get, crashed)
        self.assertIn("in string_at", errors.getvalue())
        self.assertEqual(s.get(later), 1 << 18)

    def test_an_exit_is_seen_though_a_child_has_the_socket(self) -> None:
        self.assertRaisesRegex(oriel.WorkerLost, "status 3", self.run_task, lambda: os._exit(3) if os.fork() else time.sleep(600))

    def test_a_worker_that_dies_idle_costs_no_task(self) -> None:
        worker = self.run_task(os.getpid)
        os.kill(worker, signal.SIGKILL)
        await_end([worker])
        self.assertNotEqual(self.run_task(os.getpid), worker)

    def test_time_limit(self) -> None:
        self.assertRaisesRegex(oriel.TimeLimit, "limit of 50ms", self.run_task, time.sleep, 600, time_limit=0.05)
        worker = self.run_task(os.getpid, time_limit=600)
        self.assertRaises(TimeoutError, self.run_task, lambda: sum(range(1 << 62)), time_limit=0.05)  # no signal stops it
        self.assertNotEqual(self.run_task(os.getpid), worker)

    def test_a_task_that_ignores_its_cancel_is_killed_with_its_children(self) -> None:
        promise = self.s.exec(stubborn, self.report, on_rank=1)
        processes = reported(self.report)
        self.s.cancel(promise)
        self.assertNotIn(self.run_task(os.getpid), processes)
        await_end(processes)

    def test_memory_limit(self) -> None:
        def grow() -> None:
            _ = np.ones(300 << 20, np.uint8)
            time.sleep(600)

        self.assertRaisesRegex(oriel.OutOfMemory, "limit of 200 MiB", self.run_task, grow, memory_limit=200 << 20)
        self.assertRaisesRegex(MemoryError, "limit of", self.run_task, oriel.empty, 1 << 44)
        self.assertEqual(self.run_task(abs, -1), 1)

    def test_a_worker_has_no_socket_that_others_can_reach(self) -> None:
        def sockets() -> list[tuple[str, Any, Any]]:
            found = []
            for number in map(int, os.listdir("/proc/self/fd")):
                with contextlib.suppress(OSError), socket.fromfd(number, socket.AF_UNIX, socket.SOCK_STREAM) as one:
                    found.append((one.getsockname(), one.getsockopt(socket.SOL_SOCKET, socket.SO_DOMAIN), os.get_inheritable(number)))
            return found

        self.assertEqual(self.run_task(sockets), [("", 1, False)])


SCRIPT = """
import pathlib, signal, sys, oriel, test_workers
signal.signal(signal.SIGINT, signal.default_int_handler)
with oriel.start(ranks=2) as s:
    print(s._channel.about["process"], flush=True)
    try:
        s.get(s.exec(str, s.exec(test_workers.stubborn, pathlib.Path(sys.argv[1]))))
    except KeyboardInterrupt:
        print(s.get(s.exec(abs, -4)))
"""


class EndTest(unittest.TestCase):
    def test_no_process_is_left(self) -> None:
        for victim in ("terminal", "script", "ranks"):
            with self.subTest(victim), tempfile.TemporaryDirectory() as folder:
                report = Path(folder) / "report"
                script = subprocess.Popen([sys.executable, "-c", SCRIPT, str(report)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)
                assert script.stdout is not None
                ranks = int(script.stdout.readline())
                processes = reported(report)
                if victim == "terminal":
                    os.killpg(script.pid, signal.SIGINT)
                else:
                    os.kill(script.pid if victim == "script" else ranks, signal.SIGKILL)
                output, errors = script.communicate()
                self.assertEqual(output, "4\n" if victim == "terminal" else "", errors)
                self.assertEqual("oriel.Disconnected" in errors, victim == "ranks", errors)
                await_end([ranks, *processes])

    def test_workers_are_gone_when_close_returns(self) -> None:
        with oriel.start(ranks=3) as s:
            processes = s.get([s.exec(ask, on_rank=rank) for rank in (1, 2) for ask in (os.getpid, os.getpgrp)])
            s.exec(time.sleep, 600)
        self.assertEqual(list(filter(is_alive, processes)), [])

    def test_a_python_that_cannot_start(self) -> None:
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
            broken = Path(folder) / "python"
            broken.write_text("#!/bin/sh\necho no NumPy here >&2\nexit 1\n")
            broken.chmod(0o700)
            for program, message in ((str(broken), "status 1, after it printed:\nno NumPy here"), ("/no/python", "same path on every host")):
                with oriel.start() as s, mock.patch("sys.executable", program):
                    self.assertRaisesRegex(oriel.WorkerLost, message, s.get, s.exec(int))


class SharedTest(support.InFolder):
    def test_a_killed_or_stopped_script_frees_the_executor(self) -> None:
        self.spawn(find_binary(), "serve", "--ranks=2", ORIEL_LOST_AFTER="3s")
        with oriel.connect("oriel.session", wait=support.PATIENCE) as s:
            x, worker = s.put(np.ones(1 << 18)), s.get(s.exec(os.getpid))
            for end in (signal.SIGKILL, signal.SIGSTOP):
                report = Path(f"report{end}").resolve()
                tasks = f"[s.exec(test_workers.stubborn, pathlib.Path({str(report)!r})) for _ in range(100)]"
                script, _ = self.script(f"import pathlib, test_workers; s = oriel.connect(); held = {tasks}; print(); input()")
                processes = reported(report)
                script.send_signal(end)
                self.assertEqual(s.get([s.exec(np.sum, x), s.exec(os.getpid)]), [1 << 18, worker])
                await_end(processes)
