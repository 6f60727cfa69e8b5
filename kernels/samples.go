package kernels

import (
	"github.com/x448/float16"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Samples is an array of values in the type in which they were stored. The
// kernels turn each into a float32 as they read it, which is exact.
type Samples struct {
	Type  dataset.Type // one that the kernels take
	Bytes []byte       // in the processor's byte order; no kernel reads past their end
}

// Sample is the Go types of the samples that the kernels take.
type Sample interface {
	float32 | uint8 | int8 | uint16 | int16 | float16.Float16
}

// Encoding is a type of sample as a small number, for loops to switch on.
type Encoding uint8

// The encodings, in the order of SampleTypes.
const (
	Float32 Encoding = iota
	Uint8
	Int8
	Uint16
	Int16
	Float16
)

// SampleTypes lists the types that the kernels take as they are.
func SampleTypes() []dataset.Type {
	return []dataset.Type{dataset.Float32, dataset.Uint8, dataset.Int8, dataset.Uint16, dataset.Int16, dataset.Float16}
}

func encodingOf(t dataset.Type) (e Encoding, taken bool) {
	switch t {
	case dataset.Float32:
		return Float32, true
	case dataset.Uint8:
		return Uint8, true
	case dataset.Int8:
		return Int8, true
	case dataset.Uint16:
		return Uint16, true
	case dataset.Int16:
		return Int16, true
	case dataset.Float16:
		return Float16, true
	}
	return 0, false
}

// Takes reports whether the kernels take a type as it is. Any other must first be rounded to float32.
func Takes(t dataset.Type) bool {
	_, taken := encodingOf(t)
	return taken
}

// SamplesOf wraps some values without copying them.
func SamplesOf[T Sample](values []T) Samples {
	s := Samples{Bytes: slicex.View[byte](values)}
	switch any(values).(type) {
	case []float32:
		s.Type = dataset.Float32
	case []uint8:
		s.Type = dataset.Uint8
	case []int8:
		s.Type = dataset.Int8
	case []uint16:
		s.Type = dataset.Uint16
	case []int16:
		s.Type = dataset.Int16
	case []float16.Float16:
		s.Type = dataset.Float16
	}
	return s
}

// SamplesAs returns a copy of some values in another type, whose range must hold them. An integer type drops their fractions.
func SamplesAs(t dataset.Type, values []float32) Samples {
	s := Samples{t, make([]byte, len(values)*t.Size())}
	s.store(0, values)
	return s
}

// Len returns the number of samples.
func (s Samples) Len() int { return len(s.Bytes) / max(s.Type.Size(), 1) }

// Encoding returns the samples' type as a number.
func (s Samples) Encoding() Encoding {
	e, _ := encodingOf(s.Type)
	return e
}

// At returns sample i. A loop over many is quicker with Floats or a Decoder.
func (s Samples) At(i int) float32 {
	d := s.Decoder()
	return d.At(i)
}

// Float32s returns all the samples in place, if they are float32.
func (s Samples) Float32s() (values []float32, ok bool) {
	if s.Type != dataset.Float32 {
		return nil, false
	}
	return slicex.View[float32](s.Bytes), true
}

// Floats returns n samples, which the caller must not change. Float32 samples
// are returned in place. Others are written to scratch, or to new memory if its
// capacity is less than n.
func (s Samples) Floats(from, n int, scratch []float32) []float32 {
	d := s.Decoder()
	return d.Floats(from, n, scratch)
}

// store overwrites the samples from a place on, as SamplesAs would.
func (s Samples) store(from int, values []float32) {
	switch s.Encoding() {
	case Float32:
		copy(slicex.View[float32](s.Bytes)[from:], values)
	case Uint8, Int8:
		truncate(s.Bytes[from:], values)
	case Uint16, Int16:
		truncate(slicex.View[uint16](s.Bytes)[from:], values)
	case Float16:
		halves := slicex.View[float16.Float16](s.Bytes)[from:]
		for i, v := range values {
			halves[i] = float16.Fromfloat32(v)
		}
	}
}

// truncate keeps the low bits of each whole part, which is right for a signed type too.
func truncate[T uint8 | uint16](dst []T, values []float32) {
	for i, v := range values {
		dst[i] = T(int32(v))
	}
}

// Decoder reads samples without looking up their type each time.
type Decoder struct {
	floats   []float32 // empty unless the samples are float32
	bytes    []byte
	size     int // of a sample, in bytes
	encoding Encoding
}

// Decoder returns a decoder that shares the samples' memory.
func (s Samples) Decoder() Decoder {
	if floats, ok := s.Float32s(); ok {
		return Decoder{floats: floats}
	}
	return Decoder{bytes: s.Bytes, size: s.Type.Size(), encoding: s.Encoding()}
}

// At returns sample i. For float32 the check of the type is also that of the
// bounds, so this costs no more than indexing a slice.
func (d *Decoder) At(i int) float32 {
	if uint(i) < uint(len(d.floats)) {
		return d.floats[i]
	}
	return d.widen(i)
}

// Floats is [Samples.Floats].
func (d *Decoder) Floats(from, n int, scratch []float32) []float32 {
	if d.encoding == Float32 {
		return d.floats[from : from+n]
	}
	return d.widenRun(from, n, scratch)
}

func (d *Decoder) widenRun(from, n int, scratch []float32) []float32 {
	if cap(scratch) < n {
		scratch = make([]float32, n)
	}
	scratch = scratch[:n]
	for i := widenMost(scratch, d.bytes[from*d.size:(from+n)*d.size:len(d.bytes)], d.encoding); i < n; i++ {
		scratch[i] = d.widen(from + i)
	}
	return scratch
}

func (d *Decoder) widen(i int) float32 {
	switch d.encoding {
	case Uint8:
		return float32(d.bytes[i])
	case Int8:
		return float32(int8(d.bytes[i]))
	case Uint16:
		return float32(slicex.View[uint16](d.bytes)[i])
	case Int16:
		return float32(slicex.View[int16](d.bytes)[i])
	case Float16:
		return slicex.View[float16.Float16](d.bytes)[i].Float32()
	}
	return d.floats[i]
}

// InPlace returns all the samples if they are float32, and otherwise none.
func (d *Decoder) InPlace() []float32 { return d.floats }
