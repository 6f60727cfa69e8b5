"""Starting and ending a session."""

from __future__ import annotations

import os
import unittest
from concurrent.futures import ThreadPoolExecutor

import oriel


class SessionTest(unittest.TestCase):
    def test_ranks_end_with_the_session(self) -> None:
        with oriel.start(ranks=3) as s:
            self.assertEqual((s.ranks, s.executors), (3, 2))
            process = s._channel.about["process"]
            os.kill(process, 0)
        self.assertRaises(ProcessLookupError, os.kill, process, 0)
        self.assertRaisesRegex(oriel.Disconnected, "closed", s._channel.call, "hello", {})

    def test_bad_flag(self) -> None:
        self.assertRaisesRegex(oriel.InputError, "ranks", oriel.start, ranks=0)

    def test_threads_share_a_channel(self) -> None:
        with oriel.start(ranks=2) as s, ThreadPoolExecutor(4) as pool:
            answers = pool.map(lambda n: s._channel.call("hello", {"process": os.getpid()}, [bytes(n * 5000)])[0]["ranks"], range(200))
            self.assertEqual(list(answers), [2] * 200)
