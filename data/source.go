package data

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Source is one time step of one data set.
type Source struct {
	File formats.Step
	// Provider, if set, names the [Provider] that takes File's place, and Key is passed to it.
	Provider, Key string
	// Derived gives names to expressions, for use in fields.
	Derived []dataset.Definition
}

// Provider gives an executor its part of some data that is held in memory.
//
// Every part has the header of the whole. Of a grid, it has pieces that cover at least
// [Part.Points]. Of a mesh or particles, only those that [Part.Pieces] names are loaded.
type Provider func(ctx *promise.Context, key string, part Part) (*dataset.Data, error)

var providers = map[string]Provider{}

// RegisterProvider gives a provider its name. Call it from init, so that all ranks have it.
func RegisterProvider(name string, p Provider) { providers[name] = p }

// Set names a data set of an open step. It is plain data, and begins the key of all that is cached of the set.
type Set struct {
	Step   StepID
	Source Source
	Part   Part // zero on rank 0
}

// Owner returns the step that the set belongs to.
func (s Set) Owner() StepID { return s.Step }

// At returns the set as one part sees it.
func (s Set) At(part Part) Set {
	s.Part = part
	return s
}

// Provided reports whether each part can read only its own share, so that work cannot move between them.
func (s Set) Provided() bool { return s.Source.Provider != "" }

var readers = NewCache("data.open", func(ctx *promise.Context, s Set) (d *dataset.Data, err error) {
	if !s.Provided() {
		d, err = s.Source.File.Open()
	} else if provide := providers[s.Source.Provider]; provide != nil {
		d, err = provide(ctx, s.Source.Key, s.Part)
	} else {
		err = fmt.Errorf("no provider of data is named %q", s.Source.Provider)
	}
	if err != nil {
		return nil, err
	}
	own := *d
	own.Threads, own.Prepared = ctx.Threads(), s.readPrepared
	return &own, nil
})

// Reader returns the set's data. A provider's has only the part's share.
func (s Set) Reader(ctx *promise.Context) (*dataset.Data, error) { return readers.Get(ctx, s) }

// openField returns the set's reader, and what a field is on.
func (s Set) openField(ctx *promise.Context, f dataset.Field) (*dataset.Data, dataset.Association, error) {
	d, err := readers.Get(ctx, s)
	if err != nil {
		return nil, "", err
	}
	array, err := d.Resolve(f)
	return d, array.Association, err
}

// HasCells reports whether a data set is a mesh with any cells. One without is only points.
func HasCells(h *dataset.Header) bool {
	return h.Kind == dataset.KindMesh && (h.Made != nil || h.Total().Cells > 0)
}

// GridOf returns a data set's grid, with values on its points or on its cells.
func GridOf(g dataset.Grid, on dataset.Association) geom.Grid {
	return geom.Grid{Dims: g.Dims, CellData: on == dataset.OnCells, Origin: g.Origin, Spacing: g.Spacing, Coordinates: g.Coordinates}
}

// eachRun calls read for each of some runs, on the task's threads. Pieces that were parsed from text are kept for later
// reads, as long as nothing else needs their memory.
func (s Set) eachRun(ctx *promise.Context, d *dataset.Data, runs []run, read func(i int) error) error {
	return inParallel(ctx, len(runs), func(i int) error {
		content, err := d.Pieces[runs[i].piece].Load()
		if err != nil {
			return err
		}
		if content.Parsed == 0 {
			return read(i)
		}
		return ctx.Scoped(func(ctx *promise.Context) error {
			_, err := parsedPieces.Get(ctx, pieceKey{s, runs[i].piece})
			runtime.KeepAlive(content)
			CollectGarbage(ctx)
			return cmp.Or(err, read(i))
		})
	})
}

type pieceKey struct {
	Set
	Piece int
}

type parsedPiece struct{ *dataset.Content }

func (p parsedPiece) Bytes() int64 { return p.Parsed }

var parsedPieces = NewCache("data.parsedPiece", func(ctx *promise.Context, k pieceKey) (parsedPiece, error) {
	d, err := readers.Get(ctx, k.Set)
	if err != nil {
		return parsedPiece{}, err
	}
	content, err := d.Pieces[k.Piece].Load()
	return parsedPiece{content}, err
})
