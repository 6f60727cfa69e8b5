package insitu

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const provider = "insitu"

var errElsewhere = errors.New("another executor holds that piece of the simulation's data")

// stored holds the steps that this process's executors have fetched. Embedded ranks share it.
var stored = struct {
	sync.Mutex
	steps map[int64]map[data.Part]storedStep
}{steps: map[int64]map[data.Part]storedStep{}}

// storedStep is one executor's shares of a step's data sets, and the bytes that they read.
type storedStep struct {
	sets  []*dataset.Data
	bytes *stashes
	onGPU map[targetID]*promise.DeviceStash
}

func (s storedStep) free() {
	s.bytes.free()
	for _, stash := range s.onGPU {
		stash.Free()
	}
}

func setKey(step int64, set int) string { return fmt.Sprint(step, set) }

func init() {
	data.RegisterProvider(provider, func(_ *promise.Context, key string, part data.Part) (*dataset.Data, error) {
		var step int64
		var set int
		if _, err := fmt.Sscan(key, &step, &set); err != nil {
			return nil, err
		}
		stored.Lock()
		defer stored.Unlock()
		if held, ok := stored.steps[step][part]; ok {
			return held.sets[set], nil
		}
		return nil, errors.New("this step of the simulation has been released, or was lost with a rank")
	})
}

// store returns how many bytes went from the simulation to the executor within their GPU.
var store = promise.RegisterImpure("insitu.store", func(ctx *promise.Context, o order) (direct int64, err error) {
	held := storedStep{bytes: new(stashes)}
	if held.onGPU, direct, err = o.fetchOnGPU(ctx); err == nil {
		err = held.bytes.fetch(ctx, o.without(held.onGPU))
	}
	start := 0
	for n, s := range o.Shares {
		columns := make([]dataset.Column, len(s.Targets))
		for i, t := range s.Targets {
			if columns[i] = t.column(held.bytes, start); held.onGPU[targetID{n, i}] == nil {
				start += t.bytes()
				continue
			}
			onGPU := data.DeviceBytes{DeviceStash: held.onGPU[targetID{n, i}]}
			columns[i].Open = func() (dataset.Bytes, error) { return onGPU, nil }
		}
		held.sets = append(held.sets, s.data(columns))
	}
	stored.Lock()
	defer stored.Unlock()
	if err != nil || ctx.Err() != nil {
		held.free()
		return 0, errors.Join(err, ctx.Err())
	}
	if stored.steps[o.Key] == nil {
		stored.steps[o.Key] = map[data.Part]storedStep{}
	}
	stored.steps[o.Key][o.Part] = held
	return direct, nil
})

var forget = promise.RegisterImpure("insitu.forget", func(_ *promise.Context, key int64) (struct{}, error) {
	stored.Lock()
	defer stored.Unlock()
	for _, held := range stored.steps[key] {
		held.free()
	}
	delete(stored.steps, key)
	return struct{}{}, nil
})

// column describes a target whose bytes begin at an offset.
func (t target) column(bytes io.ReaderAt, offset int) dataset.Column {
	open := func() (dataset.Bytes, error) {
		return section{io.NewSectionReader(bytes, int64(offset), int64(t.bytes()))}, nil
	}
	return dataset.Column{Type: t.Type, Components: t.Components, Source: "the simulation's data", Open: open}
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

// data outlives the task whose argument s is, so it keeps none of that argument's arrays.
func (s share) data(columns []dataset.Column) *dataset.Data {
	d := &dataset.Data{Header: s.Header}
	d.Sizes = append([]dataset.Size(nil), d.Sizes...)
	for axis, along := range d.Grid.Coordinates {
		d.Grid.Coordinates[axis] = append([]float64(nil), along...)
	}
	for _, size := range d.Sizes {
		d.Pieces = append(d.Pieces, dataset.Piece{Load: func() (*dataset.Content, error) {
			if size.Points == 0 {
				return &dataset.Content{Columns: make([]dataset.Column, len(d.Arrays))}, nil
			}
			return nil, errElsewhere
		}})
	}
	if d.Kind == dataset.KindAMR {
		detachLevels(d)
	}
	for _, p := range s.Pieces {
		content := new(dataset.Content)
		for _, i := range p.Columns {
			content.Columns = append(content.Columns, columns[i])
		}
		if d.Kind == dataset.KindVolume {
			d.Pieces = append(d.Pieces, dataset.Piece{Extent: p.Extent, Load: dataset.Ready(content)})
			continue
		}
		if d.Kind == dataset.KindAMR {
			d.Pieces[p.Index].Load = dataset.Ready(content)
			continue
		}
		content.Points = columns[p.Positions]
		if cells := d.Sizes[p.Index].Cells; cells > 0 {
			corners := s.Targets[p.Connectivity].Box.Count()
			content.Cells = withPolyhedra(p.cells(columns, cells, corners))
		}
		d.Pieces[p.Index].Load = dataset.Ready(content)
	}
	return d
}

func (p heldPiece) cells(columns []dataset.Column, count, corners int) dataset.CellColumns {
	c := dataset.CellColumns{Count: count, Connectivity: columns[p.Connectivity], Length: corners, Shape: p.Shape, FirstIndex: p.FirstIndex}
	if p.Offsets >= 0 {
		c.Offsets = columns[p.Offsets]
	}
	if p.Shapes >= 0 {
		c.Types = columns[p.Shapes]
	}
	return c
}
