package volume

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
)

// Within these limits, a float32 places a sample to a small part of a cell.
const (
	maxCells = 1 << 20 // along one axis
	maxSteps = 1 << 22 // along the grid's diagonal
)

// Marcher draws one rank's share of a scene's volume layers. It is safe for
// concurrent use.
type Marcher struct {
	fields []*Field
	step   float64
	bounds geom.Box  // around all that the layers draw, on any rank
	crews  sync.Pool // of *crew
}

// New prepares some layers for drawing. Every rank must list the same layers,
// even where its block owns nothing, and split them at the same planes. All are
// sampled together, at the smallest of their steps.
func New(ctx context.Context, layers []Layer, threads int) (*Marcher, error) {
	return newMarcher(ctx, layers, threads, func(layer int, step float64) Table { return newTable(&layers[layer].Transfer, step) })
}

func newMarcher(ctx context.Context, layers []Layer, threads int, table func(layer int, step float64) Table) (*Marcher, error) {
	m := &Marcher{step: math.Inf(1)}
	drawn := 0
	for i := range layers {
		if err := layers[i].check(); err != nil {
			return nil, err
		}
		if domain := layers[i].domain(); !domain.Empty() {
			if drawn++; drawn == 1 {
				m.bounds = domain
			}
			m.bounds, m.step = m.bounds.Union(domain), min(m.step, layers[i].Step)
		}
	}
	diagonal := m.bounds.Diagonal()
	if steps := diagonal / m.step; steps > maxSteps {
		return nil, fault.Inputf("a ray would take %.3g steps through the volume, and the limit is %d; make step at least %.0f times as large", steps, maxSteps, math.Ceil(steps/maxSteps))
	}
	if diagonal > 0 {
		m.step = min(m.step, diagonal)
	}
	for i := range layers {
		f, err := m.newField(ctx, &layers[i], func() Table { return table(i, m.step) }, threads)
		if err != nil {
			return nil, err
		}
		if f != nil {
			m.fields = append(m.fields, f)
		}
	}
	return m, nil
}

func (l *Layer) check() error {
	if !(l.Step > 0) {
		return fault.Inputf("a volume's step is %v; it must be above 0", l.Step)
	}
	if cells := l.Block.Cells(); slices.Max(cells[:]) > maxCells {
		return fault.Inputf("the grid has %v cells, and a volume may have %d along each axis; draw a part of it", cells, maxCells)
	}
	return cmp.Or(l.Block.CheckHidden(), l.Transfer.check())
}

// Fields returns the layers that have anything to show, for a back end outside
// this package. The caller must not change them.
func (m *Marcher) Fields() []*Field { return m.fields }

// Bytes returns the memory that the marcher holds, without that of its blocks.
func (m *Marcher) Bytes() (bytes int64) {
	for _, f := range m.fields {
		bytes += int64(len(f.Occupancy.Sums)) * int64(unsafe.Sizeof(f.Occupancy.Sums[0]))
	}
	return bytes
}

// Shown returns a box outside which March takes no sample that shows.
func (m *Marcher) Shown() geom.Box {
	box := geom.Nowhere
	for _, f := range m.fields {
		box = box.Union(f.box)
	}
	return box
}

// Cover returns a rectangle outside which March draws nothing.
func (m *Marcher) Cover(v *kernels.View) kernels.Rect {
	var r kernels.Rect
	for _, f := range m.fields {
		r = r.Union(v.Cover(f.box))
	}
	return r
}

func (frame *Frame) check(dst kernels.Image) error {
	if !frame.Backend.Available() {
		return fault.Inputf("this processor has no %q back end; choose one of %v", frame.Backend, kernels.Backends())
	}
	if len(dst.Pix) < dst.Rect.Area() || len(frame.Far.Z) < frame.Far.Rect.Area() {
		return fmt.Errorf("%d pixels for %v and %d depths for %v are too few", len(dst.Pix), dst.Rect, len(frame.Far.Z), frame.Far.Rect)
	}
	return nil
}

// March writes every pixel of dst, which is any part of the frame's picture.
func (m *Marcher) March(ctx context.Context, frame Frame, dst kernels.Image) error {
	if err := frame.check(dst); err != nil {
		return err
	}
	for _, f := range m.fields {
		if err := f.fetch(); err != nil {
			return err
		}
	}
	c, _ := m.crews.Get().(*crew)
	if c == nil {
		c = new(crew)
	}
	defer m.crews.Put(c)
	c.begin(m, &frame, dst)
	width := stripWidth(dst.Rect, frame.Threads)
	return kernels.Tiles(ctx, frame.Threads, dst.Rect, width, tileSize, c.drawStrip)
}
