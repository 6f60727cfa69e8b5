package render

import (
	"context"
	"slices"
	"sync"
)

// This file lets the panels of a figure take turns on one step. Each would otherwise look like an edit of the one before, and
// have the data read, dealt out and built again.

// planBeside returns the plans of a scene's other panels, as far as they say what is read.
func (s *Step) planBeside(ctx context.Context, scene *Scene, d *drawing) (beside drawing, err error) {
	for i, layers := range scene.Panels {
		for _, layer := range s.fused(layers) {
			if i == scene.Panel || isProjection(layer) {
				continue
			}
			p, err := s.planLayer(ctx, &layer, d.Centre)
			switch {
			case err != nil:
				return beside, err
			case p.Kind == Volume:
				beside.Volumes = append(beside.Volumes, p)
			case p.Section != nil:
				d.PlanesBeside = append(d.PlanesBeside, *p.Section)
			default:
				beside.Surfaces = append(beside.Surfaces, p)
			}
		}
	}
	return beside, nil
}

// panelSerials has the serials of each panel. A scene that is no panel has those of the first, and ends the others.
type panelSerials struct {
	mu     sync.Mutex
	panels []*serials
}

// number is [serials.number], and keeps in use what has been built for the other panels.
func (s *panelSerials) number(d *drawing, scene *Scene) {
	const apart = 1 << 40 // no panel counts so far
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.panels) <= scene.Panel {
		s.panels = append(s.panels, &serials{last: apart * int64(len(s.panels))})
	}
	for i, panel := range s.panels {
		if i == scene.Panel {
			panel.number(d)
		} else if i >= len(scene.Panels) {
			panel.latest = nil
		} else {
			for _, n := range panel.latest {
				d.InUse = append(d.InUse, n.serial)
			}
		}
	}
}

// everyPanel returns the layers of all of a scene's panels, in the same order for each.
func (s *Step) everyPanel(scene *Scene) []Layer {
	if scene.Panels == nil {
		return s.fused(scene.Layers)
	}
	return s.fused(slices.Concat(scene.Panels...))
}
