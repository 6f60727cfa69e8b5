package surface

import (
	"math/rand/v2"
	"testing"
)

// A GPU waits for this before the first frame of each time step.
func BenchmarkSphereTables(b *testing.B) {
	random, p := rand.New(rand.NewPCG(1, 0)), Particles{Radius: 0.001}
	for range 3_000_000 {
		p.XYZ = append(p.XYZ, random.Float32())
	}
	layer, err := NewSpheres(b.Context(), p, trialStyle, 1)
	for b.Loop() && err == nil {
		_, err = NewTables(b.Context(), layer, 1)
	}
	if err != nil {
		b.Fatal(err)
	}
}
