package patches

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
)

// This file makes a data set of what a function has returned for each patch. The executors hold their shares of it as
// they do a simulation's.

// piece is the JSON of one patch's result. Its arrays have their components interleaved. After those come the positions
// of particles, or the points, types, offsets and connectivity of a mesh.
type piece struct {
	Kind   dataset.Kind
	Arrays []dataset.Array
	Level  int
	Box    geom.Extent // of a grid's samples
	Size   dataset.Size
	// Corners is the length of a mesh's connectivity.
	Corners int
}

// layout describes an output. It travels as JSON, so an executor's copy outlives the task that brought it.
type layout struct {
	Header dataset.Header
	Ratios [][3]int
	Pieces []piece // without their Arrays
}

// Output is a data set that the executors hold until it is closed.
type Output struct {
	Source data.Source
	Header dataset.Header
	rt     *promise.Runtime
}

const provider = "patches.output"

var lastOutput atomic.Int64

// Store makes a data set of a piece for each patch.
func (s *Set) Store(ctx context.Context, rt *promise.Runtime, pieces []tasks.Promise) (_ *Output, err error) {
	l, order, err := s.layOut(ctx, rt, pieces)
	if err != nil {
		return nil, tasks.Plain(err)
	}
	whole, err := l.data(func(int) []*promise.Stash { return nil })
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	out := &Output{data.Source{Provider: provider, Key: strconv.FormatInt(lastOutput.Add(1), 10)}, whole.Header, rt}
	var stores []promise.Promise[data.None]
	executors := rt.Executors()
	for i := 0; i < len(executors) && err == nil; i++ {
		key := shareKey{out.Source.Key, data.Part{Index: i, Of: len(executors)}}
		stores = append(stores, promise.Exec(rt, beginShare, beginOrder{key, text}, promise.On(executors[i])))
		var needed []int
		needed, err = l.neededBy(key.Part, &whole.Header)
		for begun := stores[len(stores)-1]; len(needed) > 0; needed = needed[1:] {
			stores = append(stores, promise.Exec(rt, keepPiece, keepOrder{key, needed[0], pieces[order[needed[0]]], begun}, promise.On(executors[i])))
		}
	}
	if _, failed := getAll(ctx, rt, stores); cmp.Or(err, failed) != nil {
		out.Close()
		return nil, cmp.Or(err, failed)
	}
	return out, nil
}

// Close frees the output. Close the steps that were opened on it first.
func (o *Output) Close() {
	for _, rank := range o.rt.Executors() {
		o.rt.Release(promise.Exec(o.rt, dropShare, o.Source.Key, promise.On(rank)))
	}
}

var describePiece = promise.Register("patches.describePiece", func(_ *promise.Context, v tasks.Promise) (p piece, err error) {
	err = json.Unmarshal(v.Value().Pickle, &p)
	return p, err
})

// layOut also returns the patch that each of the layout's pieces is of.
func (s *Set) layOut(ctx context.Context, rt *promise.Runtime, pieces []tasks.Promise) (l *layout, order []int, err error) {
	var asked []promise.Promise[piece]
	for i, p := range pieces {
		asked, order = append(asked, promise.Exec(rt, describePiece, p)), append(order, i)
	}
	described, err := getAll(ctx, rt, asked)
	if err != nil {
		return nil, nil, err
	}
	if len(described) == 0 {
		return nil, nil, fault.Inputf("there are no patches, so there is nothing to draw")
	}
	first, from := described[0], s.header
	for i, p := range described {
		if got, want := fmt.Sprint(p.Kind, namesOf(p.Arrays)), fmt.Sprint(first.Kind, namesOf(first.Arrays)); got != want {
			return nil, nil, fault.Inputf("the function gave %s for patch 0, but %s for patch %d; return the same arrays and types for all", want, got, i)
		}
	}
	l = &layout{Header: dataset.Header{
		Kind: first.Kind, Format: "Python", Arrays: first.Arrays, IsPlanar: from.IsPlanar && first.Kind == dataset.KindMesh, Cell: from.Cell,
		Time: from.Time, HasTime: from.HasTime, TimeIsStep: from.TimeIsStep, TimeUnits: from.TimeUnits, Calendar: from.Calendar,
		LengthUnits: from.LengthUnits, VerticalScale: from.VerticalScale,
	}}
	if l.Header.HasGrid() {
		l.Header.Grid, l.Header.Oblique = from.Grid, from.Oblique
	}
	for level := 1; first.Kind == dataset.KindAMR && level < len(from.AMR.Levels); level++ {
		l.Ratios = append(l.Ratios, from.AMR.Levels[level].Ratio)
	}
	slices.SortStableFunc(order, func(a, b int) int { return described[a].Level - described[b].Level }) // as blocks must be
	for _, patch := range order {
		described[patch].Arrays = nil
		l.Pieces = append(l.Pieces, described[patch])
	}
	return l, order, nil
}

func namesOf(arrays []dataset.Array) (names []string) {
	for _, a := range arrays {
		names = append(names, fmt.Sprintf("%q (%d x %s on %ss)", a.Name, a.Components, a.Type, a.Association))
	}
	return names
}

func (l *layout) neededBy(part data.Part, h *dataset.Header) (pieces []int, err error) {
	switch h.Kind {
	case dataset.KindAMR:
		return part.Blocks(h)
	case dataset.KindVolume:
		points := part.Points(h.Grid)
		for i := range l.Pieces {
			// An oblique grid is resampled, so a part's box says little of its own samples.
			if h.Oblique != nil || !l.pointsOf(i).Intersect(points).Empty() {
				pieces = append(pieces, i)
			}
		}
		return pieces, nil
	}
	return part.Pieces(h), nil
}

func (l *layout) pointsOf(piece int) geom.Extent {
	if l.Header.Arrays[0].Association == dataset.OnCells {
		return data.OwnGrid(&l.Header).PointsOf(l.Pieces[piece].Box)
	}
	return l.Pieces[piece].Box
}

// data returns the output, as far as there are arrays for its pieces.
func (l *layout) data(arraysOf func(piece int) []*promise.Stash) (*dataset.Data, error) {
	d := &dataset.Data{Header: l.Header}
	var blocks []dataset.StoredBlock
	for i, p := range l.Pieces {
		arrays := arraysOf(i)
		load := func() (*dataset.Content, error) {
			return nil, errors.New("another executor holds that piece of the function's output")
		}
		if arrays != nil {
			load = dataset.Ready(l.content(p, arrays))
		} else if !d.HasGrid() && p.Size.Points == 0 {
			load = dataset.Ready(&dataset.Content{Columns: make([]dataset.Column, len(d.Arrays))})
		}
		switch {
		case d.Kind == dataset.KindAMR:
			blocks = append(blocks, dataset.StoredBlock{Block: dataset.Block{Level: p.Level, Cells: p.Box}, Load: load})
		case d.Kind != dataset.KindVolume:
			d.Sizes, d.Pieces = append(d.Sizes, p.Size), append(d.Pieces, dataset.Piece{Load: load})
		case arrays != nil:
			d.Pieces = append(d.Pieces, dataset.Piece{Extent: l.pointsOf(i), Load: load})
		}
	}
	if d.Kind != dataset.KindAMR {
		return d, nil
	}
	levels, err := dataset.NewAMR(d.Grid, l.Ratios, d.Arrays, blocks)
	if err == nil {
		d.AMR, d.Pieces = levels.AMR, levels.Pieces
	}
	return d, err
}

func (l *layout) content(p piece, arrays []*promise.Stash) *dataset.Content {
	next := func(t dataset.Type, components int) dataset.Column {
		bytes := unclosed{arrays[0]}
		arrays = arrays[1:]
		return dataset.Column{Type: t, Components: components, Source: "the function's output", Open: func() (dataset.Bytes, error) { return bytes, nil }}
	}
	c := new(dataset.Content)
	for _, a := range l.Header.Arrays {
		c.Columns = append(c.Columns, next(a.Type, a.Components))
	}
	if !l.Header.HasGrid() {
		c.Points = next(dataset.Float64, 3)
	}
	if l.Header.Kind == dataset.KindMesh {
		cells := dataset.CellColumns{Count: p.Size.Cells, Length: p.Corners, Types: next(dataset.Uint8, 1), Offsets: next(dataset.Int64, 1), Connectivity: next(dataset.Int32, 1)}
		c.Cells = cells.Read
	}
	return c
}

type unclosed struct{ io.ReaderAt }

func (unclosed) Close() error { return nil }

// shares has, by shareKey, the *share of each of this process's executors. Only that executor's tasks use it.
var shares sync.Map

type shareKey struct {
	Output string
	Part   data.Part
}

type share struct {
	layout
	rank   int
	pieces map[int][]*promise.Stash
}

func init() {
	data.RegisterProvider(provider, func(_ *promise.Context, key string, part data.Part) (*dataset.Data, error) {
		s, err := shareOf(shareKey{key, part})
		if err != nil {
			return nil, err
		}
		return s.data(func(piece int) []*promise.Stash { return s.pieces[piece] })
	})
}

func shareOf(key shareKey) (*share, error) {
	if s, found := shares.Load(key); found {
		return s.(*share), nil
	}
	return nil, errors.New("the function's output has been closed, or was lost with a rank")
}

type beginOrder struct {
	Key    shareKey
	Layout []byte
}

var beginShare = promise.RegisterImpure("patches.beginShare", func(ctx *promise.Context, o beginOrder) (data.None, error) {
	s := &share{rank: ctx.Rank(), pieces: map[int][]*promise.Stash{}}
	shares.Store(o.Key, s)
	return data.None{}, json.Unmarshal(o.Layout, &s.layout)
})

type keepOrder struct {
	Key   shareKey
	Index int
	Piece tasks.Promise
	After promise.Promise[data.None]
}

var keepPiece = promise.RegisterImpure("patches.keepPiece", func(ctx *promise.Context, o keepOrder) (data.None, error) {
	s, err := shareOf(o.Key)
	for arrays := o.Piece.Value().Arrays; len(arrays) > 0 && err == nil; arrays = arrays[1:] {
		var stash *promise.Stash
		if stash, err = promise.NewStash(ctx, arrays[0]); err == nil {
			s.pieces[o.Index] = append(s.pieces[o.Index], stash)
		}
	}
	return data.None{}, err
})

var dropShare = promise.RegisterImpure("patches.dropShare", func(ctx *promise.Context, output string) (data.None, error) {
	for key, value := range shares.Range {
		if s := value.(*share); key.(shareKey).Output == output && s.rank == ctx.Rank() {
			shares.Delete(key)
			for _, stash := range slices.Concat(slices.Collect(maps.Values(s.pieces))...) {
				stash.Free()
			}
		}
	}
	return data.None{}, nil
})
