package synth

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/parallel"
)

// Times are in nanoseconds.
const (
	callsPerIteration = 3
	leastWork         = 1_000_000 // in an iteration
	leastLinkWork     = 20_000
	latency           = 2_000
	betweenCalls      = 100
	lateFactor        = 4
	allreduceCost     = 1.5 / 8 // of the work; with this much, a slanted phase is a straight line
	messageBytes      = 8192

	mostRanksOnNode = 128
	fewestNodes     = 16
)

// A machine simulates the ranks, so that no message arrives before it is sent. Its noise depends only on the seed, the
// iteration and the rank, so once an iteration has been planned each node can be written by itself.
type machine struct {
	Spec
	nodes, ranksOnNode int
	perPhase           int64 // iterations
	isLate             []bool
	work               float64 // the usual, in an iteration
}

func newMachine(spec Spec) *machine {
	m := &machine{Spec: spec, isLate: make([]bool, spec.Ranks), work: leastWork, ranksOnNode: min(max(spec.Ranks/fewestNodes, 1), mostRanksOnNode)}
	m.nodes = (spec.Ranks + m.ranksOnNode - 1) / m.ranksOnNode
	perRound := int64(callsPerIteration * spec.Ranks * len(spec.Patterns))
	m.perPhase = (spec.Events + perRound - 1) / perRound
	// Phases are to last equally long, and a chain of many ranks cannot be short.
	if slices.Contains(spec.Patterns, "serial") {
		m.work = max(leastWork, float64(spec.Ranks*leastLinkWork/2))
	}
	for _, rank := range spec.Late {
		m.isLate[rank] = true
	}
	return m
}

func (m *machine) ranksOf(node int) (first, end int) {
	return node * m.ranksOnNode, min((node+1)*m.ranksOnNode, m.Ranks)
}

// An iteration lasts until its MPI_Allreduce lets the ranks go. Times within it count from its start.
type iteration struct {
	number        int64
	pattern       string
	start, length int64
	incoming      []int64 // when the message to each node's first rank is sent
	waits         Waits
}

// batches yields the planned iterations, as many at a time as fit in some hundred megabytes, and whether they are the last.
func (m *machine) batches(yield func(batch []iteration, isLast bool) bool) {
	const mostCallsOnNode, mostIncoming, mostIterations = 4 << 20, 16 << 20, 1 << 16
	all := m.perPhase * int64(len(m.Patterns))
	size := int64(min(mostCallsOnNode/callsPerIteration/m.ranksOnNode, mostIncoming/m.nodes, mostIterations))
	for first, now := int64(0), int64(0); first < all; first += size {
		batch := make([]iteration, min(size, all-first))
		parallel.Each(len(batch), func(i int) { batch[i] = m.plan(first + int64(i)) })
		for i := range batch {
			batch[i].start, now = now, now+batch[i].length
		}
		if !yield(batch, first+size >= all) {
			return
		}
	}
}

func (m *machine) plan(number int64) iteration {
	it := iteration{number: number, pattern: m.Patterns[number/m.perPhase], incoming: make([]int64, m.nodes)}
	var last int64
	var arrivals, lateSenders float64
	// Rank 0 sends before it receives, in a chain too. So its turn is known once the ring has come round.
	incoming := m.turnOf(&it, 0, 0).send.start
	for i := 1; i <= m.Ranks; i++ {
		rank := i % m.Ranks
		if rank%m.ranksOnNode == 0 {
			it.incoming[rank/m.ranksOnNode] = incoming
		}
		t := m.turnOf(&it, rank, incoming)
		last, arrivals, lateSenders = max(last, t.arrival()), arrivals+float64(t.arrival()), lateSenders+float64(max(incoming-t.receive.start, 0))
		incoming = t.send.start
	}
	it.length = last + int64(allreduceCost*m.work)
	it.waits = Waits{lateSenders / 1e9, (float64(last)*float64(m.Ranks) - arrivals) / 1e9}
	return it
}

type span struct{ start, end int64 }

// A turn is one rank's messages in an iteration.
type turn struct{ send, receive span }

// arrival is when the rank enters MPI_Allreduce.
func (t turn) arrival() int64 { return max(t.send.end, t.receive.end) + betweenCalls }

// What a random number is drawn for.
const (
	forLoad = iota
	forWork
	forSend
	forReceive
	forAllreduce
	purposes
)

// turnOf is for a rank whose predecessor sends at the time incoming.
func (m *machine) turnOf(it *iteration, rank int, incoming int64) (t turn) {
	begin := m.leaving(it.number-1, rank) + betweenCalls
	work := m.work * m.load(it, rank) * m.jitter(0.01, it.number, rank, forWork)
	if m.isLate[rank] {
		work *= lateFactor
	}
	call := func(start, ready int64, purpose int) span {
		return span{start, max(start, ready) + int64(latency*m.jitter(0.5, it.number, rank, purpose))}
	}
	if it.pattern == "serial" && rank > 0 {
		t.receive = call(begin, incoming+latency, forReceive)
		t.send = call(t.receive.end+betweenCalls+int64(work), 0, forSend)
	} else {
		t.send = call(begin+int64(work), 0, forSend)
		t.receive = call(t.send.end+betweenCalls, incoming+latency, forReceive)
	}
	return t
}

// leaving is how long after the end of an iteration a rank's MPI_Allreduce returns.
func (m *machine) leaving(iteration int64, rank int) int64 {
	return int64(latency * m.jitter(0.5, iteration, rank, forAllreduce))
}

// load is a rank's work, as a multiple of the usual.
func (m *machine) load(it *iteration, rank int) float64 {
	switch place := float64(rank) / float64(m.Ranks-1); it.pattern {
	case "slanted": // so that the wait for the last rank grows by a factor for each rank: a line on a log scale
		return 2 - 1.5*math.Exp2(-3*place)
	case "serial":
		return 2 / float64(m.Ranks)
	case "groups":
		return 0.5 + 1.5*math.Round(place)
	case "irregular":
		return 0.1 + 1.9*m.random(it.number, rank, forLoad)
	}
	return 1
}

func (m *machine) jitter(size float64, iteration int64, rank, purpose int) float64 {
	return 1 + size*(m.random(iteration, rank, purpose)-0.5)
}

// random is from 0 to 1. It is SplitMix64, whose n-th number needs none of those before.
func (m *machine) random(iteration int64, rank, purpose int) float64 {
	x := m.Seed + uint64((iteration*int64(m.Ranks)+int64(rank))*purposes+int64(purpose))*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return float64((x^x>>31)>>11) / (1 << 53)
}
