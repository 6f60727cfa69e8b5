package server

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/viewer"
)

// This file serves viewers for a client, and relays the pages that its notebook shows. python/oriel/notebook.py is the other end.

// served is a viewer that runs until its handle is released.
type served struct {
	*viewer.Server
	ctx context.Context

	mu    sync.Mutex
	pages map[string]*viewer.Relay
}

func (c *Client) view(ctx context.Context, r Request, _ [][]byte) (rpc.Result, error) {
	if address := c.live.address(); address != "" && len(r.Paths) == 0 && r.Given[scene.MainSource] == 0 {
		r.Paths = []string{address}
	}
	w, err := c.prepare(ctx, r, jobs.ForPicture)
	if err != nil {
		return rpc.Result{}, err
	}
	s, err := c.serveView(w, r.Folder)
	if err != nil {
		w.close()
		return rpc.Result{}, err
	}
	return rpc.Result{Value: map[string]any{"handle": c.KeepFor(ctx, s, w.close), "url": s.URL(), "ssh": s.SSH()}}, nil
}

// serveView leaves the means to stop the viewer with the work.
func (c *Client) serveView(w *work, folder string) (*served, error) {
	if w.step != nil {
		w.Data.First, w.Data.Last = *w.step, w.step
	}
	title := strings.Trim(filepath.Base(w.Data.Path[0]), "()")
	view, err := NewView(w.Job, title, folder, c.Note)
	if err != nil {
		return nil, err
	}
	listening, err := viewer.Listen("")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(c.Context())
	w.undo = append(w.undo, cancel, func() { _ = listening.Close() }) // Serve may have closed it
	panel, stop, err := view.Start(ctx, c.Runtime, w.options.Renderer)
	if err != nil {
		return nil, err
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := listening.Serve(ctx, title, panel); err != nil {
			c.Note("the viewer has stopped: " + err.Error())
		}
	})
	w.undo = append(w.undo, func() {
		cancel()
		serving.Wait()
		_ = stop() // the page has shown what went wrong
	})
	return &served{Server: listening, ctx: ctx, pages: map[string]*viewer.Relay{}}, nil
}

type pageParams struct {
	Viewer rpc.Handle `json:"viewer"`
	Page   string     `json:"page"`
	// Message is one from the page. Ends says that the page has gone.
	Message json.RawMessage `json:"message"`
	Ends    bool            `json:"ends"`
}

// relayOf returns the relay of a page, which it starts if that is new.
func (c *Client) relayOf(p pageParams) (*viewer.Relay, error) {
	s, done, err := rpc.Borrow[*served](c.Conn, p.Viewer)
	if err != nil {
		return nil, err
	}
	defer func() { go done() }() // the last to let go waits for the viewer to stop
	s.mu.Lock()
	defer s.mu.Unlock()
	relay := s.pages[p.Page]
	if relay == nil {
		relay = s.NewRelay(s.ctx)
		s.pages[p.Page] = relay
	}
	if p.Ends {
		relay.Close()
		delete(s.pages, p.Page)
	}
	return relay, nil
}

// fromPage keeps the order of a page's messages.
func (c *Client) fromPage(call *rpc.Call) error {
	var p pageParams
	if err := json.Unmarshal(call.Body, &p); err != nil {
		return err
	}
	relay, err := c.relayOf(p)
	if err != nil || p.Ends {
		return err
	}
	return relay.Send(p.Message)
}

func (c *Client) toPage(ctx context.Context, p pageParams, _ [][]byte) (rpc.Result, error) {
	relay, err := c.relayOf(p)
	if err != nil {
		return rpc.Result{}, err
	}
	messages, err := relay.Receive(ctx)
	return rpc.Result{Buffers: messages}, err
}
