package jobs

import (
	"time"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
)

// Plan is a job whose data has been found and whose output can be written.
type Plan struct {
	job *Job
	// One of data and live is set: the job shows files, or a running simulation. Files that are watched have neither.
	data     *timeline
	live     *livePlan
	draws    bool // whether the job makes pictures; output is zero otherwise
	output   output
	part     Part
	showcase bool
	keep     func(frame int, page encode.Page) // as in [Options]
	// choosesStep says that one of several time steps is shown, and that the user has not said which.
	choosesStep bool
	elapsed     time.Duration // in reading headers

	resultsFirst *Plan // writes the tables and extracts, if the picture is one for all steps

	steps, perStep int // a simulation's steps are not known, and count as 0
	first, end     int // this part's frames
}

// Plan checks the job against the headers of its data, and tries its output. It needs no ranks and changes nothing.
func (j *Job) Plan(part Part) (*Plan, error) {
	started := time.Now()
	if err := j.check(); err != nil {
		return nil, j.Locate(err)
	}
	p := &Plan{job: j, part: part, draws: j.Draws(), perStep: setting.Or(j.Image.Frames, 1)}
	plan := p.planFiles
	if j.IsLive() {
		plan = p.planLive
	} else if j.Data.Watch != nil {
		plan = p.planWatch
	}
	err := plan()
	if err == nil {
		err = new(p.figure()).CheckLengths()
	}
	if err != nil {
		return nil, j.Locate(err)
	}
	p.elapsed = time.Since(started)
	return p, nil
}

// planFiles counts the frames, and finds this part's.
func (p *Plan) planFiles() (err error) {
	if p.data, err = p.job.openTimeline(formats.OpenChoice); err != nil {
		return err
	}
	if p.steps = p.data.steps(); new(p.job.Figure()).IsStill() {
		if err := p.planStill(); err != nil {
			return err
		}
	}
	if isCinema(p.job.Image.Path) {
		p.perStep = p.job.Cinema.views()
	} else if p.job.Image.Frames == nil && HoldsManyFrames(p.job.Image.Path) {
		p.perStep = p.job.framesPerStep(p.steps)
	}
	if pinned := p.part.Frames; pinned > p.Frames() || pinned%p.perStep != 0 {
		return fault.Inputf("the job had %d frames when it was divided into parts, but has %d now; submit it again", pinned, p.Frames())
	} else if pinned > 0 {
		p.steps = pinned / p.perStep
	}
	if p.Frames() > maxFrames {
		return fault.Inputf("%d time steps of %d frames pass the limit of %d frames a job", p.steps, p.perStep, maxFrames)
	}
	p.first, p.end = p.part.share(p.Frames())
	if err := p.job.checkResultsAgainst(p.data.sources()); err != nil {
		return err
	}
	return p.planOutput()
}

// Frames returns the number of frames in the whole job, whatever the part. One that draws nothing has one for each time step.
func (p *Plan) Frames() int { return p.steps * p.perStep }

// Showcase gives a single time step the improvements of [auto.Still.Improve].
func (p *Plan) Showcase() { p.showcase = true }

// inputs lists the files that the job reads, given its time steps.
func (j *Job) inputs(data *timeline) (paths []string) {
	for _, s := range data.series {
		paths = append(paths, s.all.AllFiles...)
	}
	for _, layer := range j.everyLayer().Layers {
		if auto.IsPresetFile(layer.Colormap) {
			paths = append(paths, layer.Colormap)
		}
	}
	return paths
}
