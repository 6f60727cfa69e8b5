package mesh

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

//go:generate go run ./gen -out fill_amd64.s

// fillVector is fillPlain with vector instructions, if they can be used.
func (r *resampler) fillVector(t *tetrahedron, box *geom.Extent) (done bool) {
	width, height := len(r.at[0]), len(r.at[1])
	i, j, k := box.Min[0], box.Min[1], box.Min[2]
	columns, rows, layers := box.Max[0]-i, box.Max[1]-j, box.Max[2]-k
	row := r.dst[(k*height+j)*width:]
	switch whole := (columns + 3) &^ 3; {
	case r.backend == kernels.AVX512:
		fillAVX512(t, &row[i], &r.at[0][i], &r.at[1][j], &r.at[2][k], columns, rows, layers, width, height*width)
	case r.backend == kernels.AVX2 && whole <= width:
		// AVX2 takes four columns at a time. Those beside the box are outside the tetrahedron, or are filled as they
		// would be in any other box.
		i = min(i, width-whole)
		fillAVX2(t, &row[i], &r.at[0][i], &r.at[1][j], &r.at[2][k], whole, rows, layers, width, height*width)
	default:
		return false
	}
	return true
}

//go:noescape
func fillAVX2(t *tetrahedron, dst *float32, xs, ys, zs *float64, columns, rows, layers, perRow, perLayer int)

//go:noescape
func fillAVX512(t *tetrahedron, dst *float32, xs, ys, zs *float64, columns, rows, layers, perRow, perLayer int)
