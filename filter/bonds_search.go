package filter

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file finds the atoms that are within their cut-off. Space is cut into tiles. Each atom is moved into the
// simulation cell and goes to its tile, and as a ghost to those that it or its images are near. A bond's id is the
// place of its first atom in the data set.

// The limits of a search.
const (
	mostBondsEach = 256
	// mostImages is how many cells along each edge a cut-off may reach across.
	mostImages = 8
)

type search struct {
	Order   bondOrder
	Kinds   []dataset.Field // one or none
	Longest float64         // of the cut-offs
	Tiles   boxes
}

// boxes is a lattice that repeats after Dims, so a few atoms that have flown far away share the boxes of the others,
// and do not make those larger.
type boxes struct {
	Corner  geom.Vec
	PerSide float64
	Dims    [3]int
}

// newBoxes returns at most so many cubes of a side, and no fewer than least along an axis.
func newBoxes(around geom.Box, side float64, least, most int) boxes {
	b := boxes{Corner: around.Min, PerSide: 1 / side}
	for axis, size := range around.Size() {
		b.Dims[axis] = int(min(size*b.PerSide, 1<<20)) + least
	}
	for b.Dims[0]*b.Dims[1]*b.Dims[2] > max(most, least*least*least) {
		longest := &b.Dims[slices.Index(b.Dims[:], slices.Max(b.Dims[:]))]
		*longest = max(*longest*3/4, least)
	}
	return b
}

// along returns the box that a coordinate lies in.
func (b *boxes) along(axis int, x float64) int {
	at := math.Floor((x - b.Corner[axis]) * b.PerSide)
	if n := float64(b.Dims[axis]); at < 0 || at >= n {
		at = math.Mod(math.Mod(at, n)+n, n)
	}
	return min(max(int(at), 0), b.Dims[axis]-1) // for what overflows
}

func (b *boxes) index(i, j, k int) int { return (k*b.Dims[1]+j)*b.Dims[0] + i }

func (b *boxes) of(at geom.Vec) int {
	return b.index(b.along(0, at[0]), b.along(1, at[1]), b.along(2, at[2]))
}

func searchNeighbors(ctx context.Context, step *data.Step, source int, o bondOrder) (err error) {
	s := search{Longest: o.Cutoff}
	if o.Kinds != "" {
		s.Kinds = []dataset.Field{step.Field(source, o.Kinds)}
		stats, err := step.Stats(ctx, source, o.Kinds)
		if err != nil {
			return err
		}
		s.Longest = o.longest(stats)
	}
	if s.Longest == 0 {
		return nil
	}
	for _, dual := range o.Period.Duals {
		if dual.Length()*s.Longest > mostImages {
			return fault.Inputf("the bonds' cut-off, %.6g, is more than %d times the width of the simulation cell, %.6g; give a shorter one, in the units of the positions",
				s.Longest, mostImages, 1/dual.Length())
		}
	}
	if o.Sweep, err = step.Sweep(ctx, source, slices.Concat(o.Fields, s.Kinds), 0); err != nil {
		return err
	}
	s.Order, s.Tiles = o, o.tiles(s.Longest)
	if _, err := sendToTiles.Run(ctx, step.Cluster, s); err != nil {
		return err
	}
	if err := atomPost.Deliver(ctx, step.Cluster, o.Mail); err != nil {
		return err
	}
	_, err = searchTiles.Run(ctx, step.Cluster, s)
	return err
}

// longest returns a bound on the cut-offs between the kinds that occur.
func (b *Bonding) longest(kinds data.Stats) float64 {
	longest, width := b.Cutoff, (kinds.Max-kinds.Min)/data.HistogramBins
	for _, p := range b.Pairs {
		longest = max(longest, p.Cutoff)
	}
	for bin, count := range kinds.Histogram {
		from := kinds.Min + float64(bin)*width
		for kind := math.Ceil(max(from-0.5, 0)); count > 0 && kind <= from+width+0.5 && kind < float64(len(b.Reach)); kind++ {
			longest = max(longest, 2*b.Reach[int(kind)])
		}
	}
	return longest
}

// between returns the cut-off between two kinds.
func (b *Bonding) between(p, q int32) float64 {
	for _, pair := range b.Pairs {
		if pair.A == p && pair.B == q || pair.A == q && pair.B == p {
			return pair.Cutoff
		}
	}
	if min(p, q) >= 0 && int(max(p, q)) < len(b.Reach) {
		return b.Reach[p] + b.Reach[q]
	}
	return b.Cutoff
}

// tiles are wide enough that few atoms are ghosts, and small enough that one's atoms stay in the processor's cache.
func (o *bondOrder) tiles(cutoff float64) boxes {
	const atomsEach, fewestEach, mostTiles = 1 << 15, 1 << 12, 1 << 12
	wanted := min(o.Count/atomsEach+1, mostTiles)
	side := o.Bounds.LatticeSpacing(o.Count) * math.Cbrt(float64(o.Count/wanted))
	side = min(max(side, 8*cutoff), 64*cutoff*math.Cbrt(float64(o.Count/wanted/atomsEach+1)))
	return newBoxes(o.Bounds, side, 1, int(min(o.Count/fewestEach+1, 2*mostTiles)))
}

var sendToTiles = data.NewBroadcast("filter.sendToTiles", func(ctx *promise.Context, part data.Part, s search) error {
	p, reach := &s.Order.Period, s.Longest*(1+1e-6)
	var shares [3]float64 // of each edge that the reach is
	for axis := range shares {
		shares[axis] = reach * p.Duals[axis].Length()
	}
	return s.Order.sendAtoms(ctx, part, s.Kinds, func(to *sorter, a atom, values, kind []float32) {
		if len(kind) > 0 {
			a.Kind = int32(min(max(kind[0], -1), math.MaxInt32/2))
		}
		var home, lo, hi image
		from := a.At.Vec().Sub(p.Origin)
		for axis, share := range shares {
			if share > 0 {
				at := min(max(from.Dot(p.Duals[axis]), -1<<30), 1<<30)
				home[axis], lo[axis], hi[axis] = -int32(math.Floor(at)), int32(math.Ceil(-share-at)), int32(math.Floor(1+share-at))
			}
		}
		for a.Image[2] = lo[2]; a.Image[2] <= hi[2]; a.Image[2]++ {
			for a.Image[1] = lo[1]; a.Image[1] <= hi[1]; a.Image[1]++ {
				for a.Image[0] = lo[0]; a.Image[0] <= hi[0]; a.Image[0]++ {
					s.sendImage(to, a, values, a.Image == home, reach)
				}
			}
		}
	})
})

// sendImage adds an image of an atom to each tile within reach. Only the one in the cell is no ghost, in its own tile.
func (s *search) sendImage(to *sorter, a atom, values []float32, inCell bool, reach float64) {
	at := s.Order.Period.moved(a.At, a.Image)
	var near [3][2]int // its own tile along each axis, and then the other one in reach, if any
	var counts [3]int
	for axis, x := range at {
		own := s.Tiles.along(axis, x)
		other := s.Tiles.along(axis, x-reach)
		if other == own {
			other = s.Tiles.along(axis, x+reach)
		}
		if near[axis], counts[axis] = [2]int{own, other}, 1; other != own {
			counts[axis] = 2
		}
	}
	for k := range counts[2] {
		for j := range counts[1] {
			for i := range counts[0] {
				a.Ghost = !inCell || i+j+k > 0
				to.add(s.Tiles.index(near[0][i], near[1][j], near[2][k]), a, values)
			}
		}
	}
}

var searchTiles = data.NewBroadcast("filter.searchTiles", func(ctx *promise.Context, part data.Part, s search) error {
	o := &s.Order
	return o.eachGroup(ctx, part, 0, func(all *atoms, _ []listedBond) error {
		made, list, heads := o.newSticks(all), s.newCellList(all.heads), all.heads
		var near []neighbor
		for _, a := range inPlaceOrder(heads) {
			at, bonds := o.Period.moved(heads[a].At, heads[a].Image), 0
			near = slices.DeleteFunc(list.within(near[:0], at, s.Longest), func(n neighbor) bool {
				b := &heads[n.atom]
				if cutoff := o.between(heads[a].Kind, b.Kind); n.square > cutoff*cutoff {
					return true
				}
				bonds++
				return b.Image == heads[a].Image && b.Place < heads[a].Place // the other atom adds it
			})
			if bonds > mostBondsEach {
				return fault.Inputf("a cut-off of %.6g gives an atom more than %d bonds; give a shorter one, in the units of the positions", s.Longest, mostBondsEach)
			}
			slices.SortFunc(near, func(p, q neighbor) int {
				return cmp.Or(cmp.Compare(heads[p.atom].Place, heads[q.atom].Place), slices.Compare(heads[p.atom].Image[:], heads[q.atom].Image[:]))
			})
			for _, n := range near {
				if b := &heads[n.atom]; b.Image == heads[a].Image {
					made.addWhole(heads[a].Place, int(a), int(n.atom))
				} else {
					made.addHalf(heads[a].Place, int(a), o.Period.moved(b.At, b.Image).Sub(at))
				}
			}
		}
		return o.keep(ctx, part, made)
	})
})

// inPlaceOrder lists the atoms that are no ghosts, as their data set has them.
func inPlaceOrder(heads []atom) []int32 {
	own := make([]int32, 0, len(heads))
	for i := range heads {
		if !heads[i].Ghost {
			own = append(own, int32(i))
		}
	}
	slices.SortFunc(own, func(a, b int32) int { return cmp.Compare(heads[a].Place, heads[b].Place) })
	return own
}

// cellList holds atoms by the cube, as wide as the cut-off, that they lie in.
type cellList struct {
	boxes
	starts []int32 // of each cube's entries
	listed []entry
}

type entry struct {
	at   geom.Vec
	atom int32
}

type neighbor struct {
	atom   int32
	square float64 // of its distance
}

func (s *search) newCellList(heads []atom) *cellList {
	const cubesPerAtom = 8
	places, around := make([]geom.Vec, len(heads)), geom.Nowhere
	for i := range heads {
		places[i] = s.Order.Period.moved(heads[i].At, heads[i].Image)
		around.Include(places[i])
	}
	side := s.Longest * (1 + 1e-6)
	around.Min = around.Min.Sub(geom.Vec{side, side, side})
	l := &cellList{boxes: newBoxes(around, side, 3, cubesPerAtom*len(heads)), listed: make([]entry, len(heads))}
	l.starts = make([]int32, l.Dims[0]*l.Dims[1]*l.Dims[2]+2)
	cubes := make([]int32, len(heads))
	for i, at := range places {
		cubes[i] = int32(l.of(at))
		l.starts[cubes[i]+2]++
	}
	for i := 2; i < len(l.starts); i++ {
		l.starts[i] += l.starts[i-1]
	}
	for i, cube := range cubes {
		l.listed[l.starts[cube+1]] = entry{places[i], int32(i)}
		l.starts[cube+1]++
	}
	return l
}

// within appends the atoms that are within the cut-off of a place, but not at it.
func (l *cellList) within(near []neighbor, at geom.Vec, cutoff float64) []neighbor {
	var cubes [3][3]int
	for axis, n := range l.Dims {
		own := l.along(axis, at[axis])
		if cubes[axis] = [3]int{own - 1, own, own + 1}; own == 0 {
			cubes[axis][0] = n - 1
		} else if own == n-1 {
			cubes[axis][2] = 0
		}
	}
	// Three cubes in a row have their entries together, unless the row goes round.
	firsts, width := cubes[0][:1], 3
	if cubes[0][2] != cubes[0][0]+2 {
		firsts, width = cubes[0][:], 1
	}
	x, y, z, most := at[0], at[1], at[2], cutoff*cutoff
	for _, k := range cubes[2] {
		for _, j := range cubes[1] {
			for _, i := range firsts {
				cube := l.index(i, j, k)
				row := l.listed[l.starts[cube]:l.starts[cube+width]]
				for n := range row {
					dx, dy, dz := row[n].at[0]-x, row[n].at[1]-y, row[n].at[2]-z
					if square := float64(dx*dx) + float64(dy*dy) + float64(dz*dz); square <= most && square > 0 {
						near = append(near, neighbor{row[n].atom, square})
					}
				}
			}
		}
	}
	return near
}
