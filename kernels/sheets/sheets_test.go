package sheets

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/kernels"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// gather collects some sheets tile by tile, in their order, and joins the tiles.
func gather(t *testing.T, r kernels.Rect, opacities Opacities, all []Sheet) List {
	tiling := Tiling{r, opacities, func(n int) ([]Sheet, error) { return make([]Sheet, n), nil }}
	tiles, err := tiling.Collect(t.Context(), 2, 8, func(tile kernels.Rect, c *Collector) {
		c.Begin(tile, slices.Repeat([]float32{math.MaxFloat32}, tile.Area()), opacities)
		for _, s := range all {
			if x, y := s.pixel(); tile.Contains(x, y) {
				c.Add(tile.Offset(x, y), s.depth(), s.Look)
			}
		}
	})
	check(t, err)
	joined := List{make([]Sheet, tiles.Len()), opacities}
	check(t, Join(t.Context(), 2, joined.Sheets, r, tiles))
	return joined
}

func flat(t *testing.T, r kernels.Rect, l List) []kernels.Pixel {
	picture := kernels.Image{Rect: r, Pix: make([]kernels.Pixel, r.Area())}
	check(t, Stack{l}.Flatten(t.Context(), 2, picture))
	return picture.Pix
}

func TestAnyOrderAndAnyDivisionGiveThePictureOfOneSortedList(t *testing.T) {
	r, opacities := kernels.Rect{X0: 5, Y0: 3, X1: 18, Y1: 40}, Opacities{0.9, 0.5, 0.02, OwnOpacity}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		var all []Sheet
		for range random.IntN(150) {
			x, y := r.X0+random.IntN(r.Width()), r.Y0+random.IntN(r.Height())
			for range random.IntN(100) {
				s := Sheet{placeOf(x, y, float32(1+random.IntN(1000))), OwnLook(uint8(random.IntN(4)), random.Float64()/4, [3]float64{random.Float64(), 1, 0})}
				if all = append(all, s); random.IntN(4) == 0 {
					all = append(all, Sheet{s.Place + random.Uint64N(3), s.Look ^ 1}) // as a neighbouring triangle would find it
				}
			}
		}
		want := flat(t, r, List{slices.SortedFunc(slices.Values(all), compare), opacities})

		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		var parts Stack
		for some := range slices.Chunk(all, 1+len(all)/(1+random.IntN(6))) {
			whole := gather(t, r, opacities, some)
			parts = append(parts, whole.Rows(0, 20), whole.Rows(20, r.Y1))
		}
		merged, err := Merge(t.Context(), 2, make([]Sheet, parts.Len()), parts)
		check(t, err)
		if !slices.IsSortedFunc(merged.Sheets, compare) || !slices.Equal(flat(t, r, merged), want) {
			t.Fatalf("with seed %d, %d sheets in %d parts give another picture", seed, len(all), len(parts)/2)
		}
		if len(all) > 1000 && len(merged.Sheets) > len(all)/2 {
			t.Errorf("with seed %d, %d of %d sheets are kept, though most are hidden", seed, len(merged.Sheets), len(all))
		}
	}
}
