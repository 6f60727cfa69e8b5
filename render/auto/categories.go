package auto

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
)

const maxCategories = 16

// palette begins with the colours of Okabe and Ito, which people with any common colour blindness tell apart.
var palette = [maxCategories]uint32{
	0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0xf0e442, 0x0072b2, 0xd55e00, 0xbbbbbb,
	0x882255, 0x999933, 0x7766cc, 0x44ccbb, 0xffaabb, 0x996644, 0xbbee88, 0x667788,
}

// elementColors are those that chemists expect.
var elementColors = map[string]uint32{
	"H": 0xf2f2f2, "C": 0x808080, "N": 0x3a5ff0, "O": 0xe62e24, "F": 0x90e050, "Na": 0xab5cf2, "Si": 0xf0c8a0,
	"P": 0xff8000, "S": 0xf5e030, "Cl": 0x2fd52f, "Fe": 0xe06633, "Cu": 0xc88033, "Au": 0xffd123,
}

func isCategorical(array dataset.Array) bool {
	return array.Labels != nil || strings.EqualFold(array.Name, "type")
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
	if d.categories = slices.Compact(present); d.continuous || len(d.categories) > maxCategories {
		d.categories, d.continuous = nil, true
	}
}

// categoryColors returns a band of colour and a legend entry for each category. Labels count from 1.
// A preset's colours, if there are any, are taken in turn.
func categoryColors(categories []int, labels []string, preset [][3]float64) (colors []render.ColorPoint, legend []annotate.Tick) {
	for i, category := range slices.Compact(slices.Clone(categories)) {
		label, color := strconv.Itoa(category), palette[i]
		if category >= 1 && category <= len(labels) {
			label = labels[category-1]
		}
		if known, ok := elementColors[label]; ok {
			color = known
		}
		value, rgb := float64(category), [3]float64{float64(color>>16) / 255, float64(color>>8&255) / 255, float64(color&255) / 255}
		if preset != nil {
			rgb = preset[i%len(preset)]
		}
		colors = append(colors, render.ColorPoint{Value: value - 0.4, RGB: rgb}, render.ColorPoint{Value: value + 0.4, RGB: rgb})
		legend = append(legend, annotate.Tick{Value: value, Label: label})
	}
	return colors, legend
}
