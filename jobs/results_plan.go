package jobs

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	"github.com/oriel-hpc/oriel/internal/placeholder"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// This file checks a job's results, which are its tables, their plots, and its extracts.

const maxResults = 256

// Draws reports whether the job makes pictures. One with tables or extracts does so only if it says something of them.
func (j *Job) Draws() bool {
	return len(j.Tables)+len(j.Extracts) == 0 || len(j.Layers)+len(j.Keyframes)+len(j.Panels) > 0 ||
		!reflect.ValueOf(j.Image).IsZero() || !reflect.ValueOf(j.Camera).IsZero() || !reflect.ValueOf(j.Cinema).IsZero()
}

// HoldsManySteps reports whether any of the job's outputs has room for more than one time step.
func (j *Job) HoldsManySteps() bool {
	return len(j.Tables) > 0 || j.picturesHoldManySteps() || slices.ContainsFunc(j.Extracts, func(e scene.ExtractSettings) bool { return isNumbered(e.Path) })
}

func (j *Job) picturesHoldManySteps() bool {
	return HoldsManyFrames(j.Image.Path) || isNumbered(j.Image.Path)
}

func isNumbered(path string) bool {
	return strings.Contains(path, framePlaceholder) || strings.Contains(path, stepPlaceholder)
}

// resultFields lists the fields that the job's results name of a source.
func (j *Job) resultFields(source string) (fields []string) {
	for i := range j.Tables {
		if t := &j.Tables[i]; cmp.Or(t.Source, scene.MainSource) == source {
			fields = append(fields, t.Reads()...)
		}
	}
	for _, p := range j.Panels {
		if p.Table != nil && cmp.Or(p.Table.Source, scene.MainSource) == source {
			fields = append(fields, p.Table.Reads()...)
		}
	}
	for i := range j.Extracts {
		if e := &j.Extracts[i]; cmp.Or(e.Source, scene.MainSource) == source {
			fields = append(fields, e.Reads()...)
		}
	}
	return fields
}

// checkResults refuses what is wrong with them whatever the data.
func (j *Job) checkResults() (first error) {
	for i := range j.Tables {
		t, c := &j.Tables[i], setting.Checker{Table: "table", Index: i}
		c.Require(i < maxResults, "path", "a job has at most %d tables", maxResults)
		c.Require(t.Path != "", "path", "name the file to write, as in path = \"summary.csv\"")
		c.Require(isTable(t.Path), "path", "a table is written as CSV, so end it in .csv; for a picture of it, add plot = \"NAME.png\"")
		c.Require(placeholder.Check(t.Path) == nil, "path", "a table holds all steps, so its name has no place for their numbers")
		c.Require(t.Definition().Compute != nil || j.IsLive(), "kind", "only a running simulation has scalars; for a field's extremes and integral, use \"summary\"")
		c.Require(!t.Always || j.Live.When != "", "always", "it sets live.when aside, which this job does not have")
		if format, err := encode.FormatOf(t.Plot); t.Plot != "" {
			c.Require(err == nil && format != encode.MP4, "plot", "end it in .png, .jpg, .pdf or .svg")
			c.Require(!isNumbered(t.Plot) || t.Definition().Across != "", "plot", "the plot of a %s runs over all steps; leave %s and %s out", t.Definition().Kind, framePlaceholder, stepPlaceholder)
			c.Fail("plot", placeholder.Check(t.Plot, framePlaceholder, stepPlaceholder))
		}
		first = cmp.Or(first, t.Check(i), c.Err)
	}
	for i := range j.Extracts {
		c := setting.Checker{Table: "extract", Index: i}
		c.Require(i < maxResults, "path", "a job has at most %d extracts", maxResults)
		c.Fail("path", placeholder.Check(j.Extracts[i].Path, framePlaceholder, stepPlaceholder))
		first = cmp.Or(first, j.Extracts[i].Check(i), c.Err)
	}
	return first
}

// checkResultsAgainst refuses the sources, fields and formats that the headers rule out.
func (j *Job) checkResultsAgainst(sources []auto.Source) error {
	type result interface {
		CheckAgainst(int, *dataset.Header, []dataset.Definition) error
	}
	check := func(key string, i int, name string, r result) error {
		source, err := session.SourceNamed(sources, name)
		if err != nil {
			return place{key + ".source", i}.fail(err)
		}
		return r.CheckAgainst(i, sources[source].Header, sources[source].Derived)
	}
	var first error
	for i := range j.Tables {
		if t := &j.Tables[i]; t.Definition().Compute != nil {
			first = cmp.Or(first, check("table", i, t.Source, t))
		}
	}
	for i := range j.Extracts {
		first = cmp.Or(first, check("extract", i, j.Extracts[i].Source, &j.Extracts[i]))
	}
	return first
}

// planExtracts refuses the paths that have no room for the steps, and the formats that this machine cannot write.
func (p *Plan) planExtracts(steps string, isMany func(*scene.ExtractSettings) bool) error {
	for i := range p.job.Extracts {
		e, c := &p.job.Extracts[i], setting.Checker{Table: "extract", Index: i}
		c.Require(isNumbered(e.Path) || !isMany(e), "path", "%s would be written to %s; put %s in the name", steps, filepath.Base(e.Path), p.job.defaultPlaceholder())
		for _, table := range p.job.dataTables() {
			for _, pattern := range table.Path {
				matches, _ := filepath.Match(pattern, output{stills: e.Path}.liveStill(0, 0)) // a pattern that is wrong has been refused
				c.Require(!matches || pattern == e.Path, "path", "the files would be taken for time steps of %s; write them to another folder", pattern)
			}
		}
		if format, _ := export.FormatOf(e.Path); c.Err == nil { // the format has been checked
			c.Fail("path", format.Check())
		}
		if c.Err != nil {
			return c.Err
		}
	}
	return nil
}

// plannedFile is a file that a job writes, and the key that names it.
type plannedFile struct {
	place
	path string
}

// resultFiles lists the files of the job's results for some steps, each given by its place in the job and by its number.
func (j *Job) resultFiles(steps iter.Seq2[int, int64]) (files []plannedFile) {
	add := func(at place, path string, every *int) {
		if !isNumbered(path) {
			files = append(files, plannedFile{at, path})
			return
		}
		for n, number := range steps {
			if n%setting.Or(every, 1) == 0 {
				files = append(files, plannedFile{at, output{stills: path}.liveStill(n, number)})
			}
		}
	}
	for i, t := range j.Tables {
		if add(place{"table.path", i}, t.Path, nil); t.Plot != "" {
			add(place{"table.plot", i}, t.Plot, nil)
		}
	}
	for i, e := range j.Extracts {
		add(place{"extract.path", i}, e.Path, e.Every)
	}
	return files
}

// oneStep is a sequence of steps for [Job.resultFiles].
func oneStep(n int, number int64) iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) { yield(n, number) }
}

// replaced lists the files that writing this one may replace or remove.
func (f plannedFile) replaced() []string {
	if format, _ := export.FormatOf(f.path); f.key == "extract.path" && format.Pieces != "" {
		return append(extract.Pieces(f.path), f.path)
	}
	return []string{f.path}
}

// checkApart refuses a file that two outputs would write.
func checkApart(files []plannedFile) error {
	writers := map[string]place{}
	for _, f := range files {
		if other, taken := writers[f.path]; taken && other != f.place {
			return f.fail(fmt.Errorf("%s is also written by %s; give each output a name of its own", f.path, other.key))
		}
		writers[f.path] = f.place
	}
	return nil
}
