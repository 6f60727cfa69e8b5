package server

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// Source is data that a client holds by a handle, and can name in any [Request].
type Source = jobs.Given

// Request says which data a call is about, and with which keys. python/oriel/data.py writes it.
type Request struct {
	// Paths are those of files, or of a job file. Given has the handles of the sources that have none, by name.
	// With neither, the data is what the client is attached to.
	Paths []string              `json:"paths"`
	Given map[string]rpc.Handle `json:"given"`
	// Loaded, unless 0, is the handle that keeps the data on the executors between calls.
	Loaded rpc.Handle `json:"loaded"`
	Keys   Keys       `json:"keys"`
	// Folder is the script's working folder.
	Folder string `json:"folder"`
}

// work is a request that has been made a job. It must be closed.
type work struct {
	*jobs.Job
	step    *int // if the keys name one
	options jobs.Options
	undo    []func()

	mu    sync.Mutex
	notes []string
}

func (w *work) close() {
	for _, f := range slices.Backward(w.undo) {
		f()
	}
}

func (w *work) note(texts ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes = append(w.notes, texts...)
}

// prepare holds all that a request names, and makes its job.
func (c *Client) prepare(ctx context.Context, r Request, purpose jobs.Purpose) (_ *work, err error) {
	w := new(work)
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	script := jobs.Script{Paths: r.Paths, Given: map[string]jobs.Given{}, Keys: r.Keys, Folder: r.Folder, Purpose: purpose}
	for name, handle := range r.Given {
		source, done, err := rpc.Borrow[*Source](c.Conn, handle)
		if err != nil {
			return nil, fault.Inputf("the source %q: %w", name, err)
		}
		script.Given[name], w.undo = *source, append(w.undo, done)
	}
	if len(r.Paths) == 0 && r.Given[scene.MainSource] == 0 {
		if err := c.addSubject(ctx, &script, w); err != nil {
			return nil, err
		}
	}
	if step := script.Given[scene.MainSource].Step; step != nil {
		checkStep(step, script.Keys, w)
	}
	if w.Job, w.step, err = script.Job(); err != nil {
		return nil, err
	}
	// A run of other arrays cannot be told from this one, so it is never resumed.
	w.options = jobs.Options{Note: func(text string) { w.note(text) }, Fresh: len(w.Given) > 0}
	if w.options.Renderer, err = c.renderers.get(w.Run.Backend); err != nil {
		return nil, err
	}
	return w, c.addLoaded(r, w)
}

// loadedSteps is how many time steps, or choices of field and filters, a loaded data set keeps on the executors.
const loadedSteps = 2

// loaded keeps a data set's steps open between calls.
type loaded struct {
	*session.Session
	renderer *render.Renderer
}

func (c *Client) addLoaded(r Request, w *work) error {
	if r.Loaded == 0 {
		return nil
	}
	l, done, err := rpc.Borrow[*loaded](c.Conn, r.Loaded)
	if err != nil {
		return fault.Inputf("the data: %w", err)
	}
	w.undo = append(w.undo, done)
	_, givesMain := w.Given[scene.MainSource]
	if hasOthers := len(w.Given) > 1 || len(w.Given) == 1 && !givesMain; !hasOthers && l.renderer == w.options.Renderer {
		w.options.Loaded = l.Session
	}
	return nil
}

// load returns the handle for [Request.Loaded]. It checks the data, and reads none of it yet.
func (c *Client) load(ctx context.Context, r Request, _ [][]byte) (rpc.Result, error) {
	o, err := c.Open(ctx, r)
	if err != nil {
		return rpc.Result{}, err
	}
	o.Close()
	l, undo := &loaded{session.New(o.work.options.Renderer, nil, loadedSteps), o.work.options.Renderer}, []func(){}
	if _, done, err := rpc.Borrow[*Source](c.Conn, r.Given[scene.MainSource]); err == nil {
		undo = append(undo, done) // the open steps read it
	}
	return rpc.Result{Value: c.KeepFor(ctx, l, (&work{undo: append(undo, l.Close)}).close)}, nil
}

// Opened is one source of one time step.
type Opened struct {
	*session.OpenStep
	// Source is the index of the one that the keys choose, which may be a filter.
	Source int
	steps  int
	work   *work
}

// Open opens the first time step of a request, or the one that its keys name. The keys are those of an extract.
func (c *Client) Open(ctx context.Context, r Request) (*Opened, error) {
	w, err := c.prepare(ctx, r, jobs.ForExtract)
	if err != nil {
		return nil, err
	}
	o := &Opened{work: w}
	steps, err := w.openSteps()
	if o.steps = steps.Count; err == nil {
		o.OpenStep, err = steps.Acquire(ctx, 0)
	}
	if err == nil {
		w.undo = append(w.undo, o.Release)
		o.Source, err = session.SourceNamed(o.Sources, w.Extracts[0].Source)
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return o, nil
}

// Close frees the step, and lets go of all that it was made from.
func (o *Opened) Close() { o.work.close() }

func (w *work) openSteps() (jobs.Steps, error) {
	if w.IsLive() {
		return jobs.Steps{}, errUnattached(w.Job)
	}
	steps, err := w.OpenSteps(w.options)
	if err == nil {
		w.undo = append(w.undo, steps.Close)
		w.note(steps.Notes...)
	}
	return steps, err
}

func errUnattached(job *jobs.Job) error {
	return fault.Inputf("%s is a running simulation; attach to it first, with connect or attach", job.Data.Path[0])
}

// info describes a source by its header.
func (c *Client) info(ctx context.Context, r Request, _ [][]byte) (rpc.Result, error) {
	o, err := c.Open(ctx, r)
	if err != nil {
		return rpc.Result{}, err
	}
	defer o.Close()
	h, fields := o.Sources[o.Source].Header, map[string]any{}
	for i, a := range h.Arrays {
		if !a.IsGhosts() {
			fields[h.FieldName(i)] = map[string]any{"on": a.Association + "s", "type": a.Type, "components": a.Components, "units": a.Units}
		}
	}
	about := map[string]any{"kind": h.Kind, "format": h.Format, "steps": o.steps, "fields": fields}
	if o.Moment.HasTime {
		about["time"] = o.Moment.Time
	}
	if h.HasGrid() {
		about["dims"] = data.OwnGrid(h).Dims
	} else if h.Made == nil {
		about["points"], about["cells"] = h.Total().Points, h.Total().Cells
	}
	if h.Kind == dataset.KindParticles {
		delete(about, "cells")
	}
	box, err := o.Bounds(ctx, o.Source)
	if box.Min[0] <= box.Max[0] {
		about["bounds"] = [2][3]float64{box.Min, box.Max}
	}
	return rpc.Result{Value: about}, err
}

// renderers are a server's, one for each back end that has been asked for.
type renderers struct {
	config *Config
	mu     sync.Mutex
	byName map[string]*render.Renderer
}

func (all *renderers) get(backend string) (r *render.Renderer, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	backend = cmp.Or(backend, all.config.Backend, "auto")
	if r = all.byName[backend]; r == nil {
		if r, err = render.New(all.config.Runtime, backend); err == nil {
			all.byName[backend] = r
		}
	}
	return r, err
}

func (all *renderers) close() {
	for _, r := range all.byName {
		r.Close()
	}
}
