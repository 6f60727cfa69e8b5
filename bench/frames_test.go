package bench

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

func threeRanks(t *testing.T) *promise.Runtime {
	rt, err := promise.Start(promise.Config{Ranks: 3, Embedded: true, ShareRoot: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func TestCompositeChecksItsResult(t *testing.T) {
	rt := threeRanks(t)
	for _, mode := range []string{"z", "blend"} {
		for _, cover := range []float64{0, 0.25, 1} {
			c := Composite{Mode: mode, Width: 301, Height: 47, Cover: cover, Frames: 2}
			if result, err := c.Run(t.Context(), rt); err != nil || result.FrameMS <= 0 {
				t.Errorf("%+v gives %+v, %v", c, result, err)
			}
			if c.verify(image.NewNRGBA(image.Rect(0, 0, c.Width, c.Height)), 3) == nil {
				t.Errorf("%+v accepts a blank picture", c)
			}
		}
	}
}

func TestRenderDrawsEachSceneAndMeasuresPSNR(t *testing.T) {
	rt, dir := threeRanks(t), t.TempDir()
	write := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	var ramp []byte
	for i := range 8 * 8 * 8 {
		ramp = binary.LittleEndian.AppendUint32(ramp, math.Float32bits(float32(i%8)/7))
	}
	const size = 40
	volume, particles := write("ramp_8x8x8_float32.raw", ramp), write("two.xyz", []byte("2\n\nC 1 1 1\nC 3 4 3\n"))
	black := write("black.ppm", append(fmt.Appendf(nil, "P6\n%d %d\n255\n", size, size), make([]byte, 3*size*size)...))
	for scene, path := range map[string]string{"volume": volume, "iso": volume, "spheres": particles} {
		result, err := Render{Scene: scene, Path: path, Size: size, Frames: 1, Reference: black}.Run(t.Context(), rt)
		if err != nil {
			t.Fatal(err)
		}
		var squares float64
		for i, c := range result.Picture.Pix {
			if i%4 != 3 {
				squares += float64(c) * float64(c)
			}
		}
		if want := 20 * math.Log10(255/math.Sqrt(squares/(3*size*size))); squares == 0 || math.Abs(result.PSNR-want) > 1e-6 {
			t.Errorf("%s is %v dB from black, want %v", scene, result.PSNR, want)
		}
	}
}
