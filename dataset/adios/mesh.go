package adios

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

// VTX fixes the names of the cells' variables. Each row of the connectivity has the number of its points, and then those.
const (
	connectivityName = "connectivity"
	typesName        = "types"
)

// table is an array of a mesh, which has a block of rows for each piece.
type table struct {
	dataArray
	variables []*bp.Variable
	blocks    [][]bp.Block // of each variable
}

// tableOf returns nil if an array was not written.
func tableOf(scope scope, a dataArray) (*table, error) {
	t := &table{dataArray: a, variables: scope.find(a)}
	for _, v := range t.variables {
		blocks, err := v.Blocks()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(blocks, func(b bp.Block) bool { return len(b.Count) == 0 }) {
			return nil, fmt.Errorf("%q is a single value, where its %s needs an array", v.Name, schemaName)
		}
		t.blocks = append(t.blocks, blocks)
	}
	if t.variables == nil {
		return nil, nil
	}
	return t, nil
}

// rows returns the size of a piece's block of the first variable.
func (t *table) rows(piece int) int {
	count := t.blocks[0][piece].Count
	if t.Ordering == "SOA" {
		return count[len(count)-1]
	}
	return count[0]
}

// column returns a piece's values, which must fill so many rows.
func (t *table) column(piece, pieces, rows int) (dataset.Column, error) {
	parts := make([]dataset.Column, len(t.variables))
	for i, v := range t.variables {
		if len(t.blocks[i]) != pieces {
			return dataset.Column{}, fmt.Errorf("%q has %d blocks, but the mesh has %d", v.Name, len(t.blocks[i]), pieces)
		}
		b := t.blocks[i][piece]
		if parts[i] = v.BlockColumn(piece, b); rows == 0 {
			continue
		}
		each := b.Size() / rows
		if t.rows(piece) != rows || each*rows != b.Size() || each < 1 || each > 2*dataset.MaxComponents || each > 1 && len(parts) > 1 {
			return dataset.Column{}, fmt.Errorf("block %d of %q has the shape %v, but the mesh needs %d rows there", piece, v.Name, b.Count, rows)
		}
		if parts[i].Components = each; t.Ordering == "SOA" {
			parts[i].Plane = rows
		}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return columns.Vector(rows, parts...), nil
}

// mesh is the variables of an unstructured grid.
type mesh struct {
	points, connectivity *table
	// types is nil if all cells have the type shape.
	types  *table
	shape  dataset.CellType
	fields []*table
}

func (s *schema) findMesh(scope scope) (m mesh, err error) {
	need := func(a dataArray) (t *table) {
		if err == nil {
			t, err = tableOf(scope, a)
		}
		if t == nil && err == nil {
			err = fmt.Errorf("it lacks the variable %q, which its %s needs", a.variables()[0], schemaName)
		}
		return t
	}
	types := dataArray{Name: typesName}
	if found := scope.find(types); found == nil || !found[0].IsNumber() {
		m.types = need(types)
	} else if m.shape = dataset.CellType(found[0].Value); float64(m.shape) != found[0].Value {
		return m, fmt.Errorf("%g is not a type of cell", found[0].Value)
	}
	if m.points = need(s.Mesh.Points[0]); !m.isParticles() {
		m.connectivity = need(dataArray{Name: connectivityName})
	}
	named, _ := s.arrays()
	for _, a := range named {
		if scope.find(a) != nil && (a.on == dataset.OnPoints || !m.isParticles()) {
			m.fields = append(m.fields, need(a))
		}
	}
	return m, err
}

func (m mesh) isParticles() bool { return m.shape == dataset.Vertex || m.shape == dataset.PolyVertex }

func (s *schema) openMesh(scope scope) (*dataset.Data, error) {
	m, err := s.findMesh(scope)
	if err != nil {
		return nil, err
	}
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindMesh}}
	if m.isParticles() {
		d.Kind = dataset.KindParticles
	}
	var contents []*dataset.Content
	for piece := range m.points.blocks[0] {
		if m.points.rows(piece) == 0 {
			continue
		}
		size, content, err := m.piece(piece)
		if err != nil {
			return nil, err
		}
		for i, c := range content.Columns {
			a := c.Describe(m.fields[i].Name, m.fields[i].on)
			switch {
			case i == len(d.Arrays):
				d.Arrays = append(d.Arrays, a)
			case size.Of(a.Association) == 0:
				content.Columns[i].Components = d.Arrays[i].Components
			case d.Total().Of(a.Association) == 0:
				d.Arrays[i] = a
			case a.Components != d.Arrays[i].Components:
				return nil, fmt.Errorf("the blocks of %q differ in their components", a.Name)
			}
		}
		d.Sizes, d.Pieces = append(d.Sizes, size), append(d.Pieces, dataset.Piece{Load: dataset.Ready(content)})
		contents = append(contents, content)
	}
	if len(d.Pieces) == 0 {
		return dataset.NewPointSet(dataset.Size{}, nil, &dataset.Content{}), nil
	}
	flagRepeats(d, contents)
	return d, nil
}

func (m mesh) piece(piece int) (size dataset.Size, content *dataset.Content, err error) {
	pieces := len(m.points.blocks[0])
	column := func(t *table, rows int) (c dataset.Column) {
		if err == nil {
			c, err = t.column(piece, pieces, rows)
		}
		return c
	}
	size.Points, content = m.points.rows(piece), new(dataset.Content)
	if m.connectivity != nil {
		if len(m.connectivity.blocks[0]) == pieces {
			size.Cells = m.connectivity.rows(piece)
		}
		c := cells{rows: column(m.connectivity, size.Cells), shape: m.shape}
		if m.types != nil {
			c.types = column(m.types, size.Cells)
		}
		content.Cells = c.read
	}
	content.Points = column(m.points, size.Points)
	for _, t := range m.fields {
		content.Columns = append(content.Columns, column(t, size.Of(t.on)))
	}
	switch {
	case err != nil:
	case max(size.Points, size.Cells) > dataset.MaxPiece:
		err = fmt.Errorf("block %d passes the limit of %d points or cells", piece, dataset.MaxPiece)
	case content.Points.Components > 3:
		err = fmt.Errorf("its points have %d coordinates", content.Points.Components)
	default:
		content.Points = columns.InSpace(content.Points, size.Points)
	}
	return size, content, err
}

// cells is those of one piece.
type cells struct {
	rows, types dataset.Column
	shape       dataset.CellType
}

func (c cells) read(from, to int) (cells dataset.Cells, err error) {
	width, values := c.rows.Components, c.rows
	values.Components = 1
	all := make([]int32, (to-from)*width)
	if err := dataset.ReadIndices(values, from*width, 0, all); err != nil {
		return cells, err
	}
	// The points are moved up in place, over the counts.
	cells.Offsets, cells.Connectivity = make([]int64, 1, to-from+1), all[:0]
	for row := range slices.Chunk(all, width) {
		if int(row[0]) >= width {
			return cells, fmt.Errorf("the cells are corrupt: one has %d points, in a row with room for %d", row[0], width-1)
		}
		cells.Connectivity = append(cells.Connectivity, row[1:1+row[0]]...)
		cells.Offsets = append(cells.Offsets, int64(len(cells.Connectivity)))
	}
	cells.Types, err = dataset.CellColumns{Types: c.types, Shape: c.shape}.ReadTypes(from, to)
	return cells, err
}
