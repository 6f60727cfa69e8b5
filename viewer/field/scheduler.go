package field

import (
	"context"
	"sync"
	"time"
)

const (
	// maxInFlight is how many pictures may be on their way to a browser. Two hide the round trip of a tunnel;
	// more would only queue. A browser that stops acknowledging costs no further frame.
	maxInFlight = 2
	// dragPause is how long a drag must pause before the full picture is begun.
	dragPause = 120 * time.Millisecond
	// livePace is the least time between pictures of a running simulation, which may share the cores.
	livePace = 50 * time.Millisecond
)

// frameRequest is a request with the choice of how to answer it.
type frameRequest struct {
	Request
	draft bool
}

// frameDrawer draws the frames that a scheduler decides on.
type frameDrawer interface {
	// draw publishes a picture or an error, and reports false if it was cancelled first.
	draw(ctx context.Context, frame frameRequest) bool
	// slow reports whether a full picture is worth a draft before it.
	slow() bool
	// outdated reports whether there is newer data than the last picture shows.
	outdated() bool
}

// scheduler decides which frames one viewer gets.
//
// Only the newest request is drawn. It cancels a full frame that is under way, but never a draft: a drag
// brings requests faster than frames, and would then show nothing at all.
type scheduler struct {
	drawer frameDrawer
	slots  chan struct{} // holds a token for each picture that the browser has not acknowledged
	asked  chan struct{} // set while there is a request that has not been begun
	stale  chan struct{} // set when the data may have changed

	mu     sync.Mutex
	newest Request
	cancel func() // cancels the full frame under way, if there is one
}

func newScheduler(drawer frameDrawer) *scheduler {
	return &scheduler{drawer: drawer, slots: make(chan struct{}, maxInFlight), asked: make(chan struct{}, 1), stale: make(chan struct{}, 1)}
}

// raise sets a flag that is a channel of one.
func raise(flag chan struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

// lower clears such a flag, and reports whether it was set.
func lower(flag chan struct{}) bool {
	select {
	case <-flag:
		return true
	default:
		return false
	}
}

// request, refresh and acknowledge never wait.
func (s *scheduler) request(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newest = r
	raise(s.asked)
	if s.cancel != nil && r.Cause != Time {
		s.cancel()
	}
}

func (s *scheduler) refresh() { raise(s.stale) }

func (s *scheduler) acknowledge() { lower(s.slots) }

// behind reports whether the browser has left as many pictures unacknowledged as it may.
func (s *scheduler) behind() bool { return len(s.slots) == maxInFlight }

// run draws until ctx ends.
func (s *scheduler) run(ctx context.Context) {
	var last frameRequest
	var refine, paced <-chan time.Time
	var stale chan struct{} // nil until there is a picture to refresh, and while refine or paced is pending
	interrupted := false
	for {
		asked := false
		select {
		case <-ctx.Done():
			return
		case <-paced:
			stale, paced = s.stale, nil
			continue
		case <-s.asked:
			asked = true
		case <-refine:
		case <-stale:
			if !s.drawer.outdated() {
				continue
			}
		}
		select {
		case <-ctx.Done():
			return
		case s.slots <- struct{}{}:
		}
		pace := time.After(livePace)
		if last, interrupted = s.drawNewest(ctx, asked, interrupted); interrupted {
			s.acknowledge()
		}
		stale, refine, paced = nil, nil, nil
		switch {
		case !last.draft:
			paced = pace
		case last.Cause == Drag:
			refine = time.After(dragPause)
		default:
			refine = time.After(0)
		}
	}
}

// drawNewest draws a draft of a new request if the viewer is in a hurry, and otherwise the full picture.
func (s *scheduler) drawNewest(ctx context.Context, asked, hurried bool) (frame frameRequest, interrupted bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.mu.Lock()
	asked = lower(s.asked) || asked
	lower(s.stale)
	frame.Request, s.cancel = s.newest, nil
	if frame.draft = asked && frame.Cause != Time && (frame.Cause == Drag || hurried || s.drawer.slow()); !frame.draft {
		s.cancel = cancel
	}
	s.mu.Unlock()
	return frame, !s.drawer.draw(ctx, frame)
}
