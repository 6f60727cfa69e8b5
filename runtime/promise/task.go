package promise

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/internal/courier"
	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// run is a task's way from its encoded inputs to its encoded outputs. The worker reuses one.
type run struct {
	*Context
	task          *executor.Task
	toHeap        bool // for Get: arrays are copied to the Go heap
	nextInput     int
	parts         int
	outputs       []wire.Value
	decoder       codec.Decoder
	encoder       codec.Encoder
	arrays        [][]byte // of the inputs
	spareHoldings []holding
	sorted        bool // the holdings, by address
	device        deviceArrays
}

func (r *run) reset(ctx *Context, task *executor.Task) {
	ctx.holdings, r.arrays = r.spareHoldings[:0], r.arrays[:0]
	r.Context, r.task, r.nextInput, r.outputs = ctx, task, 0, r.outputs[:0]
	r.device, r.sorted = deviceArrays{}, false
}

// execute runs the task, without the engine's lock, and returns its outputs.
func (r *run) execute(a *action) []wire.Value {
	var failure *wire.Failure
	err := r.guard(func() error {
		if err := r.dispatch(a); err != nil {
			failure = failureOf(err) // the program's own Error method may panic too
		}
		return nil
	})
	if err != nil {
		failure = failureOf(err)
	}
	return r.conclude(failure)
}

func (r *run) dispatch(a *action) error {
	switch {
	case r.task.Action == wire.Identity:
		return r.copyInput()
	case a == nil || a.run == nil:
		return fmt.Errorf("unknown action %#x on rank %d", r.task.Action, r.Rank())
	}
	return a.run(r)
}

func (r *run) conclude(failure *wire.Failure) []wire.Value {
	r.seal()
	r.spareHoldings = r.holdings
	if failure == nil {
		return r.outputs
	}
	for _, output := range r.outputs {
		courier.Release(output.Arrays)
	}
	failure.Action, failure.Rank = r.task.Action, int32(r.Rank())
	return executor.Failed(r.task, failure)
}

func (r *run) peekInput() *wire.Input {
	for r.task.Inputs[r.nextInput].Role == wire.After {
		r.nextInput++
	}
	return &r.task.Inputs[r.nextInput]
}

func (r *run) takeInput() *wire.Input {
	in := r.peekInput()
	r.nextInput++
	return in
}

func (r *run) decodeArguments(args *codec.Codec, at unsafe.Pointer) {
	d := codec.Decoder{Head: r.task.Args, Hook: r}
	if len(r.task.Inputs) > 0 && r.task.Inputs[0].Role == wire.Arguments {
		d.Head, d.Arrays = r.unpack(r.takeInput())
	}
	r.decoder = d
	r.parts = int(r.decoder.Uint())
	args.Decode(&r.decoder, at)
}

// decodeInput decodes the task's next input. For one passed by reference it returns the references.
func (r *run) decodeInput(value *codec.Codec, at unsafe.Pointer) (found *references) {
	if r.peekInput().Role == wire.Reference {
		found = &references{}
	}
	outer := r.decoder
	r.decodeValue(value, at, found)
	r.decoder = outer
	return found
}

func (r *run) decodeValue(value *codec.Codec, at unsafe.Pointer, found *references) {
	r.decoder = codec.Decoder{}
	switch in := r.takeInput(); {
	case in.Form == wire.List:
		elements := codec.MakeSlice(value.Type, at, int(in.Count))
		for i := range uintptr(in.Count) {
			r.decodeValue(value.Elem, unsafe.Add(elements, i*value.Elem.Type.Size()), found)
		}
		return
	case found == nil:
		r.decoder.Head, r.decoder.Arrays = r.unpack(in)
		r.decoder.Hook = &r.device
	default:
		if found.refs = append(found.refs, r.engine.refsOf(in)...); headIsArray(&in.Value) {
			found.hidden = true
			return
		}
		r.decoder.Head, r.decoder.Arrays = in.Value.Head, make([][]byte, len(in.Value.Arrays))
	}
	value.Decode(&r.decoder, at)
}

// unpack undoes pack, giving the task the access that the input's role allows.
func (r *run) unpack(in *wire.Input) (head []byte, arrays [][]byte) {
	if len(in.Value.Arrays) == 0 {
		return in.Value.Head, nil
	}
	r.arrays = append(r.arrays, make([][]byte, len(in.Value.Arrays))...)
	arrays = r.arrays[len(r.arrays)-len(in.Value.Arrays):]
	for i := range arrays {
		var err error
		if arrays[i], err = r.open(in.Value.Arrays[i], in.Role); err != nil {
			panic(abort{err})
		}
	}
	if headIsArray(&in.Value) {
		return arrays[len(arrays)-1], arrays[:len(arrays)-1]
	}
	return in.Value.Head, arrays
}

func (r *run) open(array wire.Array, role wire.Role) ([]byte, error) {
	if array.Block.ForDevice() {
		return r.openDevice(array, role)
	}
	if err := array.Block.Pin(); err != nil {
		return nil, err
	}
	inPlace := role == wire.Move && array.Block.Writable()
	if !r.toHeap && (inPlace || role == wire.Read || role == wire.Final) {
		r.holdings = append(r.holdings, holding{Array: array, owned: inPlace, final: role == wire.Final})
		return array.Bytes(), nil
	}
	defer array.Block.Unpin()
	if r.toHeap {
		return bytes.Clone(array.Bytes()), nil
	}
	data, err := r.alloc(array.Size)
	copy(data, array.Bytes())
	return data, err
}

func (r *run) encodeResult(result *codec.Codec, at unsafe.Pointer) error {
	r.seal()
	if r.parts == 0 {
		return r.encodeOutput(result, at)
	}
	parts := reflect.NewAt(result.Type, at).Elem()
	if parts.Len() != r.parts {
		return fmt.Errorf("action %q returned %d parts, but its task has %d", actionName(r.task.Action), parts.Len(), r.parts)
	}
	for i := range r.parts {
		if err := r.encodeOutput(result.Elem, parts.Index(i).Addr().UnsafePointer()); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) encodeOutput(value *codec.Codec, at unsafe.Pointer) error {
	e := r.freshEncoder()
	if value.Encode(e, at); e.Err != nil {
		return e.Err
	}
	return r.addOutput(e)
}

func (r *run) freshEncoder() *codec.Encoder {
	r.encoder = codec.Encoder{Head: r.encoder.Head[:0], Arrays: r.encoder.Arrays[:0], Inline: largestInlineSlice, Hook: &r.device}
	return &r.encoder
}

func (r *run) addOutput(e *codec.Encoder) error {
	output, err := pack(e.Head, e.Arrays, r.keep)
	r.outputs = append(r.outputs, output)
	clear(e.Arrays)
	return err
}

// keep returns a reference to the bytes of a result: where they lie if that is in the pool, else to a copy.
func (r *run) keep(data []byte) (wire.Array, error) {
	if data == nil {
		return r.device.keep(), nil
	}
	h := r.holdingOf(data)
	if h == nil || h.Block.Borrowed() && !h.final {
		return r.engine.copyIn(data)
	}
	start, size := int64(addressOf(data)-addressOf(h.Bytes())), int64(len(data))
	overlaps := func(kept [2]int64) bool { return kept[0] < start+size && start < kept[1] }
	if !h.owned || start < h.keptEnd && slices.ContainsFunc(h.kept, overlaps) {
		h.Block.Alias()
		h.owned = false
	}
	h.kept, h.keptEnd = append(h.kept, [2]int64{start, start + size}), max(h.keptEnd, start+size)
	h.Block.Retain()
	return wire.Array{Block: h.Block, Offset: h.Offset + start, Size: size}, nil
}

func addressOf(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// holdingOf returns the holding that data lies in, or nil.
func (r *run) holdingOf(data []byte) *holding {
	if !r.sorted {
		slices.SortFunc(r.holdings, func(a, b holding) int { return cmp.Compare(addressOf(a.Bytes()), addressOf(b.Bytes())) })
		r.sorted = true
	}
	i := sort.Search(len(r.holdings), func(i int) bool { return addressOf(r.holdings[i].Bytes()) > addressOf(data) }) - 1
	if i < 0 || addressOf(data)+uintptr(len(data)) > addressOf(r.holdings[i].Bytes())+uintptr(r.holdings[i].Size) {
		return nil
	}
	return &r.holdings[i]
}

// copyInput is the action wire.Identity. It needs no type, since a list encodes as its elements do.
func (r *run) copyInput() error {
	e := r.freshEncoder()
	for i := range r.task.Inputs {
		switch in := &r.task.Inputs[i]; {
		case in.Role == wire.After:
		case in.Form == wire.List:
			e.StartSlice(int(in.Count))
		default:
			head, arrays := r.unpack(in)
			e.Head, e.Arrays = append(e.Head, head...), append(e.Arrays, arrays...)
		}
	}
	return r.addOutput(e)
}
