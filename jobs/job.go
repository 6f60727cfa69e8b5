// Package jobs reads, checks and runs job files.
//
// [Load] reads a file and refuses what is wrong in itself. [Job.Plan] reads the data's headers and tries the
// outputs, still without ranks. [Plan.Run] renders the frames, and resumes a run that was cut short.
// A viewer takes a job's files from [Job.Follow], and its running simulation from [Plan.Attach].
package jobs

import (
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/internal/bytesize"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// Job is a job file. Whatever is zero takes its default. docs/jobs.md explains each key.
type Job struct {
	Data Data `toml:"data"`
	// Sources are further data sets, which layers show by name.
	Sources map[string]Data `toml:"source,omitempty"`
	// Filters are the [source.NAME] tables that make their data from another source's.
	Filters   map[string]scene.FilterSettings `toml:"-"`
	Camera    auto.Camera                     `toml:"camera,omitempty"`
	Keyframes auto.Keyframes                  `toml:"keyframe,omitempty"`
	Layers    []auto.Layer                    `toml:"layer,omitempty"`
	Image     Image                           `toml:"image,omitempty"`
	Layout    auto.Layout                     `toml:"figure,omitempty"`
	Panels    []auto.Panel                    `toml:"panel,omitempty"`
	Cinema    Cinema                          `toml:"cinema,omitempty"`

	Tables   []scene.TableSettings   `toml:"table,omitempty"`
	Extracts []scene.ExtractSettings `toml:"extract,omitempty"`

	Live  Live  `toml:"live,omitempty"`
	Run   Run   `toml:"run,omitempty"`
	Slurm Slurm `toml:"slurm,omitempty"`

	// Path is the job file's absolute path and Text its content; a job made in code has neither.
	Path string `toml:"-"`
	Text []byte `toml:"-"`
	// Name is the file's name without .toml.
	Name string `toml:"-"`

	// Given has the sources, by name, that a script gives in the place of files.
	Given map[string]Given `toml:"-"`
	// InMemory says that the job's one picture goes to [Options.Keep] alone, and that no file is touched for it.
	InMemory bool `toml:"-"`
}

// Data is the [data] table, or a [source.NAME] one.
type Data struct {
	// Path holds paths and globs. In a loaded job they are absolute, like every other path.
	// A source that has only Select takes those of [data].
	Path []string `toml:"path,omitempty"`
	// Select names grids, species, blocks or patches within the files.
	Select  []string          `toml:"select,omitempty"`
	Field   string            `toml:"field,omitempty"`
	Derived map[string]string `toml:"derived,omitempty"`
	// Set picks one of a simulation's data sets, where Path is its address file.
	Set string `toml:"set,omitempty"`

	// First and Last count time steps from 0, or from the end if negative. A simulation's steps have its own numbers.
	First  int  `toml:"first,omitempty"`
	Last   *int `toml:"last,omitempty"`
	Stride *int `toml:"stride,omitempty"`
	// Watch has a run draw steps as they are written, until none has come for so many seconds.
	Watch *float64 `toml:"watch,omitempty"`

	Dims    *[3]int     `toml:"dims,omitempty"`
	Type    string      `toml:"type,omitempty"`
	Endian  string      `toml:"endian,omitempty"`
	Spacing *[3]float64 `toml:"spacing,omitempty"`
	Origin  *[3]float64 `toml:"origin,omitempty"`

	// VerticalScale multiplies the z of a NetCDF grid, and Displacement the displacements of an Exodus mesh.
	VerticalScale *float64 `toml:"vertical_scale,omitempty"`
	Displacement  *float64 `toml:"displacement,omitempty"`
}

// Image is the [image] table.
type Image struct {
	auto.Image
	Path   string   `toml:"path,omitempty"`
	Frames *int     `toml:"frames,omitempty"`
	Orbit  float64  `toml:"orbit,omitempty"`
	FPS    *float64 `toml:"fps,omitempty"`
}

// Rate returns the frames in a second of a movie.
func (im Image) Rate() float64 { return setting.Or(im.FPS, defaultFPS) }

// Cinema is the [cinema] table: the views of each time step, when the output is a Cinema database.
type Cinema struct {
	Phi   *int      `toml:"phi,omitempty"`
	Theta []float64 `toml:"theta,omitempty"`
}

// Live is the [live] table: which steps of a running simulation are drawn, and how it is steered.
type Live struct {
	Every *int   `toml:"every,omitempty"`
	When  string `toml:"when,omitempty"`
	// Wait and Patience are in seconds.
	Wait     *float64 `toml:"wait,omitempty"`
	Patience *float64 `toml:"patience,omitempty"`
	Log      string   `toml:"log,omitempty"`
	Replay   string   `toml:"replay,omitempty"`
}

// Run is the [run] table.
type Run struct {
	Backend string        `toml:"backend,omitempty"`
	Threads int           `toml:"threads,omitempty"`
	Memory  bytesize.Size `toml:"memory,omitempty"`
	// Survey is the most time steps to look at when choosing a range or a camera.
	Survey *int `toml:"survey,omitempty"`
}

// Slurm is the [slurm] table. Package slurm checks its values and gives the defaults.
type Slurm struct {
	Name        string   `toml:"name,omitempty"`
	Nodes       int      `toml:"nodes,omitempty"`
	Ranks       int      `toml:"ranks,omitempty"`
	CPUsPerRank int      `toml:"cpus_per_rank,omitempty"`
	GPUsPerNode int      `toml:"gpus_per_node,omitempty"`
	Time        string   `toml:"time,omitempty"`
	Memory      string   `toml:"memory,omitempty"`
	Partition   string   `toml:"partition,omitempty"`
	Account     string   `toml:"account,omitempty"`
	QOS         string   `toml:"qos,omitempty"`
	Constraint  string   `toml:"constraint,omitempty"`
	Launcher    string   `toml:"launcher,omitempty"`
	PMI         string   `toml:"pmi,omitempty"`
	Modules     []string `toml:"modules,omitempty"`
	Setup       []string `toml:"setup,omitempty"`
	Options     []string `toml:"options,omitempty"`
	Array       int      `toml:"array,omitempty"`
	Requeue     *bool    `toml:"requeue,omitempty"`
	WarnSeconds int      `toml:"warn_seconds,omitempty"`
	Survive     bool     `toml:"survive,omitempty"`
	Log         string   `toml:"log,omitempty"`
}

// Settings returns the tables that say how a picture looks.
func (j *Job) Settings() auto.Settings {
	s := auto.Settings{Camera: j.Camera, Keyframes: j.Keyframes, Layers: j.Layers, Image: j.Image.Image}
	if format, _ := encode.FormatOf(j.Image.Path); format.IsVector() && s.Image.Background == nil {
		s.Image.Background = &[3]float64{1, 1, 1} // it is meant for paper
	}
	return s
}

// SetSettings replaces them.
func (j *Job) SetSettings(s auto.Settings) {
	j.Camera, j.Keyframes, j.Layers, j.Image.Image = s.Camera, s.Keyframes, s.Layers, s.Image
}

// seenAs returns a copy of the job with a viewer's settings. Its pictures are named after
// wherever it is saved, and it has only the viewer's tables, so it replaces nothing of the original job's.
func (j *Job) seenAs(view session.View) *Job {
	job := *j
	job.Image, job.Cinema, job.Slurm.Array, job.Sources = Image{Path: view.Path}, Cinema{}, 0, maps.Clone(j.Sources)
	job.Tables, job.Extracts, job.Layout, job.Panels = view.Tables, nil, view.Layout, view.Panels
	if format, _ := encode.FormatOf(view.Path); format == encode.MP4 {
		job.Image.FPS = j.Image.FPS
	}
	if view.FramesPerStep > 1 {
		job.Image.Frames = &view.FramesPerStep
	}
	if job.SetSettings(view.Settings); view.Filters != nil {
		job.Filters = view.Filters
	}
	return &job
}

// dataTable is a data set with the names that it goes by.
type dataTable struct {
	Data
	name string // for layers
	key  string // in the file
}

// dataTables returns [data], then the other sources by name.
func (j *Job) dataTables() []dataTable {
	tables := []dataTable{{j.Data, "data", "data"}}
	for _, name := range slices.Sorted(maps.Keys(j.Sources)) {
		tables = append(tables, dataTable{j.Sources[name].within(j.Data), name, "source." + name})
	}
	return tables
}
