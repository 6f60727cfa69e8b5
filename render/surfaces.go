package render

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// surfaceLoad is the building of one patch of an opaque layer.
type surfaceLoad = data.Load[*device.Surface]

// surfaces lists the part's patches of the surfaces that may show in a window.
func (d *drawing) surfaces(ctx *promise.Context, part Part, w window) (all []surfaceLoad, err error) {
	for i := range d.Surfaces {
		var some []surfaceLoad
		switch p := d.Surfaces[i].at(part); {
		case p.Kind == Outline && part.Index == 0:
			some = []surfaceLoad{loadOf(outlines, planKey{p}, 0)}
		case p.Kind == Outline:
		case p.Kind == Boxes:
			some = []surfaceLoad{loadOf(boxes, planKey{p}, 0)}
		case p.adaptive():
			some, err = p.leafLoads(ctx, w)
		case p.Kind == Particles && !p.Made:
			some, err = p.sphereLoads(ctx)
		case p.Data == dataset.KindVolume:
			some, err = p.gridLoads(ctx, d.Cuts[p.Grid.Cells()], w)
		default:
			some, err = p.meshLoads(w)
		}
		if all = append(all, some...); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func loadOf[K data.Key, V any](cache *data.Cache[K, V], key K, bytes int64) data.Load[V] {
	return data.Load[V]{Bytes: bytes, Get: func(ctx *promise.Context) (V, error) { return cache.Get(ctx, key) }}
}

// planKey begins the key of what is built from one plan.
type planKey struct{ Plan plan }

func (k planKey) Owner() data.StepID { return k.Plan.Set.Step }

func (k planKey) serial() int64 { return k.Plan.Serial }

// ofShapes returns the key of what does not change with the plan's style.
func (k planKey) ofShapes() planKey {
	k.Plan = k.Plan.unstyled()
	k.Plan.Serial = k.Plan.ShapeSerial
	return k
}

// packedPlan is a planKey for the keys of hundreds of patches, which every frame looks up.
type packedPlan struct {
	Step   data.StepID
	Serial int64
	Plan   promise.Packed[plan]
}

func (k planKey) packed() packedPlan { return packedPlan{k.Owner(), k.serial(), promise.Pack(k.Plan)} }

func (k packedPlan) Owner() data.StepID { return k.Step }

func (k packedPlan) serial() int64 { return k.Serial }

// noStyle is for shapes that are only drawn restyled.
var noStyle = surface.Style{Colors: make([]volume.ColorPoint, 1)}

var outlines = data.NewCache("render.outline", func(ctx *promise.Context, k planKey) (*device.Surface, error) {
	return device.NewSurface(surface.NewGeometry(ctx, mesh.Outline(k.Plan.Corners), k.Plan.Style, 1))
})

// clipped returns the part of a box that the layer may draw.
func (p *plan) clipped(box Box) Box {
	if p.Clip == nil {
		return box
	}
	// The kernels round the clip box as they do the data.
	slack := 1e-6 * (box.Diagonal() + box.Middle().Length())
	return box.Intersect(p.Clip.Grow(Vec3{slack, slack, slack}))
}
