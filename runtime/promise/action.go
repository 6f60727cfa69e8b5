package promise

import (
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// Action is a registered function from A to R.
type Action[A, R any] struct{ action *action }

// box is room for a task's arguments and result. The codecs take addresses, which would otherwise cost an allocation.
type box[A, R any] struct {
	args   A
	result R
}

func takeBox[A, R any](a *action) *box[A, R] { return a.boxes.Get().(*box[A, R]) }

func (b *box[A, R]) giveBack(a *action) {
	*b = box[A, R]{}
	a.boxes.Put(b)
}

type action struct {
	id        wire.Action
	name      string
	signature string
	impure    bool
	args      *codec.Codec
	boxes     sync.Pool
	run       func(*run) error
	wasShort  atomic.Bool // its last task was
	born      int64       // how many sessions had been started when it was registered
}

// Register declares a pure action: one that gives the same result whenever and wherever it is run.
// It panics if the name is taken, or if A or R cannot travel. A panic in f rejects the task's promise.
func Register[A, R any](name string, f func(*Context, A) (R, error)) Action[A, R] {
	return register(name, f, false)
}

// RegisterImpure declares an action with side effects. Its tasks are never run twice:
// if one is lost with its rank, or its result is, the promise rejects with [ErrLost].
func RegisterImpure[A, R any](name string, f func(*Context, A) (R, error)) Action[A, R] {
	return register(name, f, true)
}

func register[A, R any](name string, f func(*Context, A) (R, error), impure bool) Action[A, R] {
	a := &action{name: name, signature: fmt.Sprintf("%s %v", name, reflect.TypeOf(f)), impure: impure, args: codecOf[A]()}
	resultCodec := codecOf[R]()
	a.boxes.New = func() any { return new(box[A, R]) }
	a.run = func(r *run) (err error) {
		b := takeBox[A, R](a)
		defer b.giveBack(a)
		r.decodeArguments(a.args, unsafe.Pointer(&b.args))
		if b.result, err = f(r.ctx, b.args); err != nil {
			return err
		}
		return r.encodeResult(resultCodec, unsafe.Pointer(&b.result))
	}
	declare(a)
	return Action[A, R]{a}
}

// registry holds actions, and also the names of needs and topics, which must be as unique.
var registry struct {
	sync.Mutex
	byID     atomic.Pointer[map[wire.Action]*action] // replaced, never changed, so tasks read it without a lock
	sessions atomic.Int64
}

func declare(a *action) {
	hash := fnv.New32a()
	hash.Write([]byte(a.name))
	a.id = max(wire.Action(hash.Sum32()), wire.FirstAction)

	registry.Lock()
	defer registry.Unlock()
	if other := declared()[a.id]; other != nil {
		panic(fmt.Sprintf("promise: the name %q clashes with %q, declared earlier; rename one", a.name, other.name))
	}
	a.born = registry.sessions.Load()
	grown := map[wire.Action]*action{a.id: a}
	maps.Copy(grown, declared())
	registry.byID.Store(&grown)
}

func declared() map[wire.Action]*action {
	if actions := registry.byID.Load(); actions != nil {
		return *actions
	}
	return nil
}

func actionName(id wire.Action) string {
	if a := declared()[id]; a != nil {
		return a.name
	}
	return map[wire.Action]string{wire.Nothing: "wait", wire.Identity: "copy", wire.Fetch: "get"}[id]
}

func signatures() (all []string) {
	for _, a := range declared() {
		all = append(all, a.signature)
	}
	slices.Sort(all)
	return all
}
