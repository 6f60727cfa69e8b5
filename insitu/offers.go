package insitu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"
)

// offer is a step that the simulation holds for this client. One without a serial says that no more will be due.
type offer struct {
	serial, step int64
	time         float64
	scalars      map[string]float64
	due          bool        // for [Run.Next]
	subscriber   *Subscriber // for whom it is due instead
	held         bool        // the simulation stands still at it
	bare         bool        // it has scalars alone
	ticket       float64     // of the call of Fetch that it answers
	news         error       // it is only this, for the subscriber, in its place among the steps
}

func (s *session) offered(m message) {
	flags := int(m.Low)
	o := offer{
		serial: m.Index, step: m.Step, time: finite(m.Value), scalars: maps.Clone(s.scalars), ticket: m.High,
		due: flags&offerDue != 0 && s.options.Every > 0, held: flags&offerHeld != 0, bare: flags&offerNoData != 0,
	}
	if flags&offerDue != 0 {
		o.subscriber, s.toldOfMisses = s.currentSubscriber(), false
	}
	if s.address.single {
		s.stepped()
	}
	s.offers <- o
}

// currentSubscriber returns the one that the simulation's messages are for, or nil if that has been closed.
func (s *session) currentSubscriber() *Subscriber {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.subscriptions.isEven() {
		return nil
	}
	return s.subscriber
}

// toSubscriber reports missed steps, once for each gap.
func (s *session) toSubscriber(missed error) {
	if sub := s.currentSubscriber(); sub != nil && !s.toldOfMisses {
		s.toldOfMisses = true
		s.offers <- offer{subscriber: sub, news: missed}
	}
}

// endSubscription tells the subscriber once the simulation is past its last step.
func (s *session) endSubscription(step int64) {
	if sub := s.currentSubscriber(); sub != nil && sub != s.endedSubscriber && sub.wish.Every > 0 && sub.wish.Last != nil && step > *sub.wish.Last {
		s.endedSubscriber = sub
		s.offers <- offer{subscriber: sub, news: io.EOF}
	}
}

func (s *session) fetchAll(ctx context.Context) {
	over := false
	for o := range s.offers {
		switch {
		case o.news != nil:
			o.subscriber.put(ctx, delivery{err: o.news})
		case o.serial == 0:
			over = true
			s.endDue()
		default:
			o.due = o.due && !over
			s.take(ctx, o)
		}
	}
}

func (s *session) take(ctx context.Context, o offer) {
	step, err := s.stepOf(ctx, o)
	s.update(func() {
		_ = s.send(message{Kind: kindRelease, Index: o.serial}) // it fails only if the simulation is gone
		s.answerFetch(o, step, err)
	})
	if err == nil {
		s.deliver(ctx, step, o)
	} else if ctx.Err() == nil {
		s.failed(ctx, o, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = false // any step ends the simulation's memory of the wish
	s.askForStep()
}

// stepOf fetches a step, unless it is here already, as it may be while the simulation stands still.
func (s *session) stepOf(ctx context.Context, o offer) (*Step, error) {
	if o.bare {
		return (&Step{Number: o.step, Time: o.time, Scalars: o.scalars}).hold(), nil
	}
	s.mu.Lock()
	fields := s.fieldsFor(o)
	if s.latest != nil && s.latest.serial == o.serial && s.latest.has(fields) {
		defer s.mu.Unlock()
		return s.latest.hold(), nil
	}
	s.mu.Unlock()
	return s.load(ctx, o, fields)
}

// fieldsFor returns the fields that those who get a step have named, or nil if any wants all. The caller holds the lock.
func (s *session) fieldsFor(o offer) []string {
	var wishes [][]string
	viewers := s.watchers
	if sub := s.subscriber; sub != nil && !sub.wish.ScalarsOnly && (o.subscriber != nil || sub.wish.Every == 0) {
		wishes = append(wishes, sub.wish.Fields)
		viewers -= int(flag(sub.wish.Every == 0))
	}
	if s.fetch != nil {
		wishes = append(wishes, s.fetch.fields)
	}
	if viewers > 0 || o.due || slices.ContainsFunc(wishes, func(fields []string) bool { return len(fields) == 0 }) {
		return nil
	}
	return slices.Concat(wishes...)
}

func (s *session) deliver(ctx context.Context, step *Step, o offer) {
	defer step.Release()
	s.update(func() {
		if s.status.Problem = ""; step.Incomplete != nil {
			s.status.Problem = fmt.Sprintf("step %d is incomplete: %v", step.Number, step.Incomplete)
		}
	})
	if len(step.Sets) > 0 {
		s.replaceLatest(step.hold())
	}
	if o.subscriber != nil {
		o.subscriber.put(ctx, delivery{step: step.hold(), held: o.held})
	}
	// A simulation that publishes only now and then may have nothing to show at its last step.
	if o.due && (len(step.Sets) > 0 || step.Number%s.options.Every == 0) {
		select {
		case s.due <- step.hold():
			return
		case <-s.undue:
		case <-ctx.Done():
		}
		step.Release()
	}
}

// failed waits before a viewer's next step, which would most likely fail too, and cost the simulation a copy.
func (s *session) failed(ctx context.Context, o offer, err error) {
	pause, problem := 20*time.Millisecond, fmt.Sprintf("step %d could not be fetched: %v", o.step, err)
	if !errors.Is(err, errUnready) {
		pause = 500 * time.Millisecond
		s.update(func() { s.status.Problem = problem })
	}
	switch {
	case o.subscriber != nil:
		o.subscriber.put(ctx, delivery{err: fmt.Errorf("%w: %s", ErrMissed, problem), held: o.held})
	case o.due:
		s.missed(stretch{o.step, o.step, 1}, err)
	default:
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
