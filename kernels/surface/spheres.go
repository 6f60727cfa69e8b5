package surface

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

type spheres struct {
	Particles
	tree    tree[mesh.Point] // over the cloud's centres
	tints   []tint           // for each of those, or one for all
	palette *palette
}

// NewSpheres returns a layer of particles as spheres, without those that lack
// a radius above 0 or a value. It goes on using the cloud and the ids.
func NewSpheres(ctx context.Context, p Particles, style Style, threads int) (Layer, error) {
	palette, err := newPalette(style)
	if err != nil {
		return nil, err
	}
	if err := p.prepare(ctx, threads); err != nil {
		return nil, err
	}
	l := &spheres{Particles: p, tree: tree[mesh.Point]{p.Cloud.Centres, slices.Clone(p.Cloud.nodes)}, palette: palette}
	if l.tints = make([]tint, 1); !p.alike() {
		l.tints = make([]tint, len(p.Cloud.Centres))
	}
	err = inRuns(ctx, threads, len(l.tints), func(from, to int) {
		for i := from; i < to; i++ {
			l.tints[i] = p.tint(i, palette)
		}
	})
	if err != nil {
		return nil, err
	}
	l.Values, l.Threshold = nil, nil
	return l, l.tree.fit(ctx, l.leafBounds, threads)
}

func (l *spheres) tintOf(i int) tint { return l.tints[min(i, len(l.tints)-1)] }

func (l *spheres) id(i int) uint32 {
	if l.ID == nil {
		return l.Cloud.Order[i]
	}
	return l.ID(l.Cloud.Order[i])
}

func (l *spheres) leafBounds(from, to int) bounds {
	x, y, z, largest := noEnds, noEnds, noEnds, float32(0)
	for i := from; i < to; i++ {
		if l.tintOf(i)[3] != 0 {
			p := &l.tree.shapes[i]
			x, y, z, largest = x.with(p[0], p[0]), y.with(p[1], p[1]), z.with(p[2], p[2]), max(largest, l.radius(i))
		}
	}
	var box bounds
	box.set(x, y, z)
	return box.grown(largest)
}

// grown returns the box around spheres whose centres lie in b.
func (b bounds) grown(radius float32) bounds {
	for axis := 0; axis < 3 && radius > 0; axis++ {
		reach := radius + 0x1p-22*(radius+max(-b.lo[axis], b.hi[axis])) // outwards, however the sums round
		b.lo[axis], b.hi[axis] = b.lo[axis]-reach, b.hi[axis]+reach
	}
	return b
}

func (l *spheres) Cover(view *kernels.View) kernels.Rect { return l.tree.cover(view, 0) }

func (l *spheres) Bytes() int64 { return sizeOf(l.tints) + sizeOf(l.Radii) + sizeOf(l.tree.nodes) }

func (l *spheres) draw(c canvas) {
	if c.batch != nil {
		l.tree.walkAhead(&c, func(first int, leaf []mesh.Point) { l.drawBatch(c.batch, first, leaf) })
		return
	}
	var discs [spheresPerLeaf]disc
	l.tree.walk(&c, 0, func(first int, leaf []mesh.Point) {
		// Projecting a whole leaf first lets the processor overlap the divisions.
		shown := 0
		for i := range leaf {
			if d := &discs[shown]; l.tintOf(first + i)[3] != 0 {
				d.index, d.radius = first+i, float64(l.radius(first+i))
				d.project(&c, &leaf[i])
				shown++
			}
		}
		for i := range shown {
			l.drawSphere(&c, &discs[i])
		}
	})
}

// disc is a sphere as the eye sees it.
type disc struct {
	index  int // in the cloud
	radius float64
	centre vec // along right, up and forward
	pixels kernels.Rect
	near   float32 // no part of it is nearer
}

func (d *disc) project(c *canvas, at *mesh.Point) {
	fromEye := widen(at).Sub(c.eye)
	centre, radius := vec{X: fromEye.Dot(c.right), Y: fromEye.Dot(c.up), Z: fromEye.Dot(c.forward)}, d.radius
	d.centre, d.near = centre, float32(centre.Z-radius*(1+1e-6))
	switch {
	case !c.perspective:
		d.pixels = c.around(centre.X, centre.Y, radius, radius)
	case centre.Z > 2*radius:
		at, size := centre.Scale(1/centre.Z), radius/(centre.Z-radius)
		d.pixels = c.around(at.X, at.Y, size*(1+at.X*at.X/2), size*(1+at.Y*at.Y/2))
	default:
		reach := vec{X: radius, Y: radius, Z: radius}
		d.pixels, _ = c.footprint(fromEye.Sub(reach), fromEye.Add(reach), 0)
	}
}

func (l *spheres) drawSphere(c *canvas, d *disc) {
	r := d.pixels
	if open, small := c.openAmongNine(r, d.near); small {
		for ; open != 0; open &= open - 1 {
			n := bits.TrailingZeros64(open)
			l.plot(c, d, r.X0+n&3, r.Y0+n>>2)
		}
		return
	}
	for y := r.Y0; y < r.Y1; y++ {
		for x, i := r.X0, c.Rect.Offset(r.X0, y); x < r.X1; x, i = x+1, i+1 {
			if c.Depth[i] >= d.near {
				l.plot(c, d, x, y)
			}
		}
	}
}

// openAmongNine returns bit x + 4y for each pixel of r that is not nearer than
// depth, if r is at most 3 by 3 and clear of the tile's far edges. Most spheres
// of a large set are that small and hidden, and loops over so few pixels would
// spend their time on mispredicted branches.
func (c *canvas) openAmongNine(r kernels.Rect, depth float32) (open uint64, small bool) {
	width, height := uint(r.X1-r.X0), uint(r.Y1-r.Y0)
	if width == 0 || height == 0 {
		return 0, true
	}
	if width > 3 || height > 3 || r.X0+3 > int(c.x1) || r.Y0+3 > int(c.y1) {
		return 0, false
	}
	row := func(i int) uint64 {
		z := (*[3]float32)(c.Depth[i : i+3])
		return bit(z[0] >= depth) | bit(z[1] >= depth)<<1 | bit(z[2] >= depth)<<2
	}
	first, stride := c.Rect.Offset(r.X0, r.Y0), c.Rect.X1-c.Rect.X0
	inside := (uint64(1)<<width - 1) * 0x111 & (1<<(4*height) - 1)
	return (row(first) | row(first+stride)<<4 | row(first+2*stride)<<8) & inside, true
}

// plot offers a pixel the place where its ray meets a sphere, if it does.
func (l *spheres) plot(c *canvas, d *disc, x, y int) {
	// From the centre, the ray is (dx, dy, 0) + t·(u, v, 1).
	u, v, radius := c.u(x), c.v(y), d.radius
	dx, dy := times(u, d.centre.Z)-d.centre.X, times(v, d.centre.Z)-d.centre.Y
	if !c.perspective {
		dx, dy, u, v = u-d.centre.X, v-d.centre.Y, 0, 0
	}
	a, b := 1+times(u, u)+times(v, v), times(dx, u)+times(dy, v)
	square := times(b, b) - times(a, times(dx, dx)+times(dy, dy)-times(radius, radius))
	if square < 0 {
		return
	}
	root := math.Sqrt(square)
	t, side := (-b-root)/a, -1.0
	if d.centre.Z+t <= 0 { // the eye's plane cuts the front away
		t, side = (root-b)/a, 1
	}
	if i, depth := c.Rect.Offset(x, y), float32(d.centre.Z+t); c.open(i, depth) {
		cos := side * vec{X: dx + times(t, u), Y: dy + times(t, v), Z: t}.Dot(c.turnedLight) / radius
		c.offer(i, depth, l.palette.lit(l.tintOf(d.index).color(), cos), l.id(d.index))
	}
}

// drawBatch is a vector back end's way to draw a leaf.
func (l *spheres) drawBatch(b *batch, first int, leaf []mesh.Point) {
	prefetch(&b.canvas, l.Cloud.Order[first:first+len(leaf)])
	b.shapeCount = copy(b.centres[:], leaf)
	radii := b.radii[:len(leaf)]
	if radius := float64(float32(l.Radius)); len(l.tints) == 1 && len(l.Radii) == 0 {
		for i := range radii { // The one tint is drawn, or the leaf would be nowhere.
			radii[i] = radius
		}
	} else {
		for i := range radii {
			if radii[i] = 0; l.tintOf(first + i)[3] != 0 {
				radii[i] = float64(l.radius(first + i))
			}
		}
	}
	b.stages.projectSpheres(b)
	b.eachOther(func(i int) {
		d := disc{radius: radii[i]}
		d.project(&b.canvas, &leaf[i])
		b.list(i, d.pixels, d.near)
	})
	b.drain(b.stages.expand, func() {
		b.stages.hitSpheres(b)
		for i := range b.fragments[:b.count] {
			sphere := first + int(b.fragments[i].shape)
			b.ids[i] = l.id(sphere)
			b.paint(i, l.tintOf(sphere).color())
		}
		b.offer(l.palette)
	})
}
