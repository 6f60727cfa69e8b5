package tasks

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// A reply to Get begins with one of these, and with the number of printings so far.
const (
	gotValues = iota
	gotFailure
	gotNothing
)

// Get replies with the values of some promises if they are wanted, or with the first failure. While any is pending it may give up: after
// some nanoseconds, unless they are negative, or so that the script can show what has been printed.
func (s *Session) Get(c *rpc.Call) error {
	in := reader{body: c.Body}
	timeout, wantsValues := time.Duration(in.int64()), in.uint32() > 0
	promises := s.Promises(in.handles())
	return c.Go(func(ctx context.Context, c *rpc.Call) error {
		all := promise.All(s.rt, promises)
		defer s.rt.Release(all)
		waiting, cancel := context.WithCancel(ctx)
		defer cancel()
		giveUp := func() {
			if s.isPending(all) { // arrays that are on their way are waited for
				cancel()
			}
		}
		if timeout >= 0 {
			defer time.AfterFunc(timeout, giveUp).Stop()
		}
		defer s.printed.await(giveUp)()

		begin := func(outcome byte) []byte {
			s.rt.AwaitReactions()
			return binary.LittleEndian.AppendUint64([]byte{outcome}, s.printed.count())
		}
		reply := func(values []Value) error {
			out := writer{body: begin(gotValues)}
			for _, v := range values {
				out.value(v)
			}
			return c.Reply(out.body, out.buffers...)
		}
		var err error
		if wantsValues {
			err = promise.View(waiting, s.rt, all, reply)
		} else if _, err = s.rt.Refs(waiting, all); err == nil {
			err = reply(nil)
		}
		switch {
		case err == nil:
			return nil
		case waiting.Err() != nil:
			return c.Reply(begin(gotNothing))
		}
		return c.Reply(append(begin(gotFailure), explain(err)...))
	})
}

// Output replies with whether any task is unfinished, the number of printings so far, and the sources of those that
// have not been sent. Their texts are the buffers.
func (s *Session) Output(c *rpc.Call) error {
	return c.Go(func(_ context.Context, c *rpc.Call) error {
		out := writer{body: []byte{0}}
		if s.hasMoreThan(0) {
			out.body[0] = 1
		}
		s.rt.AwaitReactions()
		printings, count := s.printed.take()
		out.body = binary.LittleEndian.AppendUint64(out.body, count)
		for _, p := range printings {
			out.uint32(p.Source)
			out.buffers = append(out.buffers, p.Text)
		}
		return c.Reply(out.body, out.buffers...)
	})
}

// mailbox holds what has been printed until the script takes it. It never waits, so a stalled script holds no task up.
type mailbox struct {
	mu        sync.Mutex
	printings []printing
	bytes     int
	dropped   int
	added     uint64
	waiters   map[*func()]bool
	ringing   bool
}

const (
	mostPrinted = 16 << 20
	// printDelay gathers a burst of lines into one reply.
	printDelay = 20 * time.Millisecond
)

func (m *mailbox) add(p printing) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.added++
	switch last := len(m.printings) - 1; {
	case m.bytes > mostPrinted:
		m.dropped += len(p.Text)
		return
	case last >= 0 && m.printings[last].Source == p.Source:
		m.printings[last].Text = append(m.printings[last].Text, p.Text...)
	default:
		m.printings = append(m.printings, p)
	}
	const overhead = 64
	m.bytes += len(p.Text) + overhead
	m.ringSoon()
}

func (m *mailbox) ringSoon() {
	if m.ringing || len(m.printings) == 0 {
		return
	}
	m.ringing = true
	time.AfterFunc(printDelay, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		for wake := range m.waiters {
			(*wake)()
		}
		m.ringing = false
	})
}

// await has wake called when there is something to take, until stop is.
func (m *mailbox) await(wake func()) (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiters == nil {
		m.waiters = map[*func()]bool{}
	}
	m.waiters[&wake] = true
	m.ringSoon()
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.waiters, &wake)
	}
}

func (m *mailbox) count() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.added
}

func (m *mailbox) take() (printings []printing, count uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if printings = m.printings; m.dropped > 0 {
		note := fmt.Appendf(nil, "\noriel: %d bytes that tasks printed were dropped, since the script did not keep up\n", m.dropped)
		printings = append(printings, printing{Source: 1, Text: note})
	}
	m.printings, m.bytes, m.dropped = nil, 0, 0
	return printings, m.added
}
