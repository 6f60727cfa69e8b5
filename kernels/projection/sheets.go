package projection

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// SheetsWeight is the [Setup.MostWeight] for sheets. The units' room lets a ray cross a million.
const SheetsWeight = 1 << 12

// AddSheets adds some triangles, each with the weight 1 where a ray crosses it. A ray through an edge meets just one of the two there.
func (s *Setup) AddSheets(ctx context.Context, dst Rays, triangles []mesh.Triangle, threads int) error {
	const bandRows = 16
	covers, bands := make([]kernels.Rect, len(triangles)), make([][]int32, dst.Rect.Height()/bandRows+1)
	for i := range triangles {
		box := geom.Nowhere
		for _, p := range triangles[i].At {
			box.Include(p.Vec())
		}
		r := s.View.Cover(box).Intersect(dst.Rect)
		for band := (r.Y0 - dst.Rect.Y0) / bandRows; !r.Empty() && band <= (r.Y1-1-dst.Rect.Y0)/bandRows; band++ {
			covers[i], bands[band] = r, append(bands[band], int32(i))
		}
	}
	a := s.adder()
	return parallel.Do(ctx, threads, len(bands), func(_, band int) {
		top := dst.Rect.Y0 + band*bandRows
		for _, i := range bands[band] {
			t, r := newSheet(&triangles[i]), covers[i]
			for y := max(r.Y0, top); y < min(r.Y1, top+bandRows); y++ {
				for x := r.X0; x < r.X1; x++ {
					if value, crosses := s.crossing(&t, x, y); crosses {
						a.add(&dst.Rays[dst.Rect.Offset(x, y)], value, 1)
					}
				}
			}
		}
	})
}

// sheet is a triangle whose corners are in the order of their places. Two that share an edge then compute the same of it.
type sheet [3]struct {
	at    geom.Vec
	value float64
}

func newSheet(t *mesh.Triangle) (s sheet) {
	order := [3]int{0, 1, 2}
	slices.SortFunc(order[:], func(a, b int) int { return slices.Compare(t.At[a][:], t.At[b][:]) })
	for i, corner := range order {
		s[i].at, s[i].value = t.At[corner].Vec(), float64(t.Value[corner])
	}
	return s
}

// crossing returns the value where a pixel's ray crosses a triangle, if it does.
func (s *Setup) crossing(t *sheet, x, y int) (value float64, crosses bool) {
	origin, way := s.View.Ray(x, y)
	var weights geom.Vec
	var sides [3]bool
	for opposite, edge := range [3][2]int{{1, 2}, {0, 2}, {0, 1}} {
		from := t[edge[0]].at
		normal := t[edge[1]].at.Sub(from).Cross(way)
		// A ray that meets the edge is taken to pass a little to the side that no mesh is likely to line up with.
		weights[opposite] = normal.Dot(origin.Sub(from))
		if sides[opposite] = cmp.Or(weights[opposite], normal.Dot(geom.Vec{0.7548, 0.5698, 0.3247})) > 0; opposite == 1 {
			weights[1], sides[1] = -weights[1], !sides[1]
		}
		if sides[opposite] != sides[0] {
			return 0, false
		}
	}
	var at geom.Vec
	for i, weight := range weights.Scale(1 / (weights[0] + weights[1] + weights[2])) {
		at, value = at.Add(t[i].at.Sub(origin).Scale(weight)), value+float64(weight*(t[i].value-t[0].value))
	}
	l := s.line(x, y)
	near, far := l.within(&s.Clip, 0, math.Inf(1))
	depth := at.Dot(way) / way.Dot(way)
	return t[0].value + value, near < depth && depth <= far
}
