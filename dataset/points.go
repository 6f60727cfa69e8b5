package dataset

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Mesh is one piece of an unstructured mesh.
type Mesh struct {
	Points [][3]float64
	Cells
	// FirstCell is the global id of cell 0; the others follow in order.
	FirstCell int64
	// Ghost marks the cells that copy another piece's. They are not drawn, and a face shared with one is
	// not on the surface. It is nil if the file has no flags. Hidden cells have the type EmptyCell.
	Ghost []bool
}

// Particles is one piece of a set of particles.
type Particles struct {
	Positions [][3]float64
	// IDs holds the array "id", or else each particle's place in the whole data set.
	IDs []int64
	// Ghost marks the particles that are hidden or copy another piece's. It is nil if the file has no flags.
	Ghost []bool
}

// ReadMesh reads the points and cells of a piece, and checks that they fit each other.
func (d *Data) ReadMesh(piece int) (*Mesh, error) {
	content, points, err := d.readPoints(piece)
	if err != nil {
		return nil, err
	}
	m := &Mesh{Points: points, Cells: Cells{Offsets: []int64{0}}, FirstCell: int64(d.before(piece).Cells)}
	if content.Cells == nil {
		return m, nil
	}
	if m.Cells, err = content.Cells(); err != nil {
		return nil, err
	}
	m.renameFirstOrder()
	if err := m.Check(d.Sizes[piece]); err != nil {
		return nil, fault.Inputf("%s: %w", content.Points.Source, err)
	}
	return m, d.flagCells(m, content, d.Sizes[piece])
}

func (d *Data) flagCells(m *Mesh, content *Content, size Size) error {
	_, hiddenPoints, err := d.readFlags(content, OnPoints, size)
	if err != nil {
		return err
	}
	duplicates, hiddenCells, err := d.readFlags(content, OnCells, size)
	if err != nil || hiddenPoints == nil && hiddenCells == nil {
		return err
	}
	m.Ghost, m.Types = duplicates, slices.Clone(m.Types)
	for i := range m.Types {
		if hiddenCells != nil && hiddenCells[i] ||
			hiddenPoints != nil && slices.ContainsFunc(m.Corners(i), func(p int32) bool { return hiddenPoints[p] }) {
			m.Types[i] = EmptyCell
		}
	}
	return nil
}

func (d *Data) readFlags(content *Content, on Association, size Size) (duplicates, hidden []bool, err error) {
	array := d.ghosts(on)
	if array < 0 {
		return nil, nil, nil
	}
	flags, err := ReadColumn[uint8](content.Columns[array], size.Of(on))
	if err != nil {
		return nil, nil, err
	}
	duplicates, hidden = make([]bool, len(flags)), make([]bool, len(flags))
	for i, f := range flags {
		duplicates[i], hidden[i] = d.Arrays[array].classify(f)
	}
	return duplicates, hidden, nil
}

// ReadParticles reads a piece of particles, or the points of a piece of a mesh.
func (d *Data) ReadParticles(piece int) (*Particles, error) {
	content, positions, err := d.readPoints(piece)
	if err != nil {
		return nil, err
	}
	duplicates, hidden, err := d.readFlags(content, OnPoints, d.Sizes[piece])
	if err != nil {
		return nil, err
	}
	for i, h := range hidden {
		duplicates[i] = duplicates[i] || h
	}
	p := &Particles{Positions: positions, Ghost: duplicates}
	if id := d.Find("id", OnPoints); id >= 0 && d.Arrays[id].Components == 1 {
		p.IDs, err = ReadColumn[int64](content.Columns[id], len(positions))
		return p, err
	}
	p.IDs = make([]int64, len(positions))
	first := d.before(piece).Points
	for i := range p.IDs {
		p.IDs[i] = int64(first + i)
	}
	return p, nil
}

func (d *Data) readPoints(piece int) (*Content, [][3]float64, error) {
	content, err := d.Pieces[piece].Load()
	if err != nil || d.Sizes[piece].Points == 0 {
		return content, nil, err
	}
	flat, err := ReadColumn[float64](content.Points, d.Sizes[piece].Points)
	if err != nil {
		return nil, nil, err
	}
	if at := slices.IndexFunc(flat, func(v float64) bool { return !finite(v) }); at >= 0 {
		return nil, nil, fault.Inputf("%s: point %d has the coordinate %g", content.Points.Source, at/3, flat[at])
	}
	return content, unsafe.Slice((*[3]float64)(flat), len(flat)/3), nil
}

// ReadValues fills dst with a field over a piece's points or cells, as [Header.Resolve] says.
// The range is that of [Data.ReadBox].
func (d *Data) ReadValues(f Field, piece int, dst []float32) (rounded Range, err error) {
	p, err := d.compile(f)
	if err != nil {
		return Range{}, err
	}
	return readValues(d, p, piece, dst)
}

func readValues[T float32 | float64](d *Data, p *program, piece int, dst []T) (rounded Range, err error) {
	count := d.Sizes[piece].Of(p.result.Association)
	if len(dst) < count {
		return Range{}, fmt.Errorf("dataset: %d values do not fit a buffer of %d", count, len(dst))
	}
	content, err := d.Pieces[piece].Load()
	if err != nil || count == 0 {
		return Range{}, err
	}
	if d.Kind == KindParticles && p.result.Association == OnCells {
		if err := d.checkCellPerPoint(piece); err != nil {
			return Range{}, err
		}
	}
	s := newSampler(p, content, nil)
	defer s.close()
	chunk := max(1, chunkBytes/s.tupleBytes())
	for first := 0; first < count; first += chunk {
		end := min(first+chunk, count)
		if err := s.load(first, end-first); err != nil {
			return Range{}, err
		}
		for at := first; at < end; at += maxRun {
			sample(s, dst[at:min(at+maxRun, end)], at)
		}
	}
	return s.rounded, nil
}

// checkCellPerPoint refuses the cell data of particles, unless cell i is particle i.
func (d *Data) checkCellPerPoint(piece int) error {
	m, err := d.ReadMesh(piece)
	if err != nil {
		return err
	}
	same := len(m.Types) == len(m.Points)
	for i := 0; same && i < len(m.Types); i++ {
		same = slices.Equal(m.Corners(i), []int32{int32(i)})
	}
	if !same {
		return fault.Inputf("cell data on particles is supported only where vertex i is point i; use an array on points")
	}
	return nil
}
