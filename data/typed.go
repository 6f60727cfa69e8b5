package data

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file reads the fields of an [ExactSweep] in a type of the caller's choice, each whole before the next.

// BoxAs fills dst with a box of a volume's samples. It may return [dataset.ErrGaps].
func (w ExactSweep) BoxAs(ctx *promise.Context, part Part, box geom.Extent, t dataset.Type, dst []byte) error {
	d, err := readers.Get(ctx, w.Set.At(part))
	size := box.Count() * t.Size()
	for k := 0; k < len(w.Fields) && err == nil; k++ {
		err = d.ReadBoxAs(w.Fields[k], box, t, dst[k*size:][:size])
	}
	return err
}

// BoxMarked is [ExactSweep.BoxAs] for whole numbers of 64 bits. Those that are missing or hidden get a mark.
func (w ExactSweep) BoxMarked(ctx *promise.Context, part Part, box geom.Extent, t dataset.Type, dst []uint64, mark uint64) error {
	d, err := readers.Get(ctx, w.Set.At(part))
	for k := 0; k < len(w.Fields) && err == nil; k++ {
		err = d.ReadBoxMarked(w.Fields[k], box, t, dst[k*box.Count():][:box.Count()], mark)
	}
	return err
}

// Stretch is the values of some consecutive points or cells.
type Stretch struct {
	// First is the place of the first among those of all pieces.
	First int
	Bytes []byte
}

// StretchesAs returns what a part reads of the points or cells [from, to) of a mesh or of particles, ghosts included.
func (w ExactSweep) StretchesAs(ctx *promise.Context, part Part, on dataset.Association, from, to int, t dataset.Type) ([]Stretch, error) {
	set := w.Set.At(part)
	d, err := readers.Get(ctx, set)
	if err != nil {
		return nil, err
	}
	var wanted []span
	for _, own := range part.share(&d.Header, on, set.Provided()) {
		wanted = append(wanted, span{max(own.from, from), min(own.to, to)})
	}
	runs := runsOf(&d.Header, on, wanted, 4*runLength)
	stretches := make([]Stretch, len(runs))
	return stretches, set.eachRun(ctx, d, runs, func(i int) (err error) {
		r, size := runs[i], runs[i].len()*t.Size()
		stretches[i] = Stretch{r.first, make([]byte, len(w.Fields)*size)}
		for k := 0; k < len(w.Fields) && err == nil; k++ {
			err = d.ReadRangeAs(w.Fields[k], r.piece, r.from, t, stretches[i].Bytes[k*size:][:size])
		}
		return err
	})
}
