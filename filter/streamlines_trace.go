package filter

import (
	"cmp"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is an executor's share of one round of tracing.

// tracing is what the executors are told in a round.
type tracing struct {
	Space        data.Space // whose first three fields are the vector
	Mail         data.Mail
	Round        int
	Seeds        []geom.Vec // only the first round is sent them
	Length, Step float64
	Direction    Direction
}

// progress counts what has become of lines.
type progress struct {
	Posted, Endless     int
	Missed, FirstMissed int // seeds that are outside the data
}

func (a progress) plus(b progress) progress {
	if a.Missed == 0 || b.Missed > 0 && b.FirstMissed < a.FirstMissed {
		a.FirstMissed = b.FirstMissed
	}
	return progress{a.Posted + b.Posted, a.Endless + b.Endless, a.Missed + b.Missed, a.FirstMissed}
}

// linePost carries walkers, labelled inFlight, and strands, labelled with the bundle that their lines belong to.
var linePost = data.NewPost[int]("filter.lines")

const inFlight = -1

// tracer is a round on one executor.
type tracer struct {
	tracing
	ctx   *promise.Context
	part  data.Part
	homes data.Homes

	mu       sync.Mutex
	progress progress
	strands  map[int][]float32 // by bundle
	held     int               // the numbers in those
}

var traceRound = data.NewReduction("filter.trace", func(ctx *promise.Context, part data.Part, round tracing) (_ progress, err error) {
	t := &tracer{tracing: round, ctx: ctx, part: part, strands: map[int][]float32{}}
	if t.homes, err = t.Space.Open(ctx, part); err != nil {
		return t.progress, err
	}
	walkers, err := t.arrivals()
	leaving := map[int][]walker{}
	for len(walkers) > 0 && err == nil {
		if err = t.advance(walkers); err != nil {
			break
		}
		walkers = slices.DeleteFunc(walkers, func(w walker) bool {
			if w.stage == finished {
				return true
			}
			to := t.homes.PartOf(w.next.At)
			if to != part.Index {
				leaving[to] = append(leaving[to], w)
			}
			return to != part.Index
		})
	}
	for to, some := range leaving {
		t.progress.Posted, err = t.progress.Posted+len(some), cmp.Or(err, linePost.Send(ctx, t.Mail, part, to, inFlight, data.Bytes(some)))
	}
	return t.progress, cmp.Or(err, t.post(t.strands))
}, progress.plus)

// arrivals returns the walkers that begin the round here.
func (t *tracer) arrivals() (walkers []walker, err error) {
	for seed, at := range t.Seeds {
		switch home := t.homes.PartOf(at); {
		case home < 0 && t.part.Index == 0:
			t.progress = t.progress.plus(progress{Missed: 1, FirstMissed: seed})
		case home == t.part.Index:
			for _, sign := range map[Direction][]float64{Forward: {1}, Backward: {-1}, Both: {1, -1}}[t.Direction] {
				walkers = append(walkers, walker{seed: int32(seed), sign: sign, next: data.Place{At: at, Near: -1}})
			}
		}
	}
	letters := linePost.Take(t.Mail, t.part, func(label int) bool { return label == inFlight })
	defer data.Free(letters)
	for _, letter := range letters {
		err = cmp.Or(err, data.Read(letter, func(some []walker) error {
			walkers = append(walkers, some...)
			return nil
		}))
	}
	return walkers, err
}

// advance takes each walker as far as the patch that it is in reaches.
func (t *tracer) advance(walkers []walker) error {
	const perItem = 256
	all := make([]int32, len(walkers))
	for i := range all {
		all[i] = int32(i)
	}
	return t.homes.Visit(t.ctx, all, perItem, func(i int32) geom.Vec { return walkers[i].next.At }, func(s data.Sampler, items []int32) error {
		g := gangs.Get()
		defer gangs.Put(g)
		return g.run(t, s, walkers, items)
	})
}

// take adds what a walker has done in one patch: how it ended, and its strand, which begins with room for a head.
// Short strands are gathered into longer letters.
func (t *tracer) take(w *walker, strand []float32) error {
	const long, mostHeld = 1 << 10, 1 << 20
	count, bundle := (len(strand)-headLength)/recordLength(t.Space.Fields), int(w.seed)/linesPerBundle
	strandHead{seed: w.seed, backward: w.sign < 0, first: w.points - int32(count), count: int32(count)}.put(strand)
	var full map[int][]float32
	t.mu.Lock()
	switch {
	case w.points > mostSteps:
		t.progress.Endless++
	case w.missed && (w.sign > 0 || t.Direction == Backward):
		t.progress = t.progress.plus(progress{Missed: 1, FirstMissed: int(w.seed)})
	}
	if len(strand) >= long {
		full = map[int][]float32{bundle: strand}
	} else if count > 0 {
		if t.strands[bundle], t.held = append(t.strands[bundle], strand...), t.held+len(strand); t.held > mostHeld {
			full, t.strands, t.held = t.strands, map[int][]float32{}, 0
		}
	}
	t.mu.Unlock()
	return t.post(full)
}

func (t *tracer) post(strands map[int][]float32) error {
	for bundle, numbers := range strands {
		if err := linePost.Send(t.ctx, t.Mail, t.part, bundle%t.part.Of, bundle, data.Bytes(numbers)); err != nil {
			return err
		}
	}
	return nil
}

// recordLength returns how many numbers a point of a strand has: its place, its distance, its time, and each field's value.
func recordLength(fields []dataset.Field) int { return recordValues + len(fields) }

const recordDistance, recordTime, recordValues = 3, 4, 5
