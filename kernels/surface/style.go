package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// Style says how a layer looks.
type Style struct {
	Layer uint8 // the layer's place in the scene, which settles ties in depth
	// Colors are in order of value, linear between their points and constant
	// beyond them. A single point makes the layer one colour. NaN is not drawn.
	Colors []volume.ColorPoint
	// Log makes Colors linear in the logarithm of the value. Values at or below
	// zero take the first colour.
	Log   bool
	Light Light
	// LineWidth is in pixels, and at least 1. Dots are three times as wide.
	LineWidth float64
	// LitLines has Light fall on lines as on thin tubes.
	LitLines bool
}

// Light shines along View.Light, or else the view's forward axis, on whichever side
// of a surface is seen. With k = max(0, n·l), a colour c becomes
//
//	c·(1 − Diffuse + Diffuse·k) + Specular·k³².
//
// So the zero Light leaves colours as they are.
type Light struct{ Diffuse, Specular float64 }

// rgb is a colour with channels from 0 to 255.
type rgb struct{ r, g, b float32 }

// palette is a Style made ready for the loops.
type palette struct {
	stops []stop
	// start holds, for equal steps of value, a stop at or before the step, so
	// that a look-up is exact and still takes no search.
	start   []int32
	perStep float64
	// The vector stages take the stops as spans, which reach from first to beyond last.
	spans       []span
	first, last float64
	log         bool
	litLines    bool

	diffuse, specular float32
	layer             uint32 // in the top byte
}

type stop struct {
	value float64
	color rgb
}

// span is the values from one stop up to the next.
type span struct {
	from, to    float64
	color, rise [4]float32
}

func newPalette(s Style) (*palette, error) {
	if len(s.Colors) == 0 {
		return nil, fault.Inputf("the layer has no colours; give it at least one")
	}
	p := &palette{
		log: s.Log && len(s.Colors) > 1, layer: uint32(s.Layer) << 24, litLines: s.LitLines,
		diffuse: float32(s.Light.Diffuse), specular: float32(255 * s.Light.Specular),
	}
	channel := func(c float64) float32 { return float32(255 * min(max(c, 0), 1)) }
	for i, c := range s.Colors {
		value := p.scaled(c.Value)
		if !finite(value+c.R+c.G+c.B) || i > 0 && c.Value < s.Colors[i-1].Value {
			return nil, fault.Inputf("the colour at value %v is out of place; values must be finite, in ascending order, and above 0 on a log scale", c.Value)
		}
		value = min(max(value, -math.MaxFloat64/4), math.MaxFloat64/4) // so that differences are finite
		p.stops = append(p.stops, stop{value, rgb{channel(c.R), channel(c.G), channel(c.B)}})
	}
	for i, a := range p.stops {
		b := stop{math.Inf(1), a.color}
		if i+1 < len(p.stops) {
			b = p.stops[i+1]
		}
		from, to := a.color, b.color
		p.spans = append(p.spans, span{a.value, b.value, [4]float32{from.r, from.g, from.b}, [4]float32{to.r - from.r, to.g - from.g, to.b - from.b}})
	}
	p.start = make([]int32, 4*len(p.stops)+1)
	p.first, p.last = p.stops[0].value, p.stops[len(p.stops)-1].value
	p.perStep = min(float64(len(p.start)-1)/(p.last-p.first), math.MaxFloat64)
	next := 0
	for step := range p.start {
		for next < len(p.stops) && int((p.stops[next].value-p.first)*p.perStep) < step {
			next++
		}
		p.start[step] = int32(max(next-1, 0))
	}
	return p, nil
}

func (p *palette) scaled(value float64) float64 {
	if p.log {
		return math.Log(max(value, 0))
	}
	return value
}

// color returns the colour of a value that is not NaN.
func (p *palette) color(value float64) rgb {
	value = p.scaled(value)
	first, last := &p.stops[0], &p.stops[len(p.stops)-1]
	if value >= last.value {
		return last.color
	}
	if !(value >= first.value) {
		return first.color
	}
	i := p.start[int((value-first.value)*p.perStep)]
	for value >= p.stops[i+1].value {
		i++
	}
	a, b := &p.stops[i], &p.stops[i+1]
	t := float32((value - a.value) / (b.value - a.value))
	return rgb{a.color.r + times(b.color.r-a.color.r, t), a.color.g + times(b.color.g-a.color.g, t), a.color.b + times(b.color.b-a.color.b, t)}
}

// lit returns a colour as Target holds it, given n·l.
func (p *palette) lit(c rgb, cos float64) uint32 {
	var k float32
	if cos > 0 {
		k = float32(cos)
	}
	gain, shine := 1-p.diffuse+times(p.diffuse, k), float32(0)
	if p.specular != 0 && k > 0.75 { // below that, k³² is about 1/10000
		for range 5 {
			k *= k
		}
		shine = times(p.specular, k)
	}
	return p.pack(c, gain, shine)
}

// pack returns c·gain + shine as Target holds it.
func (p *palette) pack(c rgb, gain, shine float32) uint32 {
	shine += 0.5
	return p.layer | toByte(times(c.r, gain)+shine) | toByte(times(c.g, gain)+shine)<<8 | toByte(times(c.b, gain)+shine)<<16
}

func toByte(x float32) uint32 { return uint32(min(max(int32(x), 0), 255)) }
