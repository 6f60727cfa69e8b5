package jobs

import (
	"cmp"
	"context"
	"errors"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/session"
)

// runLive draws a simulation's due steps until there are no more.
func (p *Plan) runLive(ctx context.Context, rt *promise.Runtime, renderer *render.Renderer, options Options, result *Result) error {
	wanted, err := p.withOutputs(p.liveOptions(options))
	if err != nil {
		return err
	}
	text, err := p.job.Marshal()
	if err != nil {
		return err
	}
	wanted.Wait, wanted.NoDerivatives = cmp.Or(wanted.Wait, defaultWait), !dataset.MayDifferentiate(string(text))
	r := recorder{Plan: p, options: options, result: result, renderer: renderer, run: insitu.Attach(rt, wanted)}
	err = errors.Join(r.record(ctx), r.close())
	if err == nil && r.due == 0 {
		return errors.New("no step of the simulation was due; check live.every, data.first and data.last against its step numbers")
	}
	if err == nil && r.held == 0 {
		options.note("live.when held at none of %d steps", r.due)
	}
	return cmp.Or(context.Cause(ctx), p.job.Locate(err))
}

// Attached is a job that is attached to its simulation, for a viewer.
type Attached struct {
	*insitu.Run
	plan     *Plan
	stop     context.CancelFunc
	recorded chan error
}

// Attach returns at once, and attaches to the simulation of a live job when that is there. If the job sets
// live.every or live.when, its pictures are written too, until ctx ends.
func (p *Plan) Attach(ctx context.Context, rt *promise.Runtime, renderer *render.Renderer, options Options) (_ *Attached, err error) {
	wanted := p.liveOptions(options)
	if p.job.Live.Every != nil || p.job.Live.When != "" {
		if wanted, err = p.withOutputs(wanted); err != nil {
			return nil, err
		}
	}
	wanted.Again, wanted.DueAgain = true, true
	a := &Attached{Run: insitu.Attach(rt, wanted), plan: p, recorded: make(chan error, 1)}
	ctx, a.stop = context.WithCancel(ctx)
	go func() {
		var err error
		for more := true; more; more = err == nil && p.job.HoldsManySteps() { // a turn for each run of the simulation
			r := recorder{Plan: p, options: options, result: new(Result), renderer: renderer, run: a.Run}
			err = r.record(ctx)
		}
		if ctx.Err() != nil {
			err = nil
		} else if err != nil {
			options.note("no more pictures are written: %v", err)
		}
		a.EndDue()
		a.recorded <- err
	}()
	return a, nil
}

// Simulation returns the job's data sets as a series, with [data] first.
func (a *Attached) Simulation() *session.Simulation {
	return &session.Simulation{Run: a.Run, Sources: a.plan.liveSources}
}

// JobFile returns a job that draws the simulation as a viewer shows it: one step, by its number, or
// all that are due if step is negative.
func (a *Attached) JobFile(view session.View, step int) ([]byte, error) {
	job := a.plan.job.seenAs(view)
	if step >= 0 {
		job.Data.First, job.Data.Last, job.Live.Every, job.Live.When = step, &step, nil, ""
	}
	return job.Marshal()
}

// Close detaches, and returns what went wrong with the pictures or with the run.
func (a *Attached) Close() error {
	a.stop()
	return errors.Join(<-a.recorded, a.Run.Close())
}
