package data

import (
	"bytes"
	"slices"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Voxels gives a grid's cells as those of a mesh. Those of a flat grid are pixels or lines.
type Voxels struct {
	// Grid says where the samples come from. Its own field is not used.
	Grid   GridField
	Fields []dataset.Field
	Rings  int
	Centre geom.Vec // from which places count
}

// A voxel takes many times the memory of a sample, so they are made a brick at a time. Within a brick, they are made
// only in the tiles that can matter. These are the cells along a side of each.
const brickSide, tileSide = 32, 4

// gridFields lists what is read. If the grid may have holes, the last is a constant, which is NaN where they are.
func (v *Voxels) gridFields(ctx *promise.Context) (fields []GridField, holes bool, err error) {
	d, err := readers.Get(ctx, v.Grid.Set)
	if err != nil {
		return nil, false, err
	}
	wanted := slices.Clip(v.Fields)
	holes = d.HasGhosts(dataset.OnPoints) || d.HasGhosts(dataset.OnCells) || d.Oblique != nil || len(d.Pieces) > 1
	if holes || len(wanted) == 0 {
		wanted = append(wanted, dataset.Field{Name: "0"})
	}
	f := v.Grid
	for _, f.Field = range wanted {
		fields = append(fields, f)
	}
	return fields, holes, nil
}

// Each passes the cells of a patch to use, a brick at a time, on the task's threads. Hidden cells are left out.
func (v *Voxels) Each(ctx *promise.Context, patch GridPatch, wanted Interest, use func(*Cells) error) error {
	fields, holes, err := v.gridFields(ctx)
	if err != nil {
		return err
	}
	source := voxelSource{Voxels: v, wanted: wanted}
	for _, f := range fields {
		b, err := v.block(ctx, f, patch)
		if err != nil {
			return err
		}
		source.blocks = append(source.blocks, b.From(v.Centre))
	}
	if source.grid = &source.blocks[0].Grid; holes {
		source.mask = source.blocks[len(fields)-1]
	}
	bricks := patch.Cells.Cubes(brickSide)
	return inParallel(ctx, len(bricks), func(i int) error {
		c := source.brick(bricks[i])
		if c == nil {
			return nil
		}
		defer CollectGarbage(ctx)
		return use(c)
	})
}

// block returns a field's samples in a patch and its rings. Any block has one ring of values on points, or two on cells.
func (v *Voxels) block(ctx *promise.Context, f GridField, patch GridPatch) (*Block, error) {
	layout, err := gridLayouts.Get(ctx, f)
	if err != nil {
		return nil, err
	}
	if more := v.Rings - 1; more > 0 && !layout.grid.CellData {
		patch.Cells = patch.Cells.Grow(more, more).Intersect(geom.Extent{Max: layout.grid.Cells()})
	}
	return f.Block(ctx, patch)
}

// voxelSource is the blocks of one patch.
type voxelSource struct {
	*Voxels
	wanted Interest
	grid   *geom.Grid
	blocks []*kernels.Block // for each field
	mask   *kernels.Block   // nil if the grid has no holes
}

func (s *voxelSource) place(axis, i int) float32 { return float32(pointOf(s.grid, axis, i)) }

// corners returns the points of some cells.
func (s *voxelSource) corners(cells geom.Extent) geom.Extent {
	return cells.Grow(0, 1).Intersect(geom.Extent{Max: s.grid.Dims})
}

// wantedIn returns boxes that hold those of some cells which can matter.
func (s *voxelSource) wantedIn(cells geom.Extent) []geom.Extent {
	var bounds geom.Box
	points, whole := s.corners(cells), geom.Extent{Max: s.grid.Cells()}
	for axis := range 3 {
		bounds.Min[axis], bounds.Max[axis] = float64(s.place(axis, points.Min[axis])), float64(s.place(axis, points.Max[axis]-1))
	}
	if s.wanted.Misses(bounds, AnyRange) {
		return nil
	}
	around, values, complete := cells.Grow(1, 1).Intersect(whole), AnyRange, true
	if i := indexOfField(s.Fields, s.wanted.Field); i >= 0 {
		b, samples := s.blocks[i], points
		if b.CellData { // these may be averaged to the points
			samples = around
		} else if s.wanted.OuterOnly { // a cell that is left out bares its neighbours
			samples = s.corners(around)
		}
		if values, complete = rangeIn(b, samples); s.wanted.Misses(bounds, values) {
			return nil
		}
	}
	if !s.wanted.OuterOnly || !complete || s.wanted.Keeps != nil && !s.wanted.Keeps(bounds, values) || s.hasHoles(around) {
		return []geom.Extent{cells}
	}
	var outermost []geom.Extent
	for side := range 6 {
		layer := whole
		if axis := side / 2; side%2 == 0 {
			layer.Max[axis] = 1
		} else {
			layer.Min[axis] = whole.Max[axis] - 1
		}
		if layer = layer.Intersect(cells); !layer.Empty() {
			outermost = append(outermost, layer)
		}
	}
	return outermost
}

// hasHoles reports whether any of some cells may be hidden.
func (s *voxelSource) hasHoles(cells geom.Extent) bool {
	if s.mask == nil {
		return false
	}
	_, complete := rangeIn(s.mask, s.corners(cells))
	return !complete || len(s.mask.Hidden) > 0
}

// rangeIn returns the range of some of a block's samples, and whether none is NaN.
func rangeIn(b *kernels.Block, samples geom.Extent) (values kernels.Range, complete bool) {
	values, complete = noRange, true
	eachRowOf(b, samples, func(row []float32) {
		lo, hi := values.Min, values.Max
		for _, v := range row {
			switch {
			case v >= lo && v <= hi:
			case v != v:
				complete = false
			default:
				lo, hi = min(lo, v), max(hi, v)
			}
		}
		values = kernels.Range{Min: lo, Max: hi}
	})
	return values, complete
}

// eachRowOf passes on some of a block's samples, a row at a time.
func eachRowOf(b *kernels.Block, samples geom.Extent, use func(row []float32)) {
	scratch := make([]float32, samples.Dims()[0])
	for k := samples.Min[2]; k < samples.Max[2]; k++ {
		for j := samples.Min[1]; j < samples.Max[1]; j++ {
			use(b.Values.Floats(b.Offset(samples.Min[0], j, k), len(scratch), scratch))
		}
	}
}

// valuesOf returns a copy of some of a block's samples.
func valuesOf(b *kernels.Block, samples geom.Extent) []float32 {
	values := make([]float32, 0, samples.Count())
	eachRowOf(b, samples, func(row []float32) { values = append(values, row...) })
	return values
}

// brick returns those of its own cells and their rings that matter, or nil if none of its own do.
func (s *voxelSource) brick(own geom.Extent) *Cells {
	if s.wantedIn(own) == nil {
		return nil
	}
	cells := own.Grow(s.Rings, s.Rings).Intersect(geom.Extent{Max: s.grid.Cells()})
	c, points := &Cells{Fields: s.Fields}, s.corners(cells)
	picked := s.addCells(c, cells, own)
	if !slices.Contains(c.Owned, true) {
		return nil
	}
	var places [3][]float32
	for axis := range places {
		for i := points.Min[axis]; i < points.Max[axis]; i++ {
			places[axis] = append(places[axis], s.place(axis, i))
		}
	}
	c.Points = make([]float32, 0, 3*points.Count())
	for p := range (geom.Extent{Max: points.Dims()}).All() {
		c.Points = append(c.Points, places[0][p[0]], places[1][p[1]], places[2][p[2]])
	}
	for _, b := range s.blocks[:len(s.Fields)] {
		if b.CellData {
			c.Values = append(c.Values, mesh.Field{Values: gather(valuesOf(b, cells), picked), OnCells: true})
		} else {
			c.Values = append(c.Values, mesh.Field{Values: valuesOf(b, points)})
		}
	}
	return c
}

// addCells gives c those of some cells that matter and are not hidden, and returns their places among them.
func (s *voxelSource) addCells(c *Cells, cells, own geom.Extent) (picked []int32) {
	points, whole := s.corners(cells), geom.Extent{Max: s.grid.Cells()}
	kind, steps := amr.CellOfLattice(points.Dims())
	roles := s.roles(cells, own)
	most := len(roles) - bytes.Count(roles, []byte{0})
	var mask []float32
	if s.mask != nil {
		mask = valuesOf(s.mask, points)
	}
	c.Connectivity, c.Offsets = make([]int32, 0, most*len(steps)), make([]int64, 1, most+1)
	c.IDs, c.Owned, picked = make([]int64, 0, most), make([]bool, 0, most), make([]int32, 0, most)
	rows, index := cells, int32(-1)
	rows.Max[0] = rows.Min[0] + 1
	for start := range rows.All() {
		firstPoint, firstID := points.Index(start)-start[0], whole.Index(start)-start[0]
		for i := cells.Min[0]; i < cells.Max[0]; i++ {
			cell, first := [3]int{i, start[1], start[2]}, int32(firstPoint+i)
			if index++; roles[index] == 0 || mask != nil && s.hidden(cell, mask[first:], steps) {
				continue
			}
			for _, step := range steps {
				c.Connectivity = append(c.Connectivity, first+step)
			}
			c.Offsets, c.IDs = append(c.Offsets, int64(len(c.Connectivity))), append(c.IDs, int64(firstID+i))
			c.Owned, picked = append(c.Owned, roles[index]&ownedRole != 0), append(picked, index)
		}
	}
	c.Types = slices.Repeat([]dataset.CellType{kind}, len(picked))
	return picked
}

// The roles of a voxel. One that has neither is not made.
const ghostRole, ownedRole = 1, 2

// roles marks, among some cells, those of its own that matter and the rings around them.
func (s *voxelSource) roles(cells, own geom.Extent) []uint8 {
	roles, dims := make([]uint8, cells.Count()), cells.Dims()
	mark := func(box geom.Extent, role uint8) {
		first, size := cells.Index(box.Min), box.Dims()
		for k := range size[2] {
			for j := range size[1] {
				row := roles[first+(k*dims[1]+j)*dims[0]:][:size[0]]
				for i := range row {
					row[i] |= role
				}
			}
		}
	}
	for _, tile := range own.Cubes(tileSide) {
		for _, box := range s.wantedIn(tile) {
			if mark(box, ownedRole); s.Rings > 0 {
				mark(box.Grow(s.Rings, s.Rings).Intersect(cells), ghostRole)
			}
		}
	}
	return roles
}

// hidden reports whether a cell is flagged or lacks a corner, given the mask from its first corner on.
func (s *voxelSource) hidden(cell [3]int, mask []float32, steps []int32) bool {
	return len(s.mask.Hidden) > 0 && s.mask.Hidden[s.mask.Offset(cell[0], cell[1], cell[2])] != 0 ||
		slices.ContainsFunc(steps, func(step int32) bool { return mask[step] != 0 })
}
