package vtkxml

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

func (d *document) parallelPointSet() (*dataset.Data, error) {
	var names []string
	for _, e := range d.body().all("Piece") {
		names = append(names, e.word("Source"))
	}
	parts, err := d.openParts(names, d.loadPiece)
	if err != nil {
		return nil, err
	}
	return d.join(parts)
}

func (d *document) join(parts []*dataset.Data) (*dataset.Data, error) {
	data, err := combine.Parts(parts)
	if err == nil && strings.HasSuffix(d.kind(), "StructuredGrid") {
		err = combine.Bridge(data)
	}
	return data, err
}

func (d *document) pointSet() (*dataset.Data, error) {
	var parts []*dataset.Data
	for _, e := range d.body().all("Piece") {
		part, err := d.pointPiece(e)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return d.join(parts)
}

// shape is what a piece says of its cells.
type shape struct {
	size      dataset.Size
	extent    dataset.Box // of a structured grid
	cells     func(from, to int) (dataset.Cells, error)
	particles bool
}

func (d *document) pointPiece(piece *element) (*dataset.Data, error) {
	s, err := d.shapeOf(piece)
	if err != nil {
		return nil, err
	}
	var arrays []dataset.Array
	content := &dataset.Content{Cells: s.cells}
	if s.size.Points > 0 {
		if content.Points, err = d.points(piece, s.size.Points); err != nil {
			return nil, err
		}
		if arrays, content.Columns, err = d.arrays(piece, s.size); err != nil {
			return nil, err
		}
	}
	data := dataset.NewPointSet(s.size, arrays, content)
	if data.Pieces[0].Extent = s.extent; s.particles {
		data.Kind = dataset.KindParticles
	}
	return data, nil
}

func (d *document) points(piece *element, count int) (dataset.Column, error) {
	arrays := piece.child("Points").all("DataArray")
	if arrays == nil {
		return dataset.Column{}, errors.New("a piece has no <Points>")
	}
	column, _, err := d.column(arrays[0], count)
	if err == nil && column.Components != 3 {
		err = fmt.Errorf("the points have %d components, not 3", column.Components)
	}
	return column, err
}

func (d *document) shapeOf(piece *element) (s shape, err error) {
	if d.kind() == "StructuredGrid" {
		if s.extent, err = extent(piece, "Extent"); err == nil {
			s.size, s.cells, err = topology.LatticeOf(s.extent)
		}
		return s, err
	}
	if s.size.Points, err = piece.count("NumberOfPoints", "", dataset.MaxPiece); err != nil {
		return s, err
	}
	if d.kind() == "PolyData" {
		return d.polygons(piece, s)
	}
	return d.unstructured(piece, s)
}

func (d *document) unstructured(piece *element, s shape) (_ shape, err error) {
	if s.size.Cells, err = piece.count("NumberOfCells", "0", dataset.MaxPiece); err != nil {
		return s, err
	}
	list, err := d.cellList(piece, "Cells", s.size.Cells)
	if err == nil && list.Count > 0 {
		list.Types, _, err = d.named(piece, "Cells", "types", list.Count)
		list.Faces = d.faces(piece, list.Count)
	}
	if err != nil {
		return s, err
	}
	if s.cells = list.Read; d.fromVTK8() {
		s.cells = func(from, to int) (dataset.Cells, error) {
			cells, err := list.Read(from, to)
			cells.FromVTK8()
			return cells, err
		}
	}
	s.particles, err = topology.OnlyVertices(s.size, list.Types)
	return s, err
}

// fromVTK8 reports whether the file's Lagrange hexahedra have their nodes in the older order. VTK takes them so before
// version 2.1, although it first wrote the newer order as 2.2.
func (d *document) fromVTK8() bool {
	version, _ := strconv.ParseFloat(d.root.word("version"), 64)
	return version < 2.1
}

func (d *document) polygons(piece *element, s shape) (shape, error) {
	var lists []topology.List
	for k, name := range [...]string{"Verts", "Lines", "Polys", "Strips"} {
		count, err := piece.count("NumberOf"+name, "0", dataset.MaxPiece-s.size.Cells)
		if err != nil {
			return s, err
		}
		list, err := d.cellList(piece, name, count)
		if err != nil {
			return s, err
		}
		list.Shape = topology.PolyShapes[k]
		lists = append(lists, topology.List{Count: count, Read: list.Read})
		s.size.Cells += count
	}
	s.cells, s.particles = topology.Join(lists).Read, s.size.Cells == lists[0].Count
	return s, nil
}

// cellList finds the offsets and connectivity within a group.
func (d *document) cellList(piece *element, group string, count int) (list dataset.CellColumns, err error) {
	if list.Count, list.OnlyEnds = count, true; count == 0 {
		return list, nil
	}
	if list.Offsets, _, err = d.named(piece, group, "offsets", count); err == nil {
		list.Connectivity, list.Length, err = d.named(piece, group, "connectivity", 0)
	}
	return list, err
}

// named finds an array of at least that many single values, and counts them. pyevtk writes more cell types than cells.
func (d *document) named(piece *element, group, name string, least int) (dataset.Column, int, error) {
	for _, e := range piece.child(group).children {
		if e.word("Name") != name {
			continue
		}
		column, count, err := d.column(e, anyLength)
		count, column.Components = count*column.Components, 1
		if err == nil && count < least {
			err = fmt.Errorf("the file is truncated or its header is wrong: <%s> has %d %s for %d cells", group, count, name, least)
		}
		return column, count, err
	}
	return dataset.Column{}, 0, fmt.Errorf("<%s> has no array %q", group, name)
}
