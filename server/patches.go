package server

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
	"github.com/oriel-hpc/oriel/tasks/patches"
)

// openPatches is a source that has been cut up for a script's functions. It stays open until its last patch has been read.
type openPatches struct {
	*patches.Set
	reads sync.WaitGroup
}

type patchParams struct {
	Data Request `json:"data"`
	patches.Request
}

func (c *Client) openPatches(ctx context.Context, p patchParams, _ [][]byte) (rpc.Result, error) {
	o, err := c.Open(ctx, p.Data)
	if err != nil {
		return rpc.Result{}, err
	}
	set, err := patches.Open(ctx, o.Step.Step, o.Source, p.Request)
	if err != nil {
		o.Close()
		return rpc.Result{}, err
	}
	open, count := &openPatches{Set: set}, set.Len()
	handle := c.KeepFor(ctx, open, func() {
		open.reads.Wait()
		set.Close()
		o.Close()
	})
	return rpc.Result{Value: map[string]any{"handle": handle, "count": count}}, nil
}

// readPatch makes the promise of a patch.
func (c *Client) readPatch(call *rpc.Call) error {
	var p struct {
		Promise tasks.Handle
		Patches rpc.Handle
		Index   int64
		Outline bool
	}
	if _, err := binary.Decode(call.Body, binary.LittleEndian, &p); err != nil {
		return err
	}
	c.taskSession().Add(p.Promise, nil, func([]tasks.Promise) (tasks.Promise, error) {
		open, done, err := rpc.Borrow[*openPatches](c.Conn, p.Patches)
		if err != nil {
			return tasks.Promise{}, err
		}
		defer done() // the script releases the handle only later, so this frees nothing
		if p.Index < 0 || p.Index >= int64(open.Len()) {
			return tasks.Promise{}, fault.Inputf("there is no patch %d", p.Index)
		}
		patch := open.Read(int(p.Index), p.Outline)
		open.reads.Add(1)
		c.Runtime.OnSettle(patch, func(promise.State, error) { open.reads.Done() })
		return patch, nil
	})
	return nil
}

type storeParams struct {
	Patches rpc.Handle     `json:"patches"`
	Pieces  []tasks.Handle `json:"pieces"`
}

// storePatches makes a [Source] of what a function has returned.
func (c *Client) storePatches(ctx context.Context, p storeParams, _ [][]byte) (rpc.Result, error) {
	open, done, err := rpc.Borrow[*openPatches](c.Conn, p.Patches)
	if err != nil {
		return rpc.Result{}, err
	}
	defer done()
	output, err := open.Store(ctx, c.Runtime, c.taskSession().Promises(p.Pieces))
	if err != nil {
		return rpc.Result{}, err
	}
	return rpc.Result{Value: c.KeepFor(ctx, &Source{Source: output.Source, Header: &output.Header}, output.Close)}, nil
}
