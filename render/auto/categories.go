package auto

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/element"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
)

// A legend lists at most maxCategories numbers, or maxNames names.
const maxCategories, maxNames = 16, 256

// palette begins with the colours of Okabe and Ito, which people with any common colour blindness tell apart.
var palette = [maxCategories]uint32{
	0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0xf0e442, 0x0072b2, 0xd55e00, 0xbbbbbb,
	0x882255, 0x999933, 0x7766cc, 0x44ccbb, 0xffaabb, 0x996644, 0xbbee88, 0x667788,
}

func isCategorical(array dataset.Array) bool {
	return array.Names() != nil || strings.EqualFold(array.Name, "type")
}

// noteCategories adds the whole numbers that occur in a step. It gives them all up if there are many, or other values too.
func (d *distribution) noteCategories(stats render.Stats) {
	width, present := (stats.Max-stats.Min)/render.HistogramBins, slices.Clone(d.categories)
	for bin, count := range stats.Histogram {
		if count == 0 || d.continuous {
			continue
		}
		middle := stats.Min + (float64(bin)+0.5)*width
		d.continuous = width > 0.5 || math.Abs(middle-math.Round(middle)) > width || math.Abs(middle) > math.MaxInt32
		present = append(present, int(math.Round(middle)))
	}
	slices.Sort(present)
	if d.categories = slices.Compact(present); d.continuous || len(d.categories) > maxNames {
		d.categories, d.continuous = nil, true
	}
}

// categoryColors returns a band of colour and a legend entry for each category of an array. Labels count from 1.
// A preset's colours, if there are any, are taken in turn.
func categoryColors(categories []int, array dataset.Array, preset [][3]float64) (colors []render.ColorPoint, legend []annotate.Tick) {
	categories = slices.Compact(slices.Clone(categories))
	labels, first := array.Names(), 1
	if array.NamesElements() {
		first += len(element.Symbols)
	}
	// Where it can, a colour goes by the value, so that it stays when a filter takes the others away.
	byValue := !slices.ContainsFunc(categories, func(c int) bool { return c < 1 || c >= first+len(palette) })
	for i, category := range categories {
		label, rgb := strconv.Itoa(category), paletteColor(i)
		if category >= 1 && category <= len(labels) {
			label = labels[category-1]
		}
		if byValue && category >= first {
			rgb = paletteColor(category - first)
		}
		if usual, ok := element.Color(array.Element(category)); ok && array.NamesElements() {
			rgb = rgbOf(usual)
		}
		if preset != nil {
			rgb = preset[i%len(preset)]
		}
		value := float64(category)
		colors = append(colors, render.ColorPoint{Value: value - 0.4, RGB: rgb}, render.ColorPoint{Value: value + 0.4, RGB: rgb})
		legend = append(legend, annotate.Tick{Value: value, Label: label})
	}
	return colors, legend
}

// paletteColor goes round the palette again when that ends, darker and then paler.
func paletteColor(i int) [3]float64 {
	rgb, round := rgbOf(palette[i%len(palette)]), i/len(palette)%3
	for k, c := range rgb {
		rgb[k] = [...]float64{c, 0.6 * c, 0.5 + 0.5*c}[round]
	}
	return rgb
}

func rgbOf(color uint32) [3]float64 {
	return [3]float64{float64(color>>16) / 255, float64(color>>8&255) / 255, float64(color&255) / 255}
}
