package insitu

import (
	"context"
	"errors"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

var errResumed = errors.New("the pause was ended before the simulation stood still")

// Pause holds the simulation at the end of a step. All clients share the pause, and any can end it. It ends by itself when those
// who asked for it have left, stopped, or not watched for Options.Unwatched.
func (r *Run) Pause() error { return r.pace(message{Kind: kindPause, Index: 1}) }

// StepOnce lets the simulation make one more step than it has been asked for, and pauses it.
func (r *Run) StepOnce() error { return r.pace(message{Kind: kindAdvance}) }

// Resume ends the pause, whoever asked for it.
func (r *Run) Resume() error { return r.pace(message{Kind: kindPause}) }

// PauseAndWait is Pause, and waits until the simulation stands still.
func (r *Run) PauseAndWait(ctx context.Context) error {
	if err := r.Pause(); err != nil {
		return err
	}
	return r.awaitPause(ctx)
}

// Advance lets the simulation make some steps, and waits until it is paused at the last of them.
func (r *Run) Advance(ctx context.Context, steps int) error {
	r.mu.Lock()
	inLockstep := r.subscriber != nil && r.subscriber.wish.Lockstep
	r.mu.Unlock()
	if inLockstep {
		return fault.Inputf("a run in lockstep advances when the script takes its next step")
	}
	for range steps {
		if err := r.StepOnce(); err != nil {
			return err
		}
	}
	return r.awaitPause(ctx)
}

func (r *Run) awaitPause(ctx context.Context) error {
	var paused bool
	err := r.awaitStep(ctx, func() bool {
		paused = r.status.State == Paused && r.paces.isEven() && r.status.StepsOwed == 0
		return paused || !r.pausing
	})
	if err == nil && !paused {
		return errResumed
	}
	return err
}

func (r *Run) pace(m message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	single, owed := m.Kind == kindAdvance, 0
	if single {
		owed = r.status.StepsOwed + 1
	}
	// The simulation remembers only one request for a step, so stepped sends the others in turn.
	if owed <= 1 {
		if err := r.sendPace(m); err != nil {
			return err
		}
	}
	r.pausing, r.lastAttended = single || m.Index != 0, time.Now()
	r.status.StepsOwed = owed
	r.announce()
	return nil
}

func (r *Run) sendPace(m message) error {
	err := r.send(m)
	if err == nil {
		r.paces.sent++
	}
	return err
}

// stepped takes the end of a single step, and asks for the next one that is owed.
func (s *session) stepped() {
	s.update(func() {
		if s.status.StepsOwed--; s.status.StepsOwed <= 0 || s.sendPace(message{Kind: kindAdvance}) != nil {
			s.status.StepsOwed = 0
		}
	})
}

// endForgottenPause ends a pause that nobody is watching, which would only burn the allocation. If another
// client has asked for it too, it is left to that one.
func (s *session) endForgottenPause() {
	s.mu.Lock()
	forgotten := s.pausing && s.watchers == 0 && s.stepWaiters == 0 && time.Since(s.lastAttended) > s.options.Unwatched
	s.mu.Unlock()
	if forgotten && s.pace(message{Kind: kindPause, Step: 1}) == nil {
		s.note("nobody is watching, so the simulation goes on")
	}
}
