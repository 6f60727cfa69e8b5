package surface

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

func TestSpheresMatchRayTracing(t *testing.T) {
	eachSeed(t, 20, func(seed int, r *rand.Rand) {
		view, p := randomView(t, r), Particles{ID: func(i uint32) uint32 { return 1000 + i }}
		for range 200 {
			centre := point(randomVec(r, 1))
			p.XYZ, p.Radii = append(p.XYZ, centre[:]...), append(p.Radii, float32(0.01+0.5*math.Pow(r.Float64(), 12)))
		}
		got := picture(t, view, must(NewSpheres(t.Context(), p, grey, 2))(t))
		eachRay(view, func(i int, origin, dir geom.Vec) {
			want, id, shade := math.Inf(1), 0, 0.0
			for n, radius := range p.Radii {
				from := origin.Sub(mesh.Point(p.XYZ[3*n:]).Vec())
				a, b := dir.Dot(dir), from.Dot(dir)
				root := math.Sqrt(b*b - a*(from.Dot(from)-float64(radius)*float64(radius)))
				for _, side := range []float64{-1, 1} {
					if depth := (side*root - b) / a; depth > 0 && depth < want {
						want, id = depth, 1000+n
						shade = 255 * 0.87 * max(0, side*from.Add(dir.Scale(depth)).Unit().Dot(view.Forward))
					}
				}
			}
			requireDepth(t, seed, i, got.Depth[i], want, 1e-5)
			if got.ID[i] != uint32(id) || math.Abs(red(got.Color[i])-shade) > 0.7 {
				t.Fatalf("seed %d, pixel %d: id %d, grey %v; want %d, %v", seed, i, got.ID[i], red(got.Color[i]), id, shade)
			}
		})
	})
}

func TestParticlesAreKeptOrDroppedWhole(t *testing.T) {
	nan := float32(math.NaN())
	p := Particles{
		XYZ:       []float32{-0.75, 0, 0, -0.5, 0, 0, -0.25, 0, 0, 0, 0, 0, nan, 0, 0, 0.3, 0, 0, 0.75, 0, 0},
		Radii:     []float32{0.1, 0.1, 0.1, -0.1, 0.1, 0.1, 0.1},
		Values:    []float32{0, nan, 0, 0, 0, 1, 0},
		Threshold: &mesh.Threshold{Field: mesh.Field{Values: []float32{0.1, 0, 0.2, 0, 0, 0, 0}}, Max: 0.1},
		Clip:      &geom.Box{Min: unitBox.Min, Max: geom.Vec{0.3, 1, 1}},
	}
	view := above(t, 80)
	want := Particles{XYZ: []float32{-0.75, 0, 0, 0.3, 0, 0}, Radius: 0.1, Values: []float32{0, 1}, ID: listed([]uint32{0, 5})}
	requireSame(t, 0, picture(t, view, must(NewSpheres(t.Context(), p, ramp(0, 1), 2))(t)), picture(t, view, must(NewSpheres(t.Context(), want, ramp(0, 1), 2))(t)))
}

func TestTiesGoToTheEarlierLayerThenTheLowerID(t *testing.T) {
	layer := func(index uint8, ids ...uint32) Layer {
		style := grey
		style.Layer = index
		return must(NewSpheres(t.Context(), Particles{XYZ: make([]float32, 3*len(ids)), Radius: 3, ID: listed(ids)}, style, 2))(t)
	}
	got := picture(t, above(t, 4), layer(2, 1), layer(1, 9, 7, 8), layer(3, 0))
	if got.Color[0]>>24 != 1 || got.ID[0] != 7 {
		t.Errorf("layer %d, id %d; want 1, 7", got.Color[0]>>24, got.ID[0])
	}
}

func listed(ids []uint32) func(uint32) uint32 { return func(i uint32) uint32 { return ids[i] } }

func TestTreesTakeApartAClumpBesideAnOutlier(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	points, p := []mesh.Point{{1e9}}, Particles{Radius: 1e-9}
	for range 20000 {
		points = append(points, point(randomVec(r, 1)), mesh.Point{})
	}
	plain := must(newTree(t.Context(), points, func(p *mesh.Point) bounds { return bounds{*p, *p} }, 32, 2))(t)
	sorted := slices.Clone(points)
	p.Cloud = must(NewCloud(t.Context(), sorted, make([]uint32, len(points)), 3))(t)
	for i, was := range p.Cloud.Order {
		if sorted[i] != points[was] {
			t.Fatalf("centre %d is not the one that was at %d", i, was)
		}
	}
	for _, nodes := range [][]node{plain.nodes, must(NewSpheres(t.Context(), p, Style{Colors: make([]volume.ColorPoint, 1)}, 2))(t).(*spheres).tree.nodes} {
		filled, count := 0.0, 0
		for _, n := range nodes {
			if size := widen(&n.hi).Sub(widen(&n.lo)); n.count > 0 && n.hi[0] < 1e8 {
				filled += size.X * size.Y * size.Z
			}
			count += int(n.count)
		}
		if filled > 8 || count != len(points) {
			t.Errorf("the leaves fill %v of a clump of volume 8, and hold %d of its %d points", filled, count, len(points))
		}
	}
}

func TestTrianglesMatchRayTracing(t *testing.T) {
	eachSeed(t, 30, func(seed int, r *rand.Rand) {
		view, slope := randomView(t, r), randomVec(r, 0.1)
		g := mesh.Geometry{Triangles: make([]mesh.Triangle, 60)}
		for n := range g.Triangles {
			centre, size := randomVec(r, 1), 2*math.Pow(r.Float64(), 4)
			for corner := range 3 {
				at := point(centre.Add(randomVec(r, size)))
				g.Triangles[n].At[corner], g.Triangles[n].Value[corner] = at, float32(slope.Dot(at.Vec()))
			}
		}
		got := picture(t, view, must(NewGeometry(t.Context(), g, ramp(-1, 1), 2))(t))
		eachRay(view, func(i int, origin, dir geom.Vec) {
			want := math.Inf(1)
			for _, tri := range g.Triangles {
				a, b, from := tri.At[1].Vec().Sub(tri.At[0].Vec()), tri.At[2].Vec().Sub(tri.At[0].Vec()), origin.Sub(tri.At[0].Vec())
				det := a.Dot(dir.Cross(b))
				u, v, depth := from.Dot(dir.Cross(b))/det, dir.Dot(from.Cross(a))/det, b.Dot(from.Cross(a))/det
				if u >= 0 && v >= 0 && u+v <= 1 && depth > 0 {
					want = min(want, depth)
				}
			}
			requireDepth(t, seed, i, got.Depth[i], want, 1e-5)
			if shade := 127.5 * (1 + slope.Dot(origin.Add(dir.Scale(want)))); finite(want) && math.Abs(red(got.Color[i])-shade) > 0.51 {
				t.Fatalf("seed %d, pixel %d: red %v, want %v", seed, i, red(got.Color[i]), shade)
			}
		})
	})
}

func TestNoRayEscapesAClosedSurface(t *testing.T) {
	layer := must(NewGeometry(t.Context(), ball(geom.Vec{}, 8, 16), grey, 2))(t)
	eachSeed(t, 100, func(seed int, r *rand.Rand) {
		view := randomView(t, r) // rays of the square-on views run exactly through edges
		if got := drawn(picture(t, view, layer)); got != view.Rect().Area() {
			t.Errorf("seed %d: %d of %d pixels drawn", seed, got, view.Rect().Area())
		}
	})
}

func TestLinesCoverTheirPointsAndLittleElse(t *testing.T) {
	eachSeed(t, 200, func(seed int, r *rand.Rand) {
		view, a, b, style := randomView(t, r), point(randomVec(r, 1.5)), point(randomVec(r, 1.5)), ramp(0, 1)
		style.LineWidth = 2
		got := picture(t, view, must(NewGeometry(t.Context(), mesh.Geometry{Segments: []mesh.Segment{{At: [2]mesh.Point{a, b}}}}, style, 2))(t))
		passed := map[int]bool{}
		for along := 0.0; along <= 1; along += 1.0 / 2048 {
			x, y, depth := view.Project(a.Vec().Add(b.Vec().Sub(a.Vec()).Scale(along)))
			if depth > 0 && x >= 0 && y >= 0 && view.Rect().Contains(int(x), int(y)) {
				i := view.Rect().Offset(int(x), int(y))
				passed[i] = true
				if got.Depth[i] == nothing && depth > 3*view.PixelSize {
					t.Fatalf("seed %d: the line misses pixel (%v, %v)", seed, x, y)
				}
			}
		}
		if drawn(got) > 3*len(passed)+view.Width {
			t.Errorf("seed %d: a line through %d pixels covers %d", seed, len(passed), drawn(got))
		}
	})
}

func TestPaletteIsExactBetweenUnevenPoints(t *testing.T) {
	colors := []volume.ColorPoint{{Value: 1}, {Value: 100, R: 1}, {Value: 100, R: 0.2}, {Value: 101, R: 0.4}, {Value: 1e9, R: 0.4}}
	linear, log := must(newPalette(Style{Colors: colors}))(t), must(newPalette(Style{Colors: colors, Log: true}))(t)
	for _, c := range []struct{ value, linear, log float64 }{
		{math.Inf(-1), 0, 0}, {0, 0, 0}, {10, 1.0 / 11, 0.5}, {99.9999, 1, 1}, {100, 0.2, 0.2}, {100.5, 0.3, 0.3}, {math.Inf(1), 0.4, 0.4},
	} {
		if a, b := float64(linear.color(c.value).r)/255, float64(log.color(c.value).r)/255; math.Abs(a-c.linear)+math.Abs(b-c.log) > 1e-3 {
			t.Errorf("value %v: red %v and, on a log scale, %v; want %v and %v", c.value, a, b, c.linear, c.log)
		}
	}
}

func TestPaletteTakesTheWidestRangeAndTheMostPoints(t *testing.T) {
	widest, most := ramp(-math.MaxFloat64, math.MaxFloat64), Style{}
	for i := range 1 << 16 {
		most.Colors = append(most.Colors, volume.ColorPoint{Value: float64(i), R: float64(i % 2)})
	}
	if got, want := must(newPalette(widest))(t).color(0), must(newPalette(ramp(-1, 1)))(t).color(0); got != want {
		t.Errorf("the middle of the widest range is %v, want %v", got, want)
	}
	if red := must(newPalette(most))(t).color(40000.25).r; red != 255.0/4 {
		t.Errorf("a quarter of the way to red is %v", red)
	}
}

func TestUnusableColoursAreRefused(t *testing.T) {
	backwards := ramp(0, 1)
	slices.Reverse(backwards.Colors)
	for _, style := range []Style{{}, backwards, ramp(0, math.NaN()), {Colors: ramp(0, 1).Colors, Log: true}} {
		if _, err := NewSpheres(t.Context(), Particles{}, style, 2); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%+v: got %v", style, err)
		}
	}
}

func TestDrawStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	view := above(t, 8)
	if err := Draw(ctx, fastest, view, 2, newTarget(view.Rect())); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
