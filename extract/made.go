package extract

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
)

// target is what executors need to know of a file. It is plain data.
type target struct {
	Arrays    []array
	Triangles bool // whether the format takes no other polygons
	export.Moment
}

func (e *extraction) target() target {
	return target{e.arrays, e.Format.Holds == export.Triangles, e.Moment}
}

// meshOf returns a filter's output in the data's own units and coordinates, given the arrays that it carries.
func (t target) meshOf(p *filter.Patch, carried []dataset.Array) *export.Mesh {
	if t.Triangles {
		p.Data = p.Triangulated()
	}
	m := &export.Mesh{Points: export.ArrayOf("", dataset.OnPoints, 3, p.Points), Cells: p.Cells, Moment: t.Moment}
	if !p.HoldsTruePoints() {
		places := make([]float64, len(p.Points))
		for i := range len(places) / 3 {
			*(*geom.Vec)(places[3*i:]) = p.Point(i)
		}
		m.Points = export.ArrayOf("", dataset.OnPoints, 3, places)
	}
	first := 0
	for i, a := range carried {
		made := export.ArrayOf(t.Arrays[i].Name, a.Association, a.Components, p.Interleaved(first, a.Components))
		if a.Type.IsWhole() {
			made.Type, made.Bytes = a.Type, data.Bytes(p.Wholes(first, a.Components))
		} else if a.Type == dataset.Float64 {
			values := make([]float64, made.Tuples()*a.Components)
			for n := range values {
				values[n] = p.Value(first+n%a.Components, n/a.Components)
			}
			made = export.ArrayOf(made.Name, a.Association, a.Components, values)
		}
		m.Arrays, first = append(m.Arrays, made), first+a.Components
	}
	return m
}
