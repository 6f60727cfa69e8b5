package animate

import (
	"image/color"
	"math"
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/oriel-hpc/oriel/trace"
)

// state is all that the calls up to a time have left.
type state struct {
	now     int64
	cells   []cell  // by column, then row
	tallies []tally // by column
	// Every frame reads the head of every stream, so heads hold no more than that needs.
	heads []head
	next  []trace.Position // after each head
	// snapshot is the trace that the heads were read from. In a later one, a stream that had run out may go on.
	snapshot *trace.Trace
}

// A cell sums the calls that stopped in it. Its sums are integers, so the order of adding does not matter.
type cell struct {
	count            uint64
	red, green, blue uint64
	lastEnd          int64
	lastFunction     int32
}

// A tally sums up the cells of a column.
type tally struct {
	densest  [2]uint64 // by band
	occupied rowSet
}

// A head is a stream's first call that has not ended yet.
type head struct {
	start, end int64 // end is never if the call has not returned, or there is none
	function   int32 // or hidden
}

const (
	never  = math.MaxInt64
	hidden = -1
)

// A rowSet lets a frame pass over the empty cells of a column, which are most.
type rowSet [mostRows / 64]uint64

func (s *rowSet) add(row int)      { s[row/64] |= 1 << (row % 64) }
func (s *rowSet) has(row int) bool { return s[row/64]&(1<<(row%64)) != 0 }

func (s *rowSet) all(yield func(row int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

func (s *state) copyFrom(other *state) {
	*s = state{
		other.now, append(s.cells[:0], other.cells...), append(s.tallies[:0], other.tallies...),
		append(s.heads[:0], other.heads...), append(s.next[:0], other.next...), other.snapshot,
	}
}

func (s *state) bytes() int {
	return len(s.cells)*int(unsafe.Sizeof(cell{})) + len(s.heads)*int(unsafe.Sizeof(head{})+unsafe.Sizeof(trace.Position{}))
}

func (p *Player) cellsOf(column int) []cell { return p.state.cells[column*p.rows:][:p.rows] }

func (p *Player) rewind() {
	p.state.now, p.state.snapshot = p.view.From, nil
	clear(p.state.cells)
	clear(p.state.tallies)
	p.eachColumn(func(column int) {
		for i := p.firstOf[column]; i < p.firstOf[column+1]; i++ {
			p.state.heads[i], p.state.next[i] = head{end: never}, trace.Position{}
			if p.view.From > 0 {
				cursor := p.streams[i].At(p.view.From)
				p.state.next[i] = cursor.Position()
			}
		}
	})
}

// advance adds the calls that have ended by now to the history, and finds those that are in progress.
func (p *Player) advance(now int64) {
	isNewSnapshot := p.state.snapshot != p.trace
	p.state.now, p.state.snapshot = now, p.trace
	p.eachColumn(func(column int) {
		rising, risingRows := p.rising[column*p.rows:][:p.rows], rowSet{}
		const batch = 64
		for first := p.firstOf[column]; first < p.firstOf[column+1]; first += batch {
			heads := p.state.heads[first:min(first+batch, p.firstOf[column+1])]
			due := make([]int, 0, batch)
			for i := range heads {
				if end := heads[i].end; end <= now || isNewSnapshot && end == never {
					due = append(due, first+i)
				}
			}
			p.catchUpAll(column, due)
			for i := range heads {
				if row, ok := p.risesAt(&heads[i]); ok {
					rising[row] = heads[i].function
					risingRows.add(row)
				}
			}
		}
		p.risingRows[column] = risingRows
	})
}

// risesAt returns the row of a head that is in progress and shown.
func (p *Player) risesAt(h *head) (row int, ok bool) {
	if h.start > p.state.now || h.function == hidden {
		return 0, false
	}
	return p.row(p.state.now-h.start, min(h.end, p.trace.Duration)-h.start), true
}

// catchUpAll fetches the records of all streams before it decodes any. With a million streams, waiting for memory is most of the cost.
func (p *Player) catchUpAll(column int, streams []int) {
	var touched byte
	for _, i := range streams {
		touched += p.streams[i].Touch(p.state.next[i])
	}
	runtime.KeepAlive(touched)
	for _, i := range streams {
		p.catchUp(column, i)
	}
}

// catchUp moves the head of one stream past now.
func (p *Player) catchUp(column, stream int) {
	cells, tally, h := p.cellsOf(column), &p.state.tallies[column], p.state.heads[stream]
	cursor := p.streams[stream].Resume(p.state.next[stream])
	for {
		if h.end != never && h.function != hidden && h.end >= p.view.From {
			row := p.row(h.end-h.start, h.end-h.start)
			densest := &tally.densest[p.bandOf(row)]
			*densest = max(*densest, cells[row].add(h, p.colours[h.function]))
			tally.occupied.add(row)
		}
		if !cursor.Next() {
			h = p.unfinished(p.streams[stream])
			break
		}
		if h = p.headOf(&cursor.Call); h.end > p.state.now {
			break
		}
	}
	p.state.heads[stream], p.state.next[stream] = h, cursor.Position()
}

func (p *Player) headOf(c *trace.Call) head {
	if !p.filter.Keeps(c) {
		return head{c.Start, c.End, hidden}
	}
	return head{c.Start, c.End, c.Function}
}

func (p *Player) unfinished(s *trace.Stream) head {
	h := head{function: hidden}
	if call, ok := s.Unfinished(); ok {
		h = p.headOf(&call)
	}
	h.end = never
	return h
}

func (c *cell) add(call head, colour color.NRGBA) (count uint64) {
	c.count, c.red, c.green, c.blue = c.count+1, c.red+uint64(colour.R), c.green+uint64(colour.G), c.blue+uint64(colour.B)
	if call.end > c.lastEnd || call.end == c.lastEnd && call.function > c.lastFunction {
		c.lastEnd, c.lastFunction = call.end, call.function
	}
	return c.count
}
