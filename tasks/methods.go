package tasks

import (
	"bytes"
	"context"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// These are a script's calls. Their bodies are little-endian numbers, in the order in which they are read here.
// Those that make a promise have no reply, and reject it if they fail.

// SetSetting takes the setting for later tasks.
func (s *Session) SetSetting(c *rpc.Call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setting = bytes.Clone(c.Body)
	return c.Reply(nil)
}

// Draft lends the script memory of the pool, in which it puts the arrays for a handle's Put or Exec.
func (s *Session) Draft(c *rpc.Call) error {
	in := reader{body: c.Body}
	handle, size := Handle(in.int64()), in.int64()
	if s.process == 0 || size < leastShared {
		return errMalformed
	}
	draft, err := s.rt.NewDraft(size)
	if err != nil {
		return err
	}
	lent, _ := new(loans).lend(draft.Bytes())
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.drafts[handle] = draft
	}
	if s.mu.Unlock(); closed {
		draft.Close()
		return rpc.ErrGone
	}
	return c.Reply(lent.appendTo(nil))
}

// withValue makes the promise of a call that begins with its handle, those of its inputs, and a value.
// store puts that value.
func (s *Session) withValue(c *rpc.Call, create func(in *reader, v Value, store func(...promise.Option) Promise, inputs []Promise) (Promise, error)) error {
	buffers, err := c.ReadBuffers()
	if err != nil {
		return err
	}
	in := reader{body: c.Body, buffers: buffers}
	handle := Handle(in.int64())
	s.Add(handle, in.handles(), func(inputs []Promise) (Promise, error) {
		draft := s.drafts[handle]
		if draft != nil {
			in.loans.lend(draft.Bytes())
		}
		v := in.value()
		if in.err != nil {
			return Promise{}, in.err
		}
		return create(&in, v, func(options ...promise.Option) Promise {
			if draft != nil {
				return promise.PutDraft(s.rt, draft, v, options...)
			}
			return promise.Put(s.rt, v, options...)
		}, inputs)
	})
	return nil
}

// Put adds a value.
func (s *Session) Put(c *rpc.Call) error {
	return s.withValue(c, func(_ *reader, _ Value, store func(...promise.Option) Promise, inputs []Promise) (Promise, error) {
		if len(inputs) == 0 {
			return store(), nil
		}
		// On rank 0 it need not wait behind a long task.
		return promise.Exec(s.rt, join, append([]Promise{store(promise.Uses(1))}, inputs...), promise.On(0)), nil
	})
}

// Exec adds a task, whose arguments are the call's value.
func (s *Session) Exec(c *rpc.Call) error {
	return s.withValue(c, func(in *reader, v Value, store func(...promise.Option) Promise, inputs []Promise) (Promise, error) {
		task := call{Session: s.id, Setting: s.setting, Inputs: inputs, Limits: limits{time.Duration(in.int64()), in.int64()}}
		rank, options := in.int64(), []promise.Option{promise.Variant(uint16(in.uint32())), {}}
		if task.Function = in.bytes(); in.err != nil {
			return Promise{}, in.err
		}
		if rank >= int64(s.rt.Ranks()) || rank == 0 && s.rt.Executors()[0] != 0 {
			return Promise{}, fault.Inputf("rank %d takes no tasks; those that do are %v", rank, s.rt.Executors())
		} else if rank >= 0 {
			options[1] = promise.On(int(rank))
		}
		if len(v.Arrays) > 0 {
			task.Stored = store(promise.Uses(1))
		} else {
			task.Arguments = v.Pickle
		}
		return promise.Exec(s.rt, callPython, task, options...), nil
	})
}

// Any adds the promise of the first of some to resolve.
func (s *Session) Any(c *rpc.Call) error {
	in := reader{body: c.Body}
	s.Add(Handle(in.int64()), in.handles(), func(members []Promise) (Promise, error) { return promise.Any(s.rt, members), nil })
	return nil
}

func handlesOf(c *rpc.Call) []Handle { return (&reader{body: c.Body}).handles() }

// States replies with a byte for each of some promises.
func (s *Session) States(c *rpc.Call) error {
	var states []byte
	for _, p := range s.Promises(handlesOf(c)) {
		state, _ := s.rt.State(p)
		states = append(states, byte(state))
	}
	return c.Reply(states)
}

// Cancel cancels some promises.
func (s *Session) Cancel(c *rpc.Call) error {
	s.cancel(handlesOf(c), false)
	return c.Reply(nil)
}

// Abandon cancels some promises and all that they wait for, as Ctrl-C does.
func (s *Session) Abandon(c *rpc.Call) error {
	s.cancel(handlesOf(c), true)
	return c.Reply(nil)
}

// Release gives some promises up.
func (s *Session) Release(c *rpc.Call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, handle := range handlesOf(c) {
		s.release(handle)
	}
	return nil
}

// Pace replies once the script may add more tasks. Were it to fill the runtime's own queue, its later calls would not be
// read, Ctrl-C among them, and other scripts would have to wait too.
func (s *Session) Pace(c *rpc.Call) error {
	const mostUnfinished = 1 << 14
	return c.Go(func(ctx context.Context, c *rpc.Call) error {
		for s.hasMoreThan(mostUnfinished) {
			if time.Sleep(10 * time.Millisecond); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		return c.Reply(nil)
	})
}
