package field

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/session"
)

const (
	reportPace = 100 * time.Millisecond
	// watchPatience is how long a stalled or hidden page still counts as watching.
	watchPatience = 2 * time.Second
	// catchUpPatience is how long a new page waits for a new step, before it is shown an old one.
	catchUpPatience = 5 * time.Second
)

// catchUp waits for a new step if the run has gone on since its latest, as it does while nobody watches.
// A slow simulation may keep it waiting too long, and it then returns that old step.
func catchUp(ctx context.Context, run *insitu.Run) (old *insitu.Step) {
	defer run.Watch()()
	for patience := time.After(catchUpPatience); ; {
		changed := run.Changed()
		latest, ok := run.Latest()
		if !ok {
			return nil
		}
		status, number := run.Status(), latest.Number
		latest.Release()
		if old != nil && latest != old || number == status.Step || session.IsOver(status) {
			return nil
		}
		old = latest
		select {
		case <-changed:
		case <-patience:
			return old
		case <-ctx.Done():
			return old
		}
	}
}

// watchable is the part of [insitu.Run] that follow needs.
type watchable interface {
	Watch() (stop func())
	Changed() <-chan struct{}
}

// follow tells the scheduler of changes, and watches the run for as long as the browser keeps up.
func follow(ctx context.Context, run watchable, scheduler *scheduler) {
	stop := run.Watch()
	defer func() { stop() }()
	tick := time.NewTicker(watchPatience / 10)
	defer tick.Stop()
	for keptUp, watching := time.Now(), true; ; {
		changed := run.Changed()
		scheduler.refresh()
		if !scheduler.behind() {
			keptUp = time.Now()
		}
		if wanted := time.Since(keptUp) < watchPatience; wanted && !watching {
			stop, watching = run.Watch(), true
		} else if !wanted && watching {
			stop()
			stop, watching = func() {}, false
		}
		select {
		case <-changed:
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}

// scalar is an [insitu.Scalar] for the page.
type scalar struct {
	Name string `json:"name"`
	// Each interval is its first and last step, its least and greatest value or nil, and whether it has a gap.
	Recent [][5]any `json:"recent"`
	All    [][5]any `json:"all"`
}

func forPlots(changes []insitu.Scalar) (scalars []scalar) {
	rows := func(intervals []insitu.Interval) (rows [][5]any) {
		for _, v := range intervals {
			rows = append(rows, [5]any{v.First, v.Last, finite(v.Min), finite(v.Max), v.Gap})
		}
		return rows
	}
	for _, s := range changes {
		scalars = append(scalars, scalar{s.Name, rows(s.Recent), rows(s.All)})
	}
	return scalars
}

// report keeps the page told of the run's status and scalars. Each report waits until the last has been heard,
// so that a slow page shows the present and not a backlog.
func report(ctx context.Context, socket *websocket.Conn, run *insitu.Run, heard <-chan struct{}) error {
	pace := time.NewTicker(reportPace)
	defer pace.Stop()
	for cursor := int64(0); ; {
		changed := run.Changed()
		changes, next := run.Scalars(cursor)
		if err := wsjson.Write(ctx, socket, map[string]any{"status": run.Status(), "scalars": forPlots(changes)}); err != nil {
			return err
		}
		cursor = next
		for _, event := range []<-chan struct{}{heard, changed} {
			select {
			case <-event:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		<-pace.C
	}
}

// handleSteering serves the page's sliders and its buttons for pausing.
func handleSteering(mux *http.ServeMux, run *insitu.Run) {
	type none = struct{}
	mux.Handle("POST /set", call(func(_ context.Context, p insitu.Parameter) (none, error) { return none{}, run.Set(p.Name, p.Value) }))
	for name, pace := range map[string]func() error{"pause": run.Pause, "resume": run.Resume, "step": run.StepOnce} {
		mux.Handle("POST /"+name, call(func(context.Context, none) (none, error) { return none{}, pace() }))
	}
}
