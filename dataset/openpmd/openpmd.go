// Package openpmd reads the meshes and particles of openPMD series, in HDF5 or in ADIOS2's BP, in SI units.
package openpmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

// Format reads one file of a series, which may hold many iterations.
var Format = &container.Format{Claims: claims, Steps: steps, Open: open}

func claims(path string) bool {
	if !bp.Is(path) && !h5.Is(path) {
		return false
	}
	s, err := openStore(path)
	return err == nil && s.root().text("openPMD") != ""
}

func openStore(path string) (store, error) {
	if bp.Is(path) {
		return openADIOS(path)
	}
	top, err := h5.Open(path)
	return hdf5Store{top}, err
}

// item is something to choose. It has a mesh, a species, or the reason why it cannot be read.
type item struct {
	dataset.Item
	mesh    *mesh
	species *species
	problem error
}

func unsupported(name string, kind dataset.Kind, arrays []string, problem error) item {
	return item{Item: dataset.Item{Name: name, Kind: kind, About: "cannot be read", Arrays: arrays, Extra: true}, problem: problem}
}

// contents is an iteration's mesh records and species.
type contents struct{ records, species []*node }

func contentsOf(root, iteration *node) (c contents, err error) {
	// A writer may name a path only when it first has something to put there, which ADIOS2 shows in that step.
	meshes, particles := root.text("meshesPath"), root.text("particlesPath")
	if meshes == "" {
		meshes = "meshes"
		if fields, _ := iteration.under("fields"); len(fields) > 0 {
			meshes = "fields"
		}
	}
	if particles == "" {
		particles = "particles"
	}
	if c.records, err = iteration.under(meshes); err != nil {
		return c, err
	}
	c.species, err = iteration.under(particles)
	return c, err
}

// items lists the best default first: scalars, which are densities as a rule, then vectors, and then particles.
func (c contents) items() (items []item, err error) {
	var scalars, vectors, constants []item
	for _, n := range c.records {
		r, err := recordOf(n)
		switch {
		case err != nil:
			return nil, err
		case len(r.components) == 0:
		case r.isConstant():
			constants = append(constants, meshItems(r)...)
		case r.isScalar():
			scalars = append(scalars, meshItems(r)...)
		default:
			vectors = append(vectors, meshItems(r)...)
		}
	}
	items = slices.Concat(scalars, vectors, constants)
	for _, n := range c.species {
		more, err := speciesItem(n)
		if err != nil {
			return nil, err
		}
		if more != nil && slices.ContainsFunc(items, func(i item) bool { return i.Name == n.name }) {
			more[0].Name = "particles/" + n.name
		}
		items = append(items, more...)
	}
	return items, nil
}

// signature is the same for iterations that have the same to choose from.
func (c contents) signature() string {
	var names strings.Builder
	for _, n := range slices.Concat(c.records, c.species) {
		fmt.Fprintf(&names, "%q", n.name)
	}
	return names.String()
}

func describe(items []item) (described []dataset.Item) {
	for _, i := range items {
		described = append(described, i.Item)
	}
	return described
}

var errEmpty = errors.New("it has nothing to draw: no iteration has meshes or particles")

func steps(path string, choice dataset.Choice) ([]container.Step, error) {
	s, err := openStore(path)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(s.root()); err != nil {
		return nil, err
	}
	var lister container.Lister
	known, numbers := map[string][]dataset.Item{}, map[string]float64{}
	err = s.each(func(key string, number float64, iteration *node) error {
		c, err := contentsOf(s.root(), iteration)
		if err != nil {
			return err
		}
		// Only in HDF5 is it costly to look into every record, and only there do the names say what an iteration has.
		if _, isHDF5 := s.(hdf5Store); !isHDF5 || known[c.signature()] == nil {
			items, err := c.items()
			if err != nil {
				return err
			}
			known[c.signature()] = describe(items)
		}
		numbers[key] = number
		lister.Add(container.Step{Name: key, Time: iteration.number("time", 0) * iteration.number("timeUnitSI", 1), HasTime: true}, known[c.signature()])
		return nil
	})
	if err != nil {
		return nil, err
	}
	listed, err := lister.Steps(choice)
	if len(listed) == 0 && err == nil && len(numbers) > 0 {
		return nil, errEmpty
	}
	if len(listed) > 1 && listed[0].Time == listed[len(listed)-1].Time { // the writer has left the time at its default
		for i, step := range listed {
			listed[i].Time, listed[i].TimeIsStep = numbers[step.Name], true
		}
	}
	return listed, err
}

func open(path, step string, choice dataset.Choice) (*dataset.Data, error) {
	s, err := openStore(path)
	if err != nil {
		return nil, err
	}
	iteration, err := s.open(step)
	if err != nil {
		return nil, err
	}
	c, err := contentsOf(s.root(), iteration)
	if err != nil {
		return nil, err
	}
	items, err := c.items()
	if err != nil {
		return nil, err
	}
	d, err := openChosen(items, choice)
	if err != nil {
		return nil, err
	}
	d.Files, d.TimeUnits, d.LengthUnits = s.files(), "s", [3]string{"m", "m", "m"}
	return d, nil
}

func openChosen(items []item, choice dataset.Choice) (d *dataset.Data, err error) {
	if len(items) == 0 {
		return nil, errEmpty
	}
	resolved, err := choice.Resolve(describe(items))
	if err != nil {
		return nil, err
	}
	chosen := dataset.Chosen(resolved)
	switch first := items[chosen[0]]; {
	case first.problem != nil:
		err = first.problem
	case first.species != nil:
		d, err = first.species.open()
	default:
		meshes := make([]*mesh, len(chosen))
		for i, at := range chosen {
			meshes[i] = items[at].mesh
		}
		d, err = openMeshes(meshes)
	}
	if err == nil && len(d.Arrays) > dataset.MaxArrays {
		err = fmt.Errorf("it passes the limit of %d arrays", dataset.MaxArrays)
	}
	if err != nil {
		return nil, err
	}
	d.Contents = resolved
	return d, nil
}
