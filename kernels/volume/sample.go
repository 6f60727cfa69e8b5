package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

// A shaded sample keeps the ambient part of its colour however it faces.
const ambient = 0.3

// sample is what one step of a ray holds.
type sample struct {
	density float32 // how many times the step halves the light
	color   [3]float32
}

// place is a position as a cell and the fractions of the way across it.
type place struct {
	offset int // of the cell's first value
	cell   [3]int32
	frac   [3]float32
}

// sample returns step k of a ray.
func (f *Field) sample(r *ray, k float32) sample {
	length := f32.AtMost(k+1, r.to) - f32.AtLeast(k, r.from)
	if !(length > 0) {
		return sample{}
	}
	var at place
	f.locate(&at, r, k+0.5)
	if len(f.Hidden) > 0 && f.Hidden[at.offset] != 0 {
		return sample{}
	}
	value := f.decoder.At(at.offset)
	if !f.CellData {
		value = lerp(f.face(&at, 2, 0), f.face(&at, 2, 1), at.frac[2])
	}
	if value != value {
		return sample{}
	}
	s := f.Table.classify(value)
	s.density *= length
	if f.Shade && s.density > 0 {
		light := f.light(&at, r)
		for i := range s.color {
			s.color[i] *= light
		}
	}
	return s
}

func (f *Field) locate(at *place, r *ray, steps float32) {
	at.offset = f.Origin
	for i := range f.Axes {
		a := &f.Axes[i]
		x := f32.Clamp(fma(steps, r.step[i], r.start[i]), a.Min, a.Max)
		cell := int32(x)
		frac := x - float32(cell)
		if a.Ruler.Knots != nil {
			cell = a.Ruler.find(x)
			frac = f32.AtMost((x-a.Ruler.Knots[cell])*a.Gain[cell], belowOne)
		}
		at.cell[i], at.frac[i] = cell, frac
		at.offset += int(cell) * a.Stride
	}
}

func (t *Table) classify(value float32) sample {
	x := f32.Clamp(value, t.Ruler.Bins.Min, t.Ruler.Bins.Max)
	i := t.Ruler.find(x)
	segment, past := &t.Segments[i], x-t.Ruler.Knots[i]
	if t.Log {
		past = log2(x / t.Ruler.Knots[i])
	}
	s := sample{density: f32.AtLeast(fma(segment[0].Slope, past, segment[0].Base), 0)}
	if t.Palette == nil {
		for c := range s.color {
			s.color[c] = fma(segment[1+c].Slope, past, segment[1+c].Base)
		}
		return s
	}
	entry := t.Palette[t.PaletteBins.index(f32.Clamp(value, t.PaletteBins.Min, t.PaletteBins.Max))]
	for c := range s.color {
		s.color[c] = float32(entry>>(c*paletteBits)&paletteMax) * (1.0 / paletteMax)
	}
	return s
}

// light returns the brightness of a place lit from the eye, from either side.
// Where the gradient is zero or touches NaN, it is 1.
func (f *Field) light(at *place, r *ray) float32 {
	var gradient [3]float32
	var largest float32
	for i := range gradient {
		if f.CellData {
			gradient[i] = f.cellSlope(at, i) * f.Axes[i].Aspect
		} else {
			gradient[i] = f.pointSlope(at, i) * f.Axes[i].Aspect
		}
		largest = f32.AtLeast(f32.Abs(gradient[i]), largest)
	}
	// About 1/largest, which keeps the squares within the range of a float32.
	scale := math.Float32frombits(math.Float32bits(0x1p127) - math.Float32bits(largest)&math.Float32bits(infinity))
	var along, square float32
	for i, g := range gradient {
		g *= scale
		along, square = fma(g, r.step[i]*f.Axes[i].Heading, along), fma(g, g, square)
	}
	return fma(f32.AtMost(f32.Abs(along)/sqrt(square), 1), 1-ambient, ambient)
}

// cellSlope is the central difference of cell data along an axis.
func (f *Field) cellSlope(at *place, axis int) float32 {
	a, cell := &f.Axes[axis], at.cell[axis]
	before := f.decoder.At(at.offset + int(max(cell-1, a.CellMin)-cell)*a.Stride)
	after := f.decoder.At(at.offset + int(min(cell+1, a.CellMax)-cell)*a.Stride)
	return (tame(after) - tame(before)) * a.Gain[cell]
}

// pointSlope blends the slopes along an axis of a place's cell and of the
// nearer neighbour, which makes it continuous from cell to cell.
func (f *Field) pointSlope(at *place, axis int) float32 {
	a, cell, lean := &f.Axes[axis], at.cell[axis], at.frac[axis]-0.5
	lower, upper := f.face(at, axis, 0), f.face(at, axis, 1)
	slope := (upper - lower) * a.gain(cell)
	switch {
	case lean < 0 && cell > a.CellMin:
		return lerp(slope, (lower-f.face(at, axis, -1))*a.gain(cell-1), -lean)
	case lean >= 0 && cell < a.CellMax:
		return lerp(slope, (f.face(at, axis, 2)-upper)*a.gain(cell+1), lean)
	}
	return slope
}

// face interpolates a plane of points across an axis, in line with a place.
// Plane 0 is the lower face of its cell.
func (f *Field) face(at *place, axis, plane int) float32 {
	u, v := [3]int{1, 0, 0}[axis], [3]int{2, 2, 1}[axis]
	values, first, du, dv := &f.decoder, at.offset+plane*f.Axes[axis].Stride, f.Axes[u].Stride, f.Axes[v].Stride
	a, b, c, d := values.At(first), values.At(first+du), values.At(first+dv), values.At(first+dv+du)
	if f.Huge {
		a, b, c, d = tame(a), tame(b), tame(c), tame(d)
	}
	return lerp(lerp(a, b, at.frac[u]), lerp(c, d, at.frac[u]), at.frac[v])
}

func (a *Axis) gain(cell int32) float32 {
	if a.Gain == nil {
		return 1
	}
	return a.Gain[cell]
}
