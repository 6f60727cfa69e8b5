// Package surface holds the meshes of formats that must be parsed whole, and whose cells may be in named groups.
package surface

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Mesh is a parsed file. Without cells it is particles.
type Mesh struct {
	// Points has a position for each of Count points.
	Points dataset.Column
	Count  int
	Cells  dataset.Cells
	// Arrays describes Columns, which are on points.
	Arrays  []dataset.Array
	Columns []dataset.Column

	// GroupWord is what the format calls a group.
	GroupWord string
	names     []string
	numbers   map[string]int32
	// groups holds the group of each cell, and current that of the next.
	groups  []int32
	current string
}

// StartGroup puts the cells that follow in the group of that name, which may have had some before.
func (m *Mesh) StartGroup(name string) {
	m.closeGroup()
	m.current = name
}

func (m *Mesh) closeGroup() {
	added := len(m.Cells.Types) - len(m.groups)
	if added == 0 {
		return
	}
	number, known := m.numbers[m.current]
	if !known {
		if number = int32(len(m.names)); m.numbers == nil {
			m.numbers = map[string]int32{}
		}
		m.names, m.numbers[m.current] = append(m.names, m.current), number
	}
	m.groups = append(m.groups, slices.Repeat([]int32{number}, added)...)
}

// parsed spares the several openings of one step from parsing it again.
var parsed = recent.Files[*Mesh]{Most: 2}

// Opener returns the Open of a container format.
func Opener(parse func(stream.Source) (*Mesh, error)) func(path, step string, choice dataset.Choice) (*dataset.Data, error) {
	return func(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
		m, err := parsed.Get(path, func() (*Mesh, error) {
			file, err := stream.Text(path)
			if err != nil {
				return nil, err
			}
			m, err := parse(file)
			if err != nil {
				return nil, err
			}
			m.closeGroup()
			m.Points.Source = path
			return m, m.check()
		})
		if err != nil {
			return nil, err
		}
		return m.choose(choice)
	}
}

func (m *Mesh) check() error {
	if m.Count > dataset.MaxPiece || len(m.Cells.Types) > dataset.MaxPiece {
		return fmt.Errorf("its points or cells pass the limit of %d", dataset.MaxPiece)
	}
	if len(m.Cells.Types) == 0 {
		return nil
	}
	return m.Cells.Check(dataset.Size{Points: m.Count, Cells: len(m.Cells.Types)})
}

func (m *Mesh) choose(choice dataset.Choice) (*dataset.Data, error) {
	arrays, all := slices.Clone(m.Arrays), slices.Clone(m.Columns)
	if len(m.names) > 1 {
		column := dataset.Memory(m.groups, 1)
		arrays, all = append(arrays, column.Describe(m.GroupWord, dataset.OnCells)), append(all, column)
	}
	items, err := choice.Resolve(m.items(arrays))
	if err != nil {
		return nil, err
	}
	size, content := dataset.Size{Points: m.Count, Cells: len(m.Cells.Types)}, &dataset.Content{Points: m.Points, Columns: all}
	if len(dataset.Chosen(items)) < len(items) {
		size = m.keep(items, arrays, content)
	} else if size.Cells > 0 {
		content.Cells = InMemory(m.Cells)
	}
	d := dataset.NewPointSet(size, arrays, content)
	if len(items) > 1 {
		d.Contents = items
	}
	return d, nil
}

func (m *Mesh) items(arrays []dataset.Array) []dataset.Item {
	counts, names := make([]int, len(m.names)), []string{}
	for _, group := range m.groups {
		counts[group]++
	}
	for _, a := range arrays {
		names = append(names, a.Name)
	}
	items := make([]dataset.Item, len(m.names))
	for i, name := range m.names {
		items[i] = dataset.Item{Name: name, Kind: dataset.KindMesh, About: fmt.Sprintf("%s %d, of %d cells", m.GroupWord, i, counts[i]), Arrays: names, Group: "mesh"}
	}
	return items
}

// keep narrows the content to the cells of the chosen groups, and the points that they use.
func (m *Mesh) keep(items []dataset.Item, arrays []dataset.Array, content *dataset.Content) dataset.Size {
	var cells dataset.Cells
	var kept []int32
	for i, group := range m.groups {
		if items[group].Chosen {
			cells.Append(m.Cells.Types[i], m.Cells.Corners(i))
			kept = append(kept, int32(i))
		}
	}
	used := slices.Compact(slices.Sorted(slices.Values(cells.Connectivity)))
	for i, point := range cells.Connectivity {
		number, _ := slices.BinarySearch(used, point)
		cells.Connectivity[i] = int32(number)
	}
	content.Points, content.Cells = columns.Pick(content.Points, used), InMemory(cells)
	for i, a := range arrays {
		if a.Association == dataset.OnCells {
			content.Columns[i] = columns.Pick(content.Columns[i], kept)
		} else {
			content.Columns[i] = columns.Pick(content.Columns[i], used)
		}
	}
	return dataset.Size{Points: len(used), Cells: len(kept)}
}

// InMemory returns the [dataset.Content.Cells] of cells that have been parsed.
func InMemory(cells dataset.Cells) func(from, to int) (dataset.Cells, error) {
	return func(from, to int) (dataset.Cells, error) {
		some := dataset.Cells{
			Types: slices.Clone(cells.Types[from:to]), Offsets: slices.Clone(cells.Offsets[from : to+1]),
			Connectivity: slices.Clone(cells.Connectivity[cells.Offsets[from]:cells.Offsets[to]]),
		}
		for i := range some.Offsets {
			some.Offsets[i] -= cells.Offsets[from]
		}
		return some, nil
	}
}
