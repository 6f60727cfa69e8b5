package render

import (
	"slices"

	"github.com/oriel-hpc/oriel/kernels/sheets"
)

func opacitiesOf(layers []Layer) sheets.Opacities {
	opacities := make(sheets.Opacities, len(layers))
	for i := range layers {
		opacities[i] = float32(1 - layers[i].Transparency)
	}
	return opacities
}

// opacityOf returns that of a plan's layer. Edges and bonds stay opaque, so that they show the shape of what is faint.
func (d *drawing) opacityOf(p *plan) float32 {
	if p.Companion {
		return 1
	}
	return d.Opacities[p.Style.Layer]
}

type opacityTest func(opacity float32) bool

func isOpaque(opacity float32) bool      { return opacity == 1 }
func isTranslucent(opacity float32) bool { return opacity > 0 && opacity < 1 }

// only returns the drawing with just those of its surfaces whose opacities pass a test.
func (d *drawing) only(wanted opacityTest) *drawing {
	some := *d
	some.Surfaces = slices.DeleteFunc(slices.Clone(d.Surfaces), func(p plan) bool { return !wanted(d.opacityOf(&p)) })
	return &some
}
