package openfoam

import (
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// region is one of a case's meshes at one time, with its fields.
type region struct {
	store      *store
	name, time string
	parts      []*mesh
	// points finds where each part's points are at this time.
	points []func() (dataset.Column, error)
	fields []*field
	// paths holds the names, within the store, of all that the region is read from. The first is that of the points.
	paths []string
}

func (s *store) openRegion(time string, in instance) (r *region, err error) {
	r = &region{store: s, name: in.Region, time: time, paths: s.meshPaths(in.Region, in.Faces)}
	if r.parts, err = s.openMesh(slices.Clone(r.paths)); err != nil {
		return nil, err
	}
	r.paths[0] = polyMesh(in.Points, in.Region, "points")
	moved := s.files(r.paths[0])
	for part, m := range r.parts {
		if r.points = append(r.points, m.points); in.Points != in.Faces {
			r.points[part] = moved.column(part, vector, m.size.Points, "points")
		}
	}
	if time == constant {
		return r, nil
	}
	folder := filepath.Join(time, in.Region)
	r.fields, err = s.fields(0, folder, s.names(folder))
	return r, err
}

// newData returns a mesh that has the region's arrays, and no piece yet.
func (r *region) newData() *dataset.Data {
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindMesh}}
	paths := slices.Clone(r.paths)
	for _, f := range r.fields {
		d.Arrays, paths = append(d.Arrays, f.Array), append(paths, f.path)
	}
	for _, path := range paths {
		d.Files = append(d.Files, r.store.paths(path)...)
	}
	return d
}

// pointsOf returns a part's points. The errors of its files name them, so the column names only the case.
func (r *region) pointsOf(part int) dataset.Column { return deferred(r.store.root, 3, r.points[part]) }

func (r *region) openCells() (*dataset.Data, error) {
	d := r.newData()
	for part, m := range r.parts {
		d.IsPlanar = d.IsPlanar || slices.ContainsFunc(m.patches, func(p patch) bool { return p.count > 0 && (p.kind == "empty" || p.kind == "wedge") })
		content := &dataset.Content{Points: r.pointsOf(part), OuterPoints: m.outer}
		content.Cells = func(from, to int) (dataset.Cells, error) { return m.readCells(from, to, nil) }
		for _, f := range r.fields {
			content.Columns = append(content.Columns, f.column(func() (dataset.Column, error) { return f.internal(part, m.size) }))
		}
		d.Sizes, d.Pieces = append(d.Sizes, m.size), append(d.Pieces, dataset.Piece{Load: dataset.Ready(content)})
	}
	return d, nil
}

func (r *region) openPatch(name string) (*dataset.Data, error) {
	return r.openSubsets(func(m *mesh) (*subset, error) {
		at := slices.IndexFunc(m.patches, func(p patch) bool { return p.name == name })
		if at < 0 || m.patches[at].count == 0 {
			return new(subset), nil
		}
		return recent.Once(&m.subsets, "patch "+name, func() (*subset, error) { return m.readPatch(m.patches[at]) })
	})
}

func (r *region) openZone(name string) (*dataset.Data, error) {
	return r.openSubsets(func(m *mesh) (*subset, error) {
		return recent.Once(&m.subsets, "zone "+name, func() (*subset, error) { return m.readZone(name) })
	})
}

// openSubsets returns a mesh with a piece for each part of which pick takes any.
func (r *region) openSubsets(pick func(*mesh) (*subset, error)) (*dataset.Data, error) {
	subsets := make([]*subset, len(r.parts))
	err := parallel.Each(len(r.parts), func(part int) (err error) {
		subsets[part], err = pick(r.parts[part])
		return err
	})
	if err != nil {
		return nil, err
	}
	d := r.newData()
	for part, s := range subsets {
		if len(s.cells) == 0 {
			continue
		}
		content := &dataset.Content{Points: picked(r.pointsOf(part), s.points), Cells: s.read}
		for _, f := range r.fields {
			content.Columns = append(content.Columns, f.column(func() (dataset.Column, error) { return f.onSubset(part, r.parts[part].size, s) }))
		}
		d.Sizes = append(d.Sizes, dataset.Size{Points: len(s.points), Cells: len(s.cells)})
		d.Pieces = append(d.Pieces, dataset.Piece{Load: dataset.Ready(content)})
	}
	return orEmpty(d), nil
}

// orEmpty gives a data set without pieces one that is empty.
func orEmpty(d *dataset.Data) *dataset.Data {
	if len(d.Pieces) > 0 {
		return d
	}
	content := &dataset.Content{Points: dataset.Memory([]float64{}, 3)}
	for _, a := range d.Arrays {
		content.Columns = append(content.Columns, dataset.Memory([]float64{}, a.Components))
	}
	d.Sizes, d.Pieces = []dataset.Size{{}}, []dataset.Piece{{Load: dataset.Ready(content)}}
	return d
}
