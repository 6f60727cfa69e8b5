package animate

import (
	"image"
	"image/color"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
)

// A Player draws the frames of one view. Going forward costs only the calls that have ended since the last
// frame. It is not safe for concurrent use.
type Player struct {
	layout
	trace    *trace.Trace
	view     View
	played   trace.Window
	filter   *Filter
	colours  []color.NRGBA // by function
	streams  []*trace.Stream
	firstOf  []int // the first of streams for each column, and their end
	backdrop *backdrop
	picture  *image.NRGBA
	canvas   *annotate.Canvas

	state           state
	checkpoints     []state // in the order of time
	mostCheckpoints int
}

// state is all that the calls up to a time have left.
type state struct {
	now     int64
	cells   []cell // by column, then row
	densest [][2]uint64
	heads   []head
}

// A cell sums the calls that stopped in it. Its sums are integers, so the order of adding does not matter.
type cell struct {
	count            uint64
	red, green, blue uint64
	lastEnd          int64
	lastFunction     int32
}

// A head is a stream's first call that has not ended yet, if pending.
type head struct {
	trace.Cursor
	pending bool
}

// NewPlayer prepares to draw a view of t.
func NewPlayer(t *trace.Trace, v View) (*Player, error) {
	if err := v.Check(t); err != nil {
		return nil, err
	}
	p := &Player{layout: newLayout(t, v), view: v, colours: make([]color.NRGBA, len(t.Functions))}
	p.bind(t)
	keys := Legend(t)
	for _, key := range keys {
		p.colours[key.index] = key.Colour
	}
	keys = slices.DeleteFunc(keys, func(key Key) bool { return !p.filter.functions[key.index] })
	p.backdrop = newBackdrop(t, &p.layout, image.Pt(v.Width, v.Height), keys)
	p.state = state{cells: make([]cell, p.columns*p.rows), densest: make([][2]uint64, p.columns), heads: make([]head, len(p.streams))}
	p.rewind()
	return p, nil
}

func (p *Player) bind(t *trace.Trace) {
	lo, hi := t.StreamRange(p.firstRank, p.endRank)
	p.trace, p.filter, p.streams, p.firstOf = t, p.view.Filter(t), t.Streams[lo:hi], p.firstOf[:0]
	p.played = p.view.Played(t)
	for column := range p.columns {
		first, _ := t.StreamRange(p.ranksOf(column))
		p.firstOf = append(p.firstOf, first-lo)
	}
	p.firstOf = append(p.firstOf, hi-lo)
}

// Follow returns a player of what the recording's folder holds later: this one, unless the picture must change.
func (p *Player) Follow(t *trace.Trace) (*Player, error) {
	old := p.trace
	lowest, highest := p.view.ages(t)
	if t.Run != old.Run || t.Origin != old.Origin || t.Growing != old.Growing || t.Ranks != old.Ranks || len(t.Streams) != len(old.Streams) ||
		statusOf(t) != statusOf(old) || len(t.Functions) != len(old.Functions) || lowest != p.bands[0].lowest || highest != p.bands[len(p.bands)-1].highest {
		return NewPlayer(t, p.view)
	}
	p.bind(t)
	for _, s := range append([]state{p.state}, p.checkpoints...) {
		for i := range s.heads {
			h := &s.heads[i]
			call := h.Call
			h.Cursor = p.streams[i].Resume(h.Position())
			h.Call = call
		}
	}
	return p, nil
}

// Plot is the part of the picture that holds the particles.
func (p *Player) Plot() image.Rectangle { return p.plot }

func (p *Player) cellsOf(column int) []cell { return p.state.cells[column*p.rows:][:p.rows] }

func (p *Player) rewind() {
	p.state.now = p.view.From
	clear(p.state.cells)
	clear(p.state.densest)
	trace.Parallel(len(p.streams), func(i int) { p.state.heads[i] = head{Cursor: p.streams[i].At(p.view.From)} })
}

func (s *state) copyFrom(other *state) {
	*s = state{other.now, append(s.cells[:0], other.cells...), append(s.densest[:0], other.densest...), append(s.heads[:0], other.heads...)}
}

// seek goes to a time from the nearest state before it.
func (p *Player) seek(now int64) {
	now = max(now, p.view.From)
	before := 0
	for before < len(p.checkpoints) && p.checkpoints[before].now <= now {
		before++
	}
	switch {
	case before > 0 && (now < p.state.now || p.checkpoints[before-1].now > p.state.now):
		p.state.copyFrom(&p.checkpoints[before-1])
	case now < p.state.now:
		p.rewind()
	}
	for len(p.checkpoints) < p.mostCheckpoints && p.nextCheckpoint() <= now {
		p.advance(p.nextCheckpoint())
		p.checkpoints = append(p.checkpoints, state{})
		p.checkpoints[len(p.checkpoints)-1].copyFrom(&p.state)
	}
	p.advance(now)
}

// KeepCheckpoints makes going back in time quick, for some memory.
func (p *Player) KeepCheckpoints() {
	const most, cellBudget, callsBetween = 7, 4 << 20, 2 << 20
	calls := 0
	for _, s := range p.streams {
		calls += s.Len()
	}
	p.mostCheckpoints = min(most, cellBudget/len(p.state.cells), calls/callsBetween)
}

func (p *Player) nextCheckpoint() int64 {
	w := p.played
	return max(w.From+(w.To-w.From)/int64(p.mostCheckpoints+1)*int64(len(p.checkpoints)+1), p.state.now)
}

func (p *Player) advance(now int64) {
	p.state.now = now
	p.eachColumn(func(column int) {
		cells, densest := p.cellsOf(column), p.state.densest[column]
		for i := p.firstOf[column]; i < p.firstOf[column+1]; i++ {
			h := &p.state.heads[i]
			for h.pending = h.pending || h.Next(); h.pending && h.End <= now; h.pending = h.Next() {
				if h.End >= p.view.From && p.filter.Keeps(h.Call) {
					row := p.row(h.Duration(), h.Duration())
					band := p.bandOf(row)
					densest[band] = max(densest[band], cells[row].add(h.Call, p.colours[h.Function]))
				}
			}
		}
		p.state.densest[column] = densest
	})
}

func (c *cell) add(call trace.Call, colour color.NRGBA) (count uint64) {
	c.count, c.red, c.green, c.blue = c.count+1, c.red+uint64(colour.R), c.green+uint64(colour.G), c.blue+uint64(colour.B)
	if call.End > c.lastEnd || call.End == c.lastEnd && call.Function > c.lastFunction {
		c.lastEnd, c.lastFunction = call.End, call.Function
	}
	return c.count
}

// eachRising visits a column's calls that are in progress.
func (p *Player) eachRising(column int, visit func(s *trace.Stream, c trace.Call, row int)) {
	for i := p.firstOf[column]; i < p.firstOf[column+1]; i++ {
		call, ok := p.state.heads[i].Call, p.state.heads[i].pending
		if !ok {
			call, ok = p.streams[i].Unfinished()
		}
		if ok && call.Start <= p.state.now && p.filter.Keeps(call) {
			visit(p.streams[i], call, p.row(p.state.now-call.Start, call.Duration()))
		}
	}
}
