package field

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

type histogramRequest struct {
	Step    int                             `json:"step"`
	Filters map[string]scene.FilterSettings `json:"filters"`
	Source  string                          `json:"source"`
	Field   string                          `json:"field"`
	Log     bool                            `json:"log"`
}

// histogram has equal bins from Min to Max, which are logarithms if that was asked for.
type histogram struct {
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Counts []int64 `json:"counts"`
}

func (f *Field) histogram(ctx context.Context, q histogramRequest) (h histogram, err error) {
	err = f.useSource(ctx, View{Step: q.Step, Filters: q.Filters}, q.Source, func(s *session.OpenStep, source int) error {
		if q.Log {
			q.Field = logarithm(s.Sources[source], q.Field)
		}
		stats, err := s.Stats(ctx, source, q.Field)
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

// probeRequest names a pixel to pick, or an earlier result to measure again.
type probeRequest struct {
	View    View         `json:"view"`
	Pixel   *[2]int      `json:"pixel"`
	Earlier *probeResult `json:"earlier"`
}

type probeResult struct {
	// At is where the pin goes.
	At     render.Vec3 `json:"at"`
	Source string      `json:"source"`
	// Hit means nothing to the page, which only hands it back.
	Hit    render.Hit `json:"hit"`
	Values []value    `json:"values"`
	// Units are those of At.
	Units [3]string `json:"units"`
}

type value struct {
	Field string `json:"field"`
	// Value is nil where the field has none.
	Value *float64 `json:"value"`
	Units string   `json:"units,omitempty"`
}

// probe measures the fields that the layers show of a data set. It answers nil for the background.
func (f *Field) probe(ctx context.Context, q probeRequest) (answer *probeResult, err error) {
	err = f.shoot(ctx, q.View, func(s session.Shot) error {
		switch {
		case q.Earlier != nil:
			answer = q.Earlier
		case q.Pixel == nil:
			return fault.Inputf("a probe needs a pixel or a point")
		default:
			hit, found, err := s.Step.Pick(ctx, s.Scene, q.Pixel[0], q.Pixel[1])
			if err != nil || !found {
				return err
			}
			answer = &probeResult{At: hit.At, Source: s.Step.Sources[s.Scene.Layers[hit.Layer].Source].Name, Hit: hit}
		}
		return answer.measure(ctx, s)
	})
	return answer, err
}

// measure reads the values at a shot's step, and moves the pin of a particle to where that now is.
func (r *probeResult) measure(ctx context.Context, s session.Shot) error {
	index, failure := session.SourceNamed(s.Step.Sources, r.Source)
	if failure != nil {
		return failure
	}
	measure := func(field string) *float64 {
		measured, inside, err := s.Step.ProbeHit(ctx, index, field, r.Hit)
		if failure = cmp.Or(failure, err); err != nil || !inside {
			return nil
		}
		return finite(measured)
	}
	source := s.Step.Sources[index]
	r.Values = []value{}
	for _, field := range shownFields(s.Scene, index) {
		array, _ := source.Header.Resolve(dataset.Field{Name: field, Derived: source.Derived}) // the scene has been checked
		r.Values = append(r.Values, value{field, measure(field), units.Pretty(array.Units)})
	}
	for axis, name := range []string{"x", "y", "z"} {
		r.Units[axis] = units.Pretty(source.Header.LengthUnits[axis])
		// An array of that name would be read in the coordinate's place.
		if r.Hit.OnPoint && s.Step.Header(index).ArrayOf(name) < 0 {
			r.At[axis] = setting.Or(measure(name), r.At[axis])
		}
	}
	return failure
}

func shownFields(drawn render.Scene, source int) (fields []string) {
	for _, layer := range drawn.Layers {
		for _, field := range []string{layer.Field, layer.ColorBy} {
			if layer.Source == source && layer.Kind.ShowsField() && field != "" && !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// extentsOf passes over the filters that are only drawn, since a large one may be drawn without being made.
func extentsOf(ctx context.Context, step *session.OpenStep) (all []Extent, err error) {
	for i, source := range step.Sources {
		if source.Filter != nil && !slices.ContainsFunc(step.Sources, func(s auto.Source) bool { return s.Filter != nil && s.Filter.Source == i }) {
			continue
		}
		extent, err := extentOf(ctx, step, i)
		if err != nil {
			return nil, err
		}
		all = append(all, extent)
	}
	return all, nil
}

func extentOf(ctx context.Context, step *session.OpenStep, source int) (Extent, error) {
	box, err := step.Bounds(ctx, source)
	return Extent{step.Sources[source].Name, step.Count(source), [2]render.Vec3{box.Min, box.Max}}, err
}
