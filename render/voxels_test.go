package render

import (
	"image"
	"maps"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
)

// It takes the fused kernels away from all of the process, so it does not run beside the others.
func TestAGridsFilterNeedsNoFusedKernel(t *testing.T) {
	source := rawFile(t, formats.Raw{Dims: [3]int{41, 41, 41}, Spacing: [3]float64{0.5, 0.5, 0.5}}, waves)
	clip, band := &Box{Min: Vec3{1, 1, 1}, Max: Vec3{17.2, 18.1, 15.3}}, &Threshold{Min: 0.3, Max: 1}
	fused := maps.Clone(gridKernels)
	defer maps.Copy(gridKernels, fused)
	for _, layer := range []Layer{
		{Kind: Isosurface, Field: "value", Value: 0.6, ColorBy: "z / 20", Clip: clip},
		{Kind: Slice, Field: "value", Origin: Vec3{10, 10, 10}, Normal: Vec3{1, 2, 3}},
		{Kind: Surface, Field: "value", Threshold: band, Clip: clip},
	} {
		scene := sceneOf(oblique, layer)
		scene.Width, scene.Height = 240, 180
		picture := func(executors int) *image.NRGBA {
			return draw(t, open(t, newRenderer(t, embedded(t, executors), "auto"), source), scene)
		}
		maps.Copy(gridKernels, fused)
		want := picture(1)
		clear(gridKernels)
		got := picture(1)
		save(t, string(layer.Kind), got)
		if most := difference(got, picture(3)); most > 0 {
			t.Errorf("the %s differs by %d between one executor and three", layer.Kind, most)
		}
		// Triangles only approach the fused kernel's trilinear surface, so a few pixels on its edges differ.
		differing := 0
		for i := range got.Pix {
			if max(got.Pix[i], want.Pix[i])-min(got.Pix[i], want.Pix[i]) > 16 {
				differing++
			}
		}
		if differing > len(got.Pix)/200 {
			t.Errorf("%d of %d bytes of the %s differ from the fused kernel's", differing, len(got.Pix), layer.Kind)
		}
	}
}
