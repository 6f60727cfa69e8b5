package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

// zone is the values from one knot of a [Table] up to the next. Unlike the table's segments, zones also cover the
// values beyond its ends.
type zone struct {
	from, to float32
	knot     float64
	// extinction is for a unit of length in the world. The lines are in what [CellLayer.past] returns.
	extinction, red, green, blue line
	// change is about how much the look of a value changes for each unit of that.
	change float64
	clear  bool
	sloped bool // or else the lines are level, even for a value that has no logarithm
}

type line struct{ base, slope float64 }

func (l line) at(x float64) float64 { return l.base + l.slope*x }

// matter is an amount of fog. It lets e to the power of -thickness of the light through.
type matter struct{ thickness, red, green, blue float64 }

// zonesOf returns the zones of a table whose densities are for some length.
func zonesOf(t *Table, length float64) []zone {
	const acrossPalette = 3 // the way that a channel goes, up and down, from one end of a colour map to the other
	span := func(from, to float32) float64 {
		if t.Log {
			return math.Log2(float64(to) / float64(from))
		}
		return float64(to) - float64(from)
	}
	newZone := func(from, to float32, s Segment) zone {
		wide := func(l Line, scale float64) line { return line{float64(l.Base) * scale, float64(l.Slope) * scale} }
		z := zone{from: from, to: to, knot: float64(from), clear: s.clear()}
		z.extinction, z.red, z.green, z.blue = wide(s[0], math.Ln2/length), wide(s[1], 1), wide(s[2], 1), wide(s[3], 1)
		z.change = max(math.Abs(z.red.slope), math.Abs(z.green.slope), math.Abs(z.blue.slope))
		if t.Palette != nil {
			z.change = acrossPalette / span(t.PaletteBins.Min, t.PaletteBins.Max)
		}
		if t.Log && s[0].Slope != 0 { // the extinction is not linear along a chord then
			z.change += 1 / span(from, to)
		}
		z.sloped = z.change > 0 || s[0].Slope != 0
		return z
	}
	lowest := t.Segments[0]
	for i := range lowest {
		lowest[i].Slope = 0
	}
	zones := []zone{newZone(-infinity, t.Ruler.Knots[0], lowest)}
	zones[0].knot = float64(t.Ruler.Knots[0])
	for i, s := range t.Segments {
		zones = append(zones, newZone(t.Ruler.Knots[i], t.Ruler.Knots[i+1], s))
	}
	return zones
}

// zoneOf returns the index of a value's zone.
func (l *CellLayer) zoneOf(value float32) int {
	if r := &l.table.Ruler; value >= r.Bins.Min {
		return 1 + int(r.find(f32.AtMost(value, r.Bins.Max)))
	}
	return 0
}

// past returns how far a value lies beyond its zone's knot.
func (l *CellLayer) past(z *zone, value float32) float64 {
	if l.table.Log {
		return z.doublings(value)
	}
	return float64(value) - z.knot
}

func (z *zone) doublings(value float32) float64 {
	const least = 0x1p-126
	if !z.sloped {
		return 0
	}
	return math.Log(max(float64(value), least)/max(z.knot, least)) * math.Log2E
}

// colorOf returns the colour that the layer's palette gives a value.
func (l *CellLayer) colorOf(value float32) (red, green, blue float64) {
	bins := &l.table.PaletteBins
	entry := l.table.Palette[bins.index(f32.Clamp(value, bins.Min, bins.Max))]
	channel := func(i int) float64 { return float64(entry>>(i*paletteBits)&paletteMax) * (1.0 / paletteMax) }
	return channel(0), channel(1), channel(2)
}
