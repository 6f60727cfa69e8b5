package blocks

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// Element says which cell a format's element is drawn as.
type Element struct {
	Type dataset.CellType
	// Order has the element's node for each of the cell's points. Nil takes the first nodes as they are.
	Order []int
}

// Exodus and CGNS both put the nodes of the upright edges before those of the top, where VTK has them after.
var (
	Hexahedron20 = Element{dataset.QuadraticHexahedron, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16, 17, 18, 19, 12, 13, 14, 15}}
	Wedge15      = Element{dataset.QuadraticWedge, []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 14, 9, 10, 11}}
	Wedge18      = Wedge15.With(dataset.BiquadraticQuadraticWedge, 15, 16, 17)
)

// With returns the element of another type that has further nodes.
func (e Element) With(t dataset.CellType, nodes ...int) Element {
	return Element{t, append(e.Order[:len(e.Order):len(e.Order)], nodes...)}
}

// AppendTo adds the cell of an element that has these nodes.
func (e Element) AppendTo(cells *dataset.Cells, nodes []int32) {
	if e.Order == nil {
		cells.Append(e.Type, nodes[:e.Type.Points()])
		return
	}
	for _, k := range e.Order {
		cells.Connectivity = append(cells.Connectivity, nodes[k])
	}
	cells.End(e.Type)
}

// List returns elements of so many nodes each, whose connectivity counts from 1.
func (e Element) List(count, nodes int, connectivity dataset.Column) topology.List {
	stored := dataset.CellColumns{Count: count, Connectivity: connectivity, Length: count * nodes, Shape: e.Type, FirstIndex: 1}
	if e.Order == nil && nodes == e.Type.Points() {
		return topology.List{Count: count, Read: stored.Read}
	}
	return topology.List{Count: count, Read: func(from, to int) (dataset.Cells, error) {
		raw, err := stored.Read(from, to)
		cells := dataset.Cells{Offsets: make([]int64, 1, to-from+1), Connectivity: make([]int32, 0, len(raw.Connectivity))}
		for i := range raw.Types {
			e.AppendTo(&cells, raw.Corners(i))
		}
		return cells, err
	}}
}
