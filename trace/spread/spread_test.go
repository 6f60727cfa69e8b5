package spread_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/spread"
	"github.com/oriel-hpc/oriel/trace/synth"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reportOn(t *testing.T, ranks int, path string) []byte {
	rt, err := promise.Start(promise.Config{Ranks: ranks})
	check(t, err)
	r, err := spread.Analyze(t.Context(), rt, path)
	check(t, err)
	check(t, rt.Close())
	text, err := json.Marshal(r)
	check(t, err)
	return text
}

// writeMixture records random calls that fit together: messages to far ranks, scans, broadcasts in halves, and work
// that overruns its deadlines. Each rank meets the names in its own order.
func writeMixture(t *testing.T, dir string, ranks int) {
	const send, receive, scan, bcast, barrier = 0, 1, 2, 3, 4
	names := &trace.Names{
		Functions: []string{"MPI_Send", "MPI_Recv", "MPI_Scan", "MPI_Bcast", "MPI_Barrier"},
		Sites:     []trace.Site{{}, {File: "a.c", Line: 1}, {File: "a.c", Line: 2}},
		Comms:     []trace.Comm{{Members: trace.AllRanks(ranks)}, {Members: trace.RankList{{First: 0, Stride: 2, Count: ranks / 2}}}, {Members: trace.RankList{{First: 1, Stride: 2, Count: ranks / 2}}}},
	}
	check(t, trace.PrepareFolder(dir))
	random := rand.New(rand.NewPCG(1, 2))
	for rank := range int32(ranks) {
		w, now := trace.NewNodeWriter(dir, names, trace.NodeInfo{First: int(rank), Count: 1, Ranks: ranks}), int64(0)
		call := func(function int32, op trace.Op) {
			start, ops := now+200_000+random.Int64N(800_000), []trace.Op{op}
			if now += 1_100_000; random.IntN(2) == 0 {
				ops = []trace.Op{{Kind: trace.Overrun, Peer: trace.None, Comm: trace.None, Bytes: 50_000}, op}
			}
			w.Add(int(rank), trace.Call{Start: start, End: now, Function: function, Comm: op.Comm, Site: 2 - 2*rank/int32(ranks)}, ops)
		}
		for step := range int32(12) {
			to, from := (rank+step+1)%int32(ranks), (rank+int32(ranks)-step-1)%int32(ranks)
			if rank%3 == 0 {
				call(receive, trace.Op{Kind: trace.Receive, Peer: from})
			}
			if call(send, trace.Op{Kind: trace.Send, Peer: to, Bytes: 8}); rank%3 != 0 {
				call(receive, trace.Op{Kind: trace.Receive, Peer: from})
			}
			call(scan, trace.Op{Kind: trace.Collective, Peer: trace.None})
			call(bcast, trace.Op{Kind: trace.Collective, Peer: rank % 2, Comm: 1 + rank%2})
			call(barrier, trace.Op{Kind: trace.Collective, Peer: trace.None})
		}
		check(t, w.Close())
	}
}

func TestTheReportIsTheSameOnAnyNumberOfRanks(t *testing.T) {
	patterns, mixture := t.TempDir(), t.TempDir()
	check(t, synth.Write(t.Context(), patterns, synth.Spec{Patterns: synth.Patterns, Ranks: 300, Events: 100_000, Late: []int{200}}))
	writeMixture(t, mixture, 14)
	for _, path := range []string{patterns, mixture} {
		want := reportOn(t, 1, path)
		if !bytes.Contains(want, []byte(`"kind":"late_sender"`)) {
			t.Errorf("%s", want)
		}
		for _, ranks := range []int{3, 6, 18} {
			if got := reportOn(t, ranks, path); !bytes.Equal(got, want) {
				t.Errorf("on %d ranks:\n%.2000s\nalone:\n%.2000s", ranks, got, want)
			}
		}
	}
}
