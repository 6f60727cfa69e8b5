package bench

import (
	"bufio"
	"context"
	"fmt"
	"image"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Render measures whole frames of a scene that peers/render/README.md defines for OSPRay.
type Render struct {
	Scene        string // one of [RenderScenes]
	Path         string
	Size, Frames int
	Backend      string
	Reference    string // if set, a binary PPM to compare the picture with
}

// RenderResult is what Render measured.
type RenderResult struct {
	Ranks   int    `json:"ranks"`
	Backend string `json:"backend"`
	// SetupMS runs from data in memory to a scene ready to draw, as OSPRay's does. FileSetupMS includes reading the file.
	SetupMS     float64 `json:"setup_ms"`
	FileSetupMS float64 `json:"file_setup_ms"`
	FrameMS     float64 `json:"frame_ms"`
	PSNR        float64 `json:"psnr_db,omitempty"`

	Picture *image.NRGBA `json:"-"`
}

var grey = []render.ColorPoint{{RGB: [3]float64{0.87, 0.87, 0.87}}}

func volumeLayer(shade bool) render.Layer {
	return render.Layer{
		Kind: render.Volume, Field: "value", Shade: shade,
		Colors: []render.ColorPoint{
			{Value: 0, RGB: [3]float64{0.23, 0.30, 0.75}}, {Value: 0.5, RGB: [3]float64{0.87, 0.87, 0.87}}, {Value: 1, RGB: [3]float64{0.71, 0.02, 0.15}},
		},
		Extinction: []render.ExtinctionPoint{{Value: 0.3}, {Value: 1, Sigma: 0.05}},
	}
}

var renderLayers = map[string]render.Layer{
	"volume":  volumeLayer(false),
	"shaded":  volumeLayer(true),
	"iso":     {Kind: render.Isosurface, Field: "value", Value: 0.5, Colors: grey, Shade: true, Matte: true},
	"spheres": {Kind: render.Particles, Radius: 0.5, Colors: grey, Shade: true, Matte: true},

	"translucent": {Kind: render.Isosurface, Field: "value", Value: 0.5, Colors: grey, Shade: true, Matte: true, Transparency: 0.6},
	// These have no other lighting, so that their pictures show nothing but the occlusion.
	"occluded-iso":     {Kind: render.Isosurface, Field: "value", Value: 0.5, Colors: grey},
	"occluded-spheres": {Kind: render.Particles, Radius: 0.5, Colors: grey},
}

// RenderScenes lists the scenes that [Render] measures.
func RenderScenes() []string { return slices.Sorted(maps.Keys(renderLayers)) }

// Check refuses settings that cannot be measured.
func (b Render) Check() error {
	if _, ok := renderLayers[b.Scene]; !ok {
		return fault.Inputf("the scene is %q; it must be one of %s", b.Scene, strings.Join(RenderScenes(), ", "))
	}
	return checkFrames(b.Size, b.Size, b.Frames)
}

// Run times the set-up from the file and from memory, and then the frames.
func (b Render) Run(ctx context.Context, rt *promise.Runtime) (result RenderResult, err error) {
	series, err := formats.Open([]string{b.Path}, formats.Raw{})
	if err != nil {
		return result, err
	}
	r, err := render.New(rt, b.Backend)
	if err != nil {
		return result, err
	}
	defer r.Close()
	result = RenderResult{Ranks: len(rt.Executors()), Backend: r.Backend(), Picture: image.NewNRGBA(image.Rect(0, 0, b.Size, b.Size))}
	scene := render.Scene{Layers: []render.Layer{renderLayers[b.Scene]}, Width: b.Size, Height: b.Size, Background: [4]float64{3: 1}}
	scene.AmbientOcclusion = strings.HasPrefix(b.Scene, "occluded")

	inMemory, err := r.Open(ctx, render.Source{Provider: preloaded, Key: series.Steps[0].Paths[0]})
	if err != nil {
		return result, err
	}
	defer inMemory.Close()
	if result.SetupMS, err = elapsedMS(func() error { return inMemory.Load(ctx, scene) }); err != nil {
		return result, err
	}

	step, err := r.Open(ctx, render.Source{File: series.Steps[0]})
	if err != nil {
		return result, err
	}
	defer step.Close()
	if result.FileSetupMS, err = elapsedMS(func() error { return step.Load(ctx, scene) }); err != nil {
		return result, err
	}
	bounds, err := step.Bounds(ctx, 0)
	if err != nil {
		return result, err
	}
	side := math.Ceil(slices.Max(bounds.Max[:]))
	centre := geom.Vec{side / 2, side / 2, side / 2}
	scene.Camera = render.Camera{Eye: centre.Add(geom.Vec{2.4, 1.8, 1.5}.Scale(side)), LookAt: centre, Up: render.Vec3{0, 0, 1}, FOV: 30}
	result.FrameMS, err = medianFrame(b.Frames, func() error { return step.Render(ctx, scene, result.Picture) })
	if err == nil && b.Reference != "" {
		result.PSNR, err = psnr(result.Picture, b.Reference)
	}
	return result, err
}

// preloaded names the provider that reads a part of a file into memory when the step is opened.
const preloaded = "bench.preloaded"

func init() {
	render.RegisterProvider(preloaded, func(_ *promise.Context, path string, part render.Part) (*dataset.Data, error) {
		series, err := formats.Open([]string{path}, formats.Raw{})
		if err != nil {
			return nil, err
		}
		d, err := series.Steps[0].Open()
		if err != nil {
			return nil, err
		}
		if d.Kind == dataset.KindVolume {
			return preloadGrid(d, part.Points(d.Grid))
		}
		return preloadParticles(d, part)
	})
}

func preloadGrid(d *dataset.Data, points dataset.Box) (*dataset.Data, error) {
	array, err := d.Resolve(dataset.Field{})
	if err != nil {
		return nil, err
	}
	samples := array.Association.Samples(points)
	values := make([]float32, samples.Count())
	_, err = d.ReadBox(dataset.Field{}, samples, values)
	column := dataset.Memory(values, 1)
	held := dataset.NewVolume(d.Grid, []dataset.Array{column.Describe("value", array.Association)}, []dataset.Column{column})
	held.Pieces[0].Extent = points
	return held, err
}

func preloadParticles(d *dataset.Data, part render.Part) (*dataset.Data, error) {
	held := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles, Sizes: d.Sizes}, Pieces: make([]dataset.Piece, len(d.Sizes))}
	for _, piece := range part.Pieces(&d.Header) {
		var all []float64
		if err := d.ReadPoints(piece, 0, d.Sizes[piece].Points, func(_ int, xyz []float64) { all = append(all, xyz...) }); err != nil {
			return nil, err
		}
		held.Pieces[piece].Load = dataset.Ready(&dataset.Content{Points: dataset.Memory(all, 3)})
	}
	return held, nil
}

// psnr returns the peak signal-to-noise ratio, in decibels, of a picture against a binary PPM. Equal pictures give 99.
func psnr(picture *image.NRGBA, path string) (float64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, fault.Input(err)
	}
	defer file.Close()
	in, size := bufio.NewReader(file), image.Point{}
	if _, err := fmt.Fscanf(in, "P6\n%d %d\n255\n", &size.X, &size.Y); err != nil || size != picture.Rect.Size() {
		return 0, fault.Inputf("%s is not a binary PPM of %d by %d", path, picture.Rect.Dx(), picture.Rect.Dy())
	}
	rgb := make([]byte, 3*size.X*size.Y)
	if _, err := io.ReadFull(in, rgb); err != nil {
		return 0, fault.Inputf("%s: %w", path, err)
	}
	var squares float64
	for i, want := range rgb {
		difference := float64(picture.Pix[i/3*4+i%3]) - float64(want)
		squares += difference * difference
	}
	return min(10*math.Log10(255*255*float64(len(rgb))/squares), 99), nil
}
