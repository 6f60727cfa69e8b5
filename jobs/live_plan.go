package jobs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

// defaultWait is how long a batch run waits for its simulation. A viewer waits for good.
const defaultWait = 10 * time.Minute

// livePlan is the part of a plan that only a running simulation has.
type livePlan struct {
	files  map[string]*series // the sources that are not the simulation's, by name
	when   *condition
	replay *insitu.Log
	log    string
}

// IsLive reports whether the job's data is that of a running simulation.
func (j *Job) IsLive() bool { return j.Data.isLive() }

func (d Data) isLive() bool { return slices.ContainsFunc(d.Path, insitu.IsAddress) }

func (j *Job) defaultPlaceholder() string {
	if j.IsLive() && setting.Or(j.Image.Frames, 1) == 1 {
		return stepPlaceholder
	}
	return framePlaceholder
}

func (j *Job) checkLive() error {
	const week = 7 * 24 * 3600
	var errs []error
	for _, table := range j.dataTables() {
		if j.Given[table.name].Step == nil {
			errs = append(errs, table.checkLive(j.Data))
		}
	}
	c, live := setting.Checker{Table: "live"}, j.Live
	c.Require(j.IsLive() || live == Live{}, "every", "[live] needs a data.path that is a simulation's address file, NAME.oriel, or a stream's, NAME.sst")
	c.Require(live.Replay == "" || !slices.ContainsFunc(j.Data.Path, insitu.IsStream), "replay", "an ADIOS2 stream cannot be steered")
	c.Require(setting.Or(live.Every, 1) >= 1, "every", "%d is not 1 or more", setting.Or(live.Every, 1))
	c.Within("wait", 0.001, week, setting.Or(live.Wait, 1))
	c.Within("patience", 1, week, setting.Or(live.Patience, 1))
	c.Require(live.Log == "" || live.Replay == "", "log", "a replay is not logged again; give log or replay")
	if live.When != "" {
		_, err := newCondition(live.When)
		c.Fail("when", err)
	}
	return cmp.Or(append(errs, c.Err)...)
}

func (d dataTable) checkLive(main Data) error {
	c := setting.Checker{Table: d.key}
	if !d.isLive() {
		c.Require(d.Set == "", "set", "only a running simulation has data sets to choose from; for those of a file, use select")
		return c.Err
	}
	c.Require(len(d.Path) == 1 && slices.Equal(d.Path, main.Path), "path", "a job shows one simulation, and [data] names it alone")
	c.Require(d.Select == nil, "select", "for a running simulation's data sets, use set")
	c.Require(d.Stride == nil, "stride", "for a running simulation, use every in [live]")
	c.Require(d.First >= 0, "first", "a running simulation's steps cannot be counted from the end")
	c.Require(setting.Or(d.Last, d.First) >= d.First, "last", "give a step that is not before the first, %d", d.First)
	c.Require(d.key == "data" || d.First == 0 && d.Last == nil, "first", "a simulation's steps are chosen in [data]")
	return c.Err
}

// planLive checks all that can be checked before the simulation is there.
func (p *Plan) planLive() (err error) {
	j, c := p.job, setting.Checker{Table: "live"}
	p.live = &livePlan{files: map[string]*series{}}
	if p.part.Count > 1 {
		return fault.Inputf("a running simulation cannot be drawn in parts")
	}
	for _, table := range j.dataTables() {
		if table.isLive() {
			continue
		}
		if p.live.files[table.name], err = table.open(formats.OpenChoice, j); err != nil {
			return err
		}
	}
	if j.Live.When != "" {
		p.live.when, err = newCondition(j.Live.When)
		c.Fail("when", err)
	}
	if j.Live.Replay != "" {
		p.live.replay, err = insitu.ReadLog(j.Live.Replay)
		c.Fail("replay", err)
	}
	p.live.log = cmp.Or(j.Live.Log, insitu.LogBeside(cmp.Or(j.Path, j.Data.Path[0])))
	if j.Live.Log != "" {
		c.Fail("log", atomicfile.Check(j.Live.Log))
	}
	isMany := func(*scene.ExtractSettings) bool { return j.Live.Every != nil && j.Live.When == "" }
	return cmp.Or(c.Err, p.planLiveOutput(), p.planExtracts("every step", isMany))
}

func (p *Plan) planLiveOutput() error {
	if !p.draws {
		return nil
	}
	c, path := setting.Checker{Table: "image"}, p.job.Image.Path
	c.Require(!isCinema(path), "path", "a running simulation cannot be drawn into a Cinema database; write pictures or a movie")
	p.output = newOutput(&c, p.job.Image, stepPlaceholder, framePlaceholder)
	c.Require(p.perStep == 1 || HoldsManyFrames(path), "path", "several frames a step need %s in the name, or an .mp4", framePlaceholder)
	c.Require(p.job.picturesHoldManySteps() || p.job.Live.Every == nil || p.job.Live.When != "", "path",
		"every step would be written to %s; put %s in the name, or end it in .mp4", filepath.Base(path), stepPlaceholder)
	return c.Err
}

func (o output) liveStill(frame int, step int64) string {
	return strings.ReplaceAll(o.still(frame), stepPlaceholder, fmt.Sprintf("%06d", step))
}

// liveOptions ask for no due steps; see [Plan.withOutputs].
func (p *Plan) liveOptions(options Options) insitu.Options {
	seconds := func(s *float64) time.Duration { return time.Duration(setting.Or(s, 0) * float64(time.Second)) }
	return insitu.Options{
		Address: p.job.Data.Path[0], Wait: seconds(p.job.Live.Wait), Patience: seconds(p.job.Live.Patience),
		Log: p.live.log, Replay: p.live.replay, Note: options.Note,
	}
}

// withOutputs makes the job's steps due, once it has tried their files.
func (p *Plan) withOutputs(o insitu.Options) (insitu.Options, error) {
	o.Every, o.First = int64(setting.Or(p.job.Live.Every, 1)), int64(p.job.Data.First)
	if last := p.job.Data.Last; last != nil {
		o.Last = new(int64(*last))
	}
	return o, p.job.Locate(checkWritable(p.firstFiles(o.First)))
}

// firstFiles lists what is written of a first step, which has some number.
func (p *Plan) firstFiles(step int64) (files []plannedFile) {
	if p.draws {
		files = append(files, plannedFile{place{key: "image.path"}, cmp.Or(p.output.movie, p.output.liveStill(0, step))})
	}
	return append(files, p.job.resultFiles(oneStep(0, step))...)
}

// liveSources returns the job's data sets at a step of the simulation, [data] first.
func (p *Plan) liveSources(step *insitu.Step) (drawn []render.Source, described []auto.Source, err error) {
	for _, table := range p.job.dataTables() {
		if s := p.live.files[table.name]; s != nil {
			drawn, described = append(drawn, s.file(0)), append(described, s.Source)
			continue
		}
		set, err := table.choose(step)
		if err != nil {
			return nil, nil, p.job.Locate(err)
		}
		source := auto.Source{Name: table.name, Header: set.Header, Field: table.Field, Derived: table.definitions()}
		if err := table.checkAgainst(source); err != nil {
			return nil, nil, p.job.Locate(err)
		}
		set.Source.Derived = source.Derived
		drawn, described = append(drawn, set.Source), append(described, source)
	}
	if len(p.job.Filters) > 0 {
		described, err = p.job.withFilters(described)
	}
	return drawn, described, p.job.Locate(err)
}

func (d dataTable) choose(step *insitu.Step) (insitu.Set, error) {
	if err := step.CheckSet(d.Set); err != nil {
		return insitu.Set{}, err
	}
	var names []string
	for _, set := range step.Sets {
		if d.Set == "" || d.Set == set.Name {
			return set, nil
		}
		names = append(names, set.Name)
	}
	c := setting.Checker{Table: d.key}
	c.Require(len(names) == 0, "set", "step %d has no data set named %q, only %s", step.Number, d.Set, strings.Join(names, ", "))
	return insitu.Set{}, cmp.Or(c.Err, fmt.Errorf("the simulation published no data at step %d; let live.every match the steps at which it does", step.Number))
}
