package stl_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/internal/readtest"
)

const (
	twoSolids = `solid left wing
 facet normal 0 0 1
  outer loop
   vertex 0 0 0
   vertex 1.0e+00 0 0
   vertex 0 1 0
  endloop
 endfacet
endsolid left wing
SOLID tail
 FACET NORMAL nan nan nan OUTER LOOP VERTEX 1 -0 0 VERTEX 1 1 0 VERTEX 0 1 0 ENDLOOP ENDFACET
 facet normal 0 0 0 outer loop vertex 1 1 0 vertex 1 1 0 vertex 0 1 0 endloop endfacet
endsolid
`
	square = "mesh [0 0 0 1 0 0 0 1 0 1 1 0] 5 [0 1 2] 5 [1 3 2]"
)

func binaryOf(count uint32, triangles ...[9]float32) string {
	content := binary.LittleEndian.AppendUint32(fmt.Appendf(nil, "%-80s", "solid as some programs start a binary file"), count)
	for _, corners := range triangles {
		content, _ = binary.Append(append(content, make([]byte, 12)...), binary.LittleEndian, corners)
		content = append(content, 0, 0)
	}
	return string(content)
}

var halves = [][9]float32{{0, 0, 0, 1, 0, 0, 0, 1, 0}, {1, 0, 0, 1, 1, 0, 0, 1, 0}}

func TestPublicFiles(t *testing.T) {
	expected.Check(t, "surfaces/42400-IDGH.stl")
	expected.Check(t, "surfaces/cavity_ascii.stl")
}

func TestSolids(t *testing.T) {
	readtest.CheckText(t, "a.stl", twoSolids, square+" solid=[0 1]")
	readtest.Check(t, "a.stl.gz", readtest.Gzip(twoSolids), "mesh [1 0 0 0 1 0 1 1 0] 5 [0 2 1] solid=[1]", "tail")
	readtest.Check(t, "a.STL", binaryOf(2, halves...), square)
	readtest.Check(t, "a.stl.gz", readtest.Gzip(binaryOf(0, halves...)), square)
}

func TestManyPointsAreEachKeptOnce(t *testing.T) {
	var text, points, cells strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "facet outer loop vertex 0 0 0 vertex %d 0 1 vertex %d 0 1 endloop endfacet\n", i, i+1)
		fmt.Fprintf(&points, " %d 0 1", i+1)
		fmt.Fprintf(&cells, " 5 [0 %d %d]", i+1, i+2)
	}
	readtest.Check(t, "fan.stl", "solid\n"+text.String()+"endsolid", "mesh [0 0 0 0 0 1"+points.String()+"]"+cells.String())
}

func TestRefusals(t *testing.T) {
	readtest.Refuses(t, "a.stl", binaryOf(1<<31, halves...), "claims 2147483648 triangles, but it holds 2")
	readtest.Refuses(t, "a.stl", strings.Replace(twoSolids, "1.0e+00", "1,0", 1), `line 5: "1,0" is not a number`)
	readtest.Refuses(t, "a.stl", strings.Replace(twoSolids, "1.0e+00", "nan", 1), "not finite")
	readtest.Refuses(t, "a.stl", strings.Replace(twoSolids, "vertex 0 0 0", "", 1), "a facet has 2 vertices")
	readtest.Truncate(t, "a.stl", binaryOf(2, halves...))
	readtest.Truncate(t, "a.stl", strings.Replace(twoSolids, "endsolid left wing\nSOLID tail", "", 1))
}

func FuzzSTL(f *testing.F) { readtest.Fuzz(f, "a.stl", twoSolids, binaryOf(2, halves...)) }
