package device

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// Surface is a patch of an opaque layer, with whatever a device keeps of it.
type Surface struct {
	surface.Layer
	onGPU  *gpu.Surface // nil until a GPU has drawn it
	tables mirrors
}

// NewSurface wraps the results of a layer's constructor.
func NewSurface(layer surface.Layer, err error) (*Surface, error) {
	return &Surface{Layer: layer, tables: mirrors{}}, err
}

// Close frees what a device keeps.
func (s *Surface) Close() error {
	s.tables.close()
	return nil
}

// Layers returns the layers of some surfaces.
func Layers(surfaces []*Surface) []surface.Layer {
	layers := make([]surface.Layer, len(surfaces))
	for i, s := range surfaces {
		layers[i] = s.Layer
	}
	return layers
}

// Volumes is a patch of a scene's volume layers, with whatever a device keeps of it.
type Volumes struct {
	marcher
	tables mirrors
}

// marcher is a [volume.Marcher], [volume.Bricks] or [volume.Cells].
type marcher interface {
	Cover(*kernels.View) kernels.Rect
	March(context.Context, volume.Frame, kernels.Image) error
	Bytes() int64
}

// NewBricks wraps the results of [volume.NewBricks].
func NewBricks(b *volume.Bricks, err error) (*Volumes, error) { return &Volumes{b, mirrors{}}, err }

// NewCells wraps the result of [volume.NewCells].
func NewCells(c *volume.Cells) *Volumes { return &Volumes{c, mirrors{}} }

// grids returns the patch as single grids, from back to front. A GPU draws one at a time.
func (v *Volumes) grids(view *kernels.View) (grids []*Volumes) {
	bricks, several := v.marcher.(*volume.Bricks)
	if !several {
		return []*Volumes{v}
	}
	for _, m := range slices.Backward(bricks.FrontToBack(view)) {
		grids = append(grids, &Volumes{m, v.tables})
	}
	return grids
}

// NewVolumes wraps the results of [volume.New].
func NewVolumes(m *volume.Marcher, err error) (*Volumes, error) { return &Volumes{m, mirrors{}}, err }

// Close frees what a device keeps.
func (v *Volumes) Close() error {
	v.tables.close()
	return nil
}
