package animate

import (
	"image"
	"image/color"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
)

// A Player draws the frames of one view. Going forward costs only the calls that have ended since the last
// frame. It is not safe for concurrent use.
type Player struct {
	layout
	trace       *trace.Trace
	view        View
	played      trace.Window
	filter      *Filter
	colours     []color.NRGBA // by function
	paleColours []color.NRGBA // of the calls that fade
	streams     []*trace.Stream
	firstOf     []int // the first of streams for each column, and their end
	backdrop    *backdrop
	frame       *sheet
	findings    *Findings // may be nil
	detail      *detail   // of the ranks shown; may be nil
	detailed    *Findings // those that detail is from

	state           state
	rising          []int32  // for each cell, the function of a call that is in progress there
	risingRows      []rowSet // for each column, the cells of rising that count
	checkpoints     []state  // in the order of time
	mostCheckpoints int
}

// NewPlayer prepares to draw a view of t.
func NewPlayer(t *trace.Trace, v View) (*Player, error) {
	if err := v.Check(t); err != nil {
		return nil, err
	}
	p := &Player{layout: newLayout(t, v), view: v}
	p.bind(t)
	keys := Legend(t)
	p.colours = coloursOf(keys)
	for _, colour := range p.colours {
		p.paleColours = append(p.paleColours, mix(colour, white, 0.3))
	}
	keys = slices.DeleteFunc(keys, func(key Key) bool { return !p.filter.functions[key.index] })
	p.backdrop = newBackdrop(t, &p.layout, image.Pt(v.Width, v.Height), keys)
	p.state = state{
		cells: make([]cell, p.columns*p.rows), tallies: make([]tally, p.columns),
		heads: make([]head, len(p.streams)), next: make([]trace.Position, len(p.streams)),
	}
	p.rising, p.risingRows = make([]int32, len(p.state.cells)), make([]rowSet, p.columns)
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
	return p, nil
}

// Plot is the part of the picture that holds the particles.
func (p *Player) Plot() image.Rectangle { return p.plot }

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
	const most, budget, callsBetween = 7, 256 << 20, 2 << 20
	calls := 0
	for _, s := range p.streams {
		calls += s.Len()
	}
	p.mostCheckpoints = min(most, budget/p.state.bytes(), calls/callsBetween)
}

func (p *Player) nextCheckpoint() int64 {
	w := p.played
	return max(w.From+(w.To-w.From)/int64(p.mostCheckpoints+1)*int64(len(p.checkpoints)+1), p.state.now)
}
