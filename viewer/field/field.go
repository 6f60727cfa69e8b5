// Package field is the viewer's panel for data: files, time series and running simulations.
//
// The page holds the whole [View], and the server none of it. So each browser has a view of its own, and
// one that reconnects has only to send it again. Views go over a web socket to the topic [Renders], and
// pictures come back from [Images]. Everything else that the page asks is a POST; see calls.go.
package field

import (
	"net/http"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/viewer"
)

// Series is data in files.
type Series interface {
	Steps() int
	// Step returns the data sets of a time step, for the renderer and for package auto.
	Step(step int) ([]render.Source, []auto.Source, auto.Moment, error)
	// Survey picks the steps that open choices should suit: evenly spread, and no more than most.
	Survey(most int) []int
	// Refresh looks for steps that have come, gone or changed, and returns a number that changes when they have.
	Refresh() (edition int)
	// Rewrites counts the times that Refresh has found a file changed.
	Rewrites() int
}

// JobWriter turns a view into a job file.
type JobWriter interface {
	// JobFile returns a job that draws one time step with the settings, or all of them if step is negative.
	JobFile(settings auto.Settings, step int) ([]byte, error)
}

// Config says what a panel shows.
type Config struct {
	Runtime  *promise.Runtime
	Renderer *render.Renderer
	// Name starts the names of saved files, and Folder is where a job file is saved on this side.
	Name, Folder string
	// Settings are the first view. Whatever they leave open is chosen from the data.
	Settings auto.Settings
	// Showcase gives them the finish of [auto.Settings.Showcase].
	Showcase bool
	Jobs     JobWriter

	// Exactly one of Series and Run is set.
	Series Series
	Run    *insitu.Run
	// Sources, with Run, returns the job's data sets at a step, for the renderer and for package auto.
	Sources func(*insitu.Step) ([]render.Source, []auto.Source, error)
}

// Field serves the panel.
type Field struct {
	Config
	steps   *steps
	viewers atomic.Int64 // how many there have been, which numbers them
}

// New returns a panel that has read nothing yet.
func New(config Config) *Field {
	f := &Field{Config: config}
	f.steps = newSteps(&f.Config)
	return f
}

// Panel is for [viewer.Server.Serve].
func (f *Field) Panel() viewer.Panel {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /socket", f.attend)
	mux.Handle("POST /start", call(f.start))
	mux.Handle("POST /complete", call(f.complete))
	mux.Handle("POST /histogram", call(f.histogram))
	mux.Handle("POST /probe", call(f.probe))
	mux.Handle("POST /picture", call(f.picture))
	mux.Handle("POST /job", call(f.job))
	if f.Run != nil {
		handleSteering(mux, f.Run)
		mux.HandleFunc("GET /hold", f.hold)
	}
	return viewer.Panel{Name: "field", Handler: mux}
}

// Close frees the time steps that the panel holds. Call it once the server has stopped.
func (f *Field) Close() { f.steps.close() }
