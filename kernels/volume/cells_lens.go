package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// viewPoint is a place as the eye has it. Across the picture, it is counted in pixels at the depth 1.
type viewPoint struct{ right, down, depth float64 }

// lens takes places into a view's picture, in which the centres of pixels are at whole numbers.
type lens struct {
	eye, right, down, forward geom.XYZ
	middleX, middleY          float64
	parallel                  bool
}

// newLens moves the picture by a tiny, uneven part of a pixel. A regular mesh that is seen along an axis would else have
// its edges right on the centres of pixels, where rounding would decide what a ray hits.
func newLens(v *kernels.View) lens {
	const nudgeX, nudgeY = math.Phi * 1e-7, math.E * 1e-7
	of := func(a geom.Vec) geom.XYZ { return a.XYZ() }
	return lens{
		of(v.Eye), of(v.Right.Scale(1 / v.PixelSize)), of(v.Up.Scale(-1 / v.PixelSize)), of(v.Forward),
		float64(v.Width-1)/2 + nudgeX, float64(v.Height-1)/2 + nudgeY, v.Orthographic,
	}
}

func (l *lens) wayTo(p *mesh.Point) geom.XYZ {
	return geom.XYZ{X: float64(p[0]) - l.eye.X, Y: float64(p[1]) - l.eye.Y, Z: float64(p[2]) - l.eye.Z}
}

func (l *lens) toView(p *mesh.Point) viewPoint {
	way := l.wayTo(p)
	return viewPoint{way.Dot(l.right), way.Dot(l.down), way.Dot(l.forward)}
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
func (l *lens) facing(p *mesh.Point, normal geom.XYZ) float64 {
	way := l.forward
	if !l.parallel {
		way = l.wayTo(p)
	}
	if normal == (geom.XYZ{}) {
		return math.Abs(way.X) + math.Abs(way.Y) + math.Abs(way.Z)
	}
	return normal.Dot(way)
}
