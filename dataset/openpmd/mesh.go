package openpmd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// mesh is some fields on one lattice.
type mesh struct {
	lattice
	fields []field
	// own has the lattice on which each component is stored.
	own map[*node]lattice
}

// meshItems returns one item for a record. If its components are staggered, that is their vector, interpolated to
// common points, and each component follows as it is stored.
func meshItems(r record) []item {
	own, err := map[*node]lattice{}, r.check()
	var all []lattice
	for _, c := range r.components {
		l, problem := latticeOf(r, c)
		own[c.node], all, err = l, append(all, l), cmp.Or(err, problem)
	}
	fields := r.fields()
	if err != nil {
		return []item{unsupported(r.name, dataset.KindVolume, namesOf(fields), err)}
	}
	newItem := func(l lattice, note string, fields ...field) item {
		return item{mesh: &mesh{l, fields, own}, Item: dataset.Item{
			Name: fields[0].name, Kind: dataset.KindVolume, About: l.String() + note, Arrays: namesOf(fields), Group: fmt.Sprintf("%#v", l),
		}}
	}
	if !slices.ContainsFunc(all, func(l lattice) bool { return l != all[0] }) {
		return []item{newItem(all[0], "", fields...)}
	}
	var items []item
	if l, ok := common(all); ok {
		items = append(items, newItem(l, ", interpolated from staggered components", fields[0]))
	}
	for i, f := range fields[1:] {
		items = append(items, newItem(all[i], "", f))
	}
	return items
}

// openMeshes joins meshes of one lattice.
func openMeshes(meshes []*mesh) (*dataset.Data, error) {
	m := mesh{lattice: meshes[0].lattice, own: map[*node]lattice{}}
	for _, other := range meshes {
		m.fields = append(m.fields, other.fields...)
		for n, l := range other.own {
			m.own[n] = l
		}
	}
	whole := dataset.Box{Max: m.dims}
	all, err := m.columns(whole)
	if err != nil {
		return nil, err
	}
	tiles := []dataset.Box{whole}
	if c := m.fields[0].parts[0]; c != nil && c.array != nil && c.array.tiles != nil && !m.hasModes && m.own[c.node] == m.lattice {
		if tiles, err = c.array.tiles(); err != nil {
			return nil, err
		}
	}
	grid, directions := m.grid()
	d := topology.Tiled(grid, arraysOf(m.fields, all), dataset.OnPoints, tiles, m.columns)
	return d, d.Orient(directions)
}

func (m mesh) columns(box dataset.Box) ([]dataset.Column, error) {
	return columnsOf(m.fields, box.Count(), func(c *component) (dataset.Column, error) { return m.interpolated(c, box, 0) })
}

// interpolated returns a component at a box of the mesh's points, from which its own may be apart along an axis or a later one.
func (m mesh) interpolated(c *component, box dataset.Box, axis int) (dataset.Column, error) {
	if axis == m.axes {
		return m.stored(c, box)
	}
	own := m.own[c.node]
	before, err := m.interpolated(c, box, axis+1)
	share := m.position[axis] - own.position[axis]
	if err != nil || share == 0 || own.dims[axis] == 1 {
		return before, err
	}
	var step [3]int
	step[axis] = 1
	after, err := m.interpolated(c, box.Shift(step), axis+1)
	return columns.Sum(1, columns.Scale(before, 1-share), columns.Scale(after, share)), err
}

// stored returns a box of a component's own samples. Of azimuthal modes it returns the sum where the azimuth is 0: the
// first plane is mode 0, and each further mode has a plane for its cosine and then one for its sine.
func (m mesh) stored(c *component, box dataset.Box) (dataset.Column, error) {
	var start, count []int
	for a := m.axes - 1; a >= 0; a-- {
		start, count = append(start, box.Min[a]), append(count, box.Dims()[a])
	}
	if !m.hasModes {
		return c.slab(start, count)
	}
	const mostPlanes = 1 << 10
	if c.shape[0] > mostPlanes {
		return dataset.Column{}, fmt.Errorf("%s passes the limit of %d planes of azimuthal modes", c.path, mostPlanes)
	}
	plane := func(i int) (dataset.Column, error) {
		return c.slab(append([]int{i}, start...), append([]int{1}, count...))
	}
	sum, err := plane(0)
	for i := 1; i < c.shape[0] && err == nil; i += 2 {
		var cosine dataset.Column
		cosine, err = plane(i)
		sum = columns.Sum(1, sum, cosine)
	}
	return sum, err
}
