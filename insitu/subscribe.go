package insitu

import (
	"context"
	"errors"
	"io"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// longestQueue bounds the steps that wait in oriel for a subscriber.
const longestQueue = 64

var (
	// ErrMissed matches the error by which [Subscriber.Next] reports steps that it cannot give. Later ones may follow.
	ErrMissed = errors.New("steps were missed")

	errBacklog = fault.Inputf("%d subscribed steps have not been taken; take them first, or subscribe in lockstep", longestQueue)
)

// Subscription says which steps a script wants.
type Subscription struct {
	// Every, unless 0, asks for its multiples from First up to Last, and for a declared last step. The simulation waits
	// for the script, up to [Options.Patience]. With 0 it never does, and the script gets the newest step, as a viewer would.
	Every, First int64
	Last         *int64
	// Lockstep has the simulation stand still at the end of each step that it delivers, until the script asks for the next.
	// A change made meanwhile acts on the very next step.
	Lockstep bool
	// Fields, if any, are the only ones that need to be fetched.
	Fields []string
	// ScalarsOnly gives steps without data sets, which cost the simulation no copy.
	ScalarsOnly bool
}

// Subscriber takes the steps of a subscription. The run's lock guards it.
type Subscriber struct {
	run          *Run
	wish         Subscription
	stopWatching func()

	queue    []delivery
	holding  bool  // the simulation waits for word that the script is done with a step
	given    *Step // the last of the newest steps, where Every is 0
	finished bool  // the last step has been given
}

// delivery is a step, or word of missed ones.
type delivery struct {
	step *Step
	err  error
	held bool
}

// Subscribe starts the run's one subscription. If the simulation stands still, that begins with the step at which it does.
func (r *Run) Subscribe(wish Subscription) (sub *Subscriber, err error) {
	if wish.Every == 0 && (wish.Lockstep || wish.ScalarsOnly) {
		wish.Every = 1
	}
	sub = &Subscriber{run: r, wish: wish, stopWatching: func() {}}
	r.update(func() {
		switch {
		case wish.Every < 0:
			err = fault.Inputf("every must be 1 or more, not %d", wish.Every)
		case r.subscriber != nil || r.options.Every > 0:
			err = fault.Inputf("this connection takes the simulation's steps already; end that subscription first")
		case wish.Lockstep && r.status.OneWay:
			err = errOneWay
		case wish.Every > 0 && r.single:
			err = fault.Inputf("the simulation's liboriel is too old for a script to choose its steps; link it with this oriel's library")
		case wish.Every > 0:
			err = r.sendSubscription(wish)
		}
		if err != nil {
			return
		}
		if r.subscriber = sub; r.latest != nil && r.latest.Number != r.status.Step {
			sub.given, r.seen = r.latest, true
		}
	})
	if err != nil {
		return nil, err
	}
	if wish.Every == 0 {
		sub.stopWatching = r.Watch()
	}
	return sub, nil
}

func (r *Run) sendSubscription(wish Subscription) error {
	flags := flag(wish.Lockstep)*subscribeLockstep | flag(wish.ScalarsOnly)*subscribeScalarsOnly
	err := r.send(message{Kind: kindSubscribe, Index: flags, Step: wish.Every, Low: float64(wish.First), High: lastOrNever(wish.Last)})
	if err == nil {
		r.subscriptions.sent++
	}
	return err
}

// Next waits for the next step, which the caller must release. After the last, it returns io.EOF, or an error that matches
// [ErrOver] if the simulation was lost.
func (s *Subscriber) Next(ctx context.Context) (*Step, error) {
	r := s.run
	r.update(func() {
		if s.holding {
			s.holding = false
			_ = r.send(message{Kind: kindProceed}) // it fails only if there is nobody to tell
		}
	})
	var next delivery
	var ended bool
	err := r.await(ctx, func() bool {
		next, ended = s.take(), r.status.State == Ended
		return next.step != nil || next.err != nil
	})
	switch {
	case errors.Is(err, ErrOver) && ended:
		return nil, io.EOF
	case err != nil:
		return nil, err
	}
	return next.step, next.err
}

// take returns what is next, or nothing. The caller holds the lock.
func (s *Subscriber) take() (next delivery) {
	r, last := s.run, s.wish.Last
	switch {
	case r.subscriber != s || s.finished && len(s.queue) == 0:
		return delivery{err: io.EOF}
	case len(s.queue) > 0:
		next, s.queue = s.queue[0], s.queue[1:]
		s.holding, s.finished = s.holding || next.held, errors.Is(next.err, io.EOF)
		r.announce()
	case s.wish.Every == 0 && r.latest != nil && r.latest != s.given:
		s.given = r.takeLatest()
		if s.finished = last != nil && s.given.Number >= *last; s.given.Number < s.wish.First || last != nil && s.given.Number > *last {
			r.latest.holders.Add(-1) // the run still holds it
			return s.take()
		}
		next.step = s.given
	}
	return next
}

// put waits until the script has taken what came before, unless it is itself waiting for a later step.
func (s *Subscriber) put(ctx context.Context, d delivery) {
	r := s.run
	var queued bool
	_ = r.await(ctx, func() bool { // it fails only when the run is closed
		room := len(s.queue) == 0 || r.over || r.stepWaiters > 0 && len(s.queue) < longestQueue
		if queued = room && r.subscriber == s; queued {
			s.queue = append(s.queue, d)
			r.announce()
		}
		return queued || r.subscriber != s
	})
	if !queued && d.step != nil {
		d.step.Release()
	}
}

// putNow adds news, which takes no room.
func (s *Subscriber) putNow(d delivery) {
	s.run.update(func() { s.queue = append(s.queue, d) })
}

// Close ends the subscription, and lets the simulation go on.
func (s *Subscriber) Close() {
	s.stopWatching()
	r := s.run
	r.update(func() {
		if r.subscriber != s {
			return
		}
		if s.drop(); s.wish.Every > 0 {
			_ = r.sendSubscription(Subscription{}) // it fails only if there is nobody to tell
		}
	})
}

// drop frees the steps that were not taken. The caller holds the lock.
func (s *Subscriber) drop() {
	for _, d := range s.queue {
		if d.step != nil {
			d.step.Release()
		}
	}
	s.queue, s.run.subscriber = nil, nil
}
