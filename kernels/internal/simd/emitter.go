// Package simd helps the kernels' generators to write a loop once, for both AVX2
// And AVX-512. It is not linked into oriel.
package simd

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"regexp"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// WideBytes is the size of an AVX-512 vector.
const WideBytes = 64

// Emitter is a function being written.
type Emitter struct {
	Wide   bool // AVX-512
	Double bool // lanes are 64 bits wide, and otherwise 32
	labels int
}

// Begin starts a function, whose name gets the instruction set's as a suffix.
func Begin(name string, wide bool, signature string) Emitter {
	suffix := map[bool]string{false: "AVX2", true: "AVX512"}[wide]
	asm.TEXT(name+suffix, asm.NOSPLIT, signature)
	return Emitter{Wide: wide}
}

// Argument loads an argument of 64 bits.
func Argument(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func (f *Emitter) End() {
	asm.VZEROUPPER()
	asm.RET()
}

// At addresses a struct's field by its name in go_asm.h, or by a sum of such names.
func At(base reg.Register, name string) op.Mem {
	return op.Mem{Base: base, Symbol: op.Symbol{Name: name}}
}

// In addresses a field of the struct at m.
func In(m op.Mem, name string) op.Mem {
	m.Symbol.Name += "+" + name
	return m
}

func (f *Emitter) Label(name string) op.LabelRef {
	f.labels++
	return op.LabelRef(fmt.Sprint(name, f.labels))
}

// Mark puts a label here.
func Mark(l op.LabelRef) { asm.Label(string(l)) }

// Either emits both arms of a choice by the flags: the first if they are not zero.
func (f *Emitter) Either(name string, then, otherwise func()) {
	other, done := f.Label("not"+name), f.Label("end"+name)
	if otherwise == nil {
		other = done
	}
	asm.JZ(other)
	then()
	if otherwise != nil {
		asm.JMP(done)
		Mark(other)
		otherwise()
	}
	Mark(done)
}

var tables = map[string]op.Mem{}

// Table returns read-only data that repeats some words to fill any vector.
func Table(name string, words ...uint32) op.Mem {
	if _, made := tables[name]; !made {
		tables[name] = asm.GLOBL(name, asm.RODATA|asm.NOPTR)
		for i := 0; i < WideBytes/4; i += 2 {
			asm.DATA(4*i, op.U64(uint64(words[i%len(words)])|uint64(words[(i+1)%len(words)])<<32))
		}
	}
	return tables[name]
}

// Integer returns a constant in every 32-bit lane.
func Integer(x uint32) op.Mem { return Table(fmt.Sprintf("all%08x", x), x) }

// Float returns a constant in every 32-bit lane.
func Float(x float32) op.Mem { return Integer(math.Float32bits(x)) }

// Long returns a constant in every 64-bit lane.
func Long(x uint64) op.Mem { return Table(fmt.Sprintf("long%016x", x), uint32(x), uint32(x>>32)) }

// Double returns a constant in every 64-bit lane.
func Double(x float64) op.Mem { return Long(math.Float64bits(x)) }

// Floats is Table for float32 values.
func Floats(name string, values ...float32) op.Mem {
	var words []uint32
	for _, v := range values {
		words = append(words, math.Float32bits(v))
	}
	return Table(name, words...)
}

// Pointer loads the 64 bits at m.
func Pointer(m op.Mem) reg.Register {
	r := asm.GP64()
	asm.MOVQ(m, r)
	return r
}

// Generate writes the file that the last argument of the command names, checks it,
// and adds the header that avo has no way to include.
func Generate() error {
	asm.Generate()
	path := os.Args[len(os.Args)-1]
	code, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The register allocator reaches for the upper sixteen without a word, and
	// the result would pass every test on a processor with AVX-512.
	needsAVX512 := regexp.MustCompile(`.*(\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b|AVX512).*`)
	for _, function := range bytes.Split(code, []byte("\n// func ")) {
		name, _, _ := bytes.Cut(function, []byte("("))
		if line := needsAVX512.Find(function); line != nil && bytes.HasSuffix(name, []byte("AVX2")) {
			return fmt.Errorf("%s needs AVX-512: %s", name, line)
		}
	}
	return os.WriteFile(path, bytes.Replace(code, []byte("#include"), []byte("#include \"go_asm.h\"\n#include"), 1), 0o644)
}
