package session

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/render"
)

// keptStats bounds the statistics that a step remembers.
const keptStats = 256

type statsKey struct {
	source    int
	field     render.Field
	low, high float64
}

// Stats is [render.Step.Stats], remembered.
func (s *OpenStep) Stats(ctx context.Context, source int, field render.Field) (render.Stats, error) {
	return s.StatsWithin(ctx, source, field, math.Inf(-1), math.Inf(1))
}

// StatsWithin is [render.Step.StatsWithin], remembered, since it takes two passes over the data and each frame of a drag may ask the same.
func (s *OpenStep) StatsWithin(ctx context.Context, source int, field render.Field, low, high float64) (render.Stats, error) {
	key := statsKey{source, field, low, high}
	s.mu.Lock()
	stats, known := s.stats[key]
	s.mu.Unlock()
	if known {
		return stats, nil
	}
	stats, err := s.Step.StatsWithin(ctx, source, field, low, high)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stats == nil || len(s.stats) == keptStats {
			s.stats = map[statsKey]render.Stats{}
		}
		s.stats[key] = stats
	}
	return stats, err
}
