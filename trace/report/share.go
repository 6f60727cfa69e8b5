package report

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/waits"
	"github.com/oriel-hpc/oriel/trace/work"
)

// A Team goes through a trace's calls for [Conduct]. Its members each have a [Share], and answer in the order of their ranks.
// It carries the letters of the latest Post to the shares that have their blocks, for Measure.
type Team interface {
	Post(context.Context, work.Deadlines) ([]Posted, error)
	Bursts(context.Context) ([][]work.Burst, error)
	Measure(context.Context, *Plan) ([]Measured, error)
}

// A Share is some of the [waits.Blocks] of a trace.
type Share struct {
	run        *waits.Run
	blocks     waits.Blocks
	first, end int // blocks
	threads    int
}

// NewShare returns the blocks [first, end) of a trace, which need have no other ranks' streams.
func NewShare(t *trace.Trace, first, end, threads int) *Share {
	return &Share{waits.NewRun(t), waits.BlocksOf(t.Ranks), first, end, threads}
}

// Posted is what a share finds in the first pass. It can be sent between ranks, as can a Plan and Measured.
type Posted struct {
	ranks    []rankTotals
	arrivals waits.Arrivals
}

type rankTotals struct {
	waits.Totals
	host string
}

// A Plan is what the second pass needs to know of the whole trace.
type Plan struct {
	deadlines work.Deadlines
	arrivals  waits.Arrivals
	bins      binning
	sample    []int
	linkShare float64 // how many waits may be kept for each call
}

// Measured is what a share finds in the second pass.
type Measured struct {
	blocks   []measuredBlock
	meetings waits.Meetings
}

type measuredBlock struct {
	ranks     []tally
	sites     []siteTally
	lostByBin []int64
	cells     [][]cell // of the ranks in the sample
	links     waits.Links
}

// eachBlock calls a worker of each thread with one block after another, counted from the share's first.
func (s *Share) eachBlock(ctx context.Context, newWorker func(*waits.Timeline) func(block, firstRank, endRank int)) error {
	const mostResident = 16 << 20 // calls
	var next, resident atomic.Int64
	var wg sync.WaitGroup
	for range min(s.threads, s.end-s.first) {
		wg.Go(func() {
			do := newWorker(s.run.NewTimeline())
			for i := int(next.Add(1)) - 1; i < s.end-s.first && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				first, end := s.blocks.First(s.first+i), s.blocks.First(s.first+i+1)
				if do(i, first, end); resident.Add(s.callsOf(first, end)) > mostResident {
					resident.Store(0)
					s.run.Evict()
				}
			}
		})
	}
	wg.Wait()
	return ctx.Err()
}

func (s *Share) callsOf(first, end int) (calls int64) {
	lo, hi := s.run.StreamRange(first, end)
	for _, stream := range s.run.Streams[lo:hi] {
		calls += int64(stream.Len())
	}
	return calls
}

// Post makes the first pass, and returns the letters for the second.
func (s *Share) Post(ctx context.Context, deadlines work.Deadlines) (Posted, []waits.Letter, error) {
	firstRank := s.blocks.First(s.first)
	p, letters := Posted{ranks: make([]rankTotals, s.blocks.First(s.end)-firstRank)}, make([][]waits.Letter, s.end-s.first)
	var mu sync.Mutex
	err := s.eachBlock(ctx, func(t *waits.Timeline) func(int, int, int) {
		outbox := waits.NewOutbox(s.blocks)
		lap := func() {
			outbox.Add(t)
			mu.Lock()
			defer mu.Unlock()
			p.arrivals.Add(t)
		}
		return func(block, first, end int) {
			for rank := first; rank < end; rank++ {
				t.Read(rank, deadlines, nil, lap)
				p.ranks[rank-firstRank].Totals = t.Totals
				if streams := s.run.StreamsOf(rank); len(streams) > 0 {
					p.ranks[rank-firstRank].host = streams[0].Host
				}
			}
			letters[block] = outbox.Take(s.first + block)
		}
	})
	return p, slices.Concat(letters...), err
}

// Bursts returns those of each rank, to find deadlines in.
func (s *Share) Bursts(ctx context.Context) ([][]work.Burst, error) {
	firstRank := s.blocks.First(s.first)
	all := make([][]work.Burst, s.blocks.First(s.end)-firstRank)
	return all, s.eachBlock(ctx, func(t *waits.Timeline) func(int, int, int) {
		return func(_, first, end int) {
			for rank := first; rank < end; rank++ {
				var log work.Log
				t.Read(rank, nil, func(v *waits.Visit) {
					if v.Main {
						log.Add(v.Before)
					}
				}, nil)
				all[rank-firstRank] = log.Bursts
			}
		}
	})
}

// Measure makes the second pass. It takes all the letters to the share's blocks, and clears that list.
func (s *Share) Measure(ctx context.Context, plan *Plan, letters []waits.Letter) (Measured, error) {
	m, mail := Measured{blocks: make([]measuredBlock, s.end-s.first)}, make([][]waits.Letter, s.end-s.first)
	for _, letter := range letters {
		mail[letter.To-s.first] = append(mail[letter.To-s.first], letter)
	}
	clear(letters)
	var mu sync.Mutex
	err := s.eachBlock(ctx, func(t *waits.Timeline) func(int, int, int) {
		w := &measurer{plan: plan, timeline: t, cells: newCellWriter(s.run, plan.bins), usage: newUsageWriter(s.run.Ranks), meetings: &m.meetings, meetingsMu: &mu}
		return func(block, first, end int) {
			w.inbox.Open(s.blocks, s.first+block, mail[block])
			mail[block] = nil
			w.measure(&m.blocks[block], first, end)
		}
	})
	return m, err
}

// A measurer is one thread of the second pass.
type measurer struct {
	plan       *Plan
	timeline   *waits.Timeline
	inbox      waits.Inbox
	found      []waits.Wait
	links      waits.Links
	cells      *cellWriter
	usage      *usageWriter
	meetings   *waits.Meetings // of all threads
	meetingsMu *sync.Mutex

	block   *measuredBlock
	sampled bool // the present rank is in the sample
}

func (w *measurer) measure(b *measuredBlock, first, end int) {
	w.block, b.ranks, b.lostByBin = b, make([]tally, 0, end-first), make([]int64, w.plan.bins.count())
	calls, visit, lap := int64(0), w.addCall, w.addLap
	nextSampled, _ := slices.BinarySearch(w.plan.sample, first)
	for rank := first; rank < end; rank++ {
		if w.sampled = nextSampled < len(w.plan.sample) && w.plan.sample[nextSampled] == rank; w.sampled {
			w.cells.begin()
		}
		w.links.BeginRank()
		w.timeline.Read(rank, w.plan.deadlines, visit, lap)
		b.ranks, calls = append(b.ranks, w.usage.endRank(rank)), calls+w.timeline.Calls
		if w.sampled {
			b.cells, nextSampled = append(b.cells, w.cells.end()), nextSampled+1
		}
	}
	b.sites, b.links = w.usage.take(), w.links.Take(int(float64(calls)*w.plan.linkShare))
}

func (w *measurer) addCall(v *waits.Visit) {
	if w.usage.addCall(v); w.sampled {
		w.cells.addCall(v)
	}
}

func (w *measurer) addLap() {
	w.found = w.timeline.AppendWaits(w.found[:0], &w.inbox, &w.plan.arrivals)
	w.links.Add(w.found)
	for i := range w.found {
		wait := &w.found[i]
		w.block.lostByBin[w.plan.bins.bin(wait.To)] += wait.Length()
		w.usage.addWait(wait)
	}
	w.meetingsMu.Lock()
	defer w.meetingsMu.Unlock()
	w.meetings.Add(w.timeline, w.found)
}

// alone is the team of one process that has the whole trace.
type alone struct {
	*Share
	letters []waits.Letter
}

func (a *alone) Post(ctx context.Context, deadlines work.Deadlines) ([]Posted, error) {
	posted, letters, err := a.Share.Post(ctx, deadlines)
	a.letters = letters
	return []Posted{posted}, err
}

func (a *alone) Measure(ctx context.Context, plan *Plan) ([]Measured, error) {
	measured, err := a.Share.Measure(ctx, plan, a.letters)
	return []Measured{measured}, err
}
