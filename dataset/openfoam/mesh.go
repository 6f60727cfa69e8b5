package openfoam

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// mesh is one processor's part of a polyMesh. Its functions read when first called, and remember.
type mesh struct {
	size    dataset.Size
	patches []patch
	points  func() (dataset.Column, error)
	// zones returns the entries of cellZones.
	zones    func() ([]*entry, error)
	topology func() (*topology, error)
	index    func() (*faceIndex, error)
	outer    func() ([]int32, error)
	// subsets remembers the patches and zones that have been asked for.
	subsets recent.Memo
}

// topology says where the faces lie, and the cells on either side of them.
type topology struct {
	faces            faceList
	owner, neighbour *list
}

// meshFiles opens the files of a polyMesh.
type meshFiles struct {
	points, faces, owner, neighbour, boundary partFiles
	// These are nil if the mesh lacks them. The addressing lists the cells of a part by their numbers in the whole.
	zones, addressing partFiles
}

// meshes serves the time steps that share a mesh.
var meshes = recent.Cache[string, []*mesh]{Least: 16}

// meshPaths returns the names, within a store, of the files of a region's mesh whose faces lie in a time's folder.
func (s *store) meshPaths(region, time string) (paths []string) {
	for _, name := range []string{"points", "faces", "owner", "neighbour", "boundary", "cellZones"} {
		path := polyMesh(time, region, name)
		if (name == "boundary" || name == "cellZones") && !s.has(path) {
			path = polyMesh(constant, region, name)
		}
		paths = append(paths, path)
	}
	return paths
}

func polyMesh(time, region, name string) string { return filepath.Join(time, region, "polyMesh", name) }

// openMesh returns the parts of the mesh that has those files.
func (s *store) openMesh(paths []string) ([]*mesh, error) {
	key := strconv.Itoa(s.parts)
	for _, name := range paths {
		_, path, _ := s.locate(0, name)
		if info, err := os.Stat(path); err == nil {
			key += fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return meshes.Get(key, 0, func() ([]*mesh, error) {
		files := meshFiles{points: s.files(paths[0]), faces: s.files(paths[1]), owner: s.files(paths[2]), neighbour: s.files(paths[3]), boundary: s.files(paths[4])}
		if path := filepath.Join(filepath.Dir(paths[1]), "cellProcAddressing"); s.has(path) {
			files.addressing = s.files(path)
		}
		if s.has(paths[5]) {
			files.zones = s.files(paths[5])
		}
		parts := make([]*mesh, s.parts)
		return parts, parallel.Each(s.parts, func(part int) (err error) {
			if parts[part], err = files.open(part); err != nil {
				return err
			}
			for _, p := range parts[part].patches {
				if p.neighbour >= s.parts && s.layouts[0][0].path != s.root {
					return s.missingProcessor(p.neighbour)
				}
			}
			return nil
		})
	})
}

func (files meshFiles) open(part int) (m *mesh, err error) {
	m = &mesh{topology: sync.OnceValues(func() (*topology, error) { return files.readTopology(part) })}
	m.index = sync.OnceValues(func() (*faceIndex, error) {
		t, err := m.topology()
		if err != nil {
			return nil, err
		}
		return t.indexFaces(m.size.Cells)
	})
	m.outer = sync.OnceValues(m.readOuterPoints)
	m.zones = sync.OnceValues(func() ([]*entry, error) {
		if files.zones == nil {
			return nil, nil
		}
		return with(files.zones, part, (*file).namedDictionaries)
	})
	if m.size.Points, err = files.points.length(part, vector); err != nil {
		return nil, err
	}
	m.points = files.points.column(part, vector, m.size.Points, "points")
	if m.patches, err = with(files.boundary, part, readPatches); err != nil {
		return nil, err
	}
	// Counting means reading, and every executor needs the size of every part.
	switch m.size.Cells, err = with(files.owner, part, notedCells); {
	case err != nil || m.size.Cells >= 0:
	case files.addressing != nil:
		m.size.Cells, err = files.addressing.length(part, label)
	default:
		m.size.Cells, err = m.countCells()
	}
	return m, err
}

var noteOfCells = regexp.MustCompile(`nCells:\s*(\d{1,10})`)

// notedCells returns the number of cells that the header of the owners gives, or -1.
func notedCells(f *file) (int, error) {
	faces, err := f.length(label)
	noted := noteOfCells.FindStringSubmatch(f.note)
	if err != nil || noted == nil {
		return -1, err
	}
	cells, _ := strconv.Atoi(noted[1]) // the pattern admits only a number
	if cells > faces {
		return 0, fmt.Errorf("the file is corrupt: its note claims %d cells for %d faces", cells, faces)
	}
	return cells, nil
}

func (m *mesh) countCells() (int, error) {
	t, err := m.topology()
	if err != nil {
		return 0, err
	}
	last := int32(-1)
	for side, cells := range []*list{t.owner, t.neighbour} {
		if err := dataset.EachChunk(cells.column, cells.count, func(some []int32) { last = max(last, slices.Max(some)) }); err != nil {
			return 0, err
		}
		if int(last) >= t.owner.count {
			return 0, t.noSuchCell(side, last, t.owner.count)
		}
	}
	return int(last) + 1, nil
}

func (files meshFiles) readTopology(part int) (*topology, error) {
	t := new(topology)
	err := parallel.Each(3, func(i int) (err error) {
		switch i {
		case 0:
			t.faces, err = with(files.faces, part, readFaceList)
		case 1:
			t.owner, err = files.owner.list(part, label)
		case 2:
			t.neighbour, err = files.neighbour.list(part, label)
		}
		return err
	})
	// foam-extend may keep faces that no cell uses after the others.
	if err == nil && (t.faces.count < t.owner.count || t.neighbour.count > t.owner.count) {
		err = t.owner.errorf("the mesh's files do not belong together: there are %d faces, %d owners and %d neighbours", t.faces.count, t.owner.count, t.neighbour.count)
	}
	return t, err
}

func (t *topology) noSuchCell(side int, cell int32, cells int) error {
	return []*list{t.owner, t.neighbour}[side].errorf("the file is corrupt: a face belongs to cell %d, but the cells are 0 to %d", cell, cells-1)
}

func (t *topology) tooManyFaces(from, to int) error {
	return t.owner.errorf("the mesh is corrupt: the cells from %d to %d have far too many faces", from, to)
}

// readOuterPoints returns, in order, the points of the faces that have a cell on only one side.
func (m *mesh) readOuterPoints() ([]int32, error) {
	t, err := m.topology()
	if err != nil {
		return nil, err
	}
	inner := t.neighbour.count
	for _, p := range m.patches {
		if p.count > 0 {
			inner = min(inner, p.first) // old versions list a neighbour for every face
		}
	}
	faces, err := t.faces.readAll(inner, t.owner.count)
	if err != nil {
		return nil, err
	}
	slices.Sort(faces.points)
	return slices.Clone(slices.Compact(faces.points)), nil
}

// readCells returns the cells [from, to), or those of them that are listed unless only is nil. The list is in order.
func (m *mesh) readCells(from, to int, only []int32) (cells dataset.Cells, err error) {
	const usualCorners = 8
	count := cmp.Or(len(only), to-from)
	cells = dataset.NewCells(count, usualCorners*count)
	err = m.eachRun(from, to, func(faces *cellFaces, from, to int) error {
		var shapes recognizer
		for cell := from; cell < to; cell++ {
			if only != nil {
				if int(only[0]) >= to {
					break
				}
				cell, only = int(only[0]), only[1:]
			}
			uses := faces.of(cell)
			if len(uses) == 0 {
				t, _ := m.topology() // it has been read
				return t.owner.errorf("the mesh is corrupt: cell %d has no faces", cell)
			}
			shapes.appendCell(&cells, faces, uses)
		}
		return nil
	})
	return cells, err
}
