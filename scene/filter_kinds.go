package scene

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// FilterDefinition is all that is particular to a filter in a job.
type FilterDefinition struct {
	Name string
	// Keys lists the keys of [FilterSettings] that it takes, beside filter and from.
	Keys []string
	// takes says what it needs its field to be. If that is nil, it needs none.
	takes func(*FilterSettings) fieldNeed
	// check, unless nil, refuses keys that do not go together.
	check func(*FilterSettings, *setting.Checker)
	// chain returns the filters that it stands for, with all that is left open chosen.
	chain func(*FilterSettings, *input) []filter.Filter
	// shows, unless nil, returns the field that layers of its output show by default, given its input's.
	shows func(s *FilterSettings, inherited string) string
}

type fieldNeed int

const (
	noField fieldNeed = iota
	anyField
	vectorField
)

func always(need fieldNeed) func(*FilterSettings) fieldNeed {
	return func(*FilterSettings) fieldNeed { return need }
}

func ownField(s *FilterSettings, _ string) string { return s.Field }

// filterDefinitions has a row for each filter, in the order in which users see them listed.
var filterDefinitions = []*FilterDefinition{
	{Name: "isosurface", Keys: []string{"field", "value", "values", "levels", "range"}, takes: always(anyField), check: checkLevels, shows: levelsField,
		chain: func(s *FilterSettings, in *input) []filter.Filter { return []filter.Filter{s.contour(in, 1)} }},
	{Name: "contour", Keys: []string{"field", "value", "values", "levels", "range", "origin", "normal"}, takes: always(anyField), check: checkLevels, shows: levelsField,
		chain: contourChain},
	{Name: "slice", Keys: []string{"origin", "normal"},
		chain: func(s *FilterSettings, in *input) []filter.Filter { return []filter.Filter{s.plane(filter.Slice, in)} }},
	{Name: "clip", Keys: []string{"origin", "normal", "box", "center", "radius", "field", "value", "invert"}, takes: clipNeed, check: checkClip, chain: clipChain},
	{Name: "threshold", Keys: []string{"field", "range"}, takes: always(anyField), check: checkThreshold, shows: ownField, chain: thresholdChain},
	{Name: "surface", chain: func(*FilterSettings, *input) []filter.Filter { return []filter.Filter{{Kind: filter.Surface}} }},
	{Name: "warp", Keys: []string{"field", "scale", "normal"}, takes: warpNeed, chain: warpChain,
		shows: func(s *FilterSettings, inherited string) string { return cmp.Or(inherited, s.Field) }},
	{Name: "resample", Keys: []string{"box", "dims", "resolution", "fields"}, check: checkGridBox, chain: resampleChain,
		shows: func(s *FilterSettings, inherited string) string { return append(slices.Clip(s.Fields), inherited)[0] }},
	{Name: "deposit", Keys: []string{"field", "box", "dims", "resolution", "fields", "method"}, check: checkGridBox, chain: depositChain,
		shows: func(*FilterSettings, string) string { return filter.DepositArrays[0] }},
	{Name: "glyphs", Keys: []string{"field", "seeds", "count", "scale", "length"}, takes: always(vectorField), check: checkGlyphs, shows: ownField, chain: glyphsChain},
	{Name: "streamlines", Keys: []string{"field", "seeds", "length", "direction", "step"}, takes: always(vectorField), shows: ownField, chain: streamlinesChain},
}

// Definition returns what the filter is. It is zero for one that is not known.
func (s *FilterSettings) Definition() FilterDefinition {
	if i := slices.IndexFunc(filterDefinitions, func(d *FilterDefinition) bool { return d.Name == s.Filter }); i >= 0 {
		return *filterDefinitions[i]
	}
	return FilterDefinition{}
}

// FilterNames lists the names of all filters.
func FilterNames() (names []string) {
	for _, d := range filterDefinitions {
		names = append(names, d.Name)
	}
	return names
}

func (s *FilterSettings) field() dataset.Field { return dataset.Field{Name: s.Field} }

func checkLevels(s *FilterSettings, c *setting.Checker) {
	s.atMostOne(c, "value", "values", "levels")
	s.atMostOne(c, "value", "values", "range")
	if s.Range != nil {
		c.Finite("range", s.Range[:]...)
	}
}

// IsOneLevel reports whether all of the output lies where Field has one value, so that it would show in one colour.
func (s *FilterSettings) IsOneLevel() bool {
	isContour := s.Filter == "contour"
	return (isContour || s.Filter == "isosurface") && (s.Value != nil || len(s.Values) == 1 || setting.Or(s.Levels, 0) == 1 || !isContour && s.Values == nil && s.Levels == nil)
}

func levelsField(s *FilterSettings, inherited string) string {
	if s.IsOneLevel() {
		return inherited
	}
	return s.Field
}

// contour returns an isosurface at the given values, or else at so many: from end to end of a given range, or inside the field's own.
func (s *FilterSettings) contour(in *input, levels int) filter.Filter {
	f := filter.Filter{Kind: filter.Isosurface, Field: s.field(), Value: setting.Or(s.Value, 0)}
	if s.Values != nil || s.Value != nil {
		f.Values = slices.Compact(slices.Sorted(slices.Values(s.Values)))
		return f
	}
	levels, inset := setting.Or(s.Levels, levels), 1
	ends := s.Range
	if ends == nil {
		ends = new(in.valuesOf(s.Field))
	} else if levels > 1 {
		inset = 0
	}
	for i := range levels {
		f.Values = append(f.Values, ends[0]+(ends[1]-ends[0])*float64(i+inset)/float64(levels-1+2*inset))
	}
	f.Values = slices.Compact(f.Values)
	return f
}

func contourChain(s *FilterSettings, in *input) []filter.Filter {
	const levels = 10
	if s.Origin == nil && s.Normal == nil {
		return []filter.Filter{s.contour(in, levels)}
	}
	return []filter.Filter{s.plane(filter.Slice, in), s.contour(in, levels)}
}

// plane returns a filter's plane, which by default passes through the middle and across the thinnest side.
func (s *FilterSettings) plane(kind filter.Kind, in *input) filter.Filter {
	f := filter.Filter{Kind: kind, Invert: s.Invert}
	if s.Origin != nil && s.Normal != nil {
		f.Origin, f.Normal = *s.Origin, *s.Normal
		return f
	}
	f.Origin, f.Normal = setting.Or(s.Origin, in.bounds().Middle()), setting.Or(s.Normal, in.bounds().Thinnest())
	return f
}

func clipNeed(s *FilterSettings) fieldNeed {
	if s.Value != nil {
		return anyField
	}
	return noField
}

func checkClip(s *FilterSettings, c *setting.Checker) {
	s.atMostOne(c, "normal", "box", "radius", "value")
	c.Require(s.Field == "" || s.Value != nil, "field", "a clip by a field needs the value from which it is kept")
	c.Require(s.Center == nil || s.Radius != nil, "center", "a clip by a sphere needs its radius")
	c.Require(s.Origin == nil || s.Normal != nil, "origin", "a clip by a plane needs its normal, and a sphere's middle is its center")
	c.Require(s.Normal != nil || s.Box != nil || s.Radius != nil || s.Value != nil, "filter",
		"a clip needs a shape: normal for a plane, box, radius for a sphere, or value for a field")
}

func clipChain(s *FilterSettings, in *input) []filter.Filter {
	f := filter.Filter{Invert: s.Invert}
	switch {
	case s.Box != nil:
		f.Kind, f.Box = filter.Clip, geom.Box{Min: s.Box[0], Max: s.Box[1]}
	case s.Radius != nil && s.Center != nil:
		f.Kind, f.Radius, f.Origin = filter.ClipSphere, *s.Radius, *s.Center
	case s.Radius != nil:
		f.Kind, f.Radius, f.Origin = filter.ClipSphere, *s.Radius, in.bounds().Middle()
	case s.Value != nil:
		f.Kind, f.Field, f.Value = filter.ClipField, s.field(), *s.Value
	default:
		f = s.plane(filter.ClipPlane, in)
	}
	return []filter.Filter{f}
}

func checkThreshold(s *FilterSettings, c *setting.Checker) {
	c.Require(s.Range != nil, "filter", "a threshold needs range = [least, greatest]; inf and -inf are allowed")
}

func thresholdChain(s *FilterSettings, _ *input) []filter.Filter {
	return []filter.Filter{{Kind: filter.Threshold, Field: s.field(), Min: s.Range[0], Max: s.Range[1]}}
}

func warpNeed(s *FilterSettings) fieldNeed {
	if s.Normal != nil {
		return anyField
	}
	return vectorField
}

func warpChain(s *FilterSettings, _ *input) []filter.Filter {
	return []filter.Filter{{Kind: filter.Warp, Field: s.field(), Scale: setting.Or(s.Scale, 1), Normal: setting.Or(s.Normal, geom.Vec{})}}
}

func checkGridBox(s *FilterSettings, c *setting.Checker) {
	if s.Box != nil {
		c.Lengths("box", slices.Concat(s.Box[0][:], s.Box[1][:])...)
	}
}

// grid returns a filter with its grid. Unless Dims is given, it has so many samples along its longest side, or four
// times as many if it is flat, and its cells are about cubes. extra is how many more samples than cells that makes.
func (s *FilterSettings) grid(kind filter.Kind, in *input, longest, extra int) filter.Filter {
	f := filter.Filter{Kind: kind, Fields: s.Fields}
	if s.Box != nil {
		f.Box = geom.Box{Min: s.Box[0], Max: s.Box[1]}
	} else {
		f.Box = in.bounds()
	}
	if s.Dims != nil {
		f.Dims = *s.Dims
		return f
	}
	if !f.Box.Solid() {
		longest *= 4
	}
	size := f.Box.Size()
	spacing := slices.Max(size[:]) / float64(setting.Or(s.Resolution, longest)-extra)
	for axis, side := range size {
		if f.Dims[axis] = 1; side > 0 {
			f.Dims[axis] = max(int(math.Round(side/spacing)), 1) + extra
		}
	}
	return f
}

func resampleChain(s *FilterSettings, in *input) []filter.Filter {
	f := s.grid(filter.Resample, in, 128, 1)
	if f.Fields == nil {
		f.Fields = in.arrays(func(dataset.Array) bool { return true })
	}
	return []filter.Filter{f}
}

// The values of [FilterSettings.Method].
const cloudMethod, nearestMethod = "cloud", "nearest"

func depositChain(s *FilterSettings, in *input) []filter.Filter {
	f := s.grid(filter.Deposit, in, 64, 0)
	if f.Field, f.Nearest = s.field(), s.Method == nearestMethod; f.Fields == nil {
		f.Fields = in.arrays(func(a dataset.Array) bool {
			return a.Labels == nil && a.Name != "id" && a.Association == dataset.OnPoints && !slices.Contains(filter.DepositArrays, a.Name)
		})
	}
	return []filter.Filter{f}
}

func checkGlyphs(s *FilterSettings, c *setting.Checker) {
	s.atMostOne(c, "scale", "length")
	s.atMostOne(c, "seeds", "count")
	checkPositive(c, "scale", s.Scale)
}

func glyphsChain(s *FilterSettings, in *input) []filter.Filter {
	f := filter.Filter{Kind: filter.Glyphs, Field: s.field(), Count: setting.Or(s.Count, 1000), Scale: setting.Or(s.Scale, 0), Length: setting.Or(s.Length, 0)}
	if s.Seeds != nil {
		f.Seeds, f.SeedsMayMiss = s.Seeds.places(in), s.Seeds.Points == nil
	}
	return []filter.Filter{f}
}

func streamlinesChain(s *FilterSettings, in *input) []filter.Filter {
	seeds := cmp.Or(s.Seeds, new(Seeds))
	f := filter.Filter{
		Kind: filter.Streamlines, Field: s.field(), Seeds: seeds.places(in), SeedsMayMiss: seeds.Points == nil,
		Step: setting.Or(s.Step, 1), Direction: cmp.Or(filter.Direction(s.Direction), filter.Both),
	}
	if f.Length = setting.Or(s.Length, 0); s.Length == nil {
		f.Length = cmp.Or(in.bounds().Diagonal(), 1)
	}
	return []filter.Filter{f}
}
