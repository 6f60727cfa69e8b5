package render

import (
	"fmt"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/render/internal/kd"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Source is one time step of one data set.
type Source struct {
	File formats.Step
	// Provider, if set, names the [Provider] that takes File's place, and Key is passed to it.
	Provider, Key string
	// Derived gives names to expressions, for use in fields.
	Derived []dataset.Definition
}

// Provider gives an executor its part of some data that is held in memory.
//
// Every part has the header of the whole. Of a grid, it has pieces that cover at least
// [Part.Points]. Of a mesh or particles, only those that [Part.Pieces] names are loaded.
type Provider func(ctx *promise.Context, key string, part Part) (*dataset.Data, error)

var providers = map[string]Provider{}

// RegisterProvider gives a provider its name. Call it from init, so that all ranks have it.
func RegisterProvider(name string, p Provider) { providers[name] = p }

// Part is one executor's share of the work: Index is its place among the runtime's executors.
type Part struct{ Index, Of int }

// Points returns the points of a grid that the part reads, or whose cells it reads. Ghost layers are included.
func (p Part) Points(grid dataset.Grid) dataset.Box {
	cells := gridOf(grid, dataset.OnCells)
	stored := dataset.Box(cells.Stored(p.cells(&cells)))
	if stored.Count() == 0 {
		return dataset.Box{}
	}
	for axis, points := range grid.Dims {
		stored.Max[axis] = min(stored.Max[axis]+1, points)
	}
	return stored
}

// cells returns the cells of a grid that the part draws.
func (p Part) cells(grid *geom.Grid) geom.Extent {
	return kd.Split{Cells: grid.Cells(), Parts: p.Of}.Extent(p.Index)
}

// input is a source as one executor of one step sees it. It begins the key of every need.
type input struct {
	Step   stepID
	Source Source
	Part   Part
}

func (in input) owner() stepID { return in.Step }

func (in input) at(part Part) input {
	in.Part = part
	return in
}

var opened = newStepNeed("render.data", func(ctx *promise.Context, in input) (d *dataset.Data, err error) {
	if in.Source.Provider == "" {
		d, err = in.Source.File.Open()
	} else if provide := providers[in.Source.Provider]; provide != nil {
		d, err = provide(ctx, in.Source.Key, in.Part)
	} else {
		err = fmt.Errorf("no provider of data is named %q", in.Source.Provider)
	}
	if err != nil {
		return nil, err
	}
	own := *d
	own.Threads = ctx.Threads()
	return &own, nil
})
