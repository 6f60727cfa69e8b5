package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// triple is a vector as a struct, which the compiler keeps in registers. Each product is rounded on its own, so a
// point is put in the same place wherever the code is inlined.
type triple struct{ x, y, z float64 }

func (a triple) dot(b triple) float64 { return float64(a.x*b.x) + float64(a.y*b.y) + float64(a.z*b.z) }

// viewPoint is a place as the eye has it. Across the picture, it is counted in pixels at the depth 1.
type viewPoint struct{ right, down, depth float64 }

// lens takes places into a view's picture, in which the centres of pixels are at whole numbers.
type lens struct {
	eye, right, down, forward triple
	middleX, middleY          float64
	parallel                  bool
}

// newLens moves the picture by a tiny, uneven part of a pixel. A regular mesh that is seen along an axis would else have
// its edges right on the centres of pixels, where rounding would decide what a ray hits.
func newLens(v *kernels.View) lens {
	const nudgeX, nudgeY = math.Phi * 1e-7, math.E * 1e-7
	of := func(a [3]float64) triple { return triple{a[0], a[1], a[2]} }
	return lens{
		of(v.Eye), of(v.Right.Scale(1 / v.PixelSize)), of(v.Up.Scale(-1 / v.PixelSize)), of(v.Forward),
		float64(v.Width-1)/2 + nudgeX, float64(v.Height-1)/2 + nudgeY, v.Orthographic,
	}
}

func (l *lens) wayTo(p *mesh.Point) triple {
	return triple{float64(p[0]) - l.eye.x, float64(p[1]) - l.eye.y, float64(p[2]) - l.eye.z}
}

func (l *lens) toView(p *mesh.Point) viewPoint {
	way := l.wayTo(p)
	return viewPoint{way.dot(l.right), way.dot(l.down), way.dot(l.forward)}
}

// project returns a place in the picture. A quantity that is linear in space is so in the picture too, times weight.
func (l *lens) project(p viewPoint) (x, y, weight float64) {
	if weight = 1; !l.parallel {
		weight = 1 / p.depth
	}
	return float64(p.right*weight) + l.middleX, float64(p.down*weight) + l.middleY, weight
}

// facing returns how squarely a place's normal faces the eye. Unlike the cosine, it is linear in space: it is that
// times the distance, in perspective. With no normal, it is at least what the cosine 1 would give.
func (l *lens) facing(p *mesh.Point, normal triple) float64 {
	way := l.forward
	if !l.parallel {
		way = l.wayTo(p)
	}
	if normal == (triple{}) {
		return math.Abs(way.x) + math.Abs(way.y) + math.Abs(way.z)
	}
	return normal.dot(way)
}
