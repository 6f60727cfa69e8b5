package field

import (
	"context"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

type histogramQuestion struct {
	Step   int    `json:"step"`
	Source int    `json:"source"`
	Field  string `json:"field"`
	Log    bool   `json:"log"`
}

// histogram has equal bins from Min to Max, which are logarithms if that was asked for.
type histogram struct {
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Counts []int64 `json:"counts"`
}

func (f *Field) histogram(ctx context.Context, q histogramQuestion) (h histogram, err error) {
	err = f.steps.use(ctx, q.Step, func(s *step) error {
		if q.Source < 0 || q.Source >= len(s.sources) {
			return fault.Inputf("there is no data set %d", q.Source)
		}
		if q.Log {
			q.Field = logarithm(s.sources[q.Source], q.Field)
		}
		stats, err := s.Stats(ctx, q.Source, q.Field)
		h = histogram{stats.Min, stats.Max, append([]int64{}, stats.Histogram...)}
		return err
	})
	return h, err
}

// logarithm returns the field that is the common logarithm of another.
func logarithm(source auto.Source, field string) string {
	if array := source.Header.ArrayOf(field); array >= 0 {
		if field = strconv.Quote(field); source.Header.Arrays[array].Components > 1 {
			field = "mag(" + field + ")"
		}
	}
	return "log10(" + field + ")"
}

// probeQuestion names a pixel to pick, or a point picked earlier to measure again.
type probeQuestion struct {
	View  View         `json:"view"`
	Pixel *[2]int      `json:"pixel"`
	At    *render.Vec3 `json:"at"`
	// Source and ID are those of the earlier answer.
	Source int    `json:"source"`
	ID     uint32 `json:"id"`
}

type reading struct {
	At     render.Vec3 `json:"at"`
	Source int         `json:"source"`
	ID     uint32      `json:"id"`
	Values []value     `json:"values"`
}

type value struct {
	Field string `json:"field"`
	// Value is nil where the field has none.
	Value *float64 `json:"value"`
}

// probe measures the fields that the layers show of a data set. It answers nil for the background.
func (f *Field) probe(ctx context.Context, q probeQuestion) (answer *reading, err error) {
	err = f.shoot(ctx, q.View, func(s shot) error {
		var hit render.Hit
		switch {
		case q.At != nil:
			hit = render.Hit{At: *q.At, ID: q.ID}
		case q.Pixel == nil:
			return fault.Inputf("a probe needs a pixel or a point")
		default:
			picked, found, err := s.step.Pick(ctx, s.Scene, q.Pixel[0], q.Pixel[1])
			if err != nil || !found {
				return err
			}
			hit, q.Source = picked, s.Scene.Layers[picked.Layer].Source
		}
		answer = &reading{At: hit.At, Source: q.Source, ID: hit.ID, Values: []value{}}
		for _, field := range shownFields(s.Scene, q.Source) {
			measured, inside, err := s.step.ProbeHit(ctx, q.Source, field, hit)
			if err != nil {
				return err
			}
			v := value{Field: field}
			if inside {
				v.Value = finite(measured)
			}
			answer.Values = append(answer.Values, v)
		}
		return nil
	})
	return answer, err
}

func shownFields(scene render.Scene, source int) (fields []string) {
	for _, layer := range scene.Layers {
		for _, field := range []string{layer.Field, layer.ColorBy} {
			if layer.Source == source && layer.Kind != render.Outline && field != "" && !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}
