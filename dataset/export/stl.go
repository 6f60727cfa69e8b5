package export

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

func planSTL(s *Section) (file, error) {
	if s.All.Triangles == 0 && s.All.Cells.Cells > 0 {
		return file{}, fault.Inputf("an STL file holds only triangles, and this is lines or points; write .vtp, .ply or .glb")
	}
	const facetBytes = 50
	var out sequence
	out.text = binary.LittleEndian.AppendUint32(fmt.Appendf(nil, "%-80s", "binary STL from oriel"), uint32(s.All.Triangles))
	out.add(records(facetBytes, s.Before.Triangles, s.All.Triangles, s.writeFacets))
	return out.file(), nil
}

func (m *Mesh) writeFacets(w io.Writer) error {
	points := slicex.View[[3]float32](valuesAs[float32](&m.Points))
	wide := func(p [3]float32) geom.Vec { return geom.Vec{float64(p[0]), float64(p[1]), float64(p[2])} }
	const atOnce = 1 << 11
	var facets [][4][3]float32 // a normal and three corners
	for some := range slices.Chunk(slicex.View[[3]int32](m.triangles().Connectivity), atOnce) {
		facets = facets[:0]
		for _, corners := range some {
			a, b, c := points[corners[0]], points[corners[1]], points[corners[2]]
			normal := wide(b).Sub(wide(a)).Cross(wide(c).Sub(wide(a)))
			if length := normal.Length(); length > 0 {
				normal = normal.Scale(1 / length)
			}
			facets = append(facets, [4][3]float32{{float32(normal[0]), float32(normal[1]), float32(normal[2])}, a, b, c})
		}
		if err := writeRecords(w, len(some), slicex.View[byte](facets), make([]byte, 2*len(some))); err != nil {
			return err
		}
	}
	return nil
}
