package xdmf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// shape is a kind of cell, with its number in a mixed topology and its names. XDMF orders the nodes as VTK does.
type shape struct {
	cell   dataset.CellType
	number int32
	names  string
}

var shapes = []shape{
	{dataset.PolyVertex, 1, "polyvertex"},
	{dataset.PolyLine, 2, "polyline"},
	{dataset.Polygon, 3, "polygon"},
	{dataset.Triangle, 4, "triangle"},
	{dataset.Quad, 5, "quadrilateral"},
	{dataset.Tetrahedron, 6, "tetrahedron"},
	{dataset.Pyramid, 7, "pyramid"},
	{dataset.Wedge, 8, "wedge"},
	{dataset.Hexahedron, 9, "hexahedron"},
	{dataset.Polyhedron, 16, ""},
	{dataset.QuadraticLine, 34, "edge_3"},
	{dataset.BiquadraticQuad, 35, "quadrilateral_9 quad_9"},
	{dataset.QuadraticTriangle, 36, "triangle_6 tri_6"},
	{dataset.QuadraticQuad, 37, "quadrilateral_8 quad_8"},
	{dataset.QuadraticTetrahedron, 38, "tetrahedron_10 tet_10"},
	{dataset.QuadraticPyramid, 39, "pyramid_13"},
	{dataset.QuadraticWedge, 40, "wedge_15"},
	{dataset.BiquadraticQuadraticWedge, 41, "wedge_18"},
	{dataset.QuadraticHexahedron, 48, "hexahedron_20 hex_20"},
	{dataset.BiquadraticQuadraticHexahedron, 49, "hexahedron_24 hex_24"},
	{dataset.TriquadraticHexahedron, 50, "hexahedron_27 hex_27"},
}

// pointSet describes the cells between so many points.
func (r *reader) pointSet(e *element, points int, content *dataset.Content) (*dataset.Data, error) {
	kind := cmp.Or(e.word("TopologyType", "Type"), "polyvertex")
	if strings.HasSuffix(kind, "mesh") {
		return curvilinear(e, points, content)
	}
	if e.get("Order") != "" {
		return nil, unsupported("a <Topology> with an Order of its own")
	}
	base, err := text.Count("BaseOffset", cmp.Or(e.get("BaseOffset"), "0"), dataset.MaxPiece)
	if err != nil {
		return nil, err
	}
	// Without a list, the cells take the points in their order.
	indices := values{Column: dataset.Computed(r.path, 1, func() dataset.Tuples { return counting(base) }), shape: []int{points}}
	if item := e.child("DataItem"); item != nil {
		if indices, err = r.item(item, exact); err != nil {
			return nil, err
		}
	}
	if _, err := indices.tuples(1); err != nil {
		return nil, err
	}
	stated, err := sizes(e.get("NumberOfElements", "Dimensions"))
	if err != nil {
		return nil, err
	}
	var cells topology.List
	if kind == "mixed" {
		cells, err = mixed(indices, stated, int32(base))
	} else {
		cells, err = uniformCells(e, kind, indices, stated, base)
	}
	if err != nil {
		return nil, err
	}
	content.Cells = cells.Read
	d := dataset.NewPointSet(dataset.Size{Points: points, Cells: cells.Count}, nil, content)
	if kind == "polyvertex" && indices.count() == points {
		d.Kind = dataset.KindParticles
	}
	return d, nil
}

type counting int

func (from counting) Read(first int, dst []float64) error {
	for i := range dst {
		dst[i] = float64(int(from) + first + i)
	}
	return nil
}

func (counting) Close() {}

func curvilinear(e *element, points int, content *dataset.Content) (*dataset.Data, error) {
	dims, err := latticeOf(e)
	if err != nil {
		return nil, err
	}
	size, cells, err := topology.LatticeOf(dataset.Box{Max: dims})
	if err != nil || size.Points != points {
		return nil, cmp.Or(err, fmt.Errorf("it is %d x %d x %d points, but has positions for %d", dims[0], dims[1], dims[2], points))
	}
	content.Cells = cells
	d := dataset.NewPointSet(size, nil, content)
	d.Lattice = dims
	return d, nil
}

// uniformCells describes cells of one shape. Their number follows from the indices, which writers get right more often.
func uniformCells(e *element, kind string, indices values, stated []int, base int) (topology.List, error) {
	at := slices.IndexFunc(shapes, func(s shape) bool { return slices.Contains(strings.Fields(s.names), kind) })
	if at < 0 {
		return topology.List{}, unsupported(fmt.Sprintf("the TopologyType %.40q", e.get("TopologyType", "Type")))
	}
	cell, length := shapes[at].cell, indices.count()
	each := cell.Points()
	if each < 0 {
		var err error
		if each, err = text.Count("NodesPerElement", cmp.Or(e.get("NodesPerElement"), "0"), dataset.MaxPiece); err != nil {
			return topology.List{}, err
		}
	}
	switch {
	case each > 0:
	case len(indices.shape) == 2:
		each = indices.shape[1]
	case len(stated) > 0 && stated[0] > 0 && length%stated[0] == 0:
		each = length / stated[0]
	case cell == dataset.PolyVertex:
		each = 1
	}
	if length == 0 {
		return topology.Join(nil), nil
	}
	if each == 0 || length%each != 0 || len(indices.shape) == 2 && indices.shape[0] > 1 && indices.shape[1] > 1 && indices.shape[1] != each {
		return topology.List{}, fmt.Errorf("indices of the shape %v do not make cells of %d nodes", indices.shape, each)
	}
	count := length / each
	if len(stated) == 1 && stated[0] > count && stated[0] != length || count > dataset.MaxPiece {
		return topology.List{}, fmt.Errorf("it has indices for %d cells, which is fewer than it states, or passes the limit of %d", count, dataset.MaxPiece)
	}
	if len(stated) == 1 && stated[0] > 1 {
		count = min(count, stated[0])
	}
	c := dataset.CellColumns{Count: count, Connectivity: indices.Column, Length: count * each, Shape: cell, FirstIndex: int64(base)}
	return topology.List{Count: count, Read: c.Read}, nil
}

// cellStream is a mixed topology: for each cell its shape, the number of its nodes if that varies, and its nodes.
type cellStream struct {
	dataset.Column
	length int
	base   int32
}

// markCells is the count of cells from one entry of a stream's index to the next.
const markCells = 1 << 12

// index is where some of a stream's cells start, and where the last ends.
type index struct {
	marks []int
	cells int
}

func mixed(indices values, stated []int, base int32) (list topology.List, err error) {
	s := cellStream{indices.Column, indices.count(), base}
	indexed := sync.OnceValues(s.index)
	// Some writers state the length of the stream.
	if len(stated) == 1 && stated[0] <= min(s.length/3, dataset.MaxPiece) {
		list.Count = stated[0]
	} else {
		x, err := indexed()
		if list.Count = x.cells; err != nil {
			return list, err
		}
	}
	list.Read = func(from, to int) (cells dataset.Cells, err error) {
		x, err := indexed()
		if err != nil || x.cells != list.Count {
			return cells, cmp.Or(err, fmt.Errorf("the mixed topology has %d cells, but states %d", x.cells, list.Count))
		}
		start, end := x.marks[from/markCells], x.marks[(to+markCells-1)/markCells]
		words := make([]int32, end-start)
		if err := dataset.ReadIndices(s.Column, start, 0, words); err != nil {
			return cells, err
		}
		cells = dataset.Cells{Types: make([]dataset.CellType, 0, to-from), Offsets: make([]int64, 1, to-from+1), Connectivity: words[:0]}
		for i := from - from%markCells; i < to; i++ {
			t, skip, size, err := nextCell(words)
			if err != nil || size > len(words) {
				return cells, cmp.Or(err, errCutShort)
			}
			if i >= from {
				cells.Append(t, words[skip:size]) // in place, since it drops the words before the nodes
			}
			words = words[size:]
		}
		if cells, err = cells.ParseFaceStreams(from); s.base != 0 {
			for i := range cells.Connectivity {
				cells.Connectivity[i] -= s.base
			}
		}
		return cells, err
	}
	return list, nil
}

var errCutShort = errors.New("the mixed topology is truncated or corrupt: it ends within a cell")

var cellOfNumber = func() (all [64]dataset.CellType) {
	for _, s := range shapes {
		all[s.number] = s.cell
	}
	return all
}()

// nextCell measures the cell that some words start with: its nodes are from skip to size. If size is more than there are
// words, it is only a lower bound.
func nextCell(words []int32) (t dataset.CellType, skip, size int, err error) {
	if len(words) < 2 {
		return 0, 0, 2, nil
	}
	if int(words[0]) < len(cellOfNumber) {
		t = cellOfNumber[words[0]]
	}
	switch {
	case t == dataset.EmptyCell:
		return t, 0, 0, fmt.Errorf("the mixed topology is corrupt, or has cells of the type %d, which is not supported", words[0])
	case t.Points() >= 0:
		return t, 1, 1 + t.Points(), nil
	case t != dataset.Polyhedron:
		return t, 2, 2 + int(words[1]), nil
	}
	size = 2
	for range words[1] {
		if size >= len(words) {
			return t, 1, size + 1, nil
		}
		size += 1 + int(words[size])
	}
	return t, 1, size, nil
}

// index passes once over the stream.
func (s cellStream) index() (x index, err error) {
	words := make([]int32, min(s.length, 1<<18))
	for at := 0; at < s.length; {
		rest, start := words[:min(len(words), s.length-at)], at
		if err := dataset.ReadIndices(s.Column, at, 0, rest); err != nil {
			return x, err
		}
		for len(rest) > 0 {
			_, _, size, err := nextCell(rest)
			if err != nil || size > len(rest) && (at == start || size > s.length-at) || x.cells == dataset.MaxPiece {
				return x, cmp.Or(err, errCutShort)
			}
			if size > len(rest) {
				break
			}
			if x.cells%markCells == 0 {
				x.marks = append(x.marks, at)
			}
			x.cells, at, rest = x.cells+1, at+size, rest[size:]
		}
	}
	x.marks = append(x.marks, s.length)
	return x, nil
}
