package kernels

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

func TestViewIsRightHandedWithTheTopRowFirst(t *testing.T) {
	v, err := NewView(Camera{Eye: geom.Vec{0, -5, 0}, Up: geom.Vec{0, 0, 2}, FOV: 90}, 4, 2)
	if err != nil {
		t.Fatal(err)
	}
	if origin, dir := v.Ray(0, 0); origin != v.Eye || dir.Sub(geom.Vec{-1.5, 1, 0.5}).Length() > 1e-12 {
		t.Errorf("the top left ray is from %v along %v", origin, dir)
	}
}

func TestBadCamerasAreRefused(t *testing.T) {
	up := geom.Vec{0, 0, 1}
	for _, c := range []Camera{
		{Up: up, FOV: 30},
		{Eye: geom.Vec{math.NaN(), 0, 0}, Up: up, FOV: 30},
		{Eye: geom.Vec{0, 0, 3}, Up: up, FOV: 30},
		{Eye: geom.Vec{1, 0, 0}, FOV: 30},
		{Eye: geom.Vec{1, 0, 0}, Up: up},
		{Eye: geom.Vec{1, 0, 0}, Up: up, FOV: 180},
		{Eye: geom.Vec{1, 0, 0}, Up: up, Orthographic: true, Height: -1},
	} {
		if _, err := NewView(c, 8, 8); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func meets(b geom.Box, origin, dir geom.Vec) bool {
	from, to := 0.0, math.Inf(1)
	for axis := range 3 {
		p, q := (b.Min[axis]-origin[axis])/dir[axis], (b.Max[axis]-origin[axis])/dir[axis]
		from, to = max(from, min(p, q)), min(to, max(p, q))
	}
	return from < to
}

func TestCoverHoldsEveryRayThatMeetsTheBox(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	point := func() geom.Vec { return geom.Vec{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()} }
	covered, needed := 0, 0
	for trial := range 1000 {
		v, err := NewView(Camera{Eye: point(), LookAt: point(), Up: point(), FOV: 20 + 120*rng.Float64(), Orthographic: trial%3 == 0}, 31, 24)
		if err != nil {
			t.Fatal(err)
		}
		p, q := point(), point()
		box := geom.Box{Min: p, Max: p}.Union(geom.Box{Min: q, Max: q})
		var hit Rect
		for i := range v.Rect().Area() {
			x, y := i%v.Width, i/v.Width
			origin, dir := v.Ray(x, y)
			if px, py, depth := v.Project(origin.Add(dir.Scale(2))); (geom.Vec{px - float64(x), py - float64(y), depth}).Sub(geom.Vec{0.5, 0.5, 2}).Length() > 1e-9 {
				t.Fatalf("trial %d: pixel %d, %d projects to %v, %v at depth %v", trial, x, y, px, py, depth)
			}
			if meets(box, origin, dir) {
				hit = hit.Union(Rect{x, y, x + 1, y + 1})
			}
		}
		cover := v.Cover(box)
		if cover.Intersect(hit) != hit {
			t.Fatalf("trial %d: %v leaves out some of %v", trial, cover, hit)
		}
		covered, needed = covered+cover.Area(), needed+hit.Area()
	}
	if covered > 2*needed {
		t.Errorf("%d pixels are covered where %d would do", covered, needed)
	}
}
