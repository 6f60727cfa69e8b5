// Package ply reads PLY files, text and binary: meshes, and clouds of points.
package ply

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/surface"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// Format reads a file. Each single-valued property of its vertices and faces is an array.
var Format = container.Format{Open: open}

// parsed spares the several openings of one step from passing over it again.
var parsed = recent.Files[*dataset.Data]{Most: 2}

func open(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	if _, err := choice.Resolve(nil); err != nil {
		return nil, err
	}
	d, err := parsed.Get(path, func() (*dataset.Data, error) {
		h, err := locate(path)
		if err != nil {
			return nil, err
		}
		return h.describe()
	})
	if err != nil {
		return nil, err
	}
	return new(*d), nil
}

// locate parses the header, and finds the values of every element.
func locate(path string) (h *header, err error) {
	file, err := stream.Text(path)
	if err != nil {
		return nil, err
	}
	err = file.Scan(text.Mark{}, func(s *text.Scanner) error {
		if h, err = parseHeader(s); err != nil {
			return err
		}
		for offset, i := s.Mark().Offset, 0; i < len(h.elements) && err == nil; i++ {
			switch e := h.elements[i]; {
			case e.count == 0 || e.properties == nil:
			case h.binary:
				var size int64
				size, err = h.locateBinary(e, file.From(offset))
				offset += size
			default:
				err = e.parseText(path, s)
			}
		}
		return err
	})
	return h, err
}

func (h *header) describe() (*dataset.Data, error) {
	vertices := h.element("vertex")
	if vertices == nil {
		return dataset.NewPointSet(dataset.Size{}, nil, &dataset.Content{Points: dataset.Memory([]float64{}, 3)}), nil
	}
	var used []*property
	var axes [3]dataset.Column
	for a, name := range []string{"x", "y", "z"} {
		if p := vertices.property(name); p.isSingle() {
			axes[a], used = p.column, append(used, p)
		} else if a < 2 {
			return nil, fmt.Errorf("its vertices have no property %s", name)
		}
	}
	size, content := dataset.Size{Points: vertices.count}, &dataset.Content{Points: columns.Vector(vertices.count, axes[:]...)}
	var arrays []dataset.Array
	addArrays := func(e *element, on dataset.Association) {
		for _, p := range e.properties {
			if p.isSingle() && !slices.Contains(used, p) {
				arrays = append(arrays, dataset.Array{Name: p.name, Association: on, Type: p.kind, Components: 1})
				content.Columns = append(content.Columns, p.column)
			}
		}
	}
	addArrays(vertices, dataset.OnPoints)
	var err error
	if faces := h.element("face"); faces != nil {
		size.Cells = faces.count
		content.Cells, err = polygons(faces)
		addArrays(faces, dataset.OnCells)
	} else if strips := h.element("tristrips"); strips != nil {
		size.Cells, content.Cells, err = triangleStrips(strips)
	} else if edges := h.element("edge"); edges != nil && edges.property("vertex1").isSingle() && edges.property("vertex2").isSingle() {
		used = []*property{edges.property("vertex1"), edges.property("vertex2")}
		size.Cells, content.Cells = edges.count, lines(edges.count, used)
		addArrays(edges, dataset.OnCells)
	}
	return dataset.NewPointSet(size, arrays, content), err
}

type readCells = func(from, to int) (dataset.Cells, error)

func cornersOf(e *element) (*property, error) {
	p := e.property("vertex_indices", "vertex_index")
	if p == nil || p.lengthKind == "" {
		return nil, fmt.Errorf("its element %s has no list vertex_indices", e.name)
	}
	return p, nil
}

func polygons(faces *element) (readCells, error) {
	corners, err := cornersOf(faces)
	if err != nil {
		return nil, err
	}
	stored := dataset.CellColumns{Count: faces.count, Connectivity: corners.column, Length: corners.length}
	if corners.offsets != nil {
		stored.Offsets = dataset.Memory(corners.offsets, 1)
	}
	return func(from, to int) (cells dataset.Cells, err error) {
		if corners.offsets != nil {
			cells, err = stored.Read(from, to)
		} else {
			cells, err = readEven(corners, faces.count, from, to)
		}
		for i := range cells.Types {
			cells.Types[i] = dataset.PolygonOf(len(cells.Corners(i)))
		}
		return cells, err
	}, nil
}

// readEven reads faces that have equally many corners. Those of a record can only be read together.
func readEven(corners *property, count, from, to int) (dataset.Cells, error) {
	records := corners.column
	records.Components = corners.length / count
	values := make([]int64, (to-from)*records.Components)
	if err := dataset.ReadTuples(records, from, values); err != nil {
		return dataset.Cells{}, err
	}
	return dataset.CellColumns{Count: to - from, Connectivity: dataset.Memory(values, 1), Length: len(values)}.Read(0, to-from)
}

// triangleStrips cuts the lists into strips where they hold -1.
func triangleStrips(strips *element) (count int, read readCells, err error) {
	corners, err := cornersOf(strips)
	if err != nil {
		return 0, nil, err
	}
	records, offsets := corners.column, corners.offsets
	if offsets == nil {
		records.Components = corners.length / strips.count
		for i := range strips.count + 1 {
			offsets = append(offsets, int64(i*records.Components))
		}
	}
	all, err := dataset.ReadColumn[int32](records, corners.length/records.Components)
	var cells dataset.Cells
	for i := 0; i < strips.count && err == nil; i++ {
		for rest := all[offsets[i]:offsets[i+1]]; len(rest) > 0; {
			end := slices.Index(rest, -1)
			if end < 0 {
				end = len(rest)
			}
			if end >= 3 {
				cells.Append(dataset.TriangleStrip, rest[:end])
			}
			rest = rest[min(end+1, len(rest)):]
		}
	}
	if err == nil && cells.Types == nil {
		err = errors.New("its strips hold no triangle")
	}
	return len(cells.Types), surface.InMemory(cells), err
}

func lines(count int, ends []*property) readCells {
	pairs := columns.Vector(count, ends[0].column, ends[1].column)
	return func(from, to int) (dataset.Cells, error) {
		cells, err := readEven(&property{column: pairs, length: 2 * count}, count, from, to)
		for i := range cells.Types {
			cells.Types[i] = dataset.Line
		}
		return cells, err
	}
}
