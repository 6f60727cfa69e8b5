package promise

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/internal/courier"
	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// run runs the context's task, without the engine's lock, and returns its outputs.
func (c *Context) run(a *action) []wire.Value {
	err := c.guard(func() error {
		switch {
		case c.task.Action == wire.Identity:
			return c.copyInput()
		case a == nil || a.run == nil:
			return fmt.Errorf("unknown action %#x on rank %d", c.task.Action, c.Rank())
		}
		return a.run(c)
	})
	if err == nil {
		return c.outputs
	}
	for _, output := range c.outputs {
		courier.Release(output.Arrays)
	}
	failure := failureOf(err)
	failure.Action, failure.Rank = c.task.Action, int32(c.Rank())
	return executor.Failed(c.task, failure)
}

func (c *Context) takeInput() *wire.Input {
	for c.task.Inputs[c.nextInput].Role == wire.After {
		c.nextInput++
	}
	c.nextInput++
	return &c.task.Inputs[c.nextInput-1]
}

func (c *Context) decodeArguments(args *codec.Codec, at unsafe.Pointer) {
	d := codec.Decoder{Head: c.task.Args, Hook: c}
	if len(c.task.Inputs) > 0 && c.task.Inputs[0].Role == wire.Arguments {
		d.Head, d.Arrays = c.unpack(c.takeInput())
	}
	c.decoder = d
	c.parts = int(c.decoder.Uint())
	args.Decode(&c.decoder, at)
}

// decodeInput decodes the task's next input. For one passed by reference it returns the references,
// and whether they are all that can be seen.
func (c *Context) decodeInput(value *codec.Codec, at unsafe.Pointer) (refs []Ref, hidden bool) {
	in := c.takeInput()
	if in.Form == wire.List {
		elements := codec.MakeSlice(value.Type, at, int(in.Count))
		for i := range uintptr(in.Count) {
			more, alsoHidden := c.decodeInput(value.Elem, unsafe.Add(elements, i*value.Elem.Type.Size()))
			refs, hidden = append(refs, more...), hidden || alsoHidden
		}
		return refs, hidden
	}
	outer := c.decoder
	if in.Role == wire.Reference {
		if refs = c.engine.refsOf(in); headIsArray(&in.Value) {
			return refs, true
		}
		c.decoder = codec.Decoder{Head: in.Value.Head, Arrays: make([][]byte, len(refs))}
	} else {
		c.decoder = codec.Decoder{}
		c.decoder.Head, c.decoder.Arrays = c.unpack(in)
	}
	value.Decode(&c.decoder, at)
	c.decoder = outer
	return refs, false
}

// unpack undoes pack, giving the task the access that the input's role allows.
func (c *Context) unpack(in *wire.Input) (head []byte, arrays [][]byte) {
	if len(in.Value.Arrays) == 0 {
		return in.Value.Head, nil
	}
	arrays = make([][]byte, len(in.Value.Arrays))
	for i := range arrays {
		var err error
		if arrays[i], err = c.open(in.Value.Arrays[i], in.Role); err != nil {
			panic(abort{err})
		}
	}
	if headIsArray(&in.Value) {
		return arrays[len(arrays)-1], arrays[:len(arrays)-1]
	}
	return in.Value.Head, arrays
}

func (c *Context) open(array wire.Array, role wire.Role) ([]byte, error) {
	if err := array.Block.Pin(); err != nil {
		return nil, err
	}
	inPlace := role == wire.Move && array.Block.Writable()
	if !c.toHeap && (inPlace || role != wire.Move && role != wire.Copy) {
		c.holdings = append(c.holdings, holding{Array: array, owned: inPlace})
		return array.Bytes(), nil
	}
	defer array.Block.Unpin()
	if c.toHeap {
		return bytes.Clone(array.Bytes()), nil
	}
	data, err := c.alloc(array.Size)
	copy(data, array.Bytes())
	return data, err
}

func (c *Context) encodeResult(result *codec.Codec, at unsafe.Pointer) error {
	if c.parts == 0 {
		return c.encodeOutput(result, at)
	}
	parts := reflect.NewAt(result.Type, at).Elem()
	if parts.Len() != c.parts {
		return fmt.Errorf("action %q returned %d parts, but its task has %d", actionName(c.task.Action), parts.Len(), c.parts)
	}
	c.outputs = make([]wire.Value, 0, c.parts)
	for i := range c.parts {
		if err := c.encodeOutput(result.Elem, parts.Index(i).Addr().UnsafePointer()); err != nil {
			return err
		}
	}
	return nil
}

func (c *Context) encodeOutput(value *codec.Codec, at unsafe.Pointer) error {
	e := c.engine.freshEncoder()
	if value.Encode(e, at); e.Err != nil {
		return e.Err
	}
	return c.addOutput(e)
}

// freshEncoder returns the encoder of the one task that runs at a time.
func (e *engine) freshEncoder() *codec.Encoder {
	e.encoder = codec.Encoder{Head: e.encoder.Head[:0], Inline: largestInlineSlice}
	return &e.encoder
}

func (c *Context) addOutput(e *codec.Encoder) error {
	output, err := pack(e.Head, e.Arrays, c.keep)
	c.outputs, e.Arrays = append(c.outputs, output), nil
	return err
}

// keep returns a reference to the bytes of a result: where they lie if that is in the pool, else to a copy.
func (c *Context) keep(data []byte) (wire.Array, error) {
	size := int64(len(data))
	for i := range slices.Backward(c.holdings) {
		h := &c.holdings[i]
		start := int64(uintptr(unsafe.Pointer(&data[0])) - uintptr(unsafe.Pointer(unsafe.SliceData(h.Bytes()))))
		if start < 0 || start+size > h.Size || h.Block.Borrowed() {
			continue
		}
		overlaps := func(kept [2]int64) bool { return kept[0] < start+size && start < kept[1] }
		if !h.owned || slices.ContainsFunc(h.kept, overlaps) {
			h.Block.Alias()
		}
		h.kept = append(h.kept, [2]int64{start, start + size})
		h.Block.Retain()
		return wire.Array{Block: h.Block, Offset: h.Offset + start, Size: size}, nil
	}
	return c.engine.copyIn(data)
}

// copyInput is the action wire.Identity. It needs no type, since a list encodes as its elements do.
func (c *Context) copyInput() error {
	e := c.engine.freshEncoder()
	for i := range c.task.Inputs {
		switch in := &c.task.Inputs[i]; {
		case in.Role == wire.After:
		case in.Form == wire.List:
			e.StartSlice(int(in.Count))
		default:
			head, arrays := c.unpack(in)
			e.Head, e.Arrays = append(e.Head, head...), append(e.Arrays, arrays...)
		}
	}
	return c.addOutput(e)
}
