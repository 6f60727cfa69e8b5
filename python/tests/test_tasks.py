"""Promises, with Python functions as actions."""

from __future__ import annotations

import contextlib
import ctypes
import io
import operator
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import traceback
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import oriel
from numpy.typing import NDArray
from support import given_or_started, wait_for

LARGE = 1 << 18  # elements of an array that is shared and not sent
kept: list[Any] = []


def after(path: Path, value: Any = None) -> Any:
    wait_for("a file", path.exists)
    return value


def mapping_of(array: NDArray[Any]) -> tuple[int, int]:
    """Returns the inode of the file that an array lies in, or 0, and its offset there."""
    address = array.__array_interface__["data"][0]
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, _, offset, _, inode = line.split()[:5]
        start, end = (int(part, 16) for part in span.split("-"))
        if start <= address < end:
            return int(inode), int(offset, 16) + address - start
    raise AssertionError("the array is nowhere")


def keep(array: NDArray[Any]) -> None:
    kept.append(array[1:])


def kept_sum() -> float:
    return float(kept.pop().sum())


class Picky(Exception):
    def __init__(self, code: int, *, where: str) -> None:
        super().__init__(f"code {code} at {where}")
        self.code = code


def run_script(source: str) -> str:
    return subprocess.run([sys.executable, "-c", textwrap.dedent(source)], check=True, stdout=subprocess.PIPE, text=True).stdout


class TasksTest(unittest.TestCase):
    s: oriel.Session

    @classmethod
    def setUpClass(cls) -> None:
        cls.s = given_or_started(ranks=3)
        cls.addClassCleanup(cls.s.close)

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_five_operations(self) -> None:
        s, array = self.s, np.arange(4 * LARGE).reshape(4, -1)
        x = s.put(array)
        parts = [s.exec(lambda a, i: a[i].sum(), x, i) for i in range(4)]
        self.assertEqual(s.get(s.all(parts)), array.sum(axis=1).tolist())
        self.assertIn(s.get(s.any(parts)), array.sum(axis=1))
        self.assertEqual(s.get(s.all([])), [])

    def test_promises_stand_anywhere(self) -> None:
        s = self.s
        one, two = s.put(1), s.exec(operator.add, 1, 1)
        members: list[oriel.Promise[Any]] = [one, s.all([two, one])]
        nested = s.all(members)
        self.assertEqual(s.get(nested), [1, [2, 1]])
        self.assertEqual(s.get(s.exec(lambda a, b: (a, b), {"k": [one, (two,)]}, b=nested)), ({"k": [1, (2,)]}, [1, [2, 1]]))
        self.assertEqual(s.get(s.exec(lambda: two)), 2)
        self.assertEqual(s.get(s.exec(repr, s.put([one, s.put({"two": two})]))), "[1, {'two': 2}]")
        self.assertEqual(s.get(s.any([nested])), [1, [2, 1]])

    def test_any_does_not_wait_for_the_slow(self) -> None:
        s, gate = self.s, self.folder / "gate"
        slow, failed = s.exec(after, gate, "slow", on_rank=1), s.exec(operator.truediv, 1, 0, on_rank=2)
        self.assertEqual(s.get(s.any([slow, failed, s.all([s.exec(str, 7, on_rank=2)])])), ["7"])
        self.assertRaises(ZeroDivisionError, s.get, s.all([slow, failed]))
        self.assertRaises(ZeroDivisionError, s.get, s.any([failed]))
        self.assertRaises(TimeoutError, s.get, slow, timeout=0.01)
        self.assertEqual(s.state(slow), "pending")
        gate.touch()
        self.assertEqual(s.get(slow), "slow")
        self.assertEqual(s.get(slow, timeout=0), "slow")

    def test_arrays_keep_their_values_and_types(self) -> None:
        cube = np.random.default_rng(1).random((64, 65, 66))
        records = np.zeros(LARGE, [("a", "i2"), ("b", "f8", 2)])
        records["a"] = 7
        arrays: list[Any] = [
            cube, cube.T, cube[::2, :, ::-1], cube.transpose(1, 0, 2), cube.astype(">f4"), cube > 0.5, cube[0, 0], np.array(3.0), cube[:0], records,
            np.arange(LARGE).astype("datetime64[s]"), np.array(["a", "bc"]), np.array([{}, 1], object), np.broadcast_to(1.0, (LARGE, 2)),
        ]  # fmt: skip
        s = self.s
        hopped = s.exec(lambda a: a, s.exec(lambda a: a, arrays, on_rank=1), on_rank=2)
        for returned in (s.get(s.put(arrays)), s.get(hopped)):
            for got, given in zip(returned, arrays):
                self.assertEqual((got.dtype, got.shape, got.flags.writeable), (given.dtype, given.shape, True))
                np.testing.assert_array_equal(got, given)
        text = "é" * LARGE
        self.assertEqual(s.get(s.exec(operator.add, text, s.put(text))), 2 * text)

    def test_put_takes_a_copy_and_tasks_cannot_write(self) -> None:
        for size in (3, LARGE):
            array = np.ones(size)
            x = self.s.put(array)
            array[:] = 2
            self.assertRaisesRegex(ValueError, "read-only", self.s.get, self.s.exec(lambda a: a.fill(3), x))
            self.assertEqual(self.s.get(self.s.exec(np.sum, x)), size)

    def test_arrays_are_not_copied_on_a_node(self) -> None:
        def make() -> tuple[NDArray[Any], tuple[int, int]]:
            array = oriel.empty(LARGE)
            array[:] = 5
            return array, mapping_of(array)

        s = self.s
        made = s.exec(make, on_rank=1)
        tail = s.exec(lambda m: (m[0][8:], m[1]), made, on_rank=1)
        seen, (inode, offset), total = s.get(s.exec(lambda m: (mapping_of(m[0]), m[1], m[0].sum()), tail, on_rank=1))
        self.assertNotEqual(inode, 0)
        self.assertEqual((seen, total), ((inode, offset + 64), 5 * (LARGE - 8)))
        if len({s.get(s.exec(socket.gethostname, on_rank=rank)) for rank in (1, 2)}) == 1:
            self.assertEqual(s.get(s.exec(lambda m: mapping_of(m[0]), made, on_rank=2)), (inode, offset))

    def test_an_array_that_a_task_keeps_stays_right(self) -> None:
        s = self.s
        s.get(s.exec(keep, np.ones(LARGE), on_rank=1))
        for _ in range(4):  # these use the same memory again
            self.assertEqual(s.get(s.exec(np.sum, np.full(LARGE, 9.0), on_rank=1)), 9 * LARGE)
        self.assertEqual(s.get(s.exec(kept_sum, on_rank=1)), LARGE - 1)

    def test_exceptions_come_back_as_themselves(self) -> None:
        def inner_step() -> None:
            raise Picky(7, where="here")

        s = self.s
        for promise in (failed := s.exec(inner_step), s.exec(str, [failed])):
            with self.assertRaisesRegex(Picky, "^code 7 at here$") as caught:
                s.get(promise)
            self.assertEqual(caught.exception.code, 7)
            shown = "".join(traceback.format_exception(Picky, caught.exception, None))
            self.assertIn('in inner_step\n    raise Picky(7, where="here")', shown)
            self.assertNotIn("_worker.py", shown)
        with self.assertRaises(FileNotFoundError) as missing:
            s.get(s.exec(open, "/no/such"))
        self.assertEqual(missing.exception.filename, "/no/such")
        self.assertRaisesRegex(oriel.TaskError, "SystemExit: 3", s.get, s.exec(sys.exit, 3))
        self.assertRaisesRegex(TypeError, "generator", s.get, s.exec(lambda: (i for i in "a")))

    def test_mistakes(self) -> None:
        s = self.s
        self.assertRaisesRegex(oriel.InputError, r"rank 9 .* \[1 2\]", s.get, s.exec(int, on_rank=9))
        self.assertRaisesRegex(oriel.InputError, "time_limit", s.exec, int, time_limit=0)
        self.assertRaisesRegex(TypeError, "function", s.exec, 3)
        self.assertRaisesRegex(TypeError, "promise", s.get, 3)
        self.assertRaisesRegex(TypeError, "session", s.exec, lambda: s)
        with oriel.start() as other:
            self.assertRaisesRegex(oriel.InputError, "another session", other.exec, str, s.put(1))

    def test_what_tasks_print_comes_before_their_results(self) -> None:
        def talk() -> None:
            print("python é", flush=True)
            ctypes.CDLL(None).puts(b"C")
            os.system("echo shell")
            print("warning", end="", file=sys.stderr)

        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as errors:
            self.s.get(self.s.exec(talk))
            self.assertEqual((out.getvalue(), errors.getvalue()), ("python é\nC\nshell\n", "warning"))
            self.s.exec(print, "nobody waits")
            wait_for("the output", lambda: "nobody waits" in out.getvalue())

    def test_progress_shows_while_the_script_waits(self) -> None:
        gate = self.folder / "gate"

        class Opener(io.StringIO):
            def write(self, text: str) -> int:
                gate.touch()
                return len(text)

        with contextlib.redirect_stdout(Opener()):
            self.assertEqual(self.s.get(self.s.exec(lambda: (print("half way"), after(gate, "done"))[1])), "done")

    def test_cancel_interrupts_and_keeps_the_worker(self) -> None:
        def patient(folder: Path) -> None:
            try:
                (folder / "began").touch()
                time.sleep(600)
            finally:
                (folder / "cleaned").touch()

        s = self.s
        running = s.exec(patient, self.folder, on_rank=1)
        queued, dependant = s.exec(Path.touch, self.folder / "ran", on_rank=1), s.exec(str, running)
        wait_for("the task", (self.folder / "began").exists)
        s.cancel([running, queued])
        for promise in (running, queued, dependant):
            self.assertRaises(oriel.Cancelled, s.get, promise)
        self.assertEqual(s.state(running), "cancelled")
        self.assertEqual(sorted(s.get(s.exec(os.listdir, self.folder, on_rank=1))), ["began", "cleaned"])

    def test_tasks_follow_the_folder_and_the_path(self) -> None:
        (self.folder / "late_module.py").write_text("def answer():\n    return open('late_module.py').read()[:3]\n")
        self.s.get(self.s.exec(int, on_rank=1))
        self.addCleanup(os.chdir, os.getcwd())
        self.addCleanup(sys.path.remove, str(self.folder))
        os.chdir(self.folder)
        sys.path.append(str(self.folder))
        self.assertEqual(self.s.get(self.s.exec(__import__("late_module").answer, on_rank=1)), "def")

    def test_reduce_keeps_the_order(self) -> None:
        s = self.s
        for count in (1, 2, 9, 70):
            self.assertEqual(s.get(s.reduce(operator.add, [s.exec(lambda i: [i], i) for i in range(count)])), list(range(count)))

    def test_many_tasks_from_many_threads(self) -> None:
        def chain(start: int) -> int:
            value: Any = start
            for _ in range(700):
                value = self.s.exec(operator.add, value, 1)
            return int(self.s.get(value))

        with ThreadPoolExecutor(3) as pool:
            self.assertEqual(list(pool.map(chain, range(3))), [700, 701, 702])


class AloneTest(unittest.TestCase):
    def test_dropped_promises_free_their_memory(self) -> None:
        with oriel.start(ranks=2) as s:
            for _ in range(40):
                s.get(s.exec(len, s.exec(np.negative, s.put(np.ones(1 << 20)))))
            pools = [file for file in Path(f"/proc/{s._channel.about['process']}/fd").iterdir() if "memfd:" in os.path.realpath(file)]
            self.assertEqual(len(pools), 2)
            self.assertLess(sum(file.stat().st_blocks * 512 for file in pools), 20 * (8 << 20))

    def test_functions_of_a_script(self) -> None:
        script = """
            import sys
            sys.path[:0] = {first}
            import os.path, xml.dom.minidom, numpy as np, oriel
            scale, table, count = 2, [1], 0
            def scaled(x, by=1): return helper(x) * by
            def helper(x): return x * scale
            def factorial(n): return 1 if n < 2 else n * factorial(n - 1)
            def counted():
                global count
                count += 1
                return count
            def adder(n):
                def add(x): return x + n if x >= 0 else add(-x)
                return add
            with oriel.start() as s:
                run = lambda *args: s.get(s.exec(*args))
                results = [run(scaled, 5), run(factorial, 5), run(adder(1), -1), run(adder(2), 1), run(counted), run(counted), run(lambda: table[0])]
                scale, table[0] = 3, 4
                results += [run(scaled, 5), run(lambda: table[0]), run(lambda: np.sum([i * scale for i in range(3)]).item())]
                def helper(x): return -x
                results += [run(scaled, 5), run(lambda: xml.dom.minidom.parseString("<a/>").firstChild.tagName), run(adder, 5)(1)]
                class Own:
                    pass
                try:
                    results.append(type(run(lambda: Own())) is Own)
                except Exception as error:
                    results.append("install cloudpickle" in str(error))
            print(results)
        """
        with tempfile.TemporaryDirectory() as without:
            Path(without, "cloudpickle.py").write_text("raise ImportError")
            for first in ([], [without]):
                self.assertEqual(run_script(script.format(first=first)), "[10, 120, 2, 3, 1, 1, 1, 15, 4, 9, -5, 'a', 6, True]\n")
