package field

import (
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// The runtime's topics that a browser is a client of, on rank 0.
var (
	Renders = promise.NewTopic[Request]("render")
	Images  = promise.NewTopic[Picture]("image")
)

// Request asks for a picture. It replaces the viewer's earlier requests, answered or not.
type Request struct {
	Viewer int64 `json:"-"`
	// Serial comes back with the pictures.
	Serial int64 `json:"serial"`
	View   View  `json:"view"`
	Cause  Cause `json:"cause"`
	// Playing says that the next request will be for the next time step, once this one has been shown.
	Playing bool `json:"playing"`
}

// Cause is why a view has changed, which says how to trade sharpness against waiting.
type Cause string

// The causes.
const (
	Edit Cause = "edit" // one change: a draft comes first if the full picture is slow
	Drag Cause = "drag" // more are on their way: drafts, until they pause
	Time Cause = "time" // nobody is waiting: full pictures only, and none is cancelled for it
)

// Extent says how many points a data set has at one step, and where they are.
type Extent struct {
	Name   string         `json:"name"`
	Points int64          `json:"points"`
	Bounds [2]render.Vec3 `json:"bounds"`
}

// Picture answers a request. A draft is followed by the full picture, unless a newer request comes first.
type Picture struct {
	Viewer int64 `json:"-"`
	Serial int64 `json:"serial"`
	Draft  bool  `json:"draft"`
	// Error, if set, takes the place of all that follows.
	Error string `json:"error,omitempty"`

	Camera auto.Camera `json:"camera"`
	// Index is the view's step.
	Index int `json:"index"`
	// Step counts among the data's time steps, or is the simulation's own number.
	Step      int      `json:"step"`
	Time      *float64 `json:"time,omitempty"`
	TimeUnits string   `json:"time_units,omitempty"`
	Date      string   `json:"date,omitempty"`
	// MS is how long it took to draw and encode.
	MS float64 `json:"ms"`
	// Size is the one asked for. A draft has fewer pixels and no annotation; the page draws Sketch over it.
	Size   [2]int               `json:"size"`
	Sketch []annotate.PageShape `json:"sketch,omitempty"`
	// Extents are those of the data sets at this step: each that is read, or that a filter takes.
	Extents []Extent `json:"extents"`
	// Notes tell what the picture cannot: why a layer is empty, or that a simulation has gone further.
	Notes []string `json:"notes,omitempty"`
	// File is a PNG or JPEG file.
	File []byte `json:"-"`
}
