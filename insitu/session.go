package insitu

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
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
	scalars map[string]float64 // the newest of each; nil until it has attached
	reason  []byte             // why the next parameter to be revised is locked
	passed  bool               // whether the last due step is behind

	toldOfMisses    bool // since the subscriber's last step
	endedSubscriber *Subscriber

	roll        roll
	toldOfHoles bool
}

// live is the life of a run, from looking for the simulation to the end of the last one.
func (r *Run) live(ctx context.Context) {
	defer close(r.done)
	s := r.newSession(ctx)
	s.run(ctx)
	_, sameJob := mpi.Neighbour()
	for r.options.Again && !sameJob && s.scalars != nil && ctx.Err() == nil {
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

// follow returns nil once the simulation says that it has ended.
func (s *session) follow(ctx context.Context) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	var others sync.WaitGroup
	talking, hush := context.WithCancel(ctx)
	others.Go(func() { s.speak(talking) })
	others.Go(func() { s.fetchAll(ctx) })
	err := s.listen()
	s.update(func() { s.over = true })
	hush()
	s.control.close()
	close(s.offers)
	others.Wait()
	s.logFailed(s.log.close())
	return err
}

func (s *session) run(ctx context.Context) {
	defer s.endDue()
	follow := s.follow
	if IsStream(s.options.Address) {
		follow = s.followStream
	}
	err := follow(ctx)
	s.update(func() {
		s.status.State, s.over = Ended, true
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
	s.offers, s.log = make(chan offer, 16), logWriter{path: s.options.Log, run: s.id(), note: s.note}
	s.start()
	return nil
}

func (s *session) start() {
	s.scalars = map[string]float64{}
	s.replaceLatest(nil)
	s.update(s.begin)
}

// begin forgets an earlier simulation. Its loss still counts if it cost pictures. The caller holds the lock.
func (s *session) begin() {
	s.status = Status{Name: s.name, ID: s.id(), Ranks: len(s.ranks), State: Running, OneWay: IsStream(s.options.Address), Replaying: s.options.Replay != nil}
	s.outbox, s.Run.single, s.declined, s.histories = make(chan message, 4096), s.address.single, map[string]error{}, nil
	s.ready, s.over, s.asked, s.anyPausing = false, false, false, false
	s.pausing, s.lastAttended = s.options.Paused, time.Now()
	s.sets, s.subscriptions, s.paces = tally{}, tally{}, tally{sent: flag(s.options.Paused)}
	if s.status.OneWay {
		s.pausing, s.paces = false, tally{}
	}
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
	if o.Paused {
		messages = append(messages, message{Kind: kindPause, Index: 1})
	}
	return writeRecord(s.control.conn, append(messages, message{
		Kind: kindAttach, Step: o.Every, Low: float64(o.First), High: lastOrNever(o.Last), Value: o.Patience.Seconds(),
		Index: flag(o.Replay != nil)*attachReplays | flag(o.Again && !s.address.single)*attachKeepsLatest,
	}))
}

func lastOrNever(last *int64) float64 {
	if last == nil {
		return math.Inf(1)
	}
	return float64(*last)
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
		s.settled(m)
	case kindReason:
		s.reason = append(s.reason, m.Name[:]...)
	case kindRevised:
		return s.revised(m)
	case kindDeclined:
		return s.wasDeclined(m)
	case kindScalar:
		s.sampled(m.Name.String(), m.Step, finite(m.Low), m.Value)
	case kindAdvanced:
		s.stepped()
	case kindSubscribed:
		s.toldOfMisses = false
		s.update(func() { s.subscriptions.heard = m.Step })
		s.endSubscription(s.Status().Step - 1)
	case kindOverdue:
		s.toSubscriber(fmt.Errorf("%w: the simulation waited at step %d for as long as it may, and has gone on", ErrMissed, m.Step))
	case kindOffer:
		s.offered(m)
	case kindMissed:
		if s.options.Every > 0 {
			s.missed(stretch{m.Step, int64(m.High), m.Index}, errTooSlow)
		} else {
			s.toSubscriber(fmt.Errorf("%w: the script was too slow, and the simulation has gone on without it from step %d", ErrMissed, m.Step))
		}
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
		if m.Index&statePaused != 0 {
			s.status.State = Paused
		}
		if s.address.single {
			s.status.Clients, s.ready, s.paces.heard = 1, true, s.paces.sent
			return
		}
		s.status.Clients, s.ready, s.paces.heard = int(m.High), m.Index&stateBegun != 0, int64(m.Low)
		s.status.Replaying = m.Index&stateReplaying != 0 || s.options.Replay != nil && s.faults.replay == nil
		if s.anyPausing = m.Index&statePauseAsked != 0; s.paces.isEven() && m.Index&stateOwnPause == 0 {
			s.pausing, s.status.StepsOwed = false, 0 // another client may have resumed
		}
	})
	s.endSubscription(m.Step)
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
