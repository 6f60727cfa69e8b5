package trace

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// alignSample is how many calls of each rank AlignClocks looks at in all. It bounds time and memory.
const alignSample = 2_000_000

// AlignClocks shifts whole ranks if messages arrive before they were sent, as they do when the tool that
// recorded the trace left the ranks' clocks apart. Nothing else may use the trace meanwhile.
func (t *Trace) AlignClocks() {
	e := t.gatherEvidence()
	shift := make([]int64, t.Ranks)
	before := e.violations(shift)
	if before == 0 {
		return
	}
	e.matchCollectiveEnds(shift)
	e.restoreCausality(shift)
	after := e.violations(shift)
	if after >= before {
		return
	}
	for _, s := range t.Streams {
		s.clock.offset += shift[s.Rank]
	}
	t.setOrigin()
	t.Notes = append(t.Notes, fmt.Sprintf("the ranks' clocks disagreed, and were shifted by up to %v; impossible orders of events: %d before, %d after",
		time.Duration(slices.Max(shift)-slices.Min(shift)).Round(time.Microsecond), before, after))
}

// A moment is a call of one rank.
type moment struct {
	rank       int
	start, end int64
}

// evidence is sets of calls none of which can end before another has started.
type evidence struct {
	messages    [][2]moment // here only the receive, which is second, depends on the send
	collectives [][]moment
}

func (t *Trace) gatherEvidence() evidence {
	type channel struct {
		from, to, comm int32
		tag            uint32
	}
	sends, receives := map[channel][]moment{}, map[channel][]moment{}
	instances := map[[2]int32][]moment{}
	for _, s := range t.Streams {
		if !t.communicatesAlone(s) {
			continue
		}
		rank, left, seen := int32(s.Rank), max(alignSample/t.Ranks, 100), map[int32]int32{}
		for call, ops := range s.Calls(0) {
			m := moment{s.Rank, call.Start, call.End}
			for _, op := range ops {
				switch {
				case op.Kind == Send:
					c := channel{rank, op.Peer, op.Comm, op.Tag}
					sends[c] = append(sends[c], m)
				case op.Kind == Receive:
					c := channel{op.Peer, rank, op.Comm, op.Tag}
					receives[c] = append(receives[c], m)
				case op.Kind == Collective && op.Comm != None && synchronizes(t.Functions[call.Function]):
					id := [2]int32{op.Comm, seen[op.Comm]}
					instances[id] = append(instances[id], m)
					seen[op.Comm]++
				}
			}
			if left--; left == 0 {
				break
			}
		}
	}
	var e evidence
	for c, sent := range sends {
		for i, received := range receives[c][:min(len(sent), len(receives[c]))] {
			e.messages = append(e.messages, [2]moment{sent[i], received})
		}
	}
	for id, members := range instances {
		// OTF2 has one MPI_COMM_SELF, of no members, for all ranks.
		if len(members) <= t.Comms[id[0]].Members.Len() {
			e.collectives = append(e.collectives, members)
		}
	}
	return e
}

// communicatesAlone tells whether no other thread of the rank starts messages or collectives, which would leave their order open.
func (t *Trace) communicatesAlone(s *Stream) bool {
	return !slices.ContainsFunc(t.StreamsOf(s.Rank), func(other *Stream) bool {
		return other != s && (other.Has(Send) || other.Has(Collective))
	})
}

// synchronizes tells whether no member of the communicator can leave the function before all have entered it.
func synchronizes(function string) bool {
	return slices.Contains([]string{"MPI_Barrier", "MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall"}, function)
}

// eachOrder calls visit with every rank whose call cannot end before some time, and by how much it does.
func (e *evidence) eachOrder(shift []int64, visit func(rank int, early int64)) {
	for _, m := range e.messages {
		visit(m[1].rank, m[0].start+shift[m[0].rank]-m[1].end-shift[m[1].rank])
	}
	for _, members := range e.collectives {
		lastStart := int64(math.MinInt64)
		for _, m := range members {
			lastStart = max(lastStart, m.start+shift[m.rank])
		}
		for _, m := range members {
			visit(m.rank, lastStart-m.end-shift[m.rank])
		}
	}
}

func (e *evidence) violations(shift []int64) (n int) {
	e.eachOrder(shift, func(_ int, early int64) {
		if early > 0 {
			n++
		}
	})
	return n
}

// matchCollectiveEnds makes a first guess: the members of the widest collectives leave them together.
func (e *evidence) matchCollectiveEnds(shift []int64) {
	widest := 0
	for _, members := range e.collectives {
		widest = max(widest, len(members))
	}
	guesses := make([][]int64, len(shift))
	for _, members := range e.collectives {
		if len(members) == widest {
			for _, m := range members {
				guesses[m.rank] = append(guesses[m.rank], members[0].end-m.end)
			}
		}
	}
	for rank, g := range guesses {
		if slices.Sort(g); len(g) > 0 {
			shift[rank] = g[len(g)/2]
		}
	}
}

// restoreCausality delays ranks until nothing ends too early. With drifting clocks no shifts achieve that,
// so it keeps the best of a bounded number of rounds.
func (e *evidence) restoreCausality(shift []int64) {
	const rounds = 32
	trial, fewest := slices.Clone(shift), e.violations(shift)
	for round := 0; round < rounds && fewest > 0; round++ {
		delay := make([]int64, len(trial))
		e.eachOrder(trial, func(rank int, early int64) { delay[rank] = max(delay[rank], early) })
		for rank := range trial {
			trial[rank] += delay[rank]
		}
		if n := e.violations(trial); n < fewest {
			fewest = n
			copy(shift, trial)
		}
	}
}
