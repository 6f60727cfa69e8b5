package surface

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// randomGrid fills about the cube. It may be rectilinear, flat, or a line.
func randomGrid(r *rand.Rand) geom.Grid {
	grid := geom.Grid{CellData: r.IntN(3) == 0, Origin: geom.Vec{-1, -1, -1}}
	for axis := range 3 {
		cells := 1 + r.IntN(20)
		grid.Dims[axis], grid.Spacing[axis] = cells+1, 2/float64(cells)
		switch r.IntN(10) {
		case 0:
			grid.Dims[axis], grid.Origin[axis] = 1, 0
		case 1, 2:
			for i := range cells + 1 {
				grid.Coordinates[axis] = append(grid.Coordinates[axis], 2*math.Pow(float64(i)/float64(cells), 1.7)-1)
			}
		}
	}
	return grid
}

// randomField is from -1 to 1. It may have holes, and plateaus at 0 and ±0.5.
func randomField(r *rand.Rand) field {
	a, b, hole, stepped, holed := randomVec(r, 6), randomVec(r, 9), randomVec(r, 1), r.IntN(3) == 0, r.IntN(3) == 0
	return func(p geom.Vec) float64 {
		v := (math.Sin(a.Dot(p)) + math.Cos(b.Dot(p))) / 2
		if holed && p.Sub(hole).Length() < 0.6 {
			return math.NaN()
		}
		if stepped {
			return math.Round(2*v) / 2
		}
		return v
	}
}

// randomSplit cuts cells into boxes, of which some may be empty.
func randomSplit(r *rand.Rand, cells geom.Extent, parts int) []geom.Extent {
	if parts == 1 {
		return []geom.Extent{cells}
	}
	axis, below, above, first := r.IntN(3), cells, cells, 1+r.IntN(parts-1)
	below.Max[axis] = cells.Min[axis] + r.IntN(cells.Dims()[axis]+1)
	above.Min[axis] = below.Max[axis]
	return append(randomSplit(r, below, first), randomSplit(r, above, parts-first)...)
}

// composite draws each rank's layers within their cover, and merges by depth,
// layer and id alone.
func composite(t *testing.T, r *rand.Rand, view *kernels.View, ranks [][]Layer) Target {
	all := picture(t, view)
	for _, layers := range ranks {
		var rect kernels.Rect
		for _, layer := range layers {
			rect = rect.Union(layer.Cover(view))
		}
		part := newTarget(rect)
		if err := Draw(t.Context(), fastest, view, 1+r.IntN(3), part, layers...); err != nil {
			t.Fatal(err)
		}
		for i, depth := range part.Depth {
			at := all.Rect.Offset(rect.X0+i%rect.Width(), rect.Y0+i/rect.Width())
			if depth < all.Depth[at] || depth == all.Depth[at] && precedence(part.Color[i], part.ID[i])>>24 < precedence(all.Color[at], all.ID[at])>>24 {
				all.Depth[at], all.Color[at], all.ID[at] = depth, part.Color[i], part.ID[i]
			}
		}
	}
	return all
}

func requireSame(t *testing.T, seed int, got, want Target) {
	t.Helper()
	for i := range want.Depth {
		if got.Depth[i] != want.Depth[i] || got.Color[i] != want.Color[i] || got.ID[i] != want.ID[i] {
			t.Fatalf("seed %d, pixel %d: depth %v, colour %08x, id %d; want %v, %08x, %d",
				seed, i, got.Depth[i], got.Color[i], got.ID[i], want.Depth[i], want.Color[i], want.ID[i])
		}
	}
}

// randomGridScene returns a function that builds the same layers over any cells.
func randomGridScene(t *testing.T, r *rand.Rand, grid geom.Grid) func(geom.Extent) []Layer {
	own, other, otherGrid := randomField(r), randomField(r), grid
	otherGrid.CellData = r.IntN(2) == 0
	kinds, colored, threshold, value := 1+r.IntN(7), r.IntN(2) == 0, r.IntN(4), []float64{0, 0.5, 0.21}[r.IntN(3)]
	var clip *geom.Box
	if r.IntN(3) == 0 {
		clip = &geom.Box{Min: randomVec(r, 0.5).Sub(geom.Vec{0.5, 0.5, 0.5}), Max: geom.Vec{0.5, 2, 0.3}}
	}
	origin, normal := randomVec(r, 0.5), randomVec(r, 1)
	if axis := r.IntN(6); axis < 3 { // on a plane of the grid, where blocks meet
		normal = geom.Vec{}
		origin[axis], normal[axis] = grid.Plane(axis, r.IntN(grid.Cells()[axis]+1)), 1
	}
	return func(owned geom.Extent) (layers []Layer) {
		s, second := Source{Block: newBlock(t, grid, owned, own), Clip: clip}, newBlock(t, otherGrid, owned, other)
		if colored {
			s.ColorBy = second
		}
		if threshold < 2 {
			s.Threshold = &Threshold{[]*kernels.Block{s.Block, second}[threshold], -0.3, 0.8}
		}
		style := func(layer uint8) Style {
			return Style{Layer: layer, Colors: ramp(-1, 1).Colors, Light: Light{0.8, 0.2}, LineWidth: 2}
		}
		if kinds&1 != 0 {
			layers = append(layers, must(NewIsosurface(t.Context(), s, value, style(2), 2))(t))
		}
		if kinds&2 != 0 {
			layers = append(layers, must(NewSlice(s, origin, normal, style(0)))(t))
		}
		if kinds&4 != 0 {
			layers = append(layers, must(NewBoundary(t.Context(), s, style(1), 2))(t))
		}
		return layers
	}
}

func TestGridLayersDoNotDependOnRanks(t *testing.T) {
	const seeds = 400
	shown := 0
	eachSeed(t, seeds, func(seed int, r *rand.Rand) {
		grid, view := randomGrid(r), randomView(t, r)
		scene, cells := randomGridScene(t, r, grid), geom.Extent{Max: grid.Cells()}
		var ranks [][]Layer
		for _, owned := range randomSplit(r, cells, 2+r.IntN(8)) {
			ranks = append(ranks, scene(owned))
		}
		want := picture(t, view, scene(cells)...)
		requireSame(t, seed, composite(t, r, view, ranks), want)
		shown += min(drawn(want), 1)
	})
	if shown < seeds*3/4 {
		t.Errorf("only %d of %d pictures showed anything", shown, seeds)
	}
}

// randomShapes returns particles and geometry on a coarse lattice, so that many tie in depth.
func randomShapes(r *rand.Rand, count int) (p Particles, ids []uint32, g mesh.Geometry) {
	coarse := func(v geom.Vec) geom.Vec {
		return geom.Vec{math.Round(4*v[0]) / 4, math.Round(4*v[1]) / 4, math.Round(4*v[2]) / 4}
	}
	for _, id := range r.Perm(count) {
		at, value := coarse(randomVec(r, 1)), r.Float32()
		near := func() mesh.Point { return point(at.Add(coarse(randomVec(r, 0.3)))) }
		p.XYZ = append(p.XYZ, float32(at[0]), float32(at[1]), float32(at[2]))
		p.Radii, p.Values, ids = append(p.Radii, float32(1+r.IntN(2))/16), append(p.Values, value), append(ids, uint32(id))
		normal := point(randomVec(r, 1))
		g.Triangles = append(g.Triangles, mesh.Triangle{
			At: [3]mesh.Point{near(), near(), near()}, Normal: [3]mesh.Point{normal, normal, normal}, Value: [3]float32{value, 0, 1}, ID: uint32(id / 3),
		})
		if id%8 == 0 {
			g.Segments = append(g.Segments, mesh.Segment{At: [2]mesh.Point{near(), near()}, Value: [2]float32{value, 1}, ID: uint32(id)})
		}
	}
	p.ID = listed(ids)
	return p, ids, g
}

func TestShapesDoNotDependOnRanks(t *testing.T) {
	eachSeed(t, 100, func(seed int, r *rand.Rand) {
		particles, ids, geometry := randomShapes(r, 1+r.IntN(1500))
		view, width := randomView(t, r), 1+3*r.Float64()
		share := func(rank, ranks uint32) []Layer {
			var p Particles
			var g mesh.Geometry
			var own []uint32
			for i, id := range ids {
				if id%ranks == rank {
					p.XYZ = append(p.XYZ, particles.XYZ[3*i:3*i+3]...)
					p.Radii, p.Values, own = append(p.Radii, particles.Radii[i]), append(p.Values, particles.Values[i]), append(own, id)
					p.ID = listed(own)
				}
				if geometry.Triangles[i].ID%ranks == rank {
					g.Triangles = append(g.Triangles, geometry.Triangles[i])
				}
			}
			for _, s := range geometry.Segments {
				if s.ID%ranks == rank {
					g.Segments = append(g.Segments, s)
				}
			}
			style := Style{Layer: 1, Colors: ramp(0, 1).Colors, Light: Light{0.7, 0.3}, LineWidth: width}
			return []Layer{must(NewGeometry(t.Context(), g, style, 2))(t), must(NewSpheres(t.Context(), p, ramp(0, 1), 2))(t)}
		}
		ranks := make([][]Layer, []int{2, 3, 7, 200}[r.IntN(4)])
		for rank := range ranks {
			ranks[rank] = share(uint32(rank), uint32(len(ranks)))
		}
		requireSame(t, seed, composite(t, r, view, ranks), picture(t, view, share(0, 1)...))
	})
}
