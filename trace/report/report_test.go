package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/record"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/synth"
)

func analyze(t *testing.T, dir string) report.Report {
	tr, err := trace.ReadRecording(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer tr.Close()
	return report.Analyze(tr)
}

func synthetic(t *testing.T, spec synth.Spec) report.Report {
	dir := t.TempDir()
	spec.Events = int64(90 * spec.Ranks * len(spec.Patterns))
	if err := synth.Write(t.Context(), dir, spec); err != nil {
		t.Fatal(err)
	}
	return analyze(t, dir)
}

func patterns(r report.Report) (names []string) {
	for _, phase := range r.Phases {
		names = append(names, string(phase.Pattern))
	}
	return names
}

func TestEachSyntheticPatternIsNamed(t *testing.T) {
	for _, ranks := range []int{4, 9, 64} {
		for _, pattern := range synth.Patterns {
			r := synthetic(t, synth.Spec{Patterns: []string{pattern}, Ranks: ranks, Seed: 1})
			if !slices.Equal(patterns(r), []string{pattern}) || !r.Synthetic {
				t.Errorf("%s on %d ranks: %+v", pattern, ranks, r.Phases)
			}
			if pattern != "slanted" && pattern != "groups" && len(r.LateRanks) > 0 {
				t.Errorf("%s on %d ranks blames %v", pattern, ranks, r.LateRanks)
			}
		}
	}
}

func TestPhasesCoverTheRunInOrder(t *testing.T) {
	r := synthetic(t, synth.Spec{Patterns: synth.Patterns, Ranks: 32, Seed: 2})
	if !slices.Equal(patterns(r), synth.Patterns) {
		t.Fatalf("%+v", r.Phases)
	}
	end := 0.0
	for _, phase := range r.Phases {
		if phase.Start != end || phase.End <= end {
			t.Errorf("a gap or an overlap in %+v", r.Phases)
		}
		end = phase.End
	}
	// 30 iterations of 1.2 ms.
	if first := r.Phases[0].End; end != r.Seconds || math.Abs(first-0.036) > 0.005 {
		t.Errorf("the first phase ends at %v, the last at %v of %v", first, end, r.Seconds)
	}
}

func TestTimeLostToALateRank(t *testing.T) {
	r := synthetic(t, synth.Spec{Patterns: []string{"balanced"}, Ranks: 150, Late: []int{123}})
	const want = 149 * 30 * 0.003 // the others wait 3 ms in each iteration
	if !slices.Equal(r.LateRanks, []int{123}) || math.Abs(r.Lost/want-1) > 0.05 {
		t.Errorf("late %+v, want %v s lost", r.Late, want)
	}
}

// barriers builds 40 iterations of work and a barrier; work gives a rank's milliseconds by the clock and on a core.
// Negative milliseconds on a core mark an overrun.
func barriers(ranks int, work func(rank, iteration int) (clock, core float64)) report.Report {
	var b trace.Builder
	barrier, now := b.Function("MPI_Barrier"), int64(0)
	for i := range 40 {
		starts, waits := make([]int64, ranks), make([]trace.Op, ranks)
		for rank := range ranks {
			clock, core := work(rank, i)
			starts[rank] = now + int64(clock*1e6)
			waits[rank] = trace.Op{Kind: trace.Preempted, Peer: trace.None, Comm: trace.None, Bytes: uint64((clock - math.Abs(core)) * 1e6)}
			if core < 0 {
				waits[rank].Kind = trace.Overrun
			}
		}
		now = slices.Max(starts) + 1000
		for rank, start := range starts {
			b.Add(rank, trace.Call{Start: start, End: now, Function: barrier, Comm: trace.None}, waits[rank:rank+1])
		}
	}
	return report.Analyze(b.Finish("test", ranks, nil))
}

func TestWhatIsAndIsNotLateness(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	when := func(condition bool, then, otherwise float64) float64 {
		if condition {
			return then
		}
		return otherwise
	}
	alone := func(work func(rank, i int) float64) func(rank, i int) (float64, float64) {
		return func(rank, i int) (float64, float64) { w := work(rank, i); return w, w }
	}
	// timed is a loop until a deadline, which it meets by some chance, and otherwise overruns by far.
	timed := func(deadline, chance float64) (clock, core float64) {
		if core = 1 + 3*random.Float64(); random.Float64() < chance {
			return deadline, core
		}
		return deadline + 50*random.Float64(), -core
	}
	for _, test := range []struct {
		name string
		work func(rank, i int) (clock, core float64)
		want string
	}{
		{"one rank shares its core", func(rank, _ int) (float64, float64) { return when(rank == 2, 15, 5), 5 }, "[balanced] []"},
		{"one timed loop has a core to itself", func(rank, _ int) (float64, float64) { return 5, when(rank == 2, 5, 1) }, "[balanced] []"},
		{"a little set-up in a run of hardly any work", alone(func(rank, i int) float64 { return when(rank == 2 && i == 1, 4, 0.001) }), "[balanced] []"},
		{"one stall", alone(func(rank, i int) float64 { return when(rank == 2 && i == 20, 60, 5) }), "[balanced] []"},
		{"a slow rank under heavy noise", func(rank, _ int) (float64, float64) {
			core := when(rank == 2, 10, 5)
			return core * (1 + 4*random.Float64()), core
		}, "[irregular] [2]"},
		{"a longer timed loop", func(rank, _ int) (float64, float64) { return timed(when(rank == 3, 8, 5), 0.2) }, "[irregular] [3]"},
		{"one that is never on time", func(rank, _ int) (float64, float64) { return timed(when(rank == 3, 15, 5), when(rank == 3, 0, 0.3)) }, "[irregular] [3]"},
		{"equal timed loops, seldom on time", func(_, _ int) (float64, float64) { return timed(5, 0.03) }, "[balanced] []"},
		{"one timed loop has a core, and the others overrun", func(rank, _ int) (float64, float64) { return timed(5, when(rank == 0, 1, 0.1)) }, "[balanced] []"},
		{"timed steps of two lengths in turn", func(_, i int) (float64, float64) { return timed(when(i%2 == 0, 10, 40), 0.15) }, "[balanced] []"},
		{"timed loops that all get shorter", func(_, i int) (float64, float64) { return timed(when(i < 20, 40, 10), 0.15) }, "[balanced] []"},
		{"a timed loop that gets longer, and is never on time again", func(rank, i int) (float64, float64) {
			return timed(when(rank == 3 && i >= 20, 70, 5), when(rank == 3 && i >= 20, 0, 0.2))
		}, "[balanced irregular] [3]"},
		{"an overrun that was not marked", func(rank, i int) (float64, float64) {
			if rank == 1 && i == 20 {
				return 40, 2
			}
			return timed(5, when(rank == 1, 0, 0.05))
		}, "[balanced] []"},
		{"fixed work that gives up its core at the end", func(rank, i int) (float64, float64) {
			return when(rank == 2, 20, 5) + 0.5 + float64(i%3), when(i%2 == 0, -5, 5)
		}, "[balanced] []"},
		{"a quarter more on a quiet machine", alone(func(rank, _ int) float64 { return when(rank == 5, 6.25, 5) }), "[irregular] [5]"},
		{"the worse comes first", alone(func(rank, _ int) float64 { return when(rank == 6, 20, when(rank == 1, 9, 5)) }), "[irregular] [6 1]"},
		{"the culprit changes", alone(func(rank, i int) float64 { return when(i < 25 && rank == 1 || i >= 25 && rank == 4, 15, 5) }), "[irregular irregular] [1 4]"},
		{"a different rank each time", alone(func(rank, i int) float64 { return when(rank == i%8, 15, 5) }), "[irregular] []"},
		{"turns", alone(func(rank, i int) float64 { return when(rank == i%8, 5, 0.01) }), "[serial] []"},
		{"an idle master", alone(func(rank, _ int) float64 { return when(rank == 0, 0.01, 5) }), "[groups] []"},
		{"interleaved groups", alone(func(rank, _ int) float64 { return when(rank%4 == 1, 10-float64(rank)/100, 5) }), "[groups] [1 5]"},
	} {
		if r := barriers(8, test.work); fmt.Sprint(patterns(r), r.LateRanks) != test.want {
			t.Errorf("%s: want %s, got %+v", test.name, test.want, r.Phases)
		}
	}
}

func TestAGroupThatFinishesEarlyOnABusyMachine(t *testing.T) {
	const ranks, iterations, slowdown = 8, 15, 60
	var b trace.Builder
	reduce := b.Function("MPI_Allreduce")
	for rank := range ranks {
		core := []int64{6e6, 20e6}[rank/4]
		for i := range int64(iterations + 1) {
			start := i * core * slowdown
			b.Add(rank, trace.Call{Start: start, End: start + 1000, Function: reduce, Comm: trace.None},
				[]trace.Op{{Kind: trace.Preempted, Peer: trace.None, Comm: trace.None, Bytes: uint64(core * (slowdown - 1))}})
		}
	}
	if r := report.Analyze(b.Finish("test", ranks, nil)); !slices.Equal(patterns(r), []string{"groups"}) {
		t.Errorf("%+v", r.Phases)
	}
}

func TestNestedSpansCountOnce(t *testing.T) {
	var b trace.Builder
	for rank := range 2 {
		for depth, name := range []string{"main", "solve", "solve", "solve"} {
			b.Add(rank, trace.Call{Start: int64(depth) * 1e9, End: int64(10-depth) * 1e9, Function: b.Function(name), Comm: trace.None}, nil)
		}
	}
	profile := report.Analyze(b.Finish("test", 2, nil)).Profile
	solve, last := profile.Functions[1], profile.Ranks[1]
	if solve.Calls != 6 || solve.Seconds != 16 || last.Seconds != 10 || last.Work != 10 {
		t.Errorf("%+v", profile)
	}
}

// No test of significance can promise never to blame a rank by chance.
func TestStreaksOfBadLuckSeldomMakeARankLate(t *testing.T) {
	const runs = 100
	blamed := 0
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 3))
		r := barriers(3, func(_, _ int) (float64, float64) {
			work := []float64{20, 2, 2, 2}[random.IntN(4)] + random.Float64()
			return work, work
		})
		blamed += min(len(r.LateRanks), 1)
	}
	if blamed > 4 {
		t.Errorf("%d of %d runs have a late rank", blamed, runs)
	}
}

func TestEmptyAndTinyTraces(t *testing.T) {
	var b trace.Builder
	if r := report.Analyze(b.Finish("test", 2, nil)); len(r.Phases) != 0 {
		t.Errorf("%+v", r)
	}
	b.Add(1, trace.Call{Function: b.Function("MPI_Init"), Comm: trace.None}, nil)
	if r := report.Analyze(b.Finish("test", 2, nil)); len(r.Phases) != 1 || len(r.Late) != 0 {
		t.Errorf("%+v", r)
	}
}

func compile(t *testing.T, m testenv.MPI, source string) (program string) {
	program = filepath.Join(t.TempDir(), "program")
	testenv.Output(t, testenv.Command(t, m.Tool(t, "mpicc"), "-g", "-O1", source, "-o", program))
	return program
}

func recordProgram(t *testing.T, m testenv.MPI, ranks int, program string, args ...string) (dir, output string) {
	recorder, err := record.Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	dir, cmd := t.TempDir(), m.Launch(t, ranks, program, args...)
	cmd.Env = append(cmd.Env, recorder.Env(dir, cmd.Args)...)
	return dir, testenv.Output(t, cmd)
}

// recordPatterns runs a phase of examples/trace/patterns.c behind the arguments of env, and returns its recording.
func recordPatterns(t *testing.T, program string, ranks int, phase string, wrapper ...string) string {
	dir, _ := recordProgram(t, testenv.OpenMPI, ranks, "env", append(wrapper, program, phase)...)
	return dir
}

// inSomeRun fails unless one of a few runs finds nothing wrong. A virtual machine's host can hold a core for tens of
// milliseconds, which no rank can tell from work, and the program then really has another pattern.
func inSomeRun(t *testing.T, run func() (wrong string)) {
	t.Helper()
	for range 4 {
		wrong := run()
		if wrong == "" {
			return
		}
		t.Log(wrong)
	}
	t.Error("no run was right")
}

func TestRealPrograms(t *testing.T) {
	program := compile(t, testenv.OpenMPI, testenv.Root("examples", "trace", "patterns.c"))
	for phase, want := range map[string]string{"balanced": "balanced []", "slow": "irregular [3]", "chain": "serial []", "groups": "groups [3 4 5]"} {
		inSomeRun(t, func() string {
			// Arithmetic would not be equal work, on a virtual machine whose cores change speed.
			r := analyze(t, recordPatterns(t, program, 6, phase, "WORK=sleep"))
			longest := slices.MaxFunc(r.Phases, func(a, b report.Phase) int { return int(1e6 * (a.End - a.Start - b.End + b.Start)) })
			if got := fmt.Sprint(longest.Pattern, " ", slices.Sorted(slices.Values(r.LateRanks))); got != want {
				return fmt.Sprintf("%s: want %s, got %+v", phase, want, r.Phases)
			}
			return ""
		})
	}
}

func TestLoopsThatWatchTheClockOverrunMost(t *testing.T) {
	program := compile(t, testenv.OpenMPI, testenv.Root("examples", "trace", "patterns.c"))
	inSomeRun(t, func() string {
		overruns := map[string]int64{} // of 80 bursts
		for _, work := range []string{"clock", "sleep", "fixed"} {
			tr, err := trace.ReadRecording(recordPatterns(t, program, 4, "slow", "WORK="+work, "sh", "-c", onOneCore))
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range tr.Streams {
				overruns[work] += s.Count(trace.Overrun)
			}
		}
		// An idle machine gives about 20, and a crowded one more. Fixed work too often loses its core just as it ends.
		if overruns["clock"] < 10 || 2*overruns["sleep"] >= overruns["clock"] || overruns["fixed"] >= overruns["clock"] {
			return fmt.Sprint(overruns)
		}
		return ""
	})
}

// onOneCore runs its arguments on the first core that it may use.
const onOneCore = `exec taskset -c "$(awk -F '[\t,-]' '/Cpus_allowed_list/ { print $2 }' /proc/self/status)" "$0" "$@"`
