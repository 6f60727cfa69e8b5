// Package sst reads a stream of ADIOS2's engine SST. Each step that is wanted is saved as a frame, which is a short-lived file,
// and then opens as a BP file with the same variables would.
package sst

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/adios"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/openpmd"
)

// Extension is that of the contact file, by which a writer says where it listens.
const Extension = ".sst"

// ErrNoData says that a step has nothing to draw.
var ErrNoData = errors.New("the step has no data")

// Reader is connected to at most one stream. Only Kill may be called during another call.
type Reader struct{ bp.Stream }

// NewReader starts the library's process.
func NewReader() (Reader, error) {
	s, err := bp.NewStream()
	return Reader{s}, err
}

// Connect opens the stream of a contact file. It waits until the writer takes new readers, which it does between its steps.
func (r Reader) Connect(contactFile string) error {
	return r.Stream.Connect(strings.TrimSuffix(contactFile, Extension))
}

// Step is what is known of a step before it is saved.
type Step struct {
	// Number counts the writer's steps from 0, and Time is that too unless a variable gives one.
	Number int64
	Time   float64
	// Scalars are the single numbers, in the order of their names. Tables and conditions have a time and a step already, so
	// the first is left out, and the second is "writer step".
	Scalars []Scalar
	// HasMesh says that it has cells, which later steps may rely on.
	HasMesh bool
}

// Scalar is a variable that is a single number.
type Scalar struct {
	Name  string
	Value float64
}

// Next leaves the present step, and waits a moment for another. It returns nil if none has come, and io.EOF if none will.
func (r Reader) Next() (*Step, error) {
	listed, err := r.Stream.Next()
	if listed == nil {
		return nil, err
	}
	s := &Step{Number: int64(listed.Number), Time: float64(listed.Number), HasMesh: adios.HasMesh(listed)}
	if timed := adios.Timed(listed); timed.HasTime {
		s.Time = timed.Time
	}
	for _, v := range listed.Variables {
		switch {
		case !v.IsNumber() || v.Name == "time":
		case v.Name == "step":
			s.Scalars = append(s.Scalars, Scalar{"writer step", v.Value})
		default:
			s.Scalars = append(s.Scalars, Scalar{v.Name, v.Value})
		}
	}
	return s, nil
}

// Set is one data set of a saved step.
type Set struct {
	// Frames has the step's own last. An earlier one has the mesh.
	Frames []string
	// Select chooses it, if there is a choice.
	Select []string
}

func (s Set) format() (*container.Format, string) {
	path := bp.FramesPath(s.Frames...)
	if own := bp.FramesPath(s.Frames[len(s.Frames)-1]); openpmd.Format.Claims(own) {
		return openpmd.Format, own
	}
	return adios.Format, path
}

// Open describes the data set.
func (s Set) Open() (*dataset.Data, error) {
	format, path := s.format()
	choice := dataset.Choice{Select: s.Select, InSeries: true}
	steps, err := format.Steps(path, choice)
	if err != nil || len(steps) == 0 {
		return nil, cmp.Or(err, ErrNoData)
	}
	last := steps[len(steps)-1]
	d, err := format.Open(path, last.Name, choice)
	if err == nil && last.HasTime {
		d.Time, d.HasTime = last.Time, true
	}
	return d, err
}

// Named is a data set with its name and description.
type Named struct {
	Set
	Name   string
	Header *dataset.Header
	// Problem, unless nil, says that the stream has dropped what the data set needs. It then has no header.
	Problem error
}

// Sets lists the data sets of a saved step, with the one that a file would show first. Others that a file could not
// show either are left out.
func Sets(frames ...string) ([]Named, error) {
	first, err := Set{Frames: frames}.Open()
	if err != nil {
		return nil, err
	}
	sets := []Named{{Set{Frames: frames}, cmp.Or(first.ChosenSet(), "data"), &first.Header, nil}}
	for _, item := range first.Contents {
		if item.Chosen || item.Extra && item.Kind != dataset.KindVolume || slices.ContainsFunc(sets, func(s Named) bool { return s.Name == item.Name }) {
			continue
		}
		other := Set{frames, []string{item.Name}}
		if d, err := other.Open(); err == nil && !item.Extra {
			sets = append(sets, Named{other, item.Name, &d.Header, nil})
		} else if errors.Is(err, openpmd.ErrNoLabels) {
			sets = append(sets, Named{other, item.Name, nil, err})
		}
	}
	return sets, nil
}
