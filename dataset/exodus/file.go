package exodus

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// class is a kind of entity, with the names that Exodus gives its dimensions and variables.
type class struct {
	rank                         int
	folder, unnamed              string
	count, prefix, size, results string
}

var (
	elementBlocks = &class{0, "blocks", "block", "num_el_blk", "eb", "num_el_in_blk", "elem"}
	sideSets      = &class{1, "sidesets", "sideset", "num_side_sets", "ss", "num_side_ss", "sset"}
	nodeSets      = &class{2, "nodesets", "nodeset", "num_node_sets", "ns", "num_nod_ns", "nset"}
)

// entity is a block of elements, a side set or a node set.
type entity struct {
	*class
	name string
	// number is its place in its class, from 1, and id what the user knows it by.
	number, id int
	count      int
	// about is the type of a block's elements.
	about     string
	variables []result
	// arrays names all that can be shown on it.
	arrays []string
}

// result is a variable that has values at each step.
type result struct {
	name   string
	values *nc.Variable
	// row is its place in a variable that holds all the nodes' results, or nc.All.
	row int
}

func (r result) at(step int) blocks.Variable {
	column := r.values.At(step, r.row)
	if shape := r.values.Shape(); r.row == nc.All && len(shape) == 3 {
		column.Components = shape[2]
	}
	return blocks.Variable{Name: r.name, Column: column}
}

func atStep(results []result, step int) (variables []blocks.Variable) {
	for _, r := range results {
		variables = append(variables, r.at(step))
	}
	return variables
}

func namesOf(results []result) (names []string) {
	for _, r := range results {
		names = append(names, r.name)
	}
	return names
}

func (e *entity) order() int { return e.rank<<32 + e.number }

func (e *entity) item(count int) dataset.Item {
	item := dataset.Item{Name: e.name, Kind: dataset.KindMesh, Arrays: e.arrays, Group: "mesh", Extra: e.class != elementBlocks}
	switch e.class {
	case elementBlocks:
		item.About = fmt.Sprintf("block of %d %s", count, e.about)
	case sideSets:
		item.About = fmt.Sprintf("side set of %d", count)
	default:
		item.About, item.Kind, item.Group = fmt.Sprintf("node set of %d", count), dataset.KindParticles, "nodes"
	}
	return item
}

// file is what one file holds at any step.
type file struct {
	*nc.File
	nodes       int
	coordinates [3]dataset.Column
	times       []float64
	nodal       []result
	entities    []*entity
}

type fileKey struct{}

func openFile(path string) (*file, error) {
	stored, err := nc.Open(path)
	if err != nil {
		return nil, err
	}
	return recent.Once(&stored.Memo, fileKey{}, func() (*file, error) {
		f := &file{File: stored, nodes: stored.Length("num_nodes")}
		for _, read := range []func() error{f.findCoordinates, f.readTimes, f.findNodal, f.findEntities} {
			if err := read(); err != nil {
				return nil, err
			}
		}
		return f, nil
	})
}

// shaped returns a numeric variable that must exist and have that shape.
func (f *file) shaped(name string, shape ...int) (*nc.Variable, error) {
	v := f.Variable(name)
	if !v.IsNumeric() || !slices.Equal(v.Shape(), shape) {
		return nil, fmt.Errorf("the file is corrupt or incomplete: it lacks a variable %s of the shape %v", name, shape)
	}
	return v, nil
}

// integers reads a list that must exist and have that length.
func (f *file) integers(name string, length int) ([]int64, error) {
	v, err := f.shaped(name, length)
	if err != nil {
		return nil, err
	}
	return nc.Read[int64](v)
}

func (f *file) findCoordinates() error {
	axes := f.Length("num_dim")
	if axes > 3 {
		return fmt.Errorf("the file is corrupt: it claims %d dimensions of space", axes)
	}
	for a := 0; a < axes && f.nodes > 0; a++ {
		if all, err := f.shaped("coord", axes, f.nodes); err == nil {
			f.coordinates[a] = all.At(a)
		} else if one, err := f.shaped("coord"+"xyz"[a:a+1], f.nodes); err == nil {
			f.coordinates[a] = one.Column()
		} else {
			return err
		}
	}
	return nil
}

func (f *file) readTimes() error {
	v := f.Variable("time_whole")
	if !v.IsNumeric() || v.Count() == 0 {
		return nil
	}
	times, err := nc.Read[float64](v)
	if err != nil {
		return err
	}
	// A step's time is written before its values. Some writers note when those are complete.
	if written, ok := f.Number("last_written_time"); ok && len(times) > 1 {
		if n := len(times); times[n-1] > times[n-2] && float32(times[n-2]) == float32(written) {
			times = times[:n-1]
		}
	}
	const fill = 9.9e36
	if at := slices.IndexFunc(times, func(t float64) bool { return !(math.Abs(t) < fill) }); at >= 0 {
		return fmt.Errorf("the file is corrupt or incomplete: step %d has no time", at)
	}
	f.times = times
	return nil
}

// resultNames returns the names of a class's results, which there are none of before the first step.
func (f *file) resultNames(kind string) ([]string, error) {
	count := f.Length("num_" + kind + "_var")
	if len(f.times) == 0 {
		return nil, nil
	}
	if count > dataset.MaxArrays {
		return nil, fmt.Errorf("%d variables pass the limit of %d", count, dataset.MaxArrays)
	}
	return f.names("name_"+kind+"_var", count, func(i int) string { return fmt.Sprintf("%s_var_%d", kind, i+1) })
}

// names reads so many names, and makes up those that are empty or repeated.
func (f *file) names(variable string, count int, otherwise func(i int) string) ([]string, error) {
	stored, err := f.Variable(variable).Strings()
	names, seen := make([]string, count), map[string]bool{"": true}
	copy(names, stored)
	for i, name := range names {
		if seen[name] {
			names[i] = otherwise(i)
		}
		seen[names[i]] = true
	}
	return names, err
}

func (f *file) findNodal() error {
	names, err := f.resultNames("nod")
	for i := 0; i < len(names) && f.nodes > 0 && err == nil; i++ {
		r := result{name: names[i], row: i}
		if r.values, err = f.shaped("vals_nod_var", f.Length("time_step"), len(names), f.nodes); err != nil {
			name, shape := fmt.Sprint("vals_nod_var", i+1), []int{f.Length("time_step"), f.nodes}
			if v := f.Variable(name); v != nil && len(v.Dimensions) == 3 && v.Count() > 0 { // meshio keeps a vector in one variable
				shape = append(shape, min(v.Shape()[2], dataset.MaxComponents))
			}
			r.values, err = f.shaped(name, shape...)
			r.row = nc.All
		}
		f.nodal = append(f.nodal, r)
	}
	return err
}

func (f *file) findEntities() error {
	var ofElements []string
	for _, c := range []*class{elementBlocks, sideSets, nodeSets} {
		entities, err := f.entitiesOf(c)
		if err != nil {
			return err
		}
		for _, e := range entities {
			own := namesOf(e.variables)
			e.arrays = slices.Concat(namesOf(f.nodal), own)
			switch c {
			case elementBlocks:
				ofElements = append(ofElements, slices.DeleteFunc(own, func(name string) bool { return slices.Contains(ofElements, name) })...)
			case sideSets:
				e.arrays = append(e.arrays, slices.DeleteFunc(slices.Clone(ofElements), func(name string) bool { return slices.Contains(own, name) })...)
			}
			e.arrays = blocks.WithVectors(e.arrays)
		}
		f.entities = append(f.entities, entities...)
	}
	if len(f.entities) == 0 && f.nodes > 0 {
		return errors.New("it has nodes, but no block or set to draw")
	}
	return nil
}

func (f *file) entitiesOf(c *class) (entities []*entity, err error) {
	count := f.Length(c.count)
	if count == 0 {
		return nil, nil
	}
	ids, err := f.integers(c.prefix+"_prop1", count)
	if err != nil {
		return nil, err
	}
	names, err := f.names(c.prefix+"_names", count, func(i int) string { return fmt.Sprintf("%s_%d", c.unnamed, ids[i]) })
	results, resultErr := f.resultNames(c.results)
	if err = cmp.Or(err, resultErr); err != nil {
		return nil, err
	}
	var table []int32
	if v, absent := f.shaped(c.results+"_var_tab", count, len(results)); absent == nil {
		table, err = nc.Read[int32](v)
	}
	for i := 0; i < count && err == nil; i++ {
		e := &entity{class: c, name: c.folder + "/" + names[i], number: i + 1, id: int(ids[i]), count: f.Length(fmt.Sprint(c.size, i+1))}
		for k := 0; k < len(results) && e.count > 0 && err == nil; k++ {
			name := fmt.Sprint("vals_", c.results, "_var", k+1, c.prefix, e.number)
			if f.Variable(name) != nil && (table == nil || table[i*len(results)+k] != 0) {
				r := result{name: results[k], row: nc.All}
				r.values, err = f.shaped(name, f.Length("time_step"), e.count)
				e.variables = append(e.variables, r)
			}
		}
		if c == elementBlocks {
			e.about = strings.ToUpper(f.elementType(e))
		}
		entities = append(entities, e)
	}
	return entities, err
}

func (f *file) elementType(block *entity) string {
	if v := cmp.Or(f.Variable(fmt.Sprint("connect", block.number)), f.Variable(fmt.Sprint("facconn", block.number))); v != nil {
		return v.Text("elem_type")
	}
	return ""
}
