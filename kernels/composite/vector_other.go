//go:build !amd64

package composite

import "github.com/oriel-hpc/oriel/kernels"

func (*Loops) overVector(_, _ []kernels.Pixel) int      { return 0 }
func (*Loops) nearestVector(_, _ *hits) int             { return 0 }
func (*Loops) nearerVector(_, _ *hits) (int, bool)      { return 0, false }
func (*Loops) coverVector([]kernels.Pixel, *hits) int   { return 0 }
func (*Loops) narrowVector([]byte, []kernels.Pixel) int { return 0 }
