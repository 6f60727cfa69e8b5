package promise

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// Promise stands for a value of type T that may not exist yet. It is a small handle, free to copy.
// In a task's arguments it is a dependency; in any other value or message it travels as the handle alone.
// The zero Promise stands for nothing, and may fill an optional argument.
type Promise[T any] struct {
	id    wire.ID
	role  wire.Role
	input *input[T]
}

// input is what an action gets for a promise in its arguments.
type input[T any] struct {
	value       T
	*references // nil unless it was passed by reference
}

// Handle is a Promise of any type.
type Handle interface{ handle() wire.ID }

func (p Promise[T]) handle() wire.ID { return p.id }

// IsZero reports whether p is the zero Promise.
func (p Promise[T]) IsZero() bool { return p.id == 0 }

// Value returns the value of a promise in the running action's arguments. It panics for any other promise.
func (p Promise[T]) Value() T {
	if p.input == nil {
		panic("promise: Value works only inside an action, on a promise in its arguments; elsewhere use Get")
	}
	if p.input.references != nil && p.input.hidden {
		panic("promise: this value is large even without its arrays, so ByReference gives only its Refs")
	}
	return p.input.value
}

// Move marks an argument whose arrays the task takes over: it may write them in place and return them.
// The task waits for those that read the promise before it. Afterwards the promise is gone, and using it gives [ErrMoved].
func Move[T any](p Promise[T]) Promise[T] {
	p.role = wire.Move
	return p
}

// selfCoding is a type that the codec leaves to this package.
type selfCoding interface{ codec() *codec.Codec }

func (p Promise[T]) codec() *codec.Codec {
	valueCodec := sync.OnceValue(codecOf[T]) // later, as T may contain this very type
	return &codec.Codec{
		Type: reflect.TypeOf(p),
		Encode: func(e *codec.Encoder, at unsafe.Pointer) {
			p := (*Promise[T])(at)
			if c, inArguments := e.Hook.(*call); inArguments && p.id != 0 {
				c.edges = append(c.edges, coordinator.Edge{ID: p.id, Role: p.role})
			}
			e.Word(uint64(p.id))
		},
		Decode: func(d *codec.Decoder, at unsafe.Pointer) {
			p := (*Promise[T])(at)
			p.id = wire.ID(d.Word())
			if r, inArguments := d.Hook.(*run); inArguments && p.id != 0 {
				p.input = &input[T]{}
				p.input.references = r.decodeInput(valueCodec(), unsafe.Pointer(&p.input.value))
			}
		},
	}
}

var codecs sync.Map // by reflect.Type

// codecOf panics for a type that cannot travel, since that is a mistake in the program's source.
func codecOf[T any]() *codec.Codec {
	t := reflect.TypeFor[T]()
	if known, ok := codecs.Load(t); ok {
		return known.(*codec.Codec)
	}
	compiled, parts, err := codec.CompileWithParts(t, knownCodec)
	if err != nil {
		panic("promise: " + t.String() + ": " + err.Error())
	}
	for part, built := range parts { // every command starts by declaring many actions with the same parts
		codecs.Store(part, built)
	}
	codecs.Store(t, compiled)
	return compiled
}

func knownCodec(t reflect.Type) *codec.Codec {
	if known, ok := codecs.Load(t); ok {
		return known.(*codec.Codec)
	}
	// A pointer to one of these types, or a struct that embeds one, has the method too.
	if t.Kind() != reflect.Struct || t.PkgPath() != reflect.TypeFor[Ref]().PkgPath() {
		return nil
	}
	if own, ok := reflect.Zero(t).Interface().(selfCoding); ok {
		return own.codec()
	}
	return nil
}
