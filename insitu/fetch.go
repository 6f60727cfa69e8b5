package insitu

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// fetchRequest is a call of Fetch, and then its result.
type fetchRequest struct {
	fields []string
	ticket float64
	step   *Step
	err    error
}

// Fetch returns the next step that has data, which the caller must release. While the simulation stands still, that is
// the step at which it does. Only the named fields are sure to be in it, or all if none is named.
func (r *Run) Fetch(ctx context.Context, fields ...string) (*Step, error) {
	select {
	case r.fetching <- struct{}{}:
		defer func() { <-r.fetching }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	request := &fetchRequest{fields: fields}
	r.update(func() {
		if sub := r.subscriber; sub != nil && sub.wish.Lockstep && (sub.wish.ScalarsOnly || !sub.holding) {
			request.err = fault.Inputf("a run in lockstep has only the step that the script has taken, and no fields if it asked for scalars alone")
			return
		}
		r.fetch = request
		r.askToFetch()
	})
	err := r.awaitStep(ctx, func() bool { return request.step != nil || request.err != nil })
	r.update(func() { r.fetch = nil })
	if request.step != nil {
		return request.step, nil
	}
	return nil, cmp.Or(request.err, err)
}

// askToFetch sends the request, under a new ticket. The caller holds the lock.
func (r *Run) askToFetch() {
	r.tickets++
	r.fetch.ticket = r.tickets
	r.fetch.err = r.send(message{Kind: kindWant, Index: needsStep, Value: r.tickets})
}

// answerFetch gives a call of Fetch its step, or asks again. The caller holds the lock.
func (s *session) answerFetch(o offer, step *Step, err error) {
	request := s.fetch
	if request == nil || request.step != nil || request.err != nil || o.ticket != request.ticket && !s.address.single {
		return
	}
	switch {
	case errors.Is(err, errGone), errors.Is(err, errUnready):
		s.askToFetch()
	case err != nil:
		request.err = fmt.Errorf("step %d could not be fetched: %w", o.step, err)
	case len(step.Sets) == 0 && (s.status.State == Paused || s.subscriber != nil && s.subscriber.holding):
		request.err = fmt.Errorf("the simulation stands at step %d, at which it published no data", o.step)
	case len(step.Sets) == 0 || !step.has(request.fields):
		s.askToFetch()
	default:
		request.step = step.hold()
	}
}
