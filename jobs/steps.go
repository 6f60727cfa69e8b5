package jobs

import (
	"context"
	"fmt"
	"os"

	"github.com/pelletier/go-toml/v2"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/session"
)

// Steps is a job's time steps, for a caller that takes their tables and extracts itself.
type Steps struct {
	*session.Session
	Count int
	// Notes say what had to be guessed or left out in reading the files.
	Notes []string
}

// OpenSteps checks the job against the headers of its data, and leaves its outputs alone. The steps must be closed.
func (j *Job) OpenSteps(options Options) (Steps, error) {
	t, err := j.openTimeline(formats.OpenChoice)
	if err == nil {
		err = j.checkResultsAgainst(t.sources())
	}
	if err != nil {
		return Steps{}, j.Locate(err)
	}
	return Steps{options.newSession(options.Renderer, t), t.steps(), t.notes()}, nil
}

// newSession shares the steps that earlier runs have left open, if there are such.
func (o Options) newSession(renderer *render.Renderer, t *timeline) *session.Session {
	if o.Loaded == nil {
		return session.New(renderer, t, 0)
	}
	return o.Loaded.Beside(sharedTimeline{t})
}

// sharedTimeline has keys that hold between jobs.
type sharedTimeline struct{ *timeline }

func (t sharedTimeline) Snapshot(ctx context.Context, step int) (session.Snapshot, error) {
	snapshot, err := t.timeline.Snapshot(ctx, step)
	key := fmt.Appendln(nil, snapshot.Data, snapshot.Moment.Step, snapshot.Moment.Steps)
	for _, source := range snapshot.Sources {
		if key = fmt.Appendln(key, source.Name, source.Field); source.Filter != nil {
			settings, _ := toml.Marshal(source.Filter.FilterSettings) // they came from a job
			key = fmt.Appendln(key, string(settings), source.Filter.Expected)
		}
	}
	for _, source := range snapshot.Data {
		for _, path := range source.File.Paths {
			if info, err := os.Stat(path); err == nil {
				key = fmt.Appendln(key, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	snapshot.Key = string(key)
	return snapshot, err
}
