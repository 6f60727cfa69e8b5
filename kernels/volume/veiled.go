package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
	"github.com/oriel-hpc/oriel/kernels/sheets"
)

// This file marches rays that cross translucent sheets. Such a ray is taken one stretch at a time, from sheet to sheet,
// and what each stretch adds is tinted as [sheets.Veil.Over] says. A step that a sheet cuts is sampled for both sides.

// between returns the depths of the nth stretch of a ray.
func between(veils []sheets.Veil, n int) (near, far float32) {
	near, far = -infinity, infinity
	if n > 0 {
		near = veils[n-1].Depth
	}
	if n < len(veils) {
		far = veils[n].Depth
	}
	return near, far
}

// tint has what was gathered since an earlier glow seen through a veil.
func (g *glow) tint(before *glow, v *sheets.Veil) {
	for i, c := range before.color {
		g.color[i] = c + v.Over(i, g.color[i]-c, before.clear-g.clear)
	}
}

// traceVeiled is [worker.trace] for a ray with sheets.
func (w *worker) traceVeiled(x, y int, spans []span, veils []sheets.Veil) kernels.Pixel {
	sum, pace := glow{clear: 1}, w.rays[0].pace(x, y)
	for n := range len(veils) + 1 {
		near, far := between(veils, n)
		for i, f := range w.fields {
			w.lines[i] = w.rays[i].aim(f, x, y, min(far, w.farAt(x, y)))
			w.lines[i].from = f32.AtLeast(w.rays[0].stepsTo(near, pace), w.lines[i].from)
		}
		before := sum
		if w.follow(&sum, spans); n > 0 {
			sum.tint(&before, &veils[n-1])
		}
	}
	return sum.pixel()
}

// marchVeiled is [worker.marchPacket] for rays that may have sheets. The packets have been aimed at r.
func (w *worker) marchVeiled(r kernels.Rect, reach span, spans []span) (done bool) {
	var veils [len(lanes{})][]sheets.Veil
	var paces [len(veils)]pace
	most := 0
	for lane := range veils {
		x, y := pixelOf(r, lane)
		if veils[lane] = w.veils.At(x, y); len(veils[lane]) > 0 {
			paces[lane], most = w.rays[0].pace(x, y), max(most, len(veils[lane]))
		}
	}
	if most == 0 {
		return w.marchPacket(reach, spans)
	}
	lead := w.packets[0]
	for _, p := range w.packets[:len(w.fields)] {
		p.wholeFrom, p.wholeTo = p.from, p.to
	}
	var from lanes
	for n := 0; n <= most && lead.open; n++ {
		to := unlimited
		for lane, own := range veils {
			if n < len(own) {
				to[lane] = w.rays[0].stepsTo(own[n].Depth, paces[lane])
			}
		}
		reach := w.cutPackets(&from, &to)
		if from = to; reach.from >= reach.to {
			continue
		}
		clearBefore, colorBefore := lead.clear, lead.color
		if !w.marchPacket(reach, spans) {
			return false
		}
		for lane, own := range veils {
			for i := 0; i < len(lead.color) && n > 0 && n <= len(own); i++ {
				c := colorBefore[i][lane]
				lead.color[i][lane] = c + own[n-1].Over(i, lead.color[i][lane]-c, clearBefore[lane]-lead.clear[lane])
			}
		}
	}
	return true
}

// cutPackets narrows each ray to a stretch, and returns the steps that any then takes.
func (w *worker) cutPackets(from, to *lanes) span {
	first, last := infinity, float32(0)
	for _, p := range w.packets[:len(w.fields)] {
		for lane := range p.from {
			a, b := f32.AtLeast(from[lane], p.wholeFrom[lane]), f32.AtMost(to[lane], p.wholeTo[lane])
			if !(a < b) {
				a, b = 0, 0
			} else {
				first, last = f32.AtMost(a, first), f32.AtLeast(b, last)
			}
			p.from[lane], p.to[lane] = a, b
		}
	}
	return stepsBetween(first, last)
}

// addVeiled is [cellTile.addPart] for a ray with sheets.
func (t *cellTile) addVeiled(sum *gathered, x, y int, seen, own depths, veils []sheets.Veil) {
	for n := 0; n <= len(veils) && !sum.opaque(); n++ {
		near, far := between(veils, n)
		part, before := depths{math.Max(own.from, float64(near)), math.Min(own.to, float64(far))}, *sum
		if part.from >= part.to {
			continue
		}
		if t.addPart(sum, x, y, seen, part); n > 0 {
			tint := func(channel int, now, was float64) float64 {
				return was + float64(veils[n-1].Over(channel, float32(now-was), float32(before.clear-sum.clear)))
			}
			sum.red, sum.green, sum.blue = tint(0, sum.red, before.red), tint(1, sum.green, before.green), tint(2, sum.blue, before.blue)
		}
	}
}
