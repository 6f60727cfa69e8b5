package mesh

import (
	"cmp"
	"math"
	"slices"
)

// fillSolid samples the solid in hand at those of the near points that are inside it.
func (r *resampler) fillSolid(b *builder) {
	if !b.shape.irregular {
		b.tetrahedra(r.fill)
		return
	}
	if middle, star := b.facets(); star {
		for i := range b.shell {
			r.fill(&middle, &b.shell[i][0], &b.shell[i][1], &b.shell[i][2])
		}
		return
	}
	for k := r.near.Min[2]; k < r.near.Max[2]; k++ {
		for j := r.near.Min[1]; j < r.near.Max[1]; j++ {
			// A row that runs along an edge or a face is in the solid if it would be when moved a little to any side.
			for _, side := range [4][2]float64{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}} {
				if !r.fillRow(b.shell, j, k, side) {
					break
				}
			}
		}
	}
}

// facets splits the faces of the polyhedron in hand into b.shell. It returns the mean of its corners, and whether that
// sees all the triangles from one side, so that cones from there fill the cell.
func (b *builder) facets() (middle vertex, star bool) {
	var sum vec
	var value, least, greatest float64
	for _, v := range b.vertices {
		sum, value = sum.Add(v.at.wide()), value+float64(v.value)
	}
	middle = vertex{at: xyzOf(sum.Scale(1 / float64(len(b.vertices)))), value: float32(value / float64(len(b.vertices)))}
	b.shell = b.shell[:0]
	for _, face := range b.shape.faces {
		b.loop = indexed(b.loop, len(face), func(i int) xyz { return b.vertices[face[i]].at })
		b.shape.splitIndexed(b.loop, func(i, j, k int) {
			p, q, r := b.vertices[face[i]], b.vertices[face[j]], b.vertices[face[k]]
			volume := areaOf(p.at, q.at, r.at).Dot(between(middle.at, p.at))
			b.shell, least, greatest = append(b.shell, [3]vertex{p, q, r}), min(least, volume), max(greatest, volume)
		})
	}
	return middle, min(-least, greatest) <= slack*max(-least, greatest)
}

// passage is where a row of samples goes through a face.
type passage struct{ x, value float64 }

// fillRow samples a closed surface's inside along one row, linearly from where the row enters to where it leaves.
// It reports whether the row met an edge, which it then passes on the given side.
func (r *resampler) fillRow(shell [][3]vertex, j, k int, side [2]float64) (grazed bool) {
	y, z := r.at[1][j], r.at[2][k]
	r.passages = r.passages[:0]
	for i := range shell {
		var weights [3]float64
		var left, right int
		for corner := range weights {
			p, q := shell[i][(corner+1)%3].at.wide(), shell[i][(corner+2)%3].at.wide()
			weights[corner] = float64((p.Y-y)*(q.Z-z)) - float64((p.Z-z)*(q.Y-y))
			way := cmp.Or(weights[corner], side[0]*(p.Z-q.Z), side[1]*(q.Y-p.Y))
			left, right, grazed = left+bit(way > 0), right+bit(way < 0), grazed || weights[corner] == 0 && way != 0
		}
		if total := weights[0] + weights[1] + weights[2]; max(left, right) == 3 && total != 0 {
			var at passage
			for corner, v := range shell[i] {
				at.x, at.value = at.x+float64(weights[corner]/total*float64(v.at.x)), at.value+float64(weights[corner]/total*float64(v.value))
			}
			r.passages = append(r.passages, at)
		}
	}
	slices.SortFunc(r.passages, func(a, b passage) int { return cmp.Compare(a.x, b.x) })
	row := r.dst[(k*len(r.at[1])+j)*len(r.at[0]):]
	for pair := r.passages; len(pair) >= 2; pair = pair[2:] {
		in, out := pair[0], pair[1]
		for i := r.near.Min[0]; i < r.near.Max[0]; i++ {
			if t := (r.at[0][i] - in.x) / (out.x - in.x); math.Abs(t-0.5) <= 0.5+slack {
				row[i] = float32(in.value + float64(min(max(t, 0), 1)*(out.value-in.value)))
			}
		}
	}
	return grazed
}
