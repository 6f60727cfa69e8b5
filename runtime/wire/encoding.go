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

// A message starts with its kind, a bit for each group of fields that it uses, and its id.
const (
	hasTask = 1 << iota
	hasRoute
	hasGraph
	hasNanos
	hasInputs
	hasValues
)

func bit(flag byte, set bool) byte {
	if set {
		return flag
	}
	return 0
}

// Append adds the encoding of m to a packet.
func Append(packet []byte, m *Message) []byte {
	has := bit(hasTask, m.Action != 0 || m.Count != 0 || len(m.Data) > 0) | bit(hasRoute, m.Epoch != 0 || m.Peer != 0) |
		bit(hasGraph, m.Graph != 0) | bit(hasNanos, m.Nanos != 0) | bit(hasInputs, len(m.Inputs) > 0) | bit(hasValues, len(m.Values) > 0)
	e := codec.Encoder{Head: append(packet, byte(m.Kind), has)}
	e.Word(uint64(m.ID))
	if has&hasTask != 0 {
		e.Word(uint64(m.Action)<<32 | uint64(uint32(m.Count)))
		e.Bytes(m.Data)
	}
	if has&hasRoute != 0 {
		e.Word(uint64(m.Epoch)<<32 | uint64(uint32(m.Peer)))
	}
	if has&hasGraph != 0 {
		e.Word(uint64(m.Graph))
		e.Word(uint64(m.Previous))
	}
	if has&hasNanos != 0 {
		e.Uint(uint64(m.Nanos))
	}
	if has&hasInputs != 0 {
		e.Uint(uint64(len(m.Inputs)))
		for i := range m.Inputs {
			appendInput(&e, &m.Inputs[i])
		}
	}
	if has&hasValues != 0 {
		e.Uint(uint64(len(m.Values)))
		for i := range m.Values {
			if f := m.Values[i].Failure; f != nil && i > 0 && f == m.Values[i-1].Failure {
				e.Uint(sameFailure)
			} else {
				appendValue(&e, &m.Values[i])
			}
		}
	}
	if m.Kind == Install {
		return appendProgram(e.Head, m.Program)
	}
	return e.Head
}

// Next decodes the first message of a packet into m, and returns the rest. m.Data aliases the packet,
// and m.Inputs and m.Values reuse their old memory, so whoever keeps those slices must copy them.
func Next(packet []byte, m *Message) []byte {
	has, d := packet[1], codec.Decoder{Head: packet[2:]}
	inputs, values := m.Inputs[:0], m.Values[:0]
	*m = Message{}
	m.Kind, m.ID, m.Inputs, m.Values = Kind(packet[0]), ID(d.Word()), inputs, values
	if has&hasTask != 0 {
		both := d.Word()
		m.Action, m.Count, m.Data = Action(both>>32), int32(both), d.Bytes()
	}
	if has&hasRoute != 0 {
		both := d.Word()
		m.Epoch, m.Peer = uint32(both>>32), int32(both)
	}
	if has&hasGraph != 0 {
		m.Graph, m.Previous = ID(d.Word()), ID(d.Word())
	}
	if has&hasNanos != 0 {
		m.Nanos = int64(d.Uint())
	}
	if has&hasInputs != 0 {
		for i := range d.Uint() {
			m.Inputs = append(m.Inputs, Input{})
			readInput(&d, &m.Inputs[i])
		}
	}
	if has&hasValues != 0 {
		for i := range d.Uint() {
			m.Values = append(m.Values, Value{})
			if readValue(&d, &m.Values[i]) == sameFailure {
				m.Values[i] = m.Values[i-1]
			}
		}
	}
	rest := d.Rest()
	if m.Kind == Install {
		m.Program, rest = readProgram(rest)
	}
	return rest
}

func appendProgram(packet []byte, program *Program) []byte {
	e := codec.Encoder{Head: packet, Inline: math.MaxInt}
	programCodec.Encode(&e, unsafe.Pointer(&program))
	return e.Head
}

func readProgram(packet []byte) (program *Program, rest []byte) {
	d := codec.Decoder{Head: packet}
	programCodec.Decode(&d, unsafe.Pointer(&program))
	return program, d.Rest()
}

func appendInput(e *codec.Encoder, in *Input) {
	e.Word(uint64(in.ID))
	e.Uint(uint64(in.Role)<<2 | uint64(in.Form))
	if in.Form != Stored {
		e.Uint(uint64(uint32(in.Count)))
		appendValue(e, &in.Value)
	}
}

func readInput(d *codec.Decoder, in *Input) {
	in.ID = ID(d.Word())
	both := d.Uint()
	in.Role, in.Form = Role(both>>2), Form(both&3)
	if in.Form != Stored {
		in.Count = int32(d.Uint())
		readValue(d, &in.Value)
	}
}

// A value starts with one of these, or with noArrays plus its number of arrays.
const (
	newFailure  = iota
	sameFailure // as the value before, since all parts of a task fail alike
	noArrays
)

func appendValue(e *codec.Encoder, v *Value) {
	if f := v.Failure; f != nil {
		e.Uint(newFailure)
		e.Bytes([]byte(f.Text))
		e.Uint(uint64(f.Causes))
		e.Uint(uint64(f.Action))
		e.Uint(uint64(f.Rank))
		return
	}
	e.Uint(uint64(noArrays + len(v.Arrays)))
	e.Bytes(v.Head)
	for i := range v.Arrays {
		a, t := &v.Arrays[i], &v.Arrays[i].Ticket
		for _, n := range [...]int64{a.Size, int64(t.Way), int64(t.Departure), int64(t.Loan), int64(t.Arena), t.Segment, t.SegmentSize, t.Offset} {
			e.Uint(uint64(n))
		}
	}
}

func readValue(d *codec.Decoder, v *Value) (start uint64) {
	if start = d.Uint(); start == newFailure {
		v.Failure = &Failure{Text: string(d.Bytes()), Causes: Cause(d.Uint()), Action: Action(d.Uint()), Rank: int32(d.Uint())}
	}
	if start < noArrays {
		return start
	}
	// A value may be kept for long, and must not keep its whole packet.
	v.Head = CloneHead(d.Bytes())
	if start > noArrays {
		v.Arrays = make([]Array, start-noArrays)
	}
	for i := range v.Arrays {
		a, t := &v.Arrays[i], &v.Arrays[i].Ticket
		a.Size, t.Way, t.Departure, t.Loan, t.Arena = int64(d.Uint()), Way(d.Uint()), Departure(d.Uint()), ID(d.Uint()), int32(d.Uint())
		t.Segment, t.SegmentSize, t.Offset = int64(d.Uint()), int64(d.Uint()), int64(d.Uint())
	}
	return start
}

// CloneHead copies a few bytes faster than bytes.Clone, which rounds the capacity up.
func CloneHead(head []byte) []byte {
	clone := make([]byte, len(head))
	copy(clone, head)
	return clone
}
