package dataset

// PolygonOf returns the type of a face that has so many corners.
func PolygonOf(corners int) CellType {
	switch corners {
	case 3:
		return Triangle
	case 4:
		return Quad
	}
	return Polygon
}
