package patches

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
)

// gridCutting cuts a grid's samples into boxes, or each brick of an adaptive grid's leaves.
type gridCutting struct {
	*cutter
	on    dataset.Association
	boxes []dataset.Block
	tree  *amr.Tree // of an adaptive grid

	// If the parts are bound to their shares: the samples of each, or else the part of each brick.
	shares  []geom.Extent
	holders []int
}

type gridAbout struct {
	On    dataset.Association `json:"on"`
	Level int                 `json:"level"`
	// Box has the ghosts, and Own has not. Both count in the whole level.
	Box geom.Extent `json:"box"`
	Own geom.Extent `json:"own"`
	// Dims, Origin and Spacing are those of the level's points. Coordinates, if set, has those of the box.
	Dims        [3]int         `json:"dims"`
	Origin      [3]float64     `json:"origin"`
	Spacing     [3]float64     `json:"spacing"`
	Coordinates [][]float64    `json:"coordinates"`
	Directions  *[3][3]float64 `json:"directions"`
}

func (c *cutter) cutGrid() (_ cutting, err error) {
	g := &gridCutting{cutter: c, on: dataset.OnPoints}
	if len(c.query.Fields) > 0 {
		g.on = c.query.Fields[0].On
	}
	wholes := []dataset.Block{{Cells: data.OwnGrid(c.header).Samples(g.on)}}
	if c.header.Kind == dataset.KindAMR {
		if g.tree, err = c.step.Tree(c.source); err != nil {
			return nil, err
		}
		g.on, wholes = dataset.OnCells, nil
		for _, brick := range g.tree.Bricks {
			wholes = append(wholes, dataset.Block{Level: brick.Level, Cells: brick.Cells})
		}
	}
	if c.bound {
		g.findShares()
	}
	samples := 0
	for _, whole := range wholes {
		samples += whole.Cells.Count()
	}
	size, err := c.sizeFor(samples, 1<<15, 1<<20)
	for i := 0; i < len(wholes) && err == nil; i++ {
		for _, box := range tile(wholes[i].Cells, size) {
			g.boxes = append(g.boxes, dataset.Block{Level: wholes[i].Level, Cells: box})
		}
	}
	return g, err
}

func (g *gridCutting) findShares() {
	if g.tree != nil {
		g.holders = make([]int, len(g.tree.Bricks))
	}
	for part := range g.executors {
		if g.tree == nil {
			g.shares = append(g.shares, g.part(part).OwnSamples(g.header, g.on))
			continue
		}
		for brick, end := g.tree.Span(g.tree.Part(part, len(g.executors))); brick < end; brick++ {
			g.holders[brick] = part
		}
	}
}

// tile cuts a box into nearly equal ones of at most some samples. They are longer along x, since long rows are quicker to read.
func tile(whole geom.Extent, most int) (boxes []geom.Extent) {
	const longerRows = 8
	dims, cuts := whole.Dims(), [3]int{1, 1, 1}
	for {
		side := [3]int{divideUp(dims[0], cuts[0]), divideUp(dims[1], cuts[1]), divideUp(dims[2], cuts[2])}
		switch {
		case side[0]*side[1]*side[2] <= most:
			for at := range (geom.Extent{Max: cuts}).All() {
				var box geom.Extent
				for axis := range at {
					box.Min[axis], box.Max[axis] = evenly(dims[axis], at[axis], cuts[axis])
				}
				boxes = append(boxes, box.Shift(whole.Min))
			}
			return boxes
		case side[0] > longerRows*max(side[1], side[2]) || max(side[1], side[2]) == 1:
			cuts[0]++
		case side[1] > side[2]:
			cuts[1]++
		default:
			cuts[2]++
		}
	}
}

func (g *gridCutting) Len() int { return len(g.boxes) }
func (g *gridCutting) Close()   {}

func (g *gridCutting) Read(patch int, outline bool) tasks.Promise {
	own, grid := g.boxes[patch], data.OwnGrid(g.header)
	if g.tree != nil {
		grid = g.header.LevelGrid(own.Level)
	}
	box := own.Cells.Grow(int(g.Ghosts), int(g.Ghosts)).Intersect(grid.Samples(g.on))
	a := about{Kind: g.header.Kind, Index: patch, Fields: g.query.Fields}
	a.Grid = &gridAbout{On: g.on, Level: own.Level, Box: box, Own: own.Cells, Dims: grid.Dims, Origin: grid.Origin, Spacing: grid.Spacing}
	for axis := 0; axis < 3 && grid.Rectilinear(); axis++ {
		points := box
		if g.on == dataset.OnCells {
			points = grid.PointsOf(box)
		}
		a.Grid.Coordinates = append(a.Grid.Coordinates, grid.Coordinates[axis][points.Min[axis]:points.Max[axis]])
	}
	if g.header.Oblique != nil {
		a.Grid.Directions = &g.header.Oblique.Directions
	}
	if outline {
		a.Fields = nil
		return promise.Put(g.rt, tasks.Value{Pickle: a.encode()})
	}
	return g.execBox(boxOrder{Query: g.query, About: a.encode(), Level: own.Level, Box: box, Fragments: g.fragments(own.Level, box)})
}

func (g *gridCutting) fragments(level int, box geom.Extent) (all []fragment) {
	if g.tree != nil {
		for _, p := range g.tree.Meeting(level, box) {
			all = append(all, fragment{Part: g.holderOf(p.Brick), Level: g.tree.Bricks[p.Brick].Level, Box: p.Cells})
		}
		return all
	}
	for part, share := range g.shares {
		if some := box.Intersect(share); !some.Empty() {
			all = append(all, fragment{Part: part, Box: some})
		}
	}
	return all
}

func (g *gridCutting) holderOf(brick int) int {
	if !g.bound {
		return anywhere
	}
	return g.holders[brick]
}

// levelValues is a fragment of another level than its patch, with its arrays.
type levelValues struct {
	fragment
	arrays [][]byte
}

// resample fills in the ghosts of one field that lie over other levels. A coarser leaf gives its value, and finer ones their mean.
func resample[T any](o *boxOrder, h *dataset.Hierarchy, dst []T, field int, others []levelValues, mean func([]weighted[T]) T) {
	for k := range o.Query.Fields[field].Components {
		to := dst[k*o.Box.Count():][:o.Box.Count()]
		finer := map[int][]weighted[T]{}
		for _, other := range others {
			from, ratio := slicex.View[T](other.arrays[field])[k*other.Box.Count():], h.Ratio(min(o.Level, other.Level), max(o.Level, other.Level))
			coarser := func(cell [3]int) [3]int { return [3]int{cell[0] / ratio[0], cell[1] / ratio[1], cell[2] / ratio[2]} }
			if other.Level < o.Level {
				for cell := range h.OnLevel(other.Box, other.Level, o.Level).Intersect(o.Box).All() {
					to[o.Box.Index(cell)] = from[other.Box.Index(coarser(cell))]
				}
				continue
			}
			weight := 1 / (float64(ratio[0]) * float64(ratio[1]) * float64(ratio[2]))
			for cell := range other.Box.All() {
				at := o.Box.Index(coarser(cell))
				finer[at] = append(finer[at], weighted[T]{from[other.Box.Index(cell)], weight})
			}
		}
		for at, cells := range finer {
			to[at] = mean(cells)
		}
	}
}

type weighted[T any] struct {
	value  T
	weight float64
}

func meanOfFloats[T float32 | float64](cells []weighted[T]) T {
	var sum, weights float64
	for _, c := range cells {
		sum, weights = sum+float64(c.weight*float64(c.value)), weights+c.weight
	}
	return T(sum / weights)
}

// meanOfWholes rounds the mean to a whole number. It counts from the least value, so that large ones keep their last bits.
func meanOfWholes[T int64 | uint64](cells []weighted[T]) T {
	least := slices.MinFunc(cells, func(a, b weighted[T]) int { return cmp.Compare(a.value, b.value) }).value
	var sum, weights float64
	for _, c := range cells {
		if c.value == dataset.Hole {
			return dataset.Hole
		}
		sum, weights = sum+float64(c.weight*float64(uint64(c.value-least))), weights+c.weight
	}
	return least + T(uint64(math.Round(sum/weights)))
}

func fillNaN[T float32 | float64](values []T) {
	for i := range values {
		values[i] = T(math.NaN())
	}
}
