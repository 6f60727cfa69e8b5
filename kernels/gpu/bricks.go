package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// Bricks is a [volume.Bricks], made ready for many frames.
type Bricks struct {
	nodes  []brickNode
	fields []brickField
	table  *linked[field]
	simple bool  // whether each brick is what BrickField in c/bricks.cuh takes it for
	err    error // why no kernel can draw them
}

type brickField struct {
	*volume.Field
	of *volume.Marcher
}

// NewBricks prepares some bricks, which must be in the order of a k-d tree.
func NewBricks(bricks *volume.Bricks) *Bricks {
	all, shared := bricks.Marchers()
	b, shown := &Bricks{simple: true}, slices.DeleteFunc(slices.Clone(all), func(m *volume.Marcher) bool { return len(m.Fields()) == 0 })
	if len(shown) > 0 {
		b.addNode(shown, -1)
	}
	b.table = newLinked(shared, func(l *loader) []field {
		table := make([]field, len(b.fields))
		for i, f := range b.fields {
			table[i] = l.field(f.Field, volume.Rays{})
		}
		return table
	})
	return b
}

// addNode adds the tree of some bricks, and returns the box around them.
func (b *Bricks) addNode(bricks []*volume.Marcher, parent int) (box geom.Box) {
	self := len(b.nodes)
	b.nodes = append(b.nodes, brickNode{parent: int32(parent), first: int32(len(b.fields))})
	if len(bricks) == 1 {
		b.nodes[self].count, box = b.addFields(bricks[0]), bricks[0].Shown()
	} else if middle, axis := partingPlane(bricks); middle == 0 {
		b.err = fmt.Errorf("no plane parts %d bricks: %w", len(bricks), errors.ErrUnsupported)
	} else {
		box = b.addNode(bricks[:middle], self)
		b.nodes[self].axis, b.nodes[self].upper = int32(axis), int32(len(b.nodes))
		box = box.Union(b.addNode(bricks[middle:], self))
	}
	b.nodes[self].box = surface.LooseBounds(box)
	return box
}

func (b *Bricks) addFields(m *volume.Marcher) (count int32) {
	fields := m.Fields()
	for _, f := range fields {
		b.fields = append(b.fields, brickField{f, m})
	}
	if len(fields) > maxFields {
		b.err = errTooManyFields
	}
	b.simple = b.simple && len(fields) == 1 && uniform(fields[0]) && len(fields[0].Hidden) == 0 && fields[0].Values.Encoding() == kernels.Float32
	return int32(len(fields))
}

// partingPlane returns how many of the first bricks lie below the others along an axis, as near to half as can be, or 0.
func partingPlane(bricks []*volume.Marcher) (middle, axis int) {
	inner := func(m *volume.Marcher) geom.Box { // neighbors may overlap by rounding
		box := m.Shown()
		return box.Grow(box.Size().Scale(-1e-3))
	}
	n := len(bricks)
	after, before := make([]geom.Box, n+1), geom.Nowhere
	after[n] = geom.Nowhere
	for i, m := range slices.Backward(bricks) {
		after[i] = after[i+1].Union(inner(m))
	}
	for i := 1; i < n; i++ {
		before = before.Union(inner(bricks[i-1]))
		for across := range 3 {
			if before.Max[across] <= after[i].Min[across] && min(i, n-i) > min(middle, n-middle) {
				middle, axis = i, across
			}
		}
	}
	return middle, axis
}

// MarchBricks is [Kernels.March] for bricks, which take one launch however many there are.
func (k *Kernels) MarchBricks(ctx context.Context, memory, scratch Memory, b *Bricks, view *kernels.View, among Surfaces, threads int) (Pass, error) {
	if b.err != nil {
		return nil, b.err
	}
	if len(b.nodes) == 0 {
		return k.Merge(nil), nil
	}
	const fieldsAtOnce = 256
	rays := make([]volume.Rays, len(b.fields))
	err := parallel.Do(ctx, threads, (len(rays)+fieldsAtOnce-1)/fieldsAtOnce, func(_, run int) {
		for i := run * fieldsAtOnce; i < min((run+1)*fieldsAtOnce, len(rays)); i++ {
			rays[i] = b.fields[i].of.Rays(b.fields[i].Field, view)
		}
	})
	frame, l, kernel := &loader{memory: scratch, err: err}, &loader{memory: memory}, k.marchAnyBricks
	p := &bricksParams{far: among.Far.param(), sheets: among.Sheets.param(), camera: cameraOf(view), rays: load(frame, rays), nodes: load(l, b.nodes), fields: b.table.load(l)}
	if b.simple {
		kernel = k.marchBricks
	}
	return newPass(kernel, p, &p.target, everywhere), cmp.Or(frame.err, l.err)
}
