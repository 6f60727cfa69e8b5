package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

// The methods here are the twins of those in vec.go and canvas.go.

// triple is a vec in each lane.
type triple [3]op.Op

func byAxis(part func(axis int) op.Op) triple { return triple{part(0), part(1), part(2)} }

// view returns a field of the canvas in every lane.
func (f *function) view(name string) vec { return f.uniform("canvas+canvas_" + name) }

// viewPart is view for a part of a vec.
func (f *function) viewPart(name string, axis int) vec {
	return f.view(fmt.Sprintf("%s+%d", name, 8*axis))
}

// sumOf adds a term for each axis, in order.
func (f *function) sumOf(term func(axis int) vec) vec { return f.Add(f.Add(term(0), term(1)), term(2)) }

func (f *function) dot(a, b triple) vec {
	return f.sumOf(func(i int) vec { return f.Mul(a[i], b[i]) })
}

// along returns the dot product with a vec of the canvas.
func (f *function) along(a triple, name string) vec {
	return f.sumOf(func(i int) vec { return f.Mul(f.viewPart(name, i), a[i]) })
}

func (f *function) cross(a, b triple) triple {
	return byAxis(func(i int) op.Op {
		j, k := (i+1)%3, (i+2)%3
		return f.Sub(f.Mul(a[j], b[k]), f.Mul(a[k], b[j]))
	})
}

func (f *function) turn(d triple) triple {
	return triple{f.along(d, "right"), f.along(d, "up"), f.along(d, "forward")}
}

// seen returns a place from the eye, along right, up and forward.
func (f *function) seen(p triple) triple {
	return f.turn(byAxis(func(i int) op.Op { return f.Sub(p[i], f.viewPart("eye", i)) }))
}

// inPerspective returns x, or 0 in an orthographic view.
func (f *function) inPerspective(x op.Op) vec { return f.And(f.uniform("perspective"), x) }

// divisor returns what places at a depth are divided by in the picture: the depth, or 1 in an orthographic view.
func (f *function) divisor(depth op.Op) vec {
	return f.Or(f.inPerspective(depth), f.uniform("orthographic"))
}

func (f *function) inverse(x op.Op) vec { return f.Div(simd.Double(1), x) }

func (f *function) negative(x op.Op) simd.Mask { return f.Compare(x, simd.Less, simd.Double(0)) }

// wholeBits is the float64 whose last bit is worth 1, so that adding it leaves a whole number in the low bits.
const wholeBits = 0x1p52

// byteOf returns the nth byte of each lane as a number.
func (f *function) byteOf(v vec, n uint64) vec {
	if n > 0 {
		v = f.ShiftRight(v, 8*n)
	}
	return f.Sub(f.Or(f.And(v, simd.Long(0xff)), simd.Double(wholeBits)), simd.Double(wholeBits))
}

// offsets returns canvas.u and canvas.v of fragments.
func (f *function) offsets(fragments vec) (u, v vec) {
	pixel := f.view("pixel")
	return f.Mul(f.Sub(f.byteOf(fragments, 0), f.uniform("middleX")), pixel), f.Mul(f.Sub(f.uniform("middleY"), f.byteOf(fragments, 1)), pixel)
}

// ray returns one axis of a ray.
func (f *function) ray(u, v op.Op, axis int) (origin, dir vec) {
	const nudge = 1e-100
	across := f.Add(f.Mul(f.viewPart("right", axis), u), f.Mul(f.viewPart("up", axis), v))
	turned := f.inPerspective(across)
	return f.Binary(asm.VXORPS, across, turned), f.Add(f.Add(f.viewPart("forward", axis), turned), simd.Double(nudge))
}

// facing stores the light's cosine for the current fragments.
func (f *function) facing(normal triple) {
	u, v := f.offsets(f.Load(f.column("fragments")))
	away := f.negative(f.sumOf(func(axis int) vec {
		_, dir := f.ray(u, v, axis)
		return f.Mul(dir, normal[axis])
	}))
	cos := f.Div(f.along(normal, "light"), f.Sqrt(f.dot(normal, normal)))
	f.store(f.Choose(f.Compare(cos, simd.Ordered, cos), f.Choose(away, f.Negate(cos), cos), simd.Double(1)), "cosines")
}

// pixels is a rectangle in each lane, from the tile's corner.
type pixels struct{ x, y, width, height vec }

func (f *function) around(u, v, du, dv op.Op) (r pixels) {
	const doubt = 1e-3
	side := func(move func(a, b op.Op) vec, middle string, at, reach op.Op, lo, hi string) (first, length vec) {
		perPixel, from, to := f.view("perPixel"), f.view(lo), f.view(hi)
		centre := move(f.Add(f.view(middle), simd.Double(1)), f.Mul(perPixel, at))
		half := f.Add(f.Mul(perPixel, reach), simd.Double(doubt))
		within := func(x vec) vec { return f.Round(f.Clamp(x, from, to), simd.Down) }
		first = within(f.Sub(centre, half))
		return f.Sub(first, from), f.Sub(within(f.Add(centre, half)), first)
	}
	r.x, r.width = side(f.Add, "middleX", u, du, "x0", "x1")
	r.y, r.height = side(f.Sub, "middleY", v, dv, "y0", "y1")
	return r
}

// projection collects what a stage finds of the batch's shapes.
type projection struct {
	*function
	count, others reg.Register
}

// project emits body for the batch's shapes.
func (f *function) project(body func(projection)) {
	p := projection{f, zeroed(), zeroed()}
	f.eachVector("shapeCount", func() { body(p) })
	asm.MOVQ(p.count, f.field("footprintCount"))
	asm.MOVQ(p.others, f.field("others"))
	f.End()
}

// numbers returns the current shapes' places in the batch.
func (p projection) numbers() vec { return p.Binary(asm.VPADDQ, p.spread(p.index), laneNumbers()) }

// list appends the footprints that a mask picks, unless they are empty.
func (p projection) list(mask simd.Mask, r pixels, shapes vec, near op.Op) {
	mask = p.Both(mask, p.Compare(p.AtMost(r.width, r.height), simd.Greater, simd.Double(0)))
	packed := p.Add(r.x, simd.Double(wholeBits))
	for _, part := range []struct {
		value vec
		place float64
	}{{r.y, 1 << 8}, {r.width, 1 << 32}, {r.height, 1 << 40}} {
		asm.VFMADD231PD(simd.Double(part.place), part.value, packed)
	}
	p.keep(mask, p.count, entry{"footprints", p.Or(packed, p.ShiftLeft(shapes, 16))}, entry{"nears", near})
}

// leave leaves the shapes that a mask picks to the Go code.
func (p projection) leave(mask simd.Mask) {
	bits := p.Bits(mask)
	asm.SHLXQ(p.index, bits, bits)
	asm.ORQ(bits, p.others)
}
