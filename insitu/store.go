package insitu

import (
	"errors"
	"fmt"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const provider = "insitu"

// stored holds the steps that this process's executors have fetched. They are not needs, since what is evicted
// could not be fetched again. Embedded ranks share it.
var stored = struct {
	sync.Mutex
	steps map[int64]map[storedKey]*dataset.Data
}{steps: map[int64]map[storedKey]*dataset.Data{}}

type storedKey struct {
	set  int
	part data.Part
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
		if d := stored.steps[step][storedKey{set, part}]; d != nil {
			return d, nil
		}
		return nil, errors.New("this step of the simulation has been released, or was lost with a rank")
	})
}

var store = promise.RegisterImpure("insitu.store", func(ctx *promise.Context, o order) (struct{}, error) {
	held, err := o.fetch(ctx)
	stored.Lock()
	defer stored.Unlock()
	if err != nil || ctx.Err() != nil {
		return struct{}{}, errors.Join(err, ctx.Err())
	}
	if stored.steps[o.Key] == nil {
		stored.steps[o.Key] = map[storedKey]*dataset.Data{}
	}
	for i, s := range o.Shares {
		stored.steps[o.Key][storedKey{i, o.Part}] = s.data(held[i])
	}
	return struct{}{}, nil
})

var forget = promise.RegisterImpure("insitu.forget", func(_ *promise.Context, key int64) (struct{}, error) {
	stored.Lock()
	defer stored.Unlock()
	delete(stored.steps, key)
	return struct{}{}, nil
})

func (t target) column(bytes []byte) dataset.Column {
	c := dataset.Memory(bytes, t.Components)
	c.Type, c.Source = t.Type, "the simulation's data"
	return c
}

// data outlives the task whose argument s is, so it keeps none of that argument's arrays.
func (s share) data(held [][]byte) *dataset.Data {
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
			return nil, errors.New("another executor holds that piece of the simulation's data")
		}})
	}
	columns := make([]dataset.Column, len(s.Targets))
	for i, t := range s.Targets {
		columns[i] = t.column(held[i])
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
		content.Points = columns[p.Positions]
		if cells := d.Sizes[p.Index].Cells; cells > 0 {
			corners := s.Targets[p.Connectivity].Box.Count()
			content.Cells = p.cells(columns, cells, corners).Read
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
