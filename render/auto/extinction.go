package auto

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/colormap"
)

const (
	// opticalDepth is that of a typical ray through what is shown: solid, yet with something of the inside.
	opticalDepth = 5.0
)

// chooseExtinction hides the volume's background, and makes the rest as dense as suits its size.
func (d *draft) chooseExtinction() {
	scale := d.fullScale(d.Field, or(d.Log, false))
	if d.Range != nil {
		scale = d.scale()
	}
	h := d.data.values[d.Field].over(scale, coarseBins)
	points := d.presetOpacity()
	if points == nil {
		points = sample(visibility(h))
	}
	if extent, _ := d.data.values[d.Field].extent(false); extent.Min == extent.Max && extent.Min != 0 {
		points = [][2]float64{{0, 1}} // a uniform block is all there is to see
	}

	var shown, weight float64 // the share of the volume that is seen, and its mean opacity
	for bin, share := range h.shares {
		if opacity := interpolate(points, h.centre(bin)); opacity > 0 {
			shown, weight = shown+share, weight+share*opacity
		}
	}
	if weight == 0 {
		shown, weight = 1, 1
	}
	// The square root lies between the thickness of a ball and that of a sheet of the same volume.
	thickness := d.thickness() * math.Sqrt(max(shown, 1e-3))
	sigma := opticalDepth / thickness / (weight / shown)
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

// thickness is the length of a typical ray through the data's box.
func (d *draft) thickness() float64 {
	sides := size(d.data.bounds)
	if mean := math.Cbrt(sides[0]) * math.Cbrt(sides[1]) * math.Cbrt(sides[2]); mean > 0 {
		return mean
	}
	return 1
}

// presetOpacity returns the opacity curve of the layer's preset, if it has one.
func (d *draft) presetOpacity() [][2]float64 {
	if !IsPresetFile(d.Colormap) {
		return nil
	}
	m, err := d.colourMap()
	d.Fail("colormap", err)
	return m.Opacity
}

// visibility returns how much to show each position of a histogram's scale, from 0 to 1.
// The commonest values are taken for background, such as air, noise or the far field.
// What lies beyond them on either side shows more the farther out it is.
func visibility(h histogram) func(position float64) float64 {
	peak := h.peak()
	if zero := int(h.scale.Position(0) * coarseBins); !h.scale.Log && h.scale.Min <= 0 && zero < coarseBins && h.shares[zero] > 0.25*h.shares[peak] {
		peak = zero // a mask's inside may outweigh its outside
	}
	low, high := float64(h.knee(peak, -1))/coarseBins, float64(h.knee(peak, 1))/coarseBins
	high = max(high, float64(peak+1)/coarseBins)
	low = min(low+1.0/coarseBins, float64(peak)/coarseBins)
	longest := max(low, 1-high)
	return func(position float64) float64 {
		beyond := 0.0
		if position > high && 1-high > 0.4*longest {
			beyond = position - high
		} else if position < low && low > 0.4*longest {
			beyond = low - position
		}
		return math.Pow(beyond/longest, 1.5)
	}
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
