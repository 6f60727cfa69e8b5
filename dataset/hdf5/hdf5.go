// Package hdf5 reads HDF5 files that follow no convention. It finds grids and particles by the shapes and names of
// their data sets, and calls each array by its path.
package hdf5

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Format also claims a file that only has the name of HDF5, in order to say what is wrong with it.
var Format = &container.Format{Claims: claims, Steps: steps, Open: open}

func claims(name string) bool {
	_, err := stream.File(name)
	return err == nil && (slices.Contains([]string{".h5", ".hdf5", ".hdf", ".he5", ".vtkhdf"}, strings.ToLower(filepath.Ext(name))) || h5.Is(name))
}

// maxComponents is the longest axis that is taken for the components of a vector or tensor.
const maxComponents = 9

// array is a data set of numbers, or a member of one of compounds.
type array struct {
	*h5.Object
	// name is its path, and folder the group or the data set of compounds that it is in.
	name, folder string
}

func (a array) lowerName() string { return strings.ToLower(a.Name()) }

// thing is a grid, or some particles.
type thing struct {
	dataset.Item
	arrays, position []array
	// steps is the length of its axis of time, or 0.
	steps int
	open  func(arrays []array, step int) (*dataset.Data, error)
}

// values counts what it holds, by which the default is chosen.
func (t thing) values() (count float64) {
	for _, a := range slices.Concat(t.arrays, t.position) {
		count += float64(a.Count())
	}
	return count
}

// file is what a file holds, and the thing that is chosen.
type file struct {
	root     *h5.Object
	contents []dataset.Item
	chosen   thing
	leftOut  []*h5.Object
}

// layouts lists codes whose blocks would look like plain arrays, and give a wrong picture, by an object at their root.
var layouts = [][2]string{{"Chombo_global", "Chombo's adaptive grid"}, {"refine level", "FLASH's adaptive grid"}, {".silo", "Silo"}}

func survey(name string, choice dataset.Choice) (f file, err error) {
	if source, err := stream.File(name); err == nil {
		if start, _ := source.Head(4); string(start) == "\x0e\x03\x13\x01" {
			return f, errors.New("HDF4 is not supported; convert it with h4toh5")
		}
	}
	if f.root, err = h5.Open(name); err != nil {
		return f, err
	}
	for _, layout := range layouts {
		if f.root.Has(layout[0]) {
			return f, fmt.Errorf("%s is not supported; save it as VTK from VisIt or ParaView", layout[1])
		}
	}
	arrays, err := f.findArrays()
	if err != nil {
		return f, err
	}
	for _, o := range f.leftOut {
		if slices.ContainsFunc(choice.Fields, func(field string) bool { return field == o.Path || dataset.PathEndsWith(o.Path, field) }) {
			return f, o.Err()
		}
	}
	things := findThings(arrays)
	if len(things) == 0 && len(f.leftOut) > 0 {
		return f, f.leftOut[0].Err()
	}
	if len(things) == 0 {
		return f, errors.New("it has nothing to draw: no data set of numbers has two axes or more, and no group has positions named x, y and z")
	}
	for _, t := range things {
		for _, a := range t.arrays {
			t.Arrays = append(t.Arrays, a.name)
		}
		f.contents = append(f.contents, t.Item)
	}
	if f.contents, err = choice.Resolve(f.contents); err == nil {
		f.chosen = things[dataset.Chosen(f.contents)[0]]
	}
	return f, err
}

func (f *file) findArrays() (arrays []array, err error) {
	err = f.root.Walk(func(o *h5.Object) error {
		switch {
		case o.OutOfReach():
			f.leftOut = append(f.leftOut, o)
			return nil
		case o.Kind != h5.DataSet || len(o.Shape) == 0 || o.Count() == 0:
		case o.Type != "":
			arrays = append(arrays, array{o, o.Path, path.Dir(o.Path)})
		default:
			for _, member := range o.Members() {
				arrays = append(arrays, array{member, o.Path + "/" + member.Name(), o.Path})
			}
		}
		return o.Err()
	})
	return arrays, err
}

// findThings lists the grids and particles, the largest first.
func findThings(arrays []array) []thing {
	axes := findAxes(arrays)
	things, rest := findParticles(arrays, axes)
	things = append(things, findGrids(rest, axes)...)
	slices.SortStableFunc(things, func(a, b thing) int { return cmp.Compare(b.values(), a.values()) })
	return things
}

func steps(name string, choice dataset.Choice) ([]container.Step, error) {
	f, err := survey(name, choice)
	if err != nil {
		return nil, err
	}
	if f.chosen.steps == 0 {
		time, hasTime := f.time()
		return []container.Step{{Time: time, HasTime: hasTime}}, nil
	}
	times, err := f.times()
	all := make([]container.Step, f.chosen.steps)
	for i := range all {
		if all[i].Name = strconv.Itoa(i); times != nil {
			all[i].Time, all[i].HasTime = times[i], true
		}
	}
	return all, err
}

// nearby visits the chosen thing's group, and then those around it, until look returns true.
func (f file) nearby(look func(group *h5.Object) bool) {
	for folder := slices.Concat(f.chosen.position, f.chosen.arrays)[0].folder; ; folder = path.Dir(folder) {
		if group, err := f.root.Get(folder); err == nil && look(group) || folder == "/" {
			return
		}
	}
}

// time returns the time that an attribute states.
func (f file) time() (time float64, found bool) {
	f.nearby(func(group *h5.Object) bool {
		for _, name := range []string{"time", "Time", "TIME"} {
			if numbers := group.Attr(name).Numbers; len(numbers) == 1 && numbers[0]-numbers[0] == 0 {
				time, found = numbers[0], true
			}
		}
		return found
	})
	return time, found
}

// times returns the values of a data set that has a time for each step, or nil.
func (f file) times() (times []float64, err error) {
	f.nearby(func(group *h5.Object) bool {
		for _, name := range []string{"time", "Time", "times", "t"} {
			if o, missing := group.Get(name); missing == nil && o.Type != "" && slices.Equal(o.Shape, []int{f.chosen.steps}) {
				times, err = h5.Read[float64](o)
				return true
			}
		}
		return false
	})
	if err != nil || !slices.IsSorted(times) {
		return nil, err
	}
	return times, nil
}

func open(name, step string, choice dataset.Choice) (*dataset.Data, error) {
	f, err := survey(name, choice)
	if err != nil {
		return nil, err
	}
	index, _ := strconv.Atoi(step) // a sole step has no number
	arrays := f.chosen.arrays
	if len(arrays) > dataset.MaxArrays {
		arrays = slices.Clone(arrays)
		slices.SortStableFunc(arrays, func(a, b array) int {
			return cmp.Compare(slices.Index(choice.Fields, b.name), slices.Index(choice.Fields, a.name))
		})
		arrays = arrays[:dataset.MaxArrays]
	}
	d, err := f.chosen.open(arrays, index)
	if err != nil {
		return nil, err
	}
	for _, a := range slices.Concat(arrays, f.chosen.position) {
		d.Files = append(d.Files, a.Files()[1:]...)
	}
	slices.Sort(d.Files)
	d.Contents, d.Files = f.contents, slices.Compact(d.Files)
	if len(f.leftOut) > 0 && d.Assumed == "" {
		d.Assumed = fmt.Sprintf("an entry is left out: %v", f.leftOut[0].Err())
	}
	return d, nil
}

// describe returns the header's entry for an array, and its column, which gives any error when it is read.
func (a array) describe(column dataset.Column, err error) (dataset.Array, dataset.Column) {
	if err != nil {
		column = columns.Failing(a.File(), 1, err)
	}
	entry := column.Describe(a.name, dataset.OnPoints)
	entry.Units = a.Units()
	return entry, column
}
