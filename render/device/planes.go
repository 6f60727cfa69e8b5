package device

import (
	"math/bits"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// array returns n elements from the runtime's pool, which are not cleared. Sizes
// change with every move of the camera, so they are rounded up to a power of two:
// the pool then soon has a warm array for each, and what is not touched costs nothing.
func array[T any](ctx *promise.Context, n int) ([]T, error) {
	if n == 0 {
		return nil, nil
	}
	whole, err := promise.AllocToFill[T](ctx, 1<<bits.Len(uint(n-1)), n)
	if err != nil {
		return nil, err
	}
	return whole[:n], nil
}

// Alloc returns the planes of a mode for n pixels, from the pool and not cleared.
func Alloc(ctx *promise.Context, mode composite.Mode, n int) (p composite.Planes, err error) {
	if mode == composite.Blend {
		p.Blended, err = array[kernels.Pixel](ctx, n)
		return p, err
	}
	if p.Depth, err = array[float32](ctx, n); err != nil {
		return p, err
	}
	if p.Color, err = array[uint32](ctx, n); err != nil {
		return p, err
	}
	p.ID, err = array[uint32](ctx, n)
	return p, err
}
