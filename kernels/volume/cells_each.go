package volume

import (
	"context"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Chord is the depths between which a ray is in a cell, and the values there.
type Chord struct{ From, To, In, Out float64 }

// EachChord passes on the chords that the rays of some pixels have in some cells, a few at a time and in no order.
// Calls for one pixel never overlap.
func EachChord(ctx context.Context, solids []*mesh.Solids, frame *Frame, r kernels.Rect, use func(x, y int, some []Chord)) error {
	view, threads, bins := &frame.View, frame.Threads, make([]cellBins, len(solids))
	err := parallel.Do(ctx, threads, len(bins), func(_, i int) {
		bins[i] = binCells(solids[i], view, view.Cover(solids[i].Bounds).Intersect(r))
	})
	if err != nil {
		return err
	}
	finders := make([]chordLister, max(threads, 1))
	return kernels.Tiles(ctx, threads, r, tileSize, tileSize, func(worker int, tile kernels.Rect) {
		for i := range bins {
			if cells := bins[i].of(tile); len(cells) > 0 {
				finders[worker].each(solids[i], cells, frame, bins[i].cover.Intersect(tile), use)
			}
		}
	})
}

type chordLister struct {
	chords
	listed []Chord
}

func (l *chordLister) each(s *mesh.Solids, cells []int32, frame *Frame, r kernels.Rect, use func(x, y int, some []Chord)) {
	if !l.find(s, cells, frame, r) { // it gives up only on many cells
		l.each(s, cells[:len(cells)/2], frame, r, use)
		l.each(s, cells[len(cells)/2:], frame, r, use)
		return
	}
	for y := r.Y0; y < r.Y1; y++ {
		for x := r.X0; x < r.X1; x++ {
			l.listed = l.listed[:0]
			for _, c := range l.of(x, y) {
				l.listed = append(l.listed, Chord{c.in.depth, c.out.depth, float64(c.in.value), float64(c.out.value)})
			}
			if len(l.listed) > 0 {
				use(x, y, l.listed)
			}
		}
	}
}
