package render

import (
	"math"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// volumes lists the part's patches of the volume layers that may show in a window, from back to front.
func (d *drawing) volumes(ctx *promise.Context, part Part, w window) (loads []data.Load[*device.Volumes], err error) {
	if len(d.Volumes) == 0 {
		return nil, nil
	}
	plans, fields := make([]plan, len(d.Volumes)), make([]data.GridField, len(d.Volumes))
	for i := range plans {
		plans[i] = d.Volumes[i].at(part)
		fields[i] = plans[i].volumeField()
	}
	grid, held := &plans[0].Grid, distinct(fields)
	if plans[0].adaptive() {
		return d.leafVolumes(ctx, plans, len(held), w)
	}
	if plans[0].byCells() {
		return d.cellVolumes(ctx, plans, w)
	}
	own, err := data.Divide(ctx, d.Cuts[grid.Cells()], held...)
	if err != nil {
		return nil, err
	}
	frontToBack(own, grid, w)
	for _, patch := range slices.Backward(own.Patches) {
		shows := false
		for i := 0; i < len(plans) && !shows; i++ {
			p, field := &plans[i], slices.IndexFunc(held, func(f data.GridField) bool { return reflect.DeepEqual(f, fields[i]) })
			shows = !patch.Streamed || !w.misses(p.volumeReach(patch), &p.Style) && p.absorbs(own.Range(field, patch))
		}
		if shows {
			loads = append(loads, loadOf(marchers, volumeKey{d.VolumesSerial, plans, patch}, own.Bytes(patch)))
		}
	}
	return loads, nil
}

// volumeReach returns a box round a patch's samples, which may lie up to a step outside it.
func (p *plan) volumeReach(patch data.GridPatch) Box {
	return p.Grid.Box(patch.Cells).Grow(Vec3{p.Step, p.Step, p.Step})
}

// absorbs reports whether a volume layer has any extinction among some values.
func (p *plan) absorbs(values kernels.Range) bool {
	for i, point := range p.Extinction {
		from, to := math.Inf(-1), math.Inf(1)
		if i > 0 {
			from = p.Extinction[i-1].Value
		}
		if i+1 < len(p.Extinction) {
			to = p.Extinction[i+1].Value
		}
		if point.Sigma > 0 && float32(from) <= values.Max && values.Min <= float32(to) && values.Min <= values.Max {
			return true
		}
	}
	return false
}

// testsItself reports whether a volume's threshold is on the field that it shows, and so is part of its transfer function.
func (p *plan) testsItself() bool { return p.Threshold.Field.Name == p.Shown.Name }

// volumeField returns the samples that a volume layer is drawn from. Those that fail a threshold on another field are NaN.
func (p *plan) volumeField() data.GridField {
	field := p.gridField(p.Shown)
	switch {
	case p.testsItself():
	case p.Data == dataset.KindMesh:
		field.Threshold = p.Threshold
	default:
		field.Field = p.Threshold.Mask(p.Shown)
	}
	return field
}

func (p *plan) volumeLayer(b *kernels.Block) volume.Layer {
	return volume.Layer{Block: b, Step: p.Step, Shade: p.Shade, Clip: p.Clip, Transfer: p.transfer()}
}

func (p *plan) transfer() volume.Transfer {
	t := volume.Transfer{Colors: p.Style.Colors, Extinction: p.Extinction, Log: p.Style.Log}
	if p.testsItself() {
		t.Threshold = &[2]float64{p.Threshold.Min, p.Threshold.Max}
	}
	return t
}

type volumeKey struct {
	Serial int64
	Plans  []plan
	data.GridPatch
}

func (k volumeKey) Owner() data.StepID { return k.Plans[0].Set.Step }

func (k volumeKey) serial() int64 { return k.Serial }

var marchers = data.NewCache("render.volumes", func(ctx *promise.Context, k volumeKey) (*device.Volumes, error) {
	layers := make([]volume.Layer, len(k.Plans))
	for i := range k.Plans {
		p := &k.Plans[i]
		b, err := p.blockAnywhere(ctx, p.volumeField(), k.GridPatch)
		if err != nil {
			return nil, err
		}
		layers[i] = p.volumeLayer(b)
	}
	return device.NewVolumes(volume.New(ctx, layers, ctx.Threads()))
})
