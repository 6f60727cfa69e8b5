// Package vtkhdf reads VTK's format on HDF5: grids, meshes and polygonal data, in partitions, steps and blocks.
package vtkhdf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
)

// Format claims any HDF5 file with a group named VTKHDF.
var Format = &container.Format{Claims: claims, Steps: steps, Open: open}

var claims = h5.Marked(func(root *h5.Object) bool {
	return root.Has("VTKHDF")
})

func top(path string) (*h5.Object, error) {
	root, err := h5.Open(path)
	if err != nil {
		return nil, err
	}
	return root.Get("VTKHDF")
}

// typeOf knows that version 1.0 has no Type.
func typeOf(group *h5.Object) string {
	switch {
	case group.HasAttr("Type"):
		return group.Attr("Type").Text()
	case group.HasAttr("WholeExtent"):
		return "ImageData"
	case group.Has("Types"):
		return "UnstructuredGrid"
	}
	return ""
}

// blocks returns the groups that hold data, and their names if the file is a composite.
func blocks(path string) (groups []*h5.Object, names []string, err error) {
	const newest = 2
	group, err := top(path)
	if err != nil {
		return nil, nil, err
	}
	if major, _ := group.Attr("Version").Int(); major > newest {
		return nil, nil, fmt.Errorf("version %d of VTKHDF is not supported; oriel reads versions 1 and %d", major, newest)
	}
	if t := typeOf(group); t != "MultiBlockDataSet" && t != "PartitionedDataSetCollection" {
		return []*h5.Object{group}, nil, nil
	}
	children, err := group.Children()
	if err != nil {
		return nil, nil, err
	}
	named, err := assemblyNames(group)
	for _, child := range children {
		if err = cmp.Or(err, child.Err()); child.Kind == h5.Group && child.Name() != "Assembly" && typeOf(child) != "" {
			groups, names = append(groups, child), append(names, cmp.Or(named[child.Identity()], child.Name()))
		}
	}
	if len(groups) == 0 {
		return nil, nil, cmp.Or(err, errors.New("all its blocks are empty"))
	}
	return groups, names, err
}

// assemblyNames returns the first path in the tree of blocks that leads to each.
func assemblyNames(group *h5.Object) (map[h5.Identity]string, error) {
	names := map[h5.Identity]string{}
	assembly, err := group.Find("Assembly")
	if assembly == nil {
		return nil, err
	}
	return names, assembly.Walk(func(o *h5.Object) error {
		if _, known := names[o.Identity()]; !known {
			names[o.Identity()] = strings.TrimPrefix(o.Path, assembly.Path+"/")
		}
		if o.Kind == h5.Group && typeOf(o) != "" {
			return h5.ErrSkip
		}
		return o.Err()
	})
}

func steps(path string, _ dataset.Choice) ([]container.Step, error) {
	groups, _, err := blocks(path)
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		if all, err := stepsOf(group); err != nil || all != nil {
			return all, err
		}
	}
	var only container.Step
	if o, err := groups[0].Get("FieldData/TimeValue"); err == nil && o.Type != "" && o.Count() == 1 {
		v, err := o.Value()
		only.Time, only.HasTime = v.Number()
		return []container.Step{only}, err
	}
	if fields, err := groups[0].Get("FieldData"); err == nil {
		only.Time, only.HasTime = fields.Attr("TimeValue").Number()
	}
	return []container.Step{only}, nil
}

// stepsOf lists the steps of a group of any type, named by their numbers. It returns nil if the group has none.
func stepsOf(group *h5.Object) (all []container.Step, err error) {
	tables, err := group.Find("Steps")
	if tables == nil {
		return nil, err
	}
	times, err := h5.ReadAt[float64](tables, "Values")
	count, counted := tables.Attr("NSteps").Int()
	switch {
	case errors.Is(err, h5.ErrNotFound) && counted && count <= 1<<20:
	case err != nil:
		return nil, err
	case !counted || count > len(times): // a writer may be between the two
		count = len(times)
	}
	for i := range count {
		if all = append(all, container.Step{Name: strconv.Itoa(i)}); times != nil {
			all[i].Time, all[i].HasTime = times[i], true
		}
	}
	return all, nil
}

func open(path, step string, choice dataset.Choice) (*dataset.Data, error) {
	groups, names, err := blocks(path)
	if err != nil {
		return nil, err
	}
	index, _ := strconv.Atoi(step) // a sole step has no number
	parts, items := make([]*dataset.Data, len(groups)), make([]dataset.Item, len(names))
	for i, group := range groups {
		if parts[i], err = openBlock(group, index); err != nil || names == nil {
			return parts[i], err
		}
		items[i] = combine.Item(parts[i], names[i], "blocks")
	}
	return combine.Choose(parts, items, choice)
}

// block is a group at one step. Its methods go on after an error, and keep the first.
type block struct {
	*h5.Object
	// tables is the group that says where each step starts, unless there is only one step.
	tables *h5.Object
	step   int
	files  []string
	err    error
}

func openBlock(group *h5.Object, step int) (d *dataset.Data, err error) {
	b := &block{Object: group, step: step}
	if b.tables, err = group.Find("Steps"); err != nil {
		return nil, err
	}
	if b.tables != nil && slices.Equal(b.tables.Attr("NSteps").Numbers, []float64{0}) {
		b.tables = nil
	}
	switch t := typeOf(group); t {
	case "ImageData", "RectilinearGrid", "StructuredGrid":
		d = b.grid(t)
	case "UnstructuredGrid", "PolyData":
		d = b.mesh(t == "PolyData")
	case "OverlappingAMR":
		d = b.adaptive()
	case "":
		return nil, fmt.Errorf("%s has no Type, so it is not whole VTKHDF", group.Path)
	default:
		return nil, fmt.Errorf("%s has the type %.60q, which is not supported there; save it as an unstructured grid from ParaView", group.Path, t)
	}
	if b.err != nil {
		return nil, b.err
	}
	slices.Sort(b.files)
	d.Files = slices.Compact(b.files)
	return d, nil
}

func (b *block) fail(format string, args ...any) { b.keep(fmt.Errorf(format, args...)) }

func (b *block) keep(err error) { b.err = cmp.Or(b.err, err) }

// get returns a data set, or nil after an error.
func (b *block) get(name string) *h5.Object {
	o, err := b.Get(name)
	if b.keep(err); err == nil {
		b.files = append(b.files, o.Files()[1:]...)
	}
	return o
}

// rows returns some entries of a data set, which must be tuples of so many components.
func (b *block) rows(name string, from, count, components int) (column dataset.Column) {
	if count == 0 {
		return dataset.Memory([]int64{}, components)
	}
	o := b.get(name)
	if o == nil {
		return column
	}
	column, err := o.Rows(from, count)
	if b.keep(err); err == nil && column.Components != components {
		b.fail("%s has %d components, not %d", o.Path, column.Components, components)
	}
	return column
}

// counts reads some sizes or offsets.
func (b *block) counts(column dataset.Column, rows, limit int) []int {
	if b.err != nil {
		return nil
	}
	stored, err := dataset.ReadColumn[int64](column, rows)
	b.keep(err)
	counts := make([]int, len(stored))
	for i, n := range stored {
		if counts[i] = int(n); n < 0 || n > int64(limit) {
			b.fail("the file is corrupt, or a partition passes the limit of %d points or cells: it has a size or offset of %d", dataset.MaxPiece, n)
		}
	}
	return counts
}

// start returns a column of this step's row in a table of offsets. Without the table, it returns the fallback.
func (b *block) start(table string, column, fallback int) int {
	if b.tables == nil {
		return fallback
	}
	o, err := b.tables.Find(table)
	if b.keep(err); o == nil || o.Count() == 0 {
		return fallback
	}
	row, err := o.Rows(b.step, 1)
	b.keep(err)
	if starts := b.counts(row, 1, dataset.MaxSamples); b.err == nil {
		return starts[min(column, len(starts)-1)]
	}
	return 0
}

// array is a data set in PointData or CellData.
type array struct {
	*h5.Object
	on dataset.Association
}

// offsets names the table of where the array starts at each step.
func (a array) offsets() string { return dataGroups[a.on] + "Offsets/" + a.Name() }

func (a array) describe(components int) dataset.Array {
	return dataset.Array{Name: a.Name(), Association: a.on, Type: a.Type, Components: components, Units: a.Units()}
}

var dataGroups = map[dataset.Association]string{dataset.OnPoints: "PointData", dataset.OnCells: "CellData"}

// arrays lists the arrays of numbers, with the active scalars first.
func (b *block) arrays() (all []array) {
	for _, on := range []dataset.Association{dataset.OnPoints, dataset.OnCells} {
		group, err := b.Find(dataGroups[on])
		if b.keep(err); group == nil {
			continue
		}
		children, err := group.Children()
		b.keep(err)
		first := len(all)
		for _, o := range children {
			if b.keep(o.Err()); o.Type == "" || len(o.Shape) == 0 {
				continue
			}
			at := len(all)
			if group.Attr("Scalars").Text() == o.Name() || strings.EqualFold(o.Attr("Attribute").Text(), "Scalars") {
				at = first
			}
			all, b.files = slices.Insert(all, at, array{o, on}), append(b.files, o.Files()[1:]...)
		}
	}
	if len(all) > dataset.MaxArrays {
		b.fail("it passes the limit of %d arrays", dataset.MaxArrays)
	}
	return all
}
