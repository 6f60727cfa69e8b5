package field

import (
	"context"
	"sync"
	"time"
)

const (
	// window is how many pictures may be on their way to a browser. Two hide the round trip of a tunnel;
	// more would only queue. A browser that stops acknowledging costs no further frame.
	window = 2
	// rest is how long a drag must pause before the full picture is begun.
	rest = 120 * time.Millisecond
	// livePace is the least time between pictures of a running simulation, which may share the cores.
	livePace = 50 * time.Millisecond
)

// order is one frame to paint.
type order struct {
	Request
	draft bool
}

// easel is what a painter decides the frames for.
type easel interface {
	// paint publishes a picture or an error, and reports false if it was cancelled first.
	paint(ctx context.Context, o order) bool
	// slow reports whether a full picture is worth a draft before it.
	slow() bool
	// outdated reports whether there is newer data than the last picture shows.
	outdated() bool
}

// painter decides which frames one viewer gets.
//
// Only the newest request is painted. It cancels a full frame that is under way, but never a draft: a drag
// brings requests faster than frames, and would then show nothing at all.
type painter struct {
	easel easel
	slots chan struct{} // holds one for each picture that the browser has not acknowledged
	asked chan struct{} // there is a request that has not been begun
	stale chan struct{} // the data may have changed

	mu     sync.Mutex
	newest Request
	cancel func() // of the full frame under way, if any
}

func newPainter(e easel) *painter {
	return &painter{easel: e, slots: make(chan struct{}, window), asked: make(chan struct{}, 1), stale: make(chan struct{}, 1)}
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
func (p *painter) request(r Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.newest = r
	raise(p.asked)
	if p.cancel != nil && r.Cause != Time {
		p.cancel()
	}
}

func (p *painter) refresh() { raise(p.stale) }

func (p *painter) acknowledge() { lower(p.slots) }

// behind reports whether the browser has left as many pictures unacknowledged as it may.
func (p *painter) behind() bool { return len(p.slots) == window }

// run paints until ctx ends.
func (p *painter) run(ctx context.Context) {
	var last order
	var refine, paced <-chan time.Time
	var stale chan struct{} // nil until there is a picture to refresh, and while refine or paced is pending
	interrupted := false
	for {
		asked := false
		select {
		case <-ctx.Done():
			return
		case <-paced:
			stale, paced = p.stale, nil
			continue
		case <-p.asked:
			asked = true
		case <-refine:
		case <-stale:
			if !p.easel.outdated() {
				continue
			}
		}
		select {
		case <-ctx.Done():
			return
		case p.slots <- struct{}{}:
		}
		pace := time.After(livePace)
		if last, interrupted = p.paintNewest(ctx, asked, interrupted); interrupted {
			p.acknowledge()
		}
		stale, refine, paced = nil, nil, nil
		switch {
		case !last.draft:
			paced = pace
		case last.Cause == Drag:
			refine = time.After(rest)
		default:
			refine = time.After(0)
		}
	}
}

// paintNewest paints a draft of a new request if the viewer is in a hurry, and otherwise the full picture.
func (p *painter) paintNewest(ctx context.Context, asked, hurried bool) (o order, interrupted bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.mu.Lock()
	asked = lower(p.asked) || asked
	lower(p.stale)
	o.Request, p.cancel = p.newest, nil
	if o.draft = asked && o.Cause != Time && (o.Cause == Drag || hurried || p.easel.slow()); !o.draft {
		p.cancel = cancel
	}
	p.mu.Unlock()
	return o, !p.easel.paint(ctx, o)
}
