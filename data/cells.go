package data

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Cells is some cells of a mesh, in the order of their ids, with their points and the values of some fields.
// A place may have several points.
type Cells struct {
	mesh.Mesh
	IDs []int64
	// Owned marks the cells that belong to this patch and no other. The rest are ghosts.
	Owned  []bool
	Fields []dataset.Field
	Values []mesh.Field // for each of Fields
}

// Field returns a field's values, which are none for no field. It panics if the cells lack the field.
func (c *Cells) Field(f dataset.Field) mesh.Field {
	if f.Name == "" {
		return mesh.Field{}
	}
	i := indexOfField(c.Fields, f)
	if i < 0 {
		panic(fmt.Sprintf("the mesh was dealt out without the field %q", f.Name))
	}
	return c.Values[i]
}

func indexOfField(fields []dataset.Field, f dataset.Field) int {
	return slices.IndexFunc(fields, func(other dataset.Field) bool { return sameField(other, f) })
}

// Part returns the cells as the kernels take them, with a field for their colours and a threshold. Either may be none.
func (c *Cells) Part(color dataset.Field, test Threshold) mesh.Part {
	part := mesh.Part{
		Mesh: c.Mesh, Color: c.Field(color),
		Owns: func(cell int) bool { return c.Owned[cell] },
		ID:   func(cell int) uint32 { return uint32(c.IDs[cell]) },
	}
	if test.Field.Name != "" {
		part.Threshold = &mesh.Threshold{Field: c.Field(test.Field), Min: test.Min, Max: test.Max}
	}
	return part
}

func (c *Cells) point(i int32) mesh.Point { return mesh.Point(c.Points[3*int(i):]) }

// sort puts the cells in the order of their ids, and drops all but the first of any that came twice.
func (c *Cells) sort() {
	sorted := 1
	for sorted < len(c.IDs) && c.IDs[sorted-1] < c.IDs[sorted] {
		sorted++
	}
	if sorted >= len(c.IDs) {
		return
	}
	// Only ghosts are out of order, and they are few, so they are sorted apart and merged with the rest.
	late := make([]int32, len(c.IDs)-sorted)
	for i := range late {
		late[i] = int32(sorted + i)
	}
	slices.SortFunc(late, func(a, b int32) int { return cmp.Or(cmp.Compare(c.IDs[a], c.IDs[b]), int(a-b)) })
	order := make([]int32, 0, len(c.IDs))
	for early := int32(0); int(early) < sorted || len(late) > 0; {
		next := early
		if len(late) > 0 && (int(early) == sorted || c.IDs[late[0]] < c.IDs[early]) {
			next, late = late[0], late[1:]
		} else {
			early++
		}
		if len(order) == 0 || c.IDs[order[len(order)-1]] != c.IDs[next] {
			order = append(order, next)
		}
	}
	c.reorder(order)
}

func (c *Cells) reorder(order []int32) {
	offsets, corners := make([]int64, 1, len(order)+1), make([]int32, 0, len(c.Connectivity))
	for from := 0; from < len(order); {
		to := from + 1
		for to < len(order) && order[to] == order[to-1]+1 {
			to++
		}
		first, end := order[from], order[to-1]+1
		shift := int64(len(corners)) - c.Offsets[first]
		for _, offset := range c.Offsets[first+1 : end+1] {
			offsets = append(offsets, offset+shift)
		}
		corners, from = append(corners, c.Connectivity[c.Offsets[first]:c.Offsets[end]]...), to
	}
	c.Offsets, c.Connectivity = offsets, corners
	c.Types, c.IDs, c.Owned = gather(c.Types, order), gather(c.IDs, order), gather(c.Owned, order)
	for i := range c.Values {
		if f := &c.Values[i]; f.OnCells {
			f.Values = gather(f.Values, order)
		}
	}
}

func gather[T any](values []T, indices []int32) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}
