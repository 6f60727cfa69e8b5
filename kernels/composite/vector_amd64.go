package composite

import "github.com/oriel-hpc/oriel/kernels"

//go:generate go run ./gen -out loops_amd64.s -stubs stubs_amd64.go -pkg composite

// share returns how many of n pixels the vector loops take.
func (l *Loops) share(n int) int {
	if l.backend == kernels.Go {
		return 0
	}
	return n &^ 15
}

func (l *Loops) overVector(dst, front []kernels.Pixel) int {
	n := l.share(len(dst))
	switch {
	case n == 0:
	case l.backend == kernels.AVX512:
		overAVX512(&dst[0].R, &front[0].R, n)
	default:
		overAVX2(&dst[0].R, &front[0].R, n)
	}
	return n
}

func (l *Loops) nearestVector(dst, src *hits) int {
	n := l.share(len(dst.depth))
	switch {
	case n == 0:
	case l.backend == kernels.AVX512:
		nearestAVX512(&dst.depth[0], &dst.color[0], &dst.id[0], &src.depth[0], &src.color[0], &src.id[0], n)
	default:
		nearestAVX2(&dst.depth[0], &dst.color[0], &dst.id[0], &src.depth[0], &src.color[0], &src.id[0], n)
	}
	return n
}

func (l *Loops) nearerVector(dst, src *hits) (n int, tied bool) {
	switch n = l.share(len(dst.depth)); {
	case n == 0:
		return 0, false
	case l.backend == kernels.AVX512:
		return n, nearerAVX512(&dst.depth[0], &dst.color[0], &src.depth[0], &src.color[0], n) != 0
	default:
		return n, nearerAVX2(&dst.depth[0], &dst.color[0], &src.depth[0], &src.color[0], n) != 0
	}
}

func (l *Loops) coverVector(dst []kernels.Pixel, src *hits) int {
	n := l.share(len(dst))
	switch {
	case n == 0:
	case l.backend == kernels.AVX512:
		coverAVX512(&dst[0].R, &src.depth[0], &src.color[0], n)
	default:
		coverAVX2(&dst[0].R, &src.depth[0], &src.color[0], n)
	}
	return n
}

func (l *Loops) narrowVector(dst []byte, src []kernels.Pixel) int {
	n := l.share(len(src))
	switch {
	case n == 0:
	case l.backend == kernels.AVX512:
		narrowAVX512(&dst[0], &src[0].R, n)
	default:
		narrowAVX2(&dst[0], &src[0].R, n)
	}
	return n
}
