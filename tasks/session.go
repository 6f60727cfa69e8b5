package tasks

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Handle is a script's name for a promise. The script chooses it, and so need not wait for an answer.
type Handle int64

type sessionID int64

var lastSession atomic.Int64

// Session is what one script has of the runtime. Its methods that take a call are in methods.go and get.go.
type Session struct {
	rt      *promise.Runtime
	id      sessionID
	process int // the script's, if it can map the pool
	close   func()

	mu      sync.Mutex
	closed  bool
	entries map[Handle]entry
	// unfinished has all the tasks that may not have settled, oldest first.
	unfinished []Handle
	drafts     map[Handle]*promise.Draft
	setting    []byte

	printed mailbox
}

// entry is a promise. It stays until the script has released it and it has settled, so that it can be cancelled.
type entry struct {
	Promise
	inputs []Handle
}

// NewSession returns an empty session. process is the script's, or 0 if that cannot share memory with this one.
func NewSession(rt *promise.Runtime, process int) *Session {
	s := &Session{rt: rt, id: sessionID(lastSession.Add(1)), process: process, entries: map[Handle]entry{}, drafts: map[Handle]*promise.Draft{}}
	stop := printings.React(rt, func(p printing) {
		if p.Session == s.id {
			s.printed.add(p)
		}
	})
	leave := promise.Host(rt)
	s.close = sync.OnceFunc(func() {
		s.end()
		leave()
		stop()
	})
	return s
}

// Close cancels the script's tasks, frees its promises and ends its workers. Every caller waits for that.
func (s *Session) Close() { s.close() }

func (s *Session) end() {
	s.mu.Lock()
	s.closed = true
	// With the newest first, no executor starts a queued task because the running one has been stopped.
	for _, handle := range slices.Backward(slices.Sorted(maps.Keys(s.entries))) {
		s.rt.Cancel(s.entries[handle])
		s.rt.Release(s.entries[handle])
	}
	drafts, hasWorkers := s.drafts, s.setting != nil
	s.entries, s.drafts = nil, nil
	s.mu.Unlock()

	if len(drafts) > 0 {
		go s.freeOnceGone(drafts)
	}
	if hasWorkers {
		s.retireWorkers()
	}
}

// freeOnceGone outlasts a script that was dropped for stalling, which may yet wake up and write to its drafts.
func (s *Session) freeOnceGone(drafts map[Handle]*promise.Draft) {
	for syscall.Kill(s.process, 0) == nil {
		time.Sleep(time.Second)
	}
	for _, draft := range drafts {
		draft.Close()
	}
}

// retireWorkers does not wait long for an executor, which may be busy with another script's task.
func (s *Session) retireWorkers() {
	ctx, cancel := context.WithTimeout(context.Background(), 4*grace)
	defer cancel()
	var tasks []promise.Promise[struct{}]
	for _, rank := range s.rt.Executors() {
		tasks = append(tasks, promise.Exec(s.rt, retire, s.id, promise.On(rank), promise.Uses(1)))
	}
	all := promise.All(s.rt, tasks)
	defer s.rt.Release(all)
	_, _ = promise.Get(ctx, s.rt, all) // a worker ends with its rank in any case
}

// Promises returns those of some handles. One that is unknown has the zero promise.
func (s *Session) Promises(handles []Handle) []Promise {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.promises(handles)
}

func (s *Session) promises(handles []Handle) []Promise {
	promises := make([]Promise, len(handles))
	for i, handle := range handles {
		promises[i] = s.entries[handle].Promise
	}
	return promises
}

// Add gives a handle to the promise that create returns, or to its error. That gets the promises of some inputs.
func (s *Session) Add(handle Handle, inputs []Handle, create func(inputs []Promise) (Promise, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	promises := s.promises(inputs)
	p, err := Promise{}, errors.New("an argument's promise has been released")
	if !slices.ContainsFunc(promises, Promise.IsZero) {
		p, err = create(promises)
	}
	if err != nil {
		p = promise.New[Value](s.rt)
		_ = s.rt.Reject(p, err) // fails only once closed
	}
	s.entries[handle], s.unfinished = entry{p, inputs}, append(s.unfinished, handle)
	s.freeDraft(handle)
}

func (s *Session) freeDraft(handle Handle) {
	if draft := s.drafts[handle]; draft != nil {
		delete(s.drafts, handle)
		draft.Close()
	}
}

func (s *Session) isPending(p promise.Handle) bool {
	state, _ := s.rt.State(p)
	return state == promise.Pending
}

// hasSettled is also true of a promise that is gone.
func (s *Session) hasSettled(handle Handle) bool {
	e, found := s.entries[handle]
	return !found || !s.isPending(e)
}

// release lets a task that has not settled run on.
func (s *Session) release(handle Handle) {
	s.freeDraft(handle)
	e, found := s.entries[handle]
	switch {
	case !found:
	case s.isPending(e):
		s.rt.OnSettle(e, func(promise.State, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.release(handle)
		})
	default:
		s.rt.Release(e)
		delete(s.entries, handle)
	}
}

// cancel cancels some promises, and perhaps all that they wait for.
func (s *Session) cancel(handles []Handle, withInputs bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pending := map[Handle]bool{}
	for i := 0; i < len(handles); i++ {
		if handle := handles[i]; !pending[handle] && !s.hasSettled(handle) {
			if pending[handle] = true; withInputs {
				handles = append(handles, s.entries[handle].inputs...)
			}
		}
	}
	for _, handle := range slices.Backward(slices.Sorted(maps.Keys(pending))) {
		s.rt.Cancel(s.entries[handle])
	}
}

// hasMoreThan reports whether over so many tasks are unfinished.
func (s *Session) hasMoreThan(tasks int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.unfinished) > 0 && s.hasSettled(s.unfinished[0]) {
		s.unfinished = s.unfinished[1:]
	}
	if tasks > 0 && len(s.unfinished) > tasks {
		s.unfinished = slices.DeleteFunc(s.unfinished, s.hasSettled)
	}
	return len(s.unfinished) > tasks
}
