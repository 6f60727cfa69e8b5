package mesh

import "github.com/oriel-hpc/oriel/geom"

//go:generate go run ./gen -out fill_amd64.s

// fillVector is fillPlain with AVX2, if that can be used. It may also try the points beside the box in their rows,
// which changes nothing, since it fills only those in the tetrahedron.
func (r *resampler) fillVector(t *tetrahedron, box *geom.Extent) (done bool) {
	const lanes = 4
	width, rows := len(r.at[0]), len(r.at[1])
	columns := (box.Max[0] - box.Min[0] + lanes - 1) &^ (lanes - 1)
	if !r.vectors || columns > width {
		return false
	}
	i, j, k := min(box.Min[0], width-columns), box.Min[1], box.Min[2]
	fillAVX2(t, &r.dst[(k*rows+j)*width+i], &r.at[0][i], &r.at[1][j], &r.at[2][k], columns, box.Max[1]-j, box.Max[2]-k, width, rows*width)
	return true
}

//go:noescape
func fillAVX2(t *tetrahedron, dst *float32, xs, ys, zs *float64, columns, rows, layers, perRow, perLayer int)
