package dataset

import (
	"slices"
	"unsafe"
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
func (d *Data) ReadMesh(piece int) (m *Mesh, err error) {
	size := d.Sizes[piece]
	m = &Mesh{FirstCell: int64(d.before(piece).Cells)}
	if m.Points, err = d.allPoints(piece); err != nil {
		return nil, err
	}
	if m.Cells, err = d.ReadCells(piece, 0, size.Cells); err != nil {
		return nil, err
	}
	ofPoints, err := d.ReadGhosts(OnPoints, piece, 0, size.Points)
	if err != nil {
		return nil, err
	}
	ofCells, err := d.ReadGhosts(OnCells, piece, 0, size.Cells)
	if err != nil {
		return nil, err
	}
	m.Ghost = marked(ofCells, Duplicate)
	for i := range m.Types {
		if ofCells != nil && ofCells[i]&Hidden != 0 ||
			ofPoints != nil && slices.ContainsFunc(m.Corners(i), func(p int32) bool { return ofPoints[p]&Hidden != 0 }) {
			m.Types[i] = EmptyCell
		}
	}
	return m, nil
}

// marked tells for each of the flags whether it has any of the bits. It is nil if they are.
func marked(flags []Ghost, bits Ghost) []bool {
	if flags == nil {
		return nil
	}
	marks := make([]bool, len(flags))
	for i, f := range flags {
		marks[i] = f&bits != 0
	}
	return marks
}

// ReadParticles reads a piece of particles, or the points of a piece of a mesh.
func (d *Data) ReadParticles(piece int) (*Particles, error) {
	positions, err := d.allPoints(piece)
	if err != nil {
		return nil, err
	}
	flags, err := d.ReadGhosts(OnPoints, piece, 0, len(positions))
	if err != nil {
		return nil, err
	}
	p := &Particles{Positions: positions, Ghost: marked(flags, Duplicate|Hidden)}
	if d.HasIDs() {
		content, err := d.Pieces[piece].Load()
		if err == nil {
			p.IDs, err = ReadColumn[int64](content.Columns[d.ids()], len(positions))
		}
		return p, err
	}
	p.IDs = make([]int64, len(positions))
	first := d.before(piece).Points
	for i := range p.IDs {
		p.IDs[i] = int64(first + i)
	}
	return p, nil
}

func (d *Data) allPoints(piece int) ([][3]float64, error) {
	points := make([][3]float64, d.Sizes[piece].Points)
	return points, d.ReadPoints(piece, 0, len(points), func(first int, xyz []float64) {
		copy(points[first:], unsafe.Slice((*[3]float64)(xyz), len(xyz)/3))
	})
}
