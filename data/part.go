package data

import (
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// Part is one executor's share of the work: Index is its place among the runtime's executors.
type Part struct{ Index, Of int }

// Cells returns the part's cells of a grid. Without cuts, all parts have about as many.
func (p Part) Cells(grid *geom.Grid, cuts []kd.Cut) geom.Extent {
	return kd.NewSplit(grid.Cells(), p.Of, cuts).Extent(p.Index)
}

// Points returns the points of a provider's grid that the part reads, or whose cells it reads. Ghost layers are included,
// and those that their derivatives need.
func (p Part) Points(grid dataset.Grid) dataset.Box { return p.pointsWithin(grid, dataset.MostReach) }

// PlainPoints is [Part.Points] for a grid that has no ghost flags, and of which no derivative will be asked.
func (p Part) PlainPoints(grid dataset.Grid) dataset.Box {
	return p.pointsWithin(grid, MostRings-1) // a block has one ring of a filter's ghosts by itself
}

func (p Part) pointsWithin(grid dataset.Grid, reach int) dataset.Box {
	cells := GridOf(grid, dataset.OnCells)
	stored := cells.Stored(p.Cells(&cells, nil))
	if stored.Count() == 0 {
		return dataset.Box{}
	}
	stored = stored.Grow(reach, reach).Intersect(geom.Extent{Max: cells.Cells()})
	for axis, points := range grid.Dims {
		stored.Max[axis] = min(stored.Max[axis]+1, points)
	}
	return stored
}

// Pieces returns, in order, the pieces of a provider's mesh or particles that the part reads.
func (p Part) Pieces(h *dataset.Header) (pieces []int) {
	for _, on := range []dataset.Association{dataset.OnPoints, dataset.OnCells} {
		for _, r := range runsOf(h, on, p.share(h, on, true), dataset.MaxPiece) {
			pieces = append(pieces, r.piece)
		}
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// span is some points or cells, counted through all the pieces of a data set.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// fraction returns the i-th of n nearly equal parts of a span.
func (s span) fraction(i, n int) span { return span{s.from + s.len()*i/n, s.from + s.len()*(i+1)/n} }

// runLength is the most points that are read at once, and is the size of a text file's pieces.
const runLength = 1 << 16

// share returns the points or cells that the part reads, in order.
func (p Part) share(h *dataset.Header, on dataset.Association, provided bool) []span {
	const mostStripes = 16
	all := span{0, h.Total().Of(on)}
	switch {
	case HasCells(h) && provided:
		return []span{p.wholePieces(h, on)}
	case HasCells(h) || provided:
		return []span{all.fraction(p.Index, p.Of)}
	}
	// Files often hold particles by where they are. Stripes give every part some of any region, so a close view of one
	// keeps all busy.
	stripes := make([]span, min(max(all.len()/(p.Of*runLength), 1), mostStripes))
	for i := range stripes {
		stripes[i] = all.fraction(i*p.Of+p.Index, len(stripes)*p.Of)
	}
	return stripes
}

// Share returns the cells of a mesh that the part reads, or the particles of a provider, counted through all the pieces.
func (p Part) Share(h *dataset.Header, provided bool) (from, to int) {
	if HasCells(h) {
		cells := p.share(h, dataset.OnCells, provided)[0]
		return cells.from, cells.to
	}
	points := p.share(h, dataset.OnPoints, true)[0]
	return points.from, points.to
}

// wholePieces returns the points or cells of the pieces that begin in the part's share, so that no two parts hold one.
func (p Part) wholePieces(h *dataset.Header, on dataset.Association) (own span) {
	total := h.Total()
	weight, share := 0, span{0, total.Points + total.Cells}.fraction(p.Index, p.Of)
	for _, size := range h.Sizes {
		if weight < share.from {
			own.from += size.Of(on)
		}
		if weight < share.to {
			own.to += size.Of(on)
		}
		weight += size.Points + size.Cells
	}
	return own
}

// run is some consecutive points or cells of one piece.
type run struct {
	span
	piece int
	first int // the id of the run's first point or cell, which counts through all the pieces
}

// runsOf cuts ascending spans at the ends of pieces, and into runs no longer than longest.
func runsOf(h *dataset.Header, on dataset.Association, spans []span, longest int) (runs []run) {
	piece, start := 0, 0
	for _, s := range spans {
		for at := s.from; at < s.to; {
			for ; at >= start+h.Sizes[piece].Of(on); piece++ {
				start += h.Sizes[piece].Of(on)
			}
			end := min(s.to, start+h.Sizes[piece].Of(on), at+longest)
			runs, at = append(runs, run{span{at - start, end - start}, piece, at}), end
		}
	}
	return runs
}

func lengthOf(spans []span) (length int) {
	for _, s := range spans {
		length += s.len()
	}
	return length
}

// within returns the parts of some spans that lie at the wanted places, when the spans are laid end to end.
func within(spans []span, wanted span) (kept []span) {
	for _, s := range spans {
		if some := (span{s.from + max(wanted.from, 0), min(s.from+wanted.to, s.to)}); some.len() > 0 {
			kept = append(kept, some)
		}
		wanted = span{wanted.from - s.len(), wanted.to - s.len()}
	}
	return kept
}
