package projection

import "math"

// This file takes a ray through an evenly spaced grid of cells slab by slab: from each plane of planes.go to the next.
// In a slab the ray is in three cells at most, whose shares of it need no branch to find. The slab belongs to the block
// that owns the first of those, and the others are among that block's ghosts.

// exits says where a ray leaves its cell along the two axes of a [planeRun]'s planes.
type exits struct {
	// It does so at (Far − share)·PerRate of the way through the slab, unless its cell is Edge.
	Far, PerRate, Edge [2]float32
	Steps              [2]int // to the next cell, among the samples
}

func (p *planeRun) findExits() {
	for axis, rate := range p.Rate {
		switch e := &p.exits; {
		case math.Abs(float64(rate)) < 1e-20:
			e.Far[axis], e.PerRate[axis] = 3, 1
		case rate > 0:
			e.Far[axis], e.PerRate[axis], e.Edge[axis], e.Steps[axis] = 1, 1/rate, p.Last[axis], p.Strides[axis+1]
		default:
			e.PerRate[axis], e.Steps[axis] = 1/rate, -p.Strides[axis+1]
		}
	}
}

// cross returns the samples that the ray passes in a slab, and their shares of it. One with no share may not exist.
func (p *planeRun) cross(slab int) (at [3]int, shares [3]float32) {
	var leaves [2]float32
	at[0] = p.Base + slab*p.Strides[0]
	for axis := range leaves {
		cell, share := p.at(axis, slab)
		if at[0], leaves[axis] = at[0]+cell*p.Strides[axis+1], 1; float32(cell) != p.Edge[axis] {
			leaves[axis] = min(max((p.Far[axis]-share)*p.PerRate[axis], 0), 1)
		}
	}
	if at[1], at[2] = at[0]+p.Steps[1], at[0]+p.Steps[0]+p.Steps[1]; leaves[0] < leaves[1] {
		at[1] = at[0] + p.Steps[0]
	}
	first, second := min(leaves[0], leaves[1]), max(leaves[0], leaves[1])
	return at, [3]float32{first, second - first, 1 - second}
}

// addSlabs adds the run's slabs, each as the mean of its cells. It defines what the vector loop does.
// If some of a slab's cells do not count, it gives the others to the ray one by one.
func addSlabs[T sample](p *planeRun, values []T, hidden []uint8) {
	for k := p.First; k < p.End; k++ {
		at, shares := p.cross(k)
		mean, greatest, whole := float32(0), p.Greatest, true
		for i, share := range shares {
			if share == 0 {
				continue
			}
			value := float32(values[at[i]])
			if !p.counts(value) || len(hidden) > 0 && hidden[at[i]] != 0 {
				shares[i], whole = 0, false
			}
			mean, greatest = mean+float32(value*share), max(greatest, value)
		}
		if whole {
			p.add(mean, greatest)
		}
		for i := 0; i < len(at) && !whole; i++ {
			if shares[i] > 0 {
				p.adder.add(p.ray, float64(values[at[i]]), float64(shares[i])*p.length)
			}
		}
	}
}
