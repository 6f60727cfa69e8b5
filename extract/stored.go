package extract

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file takes a mesh or particles as they are stored: in their order, and in their own types. Ghosts are left out.

// run is some consecutive cells, with the points that they use.
type run struct {
	export.Mesh
	First, Piece int
	Numbers      []int32 // of the points in their piece, rising
}

func (r *run) bytes() int {
	size := len(r.Points.Bytes) + 4*len(r.Numbers) + 4*len(r.Connectivity) + 9*len(r.Types)
	for _, a := range r.Arrays {
		size += len(a.Bytes)
	}
	return size
}

// empty returns a mesh without cells.
func (t *target) empty() export.Mesh {
	m := export.Mesh{Points: export.ArrayOf[float64]("", dataset.OnPoints, 3, nil), Cells: dataset.Cells{Offsets: []int64{0}}, Moment: t.Moment}
	for _, a := range t.Arrays {
		m.Arrays = append(m.Arrays, export.Array{Array: a.Array})
	}
	return m
}

// copyOf returns the cells that are not empty. Their fields are the components of the target's arrays.
func (t *target) copyOf(c *data.ExactCells) run {
	r := run{Mesh: t.empty(), First: c.First(), Piece: c.Piece()}
	var cells, points []int32
	for cell, kind := range c.Types {
		if kind != dataset.EmptyCell {
			r.Append(kind, c.Corners(cell))
			cells = append(cells, int32(cell))
		}
	}
	numbers := make([]int32, len(c.Points)/3)
	for _, point := range r.Connectivity {
		numbers[point] = 1
	}
	places := make([]float64, 0, len(c.Points))
	for point, used := range numbers {
		if used != 0 {
			numbers[point], points, places = int32(len(points)), append(points, int32(point)), append(places, c.Points[3*point:][:3]...)
			r.Numbers = append(r.Numbers, c.Number(int32(point)))
		}
	}
	for i, point := range r.Connectivity {
		r.Connectivity[i] = numbers[point]
	}
	r.Points = export.ArrayOf("", dataset.OnPoints, 3, places)
	var values []float64
	for i, rest := 0, c.Values; i < len(r.Arrays); i, rest = i+1, rest[r.Arrays[i].Components:] {
		picked := points
		if r.Arrays[i].Association == dataset.OnCells {
			picked = cells
		}
		values = values[:0]
		for _, index := range picked {
			for _, component := range rest[:r.Arrays[i].Components] {
				values = append(values, component[index])
			}
		}
		r.Arrays[i].Append(values)
	}
	return r
}

// join returns the cells of some runs as one mesh, with its points in the order of the files. It spoils the runs.
func (t *target) join(runs []run) (*export.Mesh, error) {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.First, b.First) })
	m := t.empty()
	for len(runs) > 0 {
		count := 1
		for count < len(runs) && runs[count].Piece == runs[0].Piece {
			count++
		}
		if err := addPiece(&m, runs[:count]); err != nil {
			return nil, err
		}
		clear(runs[:count])
		runs = runs[count:]
	}
	return &m, nil
}

// addPiece appends runs of one piece, which may share points.
func addPiece(m *export.Mesh, runs []run) error {
	numbers, least, points := numberPoints(runs, m.Points.Tuples())
	if cells := len(m.Types) + runs[len(runs)-1].First - runs[0].First; max(points, cells) > dataset.MaxPiece {
		return fault.Inputf("it has more than 2^31 points or cells, which one piece cannot hold; write .pvtu")
	}
	targets := pointArrays(m)
	for _, a := range targets {
		a.Bytes = append(a.Bytes, make([]byte, points*a.TupleBytes()-len(a.Bytes))...)
	}
	for _, r := range runs {
		for n, a := range pointArrays(&r.Mesh) {
			size := a.TupleBytes()
			for i, number := range r.Numbers {
				copy(targets[n].Bytes[int(numbers[number-least])*size:][:size], a.Bytes[i*size:])
			}
		}
		for i, a := range r.Arrays {
			if a.Association == dataset.OnCells {
				m.Arrays[i].Bytes = append(m.Arrays[i].Bytes, a.Bytes...)
			}
		}
		for _, offset := range r.Offsets[1:] {
			m.Offsets = append(m.Offsets, int64(len(m.Connectivity))+offset)
		}
		for _, point := range r.Connectivity {
			m.Connectivity = append(m.Connectivity, numbers[r.Numbers[point]-least])
		}
		m.Types = append(m.Types, r.Types...)
	}
	return nil
}

// numberPoints gives the points that some runs use new numbers from first on, in their order. It lists them by their old
// numbers, counted from the least, and also returns the number after the last.
func numberPoints(runs []run, first int) (numbers []int32, least int32, end int) {
	least, greatest := runs[0].Numbers[0], int32(0)
	for _, r := range runs {
		least, greatest = min(least, r.Numbers[0]), max(greatest, r.Numbers[len(r.Numbers)-1])
	}
	numbers, end = make([]int32, int(greatest-least)+1), first
	for _, r := range runs {
		for _, number := range r.Numbers {
			numbers[number-least] = 1
		}
	}
	for i, used := range numbers {
		numbers[i], end = int32(end), end+int(used)
	}
	return numbers, least, end
}

type storedQuestion struct {
	Target target
	Sweep  data.ExactSweep
}

// eachRun passes a part's runs that have any cells to use, never two at once.
func (q *storedQuestion) eachRun(ctx *promise.Context, part data.Part, use func(run) error) error {
	var mu sync.Mutex
	return q.Sweep.Cells(ctx, part, func(c *data.ExactCells) error {
		r := q.Target.copyOf(c)
		if len(r.Numbers) == 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		return use(r)
	})
}

var gatherRuns = data.NewReduction("extract.runs", func(ctx *promise.Context, part data.Part, q storedQuestion) (runs []run, err error) {
	err = q.eachRun(ctx, part, func(r run) error {
		runs = append(runs, r)
		return nil
	})
	return runs, err
}, func(a, b []run) []run { return slices.Concat(a, b) })

// askStored calls ask with the question for the source's cells. It may do so again if an executor is lost.
func (e *extraction) askStored(ctx context.Context, ask func(storedQuestion) error) error {
	var fields []string
	for _, a := range e.arrays {
		fields = append(fields, a.Parts...)
	}
	return e.step.Retry(func() error {
		sweep, err := e.step.ExactSweep(ctx, e.Source, fields...)
		if err != nil {
			return err
		}
		sweep.KeepsBits = true
		return ask(storedQuestion{e.target(), sweep})
	})
}

func (e *extraction) gatherStored(ctx context.Context) (m *export.Mesh, err error) {
	err = e.askStored(ctx, func(q storedQuestion) error {
		runs, err := gatherRuns.Run(ctx, e.step.Cluster, q)
		if err == nil {
			m, err = q.Target.join(runs)
		}
		return err
	})
	if err == nil {
		m.NarrowPoints()
	}
	return m, err
}
