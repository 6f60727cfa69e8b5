package render

import (
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// volumes returns the part's share of the volume layers, and prepares them again if they have changed.
func (d *drawing) volumes(ctx *promise.Context, part Part) (device.Volumes, error) {
	w, err := layersOf(ctx, d.Step, part)
	if err != nil {
		return nil, err
	}
	plans := d.Plans.Volumes
	held := make([]*kernels.Block, len(plans))
	for i := range plans {
		b, err := plans[i].volumeBlock(ctx, part)
		if err != nil {
			return nil, err
		}
		held[i] = b.Block
	}
	return w.volumes.get(plans, held, func() (device.Volumes, error) {
		dev, err := device.Named(d.Backend)
		if err != nil {
			return nil, err
		}
		layers := make([]volume.Layer, len(plans))
		for i := range plans {
			layers[i] = plans[i].clone().volumeLayer(held[i])
		}
		return dev.Volumes(ctx, layers, ctx.Threads())
	})
}

func (p plan) volumeLayer(b *kernels.Block) volume.Layer {
	layer := volume.Layer{
		Block: b, Step: p.Step, Shade: p.Shade, Clip: p.Clip,
		Transfer: volume.Transfer{Colors: p.Style.Colors, Extinction: p.Extinction, Log: p.Style.Log},
	}
	if p.Data == dataset.KindVolume && !p.overlaid() {
		layer.Block = p.placed(b)
	}
	if p.testsItself() {
		layer.Transfer.Threshold = &[2]float64{p.Filter.Min, p.Filter.Max}
	}
	return layer
}

func (p *plan) overlaid() bool { return p.Own.Dims != [3]int{} }

// testsItself reports whether a volume's threshold is on the field that it shows, and so is part of its transfer function.
func (p *plan) testsItself() bool { return p.Filter.Field.Name == p.Shown.Name }

func (p *plan) volumeBlock(ctx *promise.Context, part Part) (*block, error) {
	in, test := p.Input.at(part), p.Filter
	if p.testsItself() {
		test = filter{}
	}
	if p.overlaid() {
		return regridded.Get(ctx, regridKey{fieldKey{in, test.mask(p.Shown)}, p.Own, p.Grid})
	}
	if p.Data == dataset.KindVolume {
		return blocks.Get(ctx, fieldKey{in, test.mask(p.Shown)})
	}
	key := meshKey{Input: in, Centre: p.Centre, Pieces: part.resampledPieces(&p.Grid, p.Centre, p.Pieces, 0)}
	return resampled.Get(ctx, resampleKey{key, p.Grid, p.Shown, test})
}

// mask returns the field that is f where the filter passes, and NaN elsewhere.
func (t filter) mask(f dataset.Field) dataset.Field {
	if t.Field.Name == "" {
		return f
	}
	bound := func(v float64) float64 { return min(max(t.Field.Rescale.Undo(v), -math.MaxFloat64), math.MaxFloat64) }
	f.Derived = append(slices.Clone(f.Derived),
		dataset.Definition{Name: "_shown", Expression: f.Name}, dataset.Definition{Name: "_tested", Expression: t.Field.Name})
	f.Name = fmt.Sprintf("_tested >= %.17e && _tested <= %.17e ? _shown : nan", bound(t.Min), bound(t.Max))
	return f
}
