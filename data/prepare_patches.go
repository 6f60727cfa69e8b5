package data

import (
	"maps"
	"slices"
	"sort"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// computePatches has each thread compute a stage in a few patches, and send the results to the parts that will read them.
var computePatches = newExchange("data.compute", func(ctx *promise.Context, part Part, r round) (outbox []addressed[resultParcel], more bool, err error) {
	d := &dealer{round: r, ctx: ctx, set: r.Mesh.Set.At(part)}
	if d.holding, err = d.Mesh.At(part).holding(); err != nil {
		return nil, false, err
	}
	job, err := newStageJob(d)
	if err != nil {
		return nil, false, err
	}
	var mu sync.Mutex
	patches := d.holding.patches()
	more, err = d.inTurn(len(patches), func(i int) error {
		return job.compute(patches[i], func(to int, p resultParcel) error {
			if to == part.Index {
				return job.results.keep(ctx, p)
			}
			mu.Lock()
			defer mu.Unlock()
			p.Bytes = slices.Clone(p.Bytes)
			outbox = append(outbox, addressed[resultParcel]{to, p})
			return nil
		})
	})
	return outbox, more, err
}, func(ctx *promise.Context, part Part, r round, p resultParcel) error {
	results, err := r.Operands.at(part).results()
	if err != nil {
		return err
	}
	return results.keep(ctx, p)
})

// stageJob is what one part needs to compute a stage in any of its patches.
type stageJob struct {
	*dealer
	stage   *dataset.Stage
	results *stageResults
	lattice bool
	// pointShares and cellShares have the id with which each part's share begins.
	pointShares, cellShares []int
}

func newStageJob(d *dealer) (*stageJob, error) {
	reader, err := readers.Get(d.ctx, d.set)
	if err != nil {
		return nil, err
	}
	stages, err := d.Operands.stages(&reader.Header)
	if err != nil {
		return nil, err
	}
	j := &stageJob{dealer: d, stage: stages[d.Operands.Stage], lattice: reader.IsCurvilinear()}
	for part := (Part{Of: d.set.Part.Of}); part.Index < part.Of; part.Index++ {
		j.pointShares = append(j.pointShares, part.share(&reader.Header, dataset.OnPoints, d.set.Provided())[0].from)
		j.cellShares = append(j.cellShares, part.share(&reader.Header, dataset.OnCells, d.set.Provided())[0].from)
	}
	name := d.Operands.at(d.set.Part)
	if d.Round == 0 {
		if err := name.begin(d.ctx, &reader.Header, j.stage); err != nil {
			return nil, err
		}
	}
	j.results, err = name.results()
	return j, err
}

// shareFinder finds the part whose share holds an id, which is likely to be that of the last.
type shareFinder struct {
	starts []int
	last   int
}

func (f *shareFinder) find(id int64) int32 {
	if next := f.last + 1; int(id) < f.starts[f.last] || next < len(f.starts) && int(id) >= f.starts[next] {
		f.last = sort.SearchInts(f.starts, int(id)+1) - 1
	}
	return int32(f.last)
}

// patchWork is the memory in which one patch is computed.
type patchWork struct {
	mesh.Differentiator
	channels [][]float64
	// items lists the patch's own points or cells, each once. ids, and each of results, has a value for every one of those.
	items   []int32
	ids     []int64
	results [][]float64
	itemOf  []int32 // of each point; -1 if it is another patch's
	wanted  []bool  // for each place
	words   []float64
}

var patchWorks spare.Pool[patchWork]

// compute passes the results of a patch to send, whose parcels are valid only during the call.
func (j *stageJob) compute(patch int, send func(to int, p resultParcel) error) error {
	c, err := j.holding.join(patch, lastStageFor(j.Mesh.Rings))
	if err != nil {
		return err
	}
	defer CollectGarbage(j.ctx)
	defer c.Release()
	j.holding.discard(patch, func(*keptParcel) bool { return true }) // so that the results can take their memory
	w := patchWorks.Get()
	defer patchWorks.Put(w)
	w.load(c, j.Operands)
	var byPart lister
	if j.Operands.HasIDs {
		w.findOwnPoints(j.patchesOfPoints(c), int32(patch))
		j.listPoints(c, w, &byPart)
	} else {
		w.findOwnCells(c)
		w.listByShares(j.cellShares, &byPart)
	}
	j.run(c, w)
	for _, to := range slices.Sorted(maps.Keys(byPart.lists)) {
		if err := send(int(to), w.pack(*byPart.of(to))); err != nil {
			return err
		}
	}
	return nil
}

func (w *patchWork) load(c *Cells, o *operands) {
	w.channels = slicex.Resized(w.channels, len(o.Channels))
	for i, channel := range o.Channels {
		w.channels[i] = channel.load(w.channels[i], c.Values)
	}
	w.Cells, w.Points, w.Epsilon = c.Cells, slicex.Resized(w.Points, len(c.Points)/3), 0x1p-51
	if w.Place, w.Places = mesh.Places(c.Points); o.SinglePoints {
		w.Epsilon = 0x1p-23
	}
	if !o.ExactPoints {
		bulk.Widen(slicex.View[float64](w.Points), c.Points)
		return
	}
	xyz := w.channels[o.firstResult()-3:]
	for i := range w.Points {
		w.Points[i] = geom.Vec{xyz[0][i], xyz[1][i], xyz[2][i]}
	}
}

// findOwnPoints makes items of the points in the patch's region. Each parcel has brought its own copy of those that it uses.
func (w *patchWork) findOwnPoints(patchOf []int32, patch int32) {
	w.items, w.ids, w.itemOf, w.wanted = w.items[:0], w.ids[:0], slicex.Resized(w.itemOf, len(patchOf)), slicex.Resized(w.wanted, w.Places)
	clear(w.wanted)
	lastAt := make([]int32, w.Places)
	for point, id := range w.channels[0] {
		place := w.Place[point]
		if w.itemOf[point] = -1; patchOf[point] != patch || id == noID {
			continue
		}
		if !w.wanted[place] || w.ids[lastAt[place]] != int64(id) {
			w.wanted[place], lastAt[place] = true, int32(len(w.items))
			w.items, w.ids = append(w.items, int32(point)), append(w.ids, int64(id))
		}
		w.itemOf[point] = lastAt[place]
	}
}

func (w *patchWork) findOwnCells(c *Cells) {
	w.items, w.ids = w.items[:0], w.ids[:0]
	for cell, owned := range c.Owned {
		if owned {
			w.items, w.ids = append(w.items, int32(cell)), append(w.ids, c.IDs[cell])
		}
	}
}

// listByShares lists each item for the part whose share it is in.
func (w *patchWork) listByShares(starts []int, byPart *lister) {
	finder, part := shareFinder{starts: starts}, int32(-1)
	var list *[]int32
	for item, id := range w.ids {
		if next := finder.find(id); next != part {
			part, list = next, byPart.of(next)
			*list = slices.Grow(*list, (len(w.ids)-item)/len(starts))
		}
		*list = append(*list, int32(item))
	}
}

// listPoints lists each of the patch's own points for the part whose share it is in, and for those whose cells use it.
func (j *stageJob) listPoints(c *Cells, w *patchWork, byPart *lister) {
	if w.listByShares(j.pointShares, byPart); len(j.cellShares) == 1 {
		return
	}
	owners := make([]int32, len(w.items))
	for part, items := range byPart.lists {
		for _, item := range *items {
			owners[item] = part
		}
	}
	latest, senders := slices.Clone(owners), shareFinder{starts: j.cellShares}
	for cell, id := range c.IDs {
		part := senders.find(SourceID(id))
		for _, point := range c.Corners(cell) {
			if item := w.itemOf[point]; item >= 0 && part != owners[item] && part != latest[item] {
				latest[item] = part
				byPart.add(part, item)
			}
		}
	}
}

// run computes the stage at the patch's items.
func (j *stageJob) run(c *Cells, w *patchWork) {
	corners := w.channels[j.Operands.firstResult():]
	operands := corners
	if j.stage.Corners != nil {
		operands = corners[j.stage.Corners.Results():]
	}
	gradients, slots, stride := j.differentiate(c, w, operands)
	laplacians, done := j.laplacians(w, operands), 0
	var items []int32
	var rows []int32 // of their gradients
	fill := func(in dataset.StageInput, dst []float64) {
		switch term := j.stage.Terms[in.Array]; term.Kind {
		case dataset.TermMean:
			for i, cell := range items {
				dst[i] = w.Mean(int(cell), corners[term.Operand])
			}
		case dataset.TermLaplacian:
			copy(dst, laplacians[term.Operand][done:])
		case dataset.TermValue:
			for i, item := range items {
				dst[i] = operands[term.Operand][item]
			}
		default:
			values, first := operands[term.Operand], gradients[slots[term.Operand]:]
			for i, item := range items {
				dst[i] = first[stride*int(rows[i])].Along(term.Axis) + (values[item] - values[item]) // a missing value has no gradient
			}
		}
	}
	const longest = 128 // so that their gradients stay in the nearest cache
	machine := j.stage.NewMachine()
	w.results = slicex.Resized(w.results, j.stage.Results())
	for k := range w.results {
		w.results[k] = w.results[k][:0]
	}
	for items = range slices.Chunk(w.items, longest) {
		rows = slicex.Resized(rows, len(items))
		for i, item := range items {
			if j.Operands.HasIDs {
				item = w.Place[item]
			}
			rows[i] = item
		}
		for field := 0; field < stride; field++ {
			bulk.Prefetch(gradients[field:], stride, rows)
			bulk.Prefetch(operands[slices.Index(slots, field)], 1, items)
		}
		for k, values := range machine.RunAll(len(items), fill) {
			w.results[k] = append(w.results[k], values...)
		}
		done += len(items)
	}
}

// laplacians returns, by operand, those that the stage's terms need at the patch's items.
func (j *stageJob) laplacians(w *patchWork, operands [][]float64) [][]float64 {
	var wanted []int
	var fields [][]float64
	for _, term := range j.stage.Terms {
		if term.Kind == dataset.TermLaplacian {
			wanted, fields = append(wanted, term.Operand), append(fields, operands[term.Operand])
		}
	}
	if wanted == nil {
		return nil
	}
	all := make([][]float64, len(operands))
	for i, values := range w.Laplacians(fields, w.items, !j.Operands.HasIDs) {
		all[wanted[i]] = values
	}
	return all
}

// differentiate returns the gradients that the stage's terms need. That of an operand at place or cell i is at slots[operand] + i·stride.
func (j *stageJob) differentiate(c *Cells, w *patchWork, operands [][]float64) (gradients []mesh.Gradient, slots []int, stride int) {
	var fields [][]float64
	slots = slices.Repeat([]int{-1}, len(operands))
	for _, term := range j.stage.Terms {
		if term.Kind == dataset.TermDerivative && slots[term.Operand] < 0 {
			slots[term.Operand], fields = len(fields), append(fields, operands[term.Operand])
		}
	}
	if len(fields) > 0 && j.Operands.HasIDs {
		gradients = w.AtPoints(fields, w.wanted, j.lattice)
	} else if len(fields) > 0 {
		gradients = w.AtCells(fields, c.Owned)
	}
	return gradients, slots, len(fields)
}

// pack returns a parcel of some items' results, which is valid until the next call.
func (w *patchWork) pack(items []int32) (p resultParcel) {
	var byChunk lister
	for _, item := range items {
		byChunk.add(int32(w.ids[item]/resultChunk), item)
	}
	w.words = w.words[:0]
	for _, chunk := range slices.Sorted(maps.Keys(byChunk.lists)) {
		listed := *byChunk.of(chunk)
		s := segment{Chunk: int(chunk), Start: len(w.words), Count: len(listed)}
		w.words = slices.Grow(w.words, s.words(len(w.results)))[:s.Start+s.words(len(w.results))]
		values, places := s.split(w.words[s.Start:], len(w.results))
		for i, item := range listed {
			places[i] = uint16(w.ids[item] % resultChunk)
			for k, results := range w.results {
				values[k*s.Count+i] = results[item]
			}
		}
		p.Segments = append(p.Segments, s)
	}
	p.Bytes = slicex.View[byte](w.words)
	return p
}
