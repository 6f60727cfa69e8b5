package volume

import (
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/sheets"
)

// A tile is halved along both sides, down to leaves, and each part looks for
// empty space only where its parent found none.
const (
	tileLevels = 3
	leafSize   = 8
	tileSize   = leafSize << (tileLevels - 1)
)

// job is what the workers of one frame share.
type job struct {
	fields []*Field
	rays   []Rays  // for each field
	stages *stages // nil for the plain back end
	whole  span    // no ray has steps outside it
	far    kernels.Depths
	veils  sheets.Veils
	dst    kernels.Image
}

// crew is a job and its workers. It is kept between frames for its memory.
type crew struct {
	job
	workers []*worker
}

// worker is one thread's scratch space.
type worker struct {
	*job
	spans   [tileLevels][]span
	beams   []beam    // for each field
	lines   []ray     // likewise
	packets []*packet // likewise
}

func (c *crew) begin(m *Marcher, frame *Frame, dst kernels.Image) {
	c.job = job{fields: m.fields, rays: c.rays[:0], far: frame.Far, veils: frame.Veils, dst: dst}
	c.stages, c.whole = m.stagesFor(frame.Backend), m.whole()
	for _, f := range m.fields {
		c.rays = append(c.rays, m.Rays(f, &frame.View))
	}
	for len(c.workers) < max(frame.Threads, 1) {
		w := &worker{job: &c.job}
		w.fit(len(m.fields))
		c.workers = append(c.workers, w)
	}
	for _, w := range c.workers {
		for i, f := range m.fields {
			w.packets[i].ahead = lookAhead(f, &c.rays[i], c.whole)
		}
	}
}

// stagesFor returns a back end's loops, or nil if the plain ones must draw.
func (m *Marcher) stagesFor(backend kernels.Backend) *stages {
	for _, f := range m.fields {
		if f.Axes[0].Stride == 0 {
			return nil // they load neighbours along x in pairs
		}
	}
	return vectorStages[backend]
}

// whole returns a span outside which no ray has steps.
func (m *Marcher) whole() span { return span{0, int32(m.bounds.Diagonal()/m.step) + 3} }

// fit gives the worker scratch space for so many fields.
func (w *worker) fit(fields int) {
	for len(w.packets) < fields {
		w.packets, w.lines = append(w.packets, new(packet)), append(w.lines, ray{})
	}
	w.beams = slices.Grow(w.beams[:0], fields)[:fields]
}

// stripWidth returns how much of a row of tiles a worker takes at once. In a
// long strip each tile fetches ahead for the next; short ones share out evenly.
func stripWidth(r kernels.Rect, threads int) int {
	const mostTiles, stripsEach = 8, 32
	tiles := r.Area() / (tileSize * tileSize)
	return tileSize * min(max(tiles/(max(threads, 1)*stripsEach), 1), mostTiles)
}

func (c *crew) drawStrip(worker int, strip kernels.Rect) {
	eachSquare(strip, tileSize, func(tile kernels.Rect) { c.workers[worker].draw(tile, tileLevels-1, []span{c.whole}) })
}

// draw fills r, which lies in one square of the given level, from some spans.
func (w *worker) draw(r kernels.Rect, level int, spans []span) {
	spans = w.narrow(w.spans[level][:0], spans, r)
	w.spans[level] = spans
	switch {
	case len(spans) == 0:
		for y := r.Y0; y < r.Y1; y++ {
			clear(w.dst.Row(y, r.X0, r.X1))
		}
	case level == 0 && w.stages == nil:
		w.drawPlain(r, spans)
	case level == 0:
		eachSquare(r, packetSide, func(part kernels.Rect) { w.drawPacket(part, spans) })
	default:
		eachSquare(r, leafSize<<(level-1), func(part kernels.Rect) { w.draw(part, level-1, spans) })
	}
}

// eachSquare visits the parts of r in a grid of squares, whose size is a power of two.
func eachSquare(r kernels.Rect, size int, visit func(kernels.Rect)) {
	for y := r.Y0 &^ (size - 1); y < r.Y1; y += size {
		for x := r.X0 &^ (size - 1); x < r.X1; x += size {
			visit(kernels.Rect{X0: x, Y0: y, X1: x + size, Y1: y + size}.Intersect(r))
		}
	}
}
