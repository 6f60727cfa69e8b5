package render

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has the fogs: volume layers of meshes that stand beside those of grids, and cannot be resampled to them.
// They are drawn cell by cell into translucent sheets, among which the grids' volumes are then marched.

// setFogsApart moves the meshes among a drawing's volumes to its fogs, if there are grids too and those would lose any of them.
func (s *Step) setFogsApart(d *drawing) error {
	isMesh := func(p plan) bool { return p.Data == dataset.KindMesh }
	grids := slices.DeleteFunc(slices.Clone(d.Volumes), isMesh)
	meshes := slices.DeleteFunc(slices.Clone(d.Volumes), func(p plan) bool { return !isMesh(p) })
	if len(grids) == 0 || len(meshes) == 0 {
		return nil
	}
	if !slices.ContainsFunc(grids, func(p plan) bool { return p.adaptive() }) {
		grid, thinnest, err := commonGrid(grids)
		if err != nil || !slices.ContainsFunc(meshes, func(p plan) bool { return !p.within(&grid) || s.KnownThinner(p.Source, thinnest) }) {
			return err
		}
	}
	d.Volumes, d.Fogs = grids, byCells(meshes)
	d.Opacities[d.Fogs[0].Style.Layer] = sheets.OwnOpacity
	return nil
}

// fogs returns a drawing whose volumes are this one's fogs.
func (d *drawing) fogs() *drawing {
	fogs := *d
	fogs.Volumes, fogs.VolumesSerial = d.Fogs, d.FogsSerial
	return &fogs
}

// volumesAndFogs is [drawing.volumes] for both, in no order.
func (d *drawing) volumesAndFogs(ctx *promise.Context, part Part, w window) ([]data.Load[*device.Volumes], error) {
	volumes, err := d.volumes(ctx, part, w)
	if err != nil {
		return nil, err
	}
	fogs, err := d.fogs().volumes(ctx, part, w)
	return append(volumes, fogs...), err
}

// densest returns the greatest extinction of what the fogs are blended with.
func (d *drawing) densest() (sigma float64) {
	for i := range d.Volumes {
		var own float64
		for _, point := range d.Volumes[i].Extinction {
			own = max(own, point.Sigma)
		}
		sigma += own
	}
	if len(d.only(isTranslucent).Surfaces) > 0 { // a surface stops its light within no length at all
		const stretches = 1000
		bounds := geom.Nowhere
		for i := range d.Fogs {
			bounds = bounds.Union(d.Fogs[i].Bounds)
		}
		sigma += stretches / max(bounds.Diagonal(), math.SmallestNonzeroFloat32)
	}
	return sigma
}
