package mesh

import "github.com/oriel-hpc/oriel/geom"

// ramp is a linear function of the place, which is measured from a tetrahedron's first corner.
type ramp struct {
	slope vec
	start float64
}

// at adds its terms in the order that the vector loop does.
func (r *ramp) at(x, y, z float64) float64 {
	return float64(r.slope.X*x) + r.start + float64(r.slope.Z*z) + float64(r.slope.Y*y)
}

// tetrahedron interpolates between its corners.
type tetrahedron struct {
	weights         [4]ramp // barycentric, with the slack added
	value           ramp
	origin          vec
	least, greatest float32
}

// set gives the tetrahedron its corners, and reports whether it has a volume.
func (t *tetrahedron) set(a, b, c, d *vertex) bool {
	ab, ac, ad := between(a.at, b.at), between(a.at, c.at), between(a.at, d.at)
	toB := ac.Cross(ad)
	scale := 1 / toB.Dot(ab)
	if !finite(scale) || b.at == c.at || b.at == d.at { // rounding can give these two a volume
		return false
	}
	toB, toC, toD := toB.Scale(scale), ad.Cross(ab).Scale(scale), ab.Cross(ac).Scale(scale)
	t.weights[0], t.weights[1] = ramp{toB.Add(toC).Add(toD).Scale(-1), 1 + slack}, ramp{toB, slack}
	t.weights[2], t.weights[3] = ramp{toC, slack}, ramp{toD, slack}
	t.origin, t.least, t.greatest = a.at.wide(), min(min(a.value, b.value), min(c.value, d.value)), max(max(a.value, b.value), max(c.value, d.value))
	first := float64(a.value)
	riseB, riseC, riseD := float64(b.value)-first, float64(c.value)-first, float64(d.value)-first
	if t.value = (ramp{toB.Scale(riseB).Add(toC.Scale(riseC)).Add(toD.Scale(riseD)), first}); !finite(riseB + riseC + riseD) {
		t.value = ramp{start: float64(t.least) + float64(t.greatest)} // an infinite value takes the whole tetrahedron
	}
	return true
}

// fill samples one tetrahedron, at those of the near points that are inside it.
func (r *resampler) fill(a, b, c, d *vertex) {
	var t tetrahedron
	if t.set(a, b, c, d) {
		r.fillBox(&t, &r.near)
	}
}

// fillBox is fill for the points in a box. It halves a large one, since a long slanted cell fills little of its box.
func (r *resampler) fillBox(t *tetrahedron, box *geom.Extent) {
	const large = 1024
	size := [3]int{box.Max[0] - box.Min[0], box.Max[1] - box.Min[1], box.Max[2] - box.Min[2]}
	if size[0]*size[1]*size[2] <= large {
		if !r.fillVector(t, box) {
			r.fillPlain(t, box)
		}
		return
	}
	if r.misses(t, box) {
		return
	}
	axis := 0
	for other := range size {
		if size[other] >= size[axis] {
			axis = other
		}
	}
	lower, upper := *box, *box
	lower.Max[axis] -= size[axis] / 2
	upper.Min[axis] = lower.Max[axis]
	r.fillBox(t, &lower)
	r.fillBox(t, &upper)
}

// misses reports whether a box lies wholly outside one face of a tetrahedron.
func (r *resampler) misses(t *tetrahedron, box *geom.Extent) bool {
	uphill := func(axis int, slope float64) float64 {
		if slope > 0 {
			return r.at[axis][box.Max[axis]-1]
		}
		return r.at[axis][box.Min[axis]]
	}
	for i := range t.weights {
		w := &t.weights[i]
		if w.at(uphill(0, w.slope.X)-t.origin.X, uphill(1, w.slope.Y)-t.origin.Y, uphill(2, w.slope.Z)-t.origin.Z) < 0 {
			return true
		}
	}
	return false
}

// fillPlain defines what fillVector does.
func (r *resampler) fillPlain(t *tetrahedron, box *geom.Extent) {
	for k := box.Min[2]; k < box.Max[2]; k++ {
		for j := box.Min[1]; j < box.Max[1]; j++ {
			row, y, z := r.dst[(k*len(r.at[1])+j)*len(r.at[0]):], r.at[1][j]-t.origin.Y, r.at[2][k]-t.origin.Z
			for i := box.Min[0]; i < box.Max[0]; i++ {
				x := r.at[0][i] - t.origin.X
				if t.weights[0].at(x, y, z) < 0 || t.weights[1].at(x, y, z) < 0 || t.weights[2].at(x, y, z) < 0 || t.weights[3].at(x, y, z) < 0 {
					continue
				}
				value := float32(t.value.at(x, y, z))
				if value < t.least {
					value = t.least
				}
				if value > t.greatest {
					value = t.greatest
				}
				row[i] = value
			}
		}
	}
}
