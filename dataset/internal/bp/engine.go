package bp

import (
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// The values of the library's enumerations.
const (
	modeRead        = 2
	modeSync        = 5
	stepModeRead    = 2
	stepOK          = 0
	stepOtherError  = -1
	shapeLocalValue = 3
	shapeLocalArray = 4
)

// place names a step of a file, as it was when it was opened.
type place struct {
	Path, Engine string
	// Stamp differs between states of the file.
	Stamp string
	Step  int
}

// engine is a file that a helper has open, within one step.
//
// It goes through the steps as a stream does, and so only forwards. The library's random access would lose the values
// that attributes had at earlier steps, and counts each variable's steps by themselves.
type engine struct {
	place
	c                *dynlib.Handle
	adios, io, state int64
}

// engines holds the open files, the one that was used last coming last. A mesh that is written once takes two.
var engines []*engine

const maxEngines = 4

var errEnd = errors.New("it has no such step any more")

// within runs use on an engine that is within a step. One that has failed is not used again.
func within[Reply any](c *dynlib.Handle, at place, use func(*engine) (Reply, error)) (reply Reply, err error) {
	printed() // warnings must not be taken for the reason of a later failure
	e := takeEngine(at)
	if e == nil {
		e = &engine{place: at, c: c}
		err = e.open()
	}
	for err == nil && e.Step < at.Step {
		err = e.advance()
	}
	if err == nil {
		reply, err = use(e)
	}
	if err != nil {
		e.close()
		return reply, err
	}
	if engines = append(engines, e); len(engines) > maxEngines {
		engines[0].close()
		engines = engines[1:]
	}
	return reply, nil
}

// takeEngine returns the engine that has the shortest way to a place, or nil.
func takeEngine(at place) (best *engine) {
	for _, e := range engines {
		if e.Path == at.Path && e.Stamp == at.Stamp && e.Step <= at.Step && (best == nil || e.Step > best.Step) {
			best = e
		}
	}
	engines = slices.DeleteFunc(engines, func(e *engine) bool { return e == best })
	return best
}

func (e *engine) open() error {
	c := e.c
	if e.adios = c.Call("adios2_init_serial"); e.adios == 0 {
		return failure()
	}
	e.io, e.Step = c.Call("adios2_declare_io", e.adios, "oriel"), -1
	c.Call("adios2_set_engine", e.io, e.Engine)
	// The library would wait for an hour for what is missing. With StreamReader, BP4 parses only as far as it is read.
	c.Call("adios2_set_parameters", e.io, "OpenTimeoutSecs=0.2,BeginStepPollingFrequencySecs=0.01,StreamReader=On,Threads=1")
	// Its usual way of reading files would also wait for ever at the end of a short one.
	var transport int
	c.Call("adios2_add_transport", &transport, e.io, "File")
	c.Call("adios2_set_transport_parameter", e.io, transport, "Library", "stdio")
	if e.state = c.Call("adios2_open", e.io, e.Path, modeRead); e.state == 0 {
		return failure()
	}
	return nil
}

func (e *engine) advance() error {
	if e.Step >= 0 {
		if err := check(e.c, "adios2_end_step", e.state); err != nil {
			return err
		}
	}
	var status int32
	const timeout float32 = 0
	switch err := check(e.c, "adios2_begin_step", e.state, stepModeRead, timeout, &status); {
	case err != nil:
		return err
	case status == stepOtherError:
		return failure()
	case status != stepOK:
		return errEnd
	}
	e.Step++
	return nil
}

func (e *engine) close() {
	if e.state != 0 {
		e.c.Call("adios2_close", e.state)
	}
	if e.adios != 0 {
		e.c.Call("adios2_finalize", e.adios)
	}
}
