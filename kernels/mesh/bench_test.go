package mesh

import (
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// hexahedra returns n³ cells that share their points.
func hexahedra(n int32) Mesh {
	m, row := Mesh{Cells: dataset.Cells{Offsets: []int64{0}}}, n+1
	for i := range row * row * row {
		x, y, z := i%row, i/row%row, i/row/row
		m.Points = append(m.Points, float32(x), float32(y), float32(z))
		if max(x, y, z) < n {
			up := i + row*row
			m.Connectivity = append(m.Connectivity, i, i+1, i+row+1, i+row, up, up+1, up+row+1, up+row)
			m.Types, m.Offsets = append(m.Types, dataset.Hexahedron), append(m.Offsets, int64(len(m.Connectivity)))
		}
	}
	return m
}

func BenchmarkMillionCells(b *testing.B) {
	m := hexahedra(100)
	p := Part{Mesh: m, Color: m.field(func(p geom.Vec) float64 { return math.Sin(p[0]/7) + math.Sin(p[1]/9) + math.Sin(p[2]/8) })}
	grid := geom.Grid{Dims: [3]int{200, 200, 200}, Spacing: geom.Vec{0.502, 0.502, 0.502}}
	dst := make([]float32, 200*200*200)
	for name, extract := range map[string]func() (Geometry, error){
		"surface":    func() (Geometry, error) { return Surface(b.Context(), p) },
		"isosurface": func() (Geometry, error) { return Isosurface(b.Context(), p, p.Color, 0) },
		"slice":      func() (Geometry, error) { return Slice(b.Context(), p, geom.Vec{50, 50, 50}, geom.Vec{1, 2, 3}) },
		"resample": func() (Geometry, error) {
			return Geometry{}, Resample(b.Context(), p, grid, geom.Extent{Max: grid.Dims}, dst, 1)
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(extract())(b)
			}
		})
	}
}
