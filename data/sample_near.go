package data

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// This file spares a first line, probe or plane of seeds from reading the data that is far from it.

// spaceNear is [Step.Space] for places at or very close to some points. It may also return the only cells of a grid to read.
func (s *Step) spaceNear(ctx context.Context, source int, fields []dataset.Field, points []geom.Vec) (sp Space, crop *geom.Extent, err error) {
	h := s.Header(source)
	origin, normal, flat := planeThrough(points)
	if h.Kind != dataset.KindVolume && (!flat || !HasCells(h) || h.Made != nil) {
		sp, err = s.Space(ctx, source, fields, false)
		return sp, nil, err
	}
	sp = Space{Set: s.Set(source), Fields: fields}
	if sp.Centre, err = s.Centre(ctx); err != nil {
		return sp, nil, err
	} else if HasCells(h) {
		sp.Mesh, sp.Dimension, err = s.searchedMesh(ctx, source, fields, probes, Level{Origin: origin.Sub(sp.Centre), Normal: normal})
		return sp, nil, err
	}
	grid, box := GridOf(h.Grid, dataset.OnPoints), geom.Nowhere
	for _, at := range points {
		box.Include(at)
	}
	whole := geom.Extent{Max: grid.Cells()}
	cells := geom.Extent{Min: grid.CellAt(box.Min), Max: grid.CellAt(box.Max)}.Grow(1, 2).Intersect(whole)
	var boxes []geom.Extent
	if len(points) > 0 && 2*cells.Count() < whole.Count() {
		boxes = []geom.Extent{cells}
	}
	if sp.Cuts = s.Cuts(&grid); s.MayCrop(source, boxes) {
		crop = &cells
	}
	return sp, crop, nil
}

// planeThrough returns a plane that holds all of some points, if there is one.
func planeThrough(points []geom.Vec) (origin, normal geom.Vec, found bool) {
	if len(points) == 0 {
		return origin, normal, false
	}
	const rounding = 1e-9
	var along geom.Vec
	origin = points[0]
	for _, at := range points {
		if way := at.Sub(origin); way.Length() > along.Length() {
			along = way
		}
	}
	for _, at := range points {
		if across := along.Cross(at.Sub(origin)); across.Length() > normal.Length() {
			normal = across
		}
	}
	switch {
	case along == geom.Vec{}:
		normal = geom.Vec{1, 0, 0}
	case normal.Length() <= rounding*along.Dot(along):
		normal, _ = along.Unit().Perpendiculars()
	}
	for _, at := range points {
		if math.Abs(at.Sub(origin).Dot(normal.Unit())) > rounding*along.Length() {
			return origin, normal, false
		}
	}
	return origin, normal, true
}
