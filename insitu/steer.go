package insitu

import (
	"math"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// keptChanges bounds [Status.Steered].
const keptChanges = 256

// Parameter is a value that the simulation lets itself be steered by.
type Parameter struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	Integer bool    `json:"integer"`
	// Pending is a value that has been asked for, and is not yet applied.
	Pending *float64 `json:"pending,omitempty"`
}

func (p *Parameter) check(value float64) error {
	switch {
	case math.IsNaN(value) || value < p.Min || value > p.Max:
		return fault.Inputf("%s must be from %g to %g, not %g", p.Name, p.Min, p.Max, value)
	case p.Integer && value != math.Trunc(value):
		return fault.Inputf("%s must be a whole number, not %g", p.Name, value)
	}
	return nil
}

// Set asks for a parameter's new value. Every rank of the simulation applies it at the end of the same step.
func (r *Run) Set(name string, value float64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.status.Parameters, func(p Parameter) bool { return p.Name == name })
	if i < 0 {
		return fault.Inputf("the simulation has no parameter named %q", name)
	}
	if r.status.Replaying {
		return fault.Inputf("a steering log is being replayed, so %s cannot be set", name)
	}
	p := &r.status.Parameters[i]
	if err := p.check(value); err != nil {
		return err
	}
	if err := r.send(message{Kind: kindSet, Index: int64(i), Value: value}); err != nil {
		return err
	}
	p.Pending = &value
	r.sets++
	r.announce()
	return nil
}

// steered takes the simulation's word that it has made a change, and logs it.
func (s *session) steered(m message) error {
	known := s.Status().Parameters
	if m.Index < 0 || m.Index >= int64(len(known)) {
		return errProtocol
	}
	if s.options.Replay == nil {
		s.logFailed(s.log.add(Change{m.Step, known[m.Index].Name, m.Value}))
	}
	s.update(func() {
		s.status.Parameters[m.Index].Value = m.Value
		if steps := s.status.Steered; len(steps) == 0 || steps[len(steps)-1] != m.Step {
			s.status.Steered = append(steps[max(0, len(steps)+1-keptChanges):], m.Step)
		}
	})
	return nil
}

func (s *session) logFailed(err error) {
	if err != nil {
		s.note("%v", err)
		s.update(func() { s.faults.log, s.status.LogProblem = err, err.Error() })
	}
}

// settled takes the simulation's word that it has dealt with so many calls of Set.
func (s *session) settled(sets int64) {
	s.update(func() {
		for i := 0; sets == s.sets && i < len(s.status.Parameters); i++ {
			s.status.Parameters[i].Pending = nil
		}
	})
}

// Pause holds the simulation at the end of a step. It goes on by itself if oriel dies or stops, or once
// nobody has watched for Options.Unwatched.
func (r *Run) Pause() error { return r.pace(message{Kind: kindPause, Index: 1}) }

// StepOnce lets the simulation make one more step than it has been asked for, and pauses it.
func (r *Run) StepOnce() error { return r.pace(message{Kind: kindAdvance}) }

// Resume ends a pause.
func (r *Run) Resume() error { return r.pace(message{Kind: kindPause}) }

func (r *Run) pace(m message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	single, owed := m.Kind == kindAdvance, 0
	if single {
		owed = r.status.StepsOwed + 1
	}
	// The simulation remembers only one request for a step, so stepped sends the others in turn.
	if owed <= 1 {
		if err := r.send(m); err != nil {
			return err
		}
	}
	r.pausing, r.lastAttended = single || m.Index != 0, time.Now()
	r.status.StepsOwed = owed
	r.announce()
	return nil
}

// stepped takes the offer of a step as the end of a single step, and asks for the next one that is owed.
func (s *session) stepped() {
	s.update(func() {
		if s.status.StepsOwed--; s.status.StepsOwed <= 0 || s.send(message{Kind: kindAdvance}) != nil {
			s.status.StepsOwed = 0
		}
	})
}

// endForgottenPause ends a pause that nobody is watching, which would only burn the allocation.
func (s *session) endForgottenPause() {
	s.mu.Lock()
	forgotten := s.pausing && s.watchers == 0 && time.Since(s.lastAttended) > s.options.Unwatched
	s.mu.Unlock()
	if forgotten && s.Resume() == nil {
		s.note("nobody is watching, so the simulation goes on")
	}
}
