package auto

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/render"
)

func (s Still) closeUp(ctx context.Context, look *Look) (_ *Look, err error) {
	settings := look.Settings
	if settings.Image.Box, err = look.shownPart(ctx, s.Renderer); settings.Image.Box == nil {
		return look, err
	}
	settings.Camera = s.Given.Camera
	return s.complete(ctx, settings, look)
}

// shownPart returns an [Image.Box] round all that a lone volume shows of a grid, or an isosurface of an adaptive one.
// It is nil unless that is a small part of the grid.
func (l *Look) shownPart(ctx context.Context, step *render.Step) (*[2]render.Vec3, error) {
	const (
		margin          = 0.08 // of the longest side that shows
		fewest          = 8    // cells along a side, so that a speck keeps some of its surroundings
		smallest        = 0.7  // share of the grid's diagonal from which the whole is shown
		smallestContour = 0.1  // the same for an isosurface, which stands out well until it is tiny
	)
	layer := l.Scene.Layers[0]
	header := step.Header(layer.Source)
	if mayBeSpeck := layer.Kind == render.Volume || layer.Kind.IsContour() && header.AMR != nil; !mayBeSpeck || !header.HasGrid() {
		return nil, nil
	}
	box, found, err := step.Visible(ctx, layer)
	if err != nil || !found {
		return nil, err
	}
	var whole render.Box
	whole.Min, whole.Max = header.Grid.Bounds()
	if layer.Kind.IsContour() && (!whole.Solid() || size(box).Length() > smallestContour*size(whole).Length()) {
		return nil, nil
	}
	sides := size(box)
	for axis, side := range sides {
		cell := size(whole)[axis] / float64(header.Grid.Dims[axis])
		if header.AMR != nil {
			cell = header.AMR.Levels[len(header.AMR.Levels)-1].Spacing[axis]
		}
		pad := max(margin*slices.Max(sides[:]), (fewest*cell-side)/2)
		box.Min[axis] = max(roundedFor(box.Min[axis]-pad, pad), whole.Min[axis])
		box.Max[axis] = min(roundedFor(box.Max[axis]+pad, pad), whole.Max[axis])
	}
	if size(box).Length() > smallest*size(whole).Length() {
		return nil, nil
	}
	return &[2]render.Vec3{box.Min, box.Max}, nil
}
