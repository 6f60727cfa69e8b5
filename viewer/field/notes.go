package field

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/render"
)

// notes says why layers show nothing at the shot's step, where their settings alone tell.
func (s shot) notes(ctx context.Context) (notes []string) {
	for _, layer := range s.Scene.Layers {
		if reason := s.step.whyEmpty(ctx, layer); reason != "" {
			notes = append(notes, fmt.Sprintf("The %s layer shows nothing: %s.", layer.Kind, reason))
		}
	}
	return notes
}

func (s *step) whyEmpty(ctx context.Context, layer render.Layer) string {
	if layer.Kind.IsContour() {
		if span := s.missedValues(ctx, layer.Source, layer.Field, layer.Value, layer.Value); span != "" {
			return fmt.Sprintf("its value is %.7g, and %s", layer.Value, span)
		}
	}
	if kept := layer.Threshold; kept != nil {
		if span := s.missedValues(ctx, layer.Source, cmp.Or(kept.Field, layer.Field), kept.Min, kept.Max); span != "" {
			return fmt.Sprintf("it keeps values from %.7g to %.7g, and %s", kept.Min, kept.Max, span)
		}
	}
	box, err := s.Bounds(ctx, layer.Source)
	if err != nil {
		return ""
	}
	if clip := layer.Clip; clip != nil {
		for axis, name := range "xyz" {
			low, high := max(box.Min[axis]-layer.Radius, clip.Min[axis]), min(box.Max[axis]+layer.Radius, clip.Max[axis])
			if low > high || low == high && layer.Kind == render.Volume {
				return fmt.Sprintf("its box keeps %c from %.7g to %.7g, and the data lies from %.7g to %.7g", name, clip.Min[axis], clip.Max[axis], box.Min[axis], box.Max[axis])
			}
		}
	}
	if layer.Kind.IsPlane() {
		normal, low, high := layer.Normal.Unit(), math.Inf(1), math.Inf(-1)
		for corner := range 8 {
			along := box.Corner(corner).Dot(normal)
			low, high = min(low, along), max(high, along)
		}
		if at, slack := layer.Origin.Dot(normal), 1e-9*box.Diagonal(); at < low-slack || at > high+slack {
			return fmt.Sprintf("its position is %.7g, and the data lies from %.7g to %.7g", at, low, high)
		}
	}
	return ""
}

// missedValues describes a field's values if none of them can be from low to high.
func (s *step) missedValues(ctx context.Context, source int, field render.Field, low, high float64) string {
	switch stats, err := s.Stats(ctx, source, field); {
	case err != nil:
	case stats.Count == 0:
		return fmt.Sprintf("%s has no finite value", field)
	case high < stats.Min || low > stats.Max:
		return fmt.Sprintf("%s runs from %.7g to %.7g", field, stats.Min, stats.Max)
	}
	return ""
}
