package data

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Cells is some cells of a mesh, in the order of their ids, with their points and the values of some fields.
// A place may have several points.
type Cells struct {
	mesh.Mesh
	IDs []int64 // see [SourceID]
	// Owned marks the cells that belong to this patch and no other. The rest are ghosts.
	Owned  []bool
	Fields []dataset.Field
	Values []mesh.Field // for each of Fields

	rim mesh.PlaceSet // unless nil, only the cells that touch it need be here
}

// spareCells holds the memory of cells that have been released. A mesh passes through hundreds of patches of one size.
var spareCells spare.Pool[Cells]

// Release lets the cells' memory be used again, if they came from [Mesh.Cells]. Nothing may use them afterwards.
func (c *Cells) Release() { spareCells.Put(c) }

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
		Mesh: c.Mesh, Color: c.Field(color), Rim: c.rim,
		Owns: func(cell int) bool { return c.Owned[cell] },
		ID:   func(cell int) uint32 { return uint32(SourceID(c.IDs[cell])) },
	}
	if test.Field.Name != "" {
		part.Threshold = &mesh.Threshold{Field: c.Field(test.Field), Min: test.Min, Max: test.Max}
	}
	return part
}

func (c *Cells) point(i int32) mesh.Point { return mesh.Point(c.Points[3*int(i):]) }

func gather[T any](values []T, indices []int32) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}
