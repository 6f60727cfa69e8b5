package data

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Space gives a source's fields at any places. Each place has one home, a patch of one part, which can tell what is
// there. The answer does not depend on which patch gives it. A Space is plain data.
type Space struct {
	Set    Set
	Fields []dataset.Field
	// Flowing is for following a field. Values on cells are then interpolated too, only cells of the highest dimension
	// count, and a place a little off a sheet is moved onto it.
	Flowing bool
	Centre  geom.Vec

	Cuts      []kd.Cut // of a grid
	Mesh      Mesh
	Dimension int // the highest of a mesh's cells
}

// Space prepares a source with cells for that. Call it, and use what it returns, within [Step.Retry].
func (s *Step) Space(ctx context.Context, source int, fields []dataset.Field, flowing bool) (sp Space, err error) {
	sp = Space{Set: s.Set(source), Fields: fields, Flowing: flowing, Cuts: s.query(source, dataset.Field{}).Cuts}
	if sp.Centre, err = s.Centre(ctx); err != nil || s.Header(source).HasGrid() {
		return sp, err
	}
	sp.Mesh, sp.Dimension, err = s.searchedMesh(ctx, source, fields, sp.search())
	return sp, err
}

func (sp *Space) search() search {
	if sp.Flowing {
		return flow
	}
	return probes
}

// Place is a question to a [Sampler], and its answer.
type Place struct {
	// At is in the data's coordinates. The sampler moves it onto a sheet that it is found in.
	At geom.Vec
	// Near is the id of a cell of a mesh to try first, or -1. The sampler sets it.
	Near  int64
	index int32           // where that cell last was in a patch
	reach [1]mesh.CellBox // of that cell

	Outcome Outcome
	// Size is about how far the cell extends along each axis. Normal is that of a sheet, and otherwise zero.
	Size, Normal geom.Vec
}

// Outcome says what a [Sampler] knows of a place.
type Outcome uint8

// The outcomes.
const (
	Found Outcome = iota
	Outside
	// Elsewhere says to ask the place's home, which never gives this answer.
	Elsewhere
)

// Sampler interpolates in one patch. It serves one goroutine.
type Sampler interface {
	// Sample answers some places. For each that is found, it writes the values of count fields from first on to that
	// place's row of values, in the units in which they are read.
	Sample(places []Place, first, count int, values []float64)
}

// Abreast is how many places a [Sampler] looks up together, so that they share their waits for memory.
const Abreast = mesh.Abreast

// region is a patch that has been loaded.
type region interface {
	// sample lends use a sampler.
	sample(use func(Sampler) error) error
	// bounds returns a box round the places that are found at home there.
	bounds() geom.Box
}

// layout is a space as one part sees it.
type layout interface {
	// home returns the part that a place belongs to, or -1 if it is outside. patch counts only if that part is this one.
	home(at geom.Vec) (part, patch int)
	patches() []int
	load(patch int) Load[region]
}

// Homes is a space as one part sees it.
type Homes struct{ layout }

// Open returns the space as a part sees it.
func (sp Space) Open(ctx *promise.Context, part Part) (h Homes, err error) {
	if sp.Set = sp.Set.At(part); sp.Mesh.Deal != 0 {
		h.layout, err = newMeshSpace(&sp)
		return h, err
	}
	d, err := readers.Get(ctx, sp.Set)
	switch {
	case err != nil:
	case d.Kind == dataset.KindAMR:
		h.layout, err = newLeafSpace(ctx, &sp)
	default:
		h.layout, err = newGridSpace(ctx, &sp)
	}
	return h, err
}

// Forget frees what an executor has made only to look places up in the space.
func (sp *Space) Forget(ctx *promise.Context) {
	vectors.Forget(ctx, sp.Set.Step, func(k vectorKey) bool { return reflect.DeepEqual(k.Source, sp.Set.Source) })
	locators.Forget(ctx, sp.Set.Step, func(k indexKey) bool { return k.Mesh.Deal == sp.Mesh.Deal })
}

// PartOf returns the part that is a place's home, or -1 if no cell can hold it.
func (h Homes) PartOf(at geom.Vec) int {
	part, _ := h.home(at)
	return part
}

// Visit passes some items whose homes are this part's to use, in runs of at most so many, each with a sampler of its
// patch. It uses the task's threads, and streams patches that do not fit in the budget.
func (h Homes) Visit(ctx *promise.Context, items []int32, most int, place func(item int32) geom.Vec, use func(Sampler, []int32) error) error {
	lists := map[int][]int32{}
	for _, item := range items {
		_, patch := h.home(place(item))
		lists[patch] = append(lists[patch], item)
	}
	patches := slices.Sorted(maps.Keys(lists))
	return h.each(ctx, patches, func(patch int, r region) (work []func() error) {
		for run := range slices.Chunk(lists[patch], min(most, 1+len(items)/(4*ctx.Threads()))) {
			work = append(work, func() error { return r.sample(func(s Sampler) error { return use(s, run) }) })
		}
		return work
	})
}

// Scan passes the points of a grid that may be at home in this part to use, in boxes, each with a sampler of its patch.
func (h Homes) Scan(ctx *promise.Context, grid *geom.Grid, use func(Sampler, geom.Extent) error) error {
	const mostPoints = 1 << 16
	return h.each(ctx, h.patches(), func(_ int, r region) (work []func() error) {
		box, points := r.bounds(), geom.Extent{}
		for axis, count := range grid.Dims {
			index := func(x float64) int { return int(min(max(grid.Locate(axis, x), 0), float64(count))) }
			points.Min[axis], points.Max[axis] = index(box.Min[axis]), min(index(box.Max[axis])+2, count)
			if count == 1 {
				points.Min[axis] = 0
			}
		}
		if box.Empty() || points.Empty() {
			return nil
		}
		for _, some := range tile(points, mostPoints, 2) {
			work = append(work, func() error { return r.sample(func(s Sampler) error { return use(s, some) }) })
		}
		return work
	})
}

// each loads some patches in turn, and does the work that plan gives for them on the task's threads.
func (h Homes) each(ctx *promise.Context, patches []int, plan func(patch int, r region) []func() error) error {
	loads := make([]Load[region], len(patches))
	for i, patch := range patches {
		loads[i] = h.load(patch)
	}
	return Stream(ctx, loads, func(ctx *promise.Context, batch []region, _ bool) error {
		var work []func() error
		for i, r := range batch {
			work = append(work, plan(patches[i], r)...)
		}
		patches = patches[len(batch):]
		return inParallel(ctx, len(work), func(i int) error { return work[i]() })
	})
}
