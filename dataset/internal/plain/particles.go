package plain

import (
	"cmp"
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
	positionName = regexp.MustCompile(`^(?:` + positionWords + `|points?|vertices|xyz?|x|r)$`)
	axisName     = regexp.MustCompile(`^(?:` + positionWords + `[_ ]?)?([xyz])(?:[_ ]?` + positionWords + `)?$`)
)

// axis returns 0, 1 or 2 if the array is named as an x, y or z, and otherwise -1.
func (a Array) axis() int {
	if m := axisName.FindStringSubmatch(cmp.Or(a.Scale, a.lowerName())); m != nil {
		return strings.Index("xyz", m[1])
	}
	return -1
}

// findParticles returns the groups of particles, and the arrays that belong to none.
func findParticles(arrays []Array, axes axes) (things []Thing, rest []Array) {
	taken := axesOfGrids(arrays, axes)
	var folders []string
	within, beside := map[string][]Array{}, map[string][]Array{}
	for _, a := range arrays {
		if within[a.Folder] == nil {
			folders = append(folders, a.Folder)
		}
		within[a.Folder], beside[path.Dir(a.Folder)] = append(within[a.Folder], a), append(beside[path.Dir(a.Folder)], a)
	}
	for _, folder := range folders {
		candidates := slices.DeleteFunc(slices.Clone(within[folder]), func(a Array) bool { return taken[a.Name] })
		position, count := findPosition(candidates)
		if position == nil {
			continue
		}
		// With a group for each vector, such as position/x, the particles' other arrays lie around that group.
		if folder != "/" && positionName.MatchString(strings.ToLower(path.Base(folder))) && len(position) > 1 {
			folder = path.Dir(folder)
			candidates = slices.Concat(within[folder], beside[folder])
		}
		t := Thing{Item: dataset.Item{Name: folder, Kind: dataset.KindParticles, About: fmt.Sprintf("%d particles", count)}}
		if t.open = func(arrays []Array, _ int) (*dataset.Data, error) { return openParticles(position, count, arrays) }; folder == "/" {
			t.Item.Name = "particles"
		}
		for _, a := range position {
			taken[a.Name] = true
		}
		for _, a := range candidates {
			if !taken[a.Name] && a.hasRows(count) {
				t.Arrays, taken[a.Name] = append(t.Arrays, a), true
			}
		}
		slices.SortStableFunc(t.Arrays, func(a, b Array) int { return a.isID() - b.isID() })
		t.Position = position
		things = append(things, t)
	}
	return things, slices.DeleteFunc(slices.Clone(arrays), func(a Array) bool { return taken[a.Name] })
}

// isID is 1 for what only numbers the particles, and otherwise 0.
func (a Array) isID() int {
	if name := a.lowerName(); name == "id" || strings.HasSuffix(name, "ids") || strings.HasSuffix(name, "_id") {
		return 1
	}
	return 0
}

// axesOfGrids names the coordinates that some grid has, which on a cube would look like particles.
func axesOfGrids(arrays []Array, axes axes) map[string]bool {
	used := map[string]bool{}
	for _, a := range arrays {
		if l, ok := (clues{}).layoutOf(a); ok && len(axes) > 0 {
			for _, axis := range axes.of(a, l) {
				used[axis.Name] = true
			}
		}
	}
	return used
}

// findPosition returns the data sets of x, y and perhaps z, or else the one that has all of them.
func findPosition(arrays []Array) (position []Array, count int) {
	for axis := range 3 {
		at := slices.IndexFunc(arrays, func(a Array) bool {
			return len(position) == axis && a.axis() == axis && a.count() == a.Shape[0] && (axis == 0 || a.count() == count)
		})
		if at >= 0 {
			position, count = append(position, arrays[at]), arrays[at].count()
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
				return []Array{a}, rows
			}
			if named && rows == 3 && a.axis() < 0 {
				return []Array{a}, width
			}
		}
	}
	return nil, 0
}

// hasRows reports whether the array has a value or a tuple for each of so many particles.
func (a Array) hasRows(count int) bool {
	return a.Shape[0] == count && a.count()/count <= maxComponents || slices.Equal(a.Shape, []int{3, count})
}

// rows returns the column of an array that has rows.
func (a Array) rows(count int) (dataset.Column, error) {
	column, err := a.Slab(make([]int, len(a.Shape)), a.Shape)
	column.Components = a.count() / count
	if (a.Shape[0] != count) != a.IsTransposed {
		column.Plane = count
	}
	return column, err
}

func openParticles(position []Array, count int, arrays []Array) (d *dataset.Data, err error) {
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
		d.LengthUnits[axis] = position[min(axis, len(position)-1)].Units
	}
	if first := position[0]; len(position) == 1 && !positionName.MatchString(first.lowerName()) {
		d.Assumed = fmt.Sprintf("%s, whose shape is %v, is taken for the positions of particles", first.Name, first.Shape)
	}
	return d, nil
}
