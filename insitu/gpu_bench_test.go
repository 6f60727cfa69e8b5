//go:build cgo && linux

package insitu

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const timedSide = 512

// runTimed prints how long each step holds the simulation up.
func (r *gpuRank) runTimed() {
	way, side := os.Getenv("WAY"), timedSide
	values := make([]float32, side*side*side)
	wave := make([]float64, side)
	for i := range wave {
		wave[i] = math.Sin(float64(i) / 40)
	}
	for i := range values {
		values[i] = float32(50 + 50*wave[i%side]*wave[i/side%side]*wave[i/side/side])
	}
	values = moveTo(r, []cudatest.Memory{cudatest.Malloc}, values)
	published, block := values, oriel.Block{Size: [3]int{side, side, side}}
	if way == "copied-to-the-host" {
		published = slicex.View[float32](r.gpu.Compute(cudatest.MallocHost, make([]byte, 4*len(values))))
	}
	field := oriel.Values("f", published)
	switch way {
	case "with-ghosts":
		block = oriel.Block{Size: [3]int{side - 2, side - 2, side - 2}, GhostsBefore: [3]int{1, 1, 1}, GhostsAfter: [3]int{1, 1, 1}}
	case "z-fastest":
		field.Stride = [3]int{side * side, side, 1}
	}
	for step := int64(1); r.Parameter("stop") == 0; step++ {
		r.BeginStep(step, 0)
		began := time.Now()
		if way == "copied-to-the-host" {
			r.gpu.Copy(slicex.View[byte](published), slicex.View[byte](values))
		}
		must(0, r.PublishBlock("cube", oriel.Grid{Points: block.Size}, block, field))
		fmt.Println(time.Since(began).Microseconds())
		r.EndStep()
	}
}

// BenchmarkGPUStep times a step of 512³ floats in lockstep, from the simulation's device memory to a volume's picture of 1920×1080.
func BenchmarkGPUStep(b *testing.B) {
	if !cudatest.Real() {
		b.Skip("this needs a GPU, and ORIEL_TEST_GPU=real")
	}
	for _, way := range []string{"device-pointer", "with-ghosts", "z-fastest", "copied-to-the-host", "no-room-on-the-GPU"} {
		b.Run(way, func(b *testing.B) { timeSteps(b, way) })
	}
}

func timeSteps(b *testing.B, way string) {
	rt := must(promise.Start(promise.Config{Ranks: 1, ShareRoot: true, Embedded: true}))
	defer rt.Close()
	renderer, address := must(render.New(rt, "cuda")), newAddress()
	defer renderer.Close()
	run := attachFirst(b, rt, Options{Address: address, Paused: true, NoDerivatives: true})
	defer run.Close()
	simulation := gpuSimulation(b, "timed", address, "WAY="+way)
	if way == "no-room-on-the-GPU" {
		simulation.Env = append(simulation.Env, "ORIEL_GPU_BUFFER_MIB=0")
	}
	wait := testenv.Start(b, simulation)
	check(b, run.Ready(b.Context()))
	steps, scene := must(run.Subscribe(Subscription{Every: 1, Lockstep: true})), sceneOf(timedSide, render.Layer{Kind: render.Volume, Field: "f"})
	scene.Width, scene.Height, scene.Layers[0].Shade = 1920, 1080, false
	scene.Layers[0].Extinction = []render.ExtinctionPoint{{Value: 0}, {Value: 100, Sigma: 0.01}}
	check(b, run.Resume())
	picture := image.NewNRGBA(image.Rect(0, 0, scene.Width, scene.Height))
	var drawing time.Duration
	next := func() {
		step := must(steps.Next(b.Context()))
		defer step.Release()
		began, open := time.Now(), must(renderer.Open(b.Context(), step.Sets[0].Source))
		check(b, cmp.Or(open.Render(b.Context(), scene, picture), open.Close()))
		drawing += time.Since(began)
	}
	for range 4 {
		next()
	}
	for drawing = 0; b.Loop(); {
		next()
	}
	check(b, run.Set("stop", 1))
	steps.Close()
	var held []int
	for line := range strings.FieldsSeq(wait().Stdout) {
		held = append(held, must(strconv.Atoi(line)))
	}
	b.ReportMetric(float64(slices.Sorted(slices.Values(held[:4+b.N]))[(4+b.N)/2])/1e3, "ms-publishing/op")
	b.ReportMetric(drawing.Seconds()*1e3/float64(b.N), "ms-drawing/op")
}
