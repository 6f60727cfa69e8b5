package render

import "github.com/oriel-hpc/oriel/dataset"

// outlineCorners returns the corners of the simulation cell, or else of the bounds, which already count from centre.
// With no points either, the corners coincide and nothing is drawn.
func outlineCorners(cell *dataset.SimulationCell, bounds Box, centre Vec3) (corners [8]Vec3) {
	for i := range corners {
		if cell != nil {
			corners[i] = Vec3(cell.Corner(i)).Sub(centre)
		} else {
			corners[i] = bounds.Corner(i)
		}
	}
	return corners
}
