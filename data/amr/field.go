package amr

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Array is the values of a box of one level's samples, x fastest.
type Array struct {
	Samples geom.Extent
	Values  []float32
	strides [3]int
}

// NewArray lays some values out over a box of samples.
func NewArray(samples geom.Extent, values []float32) Array {
	dims := samples.Dims()
	return Array{samples, values, [3]int{1, dims[0], dims[0] * dims[1]}}
}

func (a *Array) index(p [3]int) int {
	return p[0] - a.Samples.Min[0] + (p[1]-a.Samples.Min[1])*a.strides[1] + (p[2]-a.Samples.Min[2])*a.strides[2]
}

// EachRow passes on the rows of a box of the array's samples, in place.
func (a *Array) EachRow(samples geom.Extent, use func(first [3]int, row []float32)) {
	for k := samples.Min[2]; k < samples.Max[2]; k++ {
		for j := samples.Min[1]; j < samples.Max[1]; j++ {
			first := [3]int{samples.Min[0], j, k}
			use(first, a.Values[a.index(first):][:samples.Max[0]-first[0]])
		}
	}
}

// Copy takes a box of samples from another array.
func (a *Array) Copy(from *Array, samples geom.Extent) {
	a.EachRow(samples, func(first [3]int, row []float32) { copy(row, from.Values[from.index(first):]) })
}

// Field is one field's values in some consecutive bricks, and in a margin of leaves around them.
type Field struct {
	Tree     *Tree
	OnPoints bool
	First    int // the number of the brick that Own begins with
	Own      []Array
	Margin   map[int]*Array // by brick
}

func (f *Field) array(brick int) *Array {
	if i := brick - f.First; i >= 0 && i < len(f.Own) {
		return &f.Own[i]
	}
	return f.Margin[brick]
}

// mean returns the value at a leaf's centre.
func (f *Field) mean(l Leaf) float32 {
	if f.OnPoints {
		return float32(f.Within(l, geom.Vec{0.5, 0.5, 0.5}))
	}
	a := f.array(l.Brick)
	return a.Values[a.index(l.Cell)]
}

// Within returns the value at some shares of the way across a leaf. Values on cells are constant in each.
func (f *Field) Within(l Leaf, shares geom.Vec) (value float64) {
	a := f.array(l.Brick)
	first := a.index(l.Cell)
	if !f.OnPoints {
		return float64(a.Values[first])
	}
	for corner := range 8 {
		weight, at := 1.0, first
		for axis, share := range shares {
			if f.Tree.flat[axis] {
				share = 0
			}
			if corner>>axis&1 == 1 {
				weight, at = weight*share, at+a.strides[axis]
			} else {
				weight *= 1 - share
			}
		}
		if weight > 0 {
			value += float64(weight * float64(a.Values[at]))
		}
	}
	return value
}

// RangeIn returns the least and greatest value in some pieces, and whether any there is NaN.
func (f *Field) RangeIn(pieces ...Piece) (r kernels.Range, holes bool) {
	lo, hi := float32(math.Inf(1)), float32(math.Inf(-1))
	for _, p := range pieces {
		f.array(p.Brick).EachRow(f.Tree.Samples(p.Cells, f.OnPoints), func(_ [3]int, row []float32) {
			for _, v := range row {
				if !(v >= lo && v <= hi) {
					if v != v {
						holes = true
					} else {
						lo, hi = min(lo, v), max(hi, v)
					}
				}
			}
		})
	}
	return kernels.Range{Min: lo, Max: hi}, holes
}

// centreOf returns a leaf's centre, in halves of the finest cells.
func (t *Tree) centreOf(l Leaf) (halves [3]int) {
	for axis, scale := range t.scaleOf(l.Brick) {
		halves[axis] = (2*l.Cell[axis] + 1) * scale
	}
	return halves
}

// between returns the way from one place to another, both in halves of the finest cells.
func (t *Tree) between(from, to [3]int) (way geom.Vec) {
	for axis, spacing := range t.levels[len(t.levels)-1].spacing {
		if !t.flat[axis] {
			way[axis] = float64(to[axis]-from[axis]) * spacing / 2
		}
	}
	return way
}

func finite(x float64) bool { return x*0 == 0 }

// at returns the value of a continuous field at a place that is counted in halves of the finest cells. Values on points
// come from the finest leaf there. Those on cells are averaged from the leaves around it.
func (f *Field) at(halves [3]int, o *octants) float32 {
	t := f.Tree
	if o.find(t, halves); o.missing == math.MaxUint8 {
		return float32(math.NaN())
	}
	finest := o.finest(t)
	if f.OnPoints {
		var shares geom.Vec
		for axis, scale := range t.scaleOf(finest.Brick) {
			shares[axis] = float64(halves[axis]-2*scale*finest.Cell[axis]) / float64(2*scale)
		}
		return float32(f.Within(finest, shares))
	}
	mixed := false
	for i, leaf := range o.leaves {
		mixed = mixed || o.missing>>i&1 == 0 && t.Bricks[leaf.Brick].Level != t.Bricks[finest.Brick].Level
	}
	var sum, weights float64
	var offset, slope geom.Vec
	lo, hi := math.Inf(1), math.Inf(-1)
	for i, leaf := range o.leaves {
		if o.missing>>i&1 == 1 || !finite(float64(f.mean(leaf))) {
			continue
		}
		v, weight := float64(f.mean(leaf)), 1.0
		if mixed {
			way := t.between(t.centreOf(leaf), halves)
			weight = 1 / t.Spacing(t.Bricks[leaf.Brick].Level).Length()
			offset, slope = offset.Add(way.Scale(weight)), slope.Add(f.gradient(leaf).Scale(weight))
		}
		sum, weights, lo, hi = sum+float64(weight*v), weights+weight, min(lo, v), max(hi, v)
	}
	// Where levels meet, the mean belongs to a place beside this one, and the gradient carries it here.
	return float32(min(max(sum/weights+offset.Dot(slope)/(weights*weights), lo), hi))
}
