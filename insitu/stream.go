package insitu

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset/sst"
	"github.com/oriel-hpc/oriel/internal/dynlib"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// A writer's queue grows for as long as a reader lags, so only these shares of the time go to steps that are not due.
// A viewer that nobody watches takes some too, in case they are the last.
const watchedShare, unwatchedShare = 0.5, 0.02

var errOneWay = fault.Inputf("an ADIOS2 stream goes one way, so its writer cannot be paused or steered; couple the code with liboriel for that")

// IsStream reports whether a path names the contact file of an ADIOS2 stream.
func IsStream(path string) bool { return filepath.Ext(path) == sst.Extension }

// stream is a session whose steps come from ADIOS2's engine SST. Its reader makes the decisions that liboriel makes for others.
type stream struct {
	*session
	contact string
	reader  sst.Reader
	frames  *frames

	unanswered string // the id of a contact file that led nowhere
	lastTried  time.Time

	mesh       *frame // the latest step with cells
	reusesMesh bool   // whether some step has had none
	next       int64  // the step that should come next, or -1
	lastRead   time.Time
	readTook   time.Duration
}

// followStream returns nil once the writer has closed the stream.
func (s *session) followStream(ctx context.Context) (err error) {
	st := &stream{session: s, next: -1}
	if st.contact, err = filepath.Abs(s.options.Address); err != nil {
		return err
	}
	s.name = strings.TrimSuffix(filepath.Base(st.contact), sst.Extension)
	if err := s.keepTrying(ctx, nil, st.connect); err != nil {
		return err
	}
	defer st.reader.Close()
	// A reader that is between calls says goodbye. One that is still waiting for a stalled writer cannot.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, st.reader.Kill) })()
	st.frames = newFrames(ctx, s.rt, filepath.Dir(st.contact))
	defer st.frames.close()
	defer func() { st.mesh.release() }()
	s.start()
	for err == nil && ctx.Err() == nil {
		var step *sst.Step
		if step, err = st.reader.Next(); step != nil && err == nil {
			err = st.take(ctx, step)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		err = fmt.Errorf("the stream %s broke off after step %d: %w", s.name, s.Status().Step, err)
	}
	return err
}

// connect takes a contact file that nobody answers for one that a killed writer has left.
func (s *stream) connect(ctx context.Context) error {
	text, err := readStart(s.contact)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s yet", s.options.Address)
	} else if err != nil {
		return fault.Input(err)
	}
	const magic = "#ADIOS2-SST"
	if !strings.HasPrefix(text, magic) && !strings.HasPrefix(magic, text) {
		return fault.Inputf("%s is not the contact file of an ADIOS2 stream, as a writer with the engine SST makes it", s.options.Address)
	}
	info, err := os.Stat(s.contact)
	if err != nil {
		return err
	}
	s.root.Token = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, text, info.ModTime().UnixNano()))) // which gives the run its id
	left := fmt.Errorf("%s is left from a run that has ended, or its writer cannot be reached from here", s.options.Address)
	if s.id() == s.earlier || s.id() == s.unanswered && time.Since(s.lastTried) < 5*time.Second {
		return left
	}
	if s.reader, err = sst.NewReader(); err != nil {
		return fault.Input(err)
	}
	stop := context.AfterFunc(ctx, s.reader.Kill)
	err = s.reader.Connect(s.contact)
	if stop(); err == nil {
		return nil
	}
	s.reader.Process.Close()
	if errors.Is(err, dynlib.ErrMissing) || errors.Is(err, fault.ErrInput) {
		return fault.Input(err)
	}
	s.unanswered, s.lastTried = s.id(), time.Now()
	return left
}

func (s *stream) take(ctx context.Context, listed *sst.Step) error {
	o := s.arrive(listed)
	isMesh := listed.HasMesh && (s.mesh == nil || s.reusesMesh)
	s.reusesMesh = s.reusesMesh || !listed.HasMesh
	if !s.wants(&o) && !isMesh {
		if o.subscriber != nil {
			s.deliver(ctx, (&Step{Number: o.step, Time: o.time, Scalars: o.scalars}).hold(), o)
		}
		return nil
	}
	began := time.Now()
	own, err := s.frames.take()
	if err != nil {
		return err
	}
	defer own.release()
	if err := s.reader.Save(own.Name(), s.frames.inMemory()); err != nil {
		return err
	}
	s.lastRead, s.readTook = time.Now(), time.Since(began)
	if listed.HasMesh {
		s.mesh.release()
		s.mesh = own.hold()
	}
	step, err := s.describeStep(own, o)
	s.update(func() { s.answerFetch(o, step, err) })
	switch {
	case err == nil:
		s.deliver(ctx, step, o)
	case o.due || o.subscriber != nil:
		s.failed(ctx, o, err)
	default:
		s.update(func() { s.status.Problem = fmt.Sprintf("step %d cannot be drawn: %v", o.step, err) })
	}
	return nil
}

// arrive notes a step's scalars, and the due steps before it that the writer has dropped.
func (s *stream) arrive(listed *sst.Step) offer {
	number, wish := listed.Number, Subscription{Every: s.options.Every, First: s.options.First, Last: s.options.Last}
	for _, scalar := range listed.Scalars {
		s.sampled(scalar.Name, number, finite(listed.Time), scalar.Value)
	}
	sub := s.currentSubscriber()
	if sub != nil {
		wish = sub.wish
	}
	switch dropped := wish.dueAmong(s.next, number-1); {
	case s.next < 0 && number > wish.First && s.options.Every > 0:
		s.note("attached to %s at step %d; earlier steps are not drawn", s.name, number)
	case s.next < 0 || dropped.count == 0:
	case sub != nil:
		sub.putNow(delivery{err: fmt.Errorf("%w: the writer dropped step %v", ErrMissed, dropped)})
	default:
		s.missed(dropped, errors.New("the writer dropped it, as its QueueFullPolicy is Discard"))
	}
	s.next = number + 1
	s.update(func() { s.status.Step, s.status.Time, s.ready = number, finite(listed.Time), true })
	o := offer{step: number, time: finite(listed.Time), scalars: maps.Clone(s.scalars)}
	if wish.dueAmong(number, number).count > 0 {
		o.due, o.subscriber = sub == nil, sub
	}
	if wish.Last != nil && number > *wish.Last && wish.Every > 0 {
		s.endWish(sub)
	}
	return o
}

func (s *stream) endWish(sub *Subscriber) {
	if sub == nil {
		s.endDue()
	} else if sub != s.endedSubscriber {
		s.endedSubscriber = sub
		sub.putNow(delivery{err: io.EOF})
	}
}

// dueAmong returns the due steps from one step to another, neither of which is negative.
func (w Subscription) dueAmong(from, to int64) stretch {
	if w.Last != nil {
		to = min(to, *w.Last)
	}
	if from = max(from, w.First, 0); w.Every <= 0 || to < from {
		return stretch{}
	}
	first, last := (from+w.Every-1)/w.Every, to/w.Every
	return stretch{first * w.Every, last * w.Every, last - first + 1}
}

// wants reports whether anybody has a use for a step's arrays.
func (s *stream) wants(o *offer) bool {
	select {
	case <-s.undue:
		o.due = false
	default:
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	affords := func(share float64) bool { return time.Since(s.lastRead).Seconds() >= s.readTook.Seconds()*(1/share-1) }
	if s.fetch != nil {
		o.ticket = s.fetch.ticket
	}
	return o.due || o.subscriber != nil && !o.subscriber.wish.ScalarsOnly || s.fetch != nil ||
		s.watchers > 0 && affords(watchedShare) || s.options.Again && affords(unwatchedShare)
}

func (s *stream) describeStep(own *frame, o offer) (*Step, error) {
	paths, mesh := []string{own.Name()}, s.mesh
	if mesh != nil && mesh != own {
		paths = []string{mesh.Name(), own.Name()}
	}
	sets, err := sst.Sets(paths...)
	if err != nil && !errors.Is(err, sst.ErrNoData) {
		return nil, err
	}
	own.hold()
	mesh.hold()
	step := (&Step{Number: o.step, Time: o.time, Scalars: o.scalars, free: func() { own.release(); mesh.release() }}).hold()
	for _, set := range sets {
		if set.Problem != nil {
			step.unreadable = append(step.unreadable, set)
			continue
		}
		if set.Header.HasTime {
			step.Time = finite(set.Header.Time)
		}
		set.Header.Time, set.Header.HasTime, set.Header.Files = step.Time, true, nil
		// Frames are reused, and the step's number tells their contents apart.
		key, _ := json.Marshal(struct {
			sst.Set
			Step int64
		}{set.Set, o.step}) // texts and numbers cannot fail
		step.Sets = append(step.Sets, Set{set.Name, data.Source{Provider: streamProvider, Key: string(key)}, set.Header})
	}
	return step, nil
}
