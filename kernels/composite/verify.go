package composite

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"github.com/oriel-hpc/oriel/kernels"
)

// Verify runs every loop of a back end that this processor has on a tiny
// picture, and reports whether the result is that of the plain Go loops.
func Verify(backend kernels.Backend) error {
	r := kernels.Rect{X1: 67, Y1: 4}
	random := rand.New(rand.NewPCG(1, 2))
	p := Picture{Background: kernels.Pixel{R: 9000, A: opaque}, Width: r.Width(), Samples: 1}
	for range 2 {
		p.Opaque = append(p.Opaque, Stack{Pack(r, noise(random, Depth, r.Area()), nil)})
		p.Blended = append(p.Blended, Stack{Pack(r, noise(random, Blend, r.Area()), nil)})
	}
	want, got := make([]byte, 4*r.Area()), make([]byte, 4*r.Area())
	For(kernels.Go).Finish(want, &p, 0)
	For(backend).Finish(got, &p, 0)
	if !bytes.Equal(got, want) {
		return fmt.Errorf("the %s compositing loops disagree with the plain ones on this processor", backend)
	}
	return nil
}

// noise returns n random pixels. In the first half, depths, layers and ids take few values, so that ties are common.
func noise(random *rand.Rand, mode Mode, n int) Planes {
	var p Planes
	for i := range n {
		if mode == Blend {
			alpha := random.IntN(opaque + 1)
			channel := func() uint16 { return uint16(random.IntN(alpha + 1)) }
			p.Blended = append(p.Blended, kernels.Pixel{R: channel(), G: channel(), B: channel(), A: uint16(alpha)})
			continue
		}
		depth := [...]float32{0, 1.5, 2, nothing}[random.IntN(4)]
		if i >= n/2 {
			depth += random.Float32()
		}
		p.Depth = append(p.Depth, depth)
		p.Color = append(p.Color, random.Uint32()&0x81ffffff)
		p.ID = append(p.ID, random.Uint32()&0x80000001)
	}
	return p
}
