package extract

import (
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
		made := export.ArrayOf(t.Arrays[i].Name, a.Association, a.Components, interleaved(p, first, a.Components))
		if a.Type == dataset.Float64 {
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

// interleaved returns some of a patch's fields as the components of one array.
func interleaved(p *filter.Patch, first, components int) []float32 {
	if components == 1 {
		return p.Fields[first].Values
	}
	values := make([]float32, components*len(p.Fields[first].Values))
	for k, f := range p.Fields[first:][:components] {
		for i, v := range f.Values {
			values[i*components+k] = v
		}
	}
	return values
}
