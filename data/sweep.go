package data

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// MostRings is how many rings of ghost cells a patch can have.
const MostRings = 2

// Sweep passes through a data set of any kind as [Cells]: a grid's as voxels, and particles as vertices, whose ids are
// their places in the data set. It is plain data.
type Sweep struct {
	Set    Set
	Fields []dataset.Field
	Rings  int
	Centre geom.Vec // from which places count

	Cuts []kd.Cut // of a grid
	// Measured marks those of Fields that have been read whole for their range.
	Measured []bool
	Mesh     Mesh
}

// Interest says which cells can matter, so that the others need not be read or made.
type Interest struct {
	// Misses reports whether nothing matters among cells that have these bounds, and these values of Field.
	// Field is one of those that are read, or none.
	Misses func(bounds geom.Box, values kernels.Range) bool
	Field  dataset.Field
	// OuterOnly says that solids matter only if they have a face that no other has.
	OuterOnly bool
	// Keeps, unless nil, reports whether no such solids are left out or cut, which would bare faces of the others.
	Keeps func(bounds geom.Box, values kernels.Range) bool
}

// Everything is the interest in all cells.
var Everything = Interest{Misses: func(geom.Box, kernels.Range) bool { return false }}

// Sweep prepares a source to be passed through with some fields, and up to [MostRings] rings of ghost cells.
// Call it, and use what it returns, within [Step.Retry]. Given any levels, a mesh's cells that cross none may be left out.
func (s *Step) Sweep(ctx context.Context, source int, fields []dataset.Field, rings int, levels ...Level) (w Sweep, err error) {
	w = Sweep{Set: s.Set(source), Rings: rings, Cuts: s.query(source, dataset.Field{}).Cuts}
	w.Fields = WithFields(nil, fields...)
	for _, f := range w.Fields {
		w.Measured = append(w.Measured, s.isMeasured(source, measured{name: f.Name}))
	}
	if w.Centre, err = s.Centre(ctx); err == nil && (HasCells(s.Header(source)) || s.Header(source).Made != nil) {
		w.Mesh, err = s.Mesh(ctx, source, MeshRequest{Fields: w.Fields, Rings: rings, Levels: levels})
	}
	return w, err
}

// Each passes a part's patches to use, on the task's threads and in any order. They are valid only during the call.
func (w Sweep) Each(ctx *promise.Context, part Part, wanted Interest, use func(*Cells) error) error {
	w.Set, w.Mesh = w.Set.At(part), w.Mesh.At(part)
	if w.Mesh.Deal != 0 {
		return w.eachOfMesh(ctx, wanted, use)
	}
	d, err := readers.Get(ctx, w.Set)
	switch {
	case err != nil:
		return err
	case d.Kind == dataset.KindAMR:
		return w.eachOfLeaves(ctx, wanted, use)
	case d.Kind == dataset.KindVolume:
		return w.eachOfGrid(ctx, wanted, use)
	}
	runs := runsOf(&d.Header, dataset.OnPoints, part.share(&d.Header, dataset.OnPoints, w.Set.Provided()), runLength)
	return w.Set.eachRun(ctx, d, runs, func(i int) error {
		defer CollectGarbage(ctx)
		c, err := w.vertices(d, runs[i])
		if err != nil {
			return err
		}
		return use(c)
	})
}

func (w *Sweep) eachOfGrid(ctx *promise.Context, wanted Interest, use func(*Cells) error) error {
	v := Voxels{Grid: GridField{Set: w.Set}.At(w.Set.Part), Fields: w.Fields, Rings: w.Rings, Centre: w.Centre}
	fields, _, err := v.gridFields(ctx)
	if err != nil {
		return err
	}
	part, err := Divide(ctx, w.Cuts, fields...)
	if err != nil {
		return err
	}
	var loads []Load[None]
	grid := part.layouts[0].grid.From(w.Centre)
	for _, patch := range part.Patches {
		values := AnyRange
		if i := indexOfField(w.Fields, wanted.Field); i >= 0 {
			values = part.Range(i, patch)
		}
		if !wanted.Misses(grid.Box(patch.Cells.Grow(1, 1).Intersect(geom.Extent{Max: grid.Cells()})), values) {
			get := func(ctx *promise.Context) (None, error) { return None{}, v.Each(ctx, patch, wanted, use) }
			loads = append(loads, Load[None]{Bytes: part.Bytes(patch), Get: get})
		}
	}
	return Each(ctx, loads, func(None) error { return nil })
}

func (w *Sweep) eachOfMesh(ctx *promise.Context, wanted Interest, use func(*Cells) error) error {
	patches, err := w.Mesh.Patches()
	if err != nil {
		return err
	}
	patches = slices.DeleteFunc(patches, func(p MeshPatch) bool { return wanted.Misses(p.Bounds, p.Range(wanted.Field)) })
	return inParallel(ctx, len(patches), func(i int) error {
		defer CollectGarbage(ctx)
		dealt, err := w.Mesh.Cells(patches[i].Index)
		if err != nil {
			return err
		}
		defer dealt.Release()
		return use(dealt.Only(w.Fields))
	})
}

// vertices reads a run of particles as cells of one point. Those that are hidden or copy another piece's are left out.
func (w *Sweep) vertices(d *dataset.Data, r run) (*Cells, error) {
	c := &Cells{Fields: w.Fields}
	c.Points, c.Offsets = make([]float32, 3*r.len()), []int64{0}
	if err := readPoints(d, r, w.Centre, slicex.View[mesh.Point](c.Points)); err != nil {
		return nil, err
	}
	for _, f := range w.Fields {
		values := make([]float32, r.len())
		if _, err := d.ReadRange(f, r.piece, r.from, values); err != nil {
			return nil, err
		}
		c.Values = append(c.Values, mesh.Field{Values: values})
	}
	ghosts, err := d.ReadGhosts(dataset.OnPoints, r.piece, r.from, r.to)
	for i := range r.len() {
		if ghosts == nil || ghosts[i] == 0 {
			c.Connectivity, c.IDs = append(c.Connectivity, int32(i)), append(c.IDs, int64(r.first+i))
			c.Offsets = append(c.Offsets, int64(len(c.IDs)))
		}
	}
	c.Types, c.Owned = slices.Repeat([]dataset.CellType{dataset.Vertex}, len(c.IDs)), slices.Repeat([]bool{true}, len(c.IDs))
	return c, err
}
