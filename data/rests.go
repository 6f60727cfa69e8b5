package data

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Patches hold float32. Where every digit counts, a field is read along with its rests: further fields, which hold what
// rounding leaves of each value. Whatever copies or weighs all fields alike then keeps those digits without knowing of them.

// Rests returns those of a field, or none if float32 holds all that its values come from.
func (s *Step) Rests(source int, f dataset.Field) []dataset.Field {
	h := s.Header(source)
	array, err := h.Resolve(f)
	if err != nil || array.Type.FitsFloat32() || !s.isCopied(source, f, array) {
		return nil
	}
	var types []dataset.Type
	for _, name := range f.Names() {
		if i := h.ArrayOf(name); i >= 0 {
			types = append(types, h.Arrays[i].Type)
		}
	}
	if len(types) > 0 && !slices.ContainsFunc(types, func(t dataset.Type) bool { return !t.FitsFloat32() }) {
		return nil
	}
	return restsOf(f, 2)
}

// LargestWhole returns the greatest size of a field's values, if those are stored whole numbers that float32 may round and
// that are copied to the source. Otherwise it returns 0. It counts those that a filter leaves out.
func (s *Step) LargestWhole(ctx context.Context, source int, name string) (float64, error) {
	f := s.Field(source, name)
	array, err := s.Header(source).Resolve(f)
	if err != nil || !array.Type.IsWhole() || !s.isCopied(source, f, array) {
		return 0, err
	}
	values, err := s.rounded(ctx, source, measured{name: name})
	return max(math.Abs(values.Min), math.Abs(values.Max)), err
}

// LowBits returns the one more rest of each of some components, if any has whole numbers that even float64 rounds.
func (s *Step) LowBits(ctx context.Context, source int, components ...dataset.Field) (lows []dataset.Field, err error) {
	needed := false
	for _, f := range components {
		largest, err := s.LargestWhole(ctx, source, f.Name)
		if err != nil {
			return nil, err
		}
		f.Rescale = dataset.LowBits
		lows, needed = append(lows, f), needed || largest >= dataset.LeastRounded
	}
	if !needed {
		return nil, nil
	}
	return lows, nil
}

func restsOf(f dataset.Field, count int) (rests []dataset.Field) {
	for f.Rescale.Rest = 1; f.Rescale.Rest <= count; f.Rescale.Rest++ {
		rests = append(rests, f)
	}
	return rests
}

// isCopied reports whether any of a field's values are as they were read. Those that a filter interpolates have been rounded.
// Whole numbers also count at the points of arrows and streamlines, where they tell what each came from.
func (s *Step) isCopied(source int, f dataset.Field, a dataset.Array) bool {
	made := s.Header(source).Made
	if made == nil {
		return true
	}
	r := s.Recipe(source)
	return !made.Computes(f) && (!made.OnPoints || a.Type.IsWhole()) && (a.Association == dataset.OnCells || !r.Contours) && s.isCopied(r.From, f, a)
}

// Coordinates returns x, y and z as the points of a mesh or of particles are held, each followed by its two rests. It
// returns nothing if the points have no more digits than that, or if arrays have taken those names.
func (s *Step) Coordinates(ctx context.Context, source int) (fields [][]dataset.Field, err error) {
	centre, err := s.Centre(ctx)
	for axis, name := range []string{"x", "y", "z"} {
		f := dataset.Field{Name: name, Rescale: dataset.Rescale{Offset: centre[axis]}}
		if err != nil || s.Header(source).ArrayOf(name) >= 0 || !s.isCopied(source, f, dataset.Array{Association: dataset.OnPoints, Type: dataset.Float64}) {
			return nil, err
		}
		fields = append(fields, append([]dataset.Field{f}, restsOf(f, 2)...))
	}
	for s.Header(source).Made != nil {
		source = s.Recipe(source).From
	}
	if s.Header(source).HasGrid() {
		return nil, nil
	}
	if single, err := hasSinglePoints.Run(ctx, s.Cluster, s.Set(source)); single || err != nil {
		return nil, err
	}
	return fields, nil
}

// hasSinglePoints reports whether the piece with the first cell or particle stores its points as float32.
var hasSinglePoints = NewReduction("data.singlePoints", func(ctx *promise.Context, part Part, set Set) (bool, error) {
	d, err := readers.Get(ctx, set.At(part))
	if err != nil {
		return false, err
	}
	on := dataset.OnPoints
	if HasCells(&d.Header) {
		on = dataset.OnCells
	}
	runs := runsOf(&d.Header, on, within(part.share(&d.Header, on, set.Provided()), span{0, 1}), 1)
	if len(runs) == 0 || runs[0].first > 0 {
		return false, nil
	}
	content, err := d.Pieces[runs[0].piece].Load()
	return err == nil && content.Points.Type == dataset.Float32, err
}, func(a, b bool) bool { return a || b })
