package mesh

import "slices"

// Places numbers the distinct places of some points, from 0, and counts them. It returns each point's number.
func Places(points []float32) (place []int32, count int) {
	b := newBuilder(&Part{Mesh: Mesh{Points: points}})
	defer b.release()
	count = b.numberPlaces()
	return slices.Clone(b.places), count
}

// numberPlaces is Places for the part in hand, into its scratch space.
func (b *builder) numberPlaces() (count int) {
	b.places, count = b.table.number(b.places, b.placeHashes(), len(b.marks))
	return count
}

// Solid reports whether a cell has a volume.
func (m *Mesh) Solid(cell int) bool { return shapes[m.Types[cell]].form == solid }
