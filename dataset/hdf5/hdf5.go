// Package hdf5 reads HDF5 files that follow no convention. It finds grids and particles by the shapes and names of
// their data sets, and calls each array by its path.
package hdf5

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/plain"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Format also claims a file that only has the name of HDF5, in order to say what is wrong with it.
var Format = &container.Format{Claims: claims, Steps: steps, Open: open}

func claims(name string) bool {
	_, err := stream.File(name)
	return err == nil && (slices.Contains([]string{".h5", ".hdf5", ".hdf", ".he5", ".vtkhdf"}, strings.ToLower(filepath.Ext(name))) || h5.Is(name))
}

// file is what a file holds, and the thing that is chosen.
type file struct {
	root     *h5.Object
	contents []dataset.Item
	chosen   plain.Thing
	leftOut  []*h5.Object
}

// layouts lists codes whose blocks would look like plain arrays, and give a wrong picture, by an object at their root.
var layouts = [][2]string{{"Chombo_global", "a Chombo file without levels"}, {"refine level", "FLASH without its unknown names or bounding box"}, {".silo", "Silo"}}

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
	things := plain.Find(arrays, false)
	if len(things) == 0 && len(f.leftOut) > 0 {
		return f, f.leftOut[0].Err()
	}
	if len(things) == 0 {
		return f, errors.New("it has nothing to draw: no data set of numbers has two axes or more, and no group has positions named x, y and z")
	}
	f.chosen, f.contents, err = plain.Choose(things, choice)
	return f, err
}

func (f *file) findArrays() (arrays []plain.Array, err error) {
	err = f.root.Walk(func(o *h5.Object) error {
		switch {
		case o.OutOfReach():
			f.leftOut = append(f.leftOut, o)
			return nil
		case o.Kind != h5.DataSet || len(o.Shape) == 0 || o.Count() == 0:
		case o.Type != "":
			arrays = append(arrays, arrayOf(o, o.Path, path.Dir(o.Path)))
		default:
			for _, member := range o.Members() {
				arrays = append(arrays, arrayOf(member, o.Path+"/"+member.Name(), o.Path))
			}
		}
		return o.Err()
	})
	return arrays, err
}

func arrayOf(o *h5.Object, name, folder string) plain.Array {
	return plain.Array{
		Name: name, Folder: folder, IsMember: folder == o.Path, Shape: o.Shape, Units: o.Units(), Files: o.Files(),
		Slab: func(start, count []int) (dataset.Column, error) {
			return o.Slab(h5.Slab{Start: start, Count: count}, 1)
		},
	}
}

func steps(name string, choice dataset.Choice) ([]container.Step, error) {
	f, err := survey(name, choice)
	if err != nil {
		return nil, err
	}
	if f.chosen.Steps == 0 {
		time, hasTime := f.time()
		return []container.Step{{Time: time, HasTime: hasTime}}, nil
	}
	times, err := f.times()
	all := make([]container.Step, f.chosen.Steps)
	for i := range all {
		if all[i].Name = strconv.Itoa(i); times != nil {
			all[i].Time, all[i].HasTime = times[i], true
		}
	}
	return all, err
}

// nearby visits the chosen thing's group, and then those around it, until look returns true.
func (f file) nearby(look func(group *h5.Object) bool) {
	for folder := slices.Concat(f.chosen.Position, f.chosen.Arrays)[0].Folder; ; folder = path.Dir(folder) {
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
			if o, missing := group.Get(name); missing == nil && o.Type != "" && slices.Equal(o.Shape, []int{f.chosen.Steps}) {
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
	d, err := f.chosen.Open(index, choice)
	if err != nil {
		return nil, err
	}
	d.Contents = f.contents
	if len(f.leftOut) > 0 && d.Assumed == "" {
		d.Assumed = fmt.Sprintf("an entry is left out: %v", f.leftOut[0].Err())
	}
	return d, nil
}
