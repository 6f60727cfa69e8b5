package gpu

import (
	"errors"
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// Surfaces is what a volume is drawn among. Either member may be zero.
type Surfaces struct {
	Far    Tile // of [Depths] or [Hits]
	Sheets Sheets
}

var errTooManyFields = fmt.Errorf("more than %d volume layers: %w", maxFields, errors.ErrUnsupported)

// March returns the pass that writes every pixel of a [Blended] tile, as [volume.Marcher.March] does.
// Too many layers give [errors.ErrUnsupported].
func (k *Kernels) March(memory Memory, m *volume.Marcher, view *kernels.View, among Surfaces) (Pass, error) {
	fields := m.Fields()
	if len(fields) > maxFields {
		return nil, errTooManyFields
	}
	l, p := &loader{memory: memory}, &marchParams{far: among.Far.param(), sheets: among.Sheets.param(), count: int32(len(fields))}
	for i, f := range fields {
		p.fields[i] = l.field(f, m.Rays(f, view))
	}
	return newPass(k.marcher(fields, among.Sheets.Count > 0), p, &p.target, everywhere), l.err
}

// marcher returns the quickest kernel that can draw some fields.
func (k *Kernels) marcher(fields []*volume.Field, veiled bool) cuda.Kernel[marchParams] {
	if len(fields) != 1 || !simple(fields[0]) {
		return k.marchAny
	}
	if veiled {
		return k.marchVeiled
	}
	plain, shaded := k.marchSimple, k.marchShaded
	if fields[0].Values.Encoding() != kernels.Float32 {
		plain, shaded = k.marchNarrow, k.marchNarrowShaded
	}
	if fields[0].Shade {
		return shaded
	}
	return plain
}

// simple reports whether a field is what SimpleField in c/sample.cuh takes it for.
func simple(f *volume.Field) bool {
	return uniform(f) && !f.CellData && !f.Huge && len(f.Hidden) == 0 && f.Axes[0].Stride == 1 && f.Axes[2].Stride <= math.MaxInt32
}

func uniform(f *volume.Field) bool {
	return f.Axes[0].Ruler.Knots == nil && f.Axes[1].Ruler.Knots == nil && f.Axes[2].Ruler.Knots == nil
}

func (l *loader) field(f *volume.Field, rays volume.Rays) field {
	t := &f.Table
	loaded := field{
		origin: int64(f.Origin), hidden: load(l, f.Hidden), sums: load(l, f.Occupancy.Sums),
		table: table{l.ruler(&t.Ruler), ptr[segment](load(l, t.Segments)), load(l, t.Palette), t.PaletteBins, t.Log},
		rays:  rays, cellData: f.CellData, shade: f.Shade, huge: f.Huge,
	}
	for i := range f.Axes {
		a := &f.Axes[i]
		loaded.axes[i] = axis{
			enter: a.Enter, leave: a.Leave, min: a.Min, max: a.Max, aspect: a.Aspect, heading: a.Heading,
			cellMin: a.CellMin, cellMax: a.CellMax, firstOwned: f.Occupancy.First[i], macrocells: f.Occupancy.Dims[i],
			stride: int64(a.Stride), gain: load(l, a.Gain), ruler: l.ruler(&a.Ruler),
		}
	}
	loaded.values = l.values(f.Values) // last, so that a layer which does not fit leaves little behind
	return loaded
}

func (l *loader) ruler(r *volume.Ruler) ruler {
	return ruler{bins: r.Bins, reach: r.Reach, knots: load(l, r.Knots), start: load(l, r.Start)}
}
