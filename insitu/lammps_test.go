//go:build cgo && linux

package insitu

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func newLAMMPSFolder(t *testing.T) folder {
	f := newFolder(t)
	testenv.Require(t, "lmp")
	check(t, os.CopyFS(f.dir, os.DirFS(fixture("lammps"))))
	return f
}

func (f folder) lmp(ranks int, arguments ...string) *exec.Cmd {
	if ranks == 1 {
		return f.here(testenv.Command(f, "lmp", arguments...))
	}
	return f.here(testenv.OpenMPI.Launch(f, ranks, "lmp", arguments...))
}

// coupled is what 'oriel lammps' makes of a command.
func (f folder) coupled(l LAMMPS, cmd *exec.Cmd) *exec.Cmd {
	l.Command = cmd.Args
	return f.here(cmd, must(l.Env(f.Context()))...)
}

// timings matches the lines of a log that differ between any two runs.
var timings = regexp.MustCompile(`(?m)^.*(CPU|Loop time|Performance|\||wall time).*\n`)

func (f folder) lammpsResults() string {
	return timings.ReplaceAllString(string(must(os.ReadFile(f.path("log.lammps")))), "") + string(must(os.ReadFile(f.path("final.dump"))))
}

func TestLAMMPSIsSeenAtEveryStepAndEndsAsWithoutOriel(t *testing.T) {
	for _, ranks := range []int{1, 2} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			f, s := newLAMMPSFolder(t), newStage(t, 2)
			testenv.Output(t, f.lmp(ranks, "-in", "in.stages"))
			want, printed := f.lammpsResults(), map[int64]float64{}
			for line := range strings.Lines(string(must(os.ReadFile(f.path("top.txt"))))) {
				var step int64
				var top float64
				if _, err := fmt.Sscan(line, &step, &top); err == nil {
					printed[1000+step] = top
				}
			}

			run := attachFirst(t, s.rt, Options{Address: f.path("stages.oriel"), Every: 1})
			viewer := attachFirst(t, s.rt, Options{Address: f.path("stages.oriel")})
			defer viewer.Watch()()
			wait := testenv.Start(t, f.coupled(LAMMPS{}, f.lmp(ranks, "-in", "in.stages")))
			var steps []int64
			for step, err := run.Next(t.Context()); err == nil; step, err = run.Next(t.Context()) {
				if steps = append(steps, step.Number); step.Number == 1010 {
					check(t, viewer.Close())
					expectMeltsBox(t, step.Sets[0].Header)
				}
				if top, ok := printed[step.Number]; ok {
					data := must(s.renderer.Open(t.Context(), step.Sets[0].Source))
					if got := must(data.Stats(t.Context(), 0, "velocity.x")).Max; math.Abs(got/top-1) > 1e-6 {
						t.Errorf("at step %d the fastest atom has %g, and LAMMPS printed %g", step.Number, got, top)
					}
					check(t, data.Close())
				}
				step.Release()
			}
			series := run.Samples()
			check(t, run.Close())
			if result := wait(); result.Status != 0 || f.lammpsResults() != want || len(printed) != 61 {
				t.Errorf("the results differ from those without oriel: %+v", result)
			}
			var wanted []int64
			for step := range int64(1076) {
				if step <= 21 || step >= 1000 {
					wanted = append(wanted, step)
				}
			}
			if !slices.Equal(steps, wanted) {
				t.Errorf("the steps are %v", steps)
			}
			for name, at := range map[string][]int64{"v_noise": {0, 7, 12, 14, 21, 1000, 1007, 1014, 1020}, "E_vdwl": {1025, 1030, 1035, 1040, 1045, 1050, 1055, 1060, 1065, 1070, 1075}} {
				i := slices.IndexFunc(series, func(s Series) bool { return s.Name == name })
				if i < 0 || !slices.Equal(series[i].Steps, at) {
					t.Fatalf("%s is not published at the steps %v: %v", name, at, series)
				}
				for _, value := range series[i].Values {
					if !strings.Contains(want, fmt.Sprint(value)) {
						t.Errorf("%s is %v, which the log does not have", name, value)
					}
				}
			}
		})
	}
}

func expectMeltsBox(t *testing.T, h *dataset.Header) {
	a := math.Cbrt(4 / 0.9)
	for i, want := range [][3]float64{{4 * a}, {a, 4 * a}, {a / 2, 0, 4 * a}} {
		for axis := range 3 {
			if math.Abs(h.Cell.Edges[i][axis]-want[axis]) > 1e-12 || h.Total().Points != 256 {
				t.Fatalf("%d atoms are in the cell %v", h.Total().Points, h.Cell)
			}
		}
	}
}

func TestLAMMPSFollowsWhatCanBeSteeredAndRefusesTheRest(t *testing.T) {
	f := newLAMMPSFolder(t)
	simulation := func() *exec.Cmd {
		return f.coupled(LAMMPS{Ranges: []string{"shown=0:5", "T=0:2", "P=0:30"}}, f.lmp(2, "-in", "in.steered", "-var", "T", "0.4"))
	}
	run := attachFirst(t, startRuntime(t, 1), Options{Address: f.path("steered.oriel"), Log: f.path("steered.steering"), Paused: true})
	defer run.Close()
	wait := testenv.Start(t, simulation())
	check(t, errors.Join(run.Ready(t.Context()), run.awaitPause(t.Context())))
	sub := must(run.Subscribe(Subscription{Every: 10, Lockstep: true, ScalarsOnly: true}))
	check(t, run.Resume())

	stages := []struct {
		changes map[string]float64
		refused map[string]string
		temp    float64
	}{
		{map[string]float64{"T": 1.5}, map[string]string{"damp": "took its value once", "shown": "does not act on the atoms", "target": "no parameter"}, 1.5},
		{map[string]float64{"fix_heat_temp": 2}, map[string]string{"T": "no fix that acts"}, 2},
		{map[string]float64{"hot": 3, "P": 20}, map[string]string{"fix_heat_temp": "nothing that acts"}, 3},
	}
	var temperatures, pressures [3]float64
	step, err := sub.Next(t.Context())
	for ; err == nil; step, err = sub.Next(t.Context()) {
		i, within := (step.Number-1)/300, (step.Number-1)%300+1
		if within > 200 {
			temperatures[i], pressures[i] = temperatures[i]+step.Scalars["Temp"]/10, pressures[i]+step.Scalars["Press"]/10
		}
		if within != 10 {
			continue
		}
		for name, value := range stages[i].changes {
			must(run.Steer(t.Context(), name, value))
		}
		for name, why := range stages[i].refused {
			_, err := run.Steer(t.Context(), name, 0.1)
			expectError(t, err, why)
		}
	}
	for i, stage := range stages {
		if !errors.Is(err, io.EOF) || math.Abs(temperatures[i]/stage.temp-1) > 0.1 {
			t.Errorf("steered to %v, the temperature is %g (%v)", stage.changes, temperatures[i], err)
		}
	}
	if math.Abs(pressures[2]/20-1) > 0.15 {
		t.Errorf("steered to 20, the pressure is %g", pressures[2])
	}
	steered := wait()
	if !strings.Contains(steered.Stderr, "T = 0.4 can be steered from 0 to 2; it acts through fix heat (langevin)") {
		t.Errorf("LAMMPS says %s", steered.Stderr)
	}

	replay := attachFirst(t, startRuntime(t, 1), Options{Address: f.path("steered.oriel"), Replay: must(ReadLog(f.path("steered.steering")))})
	if replayed := testenv.Output(t, simulation()); timings.ReplaceAllString(replayed, "") != timings.ReplaceAllString(steered.Stdout, "") {
		t.Errorf("the replay gives\n%s\nand the run gave\n%s", replayed, steered.Stdout)
	}
	awaitStatus(t, replay, "the end", func(s Status) bool { return s.State == Ended })
	check(t, replay.Close())
}

func TestLAMMPSElementsComeFromNamesOrMasses(t *testing.T) {
	f, s := newLAMMPSFolder(t), newStage(t, 1)
	const crystal = "clear\nunits %s\nboundary p p f\nlattice diamond 5\nregion box block 0 2 0 2 0 2\ncreate_box 2 box\ncreate_atoms 1 box basis 5 2\n" +
		"mass 1 %g\nmass 2 %g\npair_style zero 3\npair_coeff * *\n%s\nrun 0\n"
	cases := []struct {
		script   string
		min, max float64
	}{
		{fmt.Sprintf(crystal, "real", 15.9994, 1.008, ""), 1, 8},
		{fmt.Sprintf(crystal, "metal", 1.0, 1.0, "pair_style tersoff\npair_coeff * * /usr/share/lammps/potentials/SiC.tersoff Si C"), 6, 14},
		{fmt.Sprintf(crystal, "lj", 1.0, 1.0, "dump d all xyz 100 out.xyz\ndump_modify d element Cu Zr"), 29, 40},
		{fmt.Sprintf(crystal, "lj", 1.008, 4.003, ""), 0, 0},
		{fmt.Sprintf(crystal, "real", 1.0, 4.0, "") + "run 0\nquit\n", 0, 0},
	}
	var script string
	for _, c := range cases {
		script += c.script
	}
	run := attachFirst(t, s.rt, Options{Address: f.path("lammps.oriel"), Every: 1})
	lmp := f.coupled(LAMMPS{}, f.lmp(1))
	lmp.Stdin = strings.NewReader(script)
	wait := testenv.Start(t, lmp)
	for i, c := range cases {
		step := must(run.Next(t.Context()))
		data := must(s.renderer.Open(t.Context(), step.Sets[0].Source))
		if stats, err := data.Stats(t.Context(), 0, "atomic_number"); (err != nil) != (c.max == 0) || err == nil && (stats.Min != c.min || stats.Max != c.max) {
			t.Errorf("system %d has the elements %+v (%v)", i, stats, err)
		}
		if walls := step.Sets[0].Header.Cell.Walls; step.Number != int64(1000*i) || walls != [3]bool{2: true} {
			t.Errorf("system %d is step %d, with the walls %v", i, step.Number, walls)
		}
		check(t, data.Close())
		step.Release()
	}
	if more, result := takeDue(t, run), wait(); len(more) > 0 || result.Status != 0 {
		t.Errorf("then come the steps %v, and %+v", more, result)
	}
	check(t, run.Close())
}

func TestTheLAMMPSCommand(t *testing.T) {
	f := newLAMMPSFolder(t)
	lmp := f.oriel("lammps", "--name", "argon", "--elements", "Ar", "--", "lmp", "-in", example("in.melt"), "-var", "cells", "4", "-var", "steps", "25")
	if output := f.beside(job("argon.oriel", "{step}.png", "field = 'atomic_number'\n[live]\nevery = 1000"), "argon", lmp); !strings.Contains(output, "Loop time") {
		t.Errorf("LAMMPS's output is %q", output)
	}
	f.expectDrawn("000025.png")
	if result := testenv.Run(t, f.oriel("lammps", "--", "lmp", "-in", "in.missing")); result.Status != 1 {
		t.Errorf("a script that fails gives %+v", result)
	}
}

func TestBadSettingsForLAMMPSAreRefused(t *testing.T) {
	for _, l := range []LAMMPS{{Name: "a/b"}, {Ranges: []string{"T"}}, {Ranges: []string{"T=3:1"}}, {Ranges: []string{"T=0:inf"}}, {Elements: []string{"Xx"}}} {
		if _, err := l.Env(t.Context()); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%+v gives %v", l, err)
		}
	}
	for script, want := range map[string]string{"runs/in.melt.2d": "melt.2d", "melt.lmp": "melt", "my run.in": "lammps"} {
		if got := (LAMMPS{Command: []string{"lmp", "-i", script}}).name(); got != want {
			t.Errorf("%s gives the name %s", script, got)
		}
	}
}
