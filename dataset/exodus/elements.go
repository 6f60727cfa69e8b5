package exodus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// shapes has the shape of each type of element. As in the Exodus library, three letters tell the type.
var shapes = map[string]dataset.CellType{
	"SPH": dataset.Vertex, "CIR": dataset.Vertex, "POI": dataset.Vertex, "PAR": dataset.Vertex, "NOD": dataset.Vertex,
	"BAR": dataset.Line, "BEA": dataset.Line, "TRU": dataset.Line, "EDG": dataset.Line, "LIN": dataset.Line, "ROD": dataset.Line, "SPR": dataset.Line,
	"TRI": dataset.Triangle, "QUA": dataset.Quad, "SHE": dataset.Quad,
	"TET": dataset.Tetrahedron, "PYR": dataset.Pyramid, "WED": dataset.Wedge, "HEX": dataset.Hexahedron,
}

// curved has the elements of each shape that have more than corners, by their number of nodes. Nodes within faces
// are dropped where no cell has them.
var curved = map[dataset.CellType]map[int]blocks.Element{
	dataset.Line:     {3: {Type: dataset.QuadraticLine}, 4: {Type: dataset.CubicLine}},
	dataset.Triangle: {6: {Type: dataset.QuadraticTriangle}, 7: {Type: dataset.BiquadraticTriangle}},
	dataset.Quad:     {8: {Type: dataset.QuadraticQuad}, 9: {Type: dataset.BiquadraticQuad}},
	dataset.Tetrahedron: {
		10: {Type: dataset.QuadraticTetrahedron}, 11: {Type: dataset.QuadraticTetrahedron},
		14: {Type: dataset.QuadraticTetrahedron}, 15: {Type: dataset.QuadraticTetrahedron},
	},
	dataset.Pyramid: {
		13: {Type: dataset.QuadraticPyramid}, 14: {Type: dataset.QuadraticPyramid},
		18: {Type: dataset.QuadraticPyramid}, 19: {Type: dataset.QuadraticPyramid},
	},
	dataset.Wedge: {
		12: {Type: dataset.QuadraticLinearWedge}, 15: blocks.Wedge15, 16: blocks.Wedge15, 18: blocks.Wedge18, 20: blocks.Wedge15, 21: blocks.Wedge15,
	},
	dataset.Hexahedron: {
		20: blocks.Hexahedron20, 27: blocks.Hexahedron20.With(dataset.TriquadraticHexahedron, 23, 24, 25, 26, 21, 22, 20),
	},
}

func (e *entity) stem() string { return e.about[:min(3, len(e.about))] }

// element returns the cell of a block's elements. Of other orders than the table's, the corners are drawn.
func (f *file) element(block *entity, nodes int) (blocks.Element, error) {
	shape, known := shapes[block.stem()]
	switch {
	case !known && (nodes == 1 || nodes == 2): // masses, joints and the like go by many names
		shape, known = [...]dataset.CellType{dataset.Vertex, dataset.Line}[nodes-1], true
	case block.stem() != "SHE":
	case f.Length("num_dim") == 2 || nodes == 2:
		shape = dataset.Line
	case nodes == 3 || nodes == 6:
		shape = dataset.Triangle
	}
	if e, ok := curved[shape][nodes]; ok {
		return e, nil
	}
	if !known || nodes < shape.Points() {
		return blocks.Element{}, fmt.Errorf("%s has elements of the type %q with %d nodes, which is not supported; select the other blocks", block.name, block.about, nodes)
	}
	return blocks.Element{Type: shape}, nil
}

type cellsKey *entity

func (f *file) cellsOf(block *entity) (topology.List, error) {
	return recent.Once(&f.Memo, cellsKey(block), func() (topology.List, error) {
		number := fmt.Sprint(block.number)
		switch block.stem() {
		case "NSI":
			polygons, err := f.ragged(ragged{"connect" + number, "ebepecnt" + number, block.count})
			polygons.Shape = dataset.Polygon
			return topology.List{Count: block.count, Read: polygons.Read}, err
		case "NFA":
			return f.polyhedra(ragged{"facconn" + number, "ebepecnt" + number, block.count})
		}
		nodes := f.Length("num_nod_per_el" + number)
		connectivity, err := f.shaped("connect"+number, block.count, nodes)
		if err != nil {
			return topology.List{}, err
		}
		element, err := f.element(block, nodes)
		return element.List(block.count, nodes, connectivity.Column()), err
	})
}

// ragged names the variables that list the nodes or faces of a block's entries, and their number in each entry.
type ragged struct {
	list, counts string
	entries      int
}

// ragged returns the entries of some blocks, one block after another.
func (f *file) ragged(all ...ragged) (dataset.CellColumns, error) {
	offsets, parts := []int64{0}, []columns.Part{}
	for _, r := range all {
		list, start := f.Variable(r.list), offsets[len(offsets)-1]
		if !list.IsNumeric() {
			return dataset.CellColumns{}, fmt.Errorf("the file is corrupt or incomplete: it lacks the variable %s", r.list)
		}
		counts, err := f.countsOf(r, list.Shape())
		if err != nil {
			return dataset.CellColumns{}, err
		}
		for _, count := range counts {
			offsets = append(offsets, offsets[len(offsets)-1]+count)
		}
		if offsets[len(offsets)-1]-start != int64(list.Count()) {
			return dataset.CellColumns{}, fmt.Errorf("the file is corrupt: %s does not add up to the length of %s", r.counts, r.list)
		}
		parts = append(parts, columns.Part{Column: list.Column(), Count: list.Count()})
	}
	length := offsets[len(offsets)-1]
	for i := range offsets {
		offsets[i]++
	}
	return dataset.CellColumns{
		Count: len(offsets) - 1, Connectivity: columns.Concatenate(parts...), Length: int(length), Offsets: dataset.Memory(offsets, 1), FirstIndex: 1,
	}, nil
}

// countsOf returns the length of each entry, which is that of a row if the list is a table.
func (f *file) countsOf(r ragged, shape []int) ([]int64, error) {
	if len(shape) == 2 && shape[0] == r.entries && r.entries <= nc.MaxWhole {
		return slices.Repeat([]int64{int64(shape[1])}, r.entries), nil
	}
	return f.integers(r.counts, r.entries)
}

type facesKey struct{}

func (f *file) polyhedra(ofCells ragged) (topology.List, error) {
	faces, err := recent.Once(&f.Memo, facesKey{}, func() (dataset.CellColumns, error) {
		var all []ragged
		for i := range min(f.Length("num_fa_blk"), len(f.Variables)) {
			if count := f.Length(fmt.Sprint("num_fa_in_blk", i+1)); count > 0 {
				all = append(all, ragged{fmt.Sprint("fbconn", i+1), fmt.Sprint("fbepecnt", i+1), count})
			}
		}
		if all == nil {
			return dataset.CellColumns{}, errors.New("the file has NFACED elements, but no block of faces")
		}
		return f.ragged(all...)
	})
	cells, cellErr := f.ragged(ofCells)
	return topology.List{Count: ofCells.entries, Read: dataset.FaceColumns{Faces: faces, OfCells: cells, FirstFace: 1}.Read}, cmp.Or(err, cellErr)
}
