package data

import (
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// GridField is a field as the samples of a grid.
type GridField struct {
	Set   Set
	Field dataset.Field

	// Onto, unless it is zero, is a grid other than the data's own, to which the field is carried over. It is NaN
	// where the data does not reach. The grid's coordinates count from Centre.
	Onto   geom.Grid
	Centre geom.Vec
	// Mesh is what [Step.Mesh] gave for that grid, if the data is a mesh. Only cells that pass Threshold then count.
	Mesh      Mesh
	Threshold Threshold
}

// Owner returns the step that the field belongs to.
func (f GridField) Owner() StepID { return f.Set.Step }

// At returns the field as one part sees it.
func (f GridField) At(part Part) GridField {
	f.Set.Part, f.Mesh.Set.Part = part, part
	return f
}

func (f *GridField) carriedOver() bool { return f.Onto.Dims != [3]int{} }

// GridPatch is a box of a grid's cells.
type GridPatch struct {
	Cells geom.Extent
	// Streamed says that the part's box does not fit in the budget, and that this is one of many.
	Streamed bool
}

// placed marks the keys that name a grid's patch, and so go stale when work moves.
func (GridPatch) placed() {}

// gridLayout is what an executor knows of a field before it reads a patch.
type gridLayout struct {
	grid    geom.Grid
	stored  dataset.Type
	slowest int
	ranges  sync.Map // by geom.Extent, the kernels.Range of each streamed patch that has been read
}

var gridLayouts = NewCache("data.gridLayout", func(ctx *promise.Context, f GridField) (*gridLayout, error) {
	l := &gridLayout{grid: f.Onto, stored: dataset.Float32, slowest: 2}
	if f.Mesh.Deal != 0 {
		return l, nil
	}
	d, on, err := f.Set.openField(ctx, f.Field)
	if err != nil {
		return nil, err
	}
	if l.grid.CellData = on == dataset.OnCells; !f.carriedOver() {
		l.grid = GridOf(d.Grid, on)
		readable := geom.Extent{Max: l.grid.Samples()}
		if f.Set.Provided() {
			readable = l.grid.Stored(f.Set.Part.Cells(&l.grid, nil))
		}
		if l.stored, err = d.StoredType(f.Field, readable); err != nil {
			return nil, err
		}
	}
	l.slowest, err = d.SlowestAxis()
	return l, err
})

// sampleBytes returns what a sample takes, with its share of macrocells and of a layer's tables.
func sampleBytes(stored dataset.Type) float64 { return float64(stored.Size()) + 0.2 }

func (l *gridLayout) bytes(cells geom.Extent) int64 {
	return int64(sampleBytes(l.stored) * float64(l.grid.Stored(cells).Count()))
}

// GridPart is a part's box of a grid, for some fields that are used together.
type GridPart struct {
	Cells   geom.Extent
	Patches []GridPatch
	layouts []*gridLayout
}

// Divide cuts a part's box of some fields, which share a grid, into patches. A box that fits in the budget is one
// patch, since rays are slowed by every face between two that they cross.
func Divide(ctx *promise.Context, cuts []kd.Cut, fields ...GridField) (*GridPart, error) {
	p := new(GridPart)
	for _, f := range fields {
		l, err := gridLayouts.Get(ctx, f)
		if err != nil {
			return nil, err
		}
		p.layouts = append(p.layouts, l)
	}
	first := p.layouts[0]
	switch p.Cells = fields[0].Set.Part.Cells(&first.grid, cuts); {
	case p.Cells.Count() == 0:
	case p.Bytes(GridPatch{Cells: p.Cells}) <= room(ctx):
		p.Patches = []GridPatch{{Cells: p.Cells}}
	default:
		// The size is the same for up to three fields of any type, so that what one use learns of a patch serves the next.
		const fewestCells = 1 << 10
		most := room(ctx) / batchesInRoom / int64(4*max(len(fields), 3))
		for _, cells := range tile(p.Cells, max(int(most), fewestCells), first.slowest) {
			p.Patches = append(p.Patches, GridPatch{cells, true})
		}
	}
	return p, nil
}

// Crop leaves of the patches only what lies in some cells.
func (p *GridPart) Crop(cells geom.Extent) {
	for i := range p.Patches {
		p.Patches[i].Cells = p.Patches[i].Cells.Intersect(cells)
	}
	p.Patches = slices.DeleteFunc(p.Patches, func(patch GridPatch) bool { return patch.Cells.Count() == 0 })
}

// MayCrop reports whether it pays to read only some boxes of a source's grid; none stands for all of it. That is so
// only while nothing else has been asked of the source, since someone who moves a slice will want the rest.
func (s *Step) MayCrop(source int, boxes []geom.Extent) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	src := s.sources[source]
	if src.crops == nil {
		src.crops = boxes
	}
	src.readWhole = src.readWhole || boxes == nil || !slices.Equal(src.crops, boxes)
	return !src.readWhole
}

// Bytes returns about how much memory the fields take in a patch.
func (p *GridPart) Bytes(patch GridPatch) (bytes int64) {
	for _, l := range p.layouts {
		bytes += l.bytes(patch.Cells)
	}
	return bytes
}

// Range returns bounds on the values of the i-th field in a patch. They are infinite until the patch has been read.
func (p *GridPart) Range(i int, patch GridPatch) kernels.Range {
	if known, ok := p.layouts[i].ranges.Load(patch.Cells); ok {
		return known.(kernels.Range)
	}
	return AnyRange
}

// tile cuts an extent into a lattice of boxes of at most so many cells. They are slabs across the slowest axis, unless
// those would be so thin that they were mostly ghosts. The slowest axis comes last in their order too.
func tile(cells geom.Extent, most, slowest int) (boxes []geom.Extent) {
	const thinnest = 16
	axes, dims, counts := [3]int{slowest, 1, 2 - slowest}, cells.Dims(), [3]int{1, 1, 1}
	if slowest == 1 {
		axes = [3]int{1, 2, 0}
	}
	side := dims
	for _, floor := range []int{thinnest, 1} {
		for _, axis := range axes {
			side[axis] = min(side[axis], max(most/(geom.Extent{Max: side}.Count()/side[axis]), floor))
			counts[axis] = (dims[axis] + side[axis] - 1) / side[axis]
		}
	}
	for index := range (geom.Extent{Max: [3]int{counts[axes[2]], counts[axes[1]], counts[axes[0]]}}).All() {
		var box geom.Extent
		for n, axis := range axes {
			own := span{cells.Min[axis], cells.Max[axis]}.fraction(index[2-n], counts[axis])
			box.Min[axis], box.Max[axis] = own.from, own.to
		}
		boxes = append(boxes, box)
	}
	return boxes
}

// loads returns the reading of each of a part's patches of the field, whose values may be only on a GPU.
func (f GridField) loads(ctx *promise.Context, cuts []kd.Cut) ([]Load[*Block], error) {
	part, err := Divide(ctx, cuts, f)
	if err != nil {
		return nil, err
	}
	loads := make([]Load[*Block], len(part.Patches))
	for i, patch := range part.Patches {
		loads[i] = Load[*Block]{Bytes: part.Bytes(patch), Get: func(ctx *promise.Context) (*Block, error) { return f.BlockAnywhere(ctx, patch) }}
	}
	return loads, nil
}
