package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// The indexes of a [Simulation]'s steps. Its own step numbers would not do, since they may come twice.
const (
	// Newest is the last step that the simulation has sent. It is waited for if there is none yet.
	Newest = 0
	// NextDue takes the next of the steps that the run was told to deliver. After the last, the error is [io.EOF].
	NextDue = -1
)

// Simulation is the series of a running simulation.
type Simulation struct {
	Run *insitu.Run
	// Sources picks the data sets to show from a step, as in [Snapshot].
	Sources func(*insitu.Step) ([]render.Source, []auto.Source, error)
}

// Snapshot holds the step [Newest] or [NextDue].
func (s Simulation) Snapshot(ctx context.Context, index int) (Snapshot, error) {
	var step *insitu.Step
	var err error
	switch index {
	case Newest:
		step, err = s.awaitNewest(ctx)
	case NextDue:
		step, err = s.Run.Next(ctx)
	default:
		err = fault.Inputf("a running simulation has no step %d to go back to", index)
	}
	if err != nil {
		return Snapshot{}, err
	}
	data, sources, err := s.Sources(step)
	if err != nil {
		step.Release()
		return Snapshot{}, err
	}
	moment := auto.Moment{Step: int(step.Number), Time: step.Time, HasTime: true}
	return Snapshot{Key: step, Data: data, Sources: sources, Moment: moment, Live: step}, nil
}

func (s Simulation) awaitNewest(ctx context.Context) (*insitu.Step, error) {
	for {
		changed := s.Run.Changed()
		if latest, ok := s.Run.Latest(); ok {
			return latest, nil
		}
		if status := s.Run.Status(); IsOver(status) {
			return nil, whyNoStep(status)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// IsOver reports whether a simulation will send no more steps.
func IsOver(status insitu.Status) bool {
	return status.State == insitu.Ended || status.State == insitu.Lost
}

func whyNoStep(status insitu.Status) error {
	if status.Problem != "" {
		return errors.New(status.Problem)
	}
	return fmt.Errorf("%s ended at step %d, and sent no data; the last step "+
		"is always sent if the simulation names it with oriel_declare_last_step", status.Name, status.Step)
}
