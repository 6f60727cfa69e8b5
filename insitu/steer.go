package insitu

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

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
	// Locked, unless empty, says why it cannot be set now.
	Locked string `json:"locked,omitempty"`
}

func (p *Parameter) check(value float64) error {
	switch {
	case p.Locked != "":
		return fault.Inputf("%s cannot be steered now: %s", p.Name, p.Locked)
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
	if r.status.OneWay {
		return errOneWay
	}
	if i < 0 {
		return r.noSuchParameter(name)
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
	r.sets.sent++
	delete(r.declined, name)
	r.announce()
	return nil
}

func (r *Run) noSuchParameter(name string) error {
	var names []string
	for _, p := range r.status.Parameters {
		names = append(names, p.Name)
	}
	return fault.Inputf("the simulation has no parameter named %q; it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Steer is Set, and waits until the change is certain. It returns the step at whose end it is made.
func (r *Run) Steer(ctx context.Context, name string, value float64) (step int64, err error) {
	if err := r.Set(name, value); err != nil {
		return 0, err
	}
	var declined error
	err = r.await(ctx, func() bool {
		step, declined = r.settledAt, r.declined[name]
		return r.sets.isEven()
	})
	return step, cmp.Or(err, declined)
}

// steered takes the simulation's word that it has made a change, and logs it.
func (s *session) steered(m message) error {
	p, err := s.parameter(m.Index)
	if err != nil {
		return err
	}
	if s.options.Replay == nil {
		s.logFailed(s.log.add(Change{m.Step, p.Name, m.Value}))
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
func (s *session) settled(m message) {
	s.update(func() {
		if s.sets.heard, s.settledAt = m.Step, m.Index; s.address.single {
			s.settledAt = s.status.Step
		}
		for i := 0; s.sets.isEven() && i < len(s.status.Parameters); i++ {
			s.status.Parameters[i].Pending = nil
		}
	})
}

// revised takes the simulation's word that its own code has changed, locked or unlocked a parameter.
func (s *session) revised(m message) error {
	if _, err := s.parameter(m.Index); err != nil {
		return err
	}
	s.update(func() {
		p := &s.status.Parameters[m.Index]
		p.Value, p.Min, p.Max, p.Locked = m.Value, m.Low, m.High, terminated(s.reason)
	})
	s.reason = nil
	return nil
}

// wasDeclined takes the simulation's word that a change which seemed possible no longer was when its turn came.
func (s *session) wasDeclined(m message) error {
	p, err := s.parameter(m.Index)
	if err != nil {
		return err
	}
	why := fmt.Errorf("%s was not set: the simulation has no room to record another change", p.Name)
	switch m.Step {
	case declinedOutOfRange:
		why = fault.Inputf("%s was not set: it must now be from %g to %g", p.Name, p.Min, p.Max)
	case declinedLocked:
		why = fault.Inputf("%s was not set: %s", p.Name, cmp.Or(p.Locked, "it was locked just then"))
	case declinedInReplay:
		why = fault.Inputf("%s was not set: a steering log is being replayed", p.Name)
	}
	s.note("%v", why)
	s.update(func() { s.declined[p.Name] = why })
	return nil
}

func (s *session) parameter(index int64) (Parameter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if index < 0 || index >= int64(len(s.status.Parameters)) {
		return Parameter{}, errProtocol
	}
	return s.status.Parameters[index], nil
}
