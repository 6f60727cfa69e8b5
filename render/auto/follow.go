package auto

import "slices"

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
