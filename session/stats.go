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
	made      string // tells apart the filters that views have had at that index
	field     render.Field
	low, high float64
}

// Stats is [render.Step.Stats], remembered.
func (s *OpenStep) Stats(ctx context.Context, source int, field render.Field) (render.Stats, error) {
	return s.StatsWithin(ctx, source, field, math.Inf(-1), math.Inf(1))
}

// StatsWithin is [render.Step.StatsWithin], remembered, since it takes two passes over the data and each frame of a drag may ask the same.
func (s *OpenStep) StatsWithin(ctx context.Context, source int, field render.Field, low, high float64) (render.Stats, error) {
	if err := s.Check(source); err != nil {
		return render.Stats{}, err
	}
	key := statsKey{source, s.Set(source).Source.Key, field, low, high}
	s.whole.mu.Lock()
	stats, known := s.whole.stats[key]
	s.whole.mu.Unlock()
	if known {
		return stats, nil
	}
	stats, err := s.Step.StatsWithin(ctx, source, field, low, high)
	if err == nil {
		s.whole.mu.Lock()
		defer s.whole.mu.Unlock()
		if s.whole.stats == nil || len(s.whole.stats) == keptStats {
			s.whole.stats = map[statsKey]render.Stats{}
		}
		s.whole.stats[key] = stats
	}
	return stats, err
}
