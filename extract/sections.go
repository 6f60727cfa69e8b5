package extract

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has the executors write a mesh that is too large to gather, as the bytes that gathering would give.
//
// The mesh is cut into sections, which follow each other in the file. Each point belongs to one section, which tells the others
// that use it where it is among its own. Rank 0 adds up what the sections hold, and so finds where each begins.
// sections_made.go cuts up the output of filters, and sections_stored.go a mesh as it is stored.

// section waits on its executor until it is written.
type section struct {
	// Mesh has cells over its own numbers of points, and the values of those which belong to the section.
	Mesh export.Mesh
	// Ranks has the place of each point among those that belong to the section. Those of others have any number.
	Ranks []int32
}

// borrowed tells a section the Rank of one of its points in the section that this belongs to.
type borrowed struct{ Point, Rank int32 }

var (
	readySections  = data.NewShuffle[section]("extract.ready")
	borrowedPoints = data.NewShuffle[[]borrowed]("extract.borrowed")
)

// summary describes a section that is ready. Sections are in the order of their bins' numbers.
type summary struct {
	Bin data.Bin
	export.Tally
	// Narrows says that float32 holds its points.
	Narrows bool
}

func allSummaries(a, b []summary) []summary { return slices.Concat(a, b) }

// keep leaves a section ready in one of the part's bins.
func (s *section) keep(ctx *promise.Context, mail data.Mail, part data.Part, number int, tally export.Tally) (summary, error) {
	bin := data.Bin{Part: part.Index, Number: number}
	return summary{Bin: bin, Tally: tally}, readySections.Send(ctx, mail, part, number, bin, s)
}

// writing asks for some sections to be written.
type writing struct {
	Mail      data.Mail
	Extension string
	Path      sharedPath
	Frame     export.Frame
	All       export.Tally
	Narrow    bool
	// FirstPoints has the number of the first point of each section that has any.
	FirstPoints map[int]int
	// Sections has, in the place of each one's tally, that of all before it.
	Sections []summary
}

var writeSections = data.NewReduction("extract.writeSections", func(ctx *promise.Context, part data.Part, w writing) ([]scrap, error) {
	format, err := export.FormatOf(w.Extension)
	if err != nil {
		return nil, err
	}
	return w.Path.write(func(put func(int64, []byte) error) (err error) {
		for _, wanted := range w.Sections {
			if wanted.Bin.Part != part.Index || err != nil {
				continue
			}
			err = readySections.Empty(ctx, w.Mail, part, wanted.Bin.Number, func(_ data.Bin, s section) error {
				if err := w.number(ctx, part, &s, wanted, format); err != nil {
					return err
				}
				return format.WriteSection(export.Section{Mesh: &s.Mesh, Before: wanted.Tally, All: w.All}, w.Frame, put)
			})
		}
		return err
	})
}, allScraps)

// number gives a section's points the numbers and the type that they have in the file.
func (w *writing) number(ctx *promise.Context, part data.Part, s *section, at summary, format export.Format) error {
	if w.Narrow {
		s.Mesh.NarrowPoints()
	}
	for i := range s.Ranks {
		s.Ranks[i] += int32(at.Points)
	}
	err := borrowedPoints.Empty(ctx, w.Mail, part, at.Bin.Number, func(from data.Bin, points []borrowed) error {
		first := int32(w.FirstPoints[from.Number])
		for _, b := range points {
			s.Ranks[b.Point] = first + b.Rank
		}
		return nil
	})
	for i := 0; i < len(s.Mesh.Connectivity) && !format.Unnumbered; i++ {
		s.Mesh.Connectivity[i] = s.Ranks[s.Mesh.Connectivity[i]]
	}
	return err
}

// writeReady writes the sections, once they have told each other of their points. like has their arrays, and no cells.
func (e *extraction) writeReady(ctx context.Context, mail data.Mail, sections []summary, like *export.Mesh, to destination) (Written, error) {
	cluster := e.step.Cluster
	if err := borrowedPoints.Deliver(ctx, cluster, mail); err != nil {
		return Written{}, err
	}
	w := writing{Mail: mail, Extension: e.Format.Extension, Narrow: e.isStored(), FirstPoints: map[int]int{}}
	slices.SortFunc(sections, func(a, b summary) int { return cmp.Compare(a.Bin.Number, b.Bin.Number) })
	for i, s := range sections {
		if s.Points > 0 {
			w.FirstPoints[s.Bin.Number], w.Narrow = w.All.Points, w.Narrow && s.Narrows
		}
		sections[i].Tally, w.All = w.All, w.All.Plus(s.Tally)
	}
	if max(w.All.Points, w.All.Cells.Cells) > dataset.MaxPiece {
		return Written{}, fault.Inputf("it has more than 2^31 points or cells, which one file cannot hold; write .pvtu or .pvtp")
	}
	if w.Narrow {
		like.NarrowPoints()
	}
	return Written{w.All.Points, w.All.Cells.Cells}, to.withDraft(ctx, cluster, func(d draft) (err error) {
		if w.Frame, err = e.Format.WriteMeshFrame(d, like, w.All); err != nil {
			return withoutName(err)
		}
		w.Path = d.shared
		for _, w.Sections = range inRounds(sections, cluster.Parts(), d.shared != "") {
			scraps, err := writeSections.Run(ctx, cluster, w)
			if err == nil {
				err = d.writeScraps(scraps)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// inRounds gives each part a few sections at a time, so that rank 0 has few scraps in hand. If all is scraps, it gives out one.
func inRounds(sections []summary, parts int, shared bool) (rounds [][]summary) {
	if !shared {
		return slices.Collect(slices.Chunk(sections, 1))
	}
	const together = 64
	each, given := max(together/parts, 1), make([]int, parts)
	for _, s := range sections {
		round := given[s.Bin.Part] / each
		if given[s.Bin.Part]++; round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], s)
	}
	return rounds
}

// sendEach sends each of some bins its list.
func sendEach[T any](ctx *promise.Context, shuffle *data.Shuffle[[]T], mail data.Mail, part data.Part, from int, lists map[data.Bin][]T) error {
	for to, list := range lists {
		if err := shuffle.Send(ctx, mail, part, from, to, &list); err != nil {
			return err
		}
	}
	return nil
}

// pointArrays returns a mesh's points, and the arrays on them.
func pointArrays(m *export.Mesh) []*export.Array {
	arrays := []*export.Array{&m.Points}
	for i := range m.Arrays {
		if m.Arrays[i].Association == dataset.OnPoints {
			arrays = append(arrays, &m.Arrays[i])
		}
	}
	return arrays
}

// dropPoints takes some points out of a mesh's arrays, in place. It returns the new place of each of the others.
func dropPoints(m *export.Mesh, dropped []bool) (ranks []int32) {
	ranks, arrays, kept := make([]int32, len(dropped)), pointArrays(m), 0
	for to := 0; to < len(dropped); to++ {
		from := to
		for ; to < len(dropped) && !dropped[to]; to++ {
			ranks[to] = int32(kept + to - from)
		}
		for i := 0; i < len(arrays) && kept < from && from < to; i++ {
			size := arrays[i].TupleBytes()
			copy(arrays[i].Bytes[kept*size:], arrays[i].Bytes[from*size:to*size])
		}
		kept += to - from
	}
	for _, a := range arrays {
		a.Bytes = a.Bytes[:kept*a.TupleBytes()]
	}
	return ranks
}
