package synth_test

import (
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/synth"
)

// The second spec takes several batches.
func TestTheWaitsAreThoseExpected(t *testing.T) {
	for _, spec := range []synth.Spec{
		{Patterns: synth.Patterns, Ranks: 50, Events: 6000, Late: []int{7}, Seed: 3},
		{Patterns: []string{"irregular"}, Ranks: 2, Events: 400_000},
	} {
		dir := t.TempDir()
		if err := synth.Write(t.Context(), dir, spec); err != nil {
			t.Fatal(err)
		}
		tr, err := trace.ReadRecording(dir)
		if err != nil || tr.Problems != nil || len(tr.Streams) != spec.Ranks || tr.Summary().Events < spec.Events {
			t.Fatal(err, tr)
		}
		got, want := measureWaits(t, tr), synth.Expect(spec)
		if math.Abs(got.LateSender/want.LateSender-1) > 1e-9 || math.Abs(got.Collective/want.Collective-1) > 1e-9 || got.LateSender*got.Collective == 0 {
			t.Errorf("%+v: the calls show %+v, and %+v is expected", spec, got, want)
		}
	}
}

func measureWaits(t *testing.T, tr *trace.Trace) (waits synth.Waits) {
	calls := map[trace.Site][][]trace.Call{} // by rank, then iteration
	for _, site := range tr.Sites {
		calls[site] = make([][]trace.Call, tr.Ranks)
	}
	for _, s := range tr.Streams {
		for call := range s.Calls(0) {
			byRank := calls[tr.Sites[call.Site]]
			byRank[s.Rank] = append(byRank[s.Rank], call)
		}
	}
	sends, receives, allreduces := calls[synth.SendSite], calls[synth.ReceiveSite], calls[synth.AllreduceSite]
	for i := range allreduces[0] {
		var last int64
		for rank := range tr.Ranks {
			last = max(last, allreduces[rank][i].Start)
		}
		for rank := range tr.Ranks {
			send, receive, allreduce := sends[(rank+tr.Ranks-1)%tr.Ranks][i], receives[rank][i], allreduces[rank][i]
			if receive.End <= send.Start || allreduce.End <= last {
				t.Fatalf("rank %d leaves a call of iteration %d too early", rank, i)
			}
			waits.LateSender += trace.Seconds(max(send.Start-receive.Start, 0))
			waits.Collective += trace.Seconds(last - allreduce.Start)
		}
	}
	return waits
}
