package volume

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
	length := atMost(k+1, r.to) - atLeast(k, r.from)
	if !(length > 0) {
		return sample{}
	}
	var at place
	f.locate(&at, r, k+0.5)
	value := f.Values[at.offset]
	if !f.CellData {
		value = f.interpolate(&at)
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
		x := clamp(fma(steps, r.step[i], r.start[i]), a.Min, a.Max)
		cell := int32(x)
		frac := x - float32(cell)
		if a.Ruler.Knots != nil {
			cell = a.Ruler.find(x)
			frac = atMost((x-a.Ruler.Knots[cell])*a.Gain[cell], belowOne)
		}
		at.cell[i], at.frac[i] = cell, frac
		at.offset += int(cell) * a.Stride
	}
}

// corners loads a cell's point values: bit k of the index is the side along axis k.
func (f *Field) corners(c *[8]float32, offset int) {
	x, y, z := f.Axes[0].Stride, f.Axes[1].Stride, f.Axes[2].Stride
	v := f.Values[offset:]
	c[0], c[1], c[2], c[3] = v[0], v[x], v[y], v[y+x]
	c[4], c[5], c[6], c[7] = v[z], v[z+x], v[z+y], v[z+y+x]
	if f.Huge {
		for i := range c {
			c[i] = tame(c[i])
		}
	}
}

func (f *Field) interpolate(at *place) float32 {
	var c [8]float32
	f.corners(&c, at.offset)
	x, y := at.frac[0], at.frac[1]
	lower := lerp(lerp(c[0], c[1], x), lerp(c[2], c[3], x), y)
	upper := lerp(lerp(c[4], c[5], x), lerp(c[6], c[7], x), y)
	return lerp(lower, upper, at.frac[2])
}

func (t *Table) classify(value float32) sample {
	x := clamp(value, t.Ruler.Bins.Min, t.Ruler.Bins.Max)
	i := t.Ruler.find(x)
	segment, past := &t.Segments[i], x-t.Ruler.Knots[i]
	s := sample{density: fma(segment[0].Slope, past, segment[0].Base)}
	if t.Palette == nil {
		for c := range s.color {
			s.color[c] = fma(segment[1+c].Slope, past, segment[1+c].Base)
		}
		return s
	}
	entry := t.Palette[t.PaletteBins.index(clamp(value, t.PaletteBins.Min, t.PaletteBins.Max))]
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
		largest = atLeast(abs(gradient[i]), largest)
	}
	var along, square float32
	for i, g := range gradient {
		g /= largest // or its square could leave the range of a float32
		along, square = fma(g, r.step[i]*f.Axes[i].Heading, along), fma(g, g, square)
	}
	return fma(atMost(abs(along)/sqrt(square), 1), 1-ambient, ambient)
}

// cellSlope is the central difference of cell data along an axis.
func (f *Field) cellSlope(at *place, axis int) float32 {
	a, cell := &f.Axes[axis], at.cell[axis]
	before := f.Values[at.offset+int(max(cell-1, a.CellMin)-cell)*a.Stride]
	after := f.Values[at.offset+int(min(cell+1, a.CellMax)-cell)*a.Stride]
	return (tame(after) - tame(before)) * a.Gain[cell]
}

// pointSlope blends the slopes along an axis of a place's cell and of the
// nearer neighbour, which makes it continuous from cell to cell.
func (f *Field) pointSlope(at *place, axis int) float32 {
	a, lean := &f.Axes[axis], at.frac[axis]-0.5
	neighbour := min(at.cell[axis]+1, a.CellMax)
	if lean < 0 {
		neighbour = max(at.cell[axis]-1, a.CellMin)
	}
	return lerp(f.slopeIn(at.cell[axis], at, axis), f.slopeIn(neighbour, at, axis), abs(lean))
}

// slopeIn is the trilinear slope along an axis, in a cell in line with a place.
func (f *Field) slopeIn(cell int32, at *place, axis int) float32 {
	a := &f.Axes[axis]
	var c [8]float32
	f.corners(&c, at.offset+int(cell-at.cell[axis])*a.Stride)
	u, v := (axis+1)%3, (axis+2)%3
	rise := func(corner int) float32 { return c[corner|1<<axis] - c[corner] }
	slope := lerp(lerp(rise(0), rise(1<<u), at.frac[u]), lerp(rise(1<<v), rise(1<<u|1<<v), at.frac[u]), at.frac[v])
	if a.Gain != nil {
		slope *= a.Gain[cell]
	}
	return slope
}
