package promise

import (
	"bytes"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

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
	head, arrays := r.task.Args, [][]byte(nil)
	if len(r.task.Inputs) > 0 && r.task.Inputs[0].Role == wire.Arguments {
		head, arrays = r.unpack(r.takeInput())
	}
	r.decoder = codec.Decoder{}
	r.decoder.Head, r.decoder.Arrays, r.decoder.Hook = head, arrays, r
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
		data := array.ReadOnly()
		if inPlace {
			data = array.Bytes()
		}
		r.holdings = append(r.holdings, holding{block: array.Block, offset: array.Offset, data: data, owned: inPlace, final: role == wire.Final})
		return data, nil
	}
	defer array.Block.Unpin()
	if r.toHeap {
		return bytes.Clone(array.Bytes()), nil
	}
	data, err := r.ctx.alloc(array.Size, array.Size)
	copy(data, array.Bytes())
	return data, err
}
