package surface

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

type tubes struct {
	tree     tree[mesh.Tube]
	fine     *fineTree
	palette  *palette
	halved   bool
	borrowed bool // the shapes are counted as another layer's
}

// NewTubes returns a layer of tubes, which must be at finite places. With halved, each half of one has the colour of
// its end, as a bond has those of its atoms. It keeps a copy of them.
func NewTubes(ctx context.Context, all []mesh.Tube, halved bool, style Style, threads int) (Layer, error) {
	palette, err := newPalette(style)
	if err != nil {
		return nil, err
	}
	if len(all) > math.MaxInt32 {
		return nil, fault.Inputf("one rank has %d tubes, and the limit is %d; use more ranks", len(all), math.MaxInt32)
	}
	tree, err := newTree(ctx, all, aroundTube, shapesAtOnce, threads)
	return &tubes{tree: tree, fine: new(fineTree), palette: palette, halved: halved}, err
}

func aroundTube(t *mesh.Tube) bounds { return around(t.At[:]).grown(t.Radius) }

func (l tubes) restyled(style Style) (_ Layer, err error) {
	l.palette, err = newPalette(style)
	l.borrowed = true
	return &l, err
}

func (l *tubes) Cover(view *kernels.View) kernels.Rect { return l.tree.cover(view, 0) }

func (l *tubes) Bytes() int64 {
	if l.borrowed {
		return sizeOf(l.palette.stops) + sizeOf(l.palette.start)
	}
	return l.tree.bytes()
}

func (l *tubes) draw(c canvas) {
	l.tree.walkAhead(&c, func(_ int, leaf []mesh.Tube) {
		if c.batch != nil {
			l.drawBatch(c.batch, leaf)
			return
		}
		for i := range leaf {
			l.drawTube(&c, &leaf[i])
		}
	})
}

// projectTube returns the tile's pixels that may see a tube, and a depth that no part of it is nearer than.
func (c *canvas) projectTube(t *mesh.Tube) (kernels.Rect, float32) {
	box := aroundTube(t)
	return c.footprint(widen(&box.lo).Sub(c.eye), widen(&box.hi).Sub(c.eye), 0)
}

func (l *tubes) drawTube(c *canvas, t *mesh.Tube) {
	pixels, near := c.projectTube(t)
	start := c.turn(widen(&t.At[0]).Sub(c.eye))
	axis := c.turn(widen(&t.At[1]).Sub(c.eye)).Sub(start)
	for y := pixels.Y0; y < pixels.Y1; y++ {
		for x, i := pixels.X0, c.Rect.Offset(pixels.X0, y); x < pixels.X1; x, i = x+1, i+1 {
			if c.Depth[i] < near {
				continue
			}
			depth, cos, along, hit := c.meetTube(start, axis, float64(t.Radius), x, y)
			if value := l.valueAt(t, along); hit && c.open(i, float32(depth)) && !math.IsNaN(value) {
				c.offer(i, float32(depth), l.palette.lit(l.palette.color(value), cos), t.ID)
			}
		}
	}
}

// askew keeps a ray that runs along a tube from dividing by zero. It then meets the nearer end.
const askew = 1e-12

// meetTube finds where a pixel's ray enters a tube, the light's cosine there, and how far along the axis that is.
// The ray enters the endless cylinder beside some point of the axis. It enters the tube where it enters the sphere
// round that point, or round the end that the point lies beyond.
func (c *canvas) meetTube(start, axis vec, radius float64, x, y int) (depth, cos, along float64, hit bool) {
	// From the start, the ray is (dx, dy, 0) + t·(u, v, 1).
	u, v := c.u(x), c.v(y)
	dx, dy := times(u, start.Z)-start.X, times(v, start.Z)-start.Y
	if !c.perspective {
		dx, dy, u, v = u-start.X, v-start.Y, 0, 0
	}
	// These are the dot products of the axis, the ray's direction and its origin.
	aa, ad, ao := axis.Dot(axis), times(axis.X, u)+times(axis.Y, v)+axis.Z, times(axis.X, dx)+times(axis.Y, dy)
	dd, do, oo := 1+times(u, u)+times(v, v), times(dx, u)+times(dy, v), times(dx, dx)+times(dy, dy)-times(radius, radius)
	a, b := times(aa, dd+askew)-times(ad, ad), times(aa, do)-times(ao, ad)
	square := times(b, b) - times(a, times(aa, oo)-times(ao, ao))
	if square < 0 {
		return 0, 0, 0, false
	}
	if along = (ao + times((-b-math.Sqrt(square))/a, ad)) / aa; !(along > 0) {
		along = 0
	}
	along = min(along, 1)
	b = do - times(along, ad)
	square = times(b, b) - times(dd, oo+times(along, times(along, aa)-(ao+ao)))
	t := (-b - math.Sqrt(square)) / dd
	al, dl, ol := axis.Dot(c.turnedLight), vec{X: u, Y: v, Z: 1}.Dot(c.turnedLight), vec{X: dx, Y: dy, Z: 0}.Dot(c.turnedLight)
	return start.Z + t, (times(along, al) - times(t, dl) - ol) / radius, along, square >= 0
}

func (l *tubes) valueAt(t *mesh.Tube, along float64) float64 {
	if l.halved || t.Value[0] == t.Value[1] {
		return float64(t.Value[bit(along > 0.5)])
	}
	return times(1-along, float64(t.Value[0])) + times(along, float64(t.Value[1]))
}

// drawBatch is a vector back end's way to draw a leaf.
func (l *tubes) drawBatch(b *batch, leaf []mesh.Tube) {
	b.shapeCount = copy(b.tubes[:], leaf)
	b.stages.projectTubes(b)
	b.eachOther(func(i int) {
		pixels, near := b.canvas.projectTube(&leaf[i])
		b.list(i, pixels, near)
	})
	b.drain(b.stages.expand, func() {
		if b.stages.hitTubes(b); b.count == 0 {
			return
		}
		for i := range b.fragments[:b.count] {
			t := &leaf[b.fragments[i].shape]
			b.ids[i], b.values[i] = t.ID, l.valueAt(t, b.values[i])
		}
		b.paintValues(l.palette)
		b.offer(l.palette)
	})
}
