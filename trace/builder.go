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
	var scanners []*scanner
	var encoders []*encoder
	unfinished := map[*encoder]Call{}
	for _, rank := range slices.Sorted(maps.Keys(b.lanes)) {
		b.lanes[rank].placeUnfinished(unfinished)
		for lane, e := range b.lanes[rank].all {
			s := newScanner(rank, lane, ranks)
			s.Host, s.clock.offset = host[rank], e.base
			scanners, encoders = append(scanners, s), append(encoders, e)
		}
	}
	whole := make([]bool, len(scanners))
	Parallel(len(scanners), func(i int) { whole[i] = scanners[i].scan(encoders[i].data) })

	t := &Trace{Format: format, Ranks: ranks}
	var used Catalog
	var damaged []int
	for i, s := range scanners {
		stream, e := s.snapshot(&used), encoders[i]
		if c, ok := unfinished[e]; ok && whole[i] {
			stream.open, stream.alive = &Call{Start: c.Start - e.base, Function: used.Function(b.Functions[c.Function])}, c.End-e.base
			if c.Site != NoSite {
				stream.open.Site = used.Site(b.Sites[c.Site])
			}
		}
		t.Streams = append(t.Streams, stream)
		if !whole[i] {
			damaged = append(damaged, s.Rank)
		}
	}
	if damaged != nil {
		t.Problemf("%s: a call has an impossible time or peer, and the calls after it are missing", NameRanks(slices.Compact(damaged)))
	}
	used.Site(Site{})
	t.Names = used.Names
	t.setOrigin()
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
