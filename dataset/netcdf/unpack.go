package netcdf

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/bulk"
)

// packing says what a variable's stored numbers stand for.
type packing struct {
	stored        dataset.Type
	scale, offset float64
	// Numbers outside least to greatest are missing, and so are the marks.
	least, greatest float64
	marks           []float64
	// result is the type of the values.
	result dataset.Type
}

// defaultFills has what the library stores for values that were never written. By convention, bytes have none.
var defaultFills = map[dataset.Type]float64{
	dataset.Int16: -32767, dataset.Uint16: 65535, dataset.Int32: -2147483647, dataset.Uint32: 4294967295,
	dataset.Float32: 9.9692099683868690e+36, dataset.Float64: 9.9692099683868690e+36,
}

func isFloat(t dataset.Type) bool { return t == dataset.Float32 || t == dataset.Float64 }

func packingOf(v *nc.Variable) packing {
	p := packing{stored: v.Type, scale: 1, least: math.Inf(-1), greatest: math.Inf(1)}
	if strings.EqualFold(v.Text("_Unsigned"), "true") && strings.HasPrefix(string(v.Type), "int") {
		p.stored = "u" + v.Type
	}
	if scale, ok := v.Number("scale_factor"); ok {
		p.scale = scale
	}
	p.offset, _ = v.Number("add_offset")
	p.marks = slices.Concat(p.numbers(v, "_FillValue"), p.numbers(v, "missing_value"))
	p.readValidRange(v)

	switch narrow := p.stored.Size() <= 2 || p.stored == dataset.Float32; {
	case p.isScaled() && (v.Attributes["scale_factor"].Type == dataset.Float64 || v.Attributes["add_offset"].Type == dataset.Float64):
		p.result = dataset.Float64
	case !p.isScaled() && !p.hasRange() && len(p.marks) == 0:
		p.result = p.stored
	case narrow:
		p.result = dataset.Float32
	default:
		p.result = dataset.Float64
	}
	if fill, ok := defaultFills[p.stored]; ok && isFloat(p.result) && len(v.Attributes["_FillValue"].Numbers) == 0 {
		p.marks = append(p.marks, fill)
	}
	return p
}

func (p *packing) isScaled() bool { return p.scale != 1 || p.offset != 0 }
func (p *packing) hasRange() bool { return !math.IsInf(p.least, 0) || !math.IsInf(p.greatest, 0) }

// numbers returns an attribute as the stored type has it.
func (p *packing) numbers(v *nc.Variable, name string) []float64 {
	numbers := slices.Clone(v.Attributes[name].Numbers)
	for i, n := range numbers {
		if p.stored != v.Type && n < 0 {
			numbers[i] += math.Ldexp(1, 8*p.stored.Size())
		} else if p.stored == dataset.Float32 {
			numbers[i] = float64(float32(n))
		}
	}
	return numbers
}

func (p *packing) readValidRange(v *nc.Variable) {
	limits := [2]float64{math.Inf(-1), math.Inf(1)}
	for end, name := range []string{"valid_min", "valid_max"} {
		at := 0
		if len(v.Attributes["valid_range"].Numbers) == 2 {
			name, at = "valid_range", end
		}
		if numbers := p.numbers(v, name); len(numbers) > at {
			limits[end] = numbers[at]
		}
		// The limits should be packed. Many files give them unpacked, which shows in their type, and to rounding they
		// may then hide values that are valid.
		if p.isScaled() && !isFloat(v.Type) && isFloat(v.Attributes[name].Type) {
			return
		}
	}
	if limits[0] < limits[1] { // some models start with the two exchanged, and never set them
		p.least, p.greatest = limits[0], limits[1]
	}
}

// unpack returns what the stored values of a variable stand for, with NaN where they are missing.
func unpack(v *nc.Variable, stored dataset.Column) dataset.Column {
	p := packingOf(v)
	switch stored.Type = p.stored; {
	case !isFloat(p.result):
		return stored
	case p.result == p.stored && !p.isScaled() && !p.hasRange() && len(p.marks) <= 2:
		return masked(stored, p.marks)
	case p.result == dataset.Float32:
		return unpackAs[float32](&p, stored)
	}
	return unpackAs[float64](&p, stored)
}

func unpackAs[T float32 | float64](p *packing, stored dataset.Column) dataset.Column {
	size, nan, scale, offset := p.result.Size(), T(math.NaN()), T(p.scale), T(p.offset)
	least, greatest, marks := T(p.least), T(p.greatest), make([]T, len(p.marks))
	for i, mark := range p.marks {
		marks[i] = T(mark)
	}
	c := columns.Through(stored, func(from io.ReaderAt, dst []byte, at int64) (int, error) {
		var buffer scratch.Buffer
		defer buffer.Release()
		values := columns.Numbers[T](dst)
		raw := scratch.Borrow[byte](&buffer, len(values)*stored.Type.Size())
		if err := columns.ReadFull(from, raw, at/int64(size)*int64(stored.Type.Size())); err != nil {
			return 0, err
		}
		dataset.Decode(values, raw, stored)
		for pair := range slices.Chunk(marks, 2) {
			bulk.Blank(values, pair[0], pair[len(pair)-1])
		}
		for i, v := range values {
			if v < least || v > greatest {
				v = nan
			}
			values[i] = T(v*scale) + offset //nolint:unconvert // It forbids a fused operation, which only some machines have.
		}
		return len(dst), nil
	})
	c.Type, c.BigEndian = p.result, false
	return c
}

// masked is unpack for floats that have at most two marks, as nearly all have. It needs no arithmetic, nor a copy.
func masked(stored dataset.Column, marks []float64) dataset.Column {
	first, last := marks[0], marks[len(marks)-1]
	if math.IsNaN(first) && math.IsNaN(last) {
		return stored
	}
	c := columns.Through(stored, func(from io.ReaderAt, dst []byte, at int64) (int, error) {
		if err := columns.ReadFull(from, dst, at); err != nil {
			return 0, err
		}
		if stored.BigEndian {
			bulk.SwapBytes(dst, stored.Type.Size())
		}
		if stored.Type == dataset.Float32 {
			bulk.Blank(columns.Numbers[float32](dst), float32(first), float32(last))
		} else {
			bulk.Blank(columns.Numbers[float64](dst), first, last)
		}
		return len(dst), nil
	})
	c.BigEndian = false
	return c
}
