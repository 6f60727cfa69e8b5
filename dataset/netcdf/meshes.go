package netcdf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// mesh is polygons that list their corners, as MPAS, FVCOM and UGRID store them.
type mesh struct {
	name         string
	nodes, faces nc.Dimension
	// places has x, y and perhaps z along the nodes.
	places []*nc.Variable
	// corners has a row or a column for each face, which fill values end unless counts gives its length.
	corners, counts *nc.Variable
	firstIndex      float64
	// widest is the most that a face may span along x and y, if the mesh is periodic.
	widest [2]float64
}

// meshGrids claims the variables that lie on meshes.
func (s *survey) meshGrids() (grids []*grid, err error) {
	for _, v := range s.Variables {
		var m *mesh
		if dimension, _ := v.Number("topology_dimension"); v.Text("cf_role") == "mesh_topology" && dimension == 2 {
			m, err = s.ugrid(v)
		} else if v.Name == "verticesOnCell" {
			m = s.mpas(v)
		} else if v.Name == "nv" && s.Length("nele") > 0 && s.Length("node") > 0 {
			m = s.fvcom(v)
		}
		if m != nil {
			err = m.check()
		}
		if err != nil {
			return nil, err
		}
		if m != nil {
			grids = append(grids, s.gridsOn(m)...)
		}
	}
	if len(grids) == 0 && s.Text("Conventions") == "MPAS" {
		return nil, errors.New("this MPAS file lacks its mesh; add the mesh to the output stream, or append it with 'ncks -A'")
	}
	return grids, nil
}

func (s *survey) mpas(corners *nc.Variable) *mesh {
	m := &mesh{
		name: "cells", corners: corners, counts: s.Variable("nEdgesOnCell"), firstIndex: 1,
		nodes: s.Dimension("nVertices"), faces: s.Dimension("nCells"),
	}
	for a, axis := range []string{"x", "y", "z"} {
		m.places = append(m.places, s.Variable(axis+"Vertex"))
		if period, _ := s.Number(axis + "_period"); a < 2 && strings.EqualFold(s.Text("is_periodic"), "yes") {
			m.widest[a] = period / 2
		}
	}
	for _, v := range s.Variables { // the places of cells and edges, and their numbers
		for _, prefix := range []string{"lat", "lon", "x", "y", "z", "indexTo", "nEdgesOn"} {
			rest, ok := strings.CutPrefix(strings.TrimSuffix(v.Name, "ID"), prefix)
			s.coordinates[v] = s.coordinates[v] || ok && (rest == "Cell" || rest == "Vertex")
		}
		s.claimed[v] = s.claimed[v] || slices.ContainsFunc(v.Dimensions, func(d nc.Dimension) bool {
			return slices.Contains([]string{"nEdges", "maxEdges", "maxEdges2", "vertexDegree"}, d.Name)
		})
	}
	return m
}

func (s *survey) fvcom(corners *nc.Variable) *mesh {
	m := &mesh{name: "cells", corners: corners, firstIndex: 1, places: []*nc.Variable{s.Variable("x"), s.Variable("y")}}
	if !strings.EqualFold(s.Text("CoordinateSystem"), "Cartesian") && s.Variable("lon") != nil {
		m.places, m.widest[alongX] = []*nc.Variable{s.Variable("lon"), s.Variable("lat")}, 180
	}
	m.nodes, m.faces = s.Dimension("node"), s.Dimension("nele")
	for _, name := range []string{"x", "y", "lon", "lat", "xc", "yc", "lonc", "latc"} {
		s.coordinates[s.Variable(name)] = true
	}
	s.claimed[corners] = true
	return m
}

func (s *survey) ugrid(topology *nc.Variable) (*mesh, error) {
	corners, places := s.named(topology, "face_node_connectivity"), s.named(topology, "node_coordinates")
	if len(corners) != 1 || len(places) < 2 || len(corners[0].Dimensions) != 2 || len(places[0].Dimensions) != 1 {
		return nil, fmt.Errorf("the file lacks the face_node_connectivity or the node_coordinates of its mesh %q", topology.Name)
	}
	m := &mesh{name: topology.Name, corners: corners[0], places: places[:2], nodes: places[0].Dimensions[0], faces: corners[0].Dimensions[0]}
	if second := m.corners.Dimensions[1]; path.Base(second.Name) == topology.Text("face_dimension") || second.Length > 16 && m.faces.Length <= 4 {
		m.faces = second
	}
	if s.axes[places[0]] == alongY {
		slices.Reverse(m.places)
	}
	if m.firstIndex, _ = m.corners.Number("start_index"); isAngle(m.places[0]) {
		m.widest[alongX] = 180
	}
	for _, v := range slices.Concat(places, s.named(topology, "face_coordinates")) {
		s.coordinates[v] = true
	}
	for attribute := range topology.Attributes {
		for _, v := range s.named(topology, attribute) {
			s.claimed[v] = s.claimed[v] || strings.HasSuffix(attribute, "_connectivity")
		}
	}
	return m, nil
}

func (m *mesh) check() error {
	const mostCorners = 256
	lies := func(v *nc.Variable, along nc.Dimension) bool {
		return v.IsNumeric() && slices.Equal(v.Dimensions, []nc.Dimension{along})
	}
	ok := m.corners.IsNumeric() && len(m.corners.Dimensions) == 2 && slices.Contains(m.corners.Dimensions, m.faces) &&
		m.corners.Count() > 0 && m.corners.Count()/m.faces.Length <= mostCorners && (m.counts == nil || lies(m.counts, m.faces))
	if !ok || slices.ContainsFunc(m.places, func(v *nc.Variable) bool { return !lies(v, m.nodes) }) {
		return fmt.Errorf("the corners of the mesh %q, or their places, are missing or have the wrong dimensions", m.name)
	}
	return checkPiece(max(m.nodes.Length, m.faces.Length))
}

func checkPiece(count int) error {
	if count > dataset.MaxPiece {
		return fmt.Errorf("%d points or cells pass the limit of %d", count, dataset.MaxPiece)
	}
	return nil
}

// gridsOn returns a mesh with its variables, and one for each level of those that have levels.
func (s *survey) gridsOn(m *mesh) (grids []*grid) {
	isOwn := func(d nc.Dimension) bool { return d == m.nodes || d == m.faces }
	families, _ := s.families(func(v *nc.Variable) (sh shape, ok bool) {
		var dims []nc.Dimension
		sh.time, dims = s.split(v)
		sh.others = slices.DeleteFunc(slices.Clone(dims), isOwn)
		return sh, len(sh.others) == len(dims)-1
	})
	for _, f := range families {
		g := grid{name: m.name, about: fmt.Sprintf("mesh of %d polygons", m.faces.Length), kind: dataset.KindMesh, time: f.time, build: m.build}
		for _, v := range f.variables {
			field := s.fieldOf(v, []nc.Dimension{m.nodes, m.faces}, nc.Dimension{})
			if slices.Contains(v.Dimensions, m.faces) {
				field.on = dataset.OnCells
			}
			g.fields, s.claimed[v] = append(g.fields, field), true
		}
		grids = append(grids, slicesOf(g, f.others)...)
	}
	return grids
}

func (m *mesh) build(v view) (*dataset.Data, error) {
	var xyz [3]dataset.Column
	var units [3]string
	for a, place := range m.places {
		xyz[a], units[a] = v.values(place, m.nodes), place.Text("units")
	}
	arrays, values := v.arrays()
	content := &dataset.Content{Columns: values, Points: columns.Vector(m.nodes.Length, xyz[:]...), Cells: m.cells}
	if m.widest != [2]float64{} {
		content.Cells = withoutTears(m.cells, content.Points, [2]float64{cmp.Or(m.widest[0], math.Inf(1)), cmp.Or(m.widest[1], math.Inf(1))})
	}
	d := dataset.NewPointSet(dataset.Size{Points: m.nodes.Length, Cells: m.faces.Length}, arrays, content)
	d.LengthUnits = units
	return d, nil
}

func (m *mesh) cells(from, to int) (cells dataset.Cells, err error) {
	width, stored := m.corners.Count()/m.faces.Length, unpack(m.corners, m.corners.Column())
	if m.corners.Dimensions[0] != m.faces {
		stored = columns.Strided(stored, [3]int{width, m.faces.Length, 1}, [3]int{m.faces.Length, 1, 0})
	}
	rows, counts := make([]float64, (to-from)*width), slices.Repeat([]int32{int32(width)}, to-from)
	if err = dataset.ReadTuples(stored, from*width, rows); err == nil && m.counts != nil {
		err = dataset.ReadTuples(m.counts.Column(), from, counts)
	}
	if err != nil {
		return cells, err
	}
	for i, count := range counts {
		start := len(cells.Connectivity)
		for _, corner := range rows[i*width:][:max(0, min(int(count), width))] {
			if !(corner >= m.firstIndex) {
				break
			}
			if corner -= m.firstIndex; corner >= float64(m.nodes.Length) {
				return cells, fmt.Errorf("cell %d uses point %.0f, but there are %d points", from+i, corner, m.nodes.Length)
			}
			cells.Connectivity = append(cells.Connectivity, int32(corner))
		}
		cells.End(polygonOf(len(cells.Connectivity) - start))
	}
	return cells, nil
}

func polygonOf(corners int) dataset.CellType {
	switch corners {
	case 3:
		return dataset.Triangle
	case 4:
		return dataset.Quad
	}
	return dataset.Polygon
}
