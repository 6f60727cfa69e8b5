package insitu

import (
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
)

// polyhedral describes hexahedra as polyhedra in a topology: all, or every other one.
func polyhedral(topology node, hexahedra []int, mixed bool) {
	var faces, connectivity, sizes, shapes []int
	for cell := range slices.Chunk(hexahedra, 8) {
		if mixed && len(sizes)%2 == 0 {
			connectivity, sizes, shapes = append(connectivity, cell...), append(sizes, 8), append(shapes, 12)
			continue
		}
		for _, f := range [6][4]int{{0, 1, 2, 3}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}} {
			connectivity, faces = append(connectivity, len(faces)/4), append(faces, cell[f[0]], cell[f[1]], cell[f[2]], cell[f[3]])
		}
		sizes, shapes = append(sizes, 6), append(shapes, 42)
	}
	elements := node{"shape": "polyhedral", "connectivity": connectivity, "sizes": sizes}
	subelements := node{"shape": "polygonal", "connectivity": faces, "sizes": slices.Repeat([]int{4}, len(faces)/4)}
	if mixed {
		elements["shape"], elements["shapes"], elements["shape_map"] = "mixed", shapes, node{"hex": 12, "polyhedral": 42}
		subelements = node{"shape": "quad", "connectivity": faces}
	}
	topology["type"], topology["elements"], topology["subelements"] = "unstructured", elements, subelements
}

func TestCountsOfFacesDoNotCountFromOne(t *testing.T) {
	connectivity := []int32{1, 2, 3, 2, 3, 1, 2, 3, 4, 4, 3, 2, 1}
	cells, err := withPolyhedra(dataset.CellColumns{
		Count: 2, Length: len(connectivity), FirstIndex: 1,
		Connectivity: dataset.Memory(connectivity, 1), Offsets: dataset.Memory([]int32{1, 4, 14}, 1), Types: dataset.Memory([]uint8{5, 42}, 1),
	})(0, 2)
	if err != nil || !slices.Equal(cells.Connectivity, []int32{0, 1, 2, 0, 1, 2, 0, 3, 2, 1, 0, 3}) {
		t.Errorf("got %v, %v", cells, err)
	}
}
