// Package flash reads the HDF5 plot files and checkpoints of FLASH, which hold a tree of equal blocks.
package flash

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/leaves"
)

// Format reads the grid of a file.
var Format = &container.Format{Claims: claims, Open: open}

var claims = h5.Marked(func(root *h5.Object) bool {
	return root.Has("bounding box") && root.Has("refine level") && root.Has("unknown names")
})

var systems = map[string]leaves.System{"polar": leaves.Polar, "cylindrical": leaves.Cylindrical, "spherical": leaves.Spherical}

func open(path, _ string, _ dataset.Choice) (*dataset.Data, error) {
	root, err := h5.Open(path)
	if err != nil {
		return nil, err
	}
	arrays, all, shape, err := findUnknowns(root)
	if err != nil {
		return nil, err
	}
	size := [3]int{shape[3], shape[2], shape[1]}
	geometry := strings.ToLower(strings.TrimSpace(cmp.Or(scalar(root, "string scalars", "geometry").Text(), scalar(root, "string runtime parameters", "geometry").Text())))
	system, isCurved := systems[geometry]
	if !isCurved && geometry != "" && geometry != "cartesian" {
		return nil, fmt.Errorf("a FLASH file in %.20s geometry is not supported", geometry)
	}
	layout, err := layOut(root, shape[0], size)
	if err != nil {
		return nil, err
	}
	d, err := layout.Data(arrays, func(block int) (*dataset.Content, error) {
		content := new(dataset.Content)
		for _, column := range all {
			content.Columns = append(content.Columns, columns.From(column, block*dataset.Box{Max: size}.Count()))
		}
		return content, nil
	})
	if err != nil {
		return nil, err
	}
	d.Time, d.HasTime = scalar(root, "real scalars", "time").Number()
	d.Verify = func() error { return nil }                      // the shapes of the data sets were checked
	if isCurved && (geometry != "cylindrical" || size[2] > 1) { // an r-z plane is drawn as it is
		return leaves.Mesh(d, system, leaves.Even)
	}
	return d, nil
}

// scalar looks a name up in a table of names and values. It returns the zero Value if either is missing.
func scalar(root *h5.Object, table, name string) (found h5.Value) {
	set, err := root.Get(table)
	if err != nil {
		return found
	}
	rows, _ := set.Value() // an error leaves no rows
	at := slices.IndexFunc(rows.Members["name"].Strings, func(s string) bool { return strings.TrimSpace(s) == name })
	if values := rows.Members["value"]; at >= 0 && at < len(values.Numbers) {
		found.Numbers = values.Numbers[at:]
	} else if at >= 0 && at < len(values.Strings) {
		found.Strings = values.Strings[at:]
	}
	return found
}

// findUnknowns returns the fields, with a column of all blocks for each, and their shape: blocks, z, y and x.
func findUnknowns(root *h5.Object) (arrays []dataset.Array, all []dataset.Column, shape []int, err error) {
	list, err := root.Get("unknown names")
	if err != nil {
		return nil, nil, nil, err
	}
	names, err := list.Value()
	if err != nil || len(names.Strings) == 0 || len(names.Strings) > dataset.MaxArrays {
		return nil, nil, nil, cmp.Or(err, errors.New("it names no unknowns, or too many"))
	}
	for _, name := range names.Strings {
		// A name of under four letters may keep its padding in the data set's.
		set, err := root.Get(strings.TrimSpace(name))
		if errors.Is(err, h5.ErrNotFound) {
			set, err = root.Get(fmt.Sprintf("%-4s", name))
		}
		if err != nil {
			return nil, nil, nil, err
		}
		if len(set.Shape) != 4 || shape != nil && !slices.Equal(set.Shape, shape) {
			return nil, nil, nil, fmt.Errorf("%s has the shape %d, which is not that of the blocks", name, set.Shape)
		}
		column, err := set.Column(1)
		if err != nil {
			return nil, nil, nil, err
		}
		arrays, all, shape = append(arrays, column.Describe(strings.TrimSpace(name), dataset.OnCells)), append(all, column), set.Shape
	}
	return arrays, all, shape, nil
}

// layOut finds each block's cells by rounding its middle, since a plot file has the corners only in float32.
func layOut(root *h5.Object, count int, size [3]int) (dataset.Layout, error) {
	levels, levelsErr := h5.ReadAt[int32](root, "refine level")
	corners, cornersErr := h5.ReadAt[float64](root, "bounding box")
	if err := cmp.Or(levelsErr, cornersErr); err != nil {
		return dataset.Layout{}, err
	}
	flat, dimensions := [3]bool{false, size[1] == 1, size[2] == 1}, min(size[2], 2)+1
	if count == 0 || len(levels) != count || len(corners)%count != 0 || len(corners)/count < 2*dimensions || slices.Min(levels) < 1 || slices.Max(levels) > dataset.MaxLevels {
		return dataset.Layout{}, fmt.Errorf("its refine level and bounding box do not describe %d blocks", count)
	}
	var origin, width [3]float64
	halvings, pitch := math.Ldexp(1, int(slices.Min(levels))-1), len(corners)/count
	coarsest := corners[pitch*slices.Index(levels, slices.Min(levels)):]
	for a := range dimensions {
		lo, hi := math.Inf(1), math.Inf(-1)
		for i := range count {
			lo, hi = min(lo, corners[i*pitch+2*a]), max(hi, corners[i*pitch+2*a+1])
		}
		origin[a], width[a] = lo, (hi-lo)/math.Round((hi-lo)/(coarsest[2*a+1]-coarsest[2*a]))*halvings
	}
	spacings, blocks := make([][3]float64, slices.Max(levels)), make([]dataset.Block, count)
	for l := range spacings {
		for a, cells := range size {
			spacings[l][a] = math.Ldexp(width[a], -l) / float64(cells)
		}
	}
	for i := range blocks {
		b := &blocks[i]
		b.Level = int(levels[i]) - 1
		for a := range dimensions {
			middle := (corners[i*pitch+2*a] + corners[i*pitch+2*a+1]) / 2
			place := (middle - origin[a]) / math.Ldexp(width[a], -b.Level)
			if !flat[a] && !(math.Abs(place-math.Floor(place)-0.5) < 0.25) {
				return dataset.Layout{}, fmt.Errorf("block %d does not lie in a tree of equal blocks", i+1)
			}
			b.Cells.Min[a], b.Cells.Max[a] = int(place)*size[a], (int(place)+1)*size[a]
		}
	}
	return dataset.IndexGrids(origin, spacings, flat, blocks)
}
