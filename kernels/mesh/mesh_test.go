package mesh

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

var linear = geom.Vec{1, -2, 0.5}.Dot

func TestSurfaceIsTheOuterFacesWithSharpCorners(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand) {
		m := mixedCube(r, 4, 0.3)
		g := must(Surface(t.Context(), Part{Mesh: m, Color: m.field(linear)}))(t)
		requireNear(t, "the number of triangles", float64(len(g.Triangles)), 6*16*2, 0)
		requireNear(t, "the area", g.area(), 6*16, 1e-4)
		requireNear(t, "the number of cracks", float64(g.cracks()), 0, 0)
		requireValues(t, g, linear)
		for _, tri := range g.Triangles {
			for _, normal := range tri.Normal {
				requireNear(t, "a normal's agreement with its face", normal.Vec().Dot(tri.areaVector().Unit()), 1, 1e-6)
			}
		}
	})
}

func TestClippedSurfaceIsCapped(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand) {
		m := mixedCube(r, 4, 0)
		clip := geom.Box{Min: geom.Vec{0, 1, -5}, Max: geom.Vec{2.3, math.Inf(1), 3}} // on the outside, on inner faces, and through cells
		g := must(Surface(t.Context(), Part{Mesh: m, Color: m.field(linear), Clip: &clip}))(t)
		requireNear(t, "the area", g.area(), 2*(2.3*3+2.3*3+3*3), 1e-4)
		requireValues(t, g, linear)
	})
}

func TestThresholdAndNaNBareInnerFaces(t *testing.T) {
	m := mixedCube(rand.New(rand.NewPCG(1, 1)), 4, 0)
	x := func(p geom.Vec) float64 { return p[0] }
	for name, p := range map[string]Part{
		"points": {Threshold: &Threshold{m.field(x), 1, 3.2}},
		"cells":  {Threshold: &Threshold{m.cellField(x), 1, 3}},
		"NaN":    {Color: m.cellField(func(p geom.Vec) float64 { return math.Sqrt(2 - p[0]) })},
	} {
		p.Mesh = m
		requireNear(t, "the area with "+name, must(Surface(t.Context(), p))(t).area(), 2*16+4*8, 1e-4)
	}
}

func TestIsosurfacesOfNoiseAreClosed(t *testing.T) {
	eachSeed(t, 40, func(t *testing.T, r *rand.Rand) {
		m, noise, levels := mixedCube(r, 5, 0.3), map[geom.Vec]float64{}, []int{3, 1000}[r.IntN(2)]
		f := m.field(func(p geom.Vec) float64 {
			if _, ok := noise[p]; !ok && min(p[0], p[1], p[2]) > 0 && max(p[0], p[1], p[2]) < 5 {
				noise[p] = float64(r.IntN(levels)) // with three levels, many points are exactly on the surface
			}
			return noise[p]
		})
		g := must(Isosurface(t.Context(), Part{Mesh: m, Color: m.field(linear)}, f, float64(levels/2)))(t)
		if len(g.Triangles) < 100 || g.cracks() != 0 {
			t.Fatalf("%d triangles have %d cracks", len(g.Triangles), g.cracks())
		}
		requireValues(t, g, linear)
	})
}

func TestIsosurfaceOfABall(t *testing.T) {
	m, centre := mixedCube(rand.New(rand.NewPCG(1, 1)), 14, 0.2), geom.Vec{7, 7, 7}
	radius := func(p geom.Vec) float64 { return p.Sub(centre).Length() }
	for _, f := range []Field{m.field(radius), m.cellField(radius)} {
		g := must(Isosurface(t.Context(), Part{Mesh: m}, f, 5.5))(t)
		requireNear(t, "the area over a sphere's", g.area()/(4*math.Pi*5.5*5.5), 1, 0.03)
		requireNear(t, "the number of cracks", float64(g.cracks()), 0, 0)
		normals := map[Point]geom.Vec{}
		for _, tri := range g.Triangles {
			for i, at := range tri.At {
				normal := tri.Normal[i].Vec()
				requireNear(t, "a normal's agreement with the radius", math.Abs(normal.Dot(at.Vec().Sub(centre).Unit())), 1, 0.1)
				if other, ok := normals[at]; ok {
					requireNear(t, "the agreement of normals at one point", math.Abs(normal.Dot(other)), 1, 1e-5)
				}
				normals[at] = normal
			}
		}
	}
}

func TestSlicesHaveTheSectionsArea(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand) {
		for _, c := range []struct {
			origin, normal geom.Vec
			jitter         float32
			area           float64
		}{
			{geom.Vec{2, 2, 2}, geom.Vec{1, 1, 1}, 0.3, 12 * math.Sqrt(3)},
			{geom.Vec{2, 2, 2}, geom.Vec{1, 1, 1}, 0, 12 * math.Sqrt(3)},
			{geom.Vec{0, 0, 0}, geom.Vec{1, -1, 0}, 0, 16 * math.Sqrt2},
			{geom.Vec{0, 0, 0}, geom.Vec{0, 0, 1}, 0.3, 16},
			{geom.Vec{0, 0, 2}, geom.Vec{0, 0, 1}, 0, 16},
			{geom.Vec{0, 0, 4}, geom.Vec{0, 0, 1}, 0.3, 16},
			{geom.Vec{0, 0, 5}, geom.Vec{0, 0, 1}, 0, 0},
		} {
			m := mixedCube(r, 4, c.jitter)
			g := must(Slice(t.Context(), Part{Mesh: m, Color: m.field(linear)}, c.origin, c.normal))(t)
			requireNear(t, "the area", g.area(), c.area, 1e-4)
			requireValues(t, g, linear)
		}
	})
}

func TestPrisms(t *testing.T) {
	for sides, kind := range map[int]dataset.CellType{5: dataset.PentagonalPrism, 6: dataset.HexagonalPrism} {
		var m Mesh
		var points []Point
		for i := range 2 * sides {
			y, x := math.Sincos(2 * math.Pi * float64(i%sides) / float64(sides))
			points = append(points, narrow(geom.Vec{x, y, float64(i / sides)}))
		}
		m.add(kind, points...)
		n := float64(sides)
		end := n / 2 * math.Sin(2*math.Pi/n)
		requireNear(t, "the surface", must(Surface(t.Context(), Part{Mesh: m}))(t).area(), 2*end+2*n*math.Sin(math.Pi/n), 1e-5)
		requireNear(t, "the section", must(Slice(t.Context(), Part{Mesh: m}, geom.Vec{0, 0, 0.3}, geom.Vec{0, 0, 1}))(t).area(), end, 1e-5)
	}
}

func TestCellsOfFewerDimensions(t *testing.T) {
	for _, c := range []struct {
		kind           dataset.CellType
		points         []Point
		area, length   float64
		segments       int
		contour        float64 // the length at x = 0.5
		contourIsPoint bool
	}{
		{kind: dataset.EmptyCell},
		{kind: dataset.Vertex, points: []Point{{1}}, segments: 1},
		{kind: dataset.PolyVertex, points: []Point{{}, {1}}, segments: 2},
		{kind: dataset.Line, points: []Point{{}, {2}}, length: 2, segments: 1, contourIsPoint: true},
		{kind: dataset.PolyLine, points: []Point{{}, {2}, {2, 1}}, length: 3, segments: 2, contourIsPoint: true},
		{kind: dataset.Triangle, points: []Point{{}, {2}, {0, 2}}, area: 2, contour: 1.5},
		{kind: dataset.TriangleStrip, points: []Point{{}, {1}, {0, 1}, {1, 1}, {0, 2}}, area: 1.5, contour: 1.5},
		{kind: dataset.Pixel, points: []Point{{}, {2}, {0, 1}, {2, 1}}, area: 2, contour: 1},
		{kind: dataset.Quad, points: []Point{{}, {2, 1}, {0, 2}, {1, 1}}, area: 1, contour: 0.5},
		{kind: dataset.Polygon, points: []Point{{}, {3}, {3, 3}, {0, 3}, {0, 2}, {2, 2}, {2, 1}, {0, 1}}, area: 7, contour: 2},
		{kind: dataset.Polygon, points: []Point{{}, {1}}},
	} {
		p := Part{}
		p.add(c.kind, c.points...)
		for _, g := range []Geometry{must(Surface(t.Context(), p))(t), must(Slice(t.Context(), p, geom.Vec{}, geom.Vec{0, 0, 1}))(t)} {
			if g.area() != c.area || g.length() != c.length || len(g.Segments) != c.segments {
				t.Errorf("type %d: area %v, %d segments of length %v", c.kind, g.area(), len(g.Segments), g.length())
			}
		}
		g := must(Isosurface(t.Context(), p, p.field(geom.Vec{1}.Dot), 0.5))(t)
		if g.length() != c.contour || c.contourIsPoint != (len(g.Segments) == 1 && g.Segments[0].At == [2]Point{{0.5}, {0.5}}) {
			t.Errorf("type %d: the contour is %v", c.kind, g.Segments)
		}
	}
}

func TestJaggedPolygonsKeepTheirArea(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		points, area := make([]Point, 4+r.IntN(1000)), 0.0
		for i := range points {
			y, x := math.Sincos(2 * math.Pi * float64(i) / float64(len(points)))
			points[i] = narrow(geom.Vec{x, y, x / 2}.Scale(0.2 + r.Float64()))
		}
		for i, p := range points {
			area += areaVector(xyz{}, p.xyz(), points[(i+1)%len(points)].xyz()).Length() / 2
		}
		var p Part
		p.add(dataset.Polygon, points...)
		requireNear(t, "the area", must(Surface(t.Context(), p))(t).area(), area, 1e-5)
	})
}

func TestOutlineIsClipped(t *testing.T) {
	var corners [8]geom.Vec
	for i := range corners {
		corners[i] = geom.Box{Max: geom.Vec{1, 2, 3}}.Corner(i)
	}
	g := Outline(corners)
	requireNear(t, "the length", g.length(), 24, 0)
	requireNear(t, "the clipped length", g.clip(geom.Box{Max: geom.Vec{1, 2, 0.5}}).length(), 8, 0)
}

func TestGeometryDoesNotDependOnWhoOwnsACell(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		m, ranks := mixedCube(r, 5, 0.3), 2+r.IntN(40)
		wavy := func(p geom.Vec) float64 { return math.Sin(linear(p)) + math.Cos(p[2]) }
		fields := []Field{m.field(wavy), m.cellField(wavy)}
		p, field := Part{Mesh: m, Color: fields[r.IntN(2)]}, fields[r.IntN(2)]
		if r.IntN(2) == 0 {
			p.Threshold = &Threshold{fields[r.IntN(2)], -1, 1.5}
		}
		if r.IntN(2) == 0 {
			p.Clip = &geom.Box{Min: geom.Vec{0.7, -1, 1}, Max: geom.Vec{4.1, 3.3, 9}}
		}
		extract := func(p Part) []Triangle {
			return slices.Concat(must(Surface(t.Context(), p))(t).Triangles, must(Isosurface(t.Context(), p, field, 0.2))(t).Triangles,
				must(Slice(t.Context(), p, geom.Vec{2, 2, 2}, geom.Vec{1, 2, 3}))(t).Triangles)
		}
		want := extract(p)
		var got []Triangle
		for rank := range ranks {
			p.Owns = func(cell int) bool { return cell*ranks/len(m.Types) == rank }
			got = append(got, extract(p)...)
		}
		for _, list := range [][]Triangle{got, want} {
			slices.SortStableFunc(list, func(a, b Triangle) int { return cmp.Compare(a.ID, b.ID) })
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%d ranks give %d triangles that differ from one rank's %d", ranks, len(got), len(want))
		}
	})
}

func TestGhostsOfCellsThatAreThereTooChangeNothing(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand) {
		plain, ghosts := mixedCube(r, 4, 0.3), 150
		var haunted Mesh
		repeat := func(cell int) {
			var points []Point
			for _, i := range plain.Corners(cell) {
				points = append(points, plain.point(i).array())
			}
			haunted.add(plain.Types[cell], points...)
		}
		for i := range 2*ghosts + len(plain.Types) {
			if cell := i - ghosts; cell >= 0 && cell < len(plain.Types) {
				repeat(cell)
			} else {
				repeat(r.IntN(len(plain.Types)))
			}
		}
		extract := func(p Part) []Triangle {
			all := slices.Concat(must(Surface(t.Context(), p))(t).Triangles,
				must(Isosurface(t.Context(), p, p.cellField(geom.Vec.Length), 3.3))(t).Triangles)
			slices.SortStableFunc(all, func(a, b Triangle) int { return cmp.Compare(a.ID, b.ID) })
			return all
		}
		got := extract(Part{
			Mesh: haunted,
			Owns: func(cell int) bool { return cell >= ghosts && cell-ghosts < len(plain.Types) },
			ID:   func(cell int) uint32 { return uint32(cell - ghosts) },
		})
		if want := extract(Part{Mesh: plain}); !slices.Equal(got, want) {
			t.Errorf("with ghosts, %d triangles differ from the %d without", len(got), len(want))
		}
	})
}

func TestResampleFillsTheMeshAndNothingElse(t *testing.T) {
	const n = 41
	grid := geom.Grid{Dims: [3]int{n, n, n}, Origin: geom.Vec{-0.5, -0.5, -0.5}, Spacing: geom.Vec{0.1, 0.1, 0.1}}
	resample := func(t *testing.T, p Part, points geom.Extent) []float32 {
		dst := make([]float32, points.Count())
		if err := Resample(t.Context(), p, grid, points, dst, 1+len(dst)%4); err != nil {
			t.Fatal(err)
		}
		return dst
	}
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand) {
		m := mixedCube(r, 3, 0.3*float32(r.IntN(2)))
		for i, v := range resample(t, Part{Mesh: m, Color: m.field(linear)}, geom.Extent{Max: grid.Dims}) {
			p := geom.Vec{grid.Plane(0, i%n), grid.Plane(1, i/n%n), grid.Plane(2, i/n/n)}
			if min(p[0], p[1], p[2]) >= -0.01 && max(p[0], p[1], p[2]) <= 3.01 {
				requireNear(t, "a sample", float64(v), linear(p), 1e-4)
			} else if !math.IsNaN(float64(v)) {
				t.Fatalf("the sample at %v, outside the mesh, is %v", p, v)
			}
		}
		p := Part{Mesh: m, Color: m.cellField(linear)}
		whole, box := resample(t, p, geom.Extent{Max: grid.Dims}), geom.Extent{Min: [3]int{r.IntN(12), r.IntN(12), r.IntN(12)}, Max: [3]int{13, 40, 24}}
		for i, v := range resample(t, p, box) {
			size := box.Dims()
			want := whole[box.Min[0]+i%size[0]+n*(box.Min[1]+i/size[0]%size[1])+n*n*(box.Min[2]+i/size[0]/size[1])]
			if math.Float32bits(v) != math.Float32bits(want) || !math.IsNaN(float64(v)) && !slices.Contains(p.Color.Values, v) {
				t.Fatalf("sample %d of %v is %v; it should be a cell's value, %v", i, box, v, want)
			}
		}
	})
}

func TestHugePolygonsAreRefused(t *testing.T) {
	var p Part
	p.add(dataset.Polygon, make([]Point, mostCorners+1)...)
	if _, err := Surface(t.Context(), p); !errors.Is(err, fault.ErrInput) {
		t.Errorf("got %v", err)
	}
}

func TestASampleInSeveralCellsTakesTheFirsts(t *testing.T) {
	p := Part{Color: Field{Values: []float32{1, 2}, OnCells: true}}
	p.add(dataset.Tetrahedron, Point{}, Point{1}, Point{0, 1}, Point{0, 0, 1})
	p.add(dataset.Tetrahedron, Point{}, Point{9}, Point{0, 9}, Point{0, 0, 9})
	grid, got := geom.Grid{Dims: [3]int{4, 2, 2}, Spacing: geom.Vec{1, 1, 1}}, make([]float32, 4)
	if err := Resample(t.Context(), p, grid, geom.Extent{Max: [3]int{4, 1, 1}}, got, 1); err != nil || !slices.Equal(got, []float32{1, 1, 2, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}
