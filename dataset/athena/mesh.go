package athena

import (
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// system takes a point's three coordinates to x, y and z. Its azimuth is the axis of that angle, or -1.
type system struct {
	azimuth int
	toWorld func(p [3]float64) [3]float64
}

var (
	cartesian   = system{-1, func(p [3]float64) [3]float64 { return p }}
	cylindrical = system{1, func(p [3]float64) [3]float64 { return [3]float64{p[0] * math.Cos(p[1]), p[0] * math.Sin(p[1]), p[2]} }}
	spherical   = system{2, func(p [3]float64) [3]float64 {
		return cylindrical.toWorld([3]float64{p[0] * math.Sin(p[1]), p[2], p[0] * math.Cos(p[1])})
	}}
	systems = map[string]system{
		"cartesian": cartesian, "minkowski": cartesian, "cylindrical": cylindrical,
		"spherical_polar": spherical, "schwarzschild": spherical, "kerr-schild": spherical,
	}
)

// mesh returns each block as a structured piece, with its points where they lie in space.
func (f *file) mesh(name string) (*dataset.Data, error) {
	s, known := systems[name]
	if !known {
		return nil, fmt.Errorf("the coordinates %.40q are not supported; Cartesian, cylindrical and spherical ones are", name)
	}
	own := f.own()
	var plane [3][]float64
	points := own
	for a := range plane {
		switch {
		case !f.flat(a):
			points.Max[a]++
		case a == s.azimuth && f.rootCells[a] == 1: // an axisymmetric run is shown in the x-z plane
			plane[a] = []float64{0}
		default:
			plane[a] = []float64{f.middle(a)}
		}
	}
	size, cells, err := topology.LatticeOf(points)
	if err != nil {
		return nil, err
	}
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindMesh, Arrays: f.arrays}}
	for block := range f.blocks {
		c := corners{s, points, plane}
		for a, along := range plane {
			if along == nil {
				c.along[a] = f.facesOf(block, a)
			}
		}
		d.Sizes = append(d.Sizes, size)
		d.Pieces = append(d.Pieces, dataset.Piece{Load: func() (*dataset.Content, error) {
			content := &dataset.Content{Columns: f.columnsOf(block), Cells: cells, Points: dataset.Computed(f.root.File(), 3, func() dataset.Tuples { return c })}
			for i := 0; f.ghosts > 0 && i < len(content.Columns); i++ {
				content.Columns[i] = columns.Crop(content.Columns[i], f.stored, own)
			}
			return content, nil
		}})
	}
	return d, nil
}

// corners computes the positions of a box of a block's points.
type corners struct {
	system
	box   dataset.Box
	along [3][]float64
}

func (c corners) Read(first int, dst []float64) error {
	for p, length := range c.box.Rows(first, first+len(dst)/3) {
		for _, x := range c.along[0][p[0]:][:length] {
			*(*[3]float64)(dst) = c.toWorld([3]float64{x, c.along[1][p[1]], c.along[2][p[2]]})
			dst = dst[3:]
		}
	}
	return nil
}

func (corners) Close() {}
