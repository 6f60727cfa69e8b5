package server

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/viewer"
	"github.com/oriel-hpc/oriel/viewer/field"
)

// View is a job that has been checked for the viewer, which 'oriel view' or a script then starts.
type View struct {
	config field.Config
	live   *jobs.Plan // nil for files
	note   func(string)
}

// NewView finds what is wrong before ranks are started. The page saves job files in folder.
func NewView(job *jobs.Job, title, folder string, note func(string)) (v *View, err error) {
	v = &View{config: field.Config{Name: stem(title), Folder: folder, Settings: job.Settings(), Tables: job.Tables}, note: note}
	v.config.Figure, v.config.Format = job.Figure(), strings.ToLower(filepath.Ext(job.Image.Path))
	v.config.FramesPerStep, v.config.FPS = setting.Or(job.Image.Frames, 0), job.Image.Rate()
	if job.IsLive() {
		v.live, err = job.Plan(jobs.Part{})
		return v, err
	}
	timeline, err := job.Follow()
	if err != nil {
		return nil, err
	}
	for _, text := range timeline.Notes() {
		note(text)
	}
	v.config.Series, v.config.Jobs, v.config.Contents, v.config.Figure = timeline, timeline, timeline.Contents(), timeline.Figure()
	v.config.Choose = func(items []dataset.Item) (field.Choice, error) {
		other, err := timeline.Showing(items)
		if err != nil {
			return field.Choice{}, err
		}
		return field.Choice{Series: other, Jobs: other, Settings: other.Settings()}, nil
	}
	return v, nil
}

// Start returns the view's panel, and attaches to its simulation if it has one. Call stop once the panel is no longer served.
func (v *View) Start(ctx context.Context, rt *promise.Runtime, renderer *render.Renderer) (panel viewer.Panel, stop func() error, err error) {
	config, detach := v.config, func() error { return nil }
	if config.Runtime, config.Renderer = rt, renderer; v.live != nil {
		run, err := v.live.Attach(ctx, rt, renderer, jobs.Options{Note: v.note})
		if err != nil {
			return panel, nil, err
		}
		config.Simulation, config.Jobs, detach = run.Simulation(), run, run.Close
	}
	data := field.New(config)
	return data.Panel(), func() error { data.Close(); return detach() }, nil
}

// stem makes a name for saved files of a file's name or of a glob.
func stem(name string) string {
	name = strings.TrimSuffix(name, ".gz")
	name = strings.TrimSuffix(name, filepath.Ext(name))
	if glob := strings.IndexAny(name, "*?[%"); glob >= 0 {
		name = name[:glob]
	}
	return cmp.Or(strings.TrimRight(name, "._-"), "data")
}
