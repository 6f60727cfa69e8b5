package jobs

import (
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Settings returns what the job says of its pictures.
func (f *Following) Settings() auto.Settings { return f.job.Settings() }

// Figure returns all that the job says of its frames, with the lengths that it has now.
func (f *Following) Figure() auto.Figure {
	figure, steps := f.job.Figure(), f.Steps()
	if figure.Steps = steps; figure.IsStill() {
		steps = 1
	}
	figure.Frames, figure.Views = steps*f.job.framesPerStep(steps), nil
	return figure
}

// Contents lists what can be chosen from the files of [data], and marks what any source shows of them.
func (f *Following) Contents() []dataset.Item {
	t := f.current.Load()
	items := slices.Clone(t.series[0].Header.Contents)
	for i, table := range f.job.dataTables() {
		for _, shown := range t.series[i].Header.Contents {
			at := slices.IndexFunc(items, func(item dataset.Item) bool { return item.Name == shown.Name })
			if shown.Chosen && at >= 0 && slices.Equal(table.Path, f.job.Data.Path) {
				items[at].Chosen = true
			}
		}
	}
	return items
}

// Showing follows a job that shows other items from the files of [data]. Those that cannot be joined get a source each.
// The layers of a source that stays are kept, unless they no longer suit it.
func (f *Following) Showing(items []dataset.Item) (*Following, error) {
	if len(items) == 0 {
		return nil, fault.Inputf("choose something to show")
	}
	showing, err := f.jobShowing(items, true).Follow()
	if err != nil {
		return f.jobShowing(items, false).Follow()
	}
	return showing, nil
}

func (f *Following) jobShowing(items []dataset.Item, keep bool) *Job {
	var sets []string
	names := map[string][]string{}
	for _, item := range items {
		if names[item.Set()] == nil {
			sets = append(sets, item.Set())
		}
		names[item.Set()] = append(names[item.Set()], item.Name)
	}
	job, t := *f.job, f.current.Load()
	job.Text, job.Layers, job.Sources, job.Filters = nil, slices.Clone(job.Layers), maps.Clone(job.Sources), maps.Clone(job.Filters)
	job.Layout, job.Panels, job.Keyframes = auto.Layout{}, nil, nil // they are of the other contents
	if job.Sources == nil {
		job.Sources = map[string]Data{}
	}
	for i, table := range f.job.dataTables() {
		if !slices.Equal(table.Path, job.Data.Path) {
			continue
		}
		set := t.series[i].Header.ChosenSet()
		stays := keep && slices.Contains(sets, set)
		if !stays {
			job.dropLayersOf(table.name)
		}
		switch {
		case i == 0 && stays:
			job.Data.Select = names[set]
		case i == 0:
			set = sets[0]
			job.Data.Select, job.Data.Field, job.Data.Derived, job.Camera, job.Image.Box = names[set], "", nil, auto.Camera{}, nil
			job.addLayerOf("", f.job)
		case stays:
			source := job.Sources[table.name]
			source.Select = names[set]
			job.Sources[table.name] = source
		default:
			delete(job.Sources, table.name)
			continue
		}
		sets = slices.DeleteFunc(sets, func(other string) bool { return other == set })
	}
	for _, set := range sets {
		name := set
		for _, taken := job.Sources[name]; taken || name == "data" || job.Filters[name].Filter != ""; _, taken = job.Sources[name] {
			name += "_"
		}
		job.Sources[name] = Data{Select: names[set]}
		job.addLayerOf(name, f.job)
	}
	return &job
}

// dropLayersOf drops the filters that come from a source too, and their layers.
func (j *Job) dropLayersOf(source string) {
	for _, name := range j.madeFrom(source) {
		j.Layers = slices.DeleteFunc(j.Layers, func(l auto.Layer) bool { return shows(l, name) })
		delete(j.Filters, name)
	}
}

// addLayerOf leaves a job without layers if the original has none, since every source then gets one.
func (j *Job) addLayerOf(source string, original *Job) {
	if len(original.Layers) > 0 {
		j.Layers = append(j.Layers, auto.Layer{Source: source})
	}
}
