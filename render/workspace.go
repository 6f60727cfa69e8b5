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

// stepID is the number of a step, which no other has.
type stepID int64

// workspace is what an executor keeps for one step, beside the data.
type workspace struct {
	// An executor has one part, unless it has taken over a lost one's. Only tasks use this, and those run one at a time.
	parts map[Part]*layers

	mu     sync.Mutex
	forget []func(*promise.Context) // one for each need of the step
}

// layers is a part's share of the latest scene.
type layers struct {
	surfaces []built[surface.Layer]
	volumes  built[device.Volumes]
}

var workspaces = promise.NewNeed("render.workspace", func(*promise.Context, stepID) (*workspace, error) {
	return &workspace{parts: map[Part]*layers{}}, nil
})

func layersOf(ctx *promise.Context, step stepID, part Part) (*layers, error) {
	w, err := workspaces.Get(ctx, step)
	if err != nil {
		return nil, err
	}
	if w.parts[part] == nil {
		w.parts[part] = new(layers)
	}
	return w.parts[part], nil
}

// Close frees what the layers hold outside the Go heap.
func (w *workspace) Close() (err error) {
	for _, part := range w.parts {
		err = errors.Join(err, part.volumes.drop())
	}
	return err
}

// closeStep drops all that the executors hold for a step.
var closeStep = newErrand("render.close", func(ctx *promise.Context, _ Part, step stepID) error {
	w, err := workspaces.Get(ctx, step)
	if err != nil {
		return err
	}
	workspaces.Forget(ctx, step)
	w.mu.Lock()
	forgets := w.forget
	w.mu.Unlock()
	for _, forget := range forgets {
		forget(ctx)
	}
	return nil
})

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

type stepKey interface{ owner() stepID }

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
