package codec

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"
)

func memory(p unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(p), size) }

func memoryCodec(size int) Codec {
	return Codec{
		Encode: func(e *Encoder, p unsafe.Pointer) { e.Head = append(e.Head, memory(p, size)...) },
		Decode: func(d *Decoder, p unsafe.Pointer) { copy(memory(p, size), d.take(size)) },
		Plain:  true,
	}
}

var stringCodec = Codec{
	Encode: func(e *Encoder, p unsafe.Pointer) {
		e.Uint(uint64(len(*(*string)(p))))
		e.Head = append(e.Head, *(*string)(p)...)
	},
	Decode: func(d *Decoder, p unsafe.Pointer) { *(*string)(p) = string(d.Bytes()) },
}

func marshalerCodec(t reflect.Type) Codec {
	at := func(p unsafe.Pointer) binaryValue { return reflect.NewAt(t, p).Interface().(binaryValue) }
	return Codec{
		Encode: func(e *Encoder, p unsafe.Pointer) {
			data, err := at(p).MarshalBinary()
			if err != nil {
				e.Err = err
			}
			e.Bytes(data)
		},
		Decode: func(d *Decoder, p unsafe.Pointer) {
			if err := at(p).UnmarshalBinary(d.Bytes()); err != nil {
				panic(err)
			}
		},
	}
}

func (c *compiler) structCodec(t reflect.Type) (Codec, error) {
	type member struct {
		*Codec
		offset uintptr
	}
	var members []member
	for field := range t.Fields() {
		if skipped(field) {
			continue
		}
		codec, err := c.compile(field.Type)
		if err != nil {
			return Codec{}, fmt.Errorf("field %s: %w", field.Name, err)
		}
		if field.Type.Size() > 0 {
			members = append(members, member{codec, field.Offset})
		}
	}
	return Codec{
		Encode: func(e *Encoder, p unsafe.Pointer) {
			for _, m := range members {
				m.Encode(e, unsafe.Add(p, m.offset))
			}
		},
		Decode: func(d *Decoder, p unsafe.Pointer) {
			for _, m := range members {
				m.Decode(d, unsafe.Add(p, m.offset))
			}
		},
	}, nil
}

// run codes n values that lie side by side.
type run struct {
	elem  *Codec
	size  int
	dense bool
}

func (c *compiler) runOf(t reflect.Type) (run, error) {
	elem, err := c.compile(t)
	return run{elem, int(t.Size()), dense(t)}, err
}

func (r run) encode(e *Encoder, p unsafe.Pointer, n int) {
	if r.dense {
		e.Head = append(e.Head, memory(p, n*r.size)...)
		return
	}
	for i := range n {
		r.elem.Encode(e, unsafe.Add(p, i*r.size))
	}
}

func (r run) decode(d *Decoder, p unsafe.Pointer, n int) {
	if r.dense {
		copy(memory(p, n*r.size), d.take(n*r.size))
		return
	}
	for i := range n {
		r.elem.Decode(d, unsafe.Add(p, i*r.size))
	}
}

func (c *compiler) arrayCodec(t reflect.Type) (Codec, error) {
	r, err := c.runOf(t.Elem())
	n := t.Len()
	return Codec{
		Encode: func(e *Encoder, p unsafe.Pointer) { r.encode(e, p, n) },
		Decode: func(d *Decoder, p unsafe.Pointer) { r.decode(d, p, n) },
	}, err
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// A slice starts with one of these, or with firstLength plus its length.
const (
	nilSlice = iota
	liftedSlice
	firstLength
)

// StartSlice appends the start of a slice of n elements, whose encodings must follow.
func (e *Encoder) StartSlice(n int) { e.Uint(uint64(firstLength + n)) }

var noElements [0]uint64

// MakeSlice stores a new slice of the type t at p, and returns the address of its first element.
func MakeSlice(t reflect.Type, p unsafe.Pointer, n int) unsafe.Pointer {
	s := (*sliceHeader)(p)
	if n == 0 {
		*s = sliceHeader{data: unsafe.Pointer(&noElements)}
		return s.data
	}
	*s = sliceHeader{}
	reflect.NewAt(t, p).Elem().Grow(n)
	s.len = n
	return s.data
}

func (c *compiler) sliceCodec(t reflect.Type) (Codec, error) {
	r, err := c.runOf(t.Elem())
	liftable := PointerFree(t.Elem())
	encode := func(e *Encoder, p unsafe.Pointer) {
		switch s := *(*sliceHeader)(p); {
		case s.data == nil:
			e.Uint(nilSlice)
		case liftable && s.len*r.size > e.Inline:
			e.Uint(liftedSlice)
			e.Arrays = append(e.Arrays, memory(s.data, s.len*r.size))
		case e.descend():
			e.StartSlice(s.len)
			r.encode(e, s.data, s.len)
			e.depth--
		}
	}
	decode := func(d *Decoder, p unsafe.Pointer) {
		switch start := int(d.Uint()); start {
		case nilSlice:
		case liftedSlice:
			array := d.Arrays[0]
			d.Arrays = d.Arrays[1:]
			*(*sliceHeader)(p) = sliceHeader{unsafe.Pointer(unsafe.SliceData(array)), len(array) / r.size, len(array) / r.size}
		default:
			r.decode(d, MakeSlice(t, p, start-firstLength), start-firstLength)
		}
	}
	return Codec{Encode: encode, Decode: decode, Elem: r.elem}, err
}

func (c *compiler) pointerCodec(t reflect.Type) (Codec, error) {
	elem, err := c.compile(t.Elem())
	return Codec{
		Encode: func(e *Encoder, p unsafe.Pointer) {
			if target := *(*unsafe.Pointer)(p); target == nil {
				e.Uint(0)
			} else if e.descend() {
				e.Uint(1)
				elem.Encode(e, target)
				e.depth--
			}
		},
		Decode: func(d *Decoder, p unsafe.Pointer) {
			if d.Uint() == 1 {
				target := reflect.New(t.Elem()).UnsafePointer()
				*(*unsafe.Pointer)(p) = target
				elem.Decode(d, target)
			}
		},
	}, err
}

func (c *compiler) mapCodec(t reflect.Type) (Codec, error) {
	key, err := c.compile(t.Key())
	if err != nil {
		return Codec{}, err
	}
	elem, err := c.compile(t.Elem())
	encode := func(e *Encoder, p unsafe.Pointer) {
		if m := reflect.NewAt(t, p).Elem(); m.IsNil() {
			e.Uint(0)
		} else if e.descend() {
			e.Uint(uint64(m.Len() + 1))
			for _, pair := range sortedPairs(m, key, e.depth) {
				key.Encode(e, pair.key)
				elem.Encode(e, pair.elem)
			}
			e.depth--
		}
	}
	decode := func(d *Decoder, p unsafe.Pointer) {
		n := int(d.Uint()) - 1
		if n < 0 {
			return
		}
		m := reflect.MakeMapWithSize(t, n)
		for range n {
			k, v := reflect.New(t.Key()), reflect.New(t.Elem())
			key.Decode(d, k.UnsafePointer())
			elem.Decode(d, v.UnsafePointer())
			m.SetMapIndex(k.Elem(), v.Elem())
		}
		reflect.NewAt(t, p).Elem().Set(m)
	}
	return Codec{Encode: encode, Decode: decode}, err
}

type pair struct {
	key, elem unsafe.Pointer
	order     []byte
}

// sortedPairs orders a map by its encoded keys, so that equal maps encode alike.
func sortedPairs(m reflect.Value, key *Codec, depth int) []pair {
	pairs := make([]pair, 0, m.Len())
	for entry := m.MapRange(); entry.Next(); {
		k, v := reflect.New(m.Type().Key()), reflect.New(m.Type().Elem())
		k.Elem().SetIterKey(entry)
		v.Elem().SetIterValue(entry)
		order := Encoder{Inline: math.MaxInt, depth: depth}
		key.Encode(&order, k.UnsafePointer())
		pairs = append(pairs, pair{k.UnsafePointer(), v.UnsafePointer(), order.Head})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return bytes.Compare(a.order, b.order) })
	return pairs
}
