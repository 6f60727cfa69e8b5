package auto

import "cmp"

// finishBoxes gives each level of an adaptive grid a colour, unless the layer has its own.
func (d *layerDraft) finishBoxes() {
	if d.Color != nil {
		return
	}
	d.Label = cmp.Or(d.Label, "level")
	switch levels := d.data.levels; {
	case d.Colors != nil || d.Categories != nil:
	case levels <= maxCategories && d.Range == nil && (d.Colormap == "" || d.Colormap == categoriesMap || d.colorMap.Indexed != nil):
		d.Colormap = cmp.Or(d.Colormap, categoriesMap)
		for level := range levels {
			d.Categories = append(d.Categories, level)
		}
	default:
		fill(&d.Range, [2]float64{0, float64(max(levels-1, 1))})
		if d.colorMap.Points == nil {
			d.Colormap, d.Preset = "viridis", ""
			d.colorMap = namedMap(d.Layer, d.Checker)
		}
	}
}
