package tracefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/synth"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

// eachExport exports a trace in each format in turn, each from the one before, and visits what is read back.
func eachExport(t *testing.T, tr *trace.Trace, visit func(name string, back *trace.Trace)) {
	needOTF2(t)
	for _, name := range []string{"a.json", "b.otf2", "c.json.gz", "d.otf2"} {
		path := filepath.Join(t.TempDir(), name)
		check(t, tracefile.Export(t.Context(), tr, path))
		tr = open(t, path)
		visit(name, tr)
	}
}

func withLateRank5(t *testing.T) (dir string) {
	dir = filepath.Join(t.TempDir(), "run")
	check(t, synth.Write(t.Context(), dir, synth.Spec{Patterns: []string{"balanced"}, Ranks: 8, Events: 4000, Late: []int{5}}))
	return dir
}

func TestExportsKeepTheDamage(t *testing.T) {
	for kind, damage := range map[string]func(path string) error{
		"missing":   os.Remove,
		"cut short": func(path string) error { return os.Truncate(path, 400) },
		"no valid":  func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("x", 400)), 0o666) },
	} {
		dir := withLateRank5(t)
		check(t, damage(filepath.Join(dir, "rank-5.events")))
		original := open(t, dir)
		original.Notes = []string{"the clocks were shifted"}
		if len(original.Problems) != 1 || !strings.Contains(original.Problems[0], kind) {
			t.Fatalf("%s: %q", kind, original.Problems)
		}
		eachExport(t, original, func(name string, back *trace.Trace) {
			if !slices.Equal(back.Problems, original.Problems) || !slices.Equal(back.Notes, original.Notes) || !back.Synthetic || !report.Analyze(back).Incomplete {
				t.Errorf("%s, %s: problems %q, notes %q", kind, name, back.Problems, back.Notes)
			}
		})
	}
}

func TestARankWithoutCallsIsDamageThatNeedsNoStatement(t *testing.T) {
	dir := withLateRank5(t)
	if r := report.Analyze(open(t, dir)); r.Incomplete || !slices.Equal(r.LateRanks, []int{5}) {
		t.Errorf("the whole trace: %+v", r)
	}
	check(t, os.Remove(filepath.Join(dir, "rank-5.events")))
	tr := open(t, dir)
	tr.Problems = nil // as in an export of oriel 0.1.0
	eachExport(t, tr, func(name string, back *trace.Trace) {
		if r := report.Analyze(back); !r.Incomplete || !slices.Equal(r.Problems, []string{"rank 5: all calls are missing"}) {
			t.Errorf("%s: %+v", name, r)
		}
	})
}

func listUnfinished(tr *trace.Trace) (calls []string) {
	for _, s := range tr.Streams {
		if c, ok := s.Unfinished(); ok {
			calls = append(calls, fmt.Sprint(s.Rank, " ", tr.Functions[c.Function], " ", c.Start, c.End))
		}
	}
	return calls
}

func TestExportsKeepCallsThatNeverReturned(t *testing.T) {
	var b trace.Builder
	b.Add(0, trace.Call{End: 10, Function: b.Function("MPI_Init"), Comm: trace.None}, nil)
	b.AddUnfinished(0, trace.Call{Start: 20, End: 5000, Function: b.Function("MPI_Recv")})
	b.AddUnfinished(0, trace.Call{Start: 25, End: 25, Function: b.Function("MPI_Probe")})
	b.AddUnfinished(1, trace.Call{Start: 30, End: 30, Function: b.Function("MPI_Barrier")})
	eachExport(t, b.Finish("test", 2, nil), func(name string, back *trace.Trace) {
		want := []string{"0 MPI_Recv 20 5000", "0 MPI_Probe 25 5000", "1 MPI_Barrier 30 5000"}
		if got := listUnfinished(back); !slices.Equal(got, want) || back.Summary().Events != 4 {
			t.Errorf("%s: %q", name, got)
		}
	})
}

func TestChromeSpansWithoutAnEndNeverReturned(t *testing.T) {
	const events = `{"ph":"B","name":"a","tid":1,"ts":1},{"ph":"X","name":"b","tid":2,"ts":2},{"ph":"X","name":"c","tid":3,"ts":0,"dur":9}`
	tr := open(t, write(t, "t.json", "["+events+"]"))
	if got := listUnfinished(tr); !slices.Equal(got, []string{"0 a 1000 9000", "1 b 2000 9000"}) || len(tr.Problems) != 1 {
		t.Errorf("%q, %q", got, tr.Problems)
	}
	// The E may be in the part that is lost.
	if got := listUnfinished(open(t, write(t, "t.json", "["+events+`,{"ph`))); !slices.Equal(got, []string{"0 b 2000 9000"}) {
		t.Errorf("cut short: %q", got)
	}
}

func TestExportsKeepFileSizesAndWaitsForACore(t *testing.T) {
	var b trace.Builder
	var want []trace.Op
	for i, kinds := range [][]trace.OpKind{{trace.Preempted, trace.FileRead}, {trace.Overrun, trace.FileWrite}} {
		for _, kind := range kinds {
			want = append(want, trace.Op{Kind: kind, Peer: trace.None, Comm: trace.None, Bytes: 1<<40 + uint64(kind)})
		}
		b.Add(0, trace.Call{Start: int64(i), End: int64(i) + 1, Function: b.Function("MPI_Wait"), Comm: trace.None}, want[2*i:])
	}
	eachExport(t, b.Finish("test", 1, nil), func(name string, back *trace.Trace) {
		var got []trace.Op
		for _, ops := range back.Streams[0].Calls(0) {
			got = append(got, ops...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	})
}

func TestARankWhoseLaterCallsAreLostDoesNotLookIdle(t *testing.T) {
	for _, test := range []struct {
		cutRank, percentKept int
		phases               int
	}{{2, 30, 1}, {2, 93, 1}, {5, 30, 2}, {5, 93, 1}} {
		dir := withLateRank5(t)
		path := filepath.Join(dir, fmt.Sprintf("rank-%d.events", test.cutRank))
		check(t, os.Truncate(path, int64(len(read(t, path))*test.percentKept/100)))
		if r := report.Analyze(open(t, dir)); len(r.Phases) != test.phases || !slices.Equal(r.LateRanks, []int{5}) || !r.Incomplete {
			t.Errorf("%+v: %+v", test, r.Phases)
		}
	}
}

func TestExportsKeepEveryFormOfSite(t *testing.T) {
	var b trace.Builder
	for i, site := range []trace.Site{
		{Function: "a::b", File: "/src/a.cpp", Line: 7}, {Function: "f", Module: "/lib/x.so", Offset: 1 << 40}, {Module: "app", Offset: 3}, {}, {File: "b.c", Line: 1},
	} {
		call := trace.Call{Start: int64(2 * i), End: int64(2*i + 1), Function: b.Function("MPI_Wait"), Comm: trace.None, Site: b.Site(site)}
		if b.Add(0, call, nil); i == 0 {
			b.AddUnfinished(1, call)
		}
	}
	original := b.Finish("test", 2, nil)
	eachExport(t, original, func(name string, back *trace.Trace) {
		for rank := range 2 {
			if got := listCalls(back, rank); !slices.Equal(got, listCalls(original, rank)) || !strings.Contains(got[0], "a.cpp") {
				t.Errorf("%s: %q", name, got)
			}
		}
	})
}

func TestExportsKeepTheCommunicatorOfACallWithoutTraffic(t *testing.T) {
	var b trace.Builder
	b.Add(0, trace.Call{End: 1, Function: b.Function("MPI_Comm_split"), Comm: b.Comm(trace.Comm{Members: trace.ListRanks([]int{2, 0})})}, nil)
	eachExport(t, b.Finish("test", 3, nil), func(name string, back *trace.Trace) {
		if c := back.Streams[0].At(0); !c.Next() || c.Comm == trace.None || back.Comms[c.Comm].Members.String() != "2, 0" {
			t.Errorf("%s: %+v", name, c.Call)
		}
	})
}
