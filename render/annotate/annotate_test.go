package annotate

import (
	"image"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

func labels(ticks []Tick) string {
	var all []string
	for _, tick := range ticks {
		if tick.Label != "" {
			all = append(all, tick.Label)
		}
	}
	return strings.Join(all, " ")
}

func TestTickLabels(t *testing.T) {
	for _, c := range []struct {
		ticks []Tick
		want  string
	}{
		{LinearTicks(0, 255, 8), "0 50 100 150 200 250"},
		{LinearTicks(-0.31, float64(float32(0.7)), 4), "0 0.5"},
		{LinearTicks(-0.1, float64(float32(0.7)), 9), "−0.1 0 0.1 0.2 0.3 0.4 0.5 0.6 0.7"},
		{LinearTicks(0, 1.6e9, 4), "0 0.5×10⁹ 1.0×10⁹ 1.5×10⁹"},
		{LinearTicks(1e-12, 3e-12, 3), "1×10⁻¹² 2×10⁻¹² 3×10⁻¹²"},
		{LinearTicks(101325, 101327, 3), "101325 101326 101327"},
		{LinearTicks(2.5, 2.5, 5), "2.5"},
		{logTicks(0.01, 100, 6), "0.01 0.1 1 10 100"},
		{logTicks(1e-9, 1e9, 4), "10⁻⁵ 10⁰ 10⁵"},
		{logTicks(2, 70, 6), "3 10 30"},
	} {
		if got := labels(c.ticks); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestNarrowScaleIsLabelledFromAnOffset(t *testing.T) {
	scale, words := shifted(colormap.Scale{Min: 1e9 - 0.125, Max: 1e9 + 0.125})
	if got := words + ": " + labels(LinearTicks(scale.Min, scale.Max, 3)); got != " − 1000000000: −0.1 0 0.1" {
		t.Errorf("got %q", got)
	}
}

func TestLabelsSayWhereTheirTicksAre(t *testing.T) {
	toASCII := strings.NewReplacer("−", "-", "×10", "e", "⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
	for exponent := -40; exponent <= 40; exponent++ {
		for _, ends := range [][2]float64{{0, 1}, {-7.3, 2.2}, {0.99, 1.02}, {-5.000001, -5}} {
			lo, hi := ends[0]*math.Pow10(exponent), ends[1]*math.Pow10(exponent)
			ticks := LinearTicks(lo, hi, 7)
			if len(ticks) < 2 || len(ticks) > 7 {
				t.Fatalf("%v to %v has %d ticks", lo, hi, len(ticks))
			}
			for _, tick := range ticks {
				value, err := strconv.ParseFloat(toASCII.Replace(tick.Label), 64)
				if slack := 1e-5 * (hi - lo); err != nil || math.Abs(value-tick.Value) > slack || value < lo-slack || value > hi+slack {
					t.Fatalf("%v to %v has the tick %v", lo, hi, tick)
				}
			}
		}
	}
}

func TestAnnotationNeverWidensADifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, background := range [][4]float64{{0, 0, 0, 1}, {1, 1, 1, 1}, {0.1, 0.2, 0.4, 1}} {
		a, b := image.NewNRGBA(image.Rect(0, 0, 300, 300)), image.NewNRGBA(image.Rect(0, 0, 300, 300))
		for i := range a.Pix {
			a.Pix[i], b.Pix[i] = 255, 255
			if i%4 != 3 {
				a.Pix[i] = uint8(min(254, max(1, int(255*background[i%4])+random.IntN(60)-30)))
				b.Pix[i] = a.Pix[i] + uint8(random.IntN(3)) - 1
			}
		}
		overlay := Overlay{Background: background, Box: &render.Box{Max: render.Vec3{1, 1, 1}},
			Camera: &render.Camera{Eye: render.Vec3{5, 4, 3}, Up: render.Vec3{0, 0, 1}, FOV: 30}}
		Draw(a, overlay)
		Draw(b, overlay)
		for i := range a.Pix {
			if max(a.Pix[i], b.Pix[i])-min(a.Pix[i], b.Pix[i]) > 1 {
				t.Fatalf("on %v, byte %d is %d and %d", background, i, a.Pix[i], b.Pix[i])
			}
		}
	}
}

func TestBarShowsTheLayersColoursAtAnySize(t *testing.T) {
	gray, _ := colormap.Named("gray")
	scale := colormap.Scale{Min: 1, Max: 1000, Log: true}
	overlay := Overlay{
		Title: strings.Repeat("long ", 99), Time: "t = 1",
		Bars:   []ColorBar{{Title: "ρ", Colors: gray.Over(scale), Scale: scale}},
		Camera: &render.Camera{Eye: render.Vec3{5, 4, 3}, Up: render.Vec3{0, 0, 1}, FOV: 30},
		Box:    &render.Box{Max: render.Vec3{1, 1, 1}},
	}
	for _, size := range []image.Point{{1, 1}, {96, 96}, {97, 900}, {900, 97}} {
		Draw(image.NewNRGBA(image.Rectangle{Max: size}), overlay)
	}
	for _, side := range []int{440, 1760} {
		picture := image.NewNRGBA(image.Rect(0, 0, side, side))
		Draw(picture, overlay)
		for _, quarter := range []int{1, 2, 3} {
			got := picture.NRGBAAt(side/4+quarter*side/8, side-side*5/88)
			if math.Abs(float64(got.G)-float64(quarter)*255/4) > 2 || got.A != 255 {
				t.Errorf("side %d, quarter %d: %v", side, quarter, got)
			}
		}
		if picture.NRGBAAt(side/8, side/2).A != 0 {
			t.Errorf("side %d: the background is no longer transparent", side)
		}
	}
}
