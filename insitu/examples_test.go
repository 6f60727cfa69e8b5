//go:build cgo && linux

package insitu

import (
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestLAMMPSFollowsItsThermostatAndReplays(t *testing.T) {
	f, m := newFolder(t), testenv.OpenMPI
	testenv.Require(t, "lmp")
	melt := compile(t, m, "mpicc", "melt", "-DLAMMPS_SMALLBIG", example("melt.c"), "-llammps")
	run := attachFirst(t, startRuntime(t, 1), Options{Address: f.path("melt.oriel"), Every: 10, Log: f.path("melt.steering")})
	defer run.Close()
	wait := testenv.Start(t, f.here(m.Launch(t, 2, melt, "5", "900")))

	// Every step is due, so the simulation stays within a few steps of this loop.
	targets, measured := []float64{0.3, 2, 0.8}, [3][]float64{}
	for step, err := run.Next(t.Context()); err == nil; step, err = run.Next(t.Context()) {
		phase, within := (step.Number-10)/300, (step.Number-10)%300
		if within == 0 {
			check(t, run.Set("thermostat", targets[phase]))
		} else if within >= 200 {
			measured[phase] = append(measured[phase], step.Scalars["temperature"])
		}
		step.Release()
	}
	check(t, run.Close())
	for phase, temperatures := range measured {
		var sum float64
		for _, temperature := range temperatures {
			sum += temperature
		}
		if t.Logf("steered to %g: %.3f", targets[phase], sum/10); math.Abs(sum/10/targets[phase]-1) > 0.1 {
			t.Errorf("steered to %g, the temperatures are %v", targets[phase], temperatures)
		}
	}

	steered, changes := wait().Stdout, must(ReadLog(f.path("melt.steering"))).Changes
	for i := range 4 {
		if line := fmt.Sprintf("rank %d: thermostat %g after step %d\n", i%2, changes[i/2].Value, changes[i/2].Step); !strings.Contains(steered, line) {
			t.Errorf("%q is not in\n%s", line, steered)
		}
	}
	replay := job("melt.oriel", "{step}.png", "[live]\nevery = 900\nreplay = 'melt.steering'")
	if replayed := f.beside(replay, "melt", m.Launch(t, 2, melt, "5", "900")); !slices.Equal(sortedLines(replayed), sortedLines(steered)) {
		t.Errorf("the replay gives\n%s\nand the run gave\n%s", replayed, steered)
	}
	f.expectDrawn("000900.png")
}

func TestMeepsChunksLookLikeItsDump(t *testing.T) {
	f, m := newFolder(t), testenv.OpenMPI
	if testenv.Run(t, testenv.Command(t, testenv.Require(t, "pkg-config"), "meep")).Status != 0 {
		testenv.Missing(t, "Meep is not installed")
	}
	const dump, look = "dump_40x30x20_float64.raw", "[[layer]]\nkind = 'volume'\nlabel = 'Ez'\n"
	lens := compile(t, m, "mpicxx", "lens", example("lens.cpp"), "-lmeep")
	f.beside(job("lens.oriel", "live.png", "first = 50\n"+look), "lens", m.Launch(t, 2, lens, "5", "50", dump))
	f.expectLikeDump("live.png", dump, "origin = [0.2, 0.2, 0.1]\nspacing = [0.2, 0.2, 0.2]\n"+look, 4)
}

func TestFortranThroughCMake(t *testing.T) {
	f, m := newFolder(t), testenv.OpenMPI
	cmake := testenv.Require(t, "cmake")
	testenv.Output(t, f.here(testenv.Command(t, cmake, "-S", example(""), "-B", "build", "-DCMAKE_PREFIX_PATH="+library(t),
		"-DMPI_C_COMPILER="+m.Tool(t, "mpicc"), "-DMPI_Fortran_COMPILER="+m.Tool(t, "mpifort"))))
	testenv.Output(t, f.here(testenv.Command(t, cmake, "--build", "build", "--target", "ripples")))
	const dump, look = "dump_40x40x1_float32.raw", "[[layer]]\nkind = 'slice'\nlabel = 'height'\n"
	f.beside(job("ripples.oriel", "{step}.png", look+"[live]\nevery = 1000"), "ripples", m.Launch(t, 2, f.path("build/ripples"), "40", "60", dump))
	f.expectLikeDump("000060.png", dump, look, 4)
}

func TestACodeThatFinalizesWithoutStoppingEndsTheJob(t *testing.T) {
	f, m := newFolder(t), testenv.MPICH
	modules := library(t, "share/oriel/fortran")
	program := compile(t, m, "mpifort", "pieces", "-fcheck=all", modules+"/oriel.F90", modules+"/oriel_mpi.f90", fixture("pieces.f90"))
	f.write("job.toml", job("pieces.oriel", "{step}.png", "set = 'dust'\n[source.tet]\npath = 'pieces.oriel'\nset = 'tet'\n[[layer]]\nsource = 'tet'\n"+
		"[live]\nwhen = 'min(charge) == 1 && max(charge) == 4 && max(shifted - 10 * charge) == 0 && min(shifted) == 10 && max(charge * v.z) == 5'"))
	result := testenv.Run(t, f.here(m.Mpirun(t, "-np", "1", program, ":", "-np", "1", m.Oriel(t), "run", "job.toml")))
	if result.Status != 1 || !strings.Contains(result.Stderr, "before it called oriel_stop") {
		t.Errorf("got %+v", result)
	}
	f.expectDrawn("000001.png")
}

func TestPython(t *testing.T) {
	f, m := newFolder(t), testenv.OpenMPI
	python, path := testenv.Python(t, "numpy", "mpi4py"), "PYTHONPATH="+library(t, "share/oriel/python")
	f.write("plan.steering", "oriel-steering 1\n1 sweeps 4\n")
	others := "[source.dust]\npath = 'numpy.oriel'\nset = 'dust'\nfield = 'hot'\n[source.tets]\npath = 'numpy.oriel'\nset = 'tets'\nfield = 'owner'\n"
	f.write("job.toml", job("numpy.oriel", "live.png", plainVolume+others+"[live]\nreplay = 'plan.steering'"))
	testenv.Output(t, f.here(m.Mpirun(t, "-np", "2", python, "-B", fixture("publish.py"), ":", "-np", "1", m.Oriel(t), "run", "job.toml"), path))
	f.expectLikeDump("live.png", "dump_12x10x9_float32.raw", plainVolume, 1)

	f.beside(job("lorenz.oriel", "lorenz-{step}.png", "[live]\nevery = 1000"), "lorenz", f.here(testenv.Command(t, python, "-B", example("lorenz.py"), "2"), path))
	f.expectDrawn("lorenz-000002.png")
}

func TestMaskedValuesAreNotDrawn(t *testing.T) {
	f := newFolder(t)
	simulation := func() *exec.Cmd {
		return f.here(testenv.Command(t, testenv.Python(t, "numpy"), "-B", fixture("masked.py")), "PYTHONPATH="+library(t, "share/oriel/python"))
	}
	f.beside(job("masked.oriel", "live.png", plainVolume), "masked", simulation())
	f.expectLikeDump("live.png", "dump_12x10x9_float32.raw", plainVolume, 4)
	f.beside(job("masked.oriel", "dust.png", "set = 'dust'\n[live]\nwhen = 'max(q) == 3'"), "masked", simulation())
	f.await("dust.png")
}

func TestFiltersOfLiveBlocksLookLikeThoseOfTheirDump(t *testing.T) {
	f := newFolder(t)
	const rest = `derived = {swirl = 'vector(4.5 - y, x - 5.5, 0.2)'}
[source]
part = {filter = 'clip', radius = 3.5}
lines = {filter = 'streamlines', field = 'swirl', seeds = [[9.5, 4.5, 1], [10, 4.5, 1]], length = 90}
[[layer]]
source = 'part'
label = 'field'
[[layer]]
source = 'lines'`
	simulation := testenv.Command(t, testenv.Python(t, "numpy"), "-B", fixture("masked.py"))
	f.beside(job("masked.oriel", "live.png", rest), "masked", f.here(simulation, "PYTHONPATH="+library(t, "share/oriel/python")))
	f.expectLikeDump("live.png", "dump_12x10x9_float32.raw", rest, 4)
}
