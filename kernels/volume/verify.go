package volume

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// agreement is how far, in 65535ths, a back end may be from the plain one.
const agreement = 4

// Verify draws a few tiny scenes, which between them use each of a back end's
// loops on each type of sample, and reports any difference from the plain back end's pictures.
func Verify(backend kernels.Backend) error {
	if backend == kernels.Go {
		return nil
	}
	ctx := context.Background()
	view, err := kernels.NewView(kernels.Camera{Eye: geom.Vec{11, 9, 8}, LookAt: geom.Vec{2, 2, 2}, Up: geom.Vec{0, 0, 1}, FOV: 16}, 8, 8)
	if err != nil {
		return err
	}
	for _, t := range kernels.SampleTypes() {
		layers, err := trialLayers(ctx, t)
		if err != nil {
			return err
		}
		for i, scene := range [][]Layer{layers[:1], layers[1:]} {
			gap, err := compare(ctx, scene, view, backend)
			if err != nil {
				return err
			}
			if gap > agreement {
				return fmt.Errorf("the %s back end draws trial volume %d of %s wrongly on this processor, by %d parts in 65535", backend, i+1, t, gap)
			}
		}
	}
	if gap, err := compareCells(ctx, view, backend); err != nil || gap > agreement {
		return cmp.Or(err, fmt.Errorf("the %s back end draws a trial cell wrongly on this processor, by %d parts in 65535", backend, gap))
	}
	return nil
}

// compareCells is compare for a mesh of one cell.
func compareCells(ctx context.Context, view kernels.View, backend kernels.Backend) (int, error) {
	box := geom.Box{Max: geom.Vec{4, 4, 4}}
	layer, err := NewCellLayer(Transfer{Colors: []ColorPoint{{0, 0, 0.3, 1}, {1, 1, 0, 0}}, Extinction: []ExtinctionPoint{{0, 0}, {1, 0.6}}}, box, nil)
	if err != nil {
		return 0, err
	}
	cell := dataset.Cells{Types: []dataset.CellType{dataset.Tetrahedron}, Offsets: []int64{0, 4}, Connectivity: []int32{0, 1, 2, 3}}
	part := mesh.Part{Mesh: mesh.Mesh{Points: []float32{0, 0, 0, 4, 4, 0, 0, 4, 4, 4, 0, 4}, Cells: cell}, Color: mesh.Field{Values: []float32{0, 1, 0.5, 0.2}}}
	solids, err := layer.Solids(part, box, true)
	if err != nil {
		return 0, err
	}
	cells := NewCells([]*CellLayer{layer}, []CellBrick{{box, []*mesh.Solids{solids}}}, func(*kernels.View) []int { return []int{0} })
	return compareMarches(ctx, cells.March, view, backend)
}

// compare returns how far a back end's picture is from the plain one's.
func compare(ctx context.Context, scene []Layer, view kernels.View, backend kernels.Backend) (int, error) {
	m, err := New(ctx, scene, 1)
	if err != nil {
		return 0, err
	}
	return compareMarches(ctx, m.March, view, backend)
}

func compareMarches(ctx context.Context, march func(context.Context, Frame, kernels.Image) error, view kernels.View, backend kernels.Backend) (int, error) {
	var pictures [2][]kernels.Pixel
	for i, b := range []kernels.Backend{kernels.Go, backend} {
		pictures[i] = make([]kernels.Pixel, view.Rect().Area())
		if err := march(ctx, Frame{View: view, Backend: b}, kernels.Image{Rect: view.Rect(), Pix: pictures[i]}); err != nil {
			return 0, err
		}
	}
	return difference(pictures[0], pictures[1]), nil
}

// trialLayers returns a plain layer, then two with every option between them.
func trialLayers(ctx context.Context, t dataset.Type) ([]Layer, error) {
	top := trial.Scale(t)
	simple := Transfer{
		Colors:     []ColorPoint{{0, 0, 0.3, 1}, {0.5 * top, 1, 1, 0.5}, {top, 1, 0, 0}},
		Extinction: []ExtinctionPoint{{0.2 * top, 0}, {top, 0.6}},
	}
	banded, mapped := Transfer{Extinction: simple.Extinction}, Transfer{Extinction: simple.Extinction, Log: true}
	for i := range 2 * fewSegments {
		banded.Colors = append(banded.Colors, ColorPoint{top * float64(i/2) / fewSegments, float64(i % 2), 0.5, float64(i%3) / 2})
		x := float64(i+1) / (2 * fewSegments)
		mapped.Colors = append(mapped.Colors, ColorPoint{top * x, x * x, 1 - x, x})
	}
	uniform := geom.Grid{Dims: [3]int{5, 5, 5}, Spacing: geom.Vec{1, 1, 1}}
	stretched, cells := uniform, uniform
	stretched.Coordinates[1], cells.CellData = []float64{0, 0.5, 1.5, 2, 4}, true

	layers := []Layer{{Transfer: simple, Step: 0.7}, {Transfer: banded, Step: 1, Shade: true}, {Transfer: mapped, Step: 1, Shade: true}}
	for i, grid := range []geom.Grid{uniform, stretched, cells} {
		all := geom.Extent{Max: grid.Cells()}
		values := make([]float32, grid.Stored(all).Count())
		for j := range values {
			values[j] = float32(j*j%23) / 22
		}
		values[len(values)/3] = float32(math.NaN())
		var err error
		if layers[i].Block, err = kernels.NewBlock(ctx, grid, all, trial.Samples(t, values), 1); err != nil {
			return nil, err
		}
	}
	layers[1].Block = trial.WithHidden(layers[1].Block)
	return layers, nil
}

// difference returns the largest gap in any channel of two pictures.
func difference(a, b []kernels.Pixel) int {
	gap := func(x, y uint16) int { return int(max(x, y) - min(x, y)) }
	largest := 0
	for i, p := range a {
		q := b[i]
		largest = max(largest, gap(p.R, q.R), gap(p.G, q.G), gap(p.B, q.B), gap(p.A, q.A))
	}
	return largest
}
