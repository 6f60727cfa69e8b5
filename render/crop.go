package render

import (
	"slices"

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

// cropSlices has such slices read only the cells beside them, if nothing else has been asked of their grids.
func (s *Step) cropSlices(d *drawing, layers []Layer) {
	for source := range fieldsBySource(layers) {
		var cropped []*plan
		var boxes []geom.Extent
		for i := 0; i < len(d.Opaque) && s.onlySlices(source, layers); i++ {
			if p := &d.Opaque[i]; p.Source == source && p.Kind == Slice {
				axis, box := squareAxis(&layers[p.Style.Layer]), geom.Extent{Max: p.Grid.Cells()}
				cell := p.Grid.CellAt(p.Filter.Origin)[axis]
				box.Min[axis], box.Max[axis] = cell-1, cell+2
				cropped, boxes = append(cropped, p), append(boxes, box)
			}
		}
		if s.MayCrop(source, boxes) {
			for i, p := range cropped {
				p.Crop = &boxes[i]
			}
		}
	}
}
