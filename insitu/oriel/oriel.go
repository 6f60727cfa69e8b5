// Package oriel lets oriel see and steer a simulation that is written in Go. It is the C library of this
// folder, compiled by cgo, so there is nothing to install. oriel.h and docs/insitu.md explain the calls.
package oriel

/*
#cgo CFLAGS: -O3
#cgo LDFLAGS: -pthread
#cgo linux LDFLAGS: -ldl
#include "oriel.h"

extern int orielCombine(int, void *, int);
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Group is the ranks of a parallel simulation, which may be processes or goroutines.
type Group interface {
	Rank() int
	Size() int
	// Combine replaces the bytes, on every rank, by their bitwise OR over all ranks. With MPI, that is an
	// all-reduce in place with MPI_BOR.
	Combine(bytes []byte) error
}

var (
	groups    sync.Map
	lastGroup atomic.Int32
)

//export orielCombine
func orielCombine(group C.int, bytes unsafe.Pointer, count C.int) C.int {
	g, _ := groups.Load(group)
	if g.(Group).Combine(unsafe.Slice((*byte)(bytes), count)) != nil {
		return 1
	}
	return 0
}

// Simulation is one rank's side of the coupling. It is for one goroutine at a time.
type Simulation struct {
	o     *C.oriel
	group C.int
	// pinned holds what a call's C structures point to.
	pinned runtime.Pinner
}

// Start listens for oriel, and writes NAME.oriel, which says where. Every rank calls it; a nil group is one rank.
func Start(name string, group Group) *Simulation {
	s := new(Simulation)
	defer s.pinned.Unpin()
	var ranks *C.oriel_group
	if group != nil {
		s.group = C.int(lastGroup.Add(1))
		groups.Store(s.group, group)
		ranks = &C.oriel_group{rank: C.int(group.Rank()), size: C.int(group.Size()), communicator: s.group, combine: (*[0]byte)(C.orielCombine)}
	}
	s.o = C.oriel_start(s.text(name), ranks)
	return s
}

func (s *Simulation) text(text string) *C.char {
	return (*C.char)(pin(s, append([]byte(text), 0)))
}

func pin[T any](s *Simulation, values []T) unsafe.Pointer {
	if len(values) == 0 {
		return nil
	}
	s.pinned.Pin(&values[0])
	return unsafe.Pointer(&values[0])
}

// result ends a call.
func (s *Simulation) result(status C.int) error {
	s.pinned.Unpin()
	if status != 0 {
		return errors.New(C.GoString(C.oriel_error(s.o)))
	}
	return nil
}

// reject refuses a call as the library does, so that oriel hears of the data that the step lacks.
func (s *Simulation) reject(format string, args ...any) error {
	why := fmt.Sprintf(format, args...)
	C.oriel_reject(s.o, s.text(why))
	return errors.New(why)
}

// Declare declares a parameter that can be steered from low to high. All ranks declare the same ones, in the same order.
func (s *Simulation) Declare(name string, value, low, high float64) error {
	return s.result(C.oriel_declare(s.o, s.text(name), C.double(value), C.double(low), C.double(high)))
}

// DeclareInteger is Declare for a whole number.
func (s *Simulation) DeclareInteger(name string, value, low, high int32) error {
	return s.result(C.oriel_declare_integer(s.o, s.text(name), C.int(value), C.int(low), C.int(high)))
}

// Redeclare says that the program itself has given a parameter another value or range. All ranks call it, outside a step.
func (s *Simulation) Redeclare(name string, value, low, high float64) error {
	return s.result(C.oriel_redeclare(s.o, s.text(name), C.double(value), C.double(low), C.double(high)))
}

// Lock refuses changes to a parameter, and tells whoever tries why. An empty reason unlocks it. Call it outside a step.
func (s *Simulation) Lock(name, why string) error {
	var reason *C.char
	if why != "" {
		reason = s.text(why)
	}
	return s.result(C.oriel_lock(s.o, s.text(name), reason))
}

// Parameter returns a parameter's value, which changes only within EndStep, or NaN if there is no such parameter.
func (s *Simulation) Parameter(name string) float64 {
	defer s.pinned.Unpin()
	return float64(C.oriel_parameter(s.o, s.text(name)))
}

// DeclareLastStep says which step ends the run, so that whoever is attached gets it. All ranks pass the same number.
func (s *Simulation) DeclareLastStep(step int64) { C.oriel_declare_last_step(s.o, C.int64_t(step)) }

// BeginStep reports whether the step's data is wanted. Every rank calls it, and gets the same answer.
func (s *Simulation) BeginStep(step int64, time float64) bool {
	return C.oriel_begin_step(s.o, C.int64_t(step), C.double(time)) != 0
}

// PublishCell gives a set of particles its simulation cell: a corner, the three edges that leave it, and along which it repeats.
func (s *Simulation) PublishCell(set string, origin [3]float64, edges [3][3]float64, periodic [3]bool) error {
	var repeats [3]C.int
	for axis, is := range periodic {
		if is {
			repeats[axis] = 1
		}
	}
	return s.result(C.oriel_publish_cell(s.o, s.text(set), (*C.double)(&origin[0]), (*C.double)(&edges[0][0]), &repeats[0]))
}

// PublishScalar adds a point to a plot. Rank 0's value is the one that counts.
func (s *Simulation) PublishScalar(name string, value float64) error {
	return s.result(C.oriel_publish_scalar(s.o, s.text(name), C.double(value)))
}

// EndStep hands the step over, applies steering, and waits while the run is paused. Every rank calls it.
// It reports whether a parameter has changed.
func (s *Simulation) EndStep() bool { return C.oriel_end_step(s.o) != 0 }

// Stop lets oriel fetch the last steps, and frees everything. Every rank calls it.
func (s *Simulation) Stop() {
	C.oriel_stop(s.o)
	s.o = nil
	groups.Delete(s.group)
}
