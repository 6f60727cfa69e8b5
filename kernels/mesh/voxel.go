package mesh

import (
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// VoxelContours gives the polygons of a contour in a voxel, for each set of corners above its level, which is a bit
// for each. A polygon lists the edges that hold its corners, each as its end above and its end below. Bit k of a
// corner's number is its side along axis k. Two voxels agree on a face that they share, even if corners coincide.
var VoxelContours = sync.OnceValue(func() *[256][][][2]uint8 {
	s, cases := &shapes[dataset.Voxel], new([256][][][2]uint8)
	for set, loops := range s.contours() {
		above := 0
		for i := range 8 {
			above |= set >> i & 1 << s.corner(i)
		}
		for _, loop := range loops {
			var polygon [][2]uint8
			for _, e := range loop {
				polygon = append(polygon, [2]uint8{uint8(s.corner(int(e.above))), uint8(s.corner(int(e.below)))})
			}
			cases[above] = append(cases[above], polygon)
		}
	}
	return cases
})

// Clipped returns the part of g inside a box, which is all of it if that is nil.
func (g Geometry) Clipped(box *geom.Box) Geometry {
	if box == nil {
		return g
	}
	return g.clip(*box)
}
