package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

// PlanToShow is [Job.Plan] for data that is given without a job file. It shows one time step, or with a nil step
// all that the output can hold.
func (j *Job) PlanToShow(step *int, namesOutput bool) (*Plan, error) {
	_, missing := os.Lstat(j.Data.Path[0])
	isOneName := len(j.Data.Path) == 1 && (missing == nil || formats.NamesIterations(j.Data.Path[0]))
	isChosen := j.Data.First != 0 || j.Data.Last != nil || j.Data.Stride != nil || j.Data.Watch != nil
	isOpen := step == nil && !isChosen && (isOneName || !namesOutput) && !j.IsLive() && !j.HoldsManySteps()
	if isOpen {
		step = new(0)
	}
	if step != nil {
		j.Data.First, j.Data.Last = *step, step
	}
	plan, err := j.Plan(Part{})
	if err != nil {
		return nil, err
	}
	if isOpen {
		plan.ChooseStep()
	}
	if j.Given[scene.MainSource].Step == nil { // a simulation's steps are drawn as they are when they are due
		plan.Showcase()
	}
	return plan, nil
}

// ChooseStep is for a plan of the first time step, where the user has named none. If that holds only the uniform values
// that a simulation started from, the last is shown instead. It needs [Plan.Showcase].
func (p *Plan) ChooseStep() { p.choosesStep = len(p.data.clock.all.Steps) > 1 }

// errUniformStart ends a run before its first frame, so that it can start again with the last step.
var errUniformStart = errors.New("the first time step is uniform")

// checkFirstOfMany leaves lists of files and dumps at their first step, since those seldom start with initial conditions.
func (p *Plan) checkFirstOfMany(ctx context.Context, still auto.Still, look *auto.Look) error {
	if !p.choosesStep || p.hasMovedToLast() || p.data.clock.file(0).File.Container == "" {
		return nil
	}
	uniform, err := still.IsUniform(ctx, look)
	if uniform && err == nil {
		return errUniformStart
	}
	return err
}

func (p *Plan) moveToLastStep() error {
	p.job.Data.First, p.job.Data.Last = -1, new(-1)
	return p.planFiles()
}

func (p *Plan) hasMovedToLast() bool { return p.choosesStep && p.data.clock.index(0) > 0 }

// stepNote says which step is shown, if the user has not chosen it.
func (p *Plan) stepNote() []string {
	if !p.choosesStep {
		return nil
	}
	which := "the first of %d time steps"
	if p.hasMovedToLast() {
		which = "the last of %d time steps, since the first is uniform"
	}
	note := "showing " + which + "; --step picks another, and -o NAME.mp4 or NAME-{frame}.png shows all"
	if p.job.InMemory {
		note = "showing " + which + "; step=N picks another"
	} else if !p.draws {
		note = "writing " + which + "; --step picks another, and {frame} in the output's name writes all"
	}
	return []string{fmt.Sprintf(note, len(p.data.clock.all.Steps))}
}
