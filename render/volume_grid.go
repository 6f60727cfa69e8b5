package render

import (
	"math"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// shareGrid gives all volume layers one grid, since the split of a grid decides the order of blending.
func shareGrid(volumes []plan) error {
	if len(volumes) == 0 {
		return nil
	}
	grid, thinnest, err := commonGrid(volumes)
	for i := 0; i < len(volumes) && err == nil; i++ {
		p, spacing := &volumes[i], smallestSpacing(&grid)
		if p.Data == dataset.KindVolume && !reflect.DeepEqual(p.Grid, grid) {
			p.CarriedOver, spacing = true, smallestSpacing(&p.Grid)
			if p.Set.Provided() {
				return fault.Inputf("layer %d is a simulation's volume, and the volume layers are on different grids; draw one as isosurfaces or slices", p.Style.Layer+1)
			}
		}
		p.Grid, p.Thinnest, p.Step, p.CarriedOver = grid, thinnest, p.Step*spacing, p.CarriedOver || p.Data == dataset.KindMesh
	}
	return err
}

// commonGrid returns the grid of the layers that have one, overlaid if they differ, or else one around all the meshes.
// It will not do for meshes with cells thinner than some width.
func commonGrid(volumes []plan) (grid geom.Grid, thinnest float64, err error) {
	native := slices.IndexFunc(volumes, func(p plan) bool { return p.Data == dataset.KindVolume })
	if native < 0 {
		bounds, most := geom.Nowhere, dataset.Size{}
		for i := range volumes {
			p := &volumes[i]
			bounds, most.Cells, most.Points = bounds.Union(p.Bounds), max(most.Cells, p.Cells), max(most.Points, p.Points)
		}
		if !bounds.Solid() {
			return grid, 0, fault.Inputf("the mesh is flat or empty, so it cannot be drawn as a volume; use a surface layer")
		}
		grid, thinnest = data.ResamplingGrid(bounds, most)
		return grid, thinnest, nil
	}
	grid = volumes[native].Grid
	grids := []*geom.Grid{&volumes[native].Grid}
	for i := range volumes {
		if p := &volumes[i]; p.Data == dataset.KindVolume && !reflect.DeepEqual(p.Grid, grid) {
			grids = append(grids, &p.Grid)
		}
	}
	if len(grids) > 1 {
		if grid, err = overlay(grids); err != nil {
			return grid, 0, err
		}
	}
	for axis, cells := range grid.Cells() {
		for i := range cells {
			thinnest = max(thinnest, grid.Plane(axis, i+1)-grid.Plane(axis, i))
		}
	}
	return grid, thinnest, nil
}

// overlay returns the grid that has the planes of all the grids. Each of its cells lies within
// one cell of each, so it holds their trilinear or constant values without loss.
func overlay(grids []*geom.Grid) (all geom.Grid, err error) {
	const growth, anyway = 8, 1 << 27
	points, largest := 1.0, 0
	for axis := range 3 {
		var planes []float64
		thinnest := math.Inf(1)
		for _, g := range grids {
			largest = max(largest, geom.Extent{Max: g.Dims}.Count())
			planes = append(planes, g.Plane(axis, 0))
			for i := range g.Cells()[axis] {
				planes = append(planes, g.Plane(axis, i+1))
				thinnest = min(thinnest, g.Plane(axis, i+1)-g.Plane(axis, i))
			}
		}
		slices.Sort(planes)
		planes = slices.CompactFunc(planes, func(a, b float64) bool { return math.Abs(a-b) < data.SamePlane*thinnest/float64(len(grids)) })
		all.Coordinates[axis], all.Dims[axis], all.Spacing[axis] = planes, len(planes), 1
		points *= float64(len(planes))
	}
	if points > float64(max(growth*largest, anyway)) {
		return all, fault.Inputf("the volume layers are on different grids, which together need %d x %d x %d points; draw one as isosurfaces or slices, or resample it",
			all.Dims[0], all.Dims[1], all.Dims[2])
	}
	return all, nil
}

// within reports whether all that the layer shows is in a grid, give or take a cell.
func (p *plan) within(grid *geom.Grid) bool {
	shown := p.Bounds
	if p.Clip != nil {
		shown = shown.Intersect(*p.Clip)
	}
	for axis, cells := range grid.Cells() {
		if grid.Locate(axis, shown.Min[axis]) < -1 || grid.Locate(axis, shown.Max[axis]) > float64(cells+1) {
			return shown.Empty()
		}
	}
	return true
}

// smallestSpacing is the unit of a layer's step. On a stretched grid it has a
// floor, or a few thin cells would multiply the cost of every ray.
func smallestSpacing(g *geom.Grid) float64 {
	const stretch = 8
	smallest := math.Inf(1)
	for axis, cells := range g.Cells() {
		floor := (g.Plane(axis, cells) - g.Plane(axis, 0)) / float64(stretch*cells)
		if g.Uniform(axis) {
			smallest = min(smallest, g.Spacing[axis])
			continue
		}
		for i := range cells {
			smallest = min(smallest, max(g.Plane(axis, i+1)-g.Plane(axis, i), floor))
		}
	}
	return smallest
}
