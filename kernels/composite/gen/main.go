// Command gen writes the AVX2 and AVX-512 compositing loops. Each takes a count
// of pixels that is a positive multiple of 16, and computes what its namesake
// in loops.go does.
package main

import (
	"strings"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set.
type isa struct {
	name  string
	bytes int // in a vector
	vec   func() reg.VecVirtual
}

func (s isa) hasMasks() bool { return s.bytes == 64 }

func main() {
	for _, s := range []isa{{"AVX2", 32, asm.YMM}, {"AVX512", 64, asm.ZMM}} {
		s.over()
		s.nearest()
		s.nearer()
		s.cover()
		s.narrow()
	}
	asm.Generate()
}

// loop walks arrays of pixels a vector at a time.
type loop struct {
	isa
	index reg.Register
}

func (s isa) function(name, parameters string, results ...string) loop {
	asm.TEXT(name+s.name, asm.NOSPLIT, "func("+parameters+", n int) ("+strings.Join(results, ", ")+")")
	asm.Pragma("noescape")
	index := asm.GP64()
	asm.XORQ(index, index)
	return loop{s, index}
}

// array returns the current element of the array that a parameter points to.
func (l loop) array(parameter string, elementBytes uint8) op.Mem {
	return op.Mem{Base: asm.Load(asm.Param(parameter), asm.GP64()), Index: l.index, Scale: elementBytes}
}

// run ends the function with the loop. Its results, if any, are what the body leaves in some registers.
func (l loop) run(pixelsPerPass int, body func(), results ...reg.Register) {
	n := asm.Load(asm.Param("n"), asm.GP64())
	asm.Label("pass")
	body()
	asm.ADDQ(op.Imm(uint64(pixelsPerPass)), l.index)
	asm.CMPQ(l.index, n)
	asm.JB(op.LabelRef("pass"))
	for i, result := range results {
		asm.Store(result, asm.ReturnIndex(i))
	}
	asm.VZEROUPPER()
	asm.RET()
}

// prefetch asks early for what lies ahead in a partial picture. Those come from
// memory, on small pages, at whose edges the processor's own prefetching stops.
func prefetch(next op.Mem) { asm.PREFETCHT1(next.Offset(4096)) }

func (s isa) move(from, to op.Op) { asm.VMOVUPS(from, to) }

func (s isa) load(from op.Mem) reg.VecVirtual {
	v := s.vec()
	s.move(from, v)
	return v
}

// constant returns a vector that repeats the given quadwords.
func (s isa) constant(name string, quadwords ...uint64) reg.VecVirtual {
	data := asm.GLOBL(name+s.name, asm.RODATA|asm.NOPTR)
	for i := range s.bytes / 8 {
		asm.DATA(8*i, op.U64(quadwords[i%len(quadwords)]))
	}
	return s.load(data)
}

func (s isa) over() {
	l := s.function("over", "dst, front *uint16")
	dst, front := l.array("dst", 8), l.array("front", 8)
	spreadAlpha := s.constant("spreadAlpha", 0x0706070607060706, 0x0f0e0f0e0f0e0f0e)
	l.run(16, func() {
		prefetch(front)
		prefetch(front.Offset(64))
		for at := 0; at < 16*8; at += s.bytes {
			f, b := s.load(front.Offset(at)), s.load(dst.Offset(at))
			alpha, hidden, carry := s.vec(), s.vec(), s.vec()
			asm.VPSHUFB(spreadAlpha, f, alpha)
			asm.VPMULHUW(alpha, b, hidden)
			asm.VPMULLW(alpha, b, carry)
			asm.VPSRLW(op.Imm(15), carry, carry)
			asm.VPSUBW(hidden, b, b)
			asm.VPSUBW(carry, b, b)
			asm.VPADDUSW(f, b, b)
			s.move(b, dst.Offset(at))
		}
	})
}

// The planes of a depth image.
const (
	depth = iota
	color
	id
)

func (s isa) nearest() {
	l := s.function("nearest", "depth *float32, color, id *uint32, srcDepth *float32, srcColor, srcID *uint32")
	dst := [3]op.Mem{l.array("depth", 4), l.array("color", 4), l.array("id", 4)}
	src := [3]op.Mem{l.array("srcDepth", 4), l.array("srcColor", 4), l.array("srcID", 4)}
	l.run(s.bytes/4, func() {
		var a, b [3]reg.VecVirtual
		for plane := range dst {
			prefetch(src[plane])
			a[plane], b[plane] = s.load(dst[plane]), s.load(src[plane])
		}
		aLayer, bLayer := s.vec(), s.vec()
		asm.VPSRLD(op.Imm(24), a[color], aLayer)
		asm.VPSRLD(op.Imm(24), b[color], bLayer)
		if s.hasMasks() {
			chooseByMask(a, b, aLayer, bLayer)
		} else {
			chooseByVector(a, b, aLayer, bLayer)
		}
		for plane := range dst {
			s.move(a[plane], dst[plane])
		}
	})
}

// Predicates of VCMPPS and VPCMPUD. The last operand before the result is the left side.
var equal, less = op.Imm(0), op.Imm(1)

// chooseByMask replaces the lanes of a where b wins.
func chooseByMask(a, b [3]reg.VecVirtual, aLayer, bLayer reg.VecVirtual) {
	wins, lower := asm.K(), asm.K()
	asm.VPCMPUD(less, a[color], b[color], wins)
	asm.VPCMPUD(equal, a[id], b[id], wins, wins)
	asm.VPCMPUD(less, a[id], b[id], lower)
	asm.KORW(lower, wins, wins)
	asm.VPCMPUD(equal, aLayer, bLayer, wins, wins)
	asm.VPCMPUD(less, aLayer, bLayer, lower)
	asm.KORW(lower, wins, wins)
	asm.VCMPPS(equal, a[depth], b[depth], wins, wins)
	asm.VCMPPS(less, a[depth], b[depth], lower)
	asm.KORW(lower, wins, wins)
	for plane := range a {
		asm.VBLENDMPS(b[plane], a[plane], wins, a[plane])
	}
}

// chooseByVector is chooseByMask for AVX2, which compares only signed integers.
func chooseByVector(a, b [3]reg.VecVirtual, aLayer, bLayer reg.VecVirtual) {
	wins, test := asm.YMM(), asm.YMM()
	asm.VPCMPGTD(b[color], a[color], wins) // counts only where the layers, and so the signs, are equal
	asm.VPCMPEQD(a[id], b[id], test)
	asm.VPAND(test, wins, wins)
	asm.VPMINUD(a[id], b[id], test)
	asm.VPCMPEQD(a[id], test, test)
	asm.VPANDN(test, wins, wins) // now where b loses
	asm.VPCMPEQD(aLayer, bLayer, test)
	asm.VPANDN(test, wins, wins)
	asm.VPCMPGTD(bLayer, aLayer, test)
	asm.VPOR(test, wins, wins)
	asm.VCMPPS(equal, a[depth], b[depth], test)
	asm.VPAND(test, wins, wins)
	asm.VCMPPS(less, a[depth], b[depth], test)
	asm.VPOR(test, wins, wins)
	for plane := range a {
		asm.VBLENDVPS(wins, b[plane], a[plane], a[plane])
	}
}

// infinity is the depth of a blank pixel.
const infinity = 0x7f800000

func (s isa) nearer() {
	l := s.function("nearer", "depth *float32, color *uint32, srcDepth *float32, srcColor *uint32", "ties uint32")
	depths, colors := l.array("depth", 4), l.array("color", 4)
	srcDepths, srcColors := l.array("srcDepth", 4), l.array("srcColor", 4)
	blank, ties := s.constant("blanks", infinity<<32|infinity), asm.GP32()
	asm.XORL(ties, ties)
	l.run(s.bytes/4, func() {
		prefetch(srcDepths)
		prefetch(srcColors)
		old, z, c, tied := s.load(depths), s.load(srcDepths), s.load(colors), asm.GP32()
		if s.hasMasks() {
			wins, level := asm.K(), asm.K()
			asm.VCMPPS(less, blank, z, level)
			asm.VCMPPS(equal, old, z, level, level)
			asm.KMOVW(level, tied)
			asm.VCMPPS(less, old, z, wins)
			asm.VBLENDMPS(srcColors, c, wins, c)
		} else {
			test, level := s.vec(), s.vec()
			asm.VCMPPS(less, blank, z, level)
			asm.VCMPPS(equal, old, z, test)
			asm.VANDPS(test, level, level)
			asm.VMOVMSKPS(level, tied)
			asm.VCMPPS(less, old, z, test)
			asm.VBLENDVPS(test, srcColors, c, c)
		}
		asm.ORL(tied, ties)
		asm.VMINPS(old, z, z)
		s.move(z, depths)
		s.move(c, colors)
	}, ties)
}

func (s isa) cover() {
	l := s.function("cover", "dst *uint16, depth *float32, color *uint32")
	dst, depths, colors := l.array("dst", 8), l.array("depth", 4), l.array("color", 4)
	blank, fullAlpha := s.constant("blank", infinity), s.constant("fullAlpha", 0xffff<<48)
	bothBytes := s.constant("bothBytes", 0x0101010101010101)
	l.run(s.bytes/8, func() {
		pixels, z := s.vec(), s.vec()
		asm.VPMOVZXBW(colors, pixels)
		asm.VPMULLW(bothBytes, pixels, pixels)
		asm.VPMOVZXDQ(depths, z)
		if s.hasMasks() {
			isBlank := asm.K()
			asm.VPORQ(fullAlpha, pixels, pixels)
			asm.VPCMPEQQ(blank, z, isBlank)
			asm.VPBLENDMQ(dst, pixels, isBlank, pixels)
		} else {
			asm.VPOR(fullAlpha, pixels, pixels)
			asm.VPCMPEQQ(blank, z, z)
			asm.VBLENDVPD(z, dst, pixels, pixels)
		}
		s.move(pixels, dst)
	})
}

func (s isa) narrow() {
	l := s.function("narrow", "dst *byte, src *uint16")
	dst, src := l.array("dst", 4), l.array("src", 8)
	half := s.constant("half", 0x0080008000800080)
	round := func(from op.Mem) reg.VecVirtual {
		t, high := s.vec(), s.vec()
		asm.VPADDUSW(from, half, t)
		asm.VPSRLW(op.Imm(8), t, high)
		asm.VPSUBW(high, t, t)
		asm.VPSRLW(op.Imm(8), t, t)
		return t
	}
	// Packing interleaves its two operands' 128-bit lanes; a permutation undoes that.
	var order reg.VecVirtual
	if s.hasMasks() {
		order = s.constant("laneOrder", 0, 2, 4, 6, 1, 3, 5, 7)
	}
	l.run(s.bytes/4, func() {
		packed := round(src)
		asm.VPACKUSWB(round(src.Offset(s.bytes)), packed, packed)
		if s.hasMasks() {
			asm.VPERMQ(packed, order, packed)
		} else {
			asm.VPERMQ(op.Imm(0b11_01_10_00), packed, packed)
		}
		s.move(packed, dst)
	})
}
