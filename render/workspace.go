package render

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// stepID is the number of a step, which no other has.
type stepID int64

// lastClosed remembers the steps that closed lately. A read in the background may
// outlive its step for a moment, and must then leave nothing that nobody will free.
var lastClosed [256]atomic.Int64

func (s stepID) slot() *atomic.Int64 { return &lastClosed[int(s)%len(lastClosed)] }

func (s stepID) closed() bool { return s.slot().Load() == int64(s) }

var errClosed = errors.New("the time step has been closed")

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
	onGPU    device.Surfaces
	volumes  built[device.Volumes]
}

var workspaces = promise.NewNeed("render.workspace", func(_ *promise.Context, step stepID) (*workspace, error) {
	if step.closed() {
		return nil, errClosed
	}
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
		part.onGPU.Close()
		err = errors.Join(err, part.volumes.drop())
	}
	return err
}

// closeStep drops all that the executors hold for a step.
var closeStep = newErrand("render.close", func(ctx *promise.Context, _ Part, step stepID) error {
	step.slot().Store(int64(step))
	w, err := workspaces.Get(ctx, step)
	if errors.Is(err, errClosed) {
		return nil // this executor held nothing
	} else if err != nil {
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

// newStepNeed declares a need that is forgotten when its step closes.
func newStepNeed[K stepKey, V any](name string, build func(*promise.Context, K) (V, error)) (need promise.Need[K, V]) {
	need = promise.NewNeed(name, func(ctx *promise.Context, key K) (none V, err error) {
		if err := enlist(ctx, key.owner(), func(ctx *promise.Context) { need.Forget(ctx, key) }); err != nil {
			return none, err
		}
		return build(ctx, key)
	})
	return need
}

func enlist(ctx *promise.Context, step stepID, forget func(*promise.Context)) error {
	w, err := workspaces.Get(ctx, step)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if step.closed() {
		return errClosed
	}
	w.forget = append(w.forget, forget)
	return nil
}
