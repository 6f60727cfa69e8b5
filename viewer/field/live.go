package field

import (
	"context"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Run is a running simulation. Its methods are safe for concurrent use, and none waits for the simulation.
type Run interface {
	// Watch has steps published until stop is called.
	Watch() (stop func())
	// Latest holds the newest step, if there is one.
	Latest() (Snapshot, bool)
	// Changed is closed at the next change of anything.
	Changed() <-chan struct{}
	Status() Status
	// Scalars returns the points from a step on.
	Scalars(from int64) []Scalar

	Set(name string, value float64) error
	Pause() error
	Resume() error
	StepOnce() error
}

// Snapshot is one time step of all sources.
type Snapshot struct {
	// Key is the same for two snapshots only if their data is.
	Key     int64
	Sources []render.Source
	Moment  auto.Moment
	// Release, if set, is called once, when the data is no longer wanted.
	Release func()
}

// State is "waiting", "running", "paused", "ended" or "lost".
type State string

// Running is the state in which steps come by themselves.
const Running State = "running"

// Status is how a run stands.
type Status struct {
	State      State       `json:"state"`
	Step       int64       `json:"step"`
	Time       float64     `json:"time"`
	Ranks      int         `json:"ranks"`
	Parameters []Parameter `json:"parameters"`
}

// Parameter is a number that can be steered.
type Parameter struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	Integer bool    `json:"integer"`
	// Pending is a value that has been asked for and not yet applied.
	Pending *float64 `json:"pending,omitempty"`
}

// Scalar is some history of a published number. Values that are not finite are nil.
type Scalar struct {
	Name   string     `json:"name"`
	Steps  []int64    `json:"steps"`
	Values []*float64 `json:"values"`
}

const (
	reportPace = 100 * time.Millisecond
	// watchPatience is how long a stalled or hidden page still counts as watching.
	watchPatience = 2 * time.Second
)

func awaitSnapshot(ctx context.Context, run Run) (Snapshot, error) {
	for {
		changed := run.Changed()
		if snapshot, ok := run.Latest(); ok {
			return snapshot, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Snapshot{}, ctx.Err()
		}
	}
}

// follow has the painter refresh its picture at each new step, and watches the run for as long as the browser keeps up.
func follow(ctx context.Context, run Run, painter *painter) {
	stop := run.Watch()
	defer func() { stop() }()
	tick := time.NewTicker(watchPatience / 10)
	defer tick.Stop()
	var key int64
	var state State
	for keptUp, watching := time.Now(), true; ; {
		changed := run.Changed()
		if snapshot, ok := run.Latest(); ok {
			snapshot.Release()
			if now := run.Status().State; snapshot.Key != key || now != state {
				key, state = snapshot.Key, now
				painter.refresh()
			}
		}
		if !painter.behind() {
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

// report keeps the page told of the run's status and scalars.
func report(ctx context.Context, socket *websocket.Conn, run Run) error {
	pace := time.NewTicker(reportPace)
	defer pace.Stop()
	for from := int64(0); ; {
		changed, status := run.Changed(), run.Status()
		if err := wsjson.Write(ctx, socket, map[string]any{"status": status, "scalars": run.Scalars(from)}); err != nil {
			return err
		}
		from = status.Step
		select {
		case <-changed:
			<-pace.C
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

type command struct {
	Action string  `json:"action"`
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
}

func (f *Field) steer(_ context.Context, c command) (struct{}, error) {
	var err error
	switch {
	case f.Run == nil:
		err = fault.Inputf("this viewer shows files, so there is nothing to steer")
	case c.Action == "set":
		err = f.Run.Set(c.Name, c.Value)
	case c.Action == "pause":
		err = f.Run.Pause()
	case c.Action == "resume":
		err = f.Run.Resume()
	case c.Action == "step":
		err = f.Run.StepOnce()
	default:
		err = fault.Inputf("there is no action %q; choose set, pause, resume or step", c.Action)
	}
	return struct{}{}, err
}
