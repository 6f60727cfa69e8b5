// Command gen writes the marcher's AVX2 and AVX-512 stages. Each does for a
// packet of sixteen rays what the plain Go code does for one, with the same
// operations in the same order. The assembler fills in the places of struct
// fields, from go_asm.h.
package main

import (
	"log"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

func main() {
	for _, wide := range []bool{false, true} {
		aim(wide)
		locate(wide)
		fetchPoints(wide)
		fetchCells(wide)
		hide(wide)
		classify(wide)
		paint(wide)
		shadePoints(wide)
		shadeCells(wide)
		mix(wide)
		blend(wide)
		finish(wide)
		scan(wide)
	}
	fetchWindows()
	if err := simd.Generate(); err != nil {
		log.Fatal(err)
	}
}
