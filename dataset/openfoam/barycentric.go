package openfoam

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// geometry is a part's mesh in memory, which placing particles in it takes.
type geometry struct {
	faces *polygons
	sides
	points []float64
}

func (g *geometry) point(i int32) geom.Vec { return geom.Vec(g.points[3*int(i):]) }

// placeInTetrahedra returns the positions of particles from their records. OpenFOAM cuts each face into a fan of
// triangles, and each of those makes a tetrahedron with the centre of the cell.
func (r *region) placeInTetrahedra(part int, records []float64) (positions []float64, err error) {
	g, err := r.readGeometry(part)
	if err != nil {
		return nil, err
	}
	centres := g.cellCentres(r.parts[part].size.Cells)
	for record := range slices.Chunk(records, barycentricScalars+barycentricLabels) {
		cell, face, corner := int(record[4]), int(record[5]), int(record[6])
		if cell < 0 || cell >= len(centres) || face < 0 || face >= len(g.owner) || corner < 1 || corner >= len(g.faces.face(face))-1 {
			return nil, fmt.Errorf("particle %d lies in no cell of the mesh; the cloud is corrupt, or from another mesh", len(positions)/3+1)
		}
		points := g.faces.face(face)
		b, c := points[corner], points[corner+1]
		if int(g.owner[face]) != cell+1 {
			b, c = c, b
		}
		p := centres[cell].Scale(record[0]).Add(g.point(points[0]).Scale(record[1])).Add(g.point(b).Scale(record[2])).Add(g.point(c).Scale(record[3]))
		positions = append(positions, p[:]...)
	}
	return positions, nil
}

func (r *region) readGeometry(part int) (*geometry, error) {
	m, g := r.parts[part], new(geometry)
	t, err := m.topology()
	if err != nil {
		return nil, err
	}
	if _, err := m.index(); err != nil { // which checks the owners and neighbours
		return nil, err
	}
	if err := t.readSides(0, t.owner.count, &g.sides); err != nil {
		return nil, err
	}
	if g.faces, err = t.faces.readAll(0, t.owner.count); err != nil {
		return nil, err
	}
	numbers, err := m.newNumbering()
	if err != nil {
		return nil, err
	}
	if err := numbers.mark(g.faces.points); err != nil {
		return nil, err
	}
	g.points, err = dataset.ReadColumn[float64](r.pointsOf(part), m.size.Points)
	return g, err
}

// faceCentre returns a face's centre of area, and twice its area as a vector.
func (g *geometry) faceCentre(points []int32) (centre, area geom.Vec) {
	var mean geom.Vec
	for _, p := range points {
		mean = mean.Add(g.point(p).Scale(1 / float64(len(points))))
	}
	total := 0.0
	for i := range points {
		a, b := g.point(points[i]), g.point(points[(i+1)%len(points)])
		normal := b.Sub(a).Cross(mean.Sub(a))
		centre, area, total = centre.Add(a.Add(b).Add(mean).Scale(normal.Length())), area.Add(normal), total+normal.Length()
	}
	if total == 0 {
		return mean, area
	}
	return centre.Scale(1 / (3 * total)), area
}

// cellCentres returns the centres of volume, from a pyramid on each face, as OpenFOAM finds them.
func (g *geometry) cellCentres(cells int) []geom.Vec {
	eachSide := func(use func(cell int, centre, outward geom.Vec)) {
		for face := range g.owner {
			centre, area := g.faceCentre(g.faces.face(face))
			if use(int(g.owner[face]-1), centre, area); g.neighbour[face] > 0 {
				use(int(g.neighbour[face]-1), centre, area.Scale(-1))
			}
		}
	}
	apexes, centres, weights := make([]geom.Vec, cells), make([]geom.Vec, cells), make([]float64, cells)
	eachSide(func(cell int, centre, _ geom.Vec) {
		apexes[cell], weights[cell] = apexes[cell].Add(centre), weights[cell]+1
	})
	for cell, faces := range weights {
		apexes[cell], weights[cell] = apexes[cell].Scale(1/faces), 0
	}
	eachSide(func(cell int, centre, outward geom.Vec) {
		volume := outward.Dot(centre.Sub(apexes[cell]))
		centres[cell], weights[cell] = centres[cell].Add(centre.Scale(0.75*volume)).Add(apexes[cell].Scale(0.25*volume)), weights[cell]+volume
	})
	for cell, volume := range weights {
		if centres[cell] = centres[cell].Scale(1 / volume); volume == 0 {
			centres[cell] = apexes[cell]
		}
	}
	return centres
}
