package render

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file draws the volume layers of meshes cell by cell, where a grid would lose their thin features.

// keepingThinCells returns some volume layers as they are, or else with no grid if one is known to be too fine for it.
func (s *Step) keepingThinCells(volumes []plan) []plan {
	if !slices.ContainsFunc(volumes, func(p plan) bool { return s.KnownThinner(p.Source, p.Thinnest) }) {
		return volumes
	}
	return byCells(volumes)
}

// byCells returns some volume layers of meshes as they are when drawn together, cell by cell.
func byCells(volumes []plan) []plan {
	volumes = slices.Clone(volumes)
	var sources []int
	for i := range volumes {
		sources = append(sources, volumes[i].Source)
	}
	slices.Sort(sources)
	sources = slices.Compact(sources)
	for i := range volumes {
		p := &volumes[i]
		p.Grid, p.CarriedOver, p.Thinnest, p.Step, p.InBoxes = geom.Grid{}, false, 0, 0, sources
		if p.Shade {
			p.Rings = 1
		}
	}
	return volumes
}

func (p *plan) byCells() bool { return p.InBoxes != nil }

// eyeOf returns where a view's rays come from. Any place will do for no view.
func eyeOf(view *kernels.View) (eye kd.Eye) {
	if view != nil {
		eye = kd.Eye(view.Eye)
	}
	for axis := 0; axis < 3 && view != nil && view.Orthographic; axis++ {
		eye[axis] = math.Copysign(math.Inf(1), -view.Forward[axis])
	}
	return eye
}

// placeAmongBoxes returns how many parts come before one in a view.
func (d *drawing) placeAmongBoxes(part Part, view *kernels.View) (int, error) {
	boxes, err := d.Volumes[0].Mesh.At(part).Boxes()
	if err != nil {
		return 0, err
	}
	_, place := boxes.FrontToBack(eyeOf(view))
	return place, nil
}

// cellVolumes is [drawing.volumes] for meshes that are drawn cell by cell. Patches that fit in the budget are one load,
// in which a ray ends once it is opaque.
func (d *drawing) cellVolumes(ctx *promise.Context, plans []plan, w window) (loads []data.Load[*device.Volumes], err error) {
	boxes, err := plans[0].Mesh.Boxes()
	if err != nil {
		return nil, err
	}
	bytes, inView := map[int]int64{}, map[int]bool{} // of the patches that hold anything visible
	for i := range plans {
		p := &plans[i]
		patches, err := p.Mesh.Patches()
		if err != nil {
			return nil, err
		}
		for _, patch := range patches {
			if reach := p.clipped(patch.Bounds); !reach.Empty() && p.absorbs(patch.Range(p.Shown)) {
				bytes[patch.Index] += int64(patch.Cells) * data.WorkingCellBytes / 2
				inView[patch.Index] = inView[patch.Index] || !w.misses(reach, &p.Style)
			}
		}
	}
	all, allBytes := cellsKey{volumeKey: volumeKey{Serial: d.VolumesSerial, Plans: plans}}, int64(0)
	patches, _ := boxes.FrontToBack(eyeOf(w.view))
	for _, patch := range slices.Backward(patches) {
		if size := bytes[patch.Index]; size > 0 {
			all.Patches, allBytes = append(all.Patches, patch), allBytes+size
		}
		if inView[patch.Index] {
			load := loadOf(cellMarchers, cellsKey{all.volumeKey, []data.PatchBox{patch}}, bytes[patch.Index])
			load.OneThread = true
			loads = append(loads, load)
		}
	}
	if allBytes == 0 || !data.Fits(ctx, allBytes) {
		return loads, nil
	}
	slices.SortFunc(all.Patches, byIndex) // so that the key is the same from any view
	return []data.Load[*device.Volumes]{loadOf(cellMarchers, all, allBytes)}, nil
}

func byIndex(a, b data.PatchBox) int { return cmp.Compare(a.Index, b.Index) }

type cellsKey struct {
	volumeKey
	Patches []data.PatchBox
}

var cellMarchers = data.NewCache("render.cellVolumes", func(ctx *promise.Context, k cellsKey) (*device.Volumes, error) {
	boxes, err := k.Plans[0].Mesh.Boxes()
	layers := make([]*volume.CellLayer, len(k.Plans))
	for i := 0; i < len(layers) && err == nil; i++ {
		p := &k.Plans[i]
		layers[i], err = volume.NewCellLayer(p.transfer(), p.Bounds, p.Clip)
	}
	if err != nil {
		return nil, err
	}
	bricks, errs := make([]volume.CellBrick, len(k.Patches)), make([]error, len(k.Patches))
	err = parallel.Do(ctx, ctx.Threads(), len(bricks), func(_, i int) {
		defer data.CollectGarbage(ctx)
		bricks[i] = volume.CellBrick{Box: k.Patches[i].Box, Solids: make([]*mesh.Solids, len(layers))}
		for n := 0; n < len(layers) && errs[i] == nil; n++ {
			bricks[i].Solids[n], errs[i] = k.Plans[n].solids(layers[n], k.Patches[i])
		}
	})
	frontToBack := func(view *kernels.View) (order []int) {
		patches, _ := boxes.FrontToBack(eyeOf(view))
		for _, patch := range patches {
			if i, found := slices.BinarySearchFunc(k.Patches, patch, byIndex); found {
				order = append(order, i)
			}
		}
		return order
	}
	return device.NewCells(volume.NewCells(layers, bricks, frontToBack)), cmp.Or(append(errs, err)...)
})

// solids returns the cells of a patch that a layer may show.
func (p *plan) solids(layer *volume.CellLayer, patch data.PatchBox) (*mesh.Solids, error) {
	cells, err := p.Mesh.Cells(patch.Index)
	if err != nil {
		return nil, err
	}
	defer cells.Release()
	return layer.Solids(cells.Part(p.Shown, p.volumeField().Threshold), patch.Box, p.Shade)
}
