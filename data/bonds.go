package data

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// EachBonds passes a part's share of the bonds that the set's file lists to use, on the task's threads and in any
// order. first is the number in the file of the first of some bonds.
func (s Set) EachBonds(ctx *promise.Context, part Part, use func(first int64, bonds []dataset.Bond) error) error {
	d, err := readers.Get(ctx, s.At(part))
	if err != nil {
		return err
	}
	own := span{0, len(d.BondPieces)}.fraction(part.Index, part.Of)
	return inParallel(ctx, own.len(), func(i int) error {
		bonds, err := d.BondPieces[own.from+i]()
		if err != nil {
			return err
		}
		return use(int64(own.from+i)*dataset.BondsPerPiece, bonds)
	})
}
