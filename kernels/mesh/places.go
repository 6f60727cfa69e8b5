package mesh

// Places numbers the distinct places of some points, from 0, and counts them. It returns each point's number.
func Places(points []float32) (place []int32, count int) {
	b := newBuilder(&Part{Mesh: Mesh{Points: points}})
	defer b.release()
	place = make([]int32, len(points)/3)
	return place, b.numberPlaces(place)
}

// numberPlaces is Places for the part in hand.
func (b *builder) numberPlaces(place []int32) (count int) {
	b.table.reset(len(place))
	for i, hash := range b.placeHashes() {
		place[i], _ = b.table.add(hash)
	}
	return len(b.table.hashes)
}

// Solid reports whether a cell has a volume.
func (m *Mesh) Solid(cell int) bool { return shapes[m.Types[cell]].form == solid }
