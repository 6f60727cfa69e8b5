package render

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

type workspaceKey struct {
	Step int64
	Part Part
}

// workspace is what an executor keeps for one part of one step, beside the data.
type workspace struct {
	// The layers of the latest scene. Only tasks use them, and those run one at a time.
	surfaces []built[surface.Layer]
	volumes  built[device.Volumes]

	mu     sync.Mutex
	forget []func(*promise.Context) // one for each need of the step
}

var workspaces = promise.NewNeed("render.workspace", func(*promise.Context, workspaceKey) (*workspace, error) {
	return new(workspace), nil
})

// Close frees what the layers hold outside the Go heap.
func (w *workspace) Close() error {
	err := w.volumes.drop()
	for i := range w.surfaces {
		err = errors.Join(err, w.surfaces[i].drop())
	}
	return err
}

// closeWorkspace drops all that an executor holds for a part of a step.
func closeWorkspace(ctx *promise.Context, key workspaceKey) error {
	w, err := workspaces.Get(ctx, key)
	if err != nil {
		return err
	}
	workspaces.Forget(ctx, key)
	w.mu.Lock()
	forgets := w.forget
	w.mu.Unlock()
	for _, forget := range forgets {
		forget(ctx)
	}
	return nil
}

// built is something made from plans and blocks.
type built[T any] struct {
	value T
	plans []plan
	// blocks is compared, not used: a block that was evicted and read again is at another address.
	blocks []*kernels.Block
}

// get returns the value, and builds it again if its plans or blocks have changed.
func (b *built[T]) get(plans []plan, blocks []*kernels.Block, build func() (T, error)) (T, error) {
	if b.plans != nil && slices.Equal(b.blocks, blocks) && reflect.DeepEqual(b.plans, plans) {
		return b.value, nil
	}
	if err := b.drop(); err != nil {
		return b.value, err
	}
	value, err := build()
	if err != nil {
		return value, err
	}
	b.value, b.blocks = value, slices.Clone(blocks)
	for i := range plans {
		b.plans = append(b.plans, plans[i].clone())
	}
	return value, nil
}

func (b *built[T]) drop() error {
	closer, ok := any(b.value).(io.Closer)
	*b = built[T]{}
	if ok {
		return closer.Close()
	}
	return nil
}

type stepKey interface{ owner() workspaceKey }

// stepNeed is a need that is forgotten when its step closes.
type stepNeed[K stepKey, V any] struct{ promise.Need[K, V] }

func newStepNeed[K stepKey, V any](name string, build func(*promise.Context, K) (V, error)) *stepNeed[K, V] {
	n := new(stepNeed[K, V])
	n.Need = promise.NewNeed(name, func(ctx *promise.Context, key K) (none V, err error) {
		if err := n.enlist(ctx, key); err != nil {
			return none, err
		}
		return build(ctx, key)
	})
	return n
}

func (n *stepNeed[K, V]) enlist(ctx *promise.Context, key K) error {
	w, err := workspaces.Get(ctx, key.owner())
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.forget = append(w.forget, func(ctx *promise.Context) { n.Forget(ctx, key) })
	return nil
}

// prefetch enlists the key at once, since the step may close before the background build begins.
func (n *stepNeed[K, V]) prefetch(ctx *promise.Context, key K) error {
	n.Prefetch(ctx, key)
	return n.enlist(ctx, key)
}
