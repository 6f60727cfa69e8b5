package filter

import (
	"context"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Sections is the output of a chain, which the executors have sorted among themselves. One after another, its sections have
// the cells that [Gather] gives, in that order. It is plain data.
type Sections struct {
	Mail data.Mail
	// Weld says that points with the same place and values are one, also in different sections.
	Weld bool

	chain chain
	how   Gathering
	// starts has the id with which each section but the first begins.
	starts []int64
}

// Count returns the number of sections, of which some may be empty.
func (s *Sections) Count() int { return len(s.starts) + 1 }

// SectionBytes returns about how large a section should be, so that it can be worked on within a budget.
func SectionBytes(budget int64) int { return int(min(max(budget/32, 1<<16), 32<<20)) }

// MostSections bounds the sections of so many parts, since each may have to write to every other.
func MostSections(parts int) int { return max(512, 16*parts) }

var (
	unsorted = data.NewShuffle[piece]("filter.unsorted")
	sorted   = data.NewShuffle[[]piece]("filter.sorted")
)

// Sort runs a chain, and leaves its output on the executors. Call it, and use what it returns, within [data.Step.Retry].
func Sort(ctx context.Context, step *data.Step, mail data.Mail, request Request, how Gathering) (s Sections, err error) {
	if s.chain, err = request.prepare(ctx, step); err != nil {
		return s, err
	}
	s.Mail, s.Weld, s.how = mail, !onlyPoints(step.Header(request.Source)), how
	if err := s.chain.deal(ctx, step); err != nil {
		return s, err
	}
	found, err := keepUnsorted.Run(ctx, step.Cluster, inBudget{s, step.Cluster.Budget})
	if err != nil {
		return s, err
	} else if found.Solid {
		return s, ErrSolids
	}
	slices.Sort(found.IDs)
	stride := max(samplesInSection, 1+len(found.IDs)/MostSections(step.Cluster.Parts()))
	for i := stride; i < len(found.IDs); i += stride {
		s.starts = append(s.starts, found.IDs[i])
	}
	if _, err := cutUp.Run(ctx, step.Cluster, inBudget{s, step.Cluster.Budget}); err != nil {
		return s, err
	}
	return s, sorted.Deliver(ctx, step.Cluster, mail)
}

type inBudget struct {
	Sections
	Budget int64
}

const samplesInSection = 32

// idSample has the id of one cell in every so many bytes of an output.
type idSample struct {
	IDs   []int64
	Solid bool
}

var keepUnsorted = data.NewReduction("filter.keepUnsorted", func(ctx *promise.Context, part data.Part, s inBudget) (sample idSample, err error) {
	var mu sync.Mutex
	stride, next := SectionBytes(s.Budget)/samplesInSection, 0
	err = s.chain.eachUntil(ctx, part, func(p *Patch) (enough bool, err error) {
		own, solid := piece{Cells: p.Data, IDs: p.order}, s.how.refuses(p)
		mu.Lock()
		for size := own.bytes(); next < size; next += stride {
			sample.IDs = append(sample.IDs, p.IDs[next*len(p.IDs)/size])
		}
		next, sample.Solid = next-own.bytes(), sample.Solid || solid
		mu.Unlock()
		if solid {
			return true, nil
		}
		return false, unsorted.Send(ctx, s.Mail, part, 0, data.Bin{Part: part.Index}, &own)
	})
	return sample, err
}, func(a, b idSample) idSample { return idSample{slices.Concat(a.IDs, b.IDs), a.Solid || b.Solid} })

// cutUp sends each cell to its section. Patches in random order have a little for every one, so that is collected first.
var cutUp = data.NewBroadcast("filter.cutUp", func(ctx *promise.Context, part data.Part, s inBudget) error {
	held, size := map[int][]piece{}, 0
	flush := func() error {
		for section, pieces := range held {
			if err := sorted.Send(ctx, s.Mail, part, 0, data.BinAmong(part.Of, section), &pieces); err != nil {
				return err
			}
		}
		held, size = map[int][]piece{}, 0
		data.CollectGarbage(ctx)
		return nil
	}
	err := unsorted.Empty(ctx, s.Mail, part, 0, func(_ data.Bin, whole piece) error {
		for section, cells := range s.divide(whole.IDs) {
			some := whole
			if len(cells) < len(whole.IDs) {
				some = piece{Cells: whole.Cells.Pick(cells).Data}
				for _, cell := range cells {
					some.IDs = append(some.IDs, whole.IDs[cell])
				}
			}
			some.Cells = some.Cells.WithEvenOffsets()
			held[section] = append(held[section], some)
		}
		if size += whole.bytes(); size < SectionBytes(s.Budget) {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
})

// divide lists the cells of each section, given their ids.
func (s *Sections) divide(ids []int64) map[int][]int32 {
	lists := map[int][]int32{}
	for cell := 0; cell < len(ids); {
		first := data.SourceID(ids[cell])
		section, _ := slices.BinarySearch(s.starts, first+1)
		list := lists[section]
		for ; cell < len(ids); cell++ {
			if id := data.SourceID(ids[cell]); id < first || section < len(s.starts) && id >= s.starts[section] {
				break
			}
			list = append(list, int32(cell))
		}
		lists[section] = list
	}
	return lists
}

// Each joins each of a part's sections that has any cells, and passes it to use. It can be called once.
func (s *Sections) Each(ctx *promise.Context, part data.Part, use func(number int, section *Patch) error) error {
	for _, number := range sorted.Bins(s.Mail, part) {
		var pieces []piece
		err := sorted.Empty(ctx, s.Mail, part, number, func(_ data.Bin, some []piece) error {
			pieces = append(pieces, some...)
			return nil
		})
		if err != nil {
			return err
		}
		section, err := s.chain.join(pieces, s.how, s.Weld, 1)
		if err == nil {
			err = use(number, section)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Arrays returns those that the fields of a section are the components of.
func (s *Sections) Arrays() []dataset.Array { return s.chain.arrays }

// Empty returns a section without cells, which shows what they all have.
func (s *Sections) Empty() *Patch {
	empty, _ := s.chain.join(nil, s.how, false, 1) // only cells can be refused
	return empty
}
