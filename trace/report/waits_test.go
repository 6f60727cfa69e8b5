package report_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/synth"
)

const ms = 1e6

// A script builds a trace call by call, with times in milliseconds. Communicator 0 is the world, and 1 has ranks 0 and 1.
type script struct {
	trace.Builder
	ranks int
}

func newScript(ranks int) *script {
	s := &script{ranks: ranks}
	s.Comm(trace.Comm{Members: trace.AllRanks(ranks)})
	s.Comm(trace.Comm{Members: trace.AllRanks(2), Ordinal: 1})
	for rank := range ranks {
		s.call(rank, "Init", 0, 0)
	}
	return s
}

func (s *script) call(rank int, function string, start, end float64, ops ...trace.Op) {
	s.Add(rank, trace.Call{Start: int64(start * ms), End: int64(end * ms), Function: s.Function("MPI_" + function), Comm: trace.None}, ops)
}

// collective has each rank enter at its time, and all leave just after the last.
func (s *script) collective(function string, starts ...float64) (end float64) {
	end = slices.Max(starts) + 0.001
	for rank, start := range starts {
		s.call(rank, function, start, end, op(trace.Collective, trace.None, 0))
	}
	return end
}

func (s *script) trace() *trace.Trace { return s.Finish("test", s.ranks, nil) }

func op(kind trace.OpKind, peer int32, request uint64) trace.Op {
	return trace.Op{Kind: kind, Peer: peer, Request: request}
}

func send(to int32) trace.Op      { return op(trace.Send, to, 0) }
func receive(from int32) trace.Op { return op(trace.Receive, from, 0) }

func shares(ranks []report.RankTime) (text string) {
	for _, r := range ranks {
		text += fmt.Sprintf(" %d:%.0f", r.Rank, r.Seconds*1000)
	}
	return text
}

// listWaits writes "kind function milliseconds cause:milliseconds..." for each row.
func listWaits(r report.Report) string {
	var rows []string
	for _, w := range r.Waits {
		if w.Lost > 0.0005 {
			rows = append(rows, fmt.Sprintf("%s %s %.0f%s", w.Kind, w.Function[len("MPI_"):], w.Lost*1000, shares(w.Causes)))
		}
	}
	return strings.Join(rows, "; ")
}

func TestWaitStates(t *testing.T) {
	for _, test := range []struct {
		name, want string
		write      func(s *script)
	}{
		{"tags and communicators keep messages apart", "late_sender Recv 30 1:30", func(s *script) {
			s.call(1, "Send", 1, 1, trace.Op{Kind: trace.Send, Tag: 5})
			s.call(1, "Send", 2, 2, trace.Op{Kind: trace.Send, Comm: 1})
			s.call(1, "Send", 40, 40, send(0))
			s.call(0, "Recv", 10, 41, receive(1))
		}},
		{"a cancelled receive takes no message", "late_sender Recv 7 1:7", func(s *script) {
			s.call(0, "Irecv", 1, 1, op(trace.Post, trace.None, 1))
			s.call(0, "Wait", 2, 2, op(trace.Cancelled, trace.None, 1))
			s.call(0, "Recv", 3, 11, receive(1))
			s.call(1, "Send", 10, 10, send(0))
		}},
		{"the sender comes before the receiver", "late_receiver Sendrecv 20 2:20; late_sender Sendrecv 10 1:10", func(s *script) {
			s.call(0, "Sendrecv", 0, 31, send(2), receive(1))
			s.call(1, "Send", 10, 10, send(0))
			s.call(2, "Recv", 30, 31, receive(0))
		}},
		{"a long send that ends before its receive is posted", "", func(s *script) {
			s.call(0, "Send", 0, 20, send(1))
			s.call(1, "Recv", 30, 31, receive(0))
		}},
		{"a receiver that posts early, and then stays out of MPI", "late_receiver Send 25 1:25", func(s *script) {
			s.call(1, "Irecv", 1, 1, op(trace.Post, trace.None, 1))
			s.call(1, "Wait", 30, 31, op(trace.Receive, 0, 1))
			s.call(0, "Send", 5, 31, send(1))
		}},
		{"work between two polls is no waiting", "late_sender Wait 4 1:4", func(s *script) {
			s.call(0, "Irecv", 0, 0, op(trace.Post, trace.None, 1))
			s.call(0, "Test", 1, 1)
			s.call(0, "Wait", 16, 21, op(trace.Receive, 1, 1))
			s.call(1, "Send", 20, 20, send(0))
		}},
		{"rows of polls wait, and the work between them does not", "late_sender Test 7 1:7", func(s *script) {
			s.call(0, "Irecv", 0, 0, op(trace.Post, trace.None, 1))
			for i := range 40 {
				s.call(0, "Test", 1+float64(i)/10, 1.09+float64(i)/10)
			}
			for i := range 30 {
				s.call(0, "Test", 17+float64(i)/10, 17.05+float64(i)/10)
			}
			s.call(0, "Test", 20.01, 20.02, op(trace.Receive, 1, 1))
			s.call(1, "Send", 20, 20, send(0))
		}},
		{"a probe waits for a later receive", "late_sender Probe 19 1:19", func(s *script) {
			s.call(0, "Probe", 1, 21)
			s.call(0, "Irecv", 22, 22, op(trace.Post, trace.None, 1))
			s.call(0, "Wait", 23, 23, op(trace.Receive, 1, 1))
			s.call(1, "Send", 20, 20, send(0))
		}},
		{"a message that seems to arrive before it left", "late_sender Recv 9 1:9", func(s *script) {
			s.call(0, "Recv", 0, 9, receive(1))
			s.call(1, "Send", 10, 10, send(0))
		}},
		{"a broadcast waits for its root, and not for the last", "collective Bcast 9 1:9", func(s *script) {
			for rank, times := range [][2]float64{{1, 11}, {10, 11}, {50, 51}} {
				s.call(rank, "Bcast", times[0], times[1], op(trace.Collective, 1, 0))
			}
		}},
		{"neighbors wait for whoever comes during their calls", "collective Neighbor_alltoall 58 2:49 1:9", func(s *script) {
			for rank, times := range [][2]float64{{1, 11}, {10, 11}, {50, 51}, {1, 51}} {
				s.call(rank, "Neighbor_alltoall", times[0], times[1], op(trace.Collective, trace.None, 0))
			}
		}},
		{"a collective write waits for the last", "collective File_write_all 9 1:9", func(s *script) {
			for rank, start := range []float64{1, 10} {
				s.call(rank, "File_write_all", start, 20, op(trace.FileWrite, trace.None, 0))
			}
		}},
		{"a scan waits for the ranks before", "collective Scan 9 0:9", func(s *script) {
			for rank, times := range [][2]float64{{10, 11}, {1, 11}, {50, 51}} {
				s.call(rank, "Scan", times[0], times[1], op(trace.Collective, trace.None, 0))
			}
		}},
		{"an idle rank waits in MPI_Finalize", "collective Finalize 49 2:49", func(s *script) {
			for rank, start := range []float64{1, 49.9, 50} {
				s.call(rank, "Finalize", start, 51)
			}
		}},
		{"a rank passes on its wait, and adds its own work", "late_sender Recv 70 0:60 1:10", func(s *script) {
			s.call(0, "Send", 30, 30, send(1))
			s.call(1, "Recv", 0, 30.001, receive(0))
			s.call(1, "Send", 40, 40, send(2))
			s.call(2, "Recv", 0, 40.001, receive(1))
		}},
		{"a wait that both had is not passed on", "late_sender Probe 60 0:60; late_sender Recv 10 1:10", func(s *script) {
			s.call(0, "Send", 30, 30, send(1), send(2))
			for rank := 1; rank <= 2; rank++ {
				s.call(rank, "Probe", 0, 30.001)
				s.call(rank, "Recv", 30.001, 30.001, receive(0))
			}
			s.call(1, "Send", 40, 40, send(2))
			s.call(2, "Recv", 30.001, 40.001, receive(1))
		}},
		{"the last in a barrier was held up itself", "collective Barrier 60 0:60; late_sender Recv 30 0:30", func(s *script) {
			s.call(0, "Send", 30, 30, send(1))
			s.call(1, "Recv", 0, 30.001, receive(0))
			s.collective("Barrier", 30, 30.002, 0, 0)
		}},
	} {
		s := newScript(4)
		test.write(s)
		if got := listWaits(report.Analyze(s.trace())); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

// halos builds an exchange with both neighbours on a line, with no collective, in which one rank takes 9 ms and the others 3.
func halos(ranks, slow, iterations int) *trace.Trace {
	s, now := newScript(ranks), make([]float64, ranks)
	for range iterations {
		for rank := range now {
			if now[rank] += 3; rank == slow {
				now[rank] += 6
			}
		}
		sent := slices.Clone(now)
		for rank := range now {
			var ops []trace.Op
			for _, peer := range []int{rank - 1, rank + 1} {
				if peer >= 0 && peer < ranks {
					ops, now[rank] = append(ops, send(int32(peer)), receive(int32(peer))), max(now[rank], sent[peer])
				}
			}
			now[rank] += 0.001
			s.call(rank, "Sendrecv", sent[rank], now[rank], ops...)
		}
	}
	return s.trace()
}

func TestWaitingIsTracedThroughManyNeighbours(t *testing.T) {
	r := report.Analyze(halos(12, 3, 100))
	if w := r.Waits[0]; !slices.Equal(w.CausedBy, []int{3}) || w.Causes[0].Seconds < 0.99*r.Lost || w.Indirect < 0.75*w.Lost {
		t.Errorf("%+v of %v s", w, r.Lost)
	}
	if !slices.Equal(r.LateRanks, []int{3}) || len(r.Phases) != 1 || r.CriticalPath[0].Rank != 3 || r.CriticalPath[0].Seconds < 0.89 {
		t.Errorf("%+v, path %v", r.Phases, r.CriticalPath)
	}
}

func TestARankOfManyLaps(t *testing.T) {
	const rounds = 3000
	s, now := newScript(3), 0.0
	for i := range rounds {
		// One receive stays posted for a long time, and no lap can end meanwhile.
		switch i {
		case 100:
			s.call(2, "Irecv", now, now, op(trace.Post, trace.None, 1))
		case 2500:
			s.call(1, "Send", now, now, send(2))
			s.call(2, "Wait", now, now, op(trace.Receive, 1, 1))
		}
		s.call(0, "Send", now+1, now+1, send(1))
		s.call(1, "Recv", now, now+1.0001, receive(0))
		now = s.collective("Barrier", now+1, now+1.0001, now)
	}
	if got := listWaits(report.Analyze(s.trace())); got != "collective Barrier 3001 0:3001; late_sender Recv 3000 0:3000" {
		t.Error(got)
	}
}

func TestImbalancesThatCancel(t *testing.T) {
	for _, test := range []struct {
		ranks, inARow int // synchronisations for which the same ranks are heavy
		functions     []string
	}{{4, 1, []string{"Allreduce", "Barrier"}}, {4, 1, []string{"Barrier"}}, {16, 3, []string{"Barrier"}}, {4, 20, []string{"Barrier"}}} {
		s, now := newScript(test.ranks), 0.0
		for i := range 240 {
			starts := make([]float64, test.ranks)
			for rank := range starts {
				if starts[rank] = now + 1; (rank == 0) == (i/test.inARow%2 == 0) {
					starts[rank] += 9
				}
			}
			now = s.collective(test.functions[i%len(test.functions)], starts...)
		}
		r, want := report.Analyze(s.trace()), 120*0.009*float64(test.ranks)
		if fmt.Sprint(patterns(r), r.LateRanks) != "[irregular] [0]" || math.Abs(r.Lost/want-1) > 0.01 {
			t.Errorf("%+v: %v s lost of %v, %+v", test, r.Lost, want, r.Phases)
		}
	}
}

func TestThreeBusyRanksAndAnIdleOne(t *testing.T) {
	s, now := newScript(4), 0.0
	for i := range 30 {
		starts := []float64{now + 10, now + 10, now + 10, now}
		starts[i%3] += 0.01 / float64(1+i%3)
		now = s.collective("Barrier", starts...)
	}
	r := report.Analyze(s.trace())
	if got := listWaits(r); got != "collective Barrier 301 0:100 1:100 2:100" || len(r.Phases) != 1 || math.Abs(r.Phases[0].Lost-r.Lost) > 1e-9 {
		t.Errorf("%s, %+v", got, r.Phases)
	}
	if idle := r.Profile.Ranks[3]; idle.Calls != 31 || math.Abs(idle.Lost-0.3) > 0.001 || idle.Work != 0 || r.Profile.Sites[0].ByRank[0].Rank != 3 {
		t.Errorf("%+v", r.Profile)
	}
}

func TestTheCriticalPathOfAChain(t *testing.T) {
	s, now := newScript(4), 0.0
	for range 10 {
		var ends []float64
		for rank := range int32(4) {
			at := now + 2*float64(rank)
			if rank > 0 {
				s.call(int(rank), "Recv", now, at+0.001, receive(rank-1))
			}
			if ends = append(ends, at+2); rank < 3 {
				s.call(int(rank), "Send", at+2, at+2, send(rank+1))
			}
		}
		now = s.collective("Barrier", ends...)
	}
	tr := s.trace()
	r := report.Analyze(tr)
	if c := r.Chains[0]; fmt.Sprint(c.Ranks, c.Count) != "[0 1 2 3] 10" || math.Abs(c.Lost-0.12) > 0.001 || math.Abs(r.PathSeconds-r.Seconds) > 1e-9 {
		t.Errorf("%+v, a path of %v s in %v", r.Chains, r.PathSeconds, r.Seconds)
	}
	for _, share := range r.CriticalPath {
		if math.Abs(share.Seconds-0.02) > 0.0001 {
			t.Errorf("%+v", r.CriticalPath)
		}
	}
	messages, found := r.Detail(tr, 1, 2)
	if len(messages) != 20 || len(found) != 20 || fmt.Sprint(messages[:2]) != "[{0 1 2000000 2001000 0 0} {1 2 4000000 4001000 0 0}]" || found[1].Cause != 3 {
		t.Errorf("%v\n%v", messages, found)
	}
}

func TestAllWaitingHasACause(t *testing.T) {
	spec := synth.Spec{Patterns: synth.Patterns, Ranks: 300, Seed: 3, Events: 90 * 300 * 5}
	r, want := synthetic(t, spec), synth.Expect(spec)
	for _, w := range r.Waits {
		if simulated := map[string]float64{"late_sender": want.LateSender, "collective": want.Collective}[w.Kind]; math.Abs(w.Lost-simulated) > 1e-3*r.Lost {
			t.Errorf("%+v, want %v s", w, simulated)
		}
	}
	var caused, suffered, byPhase float64
	for _, rank := range r.Profile.Ranks {
		caused, suffered = caused+rank.Caused, suffered+rank.Lost
	}
	for _, phase := range r.Phases {
		byPhase += phase.Lost
	}
	for _, sum := range []float64{caused, suffered, byPhase} {
		if math.Abs(sum/r.Lost-1) > 1e-4 {
			t.Errorf("%v s lost: %v caused, %v by rank, %v by phase", r.Lost, caused, suffered, byPhase)
		}
	}
}

func TestCallsThatDoNotFitTogether(t *testing.T) {
	functions := []string{"Send", "Recv", "Waitall", "Test", "Probe", "Barrier", "Bcast", "Reduce", "Scan", "Comm_split", "Finalize"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newScript(2 + random.IntN(4))
		for range 600 {
			ops := make([]trace.Op, random.IntN(3))
			for i := range ops {
				ops[i] = op(trace.OpKind(random.IntN(int(trace.Slept)+1)), random.Int32N(int32(s.ranks)+1)-1, random.Uint64N(3))
				ops[i].Comm, ops[i].Bytes = random.Int32N(3)-1, random.Uint64()
			}
			start := float64(random.IntN(500))
			s.call(random.IntN(s.ranks), functions[random.IntN(len(functions))], start, start+float64(random.IntN(20)), ops...)
		}
		tr := s.trace()
		r, caused := report.Analyze(tr), 0.0
		for _, rank := range r.Profile.Ranks {
			caused += rank.Caused
		}
		_, found := r.Detail(tr, 0, s.ranks)
		if _, err := json.Marshal(r); err != nil || math.Abs(caused-r.Lost) > 1e-6 || r.Lost > r.Seconds*float64(s.ranks) || len(found) < len(r.Waits) {
			t.Errorf("seed %d: %v; %v s lost, %v caused, in %d waits", seed, err, r.Lost, caused, len(found))
		}
	}
}

func TestLoadsThatWaverBetweenTwoPatternsAreOnePhase(t *testing.T) {
	r := barriers(4, func(rank, i int) (float64, float64) {
		load := [2][4]float64{{10, 8, 4, 1}, {10, 9.5, 3, 1}}[i/20][rank]
		return load, load
	})
	if len(r.Phases) != 1 {
		t.Errorf("%+v", r.Phases)
	}
}

// pairs adds ten steps in which ranks 0 and 1 exchange messages, and so do 2 and 3, and then a barrier. Rank 1 is slow.
func (s *script) pairs(from float64) (end float64) {
	now := []float64{from, from, from, from}
	for range 10 {
		sent := []float64{now[0] + 20, now[1] + 70, now[2] + 20, now[3] + 20}
		for rank := range int32(4) {
			now[rank] = max(sent[rank], sent[rank^1]) + 0.001
			s.call(int(rank), "Sendrecv", sent[rank], now[rank], send(rank^1), receive(rank^1))
		}
	}
	return s.collective("Barrier", now...)
}

func TestRanksAtTheirOwnPace(t *testing.T) {
	s := newScript(4)
	s.pairs(0)
	if r := report.Analyze(s.trace()); fmt.Sprint(patterns(r), r.LateRanks) != "[irregular] [1]" || math.Abs(r.Late[0].Lost-1.5) > 0.01 {
		t.Errorf("%+v, %+v", r.Phases, r.Late)
	}
}

func TestEachLoopIsJudgedByItself(t *testing.T) {
	s, now := newScript(4), 0.0
	for range 10 {
		now = s.collective("Allreduce", now+10, now+20, now+30, now+40)
		now = s.collective("Allgather", now+40, now+30, now+20, now+10)
	}
	s.pairs(now)
	if r := report.Analyze(s.trace()); fmt.Sprint(patterns(r), r.LateRanks) != "[irregular irregular] [1]" || math.Abs(r.Phases[0].End-0.8) > 0.05 {
		t.Errorf("%+v", r.Phases)
	}
}

func TestADeadlockIsListedApart(t *testing.T) {
	s := newScript(3)
	s.collective("Barrier", 1, 2, 3)
	for rank, function := range []string{"MPI_Recv", "MPI_Barrier", "MPI_Recv"} {
		s.AddUnfinished(rank, trace.Call{Start: 4 * ms, End: 1004 * ms, Function: s.Function(function)})
	}
	r := report.Analyze(s.trace())
	if u := r.Unfinished[0]; fmt.Sprint(u.Function, u.Ranks, u.Seconds) != "MPI_Recv[0 2] 2" || r.Profile.Sites[0].Seconds > 0.01 {
		t.Errorf("%+v, %+v", r.Unfinished, r.Profile.Sites)
	}
}

func TestAFullPipelineIsNotSerial(t *testing.T) {
	s := newScript(4)
	for item := range 100 {
		for rank := range int32(4) {
			at := 10 * float64(item+int(rank))
			if rank > 0 {
				s.call(int(rank), "Recv", at, at+0.001, receive(rank-1))
			}
			if rank < 3 {
				s.call(int(rank), "Send", at+9.99, at+9.99, send(rank+1))
			}
		}
	}
	if r := report.Analyze(s.trace()); slices.Contains(patterns(r), "serial") {
		t.Errorf("%+v", r.Phases)
	}
}

func TestRandomWorkIsOnePhase(t *testing.T) {
	for seed := range uint64(10) {
		if r := synthetic(t, synth.Spec{Patterns: []string{"irregular"}, Ranks: 4, Seed: seed}); fmt.Sprint(patterns(r), r.LateRanks) != "[irregular] []" {
			t.Errorf("seed %d: %+v", seed, r.Phases)
		}
	}
}

func TestABalancedRunHasNoDelays(t *testing.T) {
	if r := synthetic(t, synth.Spec{Patterns: []string{"balanced"}, Ranks: 20}); len(r.Delays) > 0 || !r.IsBalanced() {
		t.Errorf("%+v, %+v", r.Phases, r.Delays)
	}
}

func TestLateRanksAmongMoreThanAreSampled(t *testing.T) {
	const ranks = 17000
	s, now := newScript(ranks), 0.0
	for range 6 {
		starts := slices.Repeat([]float64{now + 2}, ranks)
		starts[42], starts[16001] = now+8, now+7
		now = s.collective("Barrier", starts...)
	}
	if r := report.Analyze(s.trace()); !slices.Equal(r.LateRanks, []int{42, 16001}) || len(r.Profile.Ranks) != report.MostListed || len(r.Notes) != 1 {
		t.Errorf("%+v, notes %q", r.Phases, r.Notes)
	}
}
