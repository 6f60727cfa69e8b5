package promise

import (
	"math"
	"sync"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/internal/courier"
	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

const (
	largestInlineSlice = 256
	// Rank 0 gets the head of every value, so a larger one becomes the value's last array.
	largestHead = 1024
)

// pack makes a value from an encoding. keep returns a reference to an array with the given bytes.
func pack(head []byte, arrays [][]byte, keep func([]byte) (wire.Array, error)) (wire.Value, error) {
	var value wire.Value
	if len(head) > largestHead {
		arrays = append(arrays, head)
	} else {
		value.Head = wire.CloneHead(head)
	}
	for _, data := range arrays {
		array, err := keep(data)
		if err != nil {
			courier.Release(value.Arrays)
			return wire.Value{}, err
		}
		value.Arrays = append(value.Arrays, array)
	}
	return value, nil
}

// headIsArray reports whether pack had to move the head. Otherwise a value with arrays always has one.
func headIsArray(value *wire.Value) bool { return len(value.Head) == 0 && len(value.Arrays) > 0 }

// copyIn returns a reference to a copy of data in the pool.
func (e *engine) copyIn(data []byte) (wire.Array, error) {
	block, err := e.pool.Copy(data)
	if err != nil {
		return wire.Array{}, err
	}
	block.Retain()
	block.Unpin()
	return wire.Array{Block: block, Size: int64(len(data))}, nil
}

// encodeValue has keep put the arrays of v in the pool.
func encodeValue[T any](v T, keep func([]byte) (wire.Array, error)) (wire.Value, error) {
	encoder := codec.Encoder{Inline: largestInlineSlice}
	if codecOf[T]().Encode(&encoder, unsafe.Pointer(&v)); encoder.Err != nil {
		return wire.Value{}, encoder.Err
	}
	return pack(encoder.Head, encoder.Arrays, keep)
}

var encoders = sync.Pool{New: func() any { return new(codec.Encoder) }}

// marshal encodes v whole, slices and all.
func marshal[T any](v T) ([]byte, error) {
	encoder := encoders.Get().(*codec.Encoder)
	defer encoders.Put(encoder)
	*encoder = codec.Encoder{Inline: math.MaxInt}
	codecOf[T]().Encode(encoder, unsafe.Pointer(&v))
	return encoder.Head, encoder.Err
}

// mustMarshal is marshal for values that cannot fail, such as this package's own.
func mustMarshal[T any](v T) []byte {
	data, err := marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

var decoders = sync.Pool{New: func() any { return new(codec.Decoder) }}

func unmarshal[T any](data []byte) (value T) {
	c := codecOf[T]()
	if !c.Plain {
		return decode[T](c, data)
	}
	size := unsafe.Sizeof(value)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&value)), size), data[:size:len(data)])
	return value
}

// decode is apart from unmarshal because its value escapes to the heap.
func decode[T any](c *codec.Codec, data []byte) (value T) {
	decoder := decoders.Get().(*codec.Decoder)
	defer decoders.Put(decoder)
	*decoder = codec.Decoder{Head: data}
	c.Decode(decoder, unsafe.Pointer(&value))
	return value
}
