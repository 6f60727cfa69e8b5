package extract

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file cuts a stored mesh into sections. Each run of cells is one, and has no points. Those keep their order, so each
// range of them is a section without cells, which the runs send the points that they use.

// usedPoints is some consecutive ones of a run's points.
type usedPoints struct {
	First  int32    // among those of the run
	Places []int32  // in their range
	Arrays [][]byte // as [pointArrays] lists them
}

var pointsInUse = data.NewShuffle[usedPoints]("extract.pointsInUse")

type splitting struct {
	storedQuestion
	Mail      data.Mail
	Extension string
	// FirstPoints has the place of each piece's first point among all, which are cut into Ranges of RangePoints each.
	FirstPoints         []int
	Ranges, RangePoints int
}

// binOf returns the bin of a range of points. Its number is below 0, since those of runs are their first cells'.
func (s *splitting) binOf(part data.Part, index int) data.Bin {
	return data.Bin{Part: index * part.Of / s.Ranges, Number: index - s.Ranges}
}

var splitRuns = data.NewReduction("extract.splitRuns", func(ctx *promise.Context, part data.Part, s splitting) (all []summary, err error) {
	format, err := export.FormatOf(s.Extension)
	if err != nil {
		return nil, err
	}
	err = s.eachRun(ctx, part, func(r run) error {
		if err := s.sendPoints(ctx, part, &r); err != nil {
			return err
		}
		for _, a := range pointArrays(&r.Mesh) {
			a.Bytes = nil
		}
		cells := section{r.Mesh, r.Numbers}
		ready, err := cells.keep(ctx, s.Mail, part, r.First, format.Tally(&r.Mesh))
		all = append(all, ready)
		return err
	})
	return all, err
}, allSummaries)

func (s *splitting) sendPoints(ctx *promise.Context, part data.Part, r *run) error {
	for from, to := 0, 0; from < len(r.Numbers); from = to {
		index, some := (s.FirstPoints[r.Piece]+int(r.Numbers[from]))/s.RangePoints, usedPoints{First: int32(from)}
		for shift := s.FirstPoints[r.Piece] - index*s.RangePoints; to < len(r.Numbers) && shift+int(r.Numbers[to]) < s.RangePoints; to++ {
			some.Places = append(some.Places, int32(shift+int(r.Numbers[to])))
		}
		for _, a := range pointArrays(&r.Mesh) {
			some.Arrays = append(some.Arrays, a.Bytes[from*a.TupleBytes():to*a.TupleBytes()])
		}
		if err := pointsInUse.Send(ctx, s.Mail, part, r.First, s.binOf(part, index), &some); err != nil {
			return err
		}
	}
	return nil
}

var collectPoints = data.NewReduction("extract.collectPoints", func(ctx *promise.Context, part data.Part, s splitting) (all []summary, err error) {
	for _, number := range pointsInUse.Bins(s.Mail, part) {
		ready, err := s.collect(ctx, part, number)
		if err != nil {
			return nil, err
		}
		all = append(all, ready)
	}
	return all, nil
}, allSummaries)

// collect makes a section of the points of a range that are in use, and tells the runs where theirs are.
func (s *splitting) collect(ctx *promise.Context, part data.Part, number int) (summary, error) {
	format, err := export.FormatOf(s.Extension)
	if err != nil {
		return summary{}, err
	}
	points, unused, lists := section{Mesh: s.Target.empty()}, slices.Repeat([]bool{true}, s.RangePoints), map[data.Bin][]borrowed{}
	arrays := pointArrays(&points.Mesh)
	for _, a := range arrays {
		a.Bytes = make([]byte, s.RangePoints*a.TupleBytes())
	}
	err = pointsInUse.Empty(ctx, s.Mail, part, number, func(from data.Bin, some usedPoints) error {
		list := make([]borrowed, len(some.Places))
		for i, place := range some.Places {
			unused[place], list[i] = false, borrowed{some.First + int32(i), place}
		}
		for n, a := range arrays {
			size := a.TupleBytes()
			for i, place := range some.Places {
				copy(a.Bytes[int(place)*size:][:size], some.Arrays[n][i*size:])
			}
		}
		lists[from] = list
		return nil
	})
	ranks := dropPoints(&points.Mesh, unused)
	for _, list := range lists {
		for i := range list {
			list[i].Rank = ranks[list[i].Rank]
		}
	}
	if err == nil {
		err = sendEach(ctx, borrowedPoints, s.Mail, part, number, lists)
	}
	if err != nil {
		return summary{}, err
	}
	ready, err := points.keep(ctx, s.Mail, part, number, format.Tally(&points.Mesh))
	ready.Narrows = points.Mesh.NarrowPoints()
	return ready, err
}

// writeStored has the executors write a mesh as it is stored, in sections.
func (e *extraction) writeStored(ctx context.Context, to destination) (written Written, err error) {
	cluster := e.step.Cluster
	err = e.askStored(ctx, func(q storedQuestion) error {
		return e.step.WithMail(ctx, func(mail data.Mail) error {
			s, points := splitting{storedQuestion: q, Mail: mail, Extension: e.Format.Extension}, 0
			for _, size := range e.header.Sizes {
				s.FirstPoints, points = append(s.FirstPoints, points), points+size.Points
			}
			pointBytes, _ := e.storedBytes()
			s.Ranges = min(max(1+points*pointBytes/filter.SectionBytes(cluster.Budget), cluster.Parts()), filter.MostSections(cluster.Parts()))
			s.RangePoints = points/s.Ranges + 1
			cells, err := splitRuns.Run(ctx, cluster, s)
			if err == nil {
				err = pointsInUse.Deliver(ctx, cluster, mail)
			}
			if err != nil {
				return err
			}
			ranges, err := collectPoints.Run(ctx, cluster, s)
			if err == nil {
				written, err = e.writeReady(ctx, mail, slices.Concat(ranges, cells), new(q.Target.empty()), to)
			}
			return err
		})
	})
	return written, err
}
