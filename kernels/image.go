package kernels

// Rect is the pixels with X0 <= x < X1 and Y0 <= y < Y1.
type Rect struct{ X0, Y0, X1, Y1 int }

// Width returns the number of columns.
func (r Rect) Width() int { return max(r.X1-r.X0, 0) }

// Height returns the number of rows.
func (r Rect) Height() int { return max(r.Y1-r.Y0, 0) }

// Area returns the number of pixels.
func (r Rect) Area() int { return r.Width() * r.Height() }

// Empty reports whether r has no pixels.
func (r Rect) Empty() bool { return r.X0 >= r.X1 || r.Y0 >= r.Y1 }

// Contains reports whether pixel (x, y) is in r.
func (r Rect) Contains(x, y int) bool { return r.X0 <= x && x < r.X1 && r.Y0 <= y && y < r.Y1 }

// Offset returns the place of pixel (x, y) in an array that holds r row by row.
func (r Rect) Offset(x, y int) int { return (y-r.Y0)*(r.X1-r.X0) + x - r.X0 }

// Intersect returns the pixels in both r and s, or the zero Rect.
func (r Rect) Intersect(s Rect) Rect {
	both := Rect{max(r.X0, s.X0), max(r.Y0, s.Y0), min(r.X1, s.X1), min(r.Y1, s.Y1)}
	if both.Empty() {
		return Rect{}
	}
	return both
}

// Union returns the smallest Rect that holds the pixels of r and s.
func (r Rect) Union(s Rect) Rect {
	switch {
	case r.Empty():
		return s
	case s.Empty():
		return r
	}
	return Rect{min(r.X0, s.X0), min(r.Y0, s.Y0), max(r.X1, s.X1), max(r.Y1, s.Y1)}
}

// WithRows returns r with n more rows above it, and n more below.
func (r Rect) WithRows(n int) Rect { return Rect{r.X0, r.Y0 - n, r.X1, r.Y1 + n} }

// Pixel is a colour premultiplied by its opacity A, with 65535 for 1. Sixteen
// bits keep the rounding of a long chain of blends far below 1/255.
type Pixel struct{ R, G, B, A uint16 }

// Image is a part of a picture, in memory that the caller provides.
type Image struct {
	Rect Rect
	Pix  []Pixel // Rect.Area() of them, indexed by Rect.Offset
}

// Row returns the pixels of row y from column x0 up to x1.
func (m Image) Row(y, x0, x1 int) []Pixel {
	return m.Pix[m.Rect.Offset(x0, y):m.Rect.Offset(x1, y)]
}

// Depths holds, for each pixel of Rect, the depth of the nearest opaque
// surface, or +Inf. Pixels outside Rect have none, so the zero value hides
// nothing.
type Depths struct {
	Rect Rect
	Z    []float32 // Rect.Area() of them, indexed by Rect.Offset
}
