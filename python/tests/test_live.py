"""A script beside a running simulation."""

from __future__ import annotations

import signal
from pathlib import Path

import heat
import numpy as np
import oriel
import support
from support import PATIENCE, wait_for


def connect(paused: bool = False) -> oriel.Run:
    return oriel.connect("heat.oriel", wait=PATIENCE, patience=PATIENCE, ranks=3, paused=paused)


class LiveTest(support.InFolder):
    def test_fields_are_as_published(self) -> None:
        self.simulate()
        with connect(paused=True) as run:
            self.assertEqual((run.status["state"], run.status["step"], run.advance(4)), ("paused", 0, 4))
            u = np.zeros(heat.SHAPE)
            for _ in range(5):
                u = heat.advanced(u, 1)
            self.assert_same(run.fetch("u"), u)
            self.assert_same(run.fetch("u", np.s_[3:20:4, 5]), u[3:20:4, 5])
            self.assert_same(run.fetch("label"), heat.labels(4))
            self.assert_same(run.fetch("tag"), heat.labels(4)[:, 0, 0])
            self.assert_same(run.fetch("some"), np.where(np.indices(heat.SHAPE)[0] < 10, 1, np.nan))
            self.assert_same(run.extract(set="dust").positions, u[:, :3])
            self.assertEqual((run.scalars, run.table(fields=["u"])["max"][0]), ({"peak": u.max()}, u.max()))
            self.assertEqual(run.history("peak")[["step", "time"]].tolist(), [(n, n / 4) for n in range(5)])
            self.assertEqual(run.render(size=(96, 64), field="u").png, support.rendered("heat.oriel", "--size=96x64", "--field=u"))
            self.assertRaisesRegex(oriel.InputError, "rho", run.fetch, "rho")
            step = run.next_step()
            run.resume()
            wait_for("further steps", lambda: run.next_step().number > 10)
            self.assert_same(step.fetch("u"), u)

    def test_a_control_loop_is_exact_and_logged(self) -> None:
        simulation = self.simulate(40)
        u, source, log = np.zeros(heat.SHAPE), 1.0, []
        with connect(paused=True) as run:
            for step in run.steps(lockstep=True):
                u = heat.advanced(u, source)
                self.assert_same(step.fetch("u"), u)
                self.assertEqual(step.scalars["peak"], u.max())
                if step.number < 39:
                    source += 0.5 * (3 - u.max())
                    log.append((run.set("source", source), source))
            self.assertEqual([number for number, _ in log], list(range(39)))
            self.assertAlmostEqual(u.max(), 3, delta=0.05)
            self.assertRaises(oriel.Ended, run.set, "source", 1)
            self.assertRaises(oriel.Ended, run.pause)
        self.assertEqual(simulation.wait(), 0)
        lines = [line.split() for line in Path("heat.steering").read_text().splitlines() if line[0].isdigit()]
        self.assertEqual([(int(number), float(value)) for number, _, value in lines], log)

    def test_subscriptions(self) -> None:
        self.simulate()
        with oriel.start() as s, s.attach("heat.oriel", paused=True, wait=PATIENCE) as run:
            self.assertEqual([(step.number, step.sets) for step in run.steps(5, fields=[], last=20)], [(n, []) for n in range(0, 21, 5)])
            for step in run.steps(lockstep=True):
                held = step.number
                break  # which lets the simulation go on
            wait_for("further steps", lambda: run.next_step().number > held)
            newest = run.steps()
            self.assertLess(next(newest).number, next(newest).number)
            self.assertEqual(run.parameters, {"source": 1.0})
            for name, value, message in (("source", 11, "from 0 to 10"), ("source", np.nan, "NaN"), ("sink", 1, "it has source")):
                self.assertRaisesRegex(oriel.InputError, message, run.set, name, value)

    def test_a_killed_or_stopped_script_lets_go(self) -> None:
        self.simulate()
        with connect() as run:
            killed, _ = self.script('run = oriel.connect("heat.oriel"); print(run.pause()); input()')
            wait_for("the pause", lambda: run.status["state"] == "paused")
            killed.kill()
            wait_for("the end of the pause", lambda: run.status["state"] == "running")

            stopped, held = self.script(
                'run = oriel.connect(patience=600); steps = run.steps(lockstep=True); print(next(steps).number); input()\n'
                'try: next(steps)\nexcept oriel.Missed: print("told", run.fetch("u").shape)'
            )
            stopped.send_signal(signal.SIGSTOP)
            wait_for("further steps", lambda: run.status["step"] > int(held) + 5)
            stopped.send_signal(signal.SIGCONT)
            self.assertEqual(stopped.communicate("\n")[0], "told (24, 16)\n")

    def test_no_simulation(self) -> None:
        self.assertRaisesRegex(oriel.Error, "there is no .*absent.oriel", oriel.connect, "absent.oriel", wait=0.2)
        self.assertRaisesRegex(oriel.InputError, "neither", oriel.connect, "data.vti")
        self.assertRaisesRegex(oriel.InputError, "no NAME.oriel", oriel.connect)
