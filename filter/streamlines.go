package filter

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Streamlines gives a line from each of Seeds that follows the vector Field for Length in each Direction, or until it
// leaves the data or the flow stops. Its steps are at most Step cells long. Each line is one cell, whose id is its seed's.
const Streamlines Kind = "streamlines"

// Direction says which way a streamline runs from its seed.
type Direction string

// The directions.
const (
	Forward  Direction = "forward"
	Backward Direction = "backward"
	Both     Direction = "both"
)

// MostSeeds is the limit on a filter's seeds and arrows.
const MostSeeds = 1 << 22

// lineArrays are those that streamlines add: the seed's number, and the way and the time from there, which are negative backwards.
var lineArrays = [3]string{"seed", "distance", "travel_time"}

var streamlines = definition{
	check: func(f *Filter) error {
		switch {
		case !(f.Length > 0) || math.IsInf(f.Length, 0) || !(f.Step > 0 && f.Step <= 1):
			return fault.Inputf("the length is %v and the step %v; both must be above 0, and the step at most 1", f.Length, f.Step)
		case f.Direction != Forward && f.Direction != Backward && f.Direction != Both:
			return fault.Inputf("the direction is %q; it must be %q, %q or %q", f.Direction, Forward, Backward, Both)
		}
		return checkSeeds(f)
	},
	vector: func(*Filter) bool { return true },
	describe: func(f *Filter, from, output *Description) error {
		output.toPoints(from)
		made := output.Header.Made
		if from.Header.ArrayOf(f.Field.Name) >= 0 {
			made.Length = f.Field.Name
		}
		for _, name := range slices.DeleteFunc(slices.Clone(lineArrays[:]), from.names) {
			made.Own = append(made.Own, name)
			output.Header.Arrays = append(output.Header.Arrays, dataset.Array{Name: name, Association: dataset.OnPoints, Type: dataset.Float32, Components: 1})
		}
		return nil
	},
	gather: traceAll,
}

func checkSeeds(f *Filter) error {
	if len(f.Seeds) > MostSeeds {
		return fault.Inputf("there are %d seeds, and the limit is %d", len(f.Seeds), MostSeeds)
	}
	for _, seed := range f.Seeds {
		if length := seed.Length(); math.IsNaN(length) || math.IsInf(length, 0) {
			return fault.Inputf("the seed %v is not finite", seed)
		}
	}
	return nil
}

// traceAll has the executors follow the lines in rounds. In each, they take them as far as their own patches reach, and
// post them on. The points go to the executor that will hold the whole line.
func traceAll(ctx context.Context, m *maker, step *data.Step, into data.Mesh, fields []dataset.Field) error {
	f := m.Chain[0]
	if _, err := f.prepare(ctx, step, m.From, geom.Vec{}); err != nil {
		return err
	}
	late, carried, err := m.planLate(ctx, step, fields)
	if err != nil {
		return err
	}
	t := tracing{Seeds: f.Seeds, Length: f.Length, Step: f.Step, Direction: f.Direction}
	if t.Space, err = step.Space(ctx, m.From, data.WithFields(f.vector[:], carried...), true); err != nil {
		return err
	}
	return step.WithMail(ctx, func(mail data.Mail) error {
		var all progress
		for t.Mail = mail; t.Round == 0 || all.Posted > 0; t.Round, t.Seeds = t.Round+1, nil {
			now, err := traceRound.Run(ctx, step.Cluster, t)
			if all.Posted = 0; err != nil {
				return err
			}
			if all = all.plus(now); all.Endless > 0 {
				return m.fail("length", fmt.Errorf("a line takes more than %d steps; give a shorter length", mostSteps))
			}
			if err := linePost.Deliver(ctx, step.Cluster, mail); err != nil {
				return err
			}
		}
		if err := m.checkMissed(ctx, step, all.Missed, all.FirstMissed); err != nil {
			return err
		}
		_, err := keepLines.Run(ctx, step.Cluster, lineOrder{mail, t.Space, m.Expected.Alone, late, into})
		return err
	})
}

// checkMissed refuses seeds of which too many lie outside the data, given how many do and the first of those.
func (m *maker) checkMissed(ctx context.Context, step *data.Step, missed, first int) error {
	f := &m.Chain[0]
	if missed == 0 || f.SeedsMayMiss && missed < len(f.Seeds) {
		return nil
	}
	bounds, err := step.Bounds(ctx, m.From)
	if err != nil || step.Count(m.From) == 0 { // a step of a series may be empty
		return err
	}
	return m.fail("seeds", SeedOutside(f, first, bounds))
}

// SeedOutside returns the error for one of a filter's seeds that lies outside data with some bounds.
func SeedOutside(f *Filter, seed int, bounds geom.Box) error {
	point := func(v geom.Vec) string { return fmt.Sprintf("[%.6g, %.6g, %.6g]", v[0], v[1], v[2]) }
	which := fmt.Sprintf("seed %d, at %s, is", seed+1, point(f.Seeds[seed]))
	if f.SeedsMayMiss {
		which = fmt.Sprintf("all %d seeds, such as %s, are", len(f.Seeds), point(f.Seeds[seed]))
	}
	return fault.Inputf("%s outside the data, whose cells lie between %s and %s; move the seeds into them", which, point(bounds.Min), point(bounds.Max))
}

// fail blames one of the source's keys in a job.
func (m *maker) fail(key string, err error) error {
	if m.Name == "" {
		return fault.Input(err)
	}
	return &setting.Error{Key: "source." + m.Name + "." + key, Err: err}
}
