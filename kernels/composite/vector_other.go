//go:build !amd64

package composite

import "github.com/oriel-hpc/oriel/kernels"

func (*Loops) overVector(_, _, _ []kernels.Pixel) int               { return 0 }
func (*Loops) nearestVector(_, _, _ *hits) int                      { return 0 }
func (*Loops) coverVector([]kernels.Pixel, []float32, []uint32) int { return 0 }
func (*Loops) narrowVector([]byte, []kernels.Pixel) int             { return 0 }
