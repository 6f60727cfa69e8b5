package filter

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sort"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Gathering says how patches are joined.
type Gathering struct {
	// WithIDs fills [Patch.IDs].
	WithIDs bool
	// NoSolids has the error be [ErrSolids] if there are any.
	NoSolids bool
	// MostBytes, unless 0, has the error of [Gather] be [ErrLarge] if the output is larger.
	MostBytes int
}

func (how Gathering) refuses(p *Patch) bool {
	return how.NoSolids && slices.ContainsFunc(p.Types, func(kind dataset.CellType) bool { return mesh.Dimensions(kind) == 3 })
}

// ErrLarge says that the output is too large to gather. [Sort] leaves it on the executors.
var ErrLarge = errors.New("the output is too large to gather")

// ErrSolids says that the output has solids, which were not wanted.
var ErrSolids = errors.New("the output has solid cells")

// Gather is [Run], but returns the output as one patch, and the arrays that its fields are the components of.
func Gather(ctx context.Context, step *data.Step, request Request, how Gathering) (*Patch, []dataset.Array, error) {
	order := gatherOrder{how, rand.Uint64()}
	tray := new(tray)
	trays.Store(order.Tray, tray)
	defer trays.Delete(order.Tray)
	found, c, err := gather.run(ctx, step, request, order)
	if err != nil {
		return nil, nil, err
	} else if found.isLarge() {
		return nil, nil, ErrLarge
	}
	all, err := c.join(tray.with(found), how, !onlyPoints(step.Header(request.Source)), runtime.GOMAXPROCS(0))
	return all, c.arrays, err
}

// piece is a copy of a patch, on its way to be joined.
type piece struct {
	Cells mesh.Data // see [mesh.Data.WithEvenOffsets]
	// IDs has one for each cell. They do not fall.
	IDs []int64
	// Solid says that the patch had solids, which were not wanted and have not been copied.
	Solid bool
}

// bytes is about the memory of a piece that has been joined.
func (p *piece) bytes() int {
	size := 4*len(p.Cells.Points) + 4*len(p.Cells.Connectivity) + 9*len(p.IDs)
	for _, f := range p.Cells.Fields {
		size += 4 * len(f.Values)
	}
	return size
}

// gathered is some pieces, or none if they have more bytes than were wanted.
type gathered struct {
	Pieces []piece
	// Left lists the places in the tray that have more of them.
	Left        []int
	Bytes, Most int
}

type gatherOrder struct {
	Gathering
	Tray uint64
}

// trays has, by a random name, the *tray of each gathering that this process waits for.
var trays sync.Map

// tray is where executors in rank 0's own process leave their pieces, which spares copying those to the pool and back.
// A task that is run again leaves them again, so only those that the answer lists count.
type tray struct {
	mu   sync.Mutex
	left [][]piece
}

func (t *tray) take(g *gathered) {
	t.mu.Lock()
	defer t.mu.Unlock()
	g.Pieces, g.Left, t.left = nil, []int{len(t.left)}, append(t.left, g.Pieces)
}

// with returns all the pieces of an answer.
func (t *tray) with(g gathered) []piece {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, place := range g.Left {
		g.Pieces = append(g.Pieces, t.left[place]...)
	}
	return g.Pieces
}

func (g gathered) isLarge() bool { return g.Most > 0 && g.Bytes > g.Most }

func (g gathered) plus(other gathered) gathered {
	if g.Bytes, g.Most = g.Bytes+other.Bytes, max(g.Most, other.Most); g.isLarge() {
		return gathered{Bytes: g.Bytes, Most: g.Most}
	}
	return gathered{slices.Concat(g.Pieces, other.Pieces), slices.Concat(g.Left, other.Left), g.Bytes, g.Most}
}

var gather = &Reduction[gatherOrder, gathered]{data.NewReduction("filter.gather", func(ctx *promise.Context, part data.Part, q question[gatherOrder]) (all gathered, err error) {
	var mu sync.Mutex
	err = q.Chain.eachUntil(ctx, part, func(p *Patch) (enough bool, err error) {
		own := p.copied(q.Query.Gathering)
		mu.Lock()
		defer mu.Unlock()
		all = all.plus(gathered{[]piece{own}, nil, own.bytes(), q.Query.MostBytes})
		return own.Solid || all.isLarge(), nil
	})
	if near, found := trays.Load(q.Query.Tray); found {
		near.(*tray).take(&all)
	}
	return all, err
}, gathered.plus)}

func (p *Patch) copied(how Gathering) piece {
	if how.refuses(p) {
		return piece{Solid: true}
	}
	d := p.WithEvenOffsets()
	d.Points, d.Types, d.Offsets, d.Connectivity = slices.Clone(d.Points), slices.Clone(d.Types), slices.Clone(d.Offsets), slices.Clone(d.Connectivity)
	d.Fields = slices.Clone(d.Fields)
	for i := range d.Fields {
		d.Fields[i].Values = slices.Clone(d.Fields[i].Values)
	}
	return piece{Cells: d, IDs: slices.Clone(p.order)}
}

// join puts the cells of all pieces in the order of their ids, and numbers the points as they are first used.
func (c *chain) join(pieces []piece, how Gathering, weld bool, threads int) (*Patch, error) {
	meshes, points, cells := make([]mesh.Data, len(pieces)), 0, 0
	for i, p := range pieces {
		if meshes[i], points, cells = p.Cells, points+len(p.Cells.Points)/3, cells+len(p.IDs); p.Solid {
			return nil, ErrSolids
		}
	}
	if max(points, cells) > dataset.MaxPiece {
		return nil, fault.Inputf("the output has more than 2^31 points or cells, which one piece cannot hold; write it in pieces, or use a reduction")
	}
	spans := inOrder(pieces)
	all := &Patch{Centre: c.Sweep.Centre, carried: c.Carried, rests: c.Rests}
	if all.Data, all.Private = mesh.Join(meshes, spans, weld, threads); len(pieces) == 0 {
		all.Fields = make([]mesh.Field, len(c.Carried))
	}
	for i := 0; i < len(spans) && how.WithIDs; i++ {
		all.IDs = append(all.IDs, pieces[spans[i].Mesh].IDs[spans[i].From:spans[i].To]...)
	}
	all.IDs = sourceIDs(all.IDs)
	return all, nil
}

// compareIDs orders cells by their sources, and the pieces of a curved cell by their own ids.
func compareIDs(a, b int64) int {
	return cmp.Or(cmp.Compare(data.SourceID(a), data.SourceID(b)), cmp.Compare(a, b))
}

// merger is a heap of the cells that pieces have left, in runs whose ids do not fall.
type merger struct {
	pieces []piece
	runs   []mesh.Span
}

func (m *merger) head(i int) int64   { return m.pieces[m.runs[i].Mesh].IDs[m.runs[i].From] }
func (m *merger) Len() int           { return len(m.runs) }
func (m *merger) Less(i, j int) bool { return compareIDs(m.head(i), m.head(j)) < 0 }
func (m *merger) Swap(i, j int)      { m.runs[i], m.runs[j] = m.runs[j], m.runs[i] }
func (m *merger) Push(any)           {}

func (m *merger) Pop() any {
	m.runs = m.runs[:len(m.runs)-1]
	return nil
}

// inOrder merges the cells of some pieces. All those of one id are together in one piece, in an order that depends only on
// the cell that they were made from.
func inOrder(pieces []piece) (spans []mesh.Span) {
	m := &merger{pieces: pieces}
	for n, p := range pieces {
		curved := sort.Search(len(p.IDs), func(i int) bool { return data.SourceID(p.IDs[i]) != p.IDs[i] }) // their pieces come last
		m.runs = append(m.runs, mesh.Span{Mesh: n, To: curved}, mesh.Span{Mesh: n, From: curved, To: len(p.IDs)})
	}
	m.runs = slices.DeleteFunc(m.runs, func(s mesh.Span) bool { return s.From == s.To })
	for heap.Init(m); len(m.runs) > 1; {
		next := m.head(1)
		if len(m.runs) > 2 && m.Less(2, 1) {
			next = m.head(2)
		}
		span, ids := m.runs[0], pieces[m.runs[0].Mesh].IDs
		reach := 1
		for ; span.From+reach < span.To && compareIDs(ids[span.From+reach], next) <= 0; reach *= 2 {
		}
		from, to := span.From+reach/2+1, min(span.From+reach, span.To)
		span.To = from + sort.Search(to-from, func(i int) bool { return compareIDs(ids[from+i], next) > 0 })
		if spans, m.runs[0].From = append(spans, span), span.To; span.To == m.runs[0].To {
			heap.Pop(m)
		} else {
			heap.Fix(m, 0)
		}
	}
	return append(spans, m.runs...)
}

// Batch is as much of a chain's output as one executor joins at a time.
type Batch struct {
	*Patch
	Arrays []dataset.Array
	Part   data.Part
	Number int // among the part's batches
}

// BatchReduction is a [Reduction] that is asked of batches, whose size depends on the budget.
type BatchReduction[Q, A any] struct {
	Reduction[batchQuestion[Q], batchAnswer[A]]
}

type batchQuestion[Q any] struct {
	Query Q
	How   Gathering
	Weld  bool
}

type batchAnswer[A any] struct {
	Answer A
	Solid  bool
}

// NewBatchReduction registers a reduction, as [NewReduction] does. ask is never called twice at once on an executor.
func NewBatchReduction[Q, A any](name string, ask func(Batch, Q) (A, error), merge func(A, A) A) *BatchReduction[Q, A] {
	mergeAll := func(a, b batchAnswer[A]) batchAnswer[A] {
		return batchAnswer[A]{merge(a.Answer, b.Answer), a.Solid || b.Solid}
	}
	parts := func(ctx *promise.Context, part data.Part, q question[batchQuestion[Q]]) (all batchAnswer[A], err error) {
		var mu sync.Mutex
		var held []piece
		var size, number int
		flush := func() error {
			joined, err := q.Chain.join(held, q.Query.How, q.Query.Weld, ctx.Threads())
			if all.Solid = all.Solid || errors.Is(err, ErrSolids); all.Solid || len(held) == 0 {
				return nil
			} else if err != nil {
				return err
			}
			answer, err := ask(Batch{joined, q.Chain.arrays, part, number}, q.Query.Query)
			all.Answer, held, size, number = merge(all.Answer, answer), nil, 0, number+1
			return err
		}
		err = q.Chain.each(ctx, part, func(p *Patch) error {
			own := p.copied(q.Query.How)
			mu.Lock()
			defer mu.Unlock()
			held, size = append(held, own), size+own.bytes()
			if size < BatchBytes(ctx) {
				return nil
			}
			return flush()
		})
		if err == nil {
			err = flush()
		}
		return all, err
	}
	return &BatchReduction[Q, A]{Reduction[batchQuestion[Q], batchAnswer[A]]{data.NewReduction(name, parts, mergeAll)}}
}

// BatchBytes returns about how much output an executor should hold at a time.
func BatchBytes(ctx *promise.Context) int { return int(min(max(ctx.Memory()/16, 1<<18), 256<<20)) }

// Run returns the answer of all the batches. It also returns a batch without cells, which shows what they all have.
func (r *BatchReduction[Q, A]) Run(ctx context.Context, step *data.Step, request Request, how Gathering, query Q) (answer A, empty Batch, err error) {
	if err := step.Check(request.Source); err != nil {
		return answer, empty, err
	}
	all, c, err := r.run(ctx, step, request, batchQuestion[Q]{query, how, !onlyPoints(step.Header(request.Source))})
	if err == nil && all.Solid {
		err = ErrSolids
	}
	if empty.Arrays = c.arrays; err == nil {
		empty.Patch, err = c.join(nil, how, false, 1)
	}
	return all.Answer, empty, err
}
