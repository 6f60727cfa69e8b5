package openfoam

// UseSlabs has meshes of any size read in slabs of so many cells, until restore is called.
func UseSlabs(cells int) (restore func()) {
	leastSlab = cells
	return func() { leastSlab = 0 }
}
