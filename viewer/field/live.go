package field

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Run is a running simulation: the methods of [insitu.Run], and the job's data sets at one of its steps.
type Run interface {
	Watch() (stop func())
	Latest() (*insitu.Step, bool)
	Sources(*insitu.Step) ([]render.Source, []auto.Source, error)
	Changed() <-chan struct{}
	Status() insitu.Status
	Scalars(since int64) (samples []insitu.Sample, next int64)

	Set(name string, value float64) error
	Pause() error
	Resume() error
	StepOnce() error
}

const (
	reportPace = 100 * time.Millisecond
	// watchPatience is how long a stalled or hidden page still counts as watching.
	watchPatience = 2 * time.Second
)

// awaitSnapshot holds the run's newest step, once it has one.
func awaitSnapshot(ctx context.Context, run Run) (snapshot, error) {
	for {
		changed := run.Changed()
		if latest, ok := run.Latest(); ok {
			files, sources, err := run.Sources(latest)
			if err != nil {
				latest.Release()
			}
			moment := auto.Moment{Step: int(latest.Number), Time: latest.Time, HasTime: true}
			return snapshot{latest, files, sources, moment, latest.Release}, err
		}
		if status := run.Status(); status.State == insitu.Ended || status.State == insitu.Lost {
			return snapshot{}, errors.New(cmp.Or(status.Problem, "the simulation ended before it published a step"))
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return snapshot{}, ctx.Err()
		}
	}
}

// follow tells the painter of changes, and watches the run for as long as the browser keeps up.
func follow(ctx context.Context, run Run, painter *painter) {
	stop := run.Watch()
	defer func() { stop() }()
	tick := time.NewTicker(watchPatience / 10)
	defer tick.Stop()
	for keptUp, watching := time.Now(), true; ; {
		changed := run.Changed()
		painter.refresh()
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

// scalar is some history of a published number. Values that are not finite are nil.
type scalar struct {
	Name   string     `json:"name"`
	Steps  []int64    `json:"steps"`
	Values []*float64 `json:"values"`
}

func byName(samples []insitu.Sample) (scalars []*scalar) {
	named := map[string]*scalar{}
	for _, sample := range samples {
		s := named[sample.Name]
		if s == nil {
			s = &scalar{Name: sample.Name}
			named[sample.Name], scalars = s, append(scalars, s)
		}
		s.Steps, s.Values = append(s.Steps, sample.Step), append(s.Values, finite(sample.Value))
	}
	return scalars
}

// report keeps the page told of the run's status and scalars. Each report waits until the last has been heard,
// so that a slow page shows the present and not a backlog.
func report(ctx context.Context, socket *websocket.Conn, run Run, heard <-chan struct{}) error {
	pace := time.NewTicker(reportPace)
	defer pace.Stop()
	for cursor := int64(0); ; {
		changed := run.Changed()
		samples, next := run.Scalars(cursor)
		if err := wsjson.Write(ctx, socket, map[string]any{"status": run.Status(), "scalars": byName(samples)}); err != nil {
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
