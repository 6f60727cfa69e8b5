package cgns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// zone is one grid at one step.
type zone struct {
	*node
	base         *base
	isStructured bool
	// rank is the number of indices, and points and cells count along each. An unstructured zone has one.
	rank          int
	points, cells [3]int

	grid      *node
	solutions []solution
}

// solution is the fields of one location.
type solution struct {
	*node
	location string
	fields   []*node
	names    []string
}

func (w *walk) zone(b *base, n *node, step int) *zone {
	z := &zone{node: n, base: b, isStructured: w.text(w.need(n, "ZoneType")) == "Structured", rank: 1, points: [3]int{1, 1, 1}, cells: [3]int{1, 1, 1}}
	if z.isStructured {
		z.rank = b.dimension
	}
	sizes := w.integers(n, 2*z.rank)
	copy(z.points[:], sizes[:z.rank])
	copy(z.cells[:], sizes[z.rank:])
	if err := dataset.CheckDims(z.points); err != nil {
		w.fail("the zone %s is corrupt: %w", n.path, err)
	}
	if z.isStructured {
		z.cells = dataset.Box{Max: z.points}.Cells().Max
	}
	named, current := w.pointers(n, step)
	z.grid = cmp.Or(w.child(n, "GridCoordinates"), w.first(n, "GridCoordinates_t"))
	for _, grid := range w.all(n, "GridCoordinates_t") {
		if current[grid.name] {
			z.grid = grid
		}
	}
	if z.grid == nil {
		w.need(n, "GridCoordinates")
	}
	for name := range current {
		w.need(n, name)
	}
	w.findSolutions(z, step, named, current)
	return z
}

// pointers returns the names of the grids and solutions that belong to some step, and of those that belong to one.
func (w *walk) pointers(zone *node, step int) (named, current map[string]bool) {
	named, current = map[string]bool{}, map[string]bool{}
	for _, list := range w.children(w.first(zone, "ZoneIterativeData_t")) {
		if !strings.HasSuffix(list.name, "Pointers") || !strings.HasPrefix(list.name, "FlowSolution") && list.name != "GridCoordinatesPointers" {
			continue
		}
		names, _ := recent.Once(&list.memo, textsKey{}, func() ([]string, error) { return w.texts(list), w.err }) // the walk has the error
		for i, name := range names {
			if name != "" && name != "Null" {
				if named[name] = true; i == step {
					current[name] = true
				}
			}
		}
	}
	return named, current
}

type textsKey struct{}

// findSolutions takes those that the step points to. Of the others, a location that has one for each step gives the
// step's, and any other gives all.
func (w *walk) findSolutions(z *zone, step int, named, current map[string]bool) {
	byLocation := map[string][]*node{}
	for _, n := range w.all(z.node, "FlowSolution_t") {
		if current[n.name] || !named[n.name] {
			location := w.location(n)
			byLocation[location] = append(byLocation[location], n)
		}
	}
	for _, location := range []string{atVertices, atCentres} {
		nodes, taken := byLocation[location], map[string]bool{}
		if len(nodes) == len(z.base.times) && len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n *node) bool { return named[n.name] }) {
			slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Or(len(a.name)-len(b.name), strings.Compare(a.name, b.name)) })
			nodes = nodes[step : step+1]
		}
		for _, n := range slices.Concat(only(nodes, current, true), only(nodes, current, false)) {
			if w.child(n, "PointList") != nil || w.child(n, "PointRange") != nil { // it covers only a part of the zone
				continue
			}
			s := solution{node: n, location: location, fields: w.all(n, "DataArray_t")}
			for _, field := range s.fields {
				name := field.name
				if taken[name] {
					name = n.name + "/" + name
				}
				s.names, taken[name] = append(s.names, name), true
			}
			z.solutions = append(z.solutions, s)
		}
	}
}

func only(nodes []*node, set map[string]bool, within bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return set[n.name] != within })
}

// part describes the zone or one of its boundaries.
func (z *zone) part(name, about string, count int, build func(*walk) *dataset.Data) part {
	p := part{base: z.base, count: count, build: build}
	p.item = dataset.Item{Name: z.base.prefix + name, Kind: dataset.KindMesh, About: about, Group: z.base.name, Extra: !strings.HasPrefix(name, "zones/")}
	nodes := []*node{z.grid}
	for _, s := range z.solutions {
		p.item.Arrays, nodes = append(p.item.Arrays, blocks.WithVectors(s.names)...), append(nodes, s.node)
	}
	for _, n := range nodes {
		if group, ok := n.store.(inHDF5); ok {
			p.files = append(p.files, group.Files()...)
		}
	}
	return p
}

// core returns an array of a grid or a solution without its rind, which is the layers of ghosts around it.
func (w *walk) core(z *zone, parent, n *node, size [3]int) dataset.Column {
	a, stored, box := w.array(n), size, dataset.Box{Max: size}
	if rind := w.first(parent, "Rind_t"); rind != nil {
		for side, layers := range w.integers(rind, 2*z.rank) {
			if stored[side/2] += max(0, layers); side%2 == 0 {
				box.Min[side/2], box.Max[side/2] = max(0, layers), size[side/2]+max(0, layers)
			}
		}
	}
	if a.count() == 0 || !slices.Equal(a.dims, stored[:z.rank]) && (len(a.dims) != 1 || a.count() != dataset.Box{Max: stored}.Count()) {
		w.fail("%s has the size %v, but its zone and its rind need %v real numbers", n.path, a.dims, stored[:z.rank])
	}
	if w.err != nil {
		return dataset.Column{}
	}
	return columns.Crop(a.Column, stored, box)
}

// mesh returns the zone's nodes with their fields, and the fields of its cells.
func (w *walk) mesh(z *zone) (m *blocks.Mesh, onCells []blocks.Variable) {
	m = &blocks.Mesh{Nodes: dataset.Box{Max: z.points}.Count()}
	if w.child(z.grid, "CoordinateX") == nil {
		w.fail("%s has no CoordinateX; only Cartesian coordinates are supported", z.grid.path)
	}
	for a, name := range []string{"CoordinateX", "CoordinateY", "CoordinateZ"} {
		if a < z.base.dimension || w.child(z.grid, name) != nil {
			m.Coordinates[a] = w.core(z, z.grid, w.need(z.grid, name), z.points)
		}
	}
	for _, s := range z.solutions {
		list, size := &m.Variables, z.points
		if s.location == atCentres {
			list, size = &onCells, z.cells
		}
		for i, field := range s.fields {
			*list = append(*list, blocks.Variable{Name: s.names[i], Units: z.base.unitsOf(field.name), Column: w.core(z, s.node, field, size)})
		}
	}
	return m, onCells
}

func (w *walk) data(m *blocks.Mesh) (d *dataset.Data) {
	if w.err == nil {
		d, w.err = m.Data()
	}
	return d
}
