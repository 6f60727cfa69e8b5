package auto

import (
	"cmp"
	"math"
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/colormap"
)

const (
	fineBins   = render.HistogramBins
	coarseBins = 64 // few enough to be smooth for 8-bit data
	maxDecades = 6  // of a log range that is chosen
)

// extendNames are the values of Layer.Extend: bit 0 is the low end, and bit 1 the high one.
var extendNames = [4]string{"neither", "min", "max", "both"}

// IsPresetFile reports whether a [Layer.Colormap] is the path of a file.
func IsPresetFile(colormap string) bool { return strings.EqualFold(filepath.Ext(colormap), ".json") }

// namedMap returns the colour map that a layer names, if it names one.
func namedMap(l *Layer, c *setting.Checker) (m colormap.Map) {
	var err error
	if IsPresetFile(l.Colormap) {
		m, err = colormap.ReadPreset(l.Colormap, l.Preset)
	} else if l.Colormap != "" && l.Colormap != categoriesMap {
		m, err = colormap.Named(l.Colormap)
	}
	c.Fail("colormap", err)
	return m
}

// scale is the span of the layer's colours, once they are complete.
func (d *layerDraft) scale() colormap.Scale {
	if d.Range != nil {
		return colormap.Scale{Min: d.Range[0], Max: d.Range[1], Log: setting.Or(d.Log, false)}
	}
	return colormap.Scale{Min: d.Colors[0][0], Max: d.Colors[len(d.Colors)-1][0], Log: setting.Or(d.Log, false)}
}

func (d *layerDraft) finishColors(im Image) {
	field := d.ColorField()
	if field == "" || d.Colors != nil {
		return
	}
	array, _ := d.data.resolve(field) // start has checked it
	suited := d.Colormap == "" && (d.Kind == render.Particles && isCategorical(array) || array.Names() != nil && d.Kind != render.Volume && d.Kind != render.Projection) || d.colorMap.Indexed != nil
	if d.Colormap == categoriesMap || d.Categories != nil || suited && d.Range == nil && !setting.Or(d.Log, false) {
		if present := d.data.all[field].categories; d.Categories == nil && (len(present) <= maxCategories || array.Names() != nil) {
			d.Categories = present
		}
		d.Require(d.Categories != nil || d.Colormap != categoriesMap, "colormap", "%s is not a few whole numbers, so it has no categories", field)
		if d.Categories != nil {
			d.Colormap = cmp.Or(d.Colormap, categoriesMap)
			return
		}
	}
	if d.Range == nil {
		d.chooseRange(field)
	}
	if d.Colormap = cmp.Or(d.Colormap, d.defaultMap(im)); d.colorMap.Points == nil {
		d.colorMap = namedMap(d.Layer, d.Checker)
	}
}

// fullScale covers all of a field's values, and is never empty.
func (d *layerDraft) fullScale(field string, log bool) colormap.Scale {
	scale, ok := d.data.values[field].extent(log)
	if !ok {
		scale, ok = d.data.all[field].extent(log)
	}
	_, hasValues := d.data.values[field].extent(false)
	d.Require(ok || !hasValues, "log", "%s has no value above 0, so it has no log scale", field)
	switch {
	case !ok && log:
		return colormap.Scale{Min: 1, Max: 10, Log: true}
	case !ok || scale.Min == 0 && scale.Max == 0:
		return colormap.Scale{Max: 1}
	case scale.Min == scale.Max && log:
		scale.Min /= 10
	case scale.Min == scale.Max:
		scale.Min, scale.Max = min(0, scale.Min), max(0, scale.Max)
	}
	return scale
}

// chooseRange covers all values, unless a few outliers would leave the rest one colour.
func (d *layerDraft) chooseRange(field string) {
	values := d.data.values[field]
	if d.Extinction == nil && wantsLog(values, d.fullScale(field, false)) {
		fill(&d.Log, true)
	}
	full := d.fullScale(field, setting.Or(d.Log, false))
	scale := full
	if full.Log {
		scale.Min = max(full.Min, full.Max/math.Pow10(maxDecades))
		if d.choosesExtinction() && d.data.varies(field) {
			// The hidden values get a quarter of the colours at most.
			if cut := (4*logBackground(values.over(scale, coarseBins)) - 1) / 3; cut > 0 {
				scale.Min = roundedOn(scale, cut)
			}
		}
	} else if d.data.varies(field) && d.Kind == render.Volume && d.style != block {
		scale = volumeRange(values, full)
	} else if d.data.varies(field) {
		scale = surfaceRange(values.over(full, fineBins))
	}
	if d.Colormap == "" && !full.Log && diverges(values.over(full, fineBins)) {
		d.Colormap = "coolwarm"
		scale.Max = max(-scale.Min, scale.Max)
		scale.Min = -scale.Max
	}
	d.Range = &[2]float64{scale.Min, scale.Max}
	all, _ := d.data.all[field].extent(false)
	bulk, _ := values.extent(false) // outliers may have blurred the other end
	if ends := passedEnds(scale, all) | passedEnds(scale, bulk); ends != 0 {
		d.Extend = cmp.Or(d.Extend, extendNames[ends])
	}
}

// wantsLog reports whether positive values span several decades, with nearly all of them low.
// Many more decades than that are the tail of a function that falls to zero, and not of interest.
func wantsLog(values distribution, full colormap.Scale) bool {
	return full.Min > 0 && full.Max > 1e3*full.Min && full.Max < 1e12*full.Min && values.over(full, fineBins).quantile(0.95) < 0.02
}

// surfaceRange leaves out the outer half percent of the values at an end, if they take half of the scale.
// A value that fills much of the data, such as that of a region at rest, stays on the scale but has no say.
func surfaceRange(h histogram) colormap.Scale {
	const tail = 0.005
	lo, hi := h.quantile(tail), h.quantile(1-tail)
	if peak := h.peak(); h.shares[peak] > 0.3 {
		h.shares[peak] = 0
		h = h.normalised()
	}
	return trimmed(h.scale, min(lo, h.quantile(tail)), max(hi, h.quantile(1-tail)), 0.5)
}

// volumeRange goes by the values that will show. It cuts more readily, since a volume's extremes are hidden
// inside it anyway, and keeps the middle of those values well away from the dark end of the map.
func volumeRange(values distribution, full colormap.Scale) colormap.Scale {
	const tail, reach = 0.02, 3.5
	h, shows := values.over(full, fineBins), visibility(values.over(full, coarseBins))
	lo, hi, background := h.quantile(tail), h.quantile(1-tail), h.centre(h.peak())
	for bin := range h.shares {
		if shows(h.centre(bin)) == 0 {
			h.shares[bin] = 0
		}
	}
	h = h.normalised()
	lo, hi = min(lo, h.quantile(tail)), max(hi, h.quantile(1-tail))
	if away := h.quantile(0.5) - background; shows(0) == 0 && away > 0 {
		hi = min(hi, background+reach*away)
	} else if shows(1) == 0 && away < 0 {
		lo = max(lo, background+reach*away)
	}
	return trimmed(full, lo, hi, 0.2)
}

// trimmed narrows a scale to the positions lo and hi, at each end where that removes more than a share of it.
func trimmed(full colormap.Scale, lo, hi, share float64) colormap.Scale {
	scale, kept := full, hi-lo
	if lo > share*(lo+kept) {
		scale.Min = roundedFor(full.Value(lo), kept*(full.Max-full.Min))
	}
	if 1-hi > share*(1-hi+kept) {
		scale.Max = roundedFor(full.Value(hi), kept*(full.Max-full.Min))
	}
	if scale.Min >= scale.Max {
		return full
	}
	return scale
}

// diverges reports whether values lie on both sides of a zero that means something: their middle is near it.
func diverges(h histogram) bool {
	zero := h.scale.Position(0)
	return zero > 0.22 && zero < 0.78 && math.Abs(h.quantile(0.5)-zero) < 0.1
}

// defaultMap returns the kind's own colour map. For a volume, it gives the values that show most the colours
// that stand out from the background.
func (d *layerDraft) defaultMap(im Image) string {
	if name := d.Kind.Definition().Colormap; name != "" {
		return name
	}
	showsLow := false
	if d.Extinction == nil && d.style != block {
		curve := visibility(d.data.values[d.Field].over(d.scale(), coarseBins))
		if showsLow = curve(0) > 0; showsLow && curve(1) > 0 {
			return "coolwarm"
		}
	}
	if onDark := annotate.Ink(im.background()).G > 127; showsLow && onDark {
		return "plasma_r"
	}
	return "plasma"
}
