package jobs

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/render/auto"
)

// eachPath calls visit with every path that the job gives.
func (j *Job) eachPath(visit func(at place, path *string)) {
	given := func(at place, path *string) {
		if *path != "" {
			visit(at, path)
		}
	}
	for _, table := range j.dataTables() {
		if j.Sources[table.name].sharesFiles() {
			continue
		}
		for i := range table.Path {
			given(place{key: table.key + ".path"}, &table.Path[i])
		}
	}
	presets := func(layers []auto.Layer) {
		for i := range layers {
			if auto.IsPresetFile(layers[i].Colormap) {
				given(place{"layer.colormap", i}, &layers[i].Colormap)
			}
		}
	}
	presets(j.Layers)
	for _, p := range j.Panels {
		if presets(p.Layers); p.Table != nil {
			given(place{key: "panel.table"}, &p.Table.Path)
		}
	}
	given(place{key: "image.path"}, &j.Image.Path)
	for i := range j.Tables {
		given(place{"table.path", i}, &j.Tables[i].Path)
		given(place{"table.plot", i}, &j.Tables[i].Plot)
	}
	for i := range j.Extracts {
		given(place{"extract.path", i}, &j.Extracts[i].Path)
	}
	given(place{key: "live.log"}, &j.Live.Log)
	given(place{key: "live.replay"}, &j.Live.Replay)
}

// withOwnPaths returns a copy of the job whose paths can be changed without changing the job's.
func (j *Job) withOwnPaths() *Job {
	job := *j
	job.Data.Path, job.Layers, job.Sources = slices.Clone(j.Data.Path), slices.Clone(j.Layers), maps.Clone(j.Sources)
	job.Tables, job.Extracts = slices.Clone(j.Tables), slices.Clone(j.Extracts)
	job.Panels = slices.Clone(j.Panels)
	for i, p := range job.Panels {
		if job.Panels[i].Layers = slices.Clone(p.Layers); p.Table != nil {
			job.Panels[i].Table = new(*p.Table)
		}
	}
	for name, source := range job.Sources {
		source.Path = slices.Clone(source.Path)
		job.Sources[name] = source
	}
	return &job
}

// Anchor makes the job's paths absolute, taking them as relative to dir, and gives it its default output.
func (j *Job) Anchor(dir string) {
	if j.Draws() {
		j.nameFrames()
	}
	j.eachPath(func(_ place, path *string) {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(*path, "~/") {
			*path = filepath.Join(home, (*path)[2:])
		} else if !filepath.IsAbs(*path) {
			*path = join(dir, *path)
		}
	})
}

func (j *Job) nameFrames() {
	j.Image.Path = cmp.Or(j.Image.Path, "./"+j.Name+"-"+j.defaultPlaceholder()+".png")
}

// isOutput reports whether a key names something that is written.
func (p place) isOutput() bool {
	return slices.Contains([]string{"image.path", "table.path", "table.plot", "extract.path", "live.log"}, p.key)
}

// join is filepath.Join, except that ".." leaves the folder that a link leads to, as it does in a shell's command.
func join(dir, path string) string {
	if physical, err := filepath.EvalSymlinks(dir); err == nil && strings.HasPrefix(filepath.Clean(path), "..") {
		dir = physical
	}
	return filepath.Join(dir, path)
}
