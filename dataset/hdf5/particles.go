package hdf5

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

const positionWords = `(?:particles?_?)?(?:pos|positions?|coords?|coordinates?)`

var (
	positionName = regexp.MustCompile(`^(?:` + positionWords + `|points|xyz|x|r)$`)
	axisName     = regexp.MustCompile(`^(?:` + positionWords + `[_ ]?)?([xyz])(?:[_ ]?` + positionWords + `)?$`)
)

// axis returns 0, 1 or 2 if the array is named as an x, y or z, and otherwise -1.
func (a array) axis() int {
	if m := axisName.FindStringSubmatch(a.lowerName()); m != nil {
		return strings.Index("xyz", m[1])
	}
	return -1
}

// findParticles returns the groups of particles, and the arrays that belong to none.
func findParticles(arrays []array, axes axes) (things []thing, rest []array) {
	taken := axesOfGrids(arrays, axes)
	var folders []string
	within, beside := map[string][]array{}, map[string][]array{}
	for _, a := range arrays {
		if within[a.folder] == nil {
			folders = append(folders, a.folder)
		}
		within[a.folder], beside[path.Dir(a.folder)] = append(within[a.folder], a), append(beside[path.Dir(a.folder)], a)
	}
	for _, folder := range folders {
		candidates := slices.DeleteFunc(slices.Clone(within[folder]), func(a array) bool { return taken[a.name] })
		position, count := findPosition(candidates)
		if position == nil {
			continue
		}
		// With a group for each vector, such as position/x, the particles' other arrays lie around that group.
		if folder != "/" && positionName.MatchString(strings.ToLower(path.Base(folder))) && len(position) > 1 {
			folder = path.Dir(folder)
			candidates = slices.Concat(within[folder], beside[folder])
		}
		t := thing{Item: dataset.Item{Name: folder, Kind: dataset.KindParticles, About: fmt.Sprintf("%d particles", count)}}
		if t.open = func(arrays []array, _ int) (*dataset.Data, error) { return openParticles(position, count, arrays) }; folder == "/" {
			t.Name = "particles"
		}
		for _, a := range position {
			taken[a.name] = true
		}
		for _, a := range candidates {
			if !taken[a.name] && a.hasRows(count) {
				t.arrays, taken[a.name] = append(t.arrays, a), true
			}
		}
		slices.SortStableFunc(t.arrays, func(a, b array) int { return a.isID() - b.isID() })
		t.position = position
		things = append(things, t)
	}
	return things, slices.DeleteFunc(slices.Clone(arrays), func(a array) bool { return taken[a.name] })
}

// isID is 1 for what only numbers the particles, and otherwise 0.
func (a array) isID() int {
	if name := a.lowerName(); name == "id" || strings.HasSuffix(name, "ids") || strings.HasSuffix(name, "_id") {
		return 1
	}
	return 0
}

// axesOfGrids names the coordinates that some grid has, which on a cube would look like particles.
func axesOfGrids(arrays []array, axes axes) map[string]bool {
	used := map[string]bool{}
	for _, a := range arrays {
		if l, ok := layoutOf(a.Shape, nil); ok && len(axes) > 0 {
			for _, axis := range axes.of(a.folder, l) {
				used[axis.name] = true
			}
		}
	}
	return used
}

// findPosition returns the data sets of x, y and perhaps z, or else the one that has all of them.
func findPosition(arrays []array) (position []array, count int) {
	for axis := range 3 {
		at := slices.IndexFunc(arrays, func(a array) bool {
			return len(position) == axis && a.axis() == axis && a.Count() == a.Shape[0] && (axis == 0 || a.Count() == count)
		})
		if at >= 0 {
			position, count = append(position, arrays[at]), arrays[at].Count()
		}
	}
	if len(position) > 1 {
		return position, count
	}
	for _, named := range []bool{true, false} {
		for _, a := range arrays {
			if len(a.Shape) != 2 || named && !positionName.MatchString(a.lowerName()) {
				continue
			}
			rows, width := a.Shape[0], a.Shape[1]
			if width == 3 && (named || rows > maxComponents) || named && width == 2 {
				return []array{a}, rows
			}
			if named && rows == 3 && a.axis() < 0 {
				return []array{a}, width
			}
		}
	}
	return nil, 0
}

// hasRows reports whether the array has a value or a tuple for each of so many particles.
func (a array) hasRows(count int) bool {
	return a.Shape[0] == count && a.Count()/count <= maxComponents || slices.Equal(a.Shape, []int{3, count})
}

// rows returns the column of an array that has rows.
func (a array) rows(count int) (dataset.Column, error) {
	column, err := a.Column(a.Count() / count)
	if a.Shape[0] != count {
		column.Plane = count
	}
	return column, err
}

func openParticles(position []array, count int, arrays []array) (d *dataset.Data, err error) {
	if count > dataset.MaxPiece {
		return nil, fmt.Errorf("%d particles pass the limit of %d", count, dataset.MaxPiece)
	}
	var axes [3]dataset.Column
	for axis, a := range position {
		if axes[axis], err = a.rows(count); err != nil {
			return nil, err
		}
	}
	content := &dataset.Content{Points: columns.InSpace(axes[0], count), Columns: make([]dataset.Column, len(arrays))}
	if len(position) > 1 {
		content.Points = columns.Vector(count, axes[:]...)
	}
	entries := make([]dataset.Array, len(arrays))
	for i, a := range arrays {
		entries[i], content.Columns[i] = a.describe(a.rows(count))
	}
	d = dataset.NewPointSet(dataset.Size{Points: count}, entries, content)
	for axis := range d.LengthUnits {
		d.LengthUnits[axis] = position[min(axis, len(position)-1)].Units()
	}
	if first := position[0]; len(position) == 1 && !positionName.MatchString(first.lowerName()) {
		d.Assumed = fmt.Sprintf("%s, whose shape is %v, is taken for the positions of particles", first.name, first.Shape)
	}
	return d, nil
}
