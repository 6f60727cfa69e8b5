// Package leaves places in space an adaptive grid whose coordinates are curved or stretched, as a mesh of its leaves.
package leaves

import (
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// System is a system of coordinates.
type System struct {
	// Name lists the coordinates.
	Name string
	// Azimuth is the axis of the angle about z, or -1.
	Azimuth int
	toWorld func(a, b, c float64) [3]float64
}

func aboutZ(radius, azimuth, z float64) [3]float64 {
	sin, cos := math.Sincos(azimuth)
	return [3]float64{radius * cos, radius * sin, z}
}

// The systems. One without its azimuth lies in the x-z plane.
var (
	Cartesian   = System{"x, y, z", -1, func(x, y, z float64) [3]float64 { return [3]float64{x, y, z} }}
	Polar       = System{"r, φ, z", 1, aboutZ}
	Cylindrical = System{"r, z, φ", 2, func(r, z, azimuth float64) [3]float64 { return aboutZ(r, azimuth, z) }}
	Spherical   = System{"r, θ, φ", 2, func(r, polar, azimuth float64) [3]float64 {
		return aboutZ(r*math.Sin(polar), azimuth, r*math.Cos(polar))
	}}
)

// Faces returns the coordinate of a face of a level's cells along an axis, given where it would lie if they were even.
type Faces func(level, axis, index int, even float64) float64

// Even is the [Faces] of a grid that is not stretched.
func Even(_, _, _ int, even float64) float64 { return even }

// Mesh returns a piece for each block, whose covered cells are empty.
func Mesh(adaptive *dataset.Data, system System, faces Faces) (*dataset.Data, error) {
	if lo, hi := adaptive.Grid.Bounds(); system.Azimuth >= 0 && hi[system.Azimuth]-lo[system.Azimuth] > 2.01*math.Pi {
		return nil, fmt.Errorf("its azimuth runs from %g to %g, which is more than a turn in radians", lo[system.Azimuth], hi[system.Azimuth])
	}
	d := &dataset.Data{Header: adaptive.Header, Verify: adaptive.Verify, Adaptive: adaptive, Coordinates: system.Name}
	d.Kind, d.Grid, d.AMR = dataset.KindMesh, dataset.Grid{}, nil
	for i, piece := range adaptive.Pieces {
		size, lattice, err := topology.LatticeOf(piece.Extent)
		if err != nil {
			return nil, err
		}
		block := adaptive.AMR.Blocks[i]
		d.Sizes = append(d.Sizes, size)
		d.Pieces = append(d.Pieces, dataset.Piece{Load: func() (*dataset.Content, error) {
			content, err := withoutGhosts(piece, adaptive.Arrays)
			if err != nil {
				return nil, err
			}
			content.Points = dataset.Computed(topology.GridSource, 3, func() dataset.Tuples {
				return &corners{Header: &adaptive.Header, system: system, faces: faces, block: block, points: piece.Extent}
			})
			content.Cells = func(from, to int) (dataset.Cells, error) {
				cells, err := lattice(from, to)
				return withoutCovered(cells, from, block.Cells, adaptive.AMR.Covered(block.Level, block.Cells)), err
			}
			return content, nil
		}})
	}
	return d, nil
}

func withoutGhosts(piece dataset.Piece, arrays []dataset.Array) (*dataset.Content, error) {
	stored, err := piece.Load()
	if err != nil {
		return nil, err
	}
	content := new(dataset.Content)
	for i, column := range stored.Columns {
		if stored.Extent != nil && *stored.Extent != piece.Extent {
			on := arrays[i].Association
			all := on.Samples(*stored.Extent)
			column = columns.Crop(column, all.Dims(), on.Samples(piece.Extent).Shift([3]int{-all.Min[0], -all.Min[1], -all.Min[2]}))
		}
		content.Columns = append(content.Columns, column)
	}
	return content, nil
}

// withoutCovered empties those of a block's cells, from the one numbered first on, that lie in some boxes.
func withoutCovered(cells dataset.Cells, first int, block dataset.Box, covered []dataset.Box) dataset.Cells {
	if len(covered) == 0 {
		return cells
	}
	isCovered := make([]bool, len(cells.Types))
	for _, box := range covered {
		for start, length := range box.Rows(0, box.Count()) {
			at := block.Index(start) - first
			for i := max(at, 0); i < min(at+length, len(isCovered)); i++ {
				isCovered[i] = true
			}
		}
	}
	return cells.Without(func(cell int) bool { return isCovered[cell] })
}
