package jobs

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/memory"
	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Given is one time step that a script gives in the place of files. It has Arrays, or a Step, or a Source and its Header.
type Given struct {
	Arrays *memory.Data
	Step   *insitu.Step
	Source render.Source
	Header *dataset.Header
}

func (d dataTable) openGiven(given Given, j *Job) (*series, error) {
	if given.Arrays != nil {
		all, err := formats.OpenMemory(given.Arrays, d.raw(j.everyLayer()), d.choice(j))
		if err != nil {
			return nil, err
		}
		return d.seriesOf(all)
	}
	if given.Step != nil {
		set, err := d.choose(given.Step)
		if err != nil {
			return nil, err
		}
		given.Source, given.Header = set.Source, set.Header
	}
	step := formats.Step{Paths: d.Path, Time: given.Header.Time, HasTime: given.Header.HasTime}
	s, err := d.seriesOf(&formats.Series{Header: *given.Header, Steps: []formats.Step{step}})
	if err == nil {
		s.given = &given
	}
	return s, err
}

// moment returns the label of a simulation's step.
func (g *Given) moment() (_ auto.Moment, isLive bool) {
	if g == nil || g.Step == nil {
		return auto.Moment{}, false
	}
	return auto.Moment{Step: int(g.Step.Number), Time: g.Step.Time, HasTime: true}, true
}
