package swap

import (
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render/device"
)

// Layout is what compositing needs to know of a frame.
type Layout struct {
	// Width and Height are those of the finished rows, which begin at Top in the whole picture.
	Width, Height, Top int
	Samples            int // drawn pixels per finished pixel, along each axis
	// Margin is how many more rows of drawn pixels the opaque picture has above and below, for shading to look at.
	Margin     int
	Background kernels.Pixel
	Backend    string // the name of a device
	// Place is how many parts come before the one that drew a blended piece, in the order of visibility. The parts of
	// any group are consecutive in that order, so a merged piece can keep the place of any of its own.
	Place int
}

// Rays returns the pixels that are drawn.
func (l *Layout) Rays() kernels.Rect {
	return kernels.Rect{Y0: l.Top * l.Samples, X1: l.Width * l.Samples, Y1: (l.Top + l.Height) * l.Samples}
}

// top returns the first finished row of strip i of n.
func (l *Layout) top(i, n int) int { return l.Top + i*l.Height/n }

// rows returns what a picture has of strip i of n. The first and the last have the margins.
func (l *Layout) rows(p *device.Picture, i, n int) device.Picture {
	r := Cut{i, 1, n}.Rays(l)
	if i == 0 {
		r.Y0 = max(r.Y0-l.Margin, 0)
	}
	if i == n-1 {
		r.Y1 += l.Margin
	}
	return p.Rows(r.Y0, r.Y1)
}

// Piece is some rows of a partial picture.
type Piece struct {
	Layout  Layout
	Picture device.Picture
}

// Pictures returns those of resolved pieces.
func Pictures(pieces Pieces) device.Stack {
	stack := make(device.Stack, len(pieces))
	for i, p := range pieces {
		stack[i] = p.Value().Picture
	}
	return stack
}

// Cut names Count strips, from First on, of a picture that is cut into Of.
type Cut struct{ First, Count, Of int }

// overlap returns those of m strips that share rows with strip i of n.
func overlap(i, n, m int) Cut {
	first := i * m / n
	return Cut{first, ((i+1)*m+n-1)/n - first, m}
}

// Rays returns the drawn pixels of the strips.
func (c Cut) Rays(l *Layout) kernels.Rect {
	return kernels.Rect{Y0: l.top(c.First, c.Of) * l.Samples, X1: l.Width * l.Samples, Y1: l.top(c.First+c.Count, c.Of) * l.Samples}
}

// Split turns what a part has drawn into the outputs of a [Drawer]'s task.
func (c Cut) Split(layout *Layout, drawn device.Picture) []Piece {
	pieces := make([]Piece, c.Count)
	for i := range pieces {
		pieces[i] = Piece{*layout, layout.rows(&drawn, c.First+i, c.Of)}
	}
	return pieces
}
