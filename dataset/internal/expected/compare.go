package expected

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
)

// tolerance is relative to the largest number among those compared, and allows for readers that round to float32.
const tolerance = 1e-6

// numbers flattens a value of JSON. The only objects among them are bounds.
func numbers(value any) (all []float64) {
	switch v := value.(type) {
	case float64:
		return []float64{v}
	case []any:
		for _, item := range v {
			all = append(all, numbers(item)...)
		}
	case map[string]any:
		return append(numbers(v["min"]), numbers(v["max"])...)
	}
	return all
}

func largest(values []float64) (size float64) {
	for _, v := range values {
		size = max(size, math.Abs(v))
	}
	return size
}

// same compares the keys that want has. Numbers may differ in proportion to the larger of scale and their own size.
func (c checker) same(what string, want, got facts, scale float64, keys ...string) {
	c.Helper()
	for _, key := range keys {
		if want[key] == nil || slices.Contains(c.ignore, key) {
			continue
		}
		w, g := numbers(want[key]), numbers(got[key])
		near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(scale, largest(w)) }
		if !slices.EqualFunc(w, g, near) || want.text(key) != got.text(key) {
			c.Errorf("%s%s is %v, want %v", what, key, got[key], want[key])
		}
	}
}

func (c checker) geometry(want, got facts, d *dataset.Data) {
	if want["kind"] != "curvilinear" {
		c.same("", want, got, 0, "kind")
	}
	c.same("", want, got, 0, "frames", "time_units", "time", "times", "origin", "spacing", "points", "cells", "count", "bounds", "levels", "leaf_cells")
	c.same("", want, got, largest(numbers(want["bounds"])), "centroid")
	for _, key := range []string{"dimensions", "base_cells", "blocks_per_level", "cells_per_level", "spacing_per_level"} {
		if got[key] != nil { // a report need not have these
			c.same("", want, got, 0, key)
		}
	}
	if got["dims"] != nil {
		c.same("", want, got, 0, "dims")
	} else if dims := numbers(want["dims"]); dims != nil {
		c.same("", facts{"points": dims[0] * dims[1] * dims[2]}, got, 0, "points")
	}
	c.coordinates(want.object("coordinates"), numbers(got["bounds"]))
	if types := want.object("cell_types"); types != nil && d.Kind == dataset.KindMesh && !slices.Contains(c.ignore, "cell_types") {
		c.cellTypes(types, d)
	}
}

// coordinates looks for an axis that has the range of each named coordinate.
func (c checker) coordinates(want facts, bounds []float64) {
	for name := range want {
		axis := want.object(name)
		ends := append(numbers(map[string]any(axis)), numbers([]any{axis["first"], axis["last"]})...)
		found := slices.Contains(c.ignore, "coordinates")
		for a := range len(bounds) / 2 {
			found = found || max(math.Abs(bounds[a]-slices.Min(ends)), math.Abs(bounds[a+3]-slices.Max(ends))) <= 10*tolerance*largest(ends)
		}
		if !found {
			c.Errorf("no axis of the bounds %v has the range %v of the coordinates %s", bounds, ends, name)
		}
	}
}

// shapeOf gives one number to the types that a reader may take for each other.
func shapeOf(t dataset.CellType, points int) dataset.CellType {
	if t.Curved() && points == t.Linear().Points() {
		return t.Linear()
	}
	return cmp.Or(map[dataset.CellType]dataset.CellType{dataset.Voxel: dataset.Hexahedron, dataset.Pixel: dataset.Quad}[t], t)
}

func (c checker) cellTypes(want facts, d *dataset.Data) {
	got := map[dataset.CellType]int{}
	for piece, size := range d.Sizes {
		cells, err := d.ReadCells(piece, 0, size.Cells)
		if err != nil {
			c.Fatal(err)
		}
		for i, t := range cells.Types {
			got[shapeOf(t, len(cells.Corners(i)))]++
		}
	}
	for number, count := range want {
		n, _ := strconv.ParseUint(number, 10, 8) // a number that is none matches no cells
		t := dataset.CellType(n)
		if float64(cmp.Or(got[shapeOf(t, 0)], got[t.Linear()])) != count {
			c.Errorf("cell_types is %v, want %v", got, want)
		}
	}
}

// probesOf returns an array's probes, with the fastest axis first.
func probesOf(entry, array facts) (probes [][3]int, values []any) {
	if geometry := entry.text("geometry"); geometry != "" && geometry != "cartesian" {
		return nil, nil // the indexes of modes are not those of samples
	}
	for _, p := range array.objects("probes") {
		index := numbers(p["index"])
		slices.Reverse(index)
		var ijk [3]int
		for a, i := range append(index, numbers(p["ijk"])...) {
			ijk[a] = int(i)
		}
		probes, values = append(probes, ijk), append(values, p["value"])
	}
	return probes, values
}

func (c checker) array(entry, want facts) {
	name := cmp.Or(want.text("name"), "value")
	got, d, err := c.info(nil, name)
	if err != nil {
		c.Errorf("--field %s: %v", name, err)
		return
	}
	array, scale := got.objects("arrays")[0], largest(numbers(map[string]any(want)))
	c.same(name+": ", want, array, 0, "name", "association", "type", "components", "nan")
	c.same(name+": ", want, array, scale, "min", "max", "mean", "leaf_min", "leaf_max", "leaf_volume_mean")
	probes, values := probesOf(entry, want)
	if probes == nil || slices.Contains(c.ignore, "probes") {
		return
	}
	if got, _, err = c.info(probes, name); err != nil {
		c.Errorf("--field %s --probe, on %s data: %v", name, d.Kind, err)
		return
	}
	var found []any
	for _, p := range got.objects("arrays")[0].objects("probes") {
		found = append(found, p["value"])
	}
	c.same(name+": ", facts{"probes": values}, facts{"probes": found}, 0, "probes")
}
