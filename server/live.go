package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/scene"
)

// This file is a client's attachment to a running simulation. python/oriel/live.py is the other end.

const (
	// stallLimit is the silence after which a client no longer holds a simulation up.
	stallLimit = 10 * time.Second
	// longestPause ends a pause that a notebook has forgotten.
	longestPause = time.Hour
)

var errStalled = fmt.Errorf("this script was stopped for over %v, so the simulation has gone on without it", stallLimit)

// attachment is one client of a simulation. Its run is nil before the first attach, and after a stall.
type attachment struct {
	mu      sync.Mutex
	options insitu.Options
	run     *insitu.Run
	pauses  bool // whether the client has asked for the pause
	stalled bool // whether it has yet to hear of a stall

	subscriber *insitu.Subscriber
	number     int64 // the client's own, for its subscription
}

type attachParams struct {
	Address  string  `json:"address"`
	Log      string  `json:"log"`
	Wait     float64 `json:"wait"`
	Patience float64 `json:"patience"`
	Paused   bool    `json:"paused"`
}

func (c *Client) attach(ctx context.Context, p attachParams, _ [][]byte) (rpc.Result, error) {
	const week = 7 * 24 * 3600
	if !(p.Wait >= 0 && p.Wait <= week && p.Patience > 0 && p.Patience <= week) {
		return rpc.Result{}, fault.Inputf("wait and patience are seconds, up to those of a week, and patience is above 0")
	}
	if !insitu.IsAddress(p.Address) {
		return rpc.Result{}, fault.Inputf("%s is neither a simulation's address file, NAME.oriel, nor a server's NAME.session", p.Address)
	}
	seconds := func(s float64) time.Duration { return max(time.Duration(s*float64(time.Second)), time.Millisecond) }
	a := &c.live
	a.mu.Lock()
	if a.options.Address != "" {
		a.mu.Unlock()
		return rpc.Result{}, fault.Inputf("this session is attached already")
	}
	a.options = insitu.Options{
		Address: p.Address, Log: cmp.Or(p.Log, insitu.LogBeside(p.Address)), Wait: seconds(p.Wait), Patience: seconds(p.Patience),
		Unwatched: longestPause, Note: c.Note,
	}
	first := a.options
	first.Paused, a.pauses = p.Paused, p.Paused
	a.run = insitu.Attach(c.Runtime, first)
	a.mu.Unlock()
	c.OnClose(a.detach)
	go c.detachIfStalled()
	return c.withRun(ctx, func(run *insitu.Run) (any, error) {
		if !p.Paused {
			return nil, nil
		}
		return nil, run.PauseAndWait(ctx)
	})
}

func (a *attachment) detach() {
	a.mu.Lock()
	run := a.run
	a.run, a.subscriber, a.pauses = nil, nil, false
	a.mu.Unlock()
	if run != nil {
		_ = run.Close() // each call has reported what concerned it
	}
}

func (c *Client) detachIfStalled() {
	for a := &c.live; ; {
		select {
		case <-c.Context().Done():
			return
		case <-time.After(time.Second):
		}
		a.mu.Lock()
		holdsUp := (a.pauses || a.subscriber != nil) && c.Silence() >= stallLimit
		a.stalled = a.stalled || holdsUp
		a.mu.Unlock()
		if holdsUp {
			a.detach()
		}
	}
}

// withRun calls f once the simulation is there. After a stall it fails once, and then attaches again.
func (c *Client) withRun(ctx context.Context, f func(*insitu.Run) (any, error)) (result rpc.Result, err error) {
	a := &c.live
	a.mu.Lock()
	if a.options.Address == "" {
		a.mu.Unlock()
		return result, fault.Inputf("this session is not attached to a simulation; connect to its address file, NAME.oriel")
	}
	if a.run == nil && !a.stalled {
		a.run = insitu.Attach(c.Runtime, a.options)
	}
	run, stalled := a.run, a.stalled
	a.mu.Unlock()
	if !stalled {
		if err = run.Ready(ctx); err == nil {
			result.Value, err = f(run)
		}
	}
	if whole, ok := result.Value.(rpc.Result); ok {
		result = whole
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.stalled && (stalled || err != nil):
		a.stalled, err = false, rpc.WithKind("missed", errStalled)
	case errors.Is(err, insitu.ErrOver):
		err = rpc.WithKind("ended", err)
	case errors.Is(err, insitu.ErrMissed):
		err = rpc.WithKind("missed", err)
	}
	return result, err
}

func (c *Client) status(ctx context.Context, _ any, _ [][]byte) (rpc.Result, error) {
	return c.withRun(ctx, func(run *insitu.Run) (any, error) { return run.Status(), nil })
}

func (c *Client) set(ctx context.Context, p struct{ Change Keys }, _ [][]byte) (rpc.Result, error) {
	name, _ := p.Change["name"].(string)
	value, isNumber := p.Change["value"].(float64)
	if !isNumber {
		whole, _ := p.Change["value"].(int64)
		value = float64(whole)
	}
	return c.withRun(ctx, func(run *insitu.Run) (any, error) { return run.Steer(ctx, name, value) })
}

// pace pauses after so many steps, or resumes if that is nil. It returns the step at which the simulation then is.
func (c *Client) pace(ctx context.Context, steps *int, _ [][]byte) (rpc.Result, error) {
	const mostSteps = 1_000_000
	return c.withRun(ctx, func(run *insitu.Run) (_ any, err error) {
		c.live.mu.Lock()
		c.live.pauses = steps != nil
		c.live.mu.Unlock()
		switch {
		case steps == nil:
			err = run.Resume()
		case *steps < 0 || *steps > mostSteps:
			err = fault.Inputf("a simulation advances by 0 to %d steps, not %d", mostSteps, *steps)
		case *steps == 0:
			err = run.PauseAndWait(ctx)
		default:
			err = run.Advance(ctx, *steps)
		}
		return run.Status().Step, err
	})
}

// withScalars sends their values as a buffer, since JSON has no NaN.
func withScalars(about map[string]any, scalars map[string]float64) rpc.Result {
	var buffers arrays
	names, values := slices.Sorted(maps.Keys(scalars)), []float64{}
	for _, name := range names {
		values = append(values, scalars[name])
	}
	about["names"], about["values"] = names, addNumbers(&buffers, "", values)
	return rpc.Result{Value: about, Buffers: buffers}
}

func (c *Client) scalars(ctx context.Context, _ any, _ [][]byte) (rpc.Result, error) {
	return c.withRun(ctx, func(run *insitu.Run) (any, error) { return withScalars(map[string]any{}, run.LatestScalars()), nil })
}

func (c *Client) history(ctx context.Context, name string, _ [][]byte) (rpc.Result, error) {
	return c.withRun(ctx, func(run *insitu.Run) (any, error) {
		var buffers arrays
		for _, s := range run.Samples() {
			if s.Name == name {
				columns := []array{addNumbers(&buffers, "step", s.Steps), addNumbers(&buffers, "time", s.Times), addNumbers(&buffers, "value", s.Values)}
				return rpc.Result{Value: columns, Buffers: buffers}, nil
			}
		}
		return nil, fault.Inputf("the simulation has published no scalar %q so far, only %q", name, slices.Sorted(maps.Keys(run.LatestScalars())))
	})
}

// keepStep hands a step to the client.
func (c *Client) keepStep(ctx context.Context, step *insitu.Step) rpc.Result {
	sets := []string{}
	for _, set := range step.Sets {
		sets = append(sets, set.Name)
	}
	about := map[string]any{"handle": c.KeepFor(ctx, &Source{Step: step}, step.Release), "number": step.Number, "time": step.Time, "sets": sets}
	return withScalars(about, step.Scalars)
}

func (c *Client) nextStep(ctx context.Context, fields []string, _ [][]byte) (rpc.Result, error) {
	return c.withRun(ctx, func(run *insitu.Run) (any, error) {
		step, err := run.Fetch(ctx, fields...)
		if err != nil {
			return nil, err
		}
		return c.keepStep(ctx, step), nil
	})
}

type subscribeParams struct {
	Number int64 `json:"number"`
	insitu.Subscription
}

// subscribe also ends the client's own pause, or its loop would wait for good.
func (c *Client) subscribe(ctx context.Context, p subscribeParams, _ [][]byte) (rpc.Result, error) {
	return c.withRun(ctx, func(run *insitu.Run) (any, error) {
		a := &c.live
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.subscriber != nil {
			a.subscriber.Close()
		}
		var err error
		if a.subscriber, err = run.Subscribe(p.Subscription); err == nil && a.pauses {
			a.pauses, err = false, run.Resume()
		}
		a.number = p.Number
		return nil, err
	})
}

// unsubscribe acts before the client's next call begins.
func (c *Client) unsubscribe(call *rpc.Call) error {
	var number int64
	err := json.Unmarshal(call.Body, &number)
	a := &c.live
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.subscriber != nil && a.number == number {
		a.subscriber.Close()
		a.subscriber = nil
	}
	return err
}

// subscribed returns the next step of a subscription, or null after its last.
func (c *Client) subscribed(ctx context.Context, number int64, _ [][]byte) (rpc.Result, error) {
	return c.withRun(ctx, func(*insitu.Run) (any, error) {
		c.live.mu.Lock()
		subscriber, current := c.live.subscriber, c.live.number
		c.live.mu.Unlock()
		if subscriber == nil || current != number {
			return nil, fault.Inputf("these steps have been given up, or a later call of steps has taken their place")
		}
		step, err := subscriber.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return c.keepStep(ctx, step), nil
	})
}

// addSubject gives a script that names no data the simulation's next step, or else what the server was started on.
func (c *Client) addSubject(ctx context.Context, script *jobs.Script, w *work) error {
	if c.live.address() == "" {
		if script.Paths = c.Subject; len(c.Subject) == 0 {
			return fault.Inputf("name the data: an array, a path, or a glob")
		}
		return nil
	}
	var only []string
	if len(script.Keys) == 1 { // any other key may name further fields
		only = namedFields(script.Keys)
	}
	_, err := c.withRun(ctx, func(run *insitu.Run) (any, error) {
		step, err := run.Fetch(ctx, only...)
		if err == nil {
			script.Given[scene.MainSource], w.undo = Source{Step: step}, append(w.undo, step.Release)
		}
		return nil, err
	})
	return err
}

func (a *attachment) address() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.options.Address
}

func namedFields(keys map[string]any) (names []string) {
	listed, _ := keys["fields"].([]any)
	for _, item := range append([]any{keys["field"], keys["fields"]}, listed...) {
		if name, ok := item.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// checkStep tells of a step that lacks a rank's part. Where the keys name a field and no set, it chooses the first set that has it.
func checkStep(step *insitu.Step, keys map[string]any, w *work) {
	if step.Incomplete != nil {
		w.note(fmt.Sprintf("data is missing from step %d: %v", step.Number, step.Incomplete))
	}
	if named := namedFields(keys); len(named) > 0 && keys["set"] == nil && keys["data"] == nil {
		if i := slices.IndexFunc(step.Sets, func(set insitu.Set) bool { return set.Header.ArrayOf(named[0]) >= 0 }); i >= 0 {
			keys["set"] = step.Sets[i].Name
		}
	}
}
