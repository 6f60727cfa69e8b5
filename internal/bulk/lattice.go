package bulk

// Lattice is three fields on evenly spaced points.
type Lattice struct {
	// Values has each field's. Those of point i are at i times Step, and the first corner of cell c is point Base + c·Strides.
	Values     [3][]float32
	Step, Base int
	Strides    [3]int
	// A place's coordinates in cells are (place − Start)·PerUnit. The cells from From up to To are held.
	Start, PerUnit, From, To [4]float64
}

// Interpolate gives dst the three fields at some of up to 64 places, and returns a bit for each of those. It leaves out
// what is not held or is NaN, and without vectors all. It overwrites the places.
//
// It mixes along x, then y, then z, as a + (b − a)·t in double precision, so a caller can give the rest the same bits.
func (l *Lattice) Interpolate(dst []float64, places [][4]float64) (done uint64) {
	if !vectors || len(places) == 0 {
		return 0
	}
	dx, dy, dz := l.Step*l.Strides[0], l.Step*l.Strides[1], l.Step*l.Strides[2]
	rulers := [5][4]float64{l.Start, l.PerUnit, l.From, l.To, {float64(dx), float64(dy), float64(dz)}}
	offsets := [8]int{0, dx, dy, dy + dx, dz, dz + dx, dz + dy, dz + dy + dx}
	return interpolateLattice(&dst[:3*len(places)][0], &places[0], len(places), &rulers, l.Step*l.Base, &offsets, &l.Values[0][0], &l.Values[1][0], &l.Values[2][0])
}
