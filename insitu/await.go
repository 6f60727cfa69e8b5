package insitu

import (
	"context"
	"errors"
	"fmt"
)

// ErrOver matches the error of a call that the simulation did not last for.
var ErrOver = errors.New("the simulation is over")

// Ready waits until the run is attached, and knows the parameters and the scalars so far.
func (r *Run) Ready(ctx context.Context) error {
	return r.await(ctx, func() bool { return r.ready })
}

// Await waits until a condition holds, and returns the status of which it did. The condition must not call the run.
func (r *Run) Await(ctx context.Context, holds func(Status) bool) (status Status, err error) {
	err = r.await(ctx, func() bool {
		status = r.describe()
		return holds(status)
	})
	return status, err
}

// await calls done under the lock, at every change, until it returns true or no more can change.
func (r *Run) await(ctx context.Context, done func() bool) error {
	for {
		r.mu.Lock()
		isDone, why, changed := done(), r.whyOver(), r.changed
		r.mu.Unlock()
		if isDone {
			return nil
		}
		if why != nil {
			return why
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitStep is await for something that takes a further step. The steps that come before that wait for the subscriber in oriel,
// and not in the simulation, or a script would be waiting for itself.
func (r *Run) awaitStep(ctx context.Context, done func() bool) error {
	r.update(func() { r.stepWaiters++ })
	defer r.update(func() { r.stepWaiters-- })
	var backlog error
	err := r.await(ctx, func() bool {
		if done() {
			return true
		}
		if r.subscriber != nil && len(r.subscriber.queue) >= longestQueue {
			backlog = errBacklog
		}
		return backlog != nil
	})
	return errors.Join(err, backlog)
}

// whyOver returns nil unless the simulation has ended or been lost, and all its steps have arrived. The caller holds the lock.
func (r *Run) whyOver() error {
	switch {
	case r.status.State == Lost && r.status.ID == "":
		return r.faults.lost // it never was attached
	case r.status.State == Lost:
		return fmt.Errorf("%w: %s", ErrOver, r.status.Problem)
	case r.status.State == Ended || r.closed:
		return ErrOver
	}
	return nil
}
