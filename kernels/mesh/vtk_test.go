package mesh

import (
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// The areas are VTK 9.1's, from vtkDataSetSurfaceFilter, vtkCutter and
// vtkContourFilter. Warped faces can be split either way, so they differ a little.
func TestAreasAgreeWithVTK(t *testing.T) {
	for _, c := range []struct {
		file                   string
		origin                 geom.Vec
		surface, slice, isobar float64
	}{
		{"can.vtu", geom.Vec{0.5, 1, -16}, 487.7722, 17.66516, 0},
		{"can_clipped_mixed.vtu", geom.Vec{0.5, 1, -16}, 242.9808, 16.76864, 0},
		{"post_tets.vtu", geom.Vec{0.1, 0.2, 0.5}, 78.42442, 9.614454, 11.12337},
	} {
		t.Run(c.file, func(t *testing.T) {
			series := must(formats.Open([]string{testenv.Data(t, "meshes", c.file)}, formats.Raw{}))(t)
			data := must(series.Steps[0].Open())(t)
			size := data.Sizes[0]
			p := Part{Mesh: Mesh{Cells: must(data.ReadCells(0, 0, size.Cells))(t)}}
			must(0, data.ReadPoints(0, 0, size.Points, func(_ int, xyz []float64) {
				for _, x := range xyz {
					p.Points = append(p.Points, float32(x))
				}
			}))(t)
			requireNear(t, "the surface over VTK's", must(Surface(t.Context(), p))(t).area()/c.surface, 1, 1e-3)
			requireNear(t, "the slice over VTK's", must(Slice(t.Context(), p, c.origin, geom.Vec{1, 2, 3}))(t).area()/c.slice, 1, 1e-3)
			if c.isobar != 0 {
				pressure := Field{Values: make([]float32, size.Points)}
				must(data.ReadRange(dataset.Field{Name: "Pressure"}, 0, 0, pressure.Values))(t)
				requireNear(t, "the isobar over VTK's", must(Isosurface(t.Context(), p, pressure, 0.8))(t).area()/c.isobar, 1, 1e-3)
			}
		})
	}
}
