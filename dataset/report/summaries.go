package report

import (
	"cmp"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/dataset"
)

// summaries describes the positions of some data, unless it is a volume, and each of the wanted arrays.
type summaries struct {
	axes   [3]dataset.Summary
	arrays []dataset.Summary
}

// summarize finishes with each piece of a mesh or of particles before it goes on, since a table of text stays parsed
// only for a while.
func summarize(d *dataset.Data, wanted []measurable) (all summaries, err error) {
	if d.Kind == dataset.KindVolume {
		return summarizeAtOnce(d, wanted)
	}
	const piecesAtOnce = 4
	all.arrays = make([]dataset.Summary, len(wanted))
	for first := 0; first < len(d.Pieces); first += piecesAtOnce {
		parts := make([]summaries, min(piecesAtOnce, len(d.Pieces)-first))
		errs := make([]error, len(parts))
		var group sync.WaitGroup
		for i := range parts {
			group.Go(func() { parts[i], errs[i] = summarizeAtOnce(d.Only(first+i), wanted) })
		}
		if group.Wait(); cmp.Or(errs...) != nil {
			return all, cmp.Or(errs...)
		}
		for _, part := range parts {
			all.merge(part)
		}
	}
	return all, nil
}

func (s *summaries) merge(o summaries) {
	for a := range s.axes {
		s.axes[a].Merge(o.axes[a])
	}
	for i := range s.arrays {
		s.arrays[i].Merge(o.arrays[i])
	}
}

func summarizeAtOnce(d *dataset.Data, wanted []measurable) (s summaries, err error) {
	if d.Kind == dataset.KindMesh {
		// What could not be drawn is named here too.
		err = d.CheckCells()
	}
	if d.Kind != dataset.KindVolume && err == nil {
		s.axes, err = d.AtRest().SummarizePoints()
	}
	if err != nil {
		return s, err
	}
	s.arrays = make([]dataset.Summary, len(wanted))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range wanted {
		group.Go(func() (err error) {
			s.arrays[i], err = m.summarize(d)
			return err
		})
	}
	return s, group.Wait()
}
