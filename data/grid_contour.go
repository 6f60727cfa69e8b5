package data

import (
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Contour asks for the isosurfaces of one of a sweep's fields, with the triangles of some rings of cells as ghosts.
type Contour struct {
	Field  dataset.Field
	Levels []float64
	Rings  int
}

// EachContour passes the triangles of a part's isosurfaces to use, as [Sweep.Each] does its cells. That is many times quicker than
// by way of voxels. It does nothing, and reports false, unless the field is on the points of a solid grid.
func (w Sweep) EachContour(ctx *promise.Context, part Part, c Contour, use func(*Cells) error) (done bool, err error) {
	if w.Set = w.Set.At(part); w.Mesh.Deal != 0 {
		return false, nil
	}
	d, on, err := w.Set.openField(ctx, c.Field)
	if err != nil || d.Kind != dataset.KindVolume || on != dataset.OnPoints || slices.Contains(d.Grid.Dims[:], 1) {
		return false, err
	}
	own, grid := *d, GridOf(d.Grid, on)
	own.Threads = 1
	g := gridContour{Voxels: Voxels{Grid: GridField{Set: w.Set}.At(part), Fields: w.Fields, Rings: c.Rings, Centre: w.Centre}, reader: &own, use: use}
	g.grid, g.shown = grid.From(w.Centre), indexOfField(w.Fields, c.Field)
	for _, level := range c.Levels {
		g.levels = append(g.levels, float32(level))
	}
	if err := g.chooseReading(w.Measured); err != nil {
		return false, err
	}
	return true, g.eachPatch(ctx, w.Cuts)
}

type gridContour struct {
	Voxels
	reader *dataset.Data
	grid   geom.Grid
	levels []float32
	shown  int // which of the fields
	use    func(*Cells) error

	// direct marks the fields that are read straight from the file, a box at a time. The others come from blocks.
	direct []bool
}

// chooseReading passes blocks by where that saves their memory and costs nothing: for values on points that lie plainly in
// one file, and that have not been read already to be measured.
func (g *gridContour) chooseReading(measured []bool) error {
	plain, err := liesPlainly(g.reader)
	if err != nil {
		return err
	}
	for i, f := range g.Fields {
		array, err := g.reader.Resolve(f)
		if err != nil {
			return err
		}
		g.direct = append(g.direct, plain && array.Association == dataset.OnPoints && (kernels.Takes(array.Type) || !measured[i]))
	}
	return nil
}

func (g *gridContour) eachPatch(ctx *promise.Context, cuts []kd.Cut) error {
	var held []GridField
	for i, f := range g.Fields {
		if field := g.Grid; !g.direct[i] {
			field.Field = f
			held = append(held, field)
		}
	}
	if held == nil {
		return g.inPatch(ctx, GridPatch{Cells: g.Grid.Set.Part.Cells(&g.grid, cuts)})
	}
	part, err := Divide(ctx, cuts, held...)
	if err != nil {
		return err
	}
	var loads []Load[None]
	for _, patch := range part.Patches {
		values := AnyRange
		if i := slices.IndexFunc(held, func(f GridField) bool { return sameField(f.Field, g.Fields[g.shown]) }); i >= 0 {
			values = part.Range(i, patch)
		}
		if slices.ContainsFunc(g.levels, func(level float32) bool { return level >= values.Min && level <= values.Max }) {
			loads = append(loads, Load[None]{Bytes: part.Bytes(patch), Get: func(ctx *promise.Context) (None, error) { return None{}, g.inPatch(ctx, patch) }})
		}
	}
	return Each(ctx, loads, func(None) error { return nil })
}

func (g *gridContour) inPatch(ctx *promise.Context, patch GridPatch) error {
	if patch.Cells.Empty() {
		return nil
	}
	blocks := make([]*kernels.Block, len(g.Fields))
	for i, f := range g.Fields {
		if field := g.Grid; !g.direct[i] {
			field.Field = f
			b, err := g.block(ctx, field, patch)
			if err != nil {
				return err
			}
			blocks[i] = b.samples
		}
	}
	const fewest, most, bytesPerCell = 1 << 12, 1 << 18, 64
	boxes := tile(patch.Cells, min(max(int(room(ctx))/batchesInRoom/ctx.Threads()/bytesPerCell, fewest), most), 2)
	return inParallel(ctx, len(boxes), func(i int) error {
		defer CollectGarbage(ctx)
		box := spareContourBoxes.Get()
		defer spareContourBoxes.Put(box)
		box.gridContour, box.blocks, box.own = g, blocks, boxes[i]
		return box.contour()
	})
}

// contourBox is the work on some cells, whose samples stay in the processor's cache.
type contourBox struct {
	*gridContour
	blocks             []*kernels.Block
	own, cells, points geom.Extent

	kernel mesh.GridContour
	values []float32
}

var spareContourBoxes spare.Pool[contourBox]

func (b *contourBox) contour() error {
	b.cells = b.own.Grow(b.Rings, b.Rings).Intersect(geom.Extent{Max: b.grid.Cells()})
	b.points = b.cells.Grow(0, 1)
	if err := b.find(); err != nil || len(b.kernel.Cells) == 0 {
		return err
	}
	c := &Cells{Mesh: b.kernel.Mesh(), Fields: b.Fields, Values: make([]mesh.Field, len(b.Fields))}
	b.identify(c)
	if err := b.carry(c); err != nil {
		return err
	}
	return b.use(c)
}

func (b *contourBox) find() (err error) {
	k, source := &b.kernel, voxelSource{grid: &b.grid}
	for axis := range k.Places {
		k.Places[axis] = k.Places[axis][:0]
		for i := b.points.Min[axis]; i < b.points.Max[axis]; i++ {
			k.Places[axis] = append(k.Places[axis], source.place(axis, i))
		}
	}
	if k.Values, k.Hidden = slicex.Resized(k.Values, b.points.Count()), nil; b.direct[b.shown] {
		err = dataset.ReadBoxes(b.reader, b.Fields[b.shown:][:1], b.points, k.Values)
	} else {
		copySamples(k.Values, b.blocks[b.shown], b.points)
	}
	if err == nil && b.reader.HasGhosts(dataset.OnCells) {
		var hidden []bool
		if hidden, err = hiddenCells(b.reader, b.cells); hidden != nil {
			k.Hidden = func(cell [3]int) bool { return hidden[geom.Extent{Max: b.cells.Dims()}.Index(cell)] }
		}
	}
	if err == nil {
		k.Find(b.levels)
	}
	return err
}

func copySamples(dst []float32, from *kernels.Block, samples geom.Extent) {
	eachRowOf(from, samples, func(row []float32) { dst = dst[copy(dst, row):] })
}

// identify gives each triangle the id of its cell.
func (b *contourBox) identify(c *Cells) {
	c.IDs, c.Owned = make([]int64, len(c.Types)), make([]bool, len(c.Types))
	dims, whole := b.cells.Dims(), geom.Extent{Max: b.grid.Cells()}
	var row [3]int
	var start, firstID int
	for n, index := range b.kernel.Cells {
		if n == 0 || int(index) >= start+dims[0] {
			start = int(index) - int(index)%dims[0]
			row = [3]int{b.cells.Min[0], b.cells.Min[1] + start/dims[0]%dims[1], b.cells.Min[2] + start/dims[0]/dims[1]}
			firstID = whole.Index(row)
		}
		c.IDs[n], c.Owned[n] = int64(firstID+int(index)-start), b.Rings == 0 || b.own.Holds(&[3]int{row[0] + int(index) - start, row[1], row[2]})
	}
}

// carry gives the triangles the values of all the fields.
func (b *contourBox) carry(c *Cells) error {
	var together []dataset.Field
	var places []int
	count := b.points.Count()
	for i, block := range b.blocks {
		switch {
		case i == b.shown:
			c.Values[i].Values = b.kernel.Interpolate(b.kernel.Values, 1)
		case block == nil:
			together, places = append(together, b.Fields[i]), append(places, i)
		case block.CellData:
			b.values = slicex.Resized(b.values, count)
			copySamples(b.values, block, b.cells)
			c.Values[i] = mesh.Field{Values: gather(b.values, b.kernel.Cells), OnCells: true}
		default:
			b.values = slicex.Resized(b.values, count)
			copySamples(b.values, block, b.points)
			c.Values[i].Values = b.kernel.Interpolate(b.values, 1)
		}
	}
	b.values = slicex.Resized(b.values, len(together)*count)
	for ; len(together) >= 3 && b.reader.StoresVectors([3]dataset.Field(together)); together, places = together[3:], places[3:] {
		if err := b.reader.ReadVectors([3]dataset.Field(together), b.points, b.values); err != nil {
			return err
		}
		for k, i := range places[:3] {
			c.Values[i].Values = b.kernel.Interpolate(b.values[k:], 3)
		}
	}
	if err := dataset.ReadBoxes(b.reader, together, b.points, b.values[:len(together)*count]); err != nil {
		return err
	}
	for n, i := range places {
		c.Values[i].Values = b.kernel.Interpolate(b.values[n*count:], 1)
	}
	return nil
}
