package bench

import (
	"context"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// GPU measures whole frames on the GPU and on the fastest CPU back end, and checks that their pictures agree.
// It makes its own data: the dense volume of peers/render/README.md, and particles in the same box.
type GPU struct {
	Points, Particles     int // the first along each axis
	Width, Height, Frames int
}

// GPUResult is what GPU measured.
type GPUResult struct {
	Ranks  int        `json:"ranks"`
	CPU    string     `json:"cpu_backend"`
	Scenes []GPUScene `json:"scenes"`
}

// GPUScene is the median times of one scene's frames.
type GPUScene struct {
	Name  string  `json:"name"`
	GPUMS float64 `json:"gpu_ms"`
	CPUMS float64 `json:"cpu_ms"`
}

// Check refuses settings that cannot be measured.
func (b GPU) Check() error {
	const maxPoints, maxParticles = 4096, 1 << 30
	if b.Points < 2 || b.Points > maxPoints || b.Particles < 1 || b.Particles > maxParticles {
		return fault.Inputf("there are %d points and %d particles; give from 2 to %d, and from 1 to %d", b.Points, b.Particles, maxPoints, maxParticles)
	}
	return checkFrames(b.Width, b.Height, b.Frames)
}

// Run times every scene.
func (b GPU) Run(ctx context.Context, rt *promise.Runtime) (GPUResult, error) {
	result := GPUResult{Ranks: len(rt.Executors()), CPU: string(kernels.Backends()[0])}
	var steps [2]*render.Step
	for i, backend := range []string{device.CUDA, result.CPU} {
		r, err := render.New(rt, backend)
		if err != nil {
			return result, err
		}
		defer r.Close()
		steps[i], err = r.Open(ctx, render.Source{Provider: denseVolume, Key: strconv.Itoa(b.Points)}, render.Source{Provider: evenParticles, Key: fmt.Sprint(b.Points, b.Particles)})
		if err != nil {
			return result, err
		}
		defer steps[i].Close()
	}
	for _, name := range []string{"volume", "shaded", "iso", "slice", "spheres"} {
		timed, err := b.compare(ctx, name, steps)
		if err != nil {
			return result, err
		}
		result.Scenes = append(result.Scenes, timed)
	}
	return result, nil
}

func (b GPU) scene(name string) render.Scene {
	side := float64(b.Points - 1)
	centre, layer := geom.Vec{side / 2, side / 2, side / 2}, renderLayers[name]
	switch name {
	case "shaded":
		layer = renderLayers["volume"]
		layer.Shade = true
	case "slice":
		layer = render.Layer{Kind: render.Slice, Field: "value", Colors: renderLayers["volume"].Colors, Origin: centre, Normal: render.Vec3{1, 0.5, 0.3}}
	case "spheres":
		layer.Source = 1
	}
	return render.Scene{
		Layers: []render.Layer{layer}, Width: b.Width, Height: b.Height, Background: [4]float64{3: 1},
		Camera: render.Camera{Eye: centre.Add(geom.Vec{2.4, 1.8, 1.5}.Scale(side)), LookAt: centre, Up: render.Vec3{0, 0, 1}, FOV: 30},
	}
}

// compare times a scene on the GPU's step and then the CPU's.
func (b GPU) compare(ctx context.Context, name string, steps [2]*render.Step) (_ GPUScene, err error) {
	var ms [2]float64
	var pictures [2]*image.NRGBA
	scene := b.scene(name)
	for i, step := range steps {
		pictures[i] = image.NewNRGBA(image.Rect(0, 0, b.Width, b.Height))
		if err := step.Load(ctx, scene); err != nil {
			return GPUScene{}, err
		}
		if ms[i], err = medianFrame(b.Frames, func() error { return step.Render(ctx, scene, pictures[i]) }); err != nil {
			return GPUScene{}, err
		}
	}
	for i, got := range pictures[0].Pix {
		if want := pictures[1].Pix[i]; max(got, want)-min(got, want) > 1 {
			return GPUScene{}, fmt.Errorf("in the %s scene, channel %d of pixel (%d, %d) is %d on the GPU and %d on the CPU", name, i%4, i/4%b.Width, i/4/b.Width, got, want)
		}
	}
	return GPUScene{name, ms[0], ms[1]}, nil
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
