package surface

import (
	"flag"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

var scenes = flag.Int("scenes", 100, "the number of random scenes on which to compare the back ends")

func TestEveryBackEndPassesItsStartUpCheck(t *testing.T) {
	for _, backend := range kernels.Backends() {
		if err := Verify(backend); err != nil {
			t.Error(err)
		}
	}
}

// spoil replaces the fastest back end's stages with a copy, for the rest of a test.
func spoil(t *testing.T) *stages {
	right := vectorStages[fastest]
	if right == nil {
		t.Skip("this processor has no vector back end")
	}
	t.Cleanup(func() { vectorStages[fastest] = right })
	vectorStages[fastest] = new(*right)
	return vectorStages[fastest]
}

func TestStartUpCheckRefusesAnyStageThatIsWrong(t *testing.T) {
	s := spoil(t)
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		if field.Type != reflect.TypeFor[stage]() {
			continue
		}
		loop := (*stage)(value.Addr().UnsafePointer())
		right := *loop
		*loop = func(b *batch) {
			right(b)
			b.count, b.footprintCount, b.others = 0, 0, 0 // as if it had lost its work
		}
		if Verify(fastest) == nil {
			t.Errorf("a wrong %s passed", field.Name)
		}
		*loop = right
	}
	s.hides = func(*float32, int, int, float32) bool { return true }
	if Verify(fastest) == nil {
		t.Error("a wrong hides passed")
	}
}

// requireAlike draws layers on every back end, some of them by Add, and returns how many pixels they cover.
func requireAlike(t *testing.T, seed int, r *rand.Rand, layers ...Layer) int {
	view := randomView(t, r)
	if seed%25 == 0 { // large enough for the largest tiles
		view.PixelSize *= float64(view.Height) / 450
		view.Width, view.Height = 470, 450
	}
	part := view.Rect()
	part.X0, part.Y0 = r.IntN(5), r.IntN(5)
	want := newTarget(part)
	if err := Draw(t.Context(), kernels.Go, view, 1, want, layers...); err != nil {
		t.Fatal(err)
	}
	for _, backend := range kernels.Backends() {
		got, first := newTarget(part), r.IntN(len(layers)+1)
		if err := Draw(t.Context(), backend, view, 1, got, layers[:first]...); err != nil {
			t.Fatal(err)
		}
		if err := Add(t.Context(), backend, view, 1+seed%2, got, layers[first:]...); err != nil {
			t.Fatal(err)
		}
		requireSame(t, seed, got, want)
	}
	return drawn(want)
}

// eachScene compares the back ends on random layers, most of which must show.
func eachScene(t *testing.T, layers func(r *rand.Rand) []Layer) {
	shown := 0
	eachSeed(t, *scenes, func(seed int, r *rand.Rand) { shown += min(requireAlike(t, seed, r, layers(r)...), 1) })
	if shown < *scenes*2/3 {
		t.Errorf("only %d of %d pictures showed anything", shown, *scenes)
	}
}

// randomStyle has from one colour to dozens, unevenly spaced from about -1 to 1 and with jumps.
func randomStyle(r *rand.Rand) Style {
	s := Style{Layer: uint8(r.IntN(256)), Light: Light{r.Float64(), float64(r.IntN(3)) / 4}, Log: r.IntN(5) == 0}
	count, value := 1+r.IntN(3)*r.IntN(30), -1.0
	if s.Log {
		value = 0.01
	}
	for range count {
		s.Colors = append(s.Colors, volume.ColorPoint{Value: value, R: r.Float64(), G: r.Float64(), B: r.Float64()})
		value += float64(r.IntN(4)) * math.Pow(r.Float64(), 3) * 5 / float64(count)
	}
	return s
}

// randomValue is now and then NaN, infinite or exactly the first point of a style.
func randomValue(r *rand.Rand) float32 {
	if r.IntN(20) == 0 {
		return float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1), -1}[r.IntN(4)])
	}
	return 2.4*r.Float32() - 1.2
}

func TestBackEndsDrawTheSameSpheres(t *testing.T) {
	eachScene(t, func(r *rand.Rand) []Layer {
		p, varied, colored := Particles{Radius: 0.1 * r.Float64()}, r.IntN(2) == 0, r.IntN(2) == 0
		for range 1 + r.IntN(1000) {
			centre := point(randomVec(r, 1))
			if p.XYZ = append(p.XYZ, centre[:]...); varied {
				p.Radii = append(p.Radii, float32(0.05*r.Float64()-0.005+math.Pow(r.Float64(), 200)))
			}
			if colored {
				p.Values = append(p.Values, randomValue(r))
			}
		}
		tied, _, _ := randomShapes(r, 30)
		return []Layer{must(NewSpheres(t.Context(), p, randomStyle(r), 1))(t), must(NewSpheres(t.Context(), tied, randomStyle(r), 1))(t)}
	})
}

func TestBackEndsDrawTheSameTriangles(t *testing.T) {
	eachScene(t, func(r *rand.Rand) []Layer {
		g := ball(randomVec(r, 1), r.Float64(), 2+r.IntN(20))
		for n := range r.IntN(300) {
			centre, size, next := randomVec(r, 1), 2*math.Pow(r.Float64(), 12)+0.05, mesh.Triangle{ID: uint32(n)}
			for corner := range 3 {
				next.At[corner], next.Value[corner] = point(centre.Add(randomVec(r, size))), randomValue(r)
				next.Normal[corner] = point(randomVec(r, float64(n%8)))
			}
			g.Triangles = append(g.Triangles, next)
		}
		_, _, tied := randomShapes(r, 30)
		return []Layer{must(NewGeometry(t.Context(), g, randomStyle(r), 1))(t), must(NewGeometry(t.Context(), tied, randomStyle(r), 1))(t)}
	})
}

func TestBackEndsDrawTheSameGrids(t *testing.T) {
	eachScene(t, func(r *rand.Rand) []Layer {
		grid := randomGrid(r)
		return randomGridScene(t, r, grid)(geom.Extent{Max: grid.Cells()})
	})
}

func TestBackEndsDrawTheSameOfAnySamples(t *testing.T) {
	eachScene(t, func(r *rand.Rand) []Layer {
		grid, types := randomGrid(r), kernels.SampleTypes()
		all, kind := geom.Extent{Max: grid.Cells()}, types[r.IntN(len(types))]
		values, top := make([]float32, grid.Stored(all).Count()), trial.Scale(kind)
		for i := range values {
			if values[i] = r.Float32(); top == 1 && r.IntN(300) == 0 {
				values[i] = float32([]float64{math.NaN(), math.Inf(-1)}[r.IntN(2)])
			}
		}
		s := Source{Block: must(kernels.NewBlock(t.Context(), grid, all, trial.Samples(kind, values), 1))(t)}
		if r.IntN(3) == 0 {
			s.Block = trial.WithHidden(s.Block)
		}
		style := randomStyle(r)
		for i := range style.Colors {
			style.Colors[i].Value *= top
		}
		switch r.IntN(3) {
		case 0:
			return []Layer{must(NewSlice(s, randomVec(r, 0.5), randomVec(r, 1), style))(t)}
		case 1:
			return []Layer{must(NewBoundary(t.Context(), s, style, 1))(t)}
		}
		return []Layer{must(NewIsosurface(t.Context(), s, math.Round(0.8*top*4)/4, style, 1))(t)}
	})
}
