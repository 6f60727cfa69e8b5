package volume

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// rounded returns a transfer function whose points are float32, like the data.
func rounded(t Transfer) Transfer {
	for i := range t.Colors {
		t.Colors[i].Value = float64(float32(t.Colors[i].Value))
	}
	for i := range t.Extinction {
		t.Extinction[i].Value = float64(float32(t.Extinction[i].Value))
	}
	return t
}

func TestTableFollowsItsTransferFunction(t *testing.T) {
	palettes := 0
	for seed := range *scenes {
		rng := rand.New(rand.NewPCG(uint64(seed), 2))
		unit := pick(rng, 1, 1e-25, 1e25)
		transfer := rounded(randomTransfer(rng, unit, 1, false))
		table := newTable(&transfer, math.Ln2)
		palettes += min(len(table.Palette), 1)
		values := []float32{0, infinity, -infinity, math.MaxFloat32}
		for _, x := range table.Ruler.Knots[:len(table.Segments)] {
			values = append(values, x, above(x), below(x))
		}
		for range 200 {
			values = append(values, float32(rng.Float64()*unit))
		}
		for _, x := range values {
			sigma, rgb := naiveTransfer(&transfer, float64(x))
			if kept := transfer.Threshold; kept != nil && (x < float32(kept[0]) || x > float32(kept[1])) {
				sigma = 0
			}
			got := table.classify(x)
			color := geom.Vec{float64(got.color[0]), float64(got.color[1]), float64(got.color[2])}
			stray := color.Sub(rgb)
			var sigmaSlack, colorSlack float64
			if transfer.Log { // dividing by the knot rounds as much as moving to the next float does
				nextSigma, next := naiveTransfer(&transfer, float64(above(x)))
				sigmaSlack, colorSlack = math.Abs(nextSigma-sigma), next.Sub(rgb).Length()
			}
			if math.Abs(float64(got.density)-sigma) > 1e-4+sigmaSlack || sigma > 1e-4 && max(slices.Max(stray[:]), -slices.Min(stray[:])) > 0.4/255+colorSlack {
				t.Fatalf("seed %d: %g has %v, want %v %v", seed, x, got, sigma, rgb)
			}
			if got.density > 0 && !overlaps(table.visible(), kernels.Range{Min: x, Max: x}) {
				t.Fatalf("seed %d: %g shows, yet would be skipped", seed, x)
			}
		}
	}
	if palettes == 0 {
		t.Error("no table had a palette")
	}
}

func TestLogScaleSpansTheWholeRangeOfFloats(t *testing.T) {
	table := newTable(&Transfer{Colors: white, Extinction: []ExtinctionPoint{{1e-35, 0}, {1e35, 70}}, Log: true}, math.Ln2)
	for power := -35; power <= 35; power++ {
		if got := table.classify(float32(math.Pow10(power))).density; math.Abs(float64(got)-float64(power+35)) > 1e-3 {
			t.Errorf("1e%d has density %v", power, got)
		}
	}
}

// Data often has a background of exactly the value at which extinction begins.
func TestBackgroundAtTheFirstPointIsSkipped(t *testing.T) {
	layer := fog(cube(9), 0)
	layer.Transfer.Extinction = []ExtinctionPoint{{1, 0}, {2, 1}}
	s := fromAbove(layer)
	if r := s.marcher(t, s.all()).Cover(&s.view); !r.Empty() {
		t.Errorf("it covers %v", r)
	}
}
