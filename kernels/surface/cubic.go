package surface

import "math"

// trilinear is a cell's field as a polynomial in its own coordinates, which run
// from 0 to 1. Each member is the coefficient of the term that it names.
type trilinear struct{ one, x, y, z, xy, xz, yz, xyz float64 }

// set takes the values at the corners, x fastest.
func (f *trilinear) set(v *[8]float64) {
	x, xy, xz := v[1]-v[0], v[3]-v[2], v[5]-v[4]
	f.one, f.x, f.y, f.z = v[0], x, v[2]-v[0], v[4]-v[0]
	f.xy, f.xz, f.yz = xy-x, xz-x, (v[6]-v[4])-(v[2]-v[0])
	f.xyz = (v[7] - v[6] - xz) - (xy - x)
}

// along returns the field at p + s·d, as a polynomial in s.
func (f *trilinear) along(p, d vec) cubic {
	xy, xz, yz := f.xy+times(f.xyz, p.Z), f.xz+times(f.xyz, p.Y), f.yz+times(f.xyz, p.X)
	y := f.y + times(f.yz, p.Z)
	slope := vec{X: f.x + times(f.xz, p.Z) + times(xy, p.Y), Y: y + times(xy, p.X), Z: f.z + times(f.yz, p.Y) + times(xz, p.X)}
	return cubic{
		f.one + times(f.z, p.Z) + times(y, p.Y) + times(slope.X, p.X),
		slope.Dot(d),
		times(xy*d.X, d.Y) + times(times(xz, d.X)+times(yz, d.Y), d.Z),
		times(f.xyz*d.X*d.Y, d.Z),
	}
}

// cubic is c0 + c1·s + c2·s² + c3·s³, for s from 0 to 1.
type cubic struct{ c0, c1, c2, c3 float64 }

func (f cubic) at(s float64) float64    { return f.c0 + times(s, f.c1+times(s, f.c2+times(s, f.c3))) }
func (f cubic) slope(s float64) float64 { return f.c1 + times(s, 2*f.c2+times(s*3, f.c3)) }

// crossings returns how often the cubic's Bézier control polygon changes sign.
// The cubic does so as often, or twice less.
func (f cubic) crossings() int {
	negative := bit(f.c0 < 0) | bit(times(3, f.c0)+f.c1 < 0)<<1 | bit(times(3, f.c0)+2*f.c1+f.c2 < 0)<<2 | bit(f.at(1) < 0)<<3
	return int(0xe994 >> (2 * ((negative ^ negative>>1) & 7)) & 3) // a table of the bits set in 0 to 7
}

// eachRoot calls take for each change of sign, in order, until it returns true.
func (f cubic) eachRoot(take func(s float64) bool) {
	from := 0.0
	for _, to := range f.turns() {
		if to > from && to <= 1 {
			if (f.at(from) < 0) != (f.at(to) < 0) && take(f.root(from, to)) {
				return
			}
			from = to
		}
	}
}

// turns returns where the slope is zero, in order, and then 1. A turn that does
// not exist is NaN or infinite.
func (f cubic) turns() [3]float64 {
	q := -(f.c2 + math.Copysign(math.Sqrt(f.c2*f.c2-3*f.c3*f.c1), f.c2))
	a, b := q/(3*f.c3), f.c1/q
	if b < a {
		a, b = b, a
	}
	return [3]float64{a, b, 1}
}

// root finds the one change of sign from lo to hi by Newton's method, bisecting
// whenever that leaves the bracket.
func (f cubic) root(lo, hi float64) float64 {
	first, last := f.at(lo), f.at(hi)
	s := lo + (hi-lo)*first/(first-last)
	for range 32 {
		value := f.at(s)
		next := s - value/f.slope(s)
		if math.Abs(next-s) < 1e-3 && next >= lo && next <= hi { // the error left is about its square
			return next
		}
		if (value < 0) == (first < 0) {
			lo = s
		} else {
			hi = s
		}
		if s = next; !(s > lo && s < hi) {
			s = (lo + hi) / 2
		}
	}
	return s
}
