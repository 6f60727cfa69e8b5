package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset/memory"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file makes a script's arrays readable by every executor. On the script's node they are read where they lie,
// if the system allows that. Each other node gets one copy.

// canRead tells a client whether rank 0 can read its memory. If not, it sends its arrays.
func (c *Client) canRead(_ context.Context, place memory.Place, _ [][]byte) (rpc.Result, error) {
	return rpc.Result{Value: c.Local && place.Process == c.Process() && place.IsReadable()}, nil
}

type lendParams struct {
	Data *memory.Data `json:"data"`
	// Snapshot asks for the arrays as they are now, because the script goes on while they are in use.
	Snapshot bool `json:"snapshot"`
}

// lend returns the handle of a data set. If that has no place, its bytes are the call's buffers, in pieces.
func (c *Client) lend(call *rpc.Call) error {
	var p lendParams
	if err := json.Unmarshal(call.Body, &p); err != nil || p.Data == nil {
		return errors.Join(err, errors.New("the arrays are not described"))
	}
	l := &loan{Data: p.Data, rt: c.Runtime}
	if len(l.Places) == 0 {
		if err := l.receive(call); err != nil {
			l.free()
			return err
		}
		p.Snapshot = false
	}
	return call.Go(func(ctx context.Context, call *rpc.Call) (err error) {
		if p.Snapshot {
			err = l.snapshot()
		}
		if err == nil {
			err = l.spread(ctx)
		}
		if err != nil {
			l.free()
			return err
		}
		return call.ReplyJSON(rpc.Result{Value: c.KeepFor(ctx, &Source{Arrays: l.Data}, l.free)})
	})
}

// loan is a script's arrays, and the copies that have been made of them.
type loan struct {
	*memory.Data
	rt     *promise.Runtime
	own    memory.Copy    // rank 0's, if it has one
	others map[int]string // the marks of the executors' copies, by rank
}

func newCopy() (memory.Copy, error) {
	file, err := buffer.MemoryFile()
	if err != nil {
		return memory.Copy{}, err
	}
	return memory.NewCopy(file)
}

func (l *loan) receive(call *rpc.Call) (err error) {
	if l.own, err = newCopy(); err != nil {
		return err
	}
	l.Places = []memory.Place{l.own.Place}
	var piece []byte
	for _, size := range call.Sizes {
		piece = slices.Grow(piece[:0], int(size))[:size]
		if err := call.ReadBuffer(piece); err != nil {
			return err
		}
		if _, err := l.own.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (l *loan) snapshot() (err error) {
	if l.own, err = newCopy(); err == nil {
		err = l.CopyTo(l.own, l.Places[0])
	}
	l.Places = []memory.Place{l.own.Place}
	return err
}

// spread makes copies until every executor can read one. Containers may hide a node's ranks from each other.
func (l *loan) spread(ctx context.Context) error {
	l.others = map[int]string{}
	for lacking := l.rt.Executors(); ; {
		answers := make([]promise.Promise[reach], len(lacking))
		for i, rank := range lacking {
			answers[i] = promise.Exec(l.rt, findReach, l.Places, promise.On(rank), promise.Uses(1))
		}
		reaches, err := await(ctx, l.rt, promise.All(l.rt, answers))
		if err != nil {
			return err
		}
		to := broadcast{ctx: ctx, loan: l}
		hosts, still := map[string]bool{}, []int{}
		for i, r := range reaches {
			if rank := lacking[i]; !r.Reads && hosts[r.Host] {
				still = append(still, rank)
			} else if !r.Reads {
				hosts[r.Host], to.ranks = true, append(to.ranks, rank)
			}
		}
		if err := to.copyAll(); err != nil || len(still) == 0 {
			return err
		}
		lacking = still
	}
}

func (l *loan) free() {
	if l.own.File != nil {
		_ = l.own.Close() // it frees only memory
	}
	for rank, mark := range l.others {
		l.rt.Release(promise.Exec(l.rt, dropCopy, mark, promise.On(rank)))
	}
}

// broadcast writes to a new copy on each of some ranks.
type broadcast struct {
	ctx context.Context
	*loan
	ranks []int
}

func (b broadcast) copyAll() error {
	if len(b.ranks) == 0 {
		return nil
	}
	for _, rank := range b.ranks {
		// The answer is waited for even after Ctrl-C, or nobody could drop the copy.
		place, err := await(context.WithoutCancel(b.ctx), b.rt, promise.Exec(b.rt, beginCopy, struct{}{}, promise.On(rank)))
		if err != nil {
			return err
		}
		b.Places, b.others[rank] = append(b.Places, place), place.Mark
	}
	return b.CopyTo(b, b.Places[0])
}

func (b broadcast) Write(p []byte) (int, error) {
	piece, writes := promise.Put(b.rt, p, promise.Uses(len(b.ranks))), make([]promise.Promise[struct{}], len(b.ranks))
	for i, rank := range b.ranks {
		writes[i] = promise.Exec(b.rt, extendCopy, extension{b.others[rank], piece}, promise.On(rank), promise.Uses(1))
	}
	_, err := await(b.ctx, b.rt, promise.All(b.rt, writes))
	return len(p), err
}

func await[T any](ctx context.Context, rt *promise.Runtime, p promise.Promise[T]) (T, error) {
	defer rt.Release(p)
	return promise.Get(ctx, rt, p)
}

type reach struct {
	Host  string
	Reads bool
}

type extension struct {
	Mark  string
	Bytes promise.Promise[[]byte]
}

// copies holds those of this process's executors, by their marks.
var copies sync.Map

var (
	findReach = promise.Register("server.reach", func(_ *promise.Context, places []memory.Place) (reach, error) {
		return reach{memory.ThisHost(), slices.ContainsFunc(places, memory.Place.IsReadable)}, nil
	})
	beginCopy = promise.RegisterImpure("server.beginCopy", func(*promise.Context, struct{}) (memory.Place, error) {
		c, err := newCopy()
		if err == nil {
			copies.Store(c.Place.Mark, c)
		}
		return c.Place, err
	})
	extendCopy = promise.RegisterImpure("server.extendCopy", func(_ *promise.Context, e extension) (none struct{}, err error) {
		if c, found := copies.Load(e.Mark); found {
			if _, err = c.(memory.Copy).Write(e.Bytes.Value()); err != nil {
				err = fmt.Errorf("%s has no room for a copy of the arrays: %w", memory.ThisHost(), err)
			}
		}
		return none, err
	})
	dropCopy = promise.RegisterImpure("server.dropCopy", func(_ *promise.Context, mark string) (none struct{}, err error) {
		if c, found := copies.LoadAndDelete(mark); found {
			err = c.(memory.Copy).Close()
		}
		return none, err
	})
)
