package device

import (
	"errors"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

// March draws the volumes that the CUDA back end prepared, up to the depths of some opaque pictures. See [NeedsCPU].
func (g GPU) March(volumes Volumes, view *kernels.View, opaque []*Tile) (*Tile, error) {
	t, err := g.newTile(volumes.Cover(view), gpu.Blended)
	if err != nil || t == nil {
		return nil, err
	}
	far, err := g.Depths(opaque)
	if err != nil {
		return nil, err
	}
	march, err := g.volumePass(volumes, view, far)
	if err != nil {
		return nil, err
	}
	return t, g.card.Run(t.loaded(), march)
}

func (g GPU) volumePass(volumes Volumes, view *kernels.View, far *Tile) (gpu.Pass, error) {
	v := volumes.(*gpuVolumes)
	return g.card.March(resident{g.ctx, v.tables}, v.Marcher, view, far.loaded())
}

// Surfaces is what a GPU keeps of the opaque layers that it drew last. The zero value is empty.
type Surfaces struct {
	kept map[surface.Layer]gpuSurface
}

type gpuSurface struct {
	gpu.Surface
	tables mirrors
}

// Close frees the GPU's memory.
func (s *Surfaces) Close() { s.keepOnly(nil) }

func (s *Surfaces) keepOnly(layers []surface.Layer) {
	maps.DeleteFunc(s.kept, func(layer surface.Layer, kept gpuSurface) bool {
		gone := !slices.Contains(layers, layer)
		if gone {
			kept.tables.close()
		}
		return gone
	})
}

func (g GPU) surfacePass(s *Surfaces, layer surface.Layer, view *kernels.View) (gpu.Pass, error) {
	kept, known := s.kept[layer]
	if !known {
		prepared, err := gpu.NewSurface(g.ctx, layer, g.ctx.Threads())
		if err != nil {
			return nil, err
		}
		if kept = (gpuSurface{prepared, mirrors{}}); s.kept == nil {
			s.kept = map[surface.Layer]gpuSurface{}
		}
		s.kept[layer] = kept
	}
	return g.card.Draw(resident{g.ctx, kept.tables}, kept.Surface, view)
}

// Draw draws opaque layers. It has onCPU draw those that have no kernel or do not fit, and starts from that picture.
func (g GPU) Draw(s *Surfaces, view *kernels.View, layers []surface.Layer, onCPU func([]surface.Layer) (composite.Image, error)) (*Tile, error) {
	s.keepOnly(layers)
	var r kernels.Rect
	for _, layer := range layers {
		r = r.Union(layer.Cover(view))
	}
	t, err := g.newTile(r, gpu.Hits)
	if err != nil || t == nil {
		return nil, err
	}
	passes, others := make([]gpu.Pass, 1), []surface.Layer(nil)
	for _, layer := range layers {
		switch pass, err := g.surfacePass(s, layer, view); {
		case NeedsCPU(err):
			others = append(others, layer)
		case err != nil:
			return nil, err
		default:
			passes = append(passes, pass)
		}
	}
	image, err := onCPU(others)
	if err != nil {
		return nil, err
	}
	if passes[0], err = g.card.Unpack(passing{g.ctx}, &image); err != nil {
		return nil, tooLarge(err)
	}
	return t, g.card.Run(t.loaded(), passes...)
}

// Prepare puts layers on the GPU ahead of their first frame; volumes may be nil. It reports whether any do not fit.
func (g GPU) Prepare(s *Surfaces, layers []surface.Layer, volumes Volumes) (overflow bool, err error) {
	anyView := &kernels.View{Width: 1, Height: 1, PixelSize: 1}
	note := func(_ gpu.Pass, failure error) {
		if overflow = overflow || full(failure); !NeedsCPU(failure) {
			err = errors.Join(err, failure)
		}
	}
	s.keepOnly(layers)
	for _, layer := range layers {
		note(g.surfacePass(s, layer, anyView))
	}
	if volumes != nil {
		note(g.volumePass(volumes, anyView, nil))
	}
	return overflow, err
}
