package patches

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
)

// submesh is some cells of a mesh, with their points in the order in which the cells first use them. Ghosts come last.
type submesh struct {
	dataset.Cells
	Points []geom.Vec
	// The ids count through all the pieces. Piece, the id of its first point, tells the piece of the own cells.
	CellIDs, PointIDs []int64
	Piece             int
	// Values has each component of each field. Whole numbers of 64 bits are there as their bits.
	Values  [][]float64
	OnCells []bool

	OwnCells, OwnPoints int
}

// snap is the spacing to which places are rounded before they are compared. A solver may compute a point afresh for
// each piece that has it, with other last bits.
type snap float64

func snapFor(bounds geom.Box) snap {
	const bits = 40
	_, exponent := math.Frexp(max(slices.Max(bounds.Max[:]), -slices.Min(bounds.Min[:])))
	return snap(math.Ldexp(1, exponent-bits))
}

func (s snap) of(p geom.Vec) (rounded [3]int64) {
	for axis, x := range p {
		rounded[axis] = int64(math.Round(x / float64(s)))
	}
	return rounded
}

// builder adds cells to a submesh.
type builder struct {
	submesh
	byID    map[int64]int32
	snap    snap
	byPlace map[[3]int64]int32 // nil until a cell of another piece comes, since pieces share no ids
}

func newBuilder(piece int, onCells []bool) *builder {
	m := submesh{Cells: dataset.Cells{Offsets: []int64{0}}, Piece: piece, Values: make([][]float64, len(onCells)), OnCells: onCells}
	return &builder{submesh: m, byID: map[int64]int32{}}
}

// add appends the cells of another submesh that are not empty, and that wanted accepts unless it is nil.
func (b *builder) add(from *submesh, wanted func(corners []int32) bool) {
	if from.Piece != b.Piece && b.byPlace == nil {
		b.byPlace = make(map[[3]int64]int32, len(b.Points))
		for i, place := range slices.Backward(b.Points) {
			b.byPlace[b.snap.of(place)] = int32(i)
		}
	}
	var cells, points []int32
	numbers := make([]int32, len(from.Points)) // 1 more than the new ones
	for cell, kind := range from.Types {
		corners := from.Corners(cell)
		if kind == dataset.EmptyCell || wanted != nil && !wanted(corners) {
			continue
		}
		for _, point := range corners {
			if numbers[point] == 0 {
				number, isNew := b.number(from, point)
				if numbers[point] = number + 1; isNew {
					points = append(points, point)
				}
			}
			b.Connectivity = append(b.Connectivity, numbers[point]-1)
		}
		b.End(kind)
		cells = append(cells, int32(cell))
	}
	b.CellIDs = appendPicked(b.CellIDs, from.CellIDs, cells)
	for i, onCells := range b.OnCells {
		if onCells {
			b.Values[i] = appendPicked(b.Values[i], from.Values[i], cells)
		} else {
			b.Values[i] = appendPicked(b.Values[i], from.Values[i], points)
		}
	}
}

// number finds or adds a point of another submesh.
func (b *builder) number(from *submesh, point int32) (number int32, isNew bool) {
	id, place := from.PointIDs[point], from.Points[point]
	number, found := b.byID[id]
	if !found && from.Piece != b.Piece {
		number, found = b.byPlace[b.snap.of(place)]
	}
	if found {
		return number, false
	}
	number = int32(len(b.Points))
	if b.byID[id] = number; b.byPlace != nil {
		b.byPlace[b.snap.of(place)] = number
	}
	b.Points, b.PointIDs = append(b.Points, place), append(b.PointIDs, id)
	return number, true
}

func appendPicked[T any](to, from []T, picked []int32) []T {
	to = slices.Grow(to, len(picked))
	for _, i := range picked {
		to = append(to, from[i])
	}
	return to
}

func (b *builder) ownAll() { b.OwnCells, b.OwnPoints = len(b.Types), len(b.Points) }

type cellsOrder struct {
	Query query
	Part  int
	Run   meshRun
}

var readCells = promise.Register("patches.readCells", func(ctx *promise.Context, o cellsOrder) (submesh, error) {
	var onCells []bool
	for _, f := range o.Query.Fields {
		onCells = append(onCells, slices.Repeat([]bool{f.On == dataset.OnCells}, f.Components)...)
	}
	var mu sync.Mutex
	var runs []*builder
	err := o.Query.Sweep.CellsBetween(ctx, o.Query.part(ctx, o.Part), o.Run.From, o.Run.To, func(c *data.ExactCells) error {
		read := submesh{Cells: c.Cells, Points: slicex.View[geom.Vec](data.Bytes(c.Points)), Piece: o.Run.FirstPoint, Values: c.Values}
		read.CellIDs, read.PointIDs = make([]int64, len(c.Types)), make([]int64, len(read.Points))
		for i := range read.CellIDs {
			read.CellIDs[i] = int64(c.First() + i)
		}
		for i := range read.PointIDs {
			read.PointIDs[i] = int64(o.Run.FirstPoint) + int64(c.Number(int32(i)))
		}
		run := newBuilder(o.Run.FirstPoint, onCells)
		run.add(&read, nil)
		mu.Lock()
		defer mu.Unlock()
		if len(run.Types) > 0 {
			runs = append(runs, run)
		}
		return nil
	})
	slices.SortFunc(runs, func(a, b *builder) int { return cmp.Compare(a.CellIDs[0], b.CellIDs[0]) })
	runs = append(runs, newBuilder(o.Run.FirstPoint, onCells)) // in case there is none
	for _, run := range runs[1:] {
		runs[0].add(&run.submesh, nil)
	}
	runs[0].ownAll()
	return runs[0].submesh, err
})

type joinOrder struct {
	Own, Ghosts []promise.Promise[submesh]
	Snap        snap
}

var joinCells = promise.Register("patches.joinCells", func(ctx *promise.Context, o joinOrder) (submesh, error) {
	defer data.CollectGarbage(ctx)
	b := newBuilder(o.Own[0].Value().Piece, o.Own[0].Value().OnCells)
	for _, own := range o.Own {
		b.add(new(own.Value()), nil)
	}
	b.ownAll()
	b.snap = o.Snap
	for _, ghosts := range o.Ghosts {
		b.add(new(ghosts.Value()), nil)
	}
	return b.submesh, nil
})

type touchOrder struct {
	Inner, Other promise.Promise[submesh]
	Within       geom.Box // that both reach into
	Snap         snap
}

// findTouching returns the cells of another patch that have a corner where the inner one has a point.
var findTouching = promise.Register("patches.findTouching", func(_ *promise.Context, o touchOrder) (submesh, error) {
	inside := func(p geom.Vec) bool { return o.Within.Touches(geom.Box{Min: p, Max: p}) }
	places, other := map[[3]int64]bool{}, o.Other.Value()
	for _, p := range o.Inner.Value().Points {
		if inside(p) {
			places[o.Snap.of(p)] = true
		}
	}
	touches := make([]bool, len(other.Points))
	for i, p := range other.Points {
		touches[i] = inside(p) && places[o.Snap.of(p)]
	}
	b := newBuilder(other.Piece, other.OnCells)
	b.add(&other, func(corners []int32) bool {
		return slices.ContainsFunc(corners, func(p int32) bool { return touches[p] })
	})
	return b.submesh, nil
})

var findBounds = promise.Register("patches.findBounds", func(_ *promise.Context, m promise.Promise[submesh]) (geom.Box, error) {
	bounds := geom.Nowhere
	for _, p := range m.Value().Points {
		bounds.Include(p)
	}
	return bounds, nil
})

type meshAbout struct {
	OwnCells  int `json:"own_cells"`
	OwnPoints int `json:"own_points"`
	// HasGhosts says that all the cells around the own points are there.
	HasGhosts bool `json:"has_ghosts"`
}

type presentOrder struct {
	Mesh      promise.Promise[submesh]
	Fields    []field
	Index     int
	HasGhosts bool
}

// present gives a patch of a mesh as Python takes it: its geometry follows the fields.
var present = promise.Register("patches.present", func(ctx *promise.Context, o presentOrder) (v tasks.Value, err error) {
	m := o.Mesh.Value()
	v.Pickle = (&about{Kind: dataset.KindMesh, Index: o.Index, Fields: o.Fields, Mesh: &meshAbout{m.OwnCells, m.OwnPoints, o.HasGhosts}}).encode()
	for _, f := range o.Fields {
		size := f.bytes(len(m.Values[0]))
		array := export.Array{Array: dataset.Array{Type: f.Held}}
		if array.Bytes, err = promise.Alloc[byte](ctx, size); err != nil {
			return v, err
		}
		array.Bytes = array.Bytes[:0]
		for _, component := range m.Values[:f.Components] {
			array.Append(component)
		}
		v.Arrays, m.Values = append(v.Arrays, array.Bytes), m.Values[f.Components:]
	}
	v.Arrays = append(v.Arrays, data.Bytes(m.Points), data.Bytes(m.Types), data.Bytes(m.Offsets), data.Bytes(m.Connectivity), data.Bytes(m.PointIDs), data.Bytes(m.CellIDs))
	return v, nil
})
