// Command gen writes the AVX2 and AVX-512 stages of the opaque layers. Whatever
// reaches a pixel is worked out as the plain Go code does it, with the same
// operations in the same order, and none fused. The assembler fills in the
// places of struct fields, from go_asm.h.
package main

import (
	"log"

	"github.com/oriel-hpc/oriel/kernels/internal/simd"
)

func main() {
	for _, wide := range []bool{false, true} {
		hides(wide)
		prefetch(wide)
		expand(wide)
		lookUp(wide)
		light(wide)
		projectSpheres(wide)
		hitSpheres(wide)
		projectTubes(wide)
		hitTubes(wide)
		projectTriangles(wide)
		hitTriangles(wide)
		sweepTriangle(wide)
		shadeTriangles(wide)
		projectCells(wide)
		passCells(wide)
		touchCells(wide)
		shareCells(wide)
		levelWindow(wide)
		fitCubics(wide)
		findRoots(wide)
		shadeCells(wide)
		locatePoints(wide)
		placePoints(wide)
		interpolate(wide)
		hitPlane(wide)
		ownPlane(wide)
	}
	if err := simd.Generate(); err != nil {
		log.Fatal(err)
	}
}
