package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
)

// gathered is [glow] in double precision, since a ray may cross very many cells that each hide next to nothing.
type gathered struct{ clear, red, green, blue float64 }

func (g *gathered) opaque() bool { return g.clear < 1.0/(1<<lastHalving) }

func (g *gathered) add(m matter) {
	var hidden float64
	if t := m.thickness; t < 0.25 {
		hidden = g.clear * t * (1 + t*(-1.0/2+t*(1.0/6-t*(1.0/24))))
	} else {
		hidden = g.clear * (1 - math.Exp(-t))
	}
	g.clear, g.red, g.green, g.blue = g.clear-hidden, g.red+hidden*m.red, g.green+hidden*m.green, g.blue+hidden*m.blue
}

func (g *gathered) pixel() kernels.Pixel {
	return (&glow{clear: float32(g.clear), color: [3]float32{float32(g.red), float32(g.green), float32(g.blue)}}).pixel()
}

// slab is a part of a ray in which a layer has one colour and one extinction.
type slab struct {
	depths
	matter
}

// slabber divides the chords that one layer has in one ray into slabs, and adds them up.
type slabber struct {
	layer *CellLayer
	keeps bool // the slabs, to be mixed with those of other layers
	slabs []slab
	zone  int // of the last value

	// The ray in hand.
	sum               gathered
	own               depths
	length, perLength float64 // of a unit of depth, and its inverse
}

// towards returns the place some share of the way to another.
func (h hit) towards(other hit, share float64) hit {
	return hit{h.depth + (other.depth-h.depth)*share, h.value + (other.value-h.value)*float32(share), h.facing + (other.facing-h.facing)*float32(share)}
}

func (c *chord) at(depth float64) hit {
	h := c.in.towards(c.out, (depth-c.in.depth)/(c.out.depth-c.in.depth))
	h.depth = depth
	return h
}

// divide adds some sorted chords. Where they overlap, the one that begins first counts. They are cut to the part of
// the ray that is shown before they are divided, and to the brick's own part only afterwards, so the slabs do not
// depend on the bricks.
func (s *slabber) divide(chords []chord, shown depths) {
	for i := 0; i < len(chords) && !s.sum.opaque() && chords[i].in.depth < s.own.to; i++ {
		c := &chords[i]
		in, out := c.in, c.out
		if in.depth < shown.from {
			in = c.at(shown.from)
		}
		if out.depth > shown.to {
			out = c.at(shown.to)
		}
		if !(in.depth < out.depth) {
			continue
		}
		shown.from = out.depth
		switch z := &s.layer.zones[s.zone]; {
		case out.depth <= s.own.from:
		case z.from <= in.value && in.value < z.to && z.from <= out.value && out.value < z.to:
			s.addSmooth(z, in, out, true)
		default:
			s.addAcrossZones(in, out)
		}
	}
}

// addAcrossZones cuts a chord wherever its values pass to another zone, so no peak of the transfer function is missed.
func (s *slabber) addAcrossZones(in, out hit) {
	zones, zone := s.layer.zones, s.layer.zoneOf(in.value)
	for s.zone = s.layer.zoneOf(out.value); zone != s.zone; {
		next := zone + 1
		if s.zone < zone {
			next = zone - 1
		}
		knot := zones[max(zone, next)].from
		cut := in.towards(out, (float64(knot)-float64(in.value))/(float64(out.value)-float64(in.value)))
		cut.value = knot
		s.addSmooth(&zones[zone], in, cut, true)
		in, zone = cut, next
	}
	s.addSmooth(&zones[zone], in, out, true)
}

// addSmooth adds a part of a chord that lies in one zone. Its extinction is linear, so its middle gives its opacity.
// If it may, it is divided where its colour changes much and it hides much of itself.
func (s *slabber) addSmooth(z *zone, in, out hit, mayDivide bool) {
	const fineness, most = 64, 256
	if z.clear {
		return
	}
	l, value := s.layer, in.value+(out.value-in.value)/2
	past, d := l.past(z, value), depths{in.depth, out.depth}
	perDepth := z.extinction.at(past) * s.length
	change := z.change*math.Abs(l.past(z, out.value)-l.past(z, in.value)) + math.Abs(float64(out.facing-in.facing))
	if roughness := fineness * change * perDepth * (d.to - d.from); roughness > 1 && mayDivide {
		parts, from := math.Ceil(math.Sqrt(min(roughness, most*most))), in
		for i := 1.0; i <= parts && !s.sum.opaque(); i++ {
			to := in.towards(out, i/parts)
			s.addSmooth(z, from, to, false)
			from = to
		}
		return
	}
	if d.from < s.own.from {
		d.from = s.own.from
	}
	if d.to > s.own.to {
		d.to = s.own.to
	}
	if !(perDepth > 0 && d.from < d.to) {
		return
	}
	m := matter{perDepth * (d.to - d.from), z.red.at(past), z.green.at(past), z.blue.at(past)}
	if l.table.Palette != nil {
		m.red, m.green, m.blue = l.colorOf(value)
	}
	if facing := math.Abs(float64(in.facing+out.facing)) / 2 * s.perLength; facing < 1 {
		light := ambient + (1-ambient)*facing
		m.red, m.green, m.blue = m.red*light, m.green*light, m.blue*light
	}
	if s.sum.add(m); s.keeps {
		s.slabs = append(s.slabs, slab{d, m})
	}
}

// eachMixed passes on the slabs that some layers have kept. Where several have one, they mix as [sample.mix] has it.
func eachMixed(layers []slabber, use func(depths, matter)) {
	var room [8][]slab
	lists := room[:0]
	for i := range layers {
		lists, layers[i].slabs = append(lists, layers[i].slabs), layers[i].slabs[:0]
	}
	for from := math.Inf(-1); ; {
		to := math.Inf(1) // where a slab next begins or ends
		for i := range lists {
			for len(lists[i]) > 0 && lists[i][0].to <= from {
				lists[i] = lists[i][1:]
			}
			if list := lists[i]; len(list) > 0 && list[0].from > from {
				to = min(to, list[0].from)
			} else if len(list) > 0 {
				to = min(to, list[0].to)
			}
		}
		if math.IsInf(to, 1) {
			return
		}
		var sum matter
		for _, list := range lists {
			if len(list) > 0 && list[0].from <= from {
				s := &list[0]
				part := s.thickness * (to - from) / (s.to - s.from)
				sum = matter{sum.thickness + part, sum.red + part*s.red, sum.green + part*s.green, sum.blue + part*s.blue}
			}
		}
		if sum.thickness > 0 {
			use(depths{from, to}, matter{sum.thickness, sum.red / sum.thickness, sum.green / sum.thickness, sum.blue / sum.thickness})
		}
		from = to
	}
}
