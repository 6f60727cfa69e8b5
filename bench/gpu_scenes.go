package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// gpuScene is something to draw in the box of the dense volume, which starts at the origin.
type gpuScene struct {
	name   string
	source func(GPU) render.Source
	// fill adds the layers and the effects to an empty scene.
	fill func(GPU, *render.Scene)
}

// gpuScenes has those of one source together, so that it is made once.
var gpuScenes = []gpuScene{
	{"volume", GPU.volume, showing(renderLayers["volume"])},
	{"shaded", GPU.volume, showing(renderLayers["shaded"])},
	{"iso", GPU.volume, showing(renderLayers["iso"])},
	{"slice", GPU.volume, sliced},
	{"faces", GPU.volume, showing(cutAway)},
	{"occluded", GPU.volume, occluded(renderLayers["iso"])},
	{"translucent", GPU.volume, showing(renderLayers["translucent"])},
	{"iso-in-volume", GPU.volume, showing(renderLayers["translucent"], renderLayers["volume"])},
	{"spheres", GPU.particles, showing(renderLayers["spheres"])},
	{"occluded-spheres", GPU.particles, occluded(renderLayers["spheres"])},
	{"translucent-spheres", GPU.particles, showing(translucent(renderLayers["spheres"]))},
	{"mesh-iso", provided(hexahedra), showing(renderLayers["iso"])},
	{"mesh-edges", provided(hexahedra), showing(withEdges(cutAway))},
	{"tubes", provided(helices), showing(render.Layer{Kind: render.Tubes, Field: "value", Colors: ramp, Radius: 1, Shade: true})},
	{"lines", provided(helices), showing(render.Layer{Kind: render.Surface, Field: "value", Colors: ramp, Shade: true, LitLines: true})},
	{"contours", provided(flatGrid), contours},
	{"amr-volume", provided(adaptiveGrid), showing(renderLayers["volume"])},
	{"amr-slice", provided(adaptiveGrid), sliced},
	{"amr-iso", provided(adaptiveGrid), showing(renderLayers["iso"])},
}

func showing(layers ...render.Layer) func(GPU, *render.Scene) {
	return func(_ GPU, s *render.Scene) { s.Layers = layers }
}

func (b GPU) volume() render.Source {
	return render.Source{Provider: denseVolume, Key: strconv.Itoa(b.Points)}
}

func (b GPU) particles() render.Source {
	return render.Source{Provider: evenParticles, Key: fmt.Sprint(b.Points, b.Particles)}
}

func (b GPU) centre() geom.Vec { return geom.Vec{1, 1, 1}.Scale(float64(b.Points-1) / 2) }

func (b GPU) camera() render.Camera {
	eye := b.centre().Add(geom.Vec{2.4, 1.8, 1.5}.Scale(float64(b.Points - 1)))
	return render.Camera{Eye: eye, LookAt: b.centre(), Up: render.Vec3{0, 0, 1}, FOV: 30}
}

const denseVolume, evenParticles = "bench.denseVolume", "bench.evenParticles"

func init() {
	render.RegisterProvider(denseVolume, func(_ *promise.Context, key string, part render.Part) (*dataset.Data, error) {
		n, err := strconv.Atoi(key)
		grid := dataset.Grid{Dims: [3]int{n, n, n}, Spacing: [3]float64{1, 1, 1}}
		column := dataset.Memory(marschnerLobb(n, part.Points(grid)), 1)
		d := dataset.NewVolume(grid, []dataset.Array{column.Describe("value", dataset.OnPoints)}, []dataset.Column{column})
		d.Pieces[0].Extent = part.Points(grid)
		return d, err
	})
	render.RegisterProvider(evenParticles, func(_ *promise.Context, key string, _ render.Part) (*dataset.Data, error) {
		var points, all int
		_, err := fmt.Sscan(key, &points, &all)
		random, xyz := rand.New(rand.NewPCG(2, 0)), make([]float32, 3*all)
		for i := range xyz {
			xyz[i] = random.Float32() * float32(points-1)
		}
		return dataset.NewPointSet(dataset.Size{Points: len(xyz) / 3}, nil, &dataset.Content{Points: dataset.Memory(xyz, 3)}), err
	})
}

// marschnerLobb returns a box of the n³ samples of that signal.
func marschnerLobb(n int, box dataset.Box) []float32 {
	const frequency, alpha = 6, 0.25
	at := func(i int) float64 { return 2*float64(i)/float64(n-1) - 1 }
	var ripples []float64
	for j := box.Min[1]; j < box.Max[1]; j++ {
		for i := box.Min[0]; i < box.Max[0]; i++ {
			ripples = append(ripples, alpha*(1+math.Cos(2*math.Pi*frequency*math.Cos(math.Pi*math.Hypot(at(i), at(j))/2))))
		}
	}
	values := make([]float32, 0, box.Count())
	for k := box.Min[2]; k < box.Max[2]; k++ {
		slope := 1 - math.Sin(math.Pi*at(k)/2)
		for _, ripple := range ripples {
			values = append(values, float32((slope+ripple)/(2*(1+alpha))))
		}
	}
	return values
}
