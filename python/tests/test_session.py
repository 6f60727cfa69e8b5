"""Starting, joining and ending a session, and who may."""

from __future__ import annotations

import json
import os
import random
import signal
import stat
import subprocess
import sys
import threading
import unittest
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import oriel
import support
from oriel._channel import Channel
from oriel._launch import find_binary
from support import blob, is_alive, wait_for


def memory_files(process: int) -> int:
    """Counts those that a process has open."""
    listing = subprocess.run(["ls", "-l", f"/proc/{process}/fd"], capture_output=True, text=True, check=False).stdout
    return listing.count("memfd:")


class SessionTest(support.InFolder):
    def test_ranks_end_with_the_session(self) -> None:
        with oriel.start(ranks=3) as s:
            self.assertEqual((s.ranks, s.executors), (3, 2))
            process = s._channel.about["process"]
            self.assertTrue(is_alive(process))
        self.assertFalse(is_alive(process))
        self.assertRaisesRegex(oriel.Disconnected, "closed", s.render, blob())

    def test_ranks_end_with_their_script(self) -> None:
        start = 's = oriel.start(2); s.view(np.eye(4)); print(s._channel.about["process"]); '
        for code, kills in ((start, False), (start + "os.fork(); input()", True)):
            script, process = self.script(code)
            if kills:
                script.kill()
            wait_for("the end of the ranks", lambda: not is_alive(int(process)))  # noqa: B023 (it is called at once)

    def test_the_death_of_the_ranks_is_told(self) -> None:
        with oriel.start() as s:
            os.kill(s._channel.about["process"], signal.SIGKILL)
            self.assertRaisesRegex(oriel.Disconnected, "SIGKILL", s.render, blob())

    def test_mistakes(self) -> None:
        self.assertRaisesRegex(oriel.InputError, "ranks", oriel.start, ranks=0)
        self.assertRaisesRegex(oriel.InputError, "did you mean \"time\"", oriel.start, slurm={"tme": "5"})

    def test_a_rank_of_another_job_can_start_its_own(self) -> None:
        code = "print(oriel.start(2).ranks)"
        self.assertEqual(self.script('os.environ.update(OMPI_COMM_WORLD_RANK="1", OMPI_COMM_WORLD_SIZE="4"); ' + code)[1], "2")

    def test_threads_share_a_session(self) -> None:
        with oriel.start(ranks=2) as s, ThreadPoolExecutor(4) as pool:
            sums = pool.map(lambda n: s.fetch(np.full((n, 50, 50), n)).sum(), range(2, 60))
            self.assertEqual(list(sums), [2500 * n * n for n in range(2, 60)])

    def test_ctrl_c_ends_a_call_and_not_the_session(self) -> None:
        u = blob((64, 64, 64))
        script, _ = self.script(
            "s, u = oriel.start(), np.random.default_rng(1).random((64, 64, 64)); os.setpgid(0, 0)\n"
            'try: print("drawing"); s.render(u, frames=100000, orbit=1, output="{frame}.png")\n'
            "except KeyboardInterrupt: print(s.fetch(u).shape)"
        )
        wait_for("a frame", Path("0001.png").exists)
        os.killpg(script.pid, signal.SIGINT)  # as a terminal does
        self.assertEqual(script.communicate()[0], "(64, 64, 64)\n")

        with oriel.start() as s:  # at any moment of sending or receiving
            s._lender.in_place, moments = False, random.Random(1)
            for _ in range(40):
                timer = threading.Timer(moments.random() / 100, os.kill, (os.getpid(), signal.SIGINT))
                with self.assertRaises(KeyboardInterrupt):
                    timer.start()
                    while True:
                        s.fetch(u)
                self.assert_same(s.fetch(u), u)


class ServerTest(support.InFolder):
    def setUp(self) -> None:
        super().setUp()
        self.server = self.spawn(find_binary(), "serve", "--ranks=2", "--listen=127.0.0.1:0", ORIEL_LOST_AFTER="3s")
        wait_for("the session file", Path("oriel.session").exists)
        self.address = json.loads(Path("oriel.session").read_text())
        self.from_afar = {**self.address, "host": "elsewhere", "local": ""}

    def test_scripts_come_and_go(self) -> None:
        with oriel.connect() as first:
            self.assertRaisesRegex(oriel.InputError, "not attached", first.pause)
            self.assertRaisesRegex(oriel.InputError, "another session's", first.render, oriel.connect().load(blob()))
        with oriel.Session(Channel(self.from_afar), None) as remote:
            self.assertFalse(remote._channel.local)
            self.assert_same(remote.fetch(blob()), blob())
        second = subprocess.run([find_binary(), "serve"], capture_output=True, text=True, check=False)
        self.assertIn("another server uses oriel.session", second.stderr)
        self.server.send_signal(signal.SIGINT)
        self.assertNotIn(self.address["key"], self.server.communicate()[0])
        self.assertEqual((self.server.returncode, os.listdir()), (0, []))

    def test_a_killed_or_stopped_script_frees_what_it_held(self) -> None:
        for end in (signal.SIGKILL, signal.SIGSTOP):
            script, _ = self.script('s = oriel.connect(); held = [s.load(np.ones((9, 9, 9))) for _ in range(20)]; print("held"); input()')
            self.assertGreaterEqual(memory_files(self.server.pid), 20)
            script.send_signal(end)
            wait_for("the copies to go", lambda: memory_files(self.server.pid) < 5)

    def test_only_the_key_gets_in(self) -> None:
        self.assertEqual(stat.S_IMODE(os.stat("oriel.session").st_mode), 0o600)
        with oriel.connect() as s, s.view(blob()) as viewer:
            token = viewer.url.rpartition("=")[2]
            self.assertNotIn(token, repr(viewer) + repr(viewer.url) + repr(vars(viewer)))
            for address in (self.address, self.from_afar):
                self.assertRaisesRegex(oriel.Disconnected, "refused", Channel, {**address, "key": token})
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for page in ("", "/embedded"):
                with direct.open(viewer.url.replace("?token=", "") + page if page else viewer.url) as answer:
                    self.assertNotIn(self.address["key"].encode(), answer.read())
            Path("private.json").write_text('[{"Name": "a secret"}, {"Name": "another"}]')
            question = json.dumps({"layers": [{"colormap": os.path.abspath("private.json")}]}).encode()
            with self.assertRaises(urllib.error.HTTPError) as refused:
                direct.open(viewer.url.replace("?token=", "") + "/field/picture", question)
            self.assertIn(b"only the colour map files that it was started with", refused.exception.read())
        for listing in ("cmdline", "environ"):
            self.assertNotIn(self.address["key"].encode(), Path(f"/proc/{self.server.pid}/{listing}").read_bytes())
        os.chmod("oriel.session", 0o644)
        self.assertRaisesRegex(oriel.InputError, "not yours alone", oriel.connect)

    @unittest.skipUnless(os.geteuid() == 0 and sys.platform == "linux", "it takes root to be another user")
    def test_another_user_gets_no_greeting(self) -> None:
        name = self.address["local"][1:]
        code = f"import socket; os.setuid(65534); s = socket.socket(socket.AF_UNIX); s.connect('\\0{name}'); print(s.recv(5))"
        self.assertEqual((self.script(code)[1], self.script(code.replace("os.setuid(65534)", "0"))[1]), ("b''", "b'oriel'"))
