//go:build !amd64

package mesh

import "github.com/oriel-hpc/oriel/geom"

func (r *resampler) fillVector(*tetrahedron, *geom.Extent) (done bool) { return false }
