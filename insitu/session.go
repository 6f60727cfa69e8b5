package insitu

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/mpi"
)

// pingEvery is well below the silence after which the simulation takes oriel for gone.
const pingEvery = 200 * time.Millisecond

var errTooSlow = errors.New("oriel did not keep up with the simulation; raise live.every or live.patience, or give oriel more ranks")

// session is the time in which a run is attached to one simulation. One goroutine listens, one speaks and one fetches steps.
type session struct {
	*Run
	options Options // the run's, less what only its first simulation gets
	endDue  func()
	earlier string // the id of the simulation before this one, if there was one

	address
	control *link
	ranks   []endpoint
	offers  chan offer
	log     logWriter
	scalars map[string]float64 // the newest of each
	passed  bool               // whether the last due step is behind

	roll        roll
	toldOfHoles bool
}

// offer is a step that the simulation holds for oriel. One without a serial says that no more will be due.
type offer struct {
	serial, step int64
	time         float64
	due          bool
	scalars      map[string]float64
}

// live is the life of a run, from looking for the simulation to the end of the last one.
func (r *Run) live(ctx context.Context) {
	defer close(r.done)
	s := r.newSession(ctx)
	s.run(ctx)
	_, sameJob := mpi.Neighbour()
	for r.options.Again && !sameJob && s.ranks != nil && ctx.Err() == nil {
		r.note("%s is over; the viewer attaches again if it is restarted", s.name)
		earlier := s.id()
		s = r.newSession(ctx)
		s.earlier, s.options.Wait = earlier, 0
		if !r.options.DueAgain {
			s.options.Every, s.endDue = 0, func() {}
		}
		s.run(ctx)
	}
}

func (r *Run) newSession(ctx context.Context) *session {
	return &session{Run: r, options: r.options, endDue: sync.OnceFunc(func() {
		if !r.options.DueAgain {
			close(r.due)
			return
		}
		select {
		case r.due <- nil:
		case <-r.undue:
		case <-ctx.Done():
		}
	})}
}

func (s *session) run(ctx context.Context) {
	defer s.endDue()
	err := s.open(ctx)
	if err == nil {
		var others sync.WaitGroup
		talking, hush := context.WithCancel(ctx)
		others.Go(func() { s.speak(talking) })
		others.Go(func() { s.fetchAll(ctx) })
		err = s.listen()
		hush()
		s.control.close()
		close(s.offers)
		others.Wait()
		s.logFailed(s.log.close())
	}
	s.update(func() {
		s.status.State = Ended
		if err != nil && ctx.Err() == nil {
			s.status.State, s.status.Problem, s.faults.lost = Lost, err.Error(), err
		}
	})
}

func (s *session) open(ctx context.Context) (err error) {
	if err = s.find(ctx); err != nil {
		return err
	}
	select {
	case <-s.undue:
		s.options.Every = 0
	default:
	}
	if s.ranks, err = s.root.ranks(ctx); err == nil {
		err = s.introduce()
	}
	if err != nil {
		s.control.close()
		return fmt.Errorf("cannot attach to %s: %w", s.name, err)
	}
	s.offers, s.scalars = make(chan offer, 16), map[string]float64{}
	s.log = logWriter{path: s.options.Log, run: s.id(), note: s.note}
	s.replaceLatest(nil)
	s.update(s.begin)
	return nil
}

// begin forgets an earlier simulation. Its loss still counts if it cost pictures. The caller holds the lock.
func (s *session) begin() {
	s.status = Status{Name: s.name, ID: s.id(), Ranks: len(s.ranks), State: Running, Replaying: s.options.Replay != nil}
	s.outbox, s.sets, s.asked, s.pausing = make(chan message, 4096), 0, false, false
	s.histories = nil
	if s.Run.options.Every == 0 {
		s.faults.lost = nil
	}
	s.askForStep()
}

func (s *session) introduce() error {
	o := s.options
	var messages []message
	if o.Replay != nil {
		for _, c := range o.Replay.Changes {
			messages = append(messages, message{Kind: kindReplay, Step: c.Step, Value: c.Value, Name: nameOf(c.Parameter)})
		}
	}
	last := math.Inf(1)
	if o.Last != nil {
		last = float64(*o.Last)
	}
	return writeRecord(s.control.conn, append(messages, message{
		Kind: kindAttach, Step: o.Every, Low: float64(o.First), High: last, Value: o.Patience.Seconds(), Index: flag(o.Replay != nil),
	}))
}

// speak leaves it to listen to find out that the connection is broken.
func (s *session) speak(ctx context.Context) {
	out := bufio.NewWriter(s.control.conn)
	ticker := time.NewTicker(pingEvery)
	defer ticker.Stop()
	for {
		m := message{Kind: kindPing}
		select {
		case <-ctx.Done():
			return
		case m = <-s.outbox:
		case <-ticker.C:
			s.endForgottenPause()
		}
		if writeRecord(out, m) != nil || len(s.outbox) == 0 && out.Flush() != nil {
			return
		}
	}
}

// listen returns nil when the simulation says that it has ended.
func (s *session) listen() error {
	for {
		var m message
		if err := readRecord(s.control.in, &m); err != nil {
			broke := fmt.Errorf("the connection to %s broke after step %d, before it called oriel_stop", s.name, s.Status().Step)
			if errors.Is(err, io.EOF) {
				return broke
			}
			return fmt.Errorf("%w: %w", broke, err)
		}
		if m.Kind == kindEnded {
			return nil
		}
		if err := s.handle(m); err != nil {
			return err
		}
	}
}

func (s *session) handle(m message) error {
	switch m.Kind {
	case kindStarted:
		if m.Index != 0 && s.options.Every > 0 && m.Step > s.options.First {
			s.note("attached to %s at step %d; earlier steps are not drawn", s.name, m.Step)
		}
	case kindState:
		s.moved(m)
	case kindParameter:
		p := Parameter{Name: m.Name.String(), Value: m.Value, Min: m.Low, Max: m.High, Integer: m.Index != 0}
		s.update(func() { s.status.Parameters = append(s.status.Parameters, p) })
	case kindChanged:
		return s.steered(m)
	case kindSettled:
		s.settled(m.Step)
	case kindScalar:
		s.sampled(m.Name.String(), m.Step, m.Value)
	case kindOffer:
		s.stepped()
		s.offers <- offer{serial: m.Index, step: m.Step, time: finite(m.Value), due: m.Low != 0, scalars: maps.Clone(s.scalars)}
	case kindMissed:
		s.missed(stretch{m.Step, int64(m.High), m.Index}, errTooSlow)
	case kindDiverged:
		err := divergence(m)
		s.note("%v", err)
		s.update(func() { s.faults.replay, s.status.Replaying = err, false })
	default:
		return errProtocol
	}
	return nil
}

func finite(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

func (s *session) moved(m message) {
	s.update(func() {
		s.status.Step, s.status.Time, s.status.State = m.Step, finite(m.Value), Running
		if m.Index != 0 {
			s.status.State = Paused
		}
	})
	if last := s.options.Last; last != nil && m.Step > *last && !s.passed {
		s.passed = true
		s.offers <- offer{}
	}
}

func (s *session) missed(steps stretch, why error) {
	var first bool
	s.update(func() {
		first = len(s.faults.missed) == 0
		s.faults.miss(steps, s.options.Every, why)
	})
	if first {
		s.note("missed step %d: %v", steps.first, why)
	}
}

func (s *session) fetchAll(ctx context.Context) {
	over := false
	for o := range s.offers {
		if o.serial == 0 {
			over = true
			s.endDue()
			continue
		}
		o.due = o.due && !over
		step, err := s.fetch(ctx, o)
		s.mu.Lock()
		_ = s.send(message{Kind: kindRelease, Index: o.serial}) // it fails only if the simulation is gone
		s.mu.Unlock()
		if err == nil {
			s.deliver(ctx, step, o.due)
		} else if ctx.Err() == nil {
			s.failed(ctx, o, err)
		}
		s.mu.Lock()
		s.asked = false // any step ends the simulation's memory of the wish
		s.askForStep()
		s.mu.Unlock()
	}
}

func (s *session) deliver(ctx context.Context, step *Step, due bool) {
	s.update(func() {
		if s.status.Problem = ""; step.Incomplete != nil {
			s.status.Problem = fmt.Sprintf("step %d is incomplete: %v", step.Number, step.Incomplete)
		}
	})
	if len(step.Sets) > 0 {
		s.replaceLatest(step.hold())
	}
	// A simulation that publishes only now and then may have nothing to show at its last step.
	if due && (len(step.Sets) > 0 || step.Number%s.options.Every == 0) {
		select {
		case s.due <- step:
			return
		case <-s.undue:
		case <-ctx.Done():
		}
	}
	step.Release()
}

// failed waits before a viewer's next step, which would most likely fail too, and cost the simulation a copy.
func (s *session) failed(ctx context.Context, o offer, err error) {
	pause := 20 * time.Millisecond
	if !errors.Is(err, errUnready) {
		pause = 500 * time.Millisecond
		s.update(func() { s.status.Problem = fmt.Sprintf("step %d could not be fetched: %v", o.step, err) })
	}
	if o.due {
		s.missed(stretch{o.step, o.step, 1}, err)
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}
