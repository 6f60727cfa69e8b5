package composite

import (
	"bytes"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/kernels"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func planes(mode Mode, n int) Planes {
	if mode == Blend {
		return Planes{Blended: make([]kernels.Pixel, n)}
	}
	return Planes{Depth: slices.Repeat([]float32{nothing}, n), Color: make([]uint32, n), ID: make([]uint32, n)}
}

// drawn is a partial picture, both whole and as packed pieces.
type drawn struct {
	whole Planes
	stack Stack
}

func draw(t *rapid.T, mode Mode, picture kernels.Rect) drawn {
	between := func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "") }
	r := kernels.Rect{X0: between(0, picture.X1/2), Y0: between(0, picture.Y1/2)}
	r.X1, r.Y1 = picture.X1-between(0, picture.X1-r.X0), picture.Y1-between(0, picture.Y1-r.Y0)
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	dense, blank := noise(random, mode, r.Area()), planes(mode, 200)
	for at := random.IntN(100); at < r.Area(); at += random.IntN(400) {
		dense.copyFrom(at, &blank, 0, min(random.IntN(200), r.Area()-at))
	}
	whole := planes(mode, picture.Area())
	for y := r.Y0; y < r.Y1; y++ {
		whole.copyFrom(picture.Offset(r.X0, y), &dense, r.Offset(r.X0, y), r.Width())
	}
	packed := Pack(r, dense, nil)
	if len(packed.Runs) > MaxRuns(r) {
		t.Fatalf("%d runs in %v, above the bound of %d", len(packed.Runs), r, MaxRuns(r))
	}
	cut := between(0, picture.Y1)
	return drawn{whole, Stack{packed.Rows(0, cut), {}, packed.Rows(cut, picture.Y1)}}
}

func merged(l *Loops, mode Mode, picture kernels.Rect, stacks ...Stack) Stack {
	return Stack{l.Merge(Image{Planes: planes(mode, picture.Area())}, stacks)}
}

// sample composites one pixel in floating point, as premultiplied fractions.
func sample(i int, background kernels.Pixel, solids, clouds []drawn) [4]float64 {
	fractions := func(p kernels.Pixel) [4]float64 {
		return [4]float64{float64(p.R) / opaque, float64(p.G) / opaque, float64(p.B) / opaque, float64(p.A) / opaque}
	}
	result, best := fractions(background), []float64{math.MaxFloat64}
	for _, s := range solids {
		c := s.whole.Color[i]
		if key := []float64{float64(s.whole.Depth[i]), float64(c >> 24), float64(s.whole.ID[i]), float64(c)}; slices.Compare(key, best) < 0 {
			best, result = key, [4]float64{float64(c&255) / 255, float64(c>>8&255) / 255, float64(c>>16&255) / 255, 1}
		}
	}
	for _, cloud := range slices.Backward(clouds) {
		front := fractions(cloud.whole.Blended[i])
		for c := range result {
			result[c] = front[c] + result[c]*(1-front[3])
		}
	}
	return result
}

func TestPicturesMatchFloatingPointOnEveryBackend(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Picture{
			Width: rapid.IntRange(1, 300).Draw(t, "width"), Samples: rapid.IntRange(1, 3).Draw(t, "samples"),
			Background: rapid.SampledFrom([]kernels.Pixel{{}, {R: 40000, B: 65535, A: opaque}, {G: 20000, A: 30000}}).Draw(t, "background"),
		}
		height := rapid.IntRange(1, 5).Draw(t, "height")
		picture := kernels.Rect{X1: p.Width * p.Samples, Y1: height * p.Samples}
		var solids, clouds []drawn
		for range 4 {
			solids, clouds = append(solids, draw(t, Depth, picture)), append(clouds, draw(t, Blend, picture))
		}
		var first []byte
		for _, backend := range kernels.Backends() {
			l, got := For(backend), make([]byte, 4*p.Width*height)
			p.Opaque = []Stack{merged(l, Depth, picture, solids[0].stack, solids[1].stack, solids[2].stack), solids[3].stack}
			p.Blended = []Stack{clouds[0].stack, merged(l, Blend, picture, clouds[1].stack, clouds[2].stack), clouds[3].stack}
			l.Finish(got[:4*p.Width*(height/2)], &p, 0)
			l.Finish(got[4*p.Width*(height/2):], &p, height/2)
			if first == nil {
				first = got
			} else if !bytes.Equal(got, first) {
				t.Fatalf("%s differs from %s", backend, kernels.Backends()[0])
			}
		}
		for i := range p.Width * height {
			var want [4]float64
			for s := range p.Samples * p.Samples {
				at := picture.Offset(i%p.Width*p.Samples+s%p.Samples, i/p.Width*p.Samples+s/p.Samples)
				for c, v := range sample(at, p.Background, solids, clouds) {
					want[c] += v / float64(p.Samples*p.Samples)
				}
			}
			alpha := max(want[3], float64(faint)/opaque)
			for c, weight := range [4]float64{alpha, alpha, alpha, 1} {
				if got := float64(first[4*i+c]) * weight; math.Abs(got-255*want[c]) > 0.53 {
					t.Fatalf("channel %d of pixel %d is %.2f, premultiplied; want %.2f", c, i, got, 255*want[c])
				}
			}
		}
	})
}

func TestDepthsRestoresThePlane(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		picture, window := kernels.Rect{X1: 250, Y1: 8}, kernels.Rect{X0: 30, Y0: 1, X1: 170, Y1: 6}
		d, got := draw(t, Depth, picture), kernels.Depths{Rect: window, Z: make([]float32, window.Area())}
		Stack{For(kernels.Go).Merge(Image{Planes: Planes{Depth: make([]float32, picture.Area())}}, []Stack{d.stack})}.Depths(got)
		for y := window.Y0; y < window.Y1; y++ {
			if !slices.Equal(got.Z[window.Offset(window.X0, y):][:window.Width()], d.whole.Depth[picture.Offset(window.X0, y):][:window.Width()]) {
				t.Fatalf("row %d differs", y)
			}
		}
	})
}

func TestPackKeepsOnlyActivePixels(t *testing.T) {
	r := kernels.Rect{X0: 10, Y0: 5, X1: 1010, Y1: 8}
	dense := planes(Blend, r.Area())
	fill(dense.Blended[r.Offset(100, 6):r.Offset(333, 6)], kernels.Pixel{A: 1})
	dense.Blended[r.Offset(1009, 6)].R = 7
	got := Pack(r, dense, nil)
	if want := []Run{{6, 100, 333, 0}, {6, 1009, 1010, 233}}; !slices.Equal(got.Runs, want) || got.Len() != 234 {
		t.Errorf("got runs %v and %d pixels, want %v and 234", got.Runs, got.Len(), want)
	}
}

func TestLoopsStayInsideTheirSlices(t *testing.T) {
	for _, backend := range kernels.Backends() {
		if err := Verify(backend); err != nil {
			t.Error(err)
		}
		random := rand.New(rand.NewPCG(3, 4))
		for n := range 50 {
			l, clouds, solids := For(backend), noise(random, Blend, 60), noise(random, Depth, 60)
			row, out, narrowed := make([]kernels.Pixel, 60), planes(Depth, 60), make([]byte, 240)
			l.over(row[1:1+n], clouds.Blended[2:])
			l.cover(row[1:1+n], solids.hits(0, n))
			l.nearest(out.hits(1, n), solids.hits(3, n))
			l.nearer(out.hits(1, n), solids.hits(5, n))
			l.narrow(narrowed[4:4+4*n], clouds.Blended[:n])
			for _, guard := range []int{0, 1 + n} {
				if row[guard] != (kernels.Pixel{}) || out.Color[guard]|out.ID[guard] != 0 || out.Depth[guard] != nothing || narrowed[4*guard+3] != 0 {
					t.Fatalf("%s wrote outside %d pixels", backend, n)
				}
			}
		}
	}
}

func TestNarrowRoundsEveryValue(t *testing.T) {
	src, got := make([]kernels.Pixel, 1<<16), make([]byte, 4<<16)
	for i := range src {
		src[i].G = uint16(i)
	}
	for _, backend := range kernels.Backends() {
		For(backend).narrow(got, src)
		for i := range src {
			if want := byte(math.Round(float64(i) / 257)); got[4*i+1] != want {
				t.Fatalf("%s narrows %d to %d, want %d", backend, i, got[4*i+1], want)
			}
		}
	}
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	r, l := kernels.Rect{X1: 200, Y1: 10}, For(kernels.Backends()[0])
	dense, runs := noise(rand.New(rand.NewPCG(5, 6)), Blend, r.Area()), make([]Run, MaxRuns(r))
	room, out := Image{make([]Run, 2*MaxRuns(r)), planes(Blend, r.Area())}, make([]byte, 4*r.Area())
	drawn, merged := make(Stack, 1), make(Stack, 1)
	both, p := []Stack{drawn, drawn}, &Picture{Blended: []Stack{merged}, Width: 200, Samples: 1}
	if n := testing.AllocsPerRun(100, func() {
		drawn[0] = Pack(r, dense, runs)
		merged[0] = l.Merge(room, both)
		l.Finish(out, p, 0)
	}); n > 2 { // under the race detector, pools drop some of what they hold
		t.Errorf("%v allocations a frame", n)
	}
}
