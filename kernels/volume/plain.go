package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

// A ray ends once its light has halved this often. What lies behind would add
// an eighth of an 8-bit level at most, however the ray is cut into blocks.
const lastHalving = 11

// drawPlain draws some pixels one ray at a time. It defines the right answer.
func (w *worker) drawPlain(r kernels.Rect, spans []span) {
	for y := r.Y0; y < r.Y1; y++ {
		for x := r.X0; x < r.X1; x++ {
			w.dst.Pix[w.dst.Rect.Offset(x, y)] = w.trace(x, y, spans)
		}
	}
}

func (w *worker) trace(x, y int, spans []span) kernels.Pixel {
	if veils := w.veils.At(x, y); len(veils) > 0 {
		return w.traceVeiled(x, y, spans, veils)
	}
	for i, f := range w.fields {
		w.lines[i] = w.rays[i].aim(f, x, y, w.farAt(x, y))
	}
	sum := glow{clear: 1}
	w.follow(&sum, spans)
	return sum.pixel()
}

// follow adds the steps of the lines that have been aimed.
func (w *worker) follow(sum *glow, spans []span) {
	from, to := infinity, float32(0)
	for _, r := range w.lines[:len(w.fields)] {
		if r.from < r.to {
			from, to = min(from, floor(r.from)), max(to, r.to)
		}
	}
	for _, s := range spans {
		for k := max(from, float32(s.from)); k < min(to, float32(s.to)) && sum.level > -lastHalving; k++ {
			mixed := w.fields[0].sample(&w.lines[0], k)
			for i := 1; i < len(w.fields); i++ {
				mixed.mix(w.fields[i].sample(&w.lines[i], k))
			}
			if mixed.density > 0 {
				sum.add(&mixed)
			}
		}
	}
}

func (w *worker) farAt(x, y int) float32 {
	if w.far.Rect.Contains(x, y) {
		return w.far.Z[w.far.Rect.Offset(x, y)]
	}
	return infinity
}

// mix adds another layer's matter to a step. Neither is in front of the other.
func (s *sample) mix(other sample) {
	s.density += other.density
	share := f32.AtLeast(other.density/s.density, 0)
	for i := range s.color {
		s.color[i] = lerp(s.color[i], other.color[i], share)
	}
}

// glow is what a ray has gathered, front to back.
type glow struct {
	// clear is the part of the light that still gets through. It is worked out
	// afresh from its logarithm, level, so the errors of exp2 do not add up.
	level, clear float32
	color        [3]float32
}

func (g *glow) add(s *sample) {
	g.level = f32.AtLeast(g.level-s.density, -lastHalving)
	left := exp2(g.level)
	for i := range g.color {
		g.color[i] = fma(g.clear-left, s.color[i], g.color[i])
	}
	g.clear = left
}

func (g *glow) pixel() kernels.Pixel {
	opacity := 1 - g.clear
	quantise := func(x float32) uint16 { return uint16(fma(f32.Clamp(x, 0, opacity), math.MaxUint16, 0.5)) }
	return kernels.Pixel{R: quantise(g.color[0]), G: quantise(g.color[1]), B: quantise(g.color[2]), A: quantise(opacity)}
}
