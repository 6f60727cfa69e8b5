package extract

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file finds the points that sections of a filter's output share. Each belongs to the first section that has it.
// Points go to bins by a hash of their places and values, so that twins meet.

// sighting is one section's copy of a point.
type sighting struct {
	Hash  uint64
	At    mesh.Point
	Point int32
}

// copyOf names a section's point.
type copyOf struct{ Section, Point int32 }

// twins says that a point repeats one of an earlier section. Both sections are told.
type twins struct{ First, Repeat copyOf }

var (
	joinedSections = data.NewShuffle[export.Mesh]("extract.joined")
	sightings      = data.NewShuffle[[]sighting]("extract.sightings")
	foundTwins     = data.NewShuffle[[]twins]("extract.twins")
)

type welding struct {
	filter.Sections
	Target    target
	Extension string
}

var joinSections = data.NewBroadcast("extract.joinSections", func(ctx *promise.Context, part data.Part, w welding) error {
	bins := max(part.Of, w.Count()/2)
	return w.Each(ctx, part, func(number int, p *filter.Patch) error {
		m := w.Target.meshOf(p, w.Arrays())
		err := joinedSections.Send(ctx, w.Mail, part, number, data.BinAmong(part.Of, number), m)
		if err != nil || !w.Weld || w.Count() == 1 {
			return err
		}
		lists, private := make([][]sighting, bins), p.Private
		for point, hash := range p.Hashes() {
			if len(private) > 0 && int(private[0]) == point {
				private = private[1:]
				continue
			}
			list := &lists[int(uint64(uint32(hash))*uint64(bins)>>32)]
			*list = append(*list, sighting{hash, mesh.Point(p.Points[3*point:]), int32(point)})
		}
		for bin := 0; bin < bins && err == nil; bin++ {
			err = sightings.Send(ctx, w.Mail, part, number, data.BinAmong(part.Of, bin), &lists[bin])
		}
		return err
	})
})

var findTwins = data.NewBroadcast("extract.findTwins", func(ctx *promise.Context, part data.Part, mail data.Mail) error {
	for _, bin := range sightings.Bins(mail, part) {
		var hashes []uint64
		var places []mesh.Point
		var copies []copyOf
		err := sightings.Empty(ctx, mail, part, bin, func(from data.Bin, some []sighting) error {
			for _, s := range some {
				hashes, places, copies = append(hashes, s.Hash), append(places, s.At), append(copies, copyOf{int32(from.Number), s.Point})
			}
			return nil
		})
		if err != nil {
			return err
		}
		lists := map[data.Bin][]twins{}
		for i, first := range mesh.FirstOfEach(hashes) {
			if pair := (twins{copies[first], copies[i]}); pair.First.Section != pair.Repeat.Section && places[first] == places[i] {
				for _, section := range [2]int32{pair.First.Section, pair.Repeat.Section} {
					to := data.BinAmong(part.Of, int(section))
					lists[to] = append(lists[to], pair)
				}
			}
		}
		if err := sendEach(ctx, foundTwins, mail, part, bin, lists); err != nil {
			return err
		}
	}
	return nil
})

var dropRepeats = data.NewReduction("extract.dropRepeats", func(ctx *promise.Context, part data.Part, w welding) (all []summary, err error) {
	for _, number := range joinedSections.Bins(w.Mail, part) {
		err = joinedSections.Empty(ctx, w.Mail, part, number, func(_ data.Bin, m export.Mesh) error {
			ready, err := w.dropRepeats(ctx, part, number, m)
			all = append(all, ready)
			return err
		})
		if err != nil {
			break
		}
	}
	return all, err
}, allSummaries)

// dropRepeats leaves a section the points that belong to it, and tells later ones where those that they repeat are.
func (w *welding) dropRepeats(ctx *promise.Context, part data.Part, number int, m export.Mesh) (summary, error) {
	format, err := export.FormatOf(w.Extension)
	if err != nil {
		return summary{}, err
	}
	var lent []twins
	repeats, places := make([]bool, m.Points.Tuples()), m.Points
	err = foundTwins.Empty(ctx, w.Mail, part, number, func(_ data.Bin, pairs []twins) error {
		for _, pair := range pairs {
			if int(pair.Repeat.Section) == number {
				repeats[pair.Repeat.Point] = true
			} else {
				lent = append(lent, pair)
			}
		}
		return nil
	})
	if format.Unnumbered {
		places.Bytes = slices.Clone(places.Bytes)
	}
	s, lists := section{Ranks: dropPoints(&m, repeats)}, map[data.Bin][]borrowed{}
	for _, pair := range lent {
		to := data.BinAmong(part.Of, int(pair.Repeat.Section))
		lists[to] = append(lists[to], borrowed{pair.Repeat.Point, s.Ranks[pair.First.Point]})
	}
	if err == nil {
		err = sendEach(ctx, borrowedPoints, w.Mail, part, number, lists)
	}
	if err != nil {
		return summary{}, err
	}
	if s.Mesh = m; format.Unnumbered {
		s.Mesh.Points = places
	}
	return s.keep(ctx, w.Mail, part, number, format.Tally(&m))
}

// writeMade has the executors write the output of a chain in sections.
func (e *extraction) writeMade(ctx context.Context, request filter.Request, how filter.Gathering, to destination) (written Written, err error) {
	cluster := e.step.Cluster
	err = e.step.Retry(func() error {
		return e.step.WithMail(ctx, func(mail data.Mail) (err error) {
			w := welding{Target: e.target(), Extension: e.Format.Extension}
			if w.Sections, err = filter.Sort(ctx, e.step, mail, request, how); err != nil {
				return err
			}
			if _, err = joinSections.Run(ctx, cluster, w); err == nil {
				err = sightings.Deliver(ctx, cluster, mail)
			}
			if err == nil {
				_, err = findTwins.Run(ctx, cluster, mail)
			}
			if err == nil {
				err = foundTwins.Deliver(ctx, cluster, mail)
			}
			if err != nil {
				return err
			}
			sections, err := dropRepeats.Run(ctx, cluster, w)
			if err == nil {
				written, err = e.writeReady(ctx, mail, sections, w.Target.meshOf(w.Empty(), w.Arrays()), to)
			}
			return err
		})
	})
	return written, err
}
