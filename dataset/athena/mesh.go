package athena

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/leaves"
)

var systems = map[string]leaves.System{
	"cartesian": leaves.Cartesian, "minkowski": leaves.Cartesian, "cylindrical": leaves.Polar,
	"spherical_polar": leaves.Spherical, "schwarzschild": leaves.Spherical, "kerr-schild": leaves.Spherical,
}

// mesh places the blocks by the faces that the file gives, since a run may space them as it likes.
func (f *file) mesh(adaptive *dataset.Data, blocks []dataset.StoredBlock, system leaves.System) (*dataset.Data, error) {
	finest := len(adaptive.AMR.Levels) - 1
	placeOf := func(level, axis, index int) [2]int { return [2]int{axis, index << (finest - level)} }
	faces := map[[2]int]float64{}
	for i, b := range blocks {
		for a := range 3 {
			for index := b.Cells.Min[a]; index <= b.Cells.Max[a] && !f.flat(a); index++ {
				faces[placeOf(b.Level, a, index)] = f.facesOf(i, a)[f.ghosts+index-b.Cells.Min[a]]
			}
		}
	}
	return leaves.Mesh(adaptive, system, func(level, axis, index int, even float64) float64 {
		if axis == system.Azimuth && f.rootCells[axis] == 1 { // an axisymmetric run is shown in the x-z plane
			return 0
		}
		if face, stated := faces[placeOf(level, axis, index)]; stated {
			return face
		}
		return even
	})
}
