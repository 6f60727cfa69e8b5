// Package blocks assembles the meshes of formats in which blocks of elements share one list of nodes, and each
// component of a vector is a variable of its own.
package blocks

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// Variable has one value for each node of a mesh, or for each element of a block.
type Variable struct {
	Name, Units string
	Labels      []string
	dataset.Column
}

// Block is some elements, whose connectivity numbers the nodes of their mesh.
type Block struct {
	topology.List
	Variables []Variable
}

// Mesh is nodes, and blocks of elements on them. With no blocks it is particles.
type Mesh struct {
	Nodes int
	// Coordinates has x, y and z, of which the last may be the zero Column.
	Coordinates [3]dataset.Column
	Variables   []Variable
	Blocks      []Block
}

func (m *Mesh) cells() topology.List {
	lists := make([]topology.List, len(m.Blocks))
	for i, b := range m.Blocks {
		lists[i] = b.List
	}
	return topology.Join(lists)
}

// Data returns the mesh as one piece. A variable that only some blocks have is NaN in the others, and comes last.
func (m *Mesh) Data() (*dataset.Data, error) {
	cells := m.cells()
	if max(m.Nodes, cells.Count) > dataset.MaxPiece {
		return nil, fmt.Errorf("%d nodes and %d elements pass the limit of %d in one piece", m.Nodes, cells.Count, dataset.MaxPiece)
	}
	content := &dataset.Content{Points: columns.Vector(m.Nodes, m.Coordinates[:]...)}
	if len(m.Blocks) > 0 {
		content.Cells = cells.Read
	}
	var arrays []dataset.Array
	add := func(variables []Variable, on dataset.Association, count int) {
		for _, v := range withVectors(variables, count) {
			a := v.Describe(v.Name, on)
			a.Units, a.Labels = v.Units, v.Labels
			arrays, content.Columns = append(arrays, a), append(content.Columns, v.Column)
		}
	}
	complete, partial := Join(m.Blocks)
	add(m.Variables, dataset.OnPoints, m.Nodes)
	add(complete, dataset.OnCells, cells.Count)
	add(partial, dataset.OnCells, cells.Count)
	if len(arrays) > dataset.MaxArrays {
		return nil, fmt.Errorf("%d variables pass the limit of %d", len(arrays), dataset.MaxArrays)
	}
	return dataset.NewPointSet(dataset.Size{Points: m.Nodes, Cells: cells.Count}, arrays, content), nil
}

// Join returns the variables of some blocks over all their elements: those that every block has, and the others.
func Join(blocks []Block) (complete, partial []Variable) {
	var all []Variable
	parts := map[string][]columns.Part{}
	for i, b := range blocks {
		for _, v := range b.Variables {
			if parts[v.Name] == nil {
				all, parts[v.Name] = append(all, v), make([]columns.Part, len(blocks))
			}
			parts[v.Name][i].Column = v.Column
		}
	}
	for _, v := range all {
		isComplete := true
		for i, b := range blocks {
			parts[v.Name][i].Count = b.Count
			isComplete = isComplete && (parts[v.Name][i].Open != nil || b.Count == 0)
		}
		if v.Column = columns.Concatenate(parts[v.Name]...); isComplete {
			complete = append(complete, v)
		} else {
			partial = append(partial, v)
		}
	}
	return complete, partial
}

// Pick returns some of the values of each variable.
func Pick[T int32 | int](variables []Variable, list []T) []Variable {
	picked := slices.Clone(variables)
	for i := range picked {
		picked[i].Column = columns.Pick(picked[i].Column, list)
	}
	return picked
}

// cellRun is how many elements are held at a time during a pass over them.
const cellRun = 1 << 16

// EachRun reads all of a list's cells, some at a time, and checks them against the number of nodes.
func EachRun(list topology.List, nodes int, use func(first int, cells dataset.Cells)) error {
	for from := 0; from < list.Count; from += cellRun {
		to := min(from+cellRun, list.Count)
		cells, err := list.Read(from, to)
		if err == nil {
			err = cells.Check(dataset.Size{Points: nodes, Cells: to - from})
		}
		if err != nil {
			return err
		}
		use(from, cells)
	}
	return nil
}

// Subset is some of a mesh's nodes.
type Subset struct {
	// Nodes lists them in order.
	Nodes []int32
	// marks has a bit for each node of the mesh, and before counts the bits in the words before each.
	marks  []uint64
	before []int32
}

// UsedNodes finds the nodes of the mesh's elements, by reading all of those.
func (m *Mesh) UsedNodes() (*Subset, error) {
	s := &Subset{marks: make([]uint64, min(m.Nodes, dataset.MaxPiece)/64+1)}
	err := EachRun(m.cells(), m.Nodes, func(_ int, cells dataset.Cells) {
		for _, node := range cells.Connectivity {
			s.marks[node/64] |= 1 << (node % 64)
		}
	})
	for i, word := range s.marks {
		for s.before = append(s.before, int32(len(s.Nodes))); word != 0; word &= word - 1 {
			s.Nodes = append(s.Nodes, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return s, err
}

// index returns the place of a node in the subset, or -1.
func (s *Subset) index(node int32) int32 {
	if node < 0 || int(node/64) >= len(s.marks) || s.marks[node/64]&(1<<(node%64)) == 0 {
		return -1
	}
	return s.before[node/64] + int32(bits.OnesCount64(s.marks[node/64]&(1<<(node%64)-1)))
}

// KeepNodes leaves the mesh with some nodes only. Its blocks must not use the old numbers any more.
func (m *Mesh) KeepNodes(nodes []int32) {
	m.Nodes, m.Variables = len(nodes), Pick(m.Variables, nodes)
	for a, c := range m.Coordinates {
		if c.Open != nil {
			m.Coordinates[a] = columns.Pick(c, nodes)
		}
	}
}

// Compact drops the nodes that no element uses, so that a part of a mesh has its own bounds and ranges.
func (m *Mesh) Compact(used *Subset) {
	m.KeepNodes(used.Nodes)
	m.Blocks = slices.Clone(m.Blocks)
	for i, b := range m.Blocks {
		m.Blocks[i].Read = func(from, to int) (dataset.Cells, error) {
			cells, err := b.Read(from, to)
			for k, node := range cells.Connectivity {
				cells.Connectivity[k] = used.index(node)
			}
			return cells, err
		}
	}
}

// Select calls use with each cell that a rising list names. Cells that lie close together are read at once.
func Select(list topology.List, indices []int, use func(k int, t dataset.CellType, points []int32) error) error {
	const widestGap = 1 << 10
	for k := 0; k < len(indices); {
		first, end := indices[k], k+1
		for end < len(indices) && indices[end]-indices[end-1] <= widestGap && indices[end]-first < cellRun {
			end++
		}
		if first < 0 || indices[end-1] >= list.Count {
			return fmt.Errorf("the file is corrupt: a set names elements beyond the %d that there are", list.Count)
		}
		cells, err := list.Read(first, indices[end-1]+1)
		for ; k < end && err == nil; k++ {
			err = use(k, cells.Types[indices[k]-first], cells.Corners(indices[k]-first))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// InMemory returns the list of some cells.
func InMemory(all dataset.Cells) topology.List {
	return topology.List{Count: len(all.Types), Read: func(from, to int) (cells dataset.Cells, _ error) {
		for i := from; i < to; i++ {
			cells.Append(all.Types[i], all.Corners(i))
		}
		return cells, nil
	}}
}
