package auto

import (
	"context"
	"slices"
)

// Reopened returns the settings without the range and extinction of the layers that follow the data.
func (s Settings) Reopened() Settings {
	s.Layers = slices.Clone(s.Layers)
	for i := range s.Layers {
		if l := &s.Layers[i]; l.Follow {
			l.Range, l.Extend, l.Extinction = nil, "", nil
			fill(&l.Log, false) // a scale that changed its kind from step to step could not be read
		}
	}
	return s
}

// At returns the look with the layers that follow the data fitted to one time step.
func (l *Look) At(ctx context.Context, sources []Source, step Step) (*Look, error) {
	if !slices.ContainsFunc(l.Settings.Layers, func(layer Layer) bool { return layer.Follow }) {
		return l, nil
	}
	return Complete(ctx, l.Settings.Reopened(), Data{Sources: sources, Steps: Only(step)})
}
