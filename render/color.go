package render

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/scene"
)

// setColors gives a plan, whose fields are known, the look of a layer.
func (p *plan) setColors(l *Layer) {
	switch {
	case l.Shade && l.Matte:
		p.Style.Light = surface.Light{Diffuse: 1}
	case l.Shade:
		p.Style.Light = surface.Light{Diffuse: 0.7, Specular: 0.15}
	}
	p.Style.LitLines = l.LitLines && l.Shade
	if p.Color.Name == "" && l.Kind != Boxes {
		rgb := l.Colors[0].RGB
		if l.Kind.IsContour() {
			rgb = scene.ColorAt(l.Colors, l.Value, l.Log)
		}
		p.Style.Colors = []volume.ColorPoint{{R: rgb[0], G: rgb[1], B: rgb[2]}}
		return
	}
	var place func(float64) float64
	place, p.Style.Log = scale(p.Color.Rescale, l.Log)
	p.Style.Colors = make([]volume.ColorPoint, len(l.Colors))
	for i, c := range l.Colors {
		p.Style.Colors[i] = volume.ColorPoint{Value: place(c.Value), R: c.RGB[0], G: c.RGB[1], B: c.RGB[2]}
	}
	for _, e := range l.Extinction {
		p.Extinction = append(p.Extinction, volume.ExtinctionPoint{Value: place(e.Value), Sigma: e.Sigma})
	}
}

// scale returns where the points of a transfer function go among rescaled
// values, and whether they are still to be joined logarithmically.
func scale(r dataset.Rescale, log bool) (place func(float64) float64, stillLog bool) {
	if log && r.Offset > 0 {
		// Only a very narrow range has an offset, and across it the logarithm is a straight line.
		return func(v float64) float64 { return math.Ldexp(r.Offset*math.Log(v/r.Offset), r.Exponent) }, false
	}
	return r.Apply, log && r.Offset == 0
}

func premultiplied(rgba [4]float64) kernels.Pixel {
	channel := func(c float64) uint16 { return uint16(math.Round(c * rgba[3] * math.MaxUint16)) }
	return kernels.Pixel{R: channel(rgba[0]), G: channel(rgba[1]), B: channel(rgba[2]), A: channel(1)}
}
