package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// keptTypes returns the types of the cells, with EmptyCell for those that lack a place or a value, or fail the threshold.
func (b *builder) keptTypes() []dataset.CellType {
	if b.kept != nil {
		return b.kept
	}
	b.kept, b.dropped = b.Types, b.dropped[:0]
	if !bulk.Finite(b.Points) {
		for i, x := range b.Points {
			if !finite(float64(x)) {
				b.dropPoint(i / 3)
			}
		}
	}
	if !bulk.Finite(b.Color.Values) {
		b.dropOutside(b.Color, float32(math.Inf(-1)), float32(math.Inf(1)))
	}
	if t := b.Threshold; t != nil {
		b.dropOutside(t.Field, float32(t.Min), float32(t.Max))
	}
	if len(b.dropped) > 0 {
		for cell := range b.Types {
			if marksOf(b.corners(cell), b.dropped) != 0 {
				b.drop(cell)
			}
		}
	}
	return b.kept
}

// dropOutside drops the cells, or the points, whose values do not lie from lo to hi.
func (b *builder) dropOutside(f Field, lo, hi float32) {
	for i, v := range f.Values {
		switch {
		case v >= lo && v <= hi:
		case f.OnCells:
			b.drop(i)
		default:
			b.dropPoint(i)
		}
	}
}

func (b *builder) dropPoint(i int) {
	if len(b.dropped) == 0 {
		b.dropped = slicex.Cleared(b.dropped, len(b.Points)/3)
	}
	b.dropped[i] = 1
}

func (b *builder) drop(cell int) {
	if &b.kept[0] == &b.Types[0] { // those are the caller's
		b.sifted = append(b.sifted[:0], b.Types...)
		b.kept = b.sifted
	}
	b.kept[cell] = dataset.EmptyCell
}

// endOfRun returns the first cell after from that has another type.
func endOfRun(types []dataset.CellType, from int) (to int) {
	const stride = 8 // compared as one word
	for to = from + 1; to+stride <= len(types) && [stride]dataset.CellType(types[to:]) == [stride]dataset.CellType(types[to-1:]); {
		to += stride
	}
	for to < len(types) && types[to] == types[from] {
		to++
	}
	return to
}

// eachRun calls do for each run of kept cells of one type, with the points of them all.
func (b *builder) eachRun(do func(kind dataset.CellType, from, to int, points []int32)) {
	for types, from := b.keptTypes(), 0; from < len(types); {
		to := endOfRun(types, from)
		if types[from] != dataset.EmptyCell {
			do(types[from], from, to, b.Connectivity[b.Offsets[from]:b.Offsets[to]])
		}
		from = to
	}
}

// cellsMarked lists the kept cells that pass by their points' marks. The list lasts until the next call.
func (b *builder) cellsMarked(passes *Verdicts) []int32 {
	b.cells = slicex.Resized(b.cells, len(b.Types))[:0]
	b.eachRun(func(_ dataset.CellType, from, to int, _ []int32) {
		b.cells = appendMarked(b.cells, &b.Cells, from, to, b.marks, passes)
	})
	return b.cells
}

// owned chooses the owned ones of some cells.
func (b *builder) owned(cells []int32) []chosenCell {
	b.chosen = b.chosen[:0]
	for _, cell := range cells {
		if b.owns(int(cell)) {
			b.choose(cell, true)
		}
	}
	return b.chosen
}

// distinct chooses those of some cells that repeat no earlier one, as a ghost repeats its twin.
func (b *builder) distinct(cells []int32) []chosenCell {
	b.chosen = b.chosen[:0]
	for i, number := range b.numberCells(cells) {
		cell := cells[i]
		owned := b.owns(int(cell))
		if int(number) == len(b.chosen) {
			b.choose(cell, owned)
		} else if twin := &b.chosen[number]; owned && !twin.owned {
			twin.drawnAs, twin.owned = cell, true
		}
	}
	return b.chosen
}

func (b *builder) choose(cell int32, owned bool) {
	b.chosen = append(b.chosen, chosenCell{cell: cell, drawnAs: cell, owned: owned})
}

// numberCells numbers some cells from 0, in order. Solids and polygons that have the same type and places, in any
// order, get the same number. The list lasts until the next call.
func (b *builder) numberCells(cells []int32) []int32 {
	b.sums = slicex.Resized(b.sums, len(cells))
	if 8*len(cells) > len(b.marks) { // or else most points are not needed
		b.placeHashes()
	}
	hashes, sums := b.hashes, b.sums
	for i, cell := range cells {
		kind := b.Types[cell]
		sum := uint64(kind)
		if form := shapes[kind].form; form != solid && form != polygon {
			sum = scramble(uint64(cell), 0)
		}
		for _, p := range b.corners(int(cell)) {
			if len(hashes) > 0 {
				sum += hashes[p]
			} else {
				sum += b.point(p).hash()
			}
		}
		if kind == dataset.Polyhedron { // its faces may start anywhere
			for _, face := range dataset.Faces(b.corners(int(cell))) {
				sum -= b.point(face[0]).hash()
			}
		}
		sums[i] = sum
	}
	b.numbers, _ = b.table.number(b.numbers, sums, len(sums))
	return b.numbers
}
