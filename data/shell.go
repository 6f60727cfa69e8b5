package data

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/curved"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file finds a mesh's shell, the cells that touch its outer surface, so that only those need be dealt out.
// The shell also has the cells at the seams between pieces.

// rimPlaces is the points whose faces do not pair up among some cells.
type rimPlaces struct {
	Points []rimPlace // by Key
	// Failed says that they are too many to be of use, as when cells come in random order, or that the kernels
	// will leave out cells for their points or values, which uncovers others.
	Failed bool
}

type rimPlace struct {
	Key     int64 // the piece, and the point's number in it
	Balance mesh.Balance
	Hash    uint64
}

// join closes the seam between two sets of cells.
func (r rimPlaces) join(other rimPlaces) rimPlaces {
	if r.Failed || other.Failed {
		return rimPlaces{Failed: true}
	}
	a, b, all := r.Points, other.Points, make([]rimPlace, 0, len(r.Points)+len(other.Points))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Key < a[0].Key {
			a, b = b, a
		}
		p := a[0]
		if a = a[1:]; p.Key == b[0].Key {
			p.Balance, b = p.Balance^b[0].Balance, b[1:]
		}
		if p.Balance.Open() {
			all = append(all, p)
		}
	}
	return rimPlaces{Points: append(append(all, a...), b...)}
}

// findRim returns the places that the cells of a deal's shell touch, or nil if all cells must be dealt.
func (s *Step) findRim(ctx context.Context, r round) (mesh.PlaceSet, error) {
	found, err := rims.Run(ctx, s.Cluster, r)
	if err != nil || found.Failed || len(found.Points) > r.Points/2 {
		return nil, err
	}
	hashes := make([]uint64, len(found.Points))
	for i, p := range found.Points {
		hashes[i] = p.Hash
	}
	return mesh.NewPlaceSet(hashes), nil
}

var rims = NewReduction("data.rim", func(ctx *promise.Context, part Part, r round) (all rimPlaces, err error) {
	defer CollectGarbage(ctx)
	set, threads := r.Mesh.Set.At(part), ctx.Threads()
	reader, err := readers.Get(ctx, set)
	if err != nil {
		return all, err
	}
	const mostPlaces = 1 << 21 // since rank 0 may be sent them all
	share, walks := part.share(&reader.Header, dataset.OnCells, set.Provided()), make([]rimWalk, threads)
	err = inParallel(ctx, threads, func(i int) error {
		own := within(share, span{0, lengthOf(share)}.fraction(i, threads))
		walks[i] = rimWalk{round: &r, reader: reader, most: min(r.Points*3/4, mostPlaces) / (part.Of * threads)}
		return walks[i].walk(ctx, runsOf(&reader.Header, dataset.OnCells, own, r.RunCells))
	})
	for i := range walks {
		all = all.join(walks[i].found)
	}
	return all, err
}, rimPlaces.join)

// rimWalk is one thread's way through its runs of cells.
type rimWalk struct {
	*round
	reader *dataset.Data
	most   int // places

	rim   mesh.Rim
	used  span // has the points of the piece that its cells have used so far
	found rimPlaces
}

func (w *rimWalk) walk(ctx context.Context, runs []run) (err error) {
	for i := 0; i < len(runs) && err == nil && !w.found.Failed; i++ {
		if err = w.add(runs[i]); err == nil && (i+1 == len(runs) || runs[i+1].piece != runs[i].piece) {
			err = w.endPiece(runs[i].piece)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return err
}

func (w *rimWalk) add(r run) error {
	cells, err := readShownCells(w.reader, r)
	if err != nil || len(cells.Connectivity) == 0 {
		return err
	}
	cells, linear, err := throughNodes(w.reader, r, cells)
	if w.found.Failed = !linear; !linear {
		return err
	}
	points := spanOf(cells.Connectivity)
	if w.used.len() == 0 {
		w.used = points
	}
	w.used = span{min(w.used.from, points.from), max(w.used.to, points.to)}
	// Cells that hardly share points are in random order. That shows before any memory has gone on them.
	const telling, mostPerCell = 1 << 12, 3
	numbers := compact(cells.Connectivity, points)
	if w.found.Failed = r.len() >= telling && len(numbers) > mostPerCell*r.len(); w.found.Failed {
		return nil
	}
	w.rim.Add(&cells, numbers, r.first*curved.MostPieces)
	w.found.Failed = len(w.found.Points)+w.rim.Len() > w.most
	for _, f := range w.Fields {
		if array, _ := w.reader.Resolve(f); array.Association == dataset.OnCells {
			values := make([]float32, r.len())
			if _, err := w.reader.ReadRange(f, r.piece, r.from, values); err != nil {
				return err
			}
			w.found.Failed = w.found.Failed || !allFinite(values)
		}
	}
	return nil
}

// endPiece finds the places of the rim's points, and sees that no point of the piece takes its cells away.
func (w *rimWalk) endPiece(piece int) error {
	open := w.rim.Take()
	for at := w.used.from; at < w.used.to && !w.found.Failed; at += chunkPoints {
		r := run{piece: piece, span: span{at, min(at+chunkPoints, w.used.to)}}
		p, err := readChunk(w.reader, r, w.Centre, w.Fields)
		if err != nil {
			return err
		}
		w.found.Failed = !p.allShown()
		for ; len(open) > 0 && int(open[0].Number) < r.to; open = open[1:] {
			number := int(open[0].Number)
			w.found.Points = append(w.found.Points, rimPlace{int64(piece)<<32 | int64(number), open[0].Balance, p.places[number-at].Hash()})
		}
	}
	w.used = span{}
	return nil
}

func (p *pointChunk) allShown() bool {
	return allFinite(view[float32](p.places)) && !slices.ContainsFunc(p.values, func(values []float32) bool { return !allFinite(values) }) &&
		!slices.ContainsFunc(p.ghosts, func(g dataset.Ghost) bool { return g&dataset.Hidden != 0 })
}

func allFinite(values []float32) bool {
	const exponent = 0xff << 23
	return !slices.ContainsFunc(values, func(v float32) bool { return math.Float32bits(v)&exponent == exponent })
}

// markRim adds to the sides of some points a level that their cells cross, if they are on the rim.
func markRim(rim mesh.PlaceSet, places []mesh.Point, of []sides) (union sides) {
	for i := range places {
		if rim.Has(places[i].Hash()) {
			of[i], union = bothSides, bothSides
		}
	}
	return union
}
