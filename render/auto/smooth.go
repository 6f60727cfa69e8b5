package auto

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// As a fog, a smooth field is a dim blob: the light comes from its faint outskirts, and hides the rest. This file draws such
// fields in other ways. Neither is lit, since a gradient's light would streak the places where the box cuts through.

// volumeStyle is how a volume whose extinction is open gets drawn.
type volumeStyle int

const (
	// fog shows each value more the farther it is from the background.
	fog volumeStyle = iota
	// block is opaque, so the sides of the box show all the colours.
	block
	// onion is a few clear shells round an opaque core.
	onion
)

// chooseStyle comes before the range is chosen.
func (d *layerDraft) chooseStyle() {
	const (
		roughestBlock, roughestOnion = 1, 0.4
		// A field without a background has nearly all its values spread over this much of their range, and no such share in one bin.
		leastSpread, tallestBin = 0.4, 0.15
	)
	t, values := d.transects, d.data.values[d.Field]
	full, _ := values.extent(false)
	if d.keepsStyle {
		if d.style == onion && (t == nil || !(t.rises > 0)) {
			d.style = fog
		}
		return
	}
	if t == nil || d.colorMap.Opacity != nil || setting.Or(d.Log, wantsLog(values, full)) || !(t.rises > 0 && t.span > leastSpread*(full.Max-full.Min)) {
		return
	}
	array, _ := d.data.resolve(d.Field) // start has checked it
	h := values.over(full, coarseBins)
	fillsBox := h.quantile(0.98)-h.quantile(0.02) > leastSpread && slices.Max(h.shares) < tallestBin
	switch mayBeOpaque := d.isAlone && d.Opacity == nil && (d.choosesShade || !*d.Shade); {
	case fillsBox && mayBeOpaque && t.showsOnSides() && t.roughness() < roughestBlock:
		d.style = block
	case array.Association == dataset.OnPoints && t.roughness() < roughestOnion:
		d.style = onion
	default:
		return
	}
	if d.choosesShade {
		d.Shade = new(false)
	}
}

// keepStyle takes over an earlier step's, which its extinction tells. A fog is clear only beside its one or two tails.
func (d *layerDraft) keepStyle(earlier *Layer) {
	zeros := 0
	for _, point := range earlier.Extinction {
		if point[1] == 0 {
			zeros++
		}
	}
	switch e := earlier.Extinction; {
	case len(e) == 2 && e[0][1] == e[1][1]:
		d.style = block
	case zeros > 4:
		d.style = onion
	}
	d.Shade, d.keepsStyle = earlier.Shade, true
}

// blockExtinction stops the light within a hundredth of the box.
func (d *layerDraft) blockExtinction(scale colormap.Scale) {
	sigma := rounded(400 / d.thickness())
	d.Extinction = [][2]float64{{roundedOn(scale, 0), sigma}, {roundedOn(scale, 1), sigma}}
	fill(&d.Step, d.fineStep(300))
}

// onionExtinction gives each shell an optical depth of its own, however steep the field is.
func (d *layerDraft) onionExtinction(scale colormap.Scale, t tails) {
	const halfWidth, core, coreDepth = 0.025, 0.8, 2.5
	unit := d.transects.slope() / (halfWidth * t.longest * math.Abs(scale.Max-scale.Min))
	var outwards [][2]float64
	for _, shell := range [][2]float64{{0.16, 0.1}, {0.37, 0.17}, {0.58, 0.28}} {
		outwards = append(outwards, [2]float64{shell[0] - halfWidth, 0}, [2]float64{shell[0], shell[1] * unit}, [2]float64{shell[0] + halfWidth, 0})
	}
	for _, point := range append(outwards, [2]float64{core - halfWidth, 0}, [2]float64{core, coreDepth * unit}) {
		if t.showsHigh {
			d.Extinction = append(d.Extinction, [2]float64{roundedOn(scale, t.high+point[0]*t.longest), rounded(point[1])})
		}
		if t.showsLow {
			d.Extinction = append(d.Extinction, [2]float64{roundedOn(scale, t.low-point[0]*t.longest), rounded(point[1])})
		}
	}
	slices.SortFunc(d.Extinction, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	fill(&d.Step, d.fineStep(600))
}
