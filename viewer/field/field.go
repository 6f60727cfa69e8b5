// Package field is the viewer's panel for data: files, time series and running simulations.
//
// The page holds the whole [View], and the server none of it. So each browser has a view of its own, and
// one that reconnects has only to send it again. Views go over a web socket to the topic [Renders], and
// pictures come back from [Images]. Everything else that the page asks is a POST; see calls.go.
package field

import (
	"net/http"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
	"github.com/oriel-hpc/oriel/viewer"
)

// Series is data in files.
type Series interface {
	session.Series
	Steps() int
	// Survey picks the steps that open choices should suit: evenly spread, and no more than most.
	Survey(most int) []int
	// Refresh looks for steps that have come, gone or changed, and returns a number that changes when they have.
	Refresh() (edition int)
}

// JobWriter turns a view into a job file.
type JobWriter interface {
	// JobFile returns a job that draws one time step of a view, or all of them if step is negative.
	JobFile(view session.View, step int) ([]byte, error)
}

// Config says what a panel shows.
type Config struct {
	Runtime  *promise.Runtime
	Renderer *render.Renderer
	// Name starts the names of saved files, and Folder is where a job file is saved on this side.
	Name, Folder string
	// Settings are the first view. Whatever they leave open is chosen from the data.
	Settings auto.Settings
	// Figure has the job's panels, if any, and the length of its movie.
	Figure auto.Figure
	// Format is the extension of the job's pictures. FramesPerStep is 0 unless the job gives it.
	Format        string
	FramesPerStep int
	FPS           float64
	// Tables are the job's. The page plots the first line among them.
	Tables []scene.TableSettings
	Jobs   JobWriter

	// Exactly one of Series and Simulation is set.
	Series     Series
	Simulation *session.Simulation

	// Contents lists what the files of a series hold, and Choose opens some of those items in place of the chosen ones.
	Contents []dataset.Item
	Choose   func([]dataset.Item) (Choice, error)
}

// idleSteps is how many steps of a series stay loaded while no frame uses them: enough for a few viewers,
// or for stepping back and forth.
const idleSteps = 4

// Field serves the panel.
type Field struct {
	Config
	run     *insitu.Run // nil unless there is a simulation
	session *session.Session
	held    *heldSteps
	choices *choices
	viewers *atomic.Int64 // counts those that have connected, and so numbers them
}

// New returns a panel that has read nothing yet.
func New(config Config) *Field {
	f := &Field{Config: config, held: new(heldSteps), choices: &choices{handlers: map[string]http.Handler{}}, viewers: new(atomic.Int64)}
	if live := config.Simulation; live != nil {
		f.run, f.session = live.Run, session.New(config.Renderer, live, 1)
	} else {
		f.session = session.New(config.Renderer, config.Series, idleSteps)
	}
	return f
}

// Panel is for [viewer.Server.Serve].
func (f *Field) Panel() viewer.Panel {
	mux := f.routes()
	mux.Handle("POST /choose", call(f.checkChoice))
	return viewer.Panel{Name: "field", Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("items") && r.URL.Path != "/choose" {
			f.serveChoice(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})}
}

func (f *Field) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /socket", f.serveSocket)
	mux.Handle("POST /start", call(f.start))
	mux.Handle("POST /complete", call(f.complete))
	mux.Handle("POST /filters", call(f.filters))
	mux.Handle("POST /widen", call(f.widen))
	mux.Handle("POST /histogram", call(f.histogram))
	mux.Handle("POST /probe", call(f.probe))
	mux.Handle("POST /picture", call(f.picture))
	mux.Handle("POST /flight", call(f.flight))
	mux.Handle("POST /line", call(f.line))
	mux.Handle("POST /table", call(f.csv))
	mux.Handle("POST /extract", download(f.extract))
	mux.Handle("POST /job", call(f.job))
	if f.run != nil {
		handleSteering(mux, f.run)
		mux.HandleFunc("GET /hold", f.hold)
	}
	return mux
}

// Close frees the time steps that the panel holds. Call it once the server has stopped.
func (f *Field) Close() { f.session.Close() }
