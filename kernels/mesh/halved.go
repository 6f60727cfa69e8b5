package mesh

import (
	"context"

	"github.com/oriel-hpc/oriel/geom"
)

// Halved returns the outer surface of the part of a mesh that lies on the side of a plane that its normal points to. It needs only
// the cells that the plane crosses, and those that [Surface] needs.
func Halved(ctx context.Context, part Part, origin, normal geom.Vec) (left Geometry, err error) {
	cut, err := Slice(ctx, part, origin, normal)
	if err != nil {
		return left, err
	}
	defer cut.Release()
	whole, err := Surface(ctx, part)
	if err != nil {
		return left, err
	}
	defer whole.Release()
	// Rounded as the points are, a plane typed as 0.1 holds the points saved as 0.1.
	origin = narrow(origin).Vec()
	height := func(p Point) float64 { return p.Vec().Sub(origin).Dot(normal) }
	left.Triangles = append(left.Triangles, cut.Triangles...)
	for i := range whole.Triangles {
		t := &whole.Triangles[i]
		left.addAbove(t, [3]float64{height(t.At[0]), height(t.At[1]), height(t.At[2])})
	}
	for _, s := range whole.Segments {
		heights := [2]float64{height(s.At[0]), height(s.At[1])}
		if kept := bit(heights[1] > heights[0]); heights[kept] >= 0 {
			if lost := 1 - kept; heights[lost] < 0 {
				share := heights[kept] / (heights[kept] - heights[lost])
				s.At[lost], s.Value[lost] = towards(s.At[kept], s.At[lost], share), s.Value[kept]+float32(float32(share)*(s.Value[lost]-s.Value[kept]))
			}
			left.Segments = append(left.Segments, s)
		}
	}
	return left, nil
}

func towards(from, to Point, share float64) Point {
	return narrow(from.Vec().Add(to.Vec().Sub(from.Vec()).Scale(share)))
}

// addAbove adds the part of a triangle where a height, which each corner has, is above 0. What lies in the plane is the slice's.
func (g *Geometry) addAbove(t *Triangle, heights [3]float64) {
	if max(heights[0], heights[1], heights[2]) <= 0 {
		return
	} else if min(heights[0], heights[1], heights[2]) >= 0 {
		g.Triangles = append(g.Triangles, *t)
		return
	}
	piece, count := Triangle{ID: t.ID}, 0
	addCorner := func(from, to int, share float64) {
		if count == 3 {
			piece.At[1], piece.Normal[1], piece.Value[1], count = piece.At[2], piece.Normal[2], piece.Value[2], 2
		}
		piece.At[count], piece.Normal[count] = towards(t.At[from], t.At[to], share), towards(t.Normal[from], t.Normal[to], share)
		piece.Value[count] = t.Value[from] + float32(float32(share)*(t.Value[to]-t.Value[from]))
		if count++; count == 3 {
			g.Triangles = append(g.Triangles, piece)
		}
	}
	for corner, height := range heights {
		// An edge is always cut from its kept end, so the triangles on its two sides agree.
		if next := (corner + 1) % 3; height >= 0 {
			if addCorner(corner, corner, 0); heights[next] < 0 {
				addCorner(corner, next, height/(height-heights[next]))
			}
		} else if heights[next] >= 0 {
			addCorner(next, corner, heights[next]/(heights[next]-height))
		}
	}
}
