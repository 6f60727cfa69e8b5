package session

import (
	"context"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Series is a sequence of time steps.
type Series interface {
	// Snapshot describes a time step. Files count theirs from 0, and a [Simulation] has [Newest] and [NextDue].
	Snapshot(ctx context.Context, index int) (Snapshot, error)
}

// Snapshot is one time step of all data sets, not yet opened.
type Snapshot struct {
	// Key is comparable, and is equal for two snapshots only if their data is the same.
	Key any
	// Data says where each data set is, and Sources gives its name and fields, in the same order. The filters
	// come after those in Sources.
	Data    []render.Source
	Sources []auto.Source
	Moment  auto.Moment
	// Live is the simulation's step, which the session releases. It is nil for files.
	Live *insitu.Step
}

func (s *Snapshot) release() {
	if s.Live != nil {
		s.Live.Release()
	}
}
