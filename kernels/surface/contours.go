package surface

import (
	"context"
	"math"
	"math/bits"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// newContours returns the contour lines in the crossed cells of a grid that is
// flat along an axis.
func newContours(ctx context.Context, s Source, l *lattice, crossed bricks, flat int, value float64, style Style) (Layer, error) {
	// Meshes are in single precision, so measure them from the grid's corner.
	origin, clip := s.Block.Bounds().Min, s.clip()
	origin[flat] = cellMiddle(s.Block, flat, 0)
	clip.Min, clip.Max = clip.Min.Sub(origin), clip.Max.Sub(origin)
	var ids []uint32
	var field mesh.Field
	part := mesh.Part{Mesh: mesh.Mesh{Cells: dataset.Cells{Offsets: []int64{0}}}, Clip: &clip, ID: func(cell int) uint32 { return ids[cell] }}
	crossed.each(func(brick index, mask uint64) {
		for ; mask != 0; mask &= mask - 1 {
			cell := brick.child(bits.TrailingZeros64(mask))
			for n := range 4 {
				corner := cell.step((flat+1)%3, n&1).step((flat+2)%3, n>>1)
				at := l.corner(corner).Sub(vecOf(origin))
				part.Connectivity = append(part.Connectivity, int32(len(field.Values)))
				part.Points = append(part.Points, float32(at.X), float32(at.Y), float32(at.Z))
				field.Values = append(field.Values, l.value(corner))
			}
			part.Types, part.Offsets = append(part.Types, dataset.Pixel), append(part.Offsets, int64(len(field.Values)))
			ids = append(ids, l.global(cell).id(&l.whole))
		}
	})
	lines, err := mesh.Isosurface(ctx, part, field, value)
	if err != nil {
		return nil, err
	}
	for i := range lines.Segments {
		line := &lines.Segments[i]
		color, shown := s.valueOnContour(widen(&line.At[0]).Towards(widen(&line.At[1]), 0.5).Add(vecOf(origin)), value)
		if !shown {
			color = math.NaN()
		}
		line.Value = [2]float32{float32(color), float32(color)}
	}
	layer, err := NewGeometry(ctx, lines, style, 1)
	return shifted{layer, origin}, err
}

// shifted is a layer whose places are measured from origin.
type shifted struct {
	layer  Layer
	origin geom.Vec
}

func (l shifted) Cover(view *kernels.View) kernels.Rect {
	moved := *view
	moved.Eye = view.Eye.Sub(l.origin)
	return l.layer.Cover(&moved)
}

func (l shifted) Bytes() int64 { return l.layer.Bytes() }

func (l shifted) draw(c canvas) {
	c.eye = c.eye.Sub(vecOf(l.origin))
	l.layer.draw(c)
}
