package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const seriesScene = "series"

// seriesJob leaves nothing for a survey to choose, so each step is read once.
const seriesJob = `[data]
path = "step-*.nrrd"

[[layer]]
kind = "volume"
range = [0, 1]
extinction = [[0.3, 0], [1, 0.05]]

[camera]
eye = [%[3]g, %[4]g, %[5]g]
look_at = [%[6]g, %[6]g, %[6]g]
up = "z"

[image]
path = "out/{frame}.png"
size = [%[1]d, %[2]d]
antialias = 1
`

// series returns the milliseconds that a job takes for each step, from files in the page cache to PNGs, on each renderer.
func (b GPU) series(ctx context.Context, rt *promise.Runtime, renderers ...*render.Renderer) (ms []float64, err error) {
	dir, err := os.MkdirTemp(b.Scratch, "oriel-bench-")
	if err != nil {
		return ms, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path, err := b.writeSeries(dir)
	ms = make([]float64, len(renderers))
	for i := 0; i < len(renderers) && err == nil; i++ {
		ms[i], err = elapsedMS(func() error { return runJob(ctx, rt, path, renderers[i]) })
		ms[i] /= float64(b.Steps)
	}
	return ms, err
}

func runJob(ctx context.Context, rt *promise.Runtime, path string, r *render.Renderer) error {
	job, err := jobs.Load(path)
	if err != nil {
		return err
	}
	plan, err := job.Plan(jobs.Part{})
	if err != nil {
		return err
	}
	_, err = plan.Run(ctx, rt, jobs.Options{Renderer: r})
	return err
}

// writeSeries writes steps in which the dense volume moves along z and wraps round, and returns the path of their job.
func (b GPU) writeSeries(dir string) (string, error) {
	n := b.Points
	values := slicex.View[byte](marschnerLobb(n, geom.Extent{Max: [3]int{n, n, n}}))
	header := fmt.Appendf(nil, "NRRD0004\ntype: float\ndimension: 3\nsizes: %d %d %d\nendian: little\nencoding: raw\n\n", n, n, n)
	for step := range b.Steps {
		cut := step % n * len(values) / n
		err := atomicfile.Write(filepath.Join(dir, fmt.Sprintf("step-%d.nrrd", step)), func(w io.Writer) error {
			_, err := io.Copy(w, io.MultiReader(bytes.NewReader(header), bytes.NewReader(values[cut:]), bytes.NewReader(values[:cut])))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	path, camera := filepath.Join(dir, "job.toml"), b.camera()
	return path, os.WriteFile(path, fmt.Appendf(nil, seriesJob, b.Width, b.Height, camera.Eye[0], camera.Eye[1], camera.Eye[2], camera.LookAt[0]), 0o600)
}
