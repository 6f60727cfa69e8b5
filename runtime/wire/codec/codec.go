// Package codec turns Go values into a head of bytes and a list of arrays, and back.
//
// A general encoder would copy every slice into its output. This one lifts large pointer-free
// slices out untouched, so that they can stay where they were made. All ranks run one binary,
// so the head holds no field names or types, and numbers keep their layout in memory.
package codec

import (
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"unsafe"
)

// Codec encodes and decodes the values of one type, given their address.
type Codec struct {
	Encode func(*Encoder, unsafe.Pointer)
	Decode func(*Decoder, unsafe.Pointer)
	Type   reflect.Type
	Elem   *Codec // of a slice
	Plain  bool   // the head is exactly the value's memory
}

// Encoder collects an encoding. After an error its contents mean nothing.
type Encoder struct {
	Head   []byte
	Arrays [][]byte // these alias the encoded value
	Inline int      // pointer-free slices up to this many bytes go in Head
	Hook   any      // for the codecs of special types
	Err    error
	depth  int
}

// Reset begins another encoding in the same memory.
func (e *Encoder) Reset(inline int, hook any) {
	e.Head, e.Arrays, e.Inline, e.Hook, e.Err, e.depth = e.Head[:0], e.Arrays[:0], inline, hook, nil, 0
}

// Decoder consumes an encoding. It trusts its input, and panics on one of another type.
type Decoder struct {
	Head   []byte
	Arrays [][]byte // decoded slices alias these; a nil one decodes as a nil slice
	Hook   any
	read   int
}

// maxDepth limits the nesting of pointers, slices and maps, which also catches a value that contains itself.
const maxDepth = 10000

var errTooDeep = fmt.Errorf("the value is nested more than %d deep, or contains itself", maxDepth)

func (e *Encoder) descend() bool {
	if e.depth++; e.depth > maxDepth {
		e.Err = errTooDeep
	}
	return e.Err == nil
}

// Uint appends a number.
func (e *Encoder) Uint(n uint64) { e.Head = binary.AppendUvarint(e.Head, n) }

// Word appends a number that is usually large.
func (e *Encoder) Word(n uint64) { e.Head = binary.LittleEndian.AppendUint64(e.Head, n) }

// Word reads what Encoder.Word wrote.
func (d *Decoder) Word() uint64 { return binary.LittleEndian.Uint64(d.take(8)) }

// Uint reads a number.
func (d *Decoder) Uint() uint64 {
	if d.read < len(d.Head) && d.Head[d.read] < 0x80 { // most numbers are one byte
		d.read++
		return uint64(d.Head[d.read-1])
	}
	n, size := binary.Uvarint(d.Head[d.read:])
	d.read += size
	return n
}

// Bytes appends a length and that many bytes.
func (e *Encoder) Bytes(data []byte) {
	e.Uint(uint64(len(data)))
	e.Head = append(e.Head, data...)
}

// Bytes reads what Encoder.Bytes wrote. The result aliases the head.
func (d *Decoder) Bytes() []byte { return d.take(int(d.Uint())) }

func (d *Decoder) take(n int) []byte {
	d.read += n
	return d.Head[d.read-n : d.read : d.read]
}

// Rest returns the part of the head that has not been read.
func (d *Decoder) Rest() []byte { return d.Head[d.read:] }

// Compile builds the codec of a type. special may supply the codec of any type met, or return nil.
// Unexported fields travel too; a field tagged `promise:"-"` stays behind.
func Compile(t reflect.Type, special func(reflect.Type) *Codec) (*Codec, error) {
	whole, _, err := CompileWithParts(t, special)
	return whole, err
}

// CompileWithParts is [Compile], and also returns the codecs that it has built for the types within, for special to supply again.
func CompileWithParts(t reflect.Type, special func(reflect.Type) *Codec) (whole *Codec, parts map[reflect.Type]*Codec, err error) {
	c := compiler{special: special, known: map[reflect.Type]*Codec{}}
	whole, err = c.compile(t)
	return whole, c.known, err
}

type compiler struct {
	special func(reflect.Type) *Codec
	known   map[reflect.Type]*Codec
}

func (c *compiler) compile(t reflect.Type) (*Codec, error) {
	if known, ok := c.known[t]; ok {
		return known, nil
	}
	if special := c.special(t); special != nil {
		return special, nil
	}
	result := &Codec{}
	c.known[t] = result // before its parts, which may refer back to it
	built, err := c.build(t)
	*result = built
	result.Type = t
	return result, err
}

type binaryValue interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func hasMarshaler(t reflect.Type) bool {
	marshaler := reflect.TypeFor[binaryValue]()
	return t.Implements(marshaler) || reflect.PointerTo(t).Implements(marshaler)
}

// marshalsItself leaves out a struct that may only have inherited the methods, which would drop its other fields.
func marshalsItself(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.Anonymous && hasMarshaler(field.Type) {
				return false
			}
		}
	}
	return reflect.PointerTo(t).Implements(reflect.TypeFor[binaryValue]())
}

func (c *compiler) build(t reflect.Type) (Codec, error) {
	switch kind := t.Kind(); {
	case dense(t):
		return memoryCodec(int(t.Size())), nil
	case marshalsItself(t):
		return marshalerCodec(t), nil
	case kind == reflect.String:
		return stringCodec, nil
	case kind == reflect.Struct:
		return c.structCodec(t)
	case kind == reflect.Array:
		return c.arrayCodec(t)
	case kind == reflect.Slice:
		return c.sliceCodec(t)
	case kind == reflect.Pointer:
		return c.pointerCodec(t)
	case kind == reflect.Map:
		return c.mapCodec(t)
	}
	return Codec{}, errors.New("a " + t.String() + " cannot travel between ranks")
}

// PointerFree reports whether values of t are just their bytes.
func PointerFree(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return PointerFree(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if skipped(field) || !PointerFree(field.Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
	}
}

// dense is PointerFree without padding, whose bytes would make equal values encode differently.
func dense(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return dense(t.Elem())
	case reflect.Struct:
		var size uintptr
		for field := range t.Fields() {
			if skipped(field) || !dense(field.Type) {
				return false
			}
			size += field.Type.Size()
		}
		return size == t.Size()
	default:
		return PointerFree(t)
	}
}

func skipped(field reflect.StructField) bool { return field.Tag.Get("promise") == "-" }
