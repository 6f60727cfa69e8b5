package openfoam

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// patch is a run of boundary faces.
type patch struct {
	name, kind   string
	groups       []string
	first, count int
	// neighbour is the processor beyond a patch that decomposition made, and -1 for the others.
	neighbour int
}

func readPatches(f *file) (patches []patch, err error) {
	entries, err := f.namedDictionaries()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		p := patch{name: e.key.text, kind: e.dict.word("type"), neighbour: -1}
		if p.first, err = text.Count("startFace of "+p.name, e.dict.word("startFace"), dataset.MaxPiece); err != nil {
			return nil, err
		}
		if p.count, err = text.Count("nFaces of "+p.name, e.dict.word("nFaces"), dataset.MaxPiece); err != nil {
			return nil, err
		}
		if strings.HasPrefix(p.kind, "processor") {
			p.neighbour, _ = strconv.Atoi(e.dict.word("neighbProcNo")) // it serves only to notice a missing folder
		}
		groups, _ := e.dict.value("inGroups")
		for _, t := range groups {
			p.groups = append(p.groups, t.text)
		}
		// A wall is in the group of that name without saying so.
		p.groups = append(p.groups, p.kind)
		patches = append(patches, p)
	}
	return patches, nil
}

// subset is a patch or a zone of one part, as a mesh of its own.
type subset struct {
	// points and cells hold the numbers that its own have in the part. A face has that of the cell behind it.
	points, cells []int32
	read          func(from, to int) (dataset.Cells, error)
	// patch is nil for a zone.
	patch *patch
}

// numbering gives new numbers to the points that some cells use.
type numbering []int32

func (n numbering) mark(points []int32) error {
	for _, point := range points {
		if int(point) >= len(n) {
			return fmt.Errorf("the mesh is corrupt: a face uses point %d, but there are %d points", point, len(n))
		}
		n[point] = 1
	}
	return nil
}

// assign numbers the marked points in order, and returns them.
func (n numbering) assign() (used []int32) {
	for point, marked := range n {
		if marked != 0 {
			n[point], used = int32(len(used)), append(used, int32(point))
		}
	}
	return used
}

func (n numbering) apply(points []int32) {
	for i, point := range points {
		points[i] = n[min(int(point), len(n)-1)] // a file may change after it was checked
	}
}

// newNumbering checks first that the file does hold as many points as it claims.
func (m *mesh) newNumbering() (numbering, error) {
	if _, err := m.points(); err != nil {
		return nil, err
	}
	return make(numbering, m.size.Points), nil
}

// readPatch holds the faces of a patch in memory, since they are few beside the cells.
func (m *mesh) readPatch(p patch) (*subset, error) {
	t, err := m.topology()
	if err != nil {
		return nil, err
	}
	if p.first+p.count > t.owner.count {
		return nil, t.owner.errorf("the patch %q ends at face %d, but there are %d faces", p.name, p.first+p.count, t.owner.count)
	}
	s := &subset{cells: make([]int32, p.count), patch: &p}
	if err := t.owner.readLabels(p.first, 0, s.cells); err != nil {
		return nil, err
	}
	if last := slices.Max(s.cells); int(last) >= m.size.Cells {
		return nil, t.noSuchCell(0, last, m.size.Cells)
	}
	faces, err := t.faces.readAll(p.first, p.first+p.count)
	if err != nil {
		return nil, err
	}
	numbers, err := m.newNumbering()
	if err == nil {
		err = numbers.mark(faces.points)
	}
	if err != nil {
		return nil, err
	}
	s.points = numbers.assign()
	numbers.apply(faces.points)
	s.read = func(from, to int) (cells dataset.Cells, _ error) {
		for i := from; i < to; i++ {
			cells.Append(dataset.PolygonOf(len(faces.face(i))), faces.face(i))
		}
		return cells, nil
	}
	return s, nil
}

// zoneCells returns the cells of a zone in order.
func (m *mesh) zoneCells(name string) ([]int32, error) {
	zones, err := m.zones()
	at := slices.IndexFunc(zones, func(e *entry) bool { return e.key.text == name })
	if err != nil || at < 0 {
		return nil, err
	}
	tokens, err := zones[at].dict.value("cellLabels")
	if err != nil {
		return nil, fmt.Errorf("the cell zone %q: %w", name, err)
	}
	labels, err := listOf("cellZones", label, tokens)
	if err == nil && labels.count > m.size.Cells {
		err = labels.errorf("the zone %q has %d cells, but the mesh has %d", name, labels.count, m.size.Cells)
	}
	if err != nil {
		return nil, err
	}
	cells := make([]int32, labels.count)
	if err := labels.readLabels(0, 0, cells); err != nil {
		return nil, err
	}
	if slices.Sort(cells); len(cells) > 0 && int(cells[len(cells)-1]) >= m.size.Cells {
		return nil, labels.errorf("the zone %q has cell %d, but the mesh has %d cells", name, cells[len(cells)-1], m.size.Cells)
	}
	return slices.Compact(cells), nil
}

// readZone passes over the cells of a zone to find its points, and keeps only their numbers.
func (m *mesh) readZone(name string) (*subset, error) {
	listed, err := m.zoneCells(name)
	if err != nil || len(listed) == 0 {
		return new(subset), err
	}
	read := func(some []int32) (dataset.Cells, error) {
		return m.readCells(int(some[0]), int(some[len(some)-1])+1, some)
	}
	numbers, err := m.newNumbering()
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(listed, shortestSlab) {
		cells, err := read(some)
		if err == nil {
			err = numbers.mark(cells.Connectivity)
		}
		if err != nil {
			return nil, err
		}
	}
	return &subset{points: numbers.assign(), cells: listed, read: func(from, to int) (dataset.Cells, error) {
		cells, err := read(listed[from:to])
		numbers.apply(cells.Connectivity)
		return cells, err
	}}, nil
}
