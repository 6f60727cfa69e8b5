package auto

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/scene"
)

var coordinates = [3]string{"x", "y", "z"}

// finishParticles sizes spheres by the spacing where the particles are, not by their mean spacing in the box,
// so that a cluster does not melt into one lump. Particles that carry no values are coloured by their place.
func (d *layerDraft) finishParticles() {
	if d.Radius != "" && (d.Field != "" || d.Color != nil) && d.Bonds != scene.Yes {
		d.finishBonds(0)
		return
	}
	var median render.Vec3
	var occupied render.Vec3 // the sides of the box that would hold them at the density of their middle half
	share := 1.0             // the part of their bounds that this box takes
	for axis, name := range coordinates {
		if scale, _ := d.data.values[name].extent(false); scale.Min < scale.Max {
			h, side := d.data.values[name].over(scale, fineBins), scale.Max-scale.Min
			median[axis] = roundedFor(scale.Value(h.quantile(0.5)), side)
			filled := min(1, 2*(h.quantile(0.75)-h.quantile(0.25)))
			occupied[axis], share = side*filled, share*filled
		}
	}
	spacing, clustered := render.Box{Max: occupied}.LatticeSpacing(d.data.count), share < 0.2
	if d.Radius == "" {
		d.chooseRadius(spacing)
	}
	if share > 0.5 { // the planes of a crystal blur its quartiles
		spacing = d.data.bounds.LatticeSpacing(d.data.count)
	}
	d.finishBonds(spacing)
	switch {
	case d.Field != "" || d.Color != nil:
	case !clustered:
		upright := []string{"z", "y", "x"} // a sheet or a chain may have no height along z
		d.Field = upright[max(0, slices.IndexFunc(upright, d.data.varies))]
	default:
		d.Field = fmt.Sprintf("sqrt((x - %s)^2 + (y - %s)^2 + (z - %s)^2)", plain(median[0]), plain(median[1]), plain(median[2]))
		d.Label, d.Colormap = cmp.Or(d.Label, "distance from the centre"), cmp.Or(d.Colormap, "plasma_r")
		sides := size(d.data.bounds)
		d.Range, d.Extend = &[2]float64{0, rounded(slices.Max(sides[:]) / 2)}, "max"
		if setting.Or(d.Log, false) {
			d.Range[0], d.Extend = d.Range[1]/100, "both"
		}
	}
}

func plain(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
