package auto

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// opticalDepth is that of a typical ray through what is shown: solid, yet with something of the inside.
const opticalDepth = 5.0

// chooseExtinction hides the volume's background, and makes the rest as dense as suits its size.
func (d *layerDraft) chooseExtinction() {
	scale := d.fullScale(d.Field, setting.Or(d.Log, false))
	if d.Range != nil {
		scale = d.scale()
	}
	h := d.data.values[d.Field].over(scale, coarseBins)
	points := d.colorMap.Opacity
	switch extent, _ := d.data.values[d.Field].extent(false); {
	case extent.Min == extent.Max && extent.Min != 0:
		points = [][2]float64{{0, 1}} // a uniform block is all there is to see
	case d.style == block:
		d.blockExtinction(scale)
		return
	case d.style == onion:
		d.onionExtinction(scale, tailsOf(h))
		return
	case points == nil:
		points = sample(visibility(h))
	}
	fill(&d.Step, d.fineStep(300))
	shown, mean := coverage(h, points)
	// The square root lies between the thickness of a ball and that of a sheet of the same volume.
	sigma := opticalDepth / min(d.thickness()*math.Sqrt(max(shown, 1e-3)), d.refinedThickness(shown)) / mean
	for _, point := range points {
		d.Extinction = append(d.Extinction, [2]float64{roundedOn(scale, point[0]), rounded(sigma * point[1])})
	}
}

func roundedOn(scale colormap.Scale, position float64) float64 {
	if scale.Log {
		return roundedFor(scale.Value(position), min(scale.Value(position), scale.Max-scale.Min))
	}
	return roundedFor(scale.Value(position), scale.Max-scale.Min)
}

// fineStep samples a small grid more than once a cell, where one sample would leave rings:
// it halves the step until a ray along the longest side has enough samples.
func (d *layerDraft) fineStep(samples float64) float64 {
	step, longest := 1.0, float64(slices.Max(d.data.Header.Grid.Dims[:])) // 0 for a mesh
	if d.data.Header.Kind == dataset.KindAMR {                            // a ray takes a step in each cell that it passes, whatever the level
		longest = max(longest, math.Cbrt(float64(d.data.count)))
	}
	for longest > 0 && longest/step < samples && step > 1.0/32 {
		step /= 2
	}
	return step
}

// thickness is the length of a typical ray through the data's box: the mean chord goes with the harmonic mean of the sides.
func (d *layerDraft) thickness() float64 {
	sides := size(d.data.bounds)
	if mean := 3 / (1/sides[0] + 1/sides[1] + 1/sides[2]); mean > 0 {
		return mean
	}
	return 1
}

// refinedThickness is the side of a cube that holds a share of an adaptive grid's cells, the finest first. What shows is
// as a rule what was refined, so it may be far smaller than its share of the cells suggests.
func (d *layerDraft) refinedThickness(share float64) float64 {
	hierarchy := d.data.Header.AMR
	if hierarchy == nil || d.data.count == 0 {
		return math.Inf(1)
	}
	left, volume := max(1, share*float64(d.data.count)), 0.0
	for _, block := range slices.Backward(hierarchy.Blocks) {
		spacing, cells := hierarchy.Levels[block.Level].Spacing, min(left, float64(block.Cells.Count()))
		left, volume = left-cells, volume+cells*spacing[0]*spacing[1]*spacing[2]
	}
	return math.Cbrt(volume)
}

// tails says which values of a volume show, by their positions on a scale. Those from low to high are its background.
type tails struct {
	low, high, longest  float64
	showsLow, showsHigh bool
}

// tailsOf takes the commonest values for background, such as air, noise or the far field. The longer tail beyond them shows,
// or both if they are alike or the field is signed.
func tailsOf(h histogram) tails {
	peak := h.peak()
	if peak >= coarseBins*3/4 && h.shares[0] > h.shares[peak]/4 {
		peak = 0 // a mask's inside may outweigh its outside
	}
	low, high := float64(min(h.knee(peak, -1)+1, peak))/coarseBins, float64(max(h.knee(peak, 1), peak+1))/coarseBins
	if h.scale.Log {
		low, high = 0, logBackground(h)
	}
	longest := max(low, 1-high)
	both := h.scale.Min == -h.scale.Max || min(low, 1-high) > 0.5*longest
	return tails{low, high, longest, both || 1-high < low, both || 1-high >= low}
}

// visibility returns how much to show each position of a histogram's scale, from 0 to 1: the more, the farther out in a tail it is.
func visibility(h histogram) func(position float64) float64 {
	t := tailsOf(h)
	return func(position float64) float64 {
		beyond := 0.0
		if position > t.high && t.showsHigh {
			beyond = position - t.high
		} else if position < t.low && t.showsLow {
			beyond = t.low - position
		}
		return math.Pow(beyond/t.longest, 1.3)
	}
}

// logBackground returns the position up to which a log scale is hidden. Its low tail is next to nothing,
// and the high one is what the scale was chosen for.
func logBackground(h histogram) float64 { return min(h.quantile(0.9), 0.75) }

// coverage returns the share of the volume that a curve shows, and the curve's mean over that share.
func coverage(h histogram, points [][2]float64) (shown, mean float64) {
	for bin, share := range h.shares {
		if opacity := interpolate(points, h.centre(bin)); opacity > 0 {
			shown, mean = shown+share, mean+share*opacity
		}
	}
	if mean == 0 {
		return 1, 1
	}
	return shown, mean / shown
}

// sample returns points along a curve: close together where it leaves 0, and none where it stays there.
func sample(curve func(float64) float64) (points [][2]float64) {
	at := func(i int) float64 { return curve(float64(min(max(i, 0), coarseBins)) / coarseBins) }
	for i := range coarseBins + 1 {
		around := []float64{at(i - 1), at(i), at(i + 1)}
		if slices.Max(around) > 0 && (slices.Min(around) == 0 || i%8 == 0) {
			points = append(points, [2]float64{float64(i) / coarseBins, at(i)})
		}
	}
	return points
}

// interpolate reads a curve that is linear between its points and constant beyond them.
func interpolate(points [][2]float64, x float64) float64 {
	next := slices.IndexFunc(points, func(p [2]float64) bool { return p[0] > x })
	if next <= 0 {
		return points[(next+len(points))%len(points)][1]
	}
	a, b := points[next-1], points[next]
	return a[1] + (b[1]-a[1])*(x-a[0])/(b[0]-a[0])
}
