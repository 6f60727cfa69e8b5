package trace

import (
	"container/heap"
	"maps"
	"slices"
)

// A Builder makes a Trace in memory, for readers of other formats.
type Builder struct {
	Catalog
	lanes map[int]*lanes
}

// Add appends a call to a rank. Calls that overlap go to separate streams, and as few as possible are used
// if they come in the order of their starts. Peers and members must be ranks of the finished trace.
func (b *Builder) Add(rank int, c Call, ops []Op) {
	b.lanesOf(rank).add(&b.Names, c, ops)
}

// AddUnfinished adds a call that had not returned by c.End. It lasts to the end of the trace.
func (b *Builder) AddUnfinished(rank int, c Call) {
	l := b.lanesOf(rank)
	l.unfinished = append(l.unfinished, c)
}

func (b *Builder) lanesOf(rank int) *lanes {
	if b.lanes[rank] == nil {
		if b.lanes == nil {
			b.lanes = map[int]*lanes{}
		}
		b.lanes[rank] = &lanes{rank: rank}
	}
	return b.lanes[rank]
}

// Finish returns the trace. host names each rank's host, and may be nil.
func (b *Builder) Finish(format string, ranks int, host map[int]string) *Trace {
	t := &Trace{Format: format, Ranks: ranks}
	var encoders []*encoder
	unfinished := map[*encoder]Call{}
	for _, rank := range slices.Sorted(maps.Keys(b.lanes)) {
		b.lanes[rank].placeUnfinished(unfinished)
		for lane, e := range b.lanes[rank].all {
			s := newStream(rank, lane, host[rank])
			if c, ok := unfinished[e]; ok {
				s.open, s.alive = &openCall{c.Start - e.base, uint32(e.function(&b.Names, c.Function, c.Site) - 1)}, c.End-e.base
			}
			s.clock.offset = e.base
			t.Streams, encoders = append(t.Streams, &s), append(encoders, e)
		}
	}
	scanners := scanInParallel(len(encoders), ranks, func(scanner *scanner, i int) {
		if s := t.Streams[i]; !scanner.scan(s, encoders[i].data) {
			s.state, s.open, s.alive = damaged, nil, 0
		}
	})
	losses := Losses{}
	for _, s := range t.Streams {
		if s.state == damaged {
			losses.Add("a call has an impossible time or peer, and the calls after it are missing", s.Rank)
		}
	}
	losses.Report(t)
	t.complete(&Catalog{}, &totals{}, scanners)
	return t
}

// lanes deals one rank's calls to streams.
type lanes struct {
	rank   int
	all    []*encoder
	others byLastEnd // all but the first

	unfinished []Call
}

// add prefers the first lane, then the one that has been free longest.
func (l *lanes) add(names *Names, c Call, ops []Op) {
	switch {
	case len(l.all) > 0 && l.all[0].accepts(c):
		l.all[0].add(names, c, ops)
	case len(l.others) > 0 && l.others[0].accepts(c):
		l.others[0].add(names, c, ops)
		heap.Fix(&l.others, 0)
	default:
		e := newEncoder(l.rank)
		e.add(names, c, ops)
		if l.all = append(l.all, e); len(l.all) > 1 {
			heap.Push(&l.others, e)
		}
	}
}

// placeUnfinished makes each unfinished call the last of a lane.
func (l *lanes) placeUnfinished(placed map[*encoder]Call) {
	lane := 0
	for _, c := range l.unfinished {
		for lane < len(l.all) && !l.all[lane].accepts(c) {
			lane++
		}
		if lane == len(l.all) {
			e := newEncoder(l.rank)
			e.base = c.Start
			l.all = append(l.all, e)
		}
		placed[l.all[lane]] = c
		lane++
	}
}

type byLastEnd []*encoder

func (h byLastEnd) Len() int           { return len(h) }
func (h byLastEnd) Less(i, j int) bool { return h[i].last < h[j].last }
func (h byLastEnd) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byLastEnd) Push(e any)        { *h = append(*h, e.(*encoder)) }
func (h *byLastEnd) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
