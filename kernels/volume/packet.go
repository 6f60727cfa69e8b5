package volume

import (
	"math"
	"math/bits"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

const (
	// packetSide is the edge of the square of pixels whose rays march together.
	packetSide = 4
	// runLength is how many steps each stage takes before the next one has
	// them. Their data stays in the first-level cache.
	runLength = 32
)

// lanes holds one number for each ray of a packet, row by row.
type lanes [packetSide * packetSide]float32

// step is one step of a packet's rays, as the stages fill it in.
//
//nolint:unused // the assembly uses the fields
type step struct {
	offset  [16]int32 // from the packet's base
	cell    [3][16]int32
	frac    [3]lanes
	faces   [3][2]lanes  // the cell's, as in Field.face, if shaded
	outer   [3][16]int32 // the offsets of the faces beyond them
	density lanes        // before classify, the value
	color   [3]lanes
}

// packet is the state of sixteen rays in one field. It holds no pointers and
// has its vectors first, which keeps them aligned.
//
//nolint:unused // the assembly uses the fields
type packet struct {
	steps              [runLength]step
	windows            [4][runLength]uint32
	scratch            [32]lanes
	far                lanes
	start, step        [3]lanes // as in ray
	from, to           lanes
	wholeFrom, wholeTo lanes // the same, before sheets cut the rays
	level, clear       lanes // as in glow
	color              [3]lanes
	pixels             [2][packetSide][2]kernels.Pixel // the left half, then the right

	corners     [4]float32 // x and y of the first pixel, then of the last, as in Fan
	first, last float32    // the least from and the greatest to
	// No ray is below the line of lowStart and lowStep along any axis, and for
	// the first compact steps all are within one window of it.
	lowStart, lowStep [3]float32
	compact           float32

	k     float32 // the run's first step
	count int     // its length
	base  int     // the place in Values that its offsets count from
	ahead int     // from a value that it reads to one that the next tile will
	bias  int32   // the field's Origin, counted from base, in its low 32 bits
	open  bool    // some ray is not opaque yet
}

// stages are one back end's loops over a packet. The generator, in gen, says what each does.
type stages struct {
	aim                             func(f *Field, r *Rays, p *packet)
	locate, fetchPoints, fetchCells func(f *Field, p *packet)
	fetchWindows                    func(f *Field, p *packet) // may be nil
	hide, classify, paint           func(f *Field, p *packet)
	shadePoints, shadeCells         func(f *Field, p *packet)
	mix                             func(p, other *packet)
	blend, finish                   func(p *packet)
}

// vectorField is what only the vector back ends need of a field.
type vectorField struct {
	// columns holds a small table's knots, then each channel's bases and
	// slopes. Up to four segments repeat, to fill each 128 bits.
	columns     [9]lanes
	levels      int // of a binary search through its segments
	rectilinear bool
	// windowReach is how far apart samples may be and still share a window. It
	// is 0 if the field cannot be read by windows.
	windowReach float32
	lastWindow  [3]float32 // the last cell at which one fits in the block

	values *byte // where Values begin
	size   int   // of a value, in bytes
	half   bool  // the values are float16
	long   bool  // offsets into them may need more than 32 bits
	// mask keeps the right bits of an integer that was extended as though it were signed.
	mask [16]uint32
}

func (v *vectorField) describe(values kernels.Samples) {
	encoding := values.Encoding()
	v.values, v.size = &values.Bytes[0], values.Type.Size()
	v.half, v.long = encoding == kernels.Float16, values.Len() > math.MaxInt32
	for lane := range v.mask {
		if v.mask[lane] = math.MaxUint32; encoding == kernels.Uint8 || encoding == kernels.Uint16 {
			v.mask[lane] = 1<<(8*v.size) - 1
		}
	}
}

func newVectorField(f *Field) vectorField {
	v := vectorField{levels: max(bits.Len(uint(len(f.Table.Segments)-1)), 1), windowReach: 2}
	v.describe(f.Values)
	for lane := range fewSegments {
		i := lane
		if v.levels <= 2 {
			i %= 4
		}
		v.columns[0][lane] = infinity
		if i < len(f.Table.Segments) {
			v.columns[0][lane] = f.Table.Ruler.Knots[i]
			for c, line := range f.Table.Segments[i] {
				v.columns[1+2*c][lane], v.columns[2+2*c][lane] = line.Base, line.Slope
			}
		}
	}
	for i := range f.Axes {
		a := &f.Axes[i]
		v.rectilinear = v.rectilinear || a.Ruler.Knots != nil
		v.windowReach, v.lastWindow[i] = min(v.windowReach, 2-a.slop()), float32(a.CellMax-2)
		if f.CellData || f.Shade || f.Huge || len(f.Hidden) > 0 || v.rectilinear || a.CellMax-a.CellMin < 2 {
			v.windowReach = 0
		}
	}
	return v
}

// drawPacket is drawPlain for at most a packet of pixels.
func (w *worker) drawPacket(r kernels.Rect, spans []span) {
	lead, reach := w.packets[0], w.aimPackets(r)
	lead.open = true
	var done bool
	if w.veils.All != nil && reach.from < reach.to {
		done = w.marchVeiled(r, reach, spans)
	} else {
		done = w.marchPacket(reach, spans)
	}
	if !done {
		w.drawPlain(r, spans)
		return
	}
	w.stages.finish(lead)
	for y := range r.Height() {
		row := w.dst.Row(r.Y0+y, r.X0, r.X1)
		if len(row) == packetSide {
			*(*[2]kernels.Pixel)(row), *(*[2]kernels.Pixel)(row[2:]) = lead.pixels[0][y], lead.pixels[1][y]
			continue
		}
		for x := range row {
			row[x] = lead.pixels[x/2][y][x%2]
		}
	}
}

// marchPacket takes those steps of some spans that are within reach. It gives up if their offsets do not fit in 32 bits.
func (w *worker) marchPacket(reach span, spans []span) (done bool) {
	lead := w.packets[0]
	for _, s := range spans {
		for k, end := max(s.from, reach.from), min(s.to, reach.to); k < end && lead.open; k += runLength {
			for i, f := range w.fields {
				p := w.packets[i]
				p.k, p.count = float32(k), int(min(end-k, runLength))
				if !p.rebase(f) {
					return false
				}
				if w.stages.sample(f, p); i > 0 {
					w.stages.mix(lead, p)
				}
			}
			w.stages.blend(lead)
		}
	}
	return true
}

// pixelOf returns the pixel of r that a lane draws. Spare lanes repeat those at its edges.
func pixelOf(r kernels.Rect, lane int) (x, y int) {
	return min(r.X0+lane%packetSide, r.X1-1), min(r.Y0+lane/packetSide, r.Y1-1)
}

// aimPackets sets up each field's rays for r, and returns the steps that any takes.
func (w *worker) aimPackets(r kernels.Rect) span {
	first, last := infinity, float32(0)
	for i, f := range w.fields {
		p, rays := w.packets[i], &w.rays[i]
		p.corners[0], p.corners[1] = rays.halfPixels(r.X0, r.Y0)
		p.corners[2], p.corners[3] = rays.halfPixels(r.X1-1, r.Y1-1)
		if p.far = unlimited; w.far.Z != nil {
			for lane := range p.far {
				p.far[lane] = w.farAt(pixelOf(r, lane))
			}
		}
		p.first, p.last = first, last
		w.stages.aim(f, rays, p)
		first, last = p.first, p.last
	}
	return stepsBetween(first, last)
}

func stepsBetween(first, last float32) span {
	return span{int32(f32.AtMost(first, maxSteps+2)), int32(ceil(f32.AtMost(last, maxSteps+2)))}
}

var unlimited = func() (far lanes) {
	for i := range far {
		far[i] = infinity
	}
	return far
}()

// lookAhead returns about how far apart in f.Values the samples of two tiles
// are, side by side. Fetching that far ahead hides the wait for memory, which
// the processor cannot foresee along slanting rays.
func lookAhead(f *Field, rays *Rays, whole span) (distance int) {
	for i, fan := range rays.Fans {
		perPixel := 2 * (fan.StartX + fan.StepX*float32(whole.to)/2)
		distance += int(f32.Clamp(tileSize*perPixel, -maxCells, maxCells)) * f.Axes[i].Stride
	}
	return distance
}

// rebase chooses the base of a run's offsets, and reports whether they all fit
// in 32 bits.
func (p *packet) rebase(f *Field) bool {
	if !f.vector.long {
		p.base, p.bias = 0, int32(f.Origin)
		return true
	}
	z := &f.Axes[2]
	lo, hi := z.Max, z.Min
	for lane, start := range p.start[2] {
		for _, steps := range [2]float32{p.k + 0.5, p.k + float32(p.count) - 0.5} {
			x := f32.Clamp(fma(steps, p.step[2][lane], start), z.Min, z.Max)
			lo, hi = f32.AtMost(x, lo), f32.AtLeast(x, hi)
		}
	}
	const spare = 3 // slabs that windows and gradients reach into, on either side
	p.base = int(z.cell(lo)-z.CellMin) * z.Stride
	p.bias = int32(f.Origin - p.base)
	return z.Stride > 0 && int(z.cell(hi)-z.cell(lo)+spare+1)*z.Stride <= math.MaxInt32
}

// sample is Field.sample for a run.
func (s *stages) sample(f *Field, p *packet) {
	switch {
	case s.fetchWindows != nil && p.k+float32(p.count) <= p.compact:
		s.fetchWindows(f, p)
	case f.CellData:
		s.locate(f, p)
		s.fetchCells(f, p)
	default:
		s.locate(f, p)
		s.fetchPoints(f, p)
	}
	if len(f.Hidden) > 0 {
		s.hide(f, p)
	}
	if s.classify(f, p); f.Table.Palette != nil {
		s.paint(f, p)
	}
	switch {
	case f.Shade && f.CellData:
		s.shadeCells(f, p)
	case f.Shade:
		s.shadePoints(f, p)
	}
}
