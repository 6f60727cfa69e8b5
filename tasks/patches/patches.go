// Package patches cuts a data set into patches for a script's functions, and makes a data set of what those return.
// python/oriel/patches.py is its other side.
//
// The patches of package data suit the executors. These follow from the data alone, so that whatever is computed from
// them is the same for any ranks. An executor holds only its share of a simulation's data, so a patch may have to be
// put together from fragments that several have read.
package patches

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
)

// Request says what the patches are to have.
type Request struct {
	// Fields names arrays or expressions. Nil stands for all the arrays that a patch can hold.
	Fields []string `json:"fields"`
	// Ghosts counts layers of a grid's samples or rings of a mesh's cells. For particles it is a distance.
	Ghosts float64 `json:"ghosts"`
	// Size is about the most samples, cells or particles that a patch owns; 0 has it chosen.
	Size int `json:"size"`
}

// Set is the patches of one source of a step, which must stay open as long as they are read.
type Set struct {
	cutting
	header *dataset.Header
}

// cutting is how one kind of data is cut.
type cutting interface {
	// Len returns the number of patches.
	Len() int
	// Read has a patch read. An outline is enough to say where its values lie, and may lack them.
	Read(patch int, outline bool) tasks.Promise
	// Close frees what the executors hold of the patches.
	Close()
}

const (
	// aimedFor is enough patches to keep a few nodes busy, unless they would be very small or very large.
	aimedFor    = 64
	mostPatches = 1 << 20
	mostGhosts  = 1 << 10
)

// Open cuts a source into patches. It reads them only if their ghosts must be searched for.
func Open(ctx context.Context, step *data.Step, source int, r Request) (_ *Set, err error) {
	s := &Set{header: step.Header(source)}
	isParticles := !s.header.HasGrid() && !data.HasCells(s.header)
	switch {
	case s.header.Made != nil:
		return nil, fault.Inputf("a filter's cells cannot be mapped over; map over its input, or over an extract of it")
	case r.Size < 0:
		return nil, fault.Inputf("patch_size is %d; give a number above 0", r.Size)
	case !(r.Ghosts >= 0) || !isParticles && (r.Ghosts > mostGhosts || r.Ghosts != float64(int(r.Ghosts))):
		return nil, fault.Inputf("ghosts is %g; give a whole number from 0 to %d, or for particles a distance", r.Ghosts, mostGhosts)
	}
	c := &cutter{Request: r, step: step, source: source, header: s.header, rt: step.Cluster.Runtime, executors: step.Cluster.Runtime.Executors()}
	if err := c.findFields(ctx); err != nil {
		return nil, err
	}
	switch {
	case s.header.HasGrid():
		s.cutting, err = c.cutGrid()
	case isParticles:
		s.cutting, err = c.cutParticles(ctx)
	default:
		s.cutting, err = c.cutMesh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// cutter is what all kinds of data are cut with.
type cutter struct {
	Request
	step      *data.Step
	source    int
	header    *dataset.Header
	rt        *promise.Runtime
	executors []int
	query     query
	// bound says that each executor can read only its own share.
	bound bool
}

// query says what an executor reads of a patch.
type query struct {
	// Sweep has the components of all the fields, in order.
	Sweep  data.ExactSweep
	Fields []field
	// The executors are so many ranks from the first.
	FirstRank, Parts int
}

// field is one of a patch's arrays. Its components are stored one after another.
type field struct {
	Name       string              `json:"name"`
	On         dataset.Association `json:"on"`
	Components int                 `json:"components"`
	// Held is the type in which it travels, which can mark holes: by NaN, or in 64 bits by its bits. Type is that of the data.
	Held dataset.Type `json:"held"`
	Type dataset.Type `json:"type"`
}

func (c *cutter) findFields(ctx context.Context) (err error) {
	h, names := c.header, c.Fields
	for i, a := range h.Arrays {
		if c.Fields == nil && !a.IsGhosts() {
			names = append(names, h.FieldName(i))
		}
	}
	var components []string
	for _, name := range names {
		f, parts, err := c.describe(name)
		switch fields := c.query.Fields; {
		case err != nil:
			return err
		case h.Kind != dataset.KindVolume || len(fields) == 0 || f.On == fields[0].On:
			c.query.Fields, components = append(fields, f), append(components, parts...)
		case c.Fields != nil:
			return fault.Inputf("%q is on a grid's %ss and %q on its %ss, and a patch holds one kind; map over each in turn", fields[0].Name, fields[0].On, f.Name, f.On)
		}
	}
	c.query.FirstRank, c.query.Parts = c.executors[0], len(c.executors)
	c.query.Sweep, err = c.step.ExactSweep(ctx, c.source, components...)
	c.query.Sweep.KeepsBits = true
	c.bound = c.query.Sweep.Set.Provided() || data.HasCells(h) && slices.ContainsFunc(c.query.Sweep.Fields, func(f dataset.Field) bool {
		stage, _ := h.Stages(f)
		return stage != nil
	})
	return err
}

// describe also returns the field that each component is.
func (c *cutter) describe(name string) (f field, components []string, err error) {
	if components, err = c.header.Components(c.step.Field(c.source, name)); err != nil {
		return f, nil, err
	}
	array, err := c.header.Resolve(c.step.Field(c.source, components[0]))
	f = field{Name: cmp.Or(name, "value"), On: array.Association, Components: len(components), Held: dataset.Float64, Type: array.Type}
	switch isAdaptive := c.header.Kind == dataset.KindAMR; {
	case isAdaptive && f.On == dataset.OnPoints: // each cell gets the mean of its corners
		f.Held, f.Type = dataset.Float32, dataset.Float32
	case f.Type == dataset.Float32 || f.Type.Size() <= 2:
		f.Held = dataset.Float32
	case f.Type.Size() == 8:
		f.Held = f.Type // no float holds all the bits of a large id
	}
	if c.header.Kind == dataset.KindAMR && c.Ghosts > 0 { // a ghost may be a mean
		f.Type = f.Held
	}
	return f, components, err
}

// sizeFor returns the size of the patches of so many samples, cells or particles.
func (c *cutter) sizeFor(count, least, most int) (int, error) {
	size := cmp.Or(c.Size, max(min(max(count/aimedFor, least), most), 2*count/mostPatches))
	if count/size > mostPatches {
		return 0, fault.Inputf("a patch_size of %d would give over %d patches; raise it", size, mostPatches)
	}
	return size, nil
}

func (c *cutter) part(index int) data.Part { return data.Part{Index: index, Of: len(c.executors)} }

// anywhere stands for the index of a part where any can do the reading.
const anywhere = -1

// on returns the option that has a task run on a part.
func (c *cutter) on(part int) promise.Option {
	if part == anywhere {
		return promise.Option{}
	}
	return promise.On(c.executors[part])
}

// part returns the part that a task reads as. Any will do for a file, and the executor's own has that open already.
func (q *query) part(ctx *promise.Context, index int) data.Part {
	if index == anywhere {
		index = ctx.Rank() - q.FirstRank
	}
	return data.Part{Index: index, Of: q.Parts}
}

// about is the JSON of a patch, as Patch in Python takes it.
type about struct {
	Kind   dataset.Kind `json:"kind"`
	Index  int          `json:"index"`
	Fields []field      `json:"fields"`
	Grid   *gridAbout   `json:"grid,omitempty"`
	Mesh   *meshAbout   `json:"mesh,omitempty"`
}

func (a *about) encode() []byte {
	text, err := json.Marshal(a)
	if err != nil {
		panic(fmt.Sprint("a grid's geometry is not finite: ", err))
	}
	return text
}

// evenly returns the i-th of n nearly equal parts of a length.
func evenly(length, i, n int) (from, to int) { return length * i / n, length * (i + 1) / n }

func divideUp(a, b int) int { return (a + b - 1) / b }

// getAll waits for some promises, and releases them. If it fails, it cancels them.
func getAll[T any](ctx context.Context, rt *promise.Runtime, promises []promise.Promise[T]) ([]T, error) {
	all := promise.All(rt, promises)
	defer rt.Release(all)
	values, err := promise.Get(ctx, rt, all)
	drop(rt, promises)
	return values, err
}

// drop cancels and releases some promises.
func drop[T any](rt *promise.Runtime, promises []promise.Promise[T]) {
	for _, p := range slices.Backward(promises) {
		rt.Cancel(p)
	}
	release(rt, promises)
}

func release[T any](rt *promise.Runtime, promises []promise.Promise[T]) {
	for _, p := range promises {
		rt.Release(p)
	}
}
