package jobs

import (
	"maps"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Timeline is a job's data, for looking at its time steps in any order.
type Timeline struct{ plan *Plan }

// Browse checks the job against the headers of its data. Unlike [Job.Plan], it leaves the output alone.
func (j *Job) Browse() (*Timeline, error) {
	p := &Plan{job: j}
	for _, stage := range []func() error{j.check, p.openData} {
		if err := stage(); err != nil {
			return nil, j.locate(err)
		}
	}
	return &Timeline{p}, nil
}

// Sources describes the job's data sets, [data] first.
func (t *Timeline) Sources() []auto.Source { return t.plan.Sources() }

// Steps returns how many time steps the job shows.
func (t *Timeline) Steps() int { return t.plan.steps }

// Step returns one of them, counting from 0.
func (t *Timeline) Step(step int) ([]render.Source, auto.Moment) {
	sources := make([]render.Source, len(t.plan.series))
	for i, s := range t.plan.series {
		sources[i] = render.Source{File: s.step(step), Derived: s.Derived}
	}
	return sources, t.plan.moment(step)
}

// JobFile returns a job that draws one time step with the given settings, or all of them if step is negative.
// Its pictures are named after wherever it is saved, so they do not replace the original job's.
func (t *Timeline) JobFile(settings auto.Settings, step int) ([]byte, error) {
	job := *t.plan.job
	job.Image, job.Cinema, job.Slurm.Array, job.Sources = Image{}, Cinema{}, 0, maps.Clone(job.Sources)
	job.SetSettings(settings)
	for i, table := range job.dataTables() {
		s := t.plan.series[i]
		if step < 0 || len(s.all.Steps) == 1 {
			continue
		}
		index := s.chosen[min(step, len(s.chosen)-1)]
		table.First, table.Last, table.Stride = index, &index, nil
		if i == 0 {
			job.Data = table.Data
		} else {
			job.Sources[table.name] = table.Data
		}
	}
	return job.Marshal()
}
