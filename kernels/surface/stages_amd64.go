package surface

import "github.com/oriel-hpc/oriel/kernels"

//go:generate go run ./gen -out stages_amd64.s

var vectorStages = map[kernels.Backend]*stages{
	kernels.AVX2: {
		hides:            hidesAVX2,
		prefetch:         prefetchAVX2,
		expand:           expandAVX2,
		lookUp:           lookUpAVX2,
		light:            lightAVX2,
		projectSpheres:   projectSpheresAVX2,
		hitSpheres:       hitSpheresAVX2,
		projectTubes:     projectTubesAVX2,
		hitTubes:         hitTubesAVX2,
		projectTriangles: projectTrianglesAVX2,
		hitTriangles:     hitTrianglesAVX2,
		sweepTriangle:    sweepTriangleAVX2,
		shadeTriangles:   shadeTrianglesAVX2,
		projectCells:     projectCellsAVX2,
		passCells:        passCellsAVX2,
		touchCells:       touchCellsAVX2,
		shareCells:       shareCellsAVX2,
		levelWindow:      levelWindowAVX2,
		fitCubics:        fitCubicsAVX2,
		findRoots:        findRootsAVX2,
		shadeCells:       shadeCellsAVX2,
		locatePoints:     locatePointsAVX2,
		placePoints:      placePointsAVX2,
		interpolate:      interpolateAVX2,
		hitPlane:         hitPlaneAVX2,
		ownPlane:         ownPlaneAVX2,
	},
	kernels.AVX512: {
		hides:            hidesAVX512,
		prefetch:         prefetchAVX512,
		expand:           expandAVX512,
		lookUp:           lookUpAVX512,
		light:            lightAVX512,
		projectSpheres:   projectSpheresAVX512,
		hitSpheres:       hitSpheresAVX512,
		projectTubes:     projectTubesAVX512,
		hitTubes:         hitTubesAVX512,
		projectTriangles: projectTrianglesAVX512,
		hitTriangles:     hitTrianglesAVX512,
		sweepTriangle:    sweepTriangleAVX512,
		shadeTriangles:   shadeTrianglesAVX512,
		projectCells:     projectCellsAVX512,
		passCells:        passCellsAVX512,
		touchCells:       touchCellsAVX512,
		shareCells:       shareCellsAVX512,
		levelWindow:      levelWindowAVX512,
		fitCubics:        fitCubicsAVX512,
		findRoots:        findRootsAVX512,
		shadeCells:       shadeCellsAVX512,
		locatePoints:     locatePointsAVX512,
		placePoints:      placePointsAVX512,
		interpolate:      interpolateAVX512,
		hitPlane:         hitPlaneAVX512,
		ownPlane:         ownPlaneAVX512,
	},
}

func hidesAVX2(first *float32, width, height int, depth float32) bool
func prefetchAVX2(first *byte, bytes int)
func expandAVX2(b *batch)
func lookUpAVX2(b *batch)
func lightAVX2(b *batch)
func projectSpheresAVX2(b *batch)
func hitSpheresAVX2(b *batch)
func projectTubesAVX2(b *batch)
func hitTubesAVX2(b *batch)
func projectTrianglesAVX2(b *batch)
func hitTrianglesAVX2(b *batch)
func sweepTriangleAVX2(b *batch)
func shadeTrianglesAVX2(b *batch)
func projectCellsAVX2(b *batch)
func passCellsAVX2(b *batch)
func touchCellsAVX2(b *batch)
func shareCellsAVX2(b *batch)
func levelWindowAVX2(b *batch)
func fitCubicsAVX2(b *batch)
func findRootsAVX2(b *batch)
func shadeCellsAVX2(b *batch)
func locatePointsAVX2(b *batch)
func placePointsAVX2(b *batch)
func interpolateAVX2(b *batch)
func hitPlaneAVX2(b *batch)
func ownPlaneAVX2(b *batch)

func hidesAVX512(first *float32, width, height int, depth float32) bool
func prefetchAVX512(first *byte, bytes int)
func expandAVX512(b *batch)
func lookUpAVX512(b *batch)
func lightAVX512(b *batch)
func projectSpheresAVX512(b *batch)
func hitSpheresAVX512(b *batch)
func projectTubesAVX512(b *batch)
func hitTubesAVX512(b *batch)
func projectTrianglesAVX512(b *batch)
func hitTrianglesAVX512(b *batch)
func sweepTriangleAVX512(b *batch)
func shadeTrianglesAVX512(b *batch)
func projectCellsAVX512(b *batch)
func passCellsAVX512(b *batch)
func touchCellsAVX512(b *batch)
func shareCellsAVX512(b *batch)
func levelWindowAVX512(b *batch)
func fitCubicsAVX512(b *batch)
func findRootsAVX512(b *batch)
func shadeCellsAVX512(b *batch)
func locatePointsAVX512(b *batch)
func placePointsAVX512(b *batch)
func interpolateAVX512(b *batch)
func hitPlaneAVX512(b *batch)
func ownPlaneAVX512(b *batch)
