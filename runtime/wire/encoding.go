package wire

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// A program is sent once, so it takes the general codec. The rest is per task, and written out.
var programCodec = func() *codec.Codec {
	c, err := codec.Compile(reflect.TypeFor[*Program](), func(reflect.Type) *codec.Codec { return nil })
	if err != nil {
		panic(err)
	}
	return c
}()

// Append adds the encoding of m to a packet.
func Append(packet []byte, m *Message) []byte {
	e := codec.Encoder{Head: packet}
	e.Uint(uint64(m.Kind))
	e.Uint(uint64(m.ID))
	if m.Kind == Drop {
		return e.Head
	}
	e.Uint(uint64(m.Epoch))
	e.Uint(uint64(m.Action))
	e.Uint(uint64(uint32(m.Count)))
	e.Uint(uint64(uint32(m.Peer)))
	e.Uint(uint64(m.Graph))
	e.Uint(uint64(m.Previous))
	e.Uint(uint64(m.Nanos))
	e.Bytes(m.Data)
	e.Uint(uint64(len(m.Inputs)))
	for i := range m.Inputs {
		appendInput(&e, &m.Inputs[i])
	}
	e.Uint(uint64(len(m.Values)))
	for i := range m.Values {
		appendValue(&e, &m.Values[i])
	}
	if m.Kind == Install {
		return appendProgram(e.Head, m.Program)
	}
	return e.Head
}

// Next decodes the first message of a packet into m, which then aliases it, and returns the rest.
func Next(packet []byte, m *Message) []byte {
	d := codec.Decoder{Head: packet}
	*m = Message{Kind: Kind(d.Uint()), ID: ID(d.Uint())}
	if m.Kind == Drop {
		return d.Head
	}
	m.Epoch = uint32(d.Uint())
	m.Action = Action(d.Uint())
	m.Count = int32(d.Uint())
	m.Peer = int32(d.Uint())
	m.Graph = ID(d.Uint())
	m.Previous = ID(d.Uint())
	m.Nanos = int64(d.Uint())
	m.Data = d.Bytes()
	if n := d.Uint(); n > 0 {
		m.Inputs = make([]Input, n)
		for i := range m.Inputs {
			readInput(&d, &m.Inputs[i])
		}
	}
	if n := d.Uint(); n > 0 {
		m.Values = make([]Value, n)
		for i := range m.Values {
			readValue(&d, &m.Values[i])
		}
	}
	if m.Kind == Install {
		m.Program, d.Head = readProgram(d.Head)
	}
	return d.Head
}

func appendProgram(packet []byte, program *Program) []byte {
	e := codec.Encoder{Head: packet, Inline: math.MaxInt}
	programCodec.Encode(&e, unsafe.Pointer(&program))
	return e.Head
}

func readProgram(packet []byte) (program *Program, rest []byte) {
	d := codec.Decoder{Head: packet}
	programCodec.Decode(&d, unsafe.Pointer(&program))
	return program, d.Head
}

func appendInput(e *codec.Encoder, in *Input) {
	e.Uint(uint64(in.ID))
	e.Uint(uint64(in.Role)<<2 | uint64(in.Form))
	if in.Form != Stored {
		e.Uint(uint64(uint32(in.Count)))
		appendValue(e, &in.Value)
	}
}

func readInput(d *codec.Decoder, in *Input) {
	in.ID = ID(d.Uint())
	both := d.Uint()
	in.Role, in.Form = Role(both>>2), Form(both&3)
	if in.Form != Stored {
		in.Count = int32(d.Uint())
		readValue(d, &in.Value)
	}
}

// A value starts with 0 for a failure, and otherwise with one more than its number of arrays.
func appendValue(e *codec.Encoder, v *Value) {
	if f := v.Failure; f != nil {
		e.Uint(0)
		e.Bytes([]byte(f.Text))
		e.Uint(uint64(f.Causes))
		e.Uint(uint64(f.Action))
		e.Uint(uint64(f.Rank))
		return
	}
	e.Uint(uint64(len(v.Arrays) + 1))
	e.Bytes(v.Head)
	for i := range v.Arrays {
		a, t := &v.Arrays[i], &v.Arrays[i].Ticket
		for _, n := range [...]int64{a.Size, int64(t.Way), int64(t.Loan), int64(t.Arena), t.Segment, t.SegmentSize, t.Offset} {
			e.Uint(uint64(n))
		}
	}
}

func readValue(d *codec.Decoder, v *Value) {
	start := d.Uint()
	if start == 0 {
		v.Failure = &Failure{Text: string(d.Bytes()), Causes: Cause(d.Uint()), Action: Action(d.Uint()), Rank: int32(d.Uint())}
		return
	}
	// A value may be kept for long, and must not keep its whole packet.
	v.Head = append([]byte(nil), d.Bytes()...)
	if start > 1 {
		v.Arrays = make([]Array, start-1)
	}
	for i := range v.Arrays {
		a, t := &v.Arrays[i], &v.Arrays[i].Ticket
		a.Size, t.Way, t.Loan, t.Arena = int64(d.Uint()), Way(d.Uint()), ID(d.Uint()), int32(d.Uint())
		t.Segment, t.SegmentSize, t.Offset = int64(d.Uint()), int64(d.Uint()), int64(d.Uint())
	}
}
