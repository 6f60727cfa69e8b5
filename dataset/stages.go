package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/formula"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// A field that takes derivatives, or mixes points and cells, is computed in stages, each from terms of earlier ones.
// This package computes those of grids. A mesh's neighbours may be anywhere in its files, or on other executors, so
// package data computes its stages, and hands back the last as [Data.Prepared].
type (
	// Stage is a part of a field that can be computed sample by sample, once its terms are known.
	Stage = formula.Stage
	// Term is a value that a stage takes from an earlier one.
	Term = formula.Term
	// StageInput names one of a stage's terms, by its Array.
	StageInput = formula.Input
)

// The kinds of term that meshes have.
const (
	TermValue      = formula.Value
	TermMean       = formula.Mean
	TermDerivative = formula.First
	TermLaplacian  = formula.Laplacian
)

// MostReach is how many layers of samples round a box its derivatives may need.
const MostReach = formula.MostReach

// MayDifferentiate reports whether any expression within a text could take a derivative.
func MayDifferentiate(text string) bool { return formula.MayDifferentiate(text) }

// AssociationOf returns what a stage's results are on.
func AssociationOf(s *Stage) Association {
	if s.Site == formula.AtCells {
		return OnCells
	}
	return OnPoints
}

// Stages returns the last stage of a field, or nil if each of its samples follows from that sample's own values.
func (h *Header) Stages(f Field) (*Stage, error) {
	p, err := h.compile(f)
	if err != nil {
		return nil, err
	}
	return p.stage, nil
}

// space says how the data gives derivatives, or is nil if it has none.
func (h *Header) space() *formula.Space {
	switch {
	case h.onlyPoints():
		return nil
	case h.Oblique != nil:
		rates := h.Oblique.inverse()
		for a := range rates {
			for w := range rates[a] {
				rates[a][w] *= h.Oblique.Grid.Spacing[a]
			}
		}
		return &formula.Space{Rates: &rates}
	}
	return &formula.Space{HasSecond: h.Kind == KindVolume && !h.isAdaptive()}
}

func (h *Header) onlyPoints() bool {
	hasCells := slices.ContainsFunc(h.Sizes, func(s Size) bool { return s.Cells > 0 })
	return h.Kind == KindParticles || h.Kind == KindMesh && !hasCells && !h.isEmpty() && h.Made == nil
}

func noNeighbors(f Field) error {
	return fault.Inputf("field %.80q: %w, and this data has only points; deposit them on a grid first, with a source whose filter is \"deposit\"", f.Name, formula.ErrNoSpace)
}

// split gives a program its stages, if it needs any.
func (h *Header) split(p *program) {
	if h.onlyPoints() { // a particle is its own cell
		return
	}
	siteOf := map[Association]formula.Site{OnPoints: formula.AtPoints, OnCells: formula.AtCells}
	stage := p.Split(siteOf[p.result.Association], func(in formula.Input) formula.Site {
		switch {
		case in.Array != coordinate:
			return siteOf[h.Arrays[in.Array].Association]
		case in.Component == levelComponent:
			return formula.AtCells
		case h.HasGrid():
			return formula.Anywhere
		}
		return formula.AtPoints
	})
	if !stage.ReadsArrays() {
		p.stage = stage
	}
}

// FitsFloat32 reports whether float32 holds one of a stage's results exactly.
func (h *Header) FitsFloat32(s *Stage, result int) bool {
	in, plain := s.PlainResult(result)
	return plain && s.ReadsArrays() && in.Array != coordinate && h.Arrays[in.Array].Type.FitsFloat32()
}

// ReadStage fills dst, which has a slice for each result of a stage that reads arrays, from the points or cells of a piece.
func (d *Data) ReadStage(s *Stage, piece, from int, dst [][]float64) error {
	to := from + len(dst[0])
	content, err := d.loadRange(AssociationOf(s), piece, from, to)
	if content == nil || err != nil {
		return err
	}
	sampler := newSampler(&program{Formula: s.Formula}, content, nil)
	defer sampler.close()
	chunk := max(1, chunkBytes/sampler.tupleBytes())
	for first := from; first < to; first += chunk {
		end := min(first+chunk, to)
		if err := sampler.load(first, end-first); err != nil {
			return err
		}
		for at := first; at < end; at += maxRun {
			for i, values := range sampler.compute(at, min(maxRun, end-at)) {
				copy(dst[i][at-from:], values)
			}
		}
	}
	return nil
}

// ErrUnprepared says that a mesh's field has stages, and that they have not been computed.
var ErrUnprepared = errors.New("its derivatives have not been computed, or were lost with a rank")

// readPrepared is readRange for a program with stages.
func readPrepared[T Number](d *Data, p *program, piece, from int, dst []T) (rounded Range, err error) {
	var buffer scratch.Buffer
	defer buffer.Release()
	const chunk = 1 << 16
	for at := 0; at < len(dst); at += chunk {
		values := scratch.Borrow[float64](&buffer, min(chunk, len(dst)-at))
		if err = ErrUnprepared; d.Prepared != nil {
			err = d.Prepared(p.field, piece, from+at, values)
		}
		if err != nil {
			return Range{}, fmt.Errorf("field %.80q: %w", p.field.Name, err)
		}
		rounded = rounded.Union(deliver(p, dst[at:][:len(values)], values))
	}
	return rounded, nil
}
