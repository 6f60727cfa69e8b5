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

// foreign lists the layouts whose blocks or meshes would look like plain arrays, and give a wrong picture.
var foreign = []struct {
	name, advice string
	// marks are the objects that such a file has.
	marks []string
}{
	{"a Chombo file without levels", asVTK, []string{"Chombo_global"}},
	{"FLASH without its unknown names or bounding box", asVTK, []string{"refine level"}},
	{"Silo", asVTK, []string{".silo"}},
	{"yt's Grid Data Format", asVTK, []string{"gridded_data_format"}},
	{"Parthenon's layout", "name the .xdmf file beside it", []string{"Locations", "Levels", "Info"}},
	{"MED", "convert it to .vtu with meshio", []string{"ENS_MAA"}},
	{"MOAB's layout", "convert it to .vtk with mbconvert", []string{"tstt"}},
	{"Fluent's layout", "export it as CGNS from Fluent", []string{"meshes/1/nodes", "settings"}},
}

const asVTK = "save it as VTK from VisIt or ParaView"

func openRoot(name string) (*h5.Object, error) {
	if source, err := stream.File(name); err == nil {
		if start, _ := source.Head(4); string(start) == "\x0e\x03\x13\x01" {
			return nil, errors.New("HDF4 is not supported; convert it with h4toh5")
		}
	}
	root, err := h5.Open(name)
	if err != nil {
		return nil, err
	}
	for _, layout := range foreign {
		if !slices.ContainsFunc(layout.marks, func(mark string) bool { return !root.Has(mark) }) {
			return nil, fmt.Errorf("%s is not supported; %s", layout.name, layout.advice)
		}
	}
	return root, nil
}

// survey looks at the whole file, or if a step's group is named, at that and all that belongs to no step.
func survey(root *h5.Object, group string, choice dataset.Choice) (f file, err error) {
	f.root = root
	arrays, err := f.findArrays(group)
	if err != nil {
		return f, err
	}
	for _, o := range f.leftOut {
		if slices.ContainsFunc(choice.Fields, func(field string) bool { return field == o.Path || dataset.PathEndsWith(o.Path, field) }) {
			return f, o.Err()
		}
	}
	things := plain.Find(arrays, group != "")
	if len(things) == 0 && len(f.leftOut) > 0 {
		return f, f.leftOut[0].Err()
	}
	if len(things) == 0 {
		return f, errors.New("it has nothing to draw: no data set of real numbers has two axes or more, and no group has positions named x, y and z")
	}
	f.chosen, f.contents, err = plain.Choose(things, choice)
	return f, err
}

func (f *file) findArrays(group string) (arrays []plain.Array, err error) {
	defer func() {
		for i, a := range arrays { // an array has one name in all steps
			if name, within := strings.CutPrefix(a.Name, "/"+group+"/"); within {
				arrays[i].Name, arrays[i].Folder = name, path.Join("/", strings.TrimPrefix(a.Folder, "/"+group))
			}
		}
	}()
	err = f.root.Walk(func(o *h5.Object) error {
		switch {
		case group != "" && o.Kind == h5.Group && path.Dir(o.Path) == "/" && o.Name() != group && stepName.MatchString(o.Name()):
			return h5.ErrSkip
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
		Labels: o.Attr("DIMENSION_LABELS").Strings, Scale: o.Attr("NAME").Text(),
		Slab: func(start, count []int) (dataset.Column, error) {
			return o.Slab(h5.Slab{Start: start, Count: count}, 1)
		},
	}
}

func steps(name string, choice dataset.Choice) ([]container.Step, error) {
	root, err := openRoot(name)
	if err != nil {
		return nil, err
	}
	if groups, err := stepGroups(root, choice); groups != nil || err != nil {
		return groups, err
	}
	f, err := survey(root, "", choice)
	if err != nil {
		return nil, err
	}
	if f.chosen.Steps == 0 {
		time, hasTime := f.time()
		return []container.Step{{Name: "0", Time: time, HasTime: hasTime}}, nil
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

// time returns the time that the file states.
func (f file) time() (time float64, found bool) {
	f.nearby(func(group *h5.Object) bool {
		time, found = timeOf(group)
		return found
	})
	return time, found
}

// times returns the values of a data set that has a time for each step, or nil.
func (f file) times() (times []float64, err error) {
	f.nearby(func(group *h5.Object) bool {
		for _, name := range []string{"time", "Time", "times", "t", "scales/sim_time"} {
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
	root, err := openRoot(name)
	if err != nil {
		return nil, err
	}
	number, group, _ := strings.Cut(step, "/") // a step is named by its index along an axis, or by the path of its group
	f, err := survey(root, group, choice)
	if err != nil {
		return nil, err
	}
	index, _ := strconv.Atoi(number) // a group has no index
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
