package field

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/session"
)

// sentences turns notes that are worded for a terminal into sentences for the page.
func sentences(notes []string) (all []string) {
	for _, note := range notes {
		all = append(all, strings.ToUpper(note[:1])+note[1:]+".")
	}
	return all
}

// notesOn says what a shot's look leaves out, and why layers show nothing where their settings alone tell.
func notesOn(ctx context.Context, s session.Shot) []string {
	notes := sentences(s.Look.Notes)
	for _, layer := range s.Scene.Layers {
		if source := s.Step.Sources[layer.Source]; isAtRest(ctx, s.Step, layer.Source) {
			notes = append(notes, fmt.Sprintf("%q shows nothing: at this step %s is 0, or has no value, where it starts.", source.Name, source.Filter.Field))
		}
		if reason := whyEmpty(ctx, s.Step, layer); reason != "" {
			notes = append(notes, fmt.Sprintf("The %s layer shows nothing: %s.", layer.Kind, reason))
		}
	}
	return notes
}

// isAtRest reports whether a source is streamlines or arrows of a flow that stands still, as many do at their first step.
func isAtRest(ctx context.Context, s *session.OpenStep, source int) bool {
	f := s.Sources[source].Filter
	if f == nil || !followsVector(f.Filter) {
		return false
	}
	stats, err := s.Stats(ctx, source, f.Field)
	return err == nil && (stats.Count == 0 || stats.Max == 0)
}

func whyEmpty(ctx context.Context, s *session.OpenStep, layer render.Layer) string {
	if layer.Kind.IsContour() {
		if span := missedValues(ctx, s, layer.Source, layer.Field, layer.Value, layer.Value); span != "" {
			return fmt.Sprintf("its value is %.7g, and %s", layer.Value, span)
		}
	}
	if kept := layer.Threshold; kept != nil {
		if span := missedValues(ctx, s, layer.Source, cmp.Or(kept.Field, layer.Field), kept.Min, kept.Max); span != "" {
			return fmt.Sprintf("it keeps values from %.7g to %.7g, and %s", kept.Min, kept.Max, span)
		}
	}
	if layer.Clip == nil && !layer.Kind.IsPlane() {
		return ""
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
func missedValues(ctx context.Context, s *session.OpenStep, source int, field render.Field, low, high float64) string {
	switch stats, err := s.Stats(ctx, source, field); {
	case err != nil:
	case stats.Count == 0:
		return fmt.Sprintf("%s has no finite value", field)
	case high < stats.Min || low > stats.Max:
		return fmt.Sprintf("%s runs from %.7g to %.7g", field, stats.Min, stats.Max)
	}
	return ""
}
