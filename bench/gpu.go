package bench

import (
	"context"
	"errors"
	"fmt"
	"image"
	"reflect"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// GPU measures whole frames on the GPU and on the fastest CPU back end, and checks that their pictures agree.
// It makes its own data: the dense volume of peers/render/README.md, and other things in the same box.
type GPU struct {
	Scenes                []string // some of [GPUScenes]
	Points, Particles     int      // the first along each axis
	Width, Height, Frames int
	// Steps is the length of the series, whose files go in a new folder within Scratch.
	Steps   int
	Scratch string
}

// GPUResult is what GPU measured.
type GPUResult struct {
	Ranks  int        `json:"ranks"`
	CPU    string     `json:"cpu_backend"`
	Scenes []GPUScene `json:"scenes"`
}

// GPUScene is the median times of one scene's frames, or the mean times of a series' steps.
type GPUScene struct {
	Name  string  `json:"name"`
	GPUMS float64 `json:"gpu_ms"`
	CPUMS float64 `json:"cpu_ms"`
}

// GPUScenes lists what [GPU] can measure.
func GPUScenes() (names []string) {
	for _, s := range gpuScenes {
		names = append(names, s.name)
	}
	return append(names, seriesScene)
}

// Check refuses settings that cannot be measured.
func (b GPU) Check() error {
	const maxPoints, maxParticles = 4096, 1 << 30
	if b.Points < 2 || b.Points > maxPoints || b.Particles < 1 || b.Particles > maxParticles {
		return fault.Inputf("there are %d points and %d particles; give from 2 to %d, and from 1 to %d", b.Points, b.Particles, maxPoints, maxParticles)
	}
	if b.Steps < 1 {
		return fault.Inputf("a series cannot have %d steps", b.Steps)
	}
	for _, name := range b.Scenes {
		if !slices.Contains(GPUScenes(), name) {
			return fault.Inputf("there is no scene %q; choose from %s", name, strings.Join(GPUScenes(), ", "))
		}
	}
	return checkFrames(b.Width, b.Height, b.Frames)
}

// Run times the scenes.
func (b GPU) Run(ctx context.Context, rt *promise.Runtime) (result GPUResult, err error) {
	result = GPUResult{Ranks: len(rt.Executors()), CPU: string(kernels.Backends()[0])}
	var sides [2]side
	for i, backend := range []string{device.CUDA, result.CPU} {
		if sides[i].Renderer, err = render.New(rt, backend); err != nil {
			return result, err
		}
		defer sides[i].Close()
		defer func() { err = errors.Join(err, sides[i].closeStep()) }()
	}
	for _, s := range gpuScenes {
		if !slices.Contains(b.Scenes, s.name) {
			continue
		}
		timed, err := b.compare(ctx, s, &sides)
		if err != nil {
			return result, err
		}
		result.Scenes = append(result.Scenes, timed)
	}
	if slices.Contains(b.Scenes, seriesScene) {
		ms, err := b.series(ctx, rt, sides[0].Renderer, sides[1].Renderer)
		if err != nil {
			return result, err
		}
		result.Scenes = append(result.Scenes, GPUScene{seriesScene, ms[0], ms[1]})
	}
	return result, nil
}

// side is a back end, and the data that it drew last.
type side struct {
	*render.Renderer
	source render.Source
	step   *render.Step
}

func (s *side) closeStep() (err error) {
	if s.step != nil {
		err, s.step = s.step.Close(), nil
	}
	return err
}

func (s *side) load(ctx context.Context, source render.Source, scene render.Scene) (err error) {
	if !reflect.DeepEqual(source, s.source) {
		if err := s.closeStep(); err != nil {
			return err
		}
		if s.step, err = s.Open(ctx, source); err != nil {
			return err
		}
		s.source = source
	}
	return s.step.Load(ctx, scene)
}

// compare times a scene on the GPU's side and then the CPU's.
func (b GPU) compare(ctx context.Context, s gpuScene, sides *[2]side) (_ GPUScene, err error) {
	var ms [2]float64
	var pictures [2]*image.NRGBA
	scene := render.Scene{Width: b.Width, Height: b.Height, Background: [4]float64{3: 1}, Camera: b.camera()}
	s.fill(b, &scene)
	for i := range sides {
		pictures[i] = image.NewNRGBA(image.Rect(0, 0, b.Width, b.Height))
		if err := sides[i].load(ctx, s.source(b), scene); err != nil {
			return GPUScene{}, err
		}
		if ms[i], err = medianFrame(b.Frames, func() error { return sides[i].step.Render(ctx, scene, pictures[i]) }); err != nil {
			return GPUScene{}, err
		}
	}
	for i, got := range pictures[0].Pix {
		if want := pictures[1].Pix[i]; max(got, want)-min(got, want) > 1 {
			return GPUScene{}, fmt.Errorf("in the %s scene, channel %d of pixel (%d, %d) is %d on the GPU and %d on the CPU", s.name, i%4, i/4%b.Width, i/4/b.Width, got, want)
		}
	}
	return GPUScene{s.name, ms[0], ms[1]}, nil
}
