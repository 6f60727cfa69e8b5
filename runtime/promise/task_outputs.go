package promise

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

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
	r.encoder.Reset(largestInlineSlice, &r.device)
	return &r.encoder
}

func (r *run) addOutput(e *codec.Encoder) error {
	if len(e.Arrays) == 0 && len(e.Head) <= largestHead { // the usual case, without pack's copies of the value
		r.outputs = append(r.outputs, wire.Value{})
		r.outputs[len(r.outputs)-1].Head = wire.CloneHead(e.Head)
		return nil
	}
	output, err := pack(e.Head, e.Arrays, r.keep)
	r.outputs = append(r.outputs, output)
	if clear(e.Arrays); cap(e.Head) > 64*largestHead { // one large result must not keep its memory for ever
		e.Head = nil
	}
	return err
}

// keep returns a reference to the bytes of a result: where they lie if that is in the pool, else to a copy.
func (r *run) keep(data []byte) (wire.Array, error) {
	if data == nil {
		onDevice := r.device.next()
		return r.retain(onDevice.array, !onDevice.owned || r.overlapsKept(onDevice.array)), nil
	}
	h := r.holdingOf(data)
	if h == nil || h.block.Borrowed() && !h.final {
		return r.engine.copyIn(data)
	}
	array := wire.Array{Block: h.block, Offset: h.offset + int64(addressOf(data)-addressOf(h.data)), Size: int64(len(data))}
	h.owned = h.owned && (array.Offset >= h.keptEnd || !r.overlapsKept(array))
	h.keptEnd = max(h.keptEnd, array.Offset+array.Size)
	return r.retain(array, !h.owned), nil
}

func (r *run) overlapsKept(a wire.Array) bool {
	return slices.ContainsFunc(r.kept, func(k wire.Array) bool {
		return k.Block == a.Block && k.Offset < a.Offset+a.Size && a.Offset < k.Offset+k.Size
	})
}

// retain gives an output its reference. shared says that another value has some of the same bytes.
func (r *run) retain(array wire.Array, shared bool) wire.Array {
	if shared {
		array.Block.Alias()
	}
	array.Block.Retain()
	r.kept = append(r.kept, array)
	return array
}

func addressOf(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// holdingOf returns the holding that data lies in, or nil.
func (r *run) holdingOf(data []byte) *holding {
	if !r.sorted {
		slices.SortFunc(r.holdings, func(a, b holding) int { return cmp.Compare(addressOf(a.data), addressOf(b.data)) })
		r.sorted = true
	}
	i := sort.Search(len(r.holdings), func(i int) bool { return addressOf(r.holdings[i].data) > addressOf(data) }) - 1
	if i < 0 || addressOf(data)+uintptr(len(data)) > addressOf(r.holdings[i].data)+uintptr(len(r.holdings[i].data)) {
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
