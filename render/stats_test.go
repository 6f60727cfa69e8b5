package render

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

func plainStats(values []float32, lo, hi float32) (s Stats) {
	values = slices.DeleteFunc(slices.Clone(values), func(v float32) bool { return !(v >= lo && v <= hi) })
	s = Stats{Count: int64(len(values)), Min: float64(slices.Min(values)), Max: float64(slices.Max(values)), Histogram: make([]int64, HistogramBins)}
	for _, v := range values {
		s.Histogram[min(int((float64(v)-s.Min)*(HistogramBins/(s.Max-s.Min))), HistogramBins-1)]++
		if v > 0 && (s.MinPositive == 0 || float64(v) < s.MinPositive) {
			s.MinPositive = float64(v)
		}
	}
	return s
}

// The executors take short cuts that depend on the stored type and on where their blocks end.
func TestStatsAndVisibleBoxesAgreeWithPlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	renderers := []*Renderer{newRenderer(t, embedded(t, 1), "go"), newRenderer(t, tight(t, 3), "go")}
	for trial := range 24 {
		stored := kernels.SampleTypes()[trial%len(kernels.SampleTypes())]
		points := geom.Extent{Max: [3]int{2 + random.IntN(25), 2 + random.IntN(25), 8 + random.IntN(12)}}
		values, visible := make([]float32, points.Count()), geom.Nowhere
		for i := range values {
			if values[i] = float32(random.IntN(20)); stored != dataset.Uint8 && stored != dataset.Uint16 {
				values[i] -= 7
			}
		}
		if stored == dataset.Float32 {
			values[1], values[2] = float32(math.NaN()), float32(math.Inf(-1))
		}
		for range 1 + trial%3 {
			at := [3]int{random.IntN(points.Max[0]), random.IntN(points.Max[1]), random.IntN(points.Max[2])}
			values[points.Index(at)] = float32(100 + trial)
			for _, side := range []int{-1, 1} {
				near := func(axis int) float64 { return float64(min(max(at[axis]+side, 0), points.Max[axis]-1)) }
				visible.Include(Vec3{near(0), near(1), near(2)})
			}
		}
		path := filepath.Join(t.TempDir(), "values.raw")
		check(t, os.WriteFile(path, kernels.SamplesAs(stored, values).Bytes, 0o600))
		file := must(formats.Open([]string{path}, formats.Raw{Dims: points.Max, Type: string(stored)})).Steps[0]
		for _, r := range renderers {
			step := open(t, r, Source{File: file})
			for _, band := range [][2]float32{{-math.MaxFloat32, math.MaxFloat32}, {3, 50}} {
				got, want := must(step.StatsWithin(t.Context(), 0, "value", float64(band[0]), float64(band[1]))), plainStats(values, band[0], band[1])
				if !reflect.DeepEqual(got, want) {
					t.Errorf("trial %d, %s within %v:\ngot  %v\nwant %v", trial, stored, band, got, want)
				}
			}
			layer := Layer{Field: "value", Extinction: []ExtinctionPoint{{Value: 50}, {Value: 60, Sigma: 1}}}
			if stored == dataset.Float32 {
				layer.Field = "value > -100 ? value : 0"
			}
			if got, _, err := step.Visible(t.Context(), layer); err != nil || got != visible {
				t.Errorf("trial %d: %v is visible, want %v (%v)", trial, got, visible, err)
			}
		}
	}
}
