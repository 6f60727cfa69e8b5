package xdmf

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

// isFunction reports whether an attribute holds the degrees of freedom of finite elements, as DOLFIN's checkpoints do.
func isFunction(attribute *element) bool {
	return attribute.word("ItemType") == "finiteelementfunction"
}

// node is a node of an element: the middle of two corners, which may be the same, and its place among DOLFIN's nodes.
type node struct{ a, b, dof int }

// simplices has the nodes of each shape in VTK's order. DOLFIN numbers an edge by the corners that it lacks.
var simplices = map[dataset.CellType]struct {
	corners   int
	quadratic dataset.CellType
	edges     []node
}{
	dataset.PolyLine:    {2, dataset.QuadraticLine, []node{{0, 1, 2}}},
	dataset.Triangle:    {3, dataset.QuadraticTriangle, []node{{0, 1, 5}, {1, 2, 3}, {0, 2, 4}}},
	dataset.Tetrahedron: {4, dataset.QuadraticTetrahedron, []node{{0, 1, 9}, {1, 2, 6}, {0, 2, 8}, {0, 3, 7}, {1, 3, 5}, {2, 3, 4}}},
}

// finiteElements gives a mesh a function as its array. The function may jump between cells, so each gets its own points.
func (r *reader) finiteElements(d *dataset.Data, content *dataset.Content, e *element) error {
	family, degree, items := e.word("ElementFamily"), e.get("ElementDegree"), e.all("DataItem")
	refusal := unsupported(fmt.Sprintf("a function of the family %.20q and the degree %.20q on %.20q", e.get("ElementFamily"), degree, e.get("ElementCell")))
	if d.Kind != dataset.KindMesh || d.Sizes[0].Cells == 0 || len(items) < 2 || family != "cg" && family != "dg" && (family != "dq" || degree != "0") {
		return refusal
	}
	cells := d.Sizes[0].Cells
	mesh, err := d.ReadCells(0, 0, 1)
	if err != nil {
		return err
	}
	simplex, isSimplex := simplices[mesh.Types[0]]
	var nodes []node
	for corner := range simplex.corners {
		nodes = append(nodes, node{corner, corner, corner})
	}
	shape, on := mesh.Types[0], dataset.OnPoints
	switch {
	case degree == "0":
		nodes, on = []node{{}}, dataset.OnCells
	case degree == "2" && isSimplex:
		nodes, shape = append(nodes, simplex.edges...), simplex.quadratic
	case degree != "1" || !isSimplex:
		return refusal
	}
	column, err := r.nodeValues(items[0], items[1], cells, nodes)
	if err != nil {
		return err
	}
	d.Arrays, content.Columns = []dataset.Array{column.Describe(e.get("Name"), on)}, []dataset.Column{column}
	if on == dataset.OnCells {
		return nil
	}
	if mesh, err = d.ReadCells(0, 0, cells); err != nil || len(mesh.Connectivity) != cells*simplex.corners {
		return cmp.Or(err, refusal)
	}
	var ends [2][]int32
	for cell := range cells {
		corners := mesh.Connectivity[cell*simplex.corners:]
		for _, n := range nodes {
			ends[0], ends[1] = append(ends[0], corners[n.a]), append(ends[1], corners[n.b])
		}
	}
	points := dataset.Computed(content.Points.Source, 3, content.Points.Tuples) // interleaved
	content.Points = columns.Sum(0.5, columns.Pick(points, ends[0]), columns.Pick(points, ends[1]))
	d.Sizes[0].Points, d.Lattice = len(ends[0]), [3]int{}
	own := dataset.Computed(r.path, 1, func() dataset.Tuples { return counting(0) })
	content.Cells = dataset.CellColumns{Count: cells, Connectivity: own, Length: len(ends[0]), Shape: shape}.Read
	return nil
}

// nodeValues returns the value at each node of each cell. A cell lists its degrees of freedom one component after another.
func (r *reader) nodeValues(ofCells, vector *element, cells int, nodes []node) (column dataset.Column, err error) {
	dofs, err := r.numbers(ofCells, dataset.MaxPiece)
	if err != nil {
		return column, err
	}
	v, err := r.item(vector, asStated)
	if err == nil {
		column, err = v.tuples(1)
	}
	components := len(dofs) / (cells * len(nodes))
	if err != nil || components == 0 || components > dataset.MaxComponents || len(dofs) != components*cells*len(nodes) {
		return column, cmp.Or(err, fmt.Errorf("%d degrees of freedom do not fit %d cells of %d nodes", len(dofs), cells, len(nodes)))
	}
	places := make([]int, 0, len(dofs))
	for cell := range cells {
		for _, n := range nodes {
			for k := range components {
				dof := dofs[(cell*components+k)*len(nodes)+n.dof]
				if !(dof >= 0 && dof < float64(v.count())) {
					return column, errors.New("a cell has a degree of freedom that the function lacks")
				}
				places = append(places, int(dof))
			}
		}
	}
	column = columns.Pick(column, places)
	column.Components = components
	return column, nil
}
