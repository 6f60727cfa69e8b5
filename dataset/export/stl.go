package export

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

func writeSTL(w *bufio.Writer, m *Mesh) error {
	faces := m.triangles()
	if len(faces.Types) == 0 && len(m.Types) > 0 {
		return fault.Inputf("an STL file holds only triangles, and this is lines or points; write .vtp, .ply or .glb")
	}
	_, _ = fmt.Fprintf(w, "%-80s", "binary STL from oriel")
	_ = binary.Write(w, binary.LittleEndian, uint32(len(faces.Types)))
	points := view[[3]float32](valuesAs[float32](&m.Points))
	wide := func(p [3]float32) geom.Vec { return geom.Vec{float64(p[0]), float64(p[1]), float64(p[2])} }
	const atOnce = 1 << 11
	var records [][4][3]float32 // a normal and three corners
	for some := range slices.Chunk(view[[3]int32](faces.Connectivity), atOnce) {
		records = records[:0]
		for _, corners := range some {
			a, b, c := points[corners[0]], points[corners[1]], points[corners[2]]
			normal := wide(b).Sub(wide(a)).Cross(wide(c).Sub(wide(a)))
			if length := normal.Length(); length > 0 {
				normal = normal.Scale(1 / length)
			}
			records = append(records, [4][3]float32{{float32(normal[0]), float32(normal[1]), float32(normal[2])}, a, b, c})
		}
		writeRecords(w, len(some), view[byte](records), make([]byte, 2*len(some)))
	}
	return nil
}
