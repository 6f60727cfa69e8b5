package render

import (
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// squareAxis returns the axis that a layer is a slice across, or -1.
func squareAxis(l *Layer) int {
	axis := slices.IndexFunc(l.Normal[:], func(x float64) bool { return x != 0 })
	if l.Kind != Slice || axis < 0 || l.Normal[(axis+1)%3] != 0 || l.Normal[(axis+2)%3] != 0 {
		return -1
	}
	return axis
}

// onlySlices reports whether all that some layers read of a source is slices across the axes of its grid.
func (s *Step) onlySlices(source int, layers []Layer) bool {
	return s.Header(source).Kind == dataset.KindVolume &&
		!slices.ContainsFunc(layers, func(l Layer) bool { return l.Source == source && l.Kind != Outline && squareAxis(&l) < 0 })
}

// cropSlices has such slices read only the cells beside them, if nothing else has been asked of their grids. all has the layers
// of every panel.
func (s *Step) cropSlices(d *drawing, layers, all []Layer) {
	for source := range fieldsBySource(layers) {
		around := func(l *Layer) geom.Extent {
			grid := new(data.GridOf(s.Header(source).Grid, dataset.OnPoints)).From(d.Centre)
			axis, box := squareAxis(l), geom.Extent{Max: grid.Cells()}
			cell := grid.CellAt(l.Origin.Sub(d.Centre))[axis]
			box.Min[axis], box.Max[axis] = cell-1, cell+2
			return box
		}
		var boxes []geom.Extent
		for i := 0; i < len(all) && s.onlySlices(source, all); i++ {
			if all[i].Source == source && all[i].Kind == Slice {
				boxes = append(boxes, around(&all[i]))
			}
		}
		if !s.MayCrop(source, boxes) {
			continue
		}
		for i := range d.Surfaces {
			if p := &d.Surfaces[i]; p.Source == source && p.Kind == Slice {
				p.Crop = new(around(&layers[p.Style.Layer]))
			}
		}
	}
}
