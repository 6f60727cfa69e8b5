package scene

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Fields lists what the layer reads.
func (l *Layer) Fields() []Field {
	if !l.Kind.ShowsField() {
		return nil
	}
	names := []Field{l.Field, l.RadiusBy}
	if l.Kind.Takes("color_by") {
		names = append(names, l.ColorBy)
	}
	if l.Threshold != nil {
		names = append(names, l.Threshold.Field)
	}
	return slices.DeleteFunc(names, func(name Field) bool { return name == "" })
}

// namedFields yields each key that names a field, with that field.
func (l *Layer) namedFields(yield func(key string, name Field) bool) {
	tested := setting.Or(l.Threshold, Threshold{}).Field
	for _, named := range [][2]string{{"field", l.Field}, {"color_by", l.ColorBy}, {"threshold_field", tested}, {"radius", l.RadiusBy}} {
		if named[1] != "" && !yield(named[0], named[1]) {
			return
		}
	}
}

// ColorField returns the field whose values choose among the layer's colours, or "" if it has one colour.
func (l *Layer) ColorField() Field {
	switch {
	case l.ColorBy != "" && l.Kind.Takes("color_by"):
		return l.ColorBy
	case l.Kind.IsContour():
		return ""
	}
	return l.Field
}

// Interest returns the values of a field that the layer tells apart.
func (l *Layer) Interest(name Field) (r dataset.Range) {
	include := func(v float64) { r = r.Union(dataset.Range{Min: v, Max: v, Valid: true}) }
	if l.Kind.Takes("value") && name == l.Field {
		include(l.Value)
	}
	if name != cmp.Or(l.ColorField(), l.Field) || l.Kind == Projection && cmp.Or(l.Method, Sum) == Sum {
		return r
	}
	if len(l.Colors) > 1 {
		include(l.Colors[0].Value)
		include(l.Colors[len(l.Colors)-1].Value)
	}
	if len(l.Extinction) > 1 {
		include(l.Extinction[0].Value)
		include(l.Extinction[len(l.Extinction)-1].Value)
	}
	return r
}

// Hidden returns the first run of values that have no extinction.
func (l *Layer) Hidden() (lo, hi float64, ok bool) {
	curve := l.Extinction
	first := slices.IndexFunc(curve, func(p ExtinctionPoint) bool { return p.Sigma == 0 })
	if first < 0 {
		return 0, 0, false
	}
	lo, hi = math.Inf(-1), math.Inf(1)
	if first > 0 {
		lo = curve[first].Value
	}
	if length := slices.IndexFunc(curve[first:], func(p ExtinctionPoint) bool { return p.Sigma > 0 }); length > 0 {
		hi = curve[first+length-1].Value
	}
	return lo, hi, true
}

// ColorAt returns the colour that a layer with these points, of which there is at least one, gives to a value.
func ColorAt(points []ColorPoint, value float64, log bool) [3]float64 {
	next := sort.Search(len(points), func(i int) bool { return points[i].Value > value })
	if next == 0 || next == len(points) {
		return points[max(0, next-1)].RGB
	}
	a, b := points[next-1], points[next]
	t := (value - a.Value) / (b.Value - a.Value)
	if log {
		t = (math.Log(value) - math.Log(a.Value)) / (math.Log(b.Value) - math.Log(a.Value))
	}
	return geom.Vec(a.RGB).Add(geom.Vec(b.RGB).Sub(a.RGB).Scale(t))
}
