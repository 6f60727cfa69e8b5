package report

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
)

// undoVerticalScale gives the report the z of the file, where the data has it as it is drawn.
func (r *Report) undoVerticalScale(h *dataset.Header) {
	if h.VerticalScale == 0 || r.Bounds == nil {
		return
	}
	r.VerticalScale = h.VerticalScale
	undo := func(z float64) float64 { return z/h.VerticalScale + 0 } // adding 0 drops the sign of a zero
	low, high := undo(r.Bounds.Min[2]), undo(r.Bounds.Max[2])
	r.Bounds.Min[2], r.Bounds.Max[2] = min(low, high), max(low, high)
	if r.Volume == nil {
		r.Centroid[2] = undo(r.Centroid[2])
		return
	}
	_, directions := h.Stored()
	for a := range directions {
		if directions[a][2] == 0 {
			continue
		}
		if directions[a][2] *= math.Copysign(1, h.VerticalScale); r.Spacing != nil {
			r.Spacing[a] /= math.Abs(h.VerticalScale)
		}
	}
	if r.Origin[2], r.Direction = undo(r.Origin[2]), nil; directions != dataset.Identity {
		r.Direction = &directions
	}
}
