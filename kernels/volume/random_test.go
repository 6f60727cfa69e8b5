package volume

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

var scenes = flag.Int("scenes", 300, "random scenes in each test")

// eachScene runs a check on seeded scenes, and fails if most of them are blank.
func eachScene(t *testing.T, count int, gentle bool, check func(t *testing.T, rng *rand.Rand, s *scene, plain []kernels.Pixel)) {
	blank := 0
	for seed := range count {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 1))
			s := randomScene(rng, gentle)
			plain := s.draw(t, kernels.Go)
			if difference(plain, make([]kernels.Pixel, len(plain))) < 1000 {
				blank++
			}
			check(t, rng, s, plain)
		})
	}
	if blank > count/2 {
		t.Errorf("%d of %d scenes are blank", blank, count)
	}
}

func TestBackendsAgree(t *testing.T) {
	eachScene(t, *scenes, false, func(t *testing.T, _ *rand.Rand, s *scene, plain []kernels.Pixel) {
		for _, backend := range kernels.Backends() {
			if gap := difference(plain, s.draw(t, backend)); gap > agreement {
				t.Errorf("%s differs by %d", backend, gap)
			}
		}
	})
}

func TestSplitIntoBlocksChangesNothing(t *testing.T) {
	eachScene(t, *scenes, false, func(t *testing.T, rng *rand.Rand, s *scene, plain []kernels.Pixel) {
		blocks := s.split(rng, s.all(), 1+rng.IntN(3))
		for _, backend := range kernels.Backends() {
			if gap := difference(plain, s.draw(t, backend, blocks...)); gap > 257/4 {
				t.Errorf("%s differs by %d in blocks %v", backend, gap, blocks)
			}
		}
	})
}

func TestSkippingChangesNothing(t *testing.T) {
	eachScene(t, *scenes, false, func(t *testing.T, _ *rand.Rand, s *scene, plain []kernels.Pixel) {
		m := s.marcher(t, s.all())
		if len(m.fields) == 0 {
			return
		}
		dst := kernels.Image{Rect: s.view.Rect(), Pix: make([]kernels.Pixel, len(plain))}
		var c crew
		c.begin(m, &Frame{View: s.view, Far: s.far, Backend: kernels.Go}, dst)
		c.workers[0].drawPlain(dst.Rect, []span{{0, maxSteps}})
		if gap := difference(plain, dst.Pix); gap > 0 {
			t.Errorf("differs by %d", gap)
		}
	})
}

func TestAgreesWithTheDefinition(t *testing.T) {
	eachScene(t, *scenes/3, true, func(t *testing.T, _ *rand.Rand, s *scene, plain []kernels.Pixel) {
		if _, _, depth := s.view.Project(s.layers[0].grid.Origin); depth > 1000*s.layers[0].Step {
			s.far = kernels.Depths{} // a float32 depth is too coarse for so far an eye
			plain = s.draw(t, kernels.Go)
		}
		want := make([]kernels.Pixel, len(plain))
		for i := range want {
			want[i] = s.naivePixel(i%s.view.Width, i/s.view.Width)
		}
		if gap := difference(plain, want); gap > 257 {
			t.Errorf("differs by %d", gap)
		}
	})
}

// naivePixel integrates unshaded point data in world space and float64, sharing
// no code with the marcher.
func (s *scene) naivePixel(x, y int) kernels.Pixel {
	origin, dir := s.view.Ray(x, y)
	from, to := 0.0, math.Inf(1)
	if s.far.Rect.Contains(x, y) {
		to = float64(s.far.Z[s.far.Rect.Offset(x, y)]) * dir.Length()
	}
	dir = dir.Unit()
	box := s.layers[0].grid.Bounds()
	if clip := s.layers[0].Clip; clip != nil {
		box = box.Intersect(*clip)
	}
	step := min(s.layers[0].Step, box.Diagonal())
	for axis := range 3 {
		a, b := (box.Min[axis]-origin[axis])/dir[axis], (box.Max[axis]-origin[axis])/dir[axis]
		from, to = max(from, min(a, b)), min(to, max(a, b))
	}
	var color geom.Vec
	through := 1.0
	for k := math.Floor(from / step); k*step < to && from < to && !box.Empty(); k++ {
		p := origin.Add(dir.Scale((k + 0.5) * step))
		for axis := range p {
			p[axis] = min(max(p[axis], box.Min[axis]), box.Max[axis])
		}
		var sigma float64
		var emitted geom.Vec
		for _, l := range s.layers {
			extinction, rgb := naiveTransfer(&l.Transfer, l.naiveValue(p))
			sigma, emitted = sigma+extinction, emitted.Add(rgb.Scale(extinction))
		}
		if sigma > 0 {
			alpha := -math.Expm1(-sigma * (min((k+1)*step, to) - max(k*step, from)))
			color, through = color.Add(emitted.Scale(through*alpha/sigma)), through*(1-alpha)
		}
	}
	level := func(x float64) uint16 { return uint16(math.Round(x * 65535)) }
	return kernels.Pixel{R: level(color[0]), G: level(color[1]), B: level(color[2]), A: level(1 - through)}
}

func (l *wholeLayer) naiveValue(p geom.Vec) (value float64) {
	n := l.grid.Dims
	for corner := range 8 {
		weight, index := 1.0, 0
		for axis := 2; axis >= 0; axis-- {
			at := l.grid.Locate(axis, p[axis])
			cell, side := min(max(int(at), 0), l.grid.Cells()[axis]-1), corner>>axis&1
			weight *= math.Abs(float64(1-side) - (at - float64(cell)))
			index = index*n[axis] + min(cell+side, n[axis]-1)
		}
		value += weight * float64(l.values[index])
	}
	return value
}

func naiveTransfer(t *Transfer, v float64) (sigma float64, rgb geom.Vec) {
	between := func(n int, value func(int) float64) (int, int, float64) {
		i := sort.Search(n, func(i int) bool { return value(i) > v })
		switch {
		case i == 0 || i == n:
			return max(i-1, 0), max(i-1, 0), 0
		case t.Log:
			return i - 1, i, math.Log(v/value(i-1)) / math.Log(value(i)/value(i-1))
		}
		return i - 1, i, (v - value(i-1)) / (value(i) - value(i-1))
	}
	i, j, w := between(len(t.Extinction), func(i int) float64 { return t.Extinction[i].Value })
	sigma = (1-w)*t.Extinction[i].Sigma + w*t.Extinction[j].Sigma
	i, j, w = between(len(t.Colors), func(i int) float64 { return t.Colors[i].Value })
	a, b := t.Colors[i], t.Colors[j]
	return sigma, geom.Vec{a.R, a.G, a.B}.Scale(1 - w).Add(geom.Vec{b.R, b.G, b.B}.Scale(w))
}
