package report

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/trace/waits"
)

// A sample is the ranks by which patterns are judged, with a cell for each bin of the run, from the end of MPI_Init
// to the start of MPI_Finalize. Its size depends neither on the number of calls nor, past some thousands, on that of ranks.
type sample struct {
	binning
	run       *waits.Run
	ranks     []int // the rest of the package numbers ranks by their place here
	stride    int   // between them
	endsEarly bool  // more than MPI_Finalize comes after it
	stageEnds []int64
	telling   []int32
	bins      [][]cell  // by bin, then rank
	outworked []float64 // by bin: all ranks' waiting that leads back to markedly longer work
	whole     []cell    // each rank's sums
}

func chooseSample(run *waits.Run, ranks []rankTotals) *sample {
	p := &sample{run: run, stride: 1, endsEarly: run.EndsMidway(), telling: tellingFunctions(run)}
	for rank := range ranks {
		if ranks[rank].Active {
			p.ranks = append(p.ranks, rank)
		}
	}
	if p.from, p.to = run.Body(); len(run.Problems) > 0 && !run.OfTasks {
		p.keepWhatSurvives(ranks)
	}
	p.thinOut(ranks)
	const cellBudget, mostBins = 2 << 20, 2048
	p.width = (p.to-p.from)/int64(min(cellBudget/max(len(p.ranks), 1), mostBins)) + 1
	return p
}

// thinOut keeps evenly spaced ranks of a large run, and the few that work markedly more than all the rest.
func (p *sample) thinOut(ranks []rankTotals) {
	const mostRanks, keptRanks, mostHeavy, markedly = 16384, 4096, 256, 1.15
	if len(p.ranks) <= mostRanks {
		return
	}
	// Programs often treat every second, third or fifth rank alike.
	for p.stride = len(p.ranks) / keptRanks; p.stride%2 == 0 || p.stride%3 == 0 || p.stride%5 == 0; {
		p.stride++
	}
	heaviest := newBest(mostHeavy+1, func(a, b int) int { return cmp.Or(cmp.Compare(ranks[b].Net, ranks[a].Net), a-b) })
	for _, rank := range p.ranks {
		heaviest.add(rank)
	}
	usual, kept := float64(ranks[heaviest.list()[mostHeavy]].Net), 0
	for i, rank := range p.ranks {
		if i%p.stride == 0 || float64(ranks[rank].Net) > markedly*usual {
			p.ranks[kept], kept = rank, kept+1
		}
	}
	p.ranks = slices.Clone(p.ranks[:kept])
}

// keepWhatSurvives narrows a damaged trace to the ranks and times that have all their calls, since a rank whose
// later calls are lost would look idle, and the others overworked. Of the choices it keeps the most ranks × time.
func (p *sample) keepWhatSurvives(ranks []rankTotals) {
	const slack = 0.02 // of the run; ranks never end at quite the same time
	endOf := func(rank int) int64 {
		if r := &ranks[rank]; float64(p.to-r.Lasts) >= slack*float64(p.to-p.from) && !r.Finalizes {
			return r.Lasts
		}
		return p.to
	}
	ends := make([]int64, len(p.ranks))
	for i, rank := range p.ranks {
		ends[i] = endOf(rank)
	}
	slices.Sort(ends)
	to, most := p.to, 0.0
	for i, end := range slices.Backward(ends) {
		if kept := float64(len(ends)-i) * float64(end-p.from); kept > most {
			to, most = end, kept
		}
	}
	p.ranks = slices.DeleteFunc(p.ranks, func(rank int) bool { return endOf(rank) < to })
	p.to, p.endsEarly = to, p.endsEarly || to < p.to
}

// fill takes the cells of each rank.
func (p *sample) fill(byRank [][]cell) {
	p.bins = make([][]cell, p.count())
	for bin := range p.bins {
		p.bins[bin] = make([]cell, len(byRank))
	}
	for i, cells := range byRank {
		for bin := range cells {
			p.bins[bin][i] = cells[bin]
		}
	}
}
