package filter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Request asks for the output of a chain of filters.
type Request struct {
	// Source is the index of one of the step's data sets.
	Source int
	// Chain is applied in order. Without any filter, the output is the source's cells or particles.
	Chain []Filter
	// Fields names the arrays or expressions that the output carries. An array keeps all its components.
	Fields []string
}

// chain is a request as the executors run it.
type chain struct {
	Filters []Filter
	Carried []dataset.Field // one for each component of each of the output's arrays
	Sweep   data.Sweep

	arrays []dataset.Array
	rings  int
}

// prepare checks the request, and takes it to the units and coordinates in which the step is read.
func (r *Request) prepare(ctx context.Context, step *data.Step) (c chain, err error) {
	if err := step.Check(r.Source); err != nil {
		return c, err
	}
	centre, err := step.Centre(ctx)
	if err != nil {
		return c, err
	}
	c.Filters = slices.Clone(r.Chain)
	for i := len(c.Filters) - 1; i >= 0; i-- {
		f := &c.Filters[i]
		on, err := f.prepare(ctx, step, r.Source, centre)
		if err != nil {
			return c, fmt.Errorf("filter %d (%s): %w", i+1, f.Kind, err)
		}
		if c.rings = f.ghosts(on, c.rings); c.rings > data.MostRings {
			return c, fault.Inputf("filter %d (%s) and those after it need %d rings of ghost cells, and the limit is %d; "+
				"each isosurface of a field on cells takes one, so use a field on points, or a shorter chain", i+1, f.Kind, c.rings, data.MostRings)
		}
	}
	for _, name := range r.Fields {
		if err := c.carry(ctx, step, r.Source, name); err != nil {
			return c, err
		}
	}
	return c, nil
}

// prepare is [Request.prepare] for one filter, and returns what its field is on.
func (f *Filter) prepare(ctx context.Context, step *data.Step, source int, centre geom.Vec) (dataset.Association, error) {
	kind, known := kinds[f.Kind]
	switch header := step.Header(source); {
	case !known:
		return "", fault.Inputf("there is no such filter; the filters are %v", slices.Sorted(maps.Keys(kinds)))
	case !kind.takesParticles && onlyPoints(header):
		return "", fault.Inputf("it needs cells, and the data has only points")
	case kind.values != nil && f.Field.Name == "":
		return "", fault.Inputf("it needs a field")
	case kind.check != nil:
		if err := kind.check(f); err != nil {
			return "", err
		}
	}
	f.Origin, f.Box = f.Origin.Sub(centre), f.Box.From(centre)
	if kind.values == nil {
		f.Field = dataset.Field{}
		return "", nil
	}
	array, err := step.Header(source).Resolve(step.Field(source, f.Field.Name))
	if err != nil {
		return "", err
	}
	lo, hi := kind.values(f)
	f.Field, err = step.Reading(ctx, source, f.Field.Name, dataset.Range{Min: lo, Max: hi, Valid: true})
	f.Value, f.Min, f.Max = f.Field.Rescale.Apply(f.Value), f.Field.Rescale.Apply(f.Min), f.Field.Rescale.Apply(f.Max)
	if f.Kind == Isosurface && step.Header(source).Kind == dataset.KindAMR {
		f.Field, array.Association = data.ToPoints(f.Field), dataset.OnPoints
	}
	return array.Association, err
}

// onlyPoints reports whether a data set is particles, or a mesh with points but no cells.
func onlyPoints(h *dataset.Header) bool {
	return h.Kind == dataset.KindParticles || h.Kind == dataset.KindMesh && !data.HasCells(h) && h.Total().Points > 0
}

// carry adds an array to the output.
func (c *chain) carry(ctx context.Context, step *data.Step, source int, name string) error {
	header, whole := step.Header(source), step.Field(source, name)
	array, err := header.Resolve(whole)
	if err != nil {
		return err
	}
	components := []string{array.Name}
	derived := slices.ContainsFunc(whole.Derived, func(d dataset.Definition) bool { return d.Name == name })
	if stored := header.ArrayOf(name); stored >= 0 && !derived {
		if array = header.Arrays[stored]; array.Components > 1 {
			components = components[:0]
			for k := range array.Components {
				components = append(components, dataset.Component(name, k))
			}
		}
	}
	if onlyPoints(header) {
		array.Association = dataset.OnPoints
	} else if array.Association == dataset.OnPoints {
		array.Labels = nil // what lies between two labels has none
	}
	array.Type = dataset.Float32
	for _, component := range components {
		f, err := step.Reading(ctx, source, cmp.Or(component, "value"), dataset.Range{})
		if err != nil {
			return err
		}
		if c.Carried = append(c.Carried, f); f.Rescale != (dataset.Rescale{}) {
			array.Type = dataset.Float64
		}
	}
	c.arrays = append(c.arrays, array)
	return nil
}

// deal has the executors get ready to sweep the source. It belongs within [data.Step.Retry].
func (c *chain) deal(ctx context.Context, step *data.Step, source int) (err error) {
	fields := slices.Clone(c.Carried)
	for _, f := range c.Filters {
		fields = append(fields, f.Field)
	}
	c.Sweep, err = step.Sweep(ctx, source, fields, c.rings)
	return err
}

// each passes those of a part's patches of the output that are not empty to use, on the task's threads.
func (c *chain) each(ctx *promise.Context, part data.Part, use func(*Patch) error) error {
	wanted := data.Interest{Misses: func(geom.Box, kernels.Range) bool { return false }}
	if len(c.Filters) > 0 {
		wanted = c.Filters[0].Interest()
	}
	return c.Sweep.Each(ctx, part, wanted, func(cells *data.Cells) (err error) {
		for i := range c.Filters {
			if cells, err = c.Filters[i].Apply(cells); err != nil {
				return err
			}
		}
		if cells = cells.WithoutGhosts(); len(cells.IDs) == 0 {
			return nil
		}
		p := &Patch{Data: mesh.Data{Mesh: cells.Mesh}, IDs: cells.IDs, Centre: c.Sweep.Centre, carried: c.Carried, order: cells.IDs}
		if last := cells.IDs[len(cells.IDs)-1]; data.SourceID(last) != last { // the pieces of curved cells come last
			p.IDs = sourceIDs(slices.Clone(p.IDs))
		}
		for _, f := range c.Carried {
			p.Fields = append(p.Fields, cells.Field(f))
		}
		return use(p)
	})
}
