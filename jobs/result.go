package jobs

import (
	"fmt"
	"time"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// Options adjust a run. The functions may be nil.
type Options struct {
	// Fresh renders every frame, even those that an unfinished run has left.
	Fresh bool
	// Progress is told how many of the run's frames are stored. A live run has no total, and does not tell it.
	Progress func(done, total int)
	// Note is told what the user may want to know, such as why a run starts over.
	Note func(string)
	// Keep is shown each frame before its annotation is drawn, perhaps several at once. The pixels are valid only during
	// the call, unless the job is [Job.InMemory].
	Keep func(frame int, page encode.Page)

	// Renderer, unless nil, is used in the place of a new one.
	Renderer *render.Renderer
	// Loaded, unless nil, is a session of that renderer which keeps what the run reads, for later runs on the same data.
	Loaded *session.Session
}

func (o Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// Result describes a run.
type Result struct {
	Ranks     int    `json:"ranks"`
	Transport string `json:"transport"`
	Backend   string `json:"backend"`
	// SetupMS is the time that rendering waited for data to be read and prepared.
	SetupMS float64 `json:"setup_ms"`
	Frames  []Frame `json:"frames"`
	// Tables and Extracts list the job's other results.
	Tables   []Table   `json:"tables,omitempty"`
	Extracts []Extract `json:"extracts,omitempty"`

	// Output is the file or folder that holds all frames, if there is one.
	Output string `json:"output,omitempty"`
	// Stored counts the frames that this run rendered and stored, also if it then failed. If it draws nothing, it counts time steps.
	Stored int `json:"-"`
	// Figure holds the choices that were made, and Look those of its first picture. They are nil if no frame had to be rendered.
	Figure *auto.FigureLook `json:"-"`
	Look   *auto.Look       `json:"-"`
}

func (r *Result) setChoices(look *auto.FigureLook) { r.Figure, r.Look = look, look.First() }

// Frame describes one frame.
type Frame struct {
	Frame int    `json:"frame"`
	Step  int    `json:"step"`
	Path  string `json:"path"`
	// MS runs from the camera being known to the finished pixels on rank 0.
	MS      float64 `json:"ms"`
	Resumed bool    `json:"resumed,omitempty"`
}

// Table describes a table, with the rows that earlier runs and other parts have given it.
type Table struct {
	Kind scene.TableKind `json:"kind"`
	Path string          `json:"path"`
	Rows int             `json:"rows"`
	Plot string          `json:"plot,omitempty"`
}

// Extract describes one file of an extract. One that an earlier run has left is not counted.
type Extract struct {
	Frame   int    `json:"frame"`
	Step    int    `json:"step"`
	Path    string `json:"path"`
	Points  *int   `json:"points,omitempty"`
	Cells   *int   `json:"cells,omitempty"`
	Resumed bool   `json:"resumed,omitempty"`
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
