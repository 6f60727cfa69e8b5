package device

import (
	"context"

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
	// borrowed says that the tables are those of the surface whose shapes this one has.
	borrowed bool
}

// NewSurface wraps the results of a layer's constructor.
func NewSurface(layer surface.Layer, err error) (*Surface, error) {
	return &Surface{Layer: layer, tables: mirrors{}}, err
}

// Restyled is [surface.Restyled], in some periodic images. The two also share what a device keeps, so s must be closed last.
func (s *Surface) Restyled(style surface.Style, images surface.Images) (*Surface, error) {
	layer, err := images.Repeat(surface.Restyled(s.Layer, style))
	return &Surface{Layer: layer, tables: s.tables, borrowed: true}, err
}

// Close frees what a device keeps.
func (s *Surface) Close() error {
	if !s.borrowed {
		s.tables.close()
	}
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
	bricks *gpu.Bricks // nil until a GPU has drawn them
}

// marcher is a [volume.Marcher], [volume.Bricks] or [volume.Cells].
type marcher interface {
	Cover(*kernels.View) kernels.Rect
	March(context.Context, volume.Frame, kernels.Image) error
	Bytes() int64
}

// NewBricks wraps the results of [volume.NewBricks].
func NewBricks(b *volume.Bricks, err error) (*Volumes, error) {
	return &Volumes{marcher: b, tables: mirrors{}}, err
}

// NewCells wraps the result of [volume.NewCells].
func NewCells(c *volume.Cells) *Volumes { return &Volumes{marcher: c, tables: mirrors{}} }

// NewVolumes wraps the results of [volume.New].
func NewVolumes(m *volume.Marcher, err error) (*Volumes, error) {
	return &Volumes{marcher: m, tables: mirrors{}}, err
}

// Close frees what a device keeps.
func (v *Volumes) Close() error {
	v.tables.close()
	return nil
}
