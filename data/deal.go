package data

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is rank 0's side of dealing out a mesh. Each executor reads a share of the cells, however the files are
// cut, and sends each cell to the patches that need it. Ghost cells then pass from patch to patch.

// stage is one exchange of cells.
type stage uint8

const (
	// stars gives each patch every cell that has a corner in its region. It owns those whose first corner is there.
	stars stage = iota
	// firstRing adds the cells that touch the owned ones.
	firstRing
	// aroundStars adds the cells that touch any of a patch's stars, by which it can tell who needs a second ring.
	aroundStars
	// secondRing adds the cells that touch the first ring.
	secondRing
)

func lastStageFor(rings int) stage { return [...]stage{stars, firstRing, secondRing}[rings] }

// WorkingCellBytes is about what a cell takes while a kernel works on it, or once it has become triangles.
const WorkingCellBytes = 200

// patchesFor returns into how many patches a mesh is cut. Each thread gets several, so that a feature in one corner
// keeps all busy, and so that those in hand are a small share of the whole. Smaller ones would be mostly ghosts.
func (c *Cluster) patchesFor(cells int) int {
	const perThread, fewest, most, leastRoom = 16, 1 << 11, 1 << 16, 8 << 20
	fit := int(max(c.Room/batchesInRoom, leastRoom)) / (WorkingCellBytes * c.threads)
	each := min(max(min(cells/(c.Parts()*c.threads*perThread), fit), fewest), most)
	return c.Parts() * (1 + cells/(each*c.Parts()))
}

// deal is the state of one dealing out of a mesh. It can be taken up again after any round.
type deal struct {
	round
	parts  int
	grid   geom.Grid // that the patches follow, if any
	cuts   []kd.Cut
	source *source // which is dealt
	boxes  []int   // the sources that share its boxes, if it is in such
}

// round is what the executors are told in one round of a deal.
type round struct {
	Mesh            Mesh
	Fields          []dataset.Field
	From            heldCells
	Search          search
	Levels          []Level       // unless nil, only the cells that cross one are dealt
	Rim             mesh.PlaceSet // for an outer level; only the first round is sent it
	Thinnest        float64
	Centre          geom.Vec
	Partition       partition
	Points, Patches int // of the whole mesh
	RunCells        int // how many are read at once
	Stage           stage
	Round           int
	Operands        *operands // unless nil, they are carried in the place of Fields, which are then nameless
}

var lastDeal atomic.Int64

// MeshRequest says what is needed of a mesh.
type MeshRequest struct {
	Fields []dataset.Field
	// Rings counts the rings of ghost cells, up to two. A ring is the cells that share a corner's place with those inside it.
	Rings int
	// Levels, unless nil, says that only the cells which cross one of these are needed. Their fields are among Fields.
	Levels []Level
	// Grid, unless zero, has each part dealt the cells that hold its samples of that grid, for a [GridField].
	Grid geom.Grid
	// Cuts splits that grid. The caller names them, since the step's own may move before it draws.
	Cuts []kd.Cut
	// Thinnest, unless 0, has the request fail with [ErrThinCells] if any solid is thinner.
	Thinnest float64
	// InBoxes, unless nil, has each patch dealt the solids that reach its box, with at most one ring. It lists the
	// sources that share those [Boxes].
	InBoxes []int

	search search
	from   heldCells
}

// Mesh has a source's cells dealt out in patches, unless they have been as the request needs.
//
// Only a source's first request can leave out cells by their levels. A second that differs is a sign of someone
// exploring, so the whole mesh is dealt out, and other levels then read nothing.
func (s *Step) Mesh(ctx context.Context, source int, request MeshRequest) (_ Mesh, err error) {
	if s.Header(source).Made != nil && request.Grid.Dims == [3]int{} && request.InBoxes == nil {
		return s.madeMesh(ctx, source, request)
	}
	if err = s.Prepare(ctx, source, request.Fields...); err == nil {
		request.from, err = s.heldFor(ctx, source, &request)
	}
	if err != nil {
		return Mesh{}, err
	}
	s.dealing.Lock()
	defer s.dealing.Unlock()
	d, err := s.findDeal(ctx, s.sources[source], request)
	if err == nil {
		err = s.finishDeal(ctx, d, request.Rings)
	}
	if err != nil {
		return Mesh{}, err
	}
	return Mesh{d.Mesh.Set, d.Mesh.Deal, request.Rings}, nil
}

// finishDeal runs those rounds of a deal that are left, until its patches have some rings.
func (s *Step) finishDeal(ctx context.Context, d *deal, rings int) (err error) {
	for err == nil && d.Stage <= lastStageFor(rings) {
		// A round is short, and one that was cut off could not be repeated.
		var more bool
		if more, err = dealCells.run(context.WithoutCancel(ctx), s.Cluster, d.round); err != nil || d.parts != s.Cluster.Parts() {
			d.parts = 0 // so that the next call starts afresh
			return cmp.Or(err, errDropped)
		}
		if err := s.refuseThinCells(context.WithoutCancel(ctx), d); err != nil {
			d.parts = 0
			return err
		}
		if d.Round, d.Rim = d.Round+1, nil; !more {
			d.Stage, d.Round = d.Stage+1, 0
		}
		err = ctx.Err()
	}
	return err
}

// findDeal returns a deal that has the fields, or else begins one in place of any that lacks them.
func (s *Step) findDeal(ctx context.Context, src *source, request MeshRequest) (*deal, error) {
	wanted := WithFields(nil, request.Fields...)
	i := slices.IndexFunc(src.deals, func(d *deal) bool {
		return reflect.DeepEqual(d.grid, request.Grid) && slices.Equal(d.boxes, request.InBoxes) && d.Search == request.search
	})
	if i >= 0 {
		old := src.deals[i]
		if hasFields(old.Fields, wanted) && old.hasCellsFor(request.Levels) && old.parts == s.Cluster.Parts() && slices.Equal(old.cuts, request.Cuts) && old.Thinnest >= request.Thinnest {
			return old, nil
		}
		request.Levels = nil
		// A few of the latest fields come along, so that going back to one costs nothing.
		const keptFields = 4
		if src.header.Made == nil && request.search == 0 {
			wanted = WithFields(wanted, old.Fields[:min(len(old.Fields), keptFields)]...)
		}
	} else if mostDeals := 4; len(src.deals) == mostDeals { // for surfaces, for a volume, for its draft, and for a search
		i = slices.IndexFunc(src.deals, func(d *deal) bool { return d.Partition.ByBounds })
	}
	if i >= 0 {
		if err := s.dropDeal(ctx, src.deals[i]); err != nil {
			return nil, err
		}
	}
	d, err := s.newDeal(ctx, src, wanted, &request)
	if err != nil {
		return nil, err
	}
	if len(request.Levels) <= mostLevels {
		d.Levels = request.Levels
	}
	if slices.ContainsFunc(d.Levels, func(l Level) bool { return l.Outer }) {
		if d.Rim, err = s.findRim(ctx, d.round); err != nil {
			return nil, err
		}
		if d.Rim == nil {
			d.Levels = nil
		}
	}
	src.deals = append(src.deals, d)
	return d, nil
}

func (s *Step) dropDeal(ctx context.Context, old *deal) error {
	if old.Stage > stars { // nobody can be using one that got no further, so its end is no reason to retry
		s.dropped.Add(1)
	}
	old.source.deals = slices.DeleteFunc(old.source.deals, func(d *deal) bool { return d == old })
	_, err := dropMesh.Run(context.WithoutCancel(ctx), s.Cluster, old.Mesh)
	return err
}

func (d *deal) hasCellsFor(levels []Level) bool {
	return d.Levels == nil || levels != nil && !slices.ContainsFunc(levels, func(l Level) bool { return !slices.ContainsFunc(d.Levels, l.equal) })
}

var dropMesh = NewBroadcast("data.dropMesh", func(ctx *promise.Context, _ Part, old Mesh) error {
	dropHoldings(func(m Mesh) bool { return m.Deal == old.Deal })
	locators.Forget(ctx, old.Set.Step, func(k indexKey) bool { return k.Mesh.Deal == old.Deal })
	blocks.Forget(ctx, old.Set.Step, func(k blockKey) bool { return k.Mesh.Deal == old.Deal })
	gridLayouts.Forget(ctx, old.Set.Step, func(f GridField) bool { return f.Mesh.Deal == old.Deal })
	return nil
})

func (s *Step) newDeal(ctx context.Context, src *source, fields []dataset.Field, request *MeshRequest) (*deal, error) {
	where, err := s.locate(ctx, src)
	if err != nil {
		return nil, err
	}
	weight, err := s.weighCells(ctx, src)
	if err != nil {
		return nil, err
	}
	d, patches := &deal{parts: s.Cluster.Parts(), grid: request.Grid, cuts: request.Cuts, source: src, boxes: request.InBoxes}, s.Cluster.patchesFor(weight)
	d.round = round{Mesh: Mesh{Set: src.set, Deal: lastDeal.Add(1)}, Fields: fields, Points: src.total.Points, Patches: patches, RunCells: 1 + src.total.Cells/patches}
	if d.Thinnest, d.From, d.Search = request.Thinnest, request.from, request.search; d.Search != 0 {
		d.lengthenRuns(s.Cluster)
	}
	if d.Centre, err = s.Centre(ctx); err != nil {
		return nil, err
	}
	switch samples := (geom.Extent{Max: d.grid.Dims}).Count(); {
	case d.boxes != nil:
		d.Partition, d.Patches, err = s.partitionBoxes(ctx, d.boxes, d.Centre)
	case samples == 0:
		d.Partition = partitionPoints(where.Sample, d.Centre, 1, patches)
	default:
		const mostSamples = 1 << 21
		each := max(patches/d.parts, s.Cluster.threads, 1+samples/(mostSamples*d.parts))
		d.Partition = partitionGrid(&d.grid, kd.NewSplit(d.grid.Cells(), d.parts, d.cuts), d.parts, each)
	}
	return d, err
}

// lengthenRuns suits a deal that carries several fields. Each run brings its own copy of the points that it uses, so
// longer ones carry less.
func (d *deal) lengthenRuns(c *Cluster) {
	const longestRuns, runsInRoom = 4, 16
	d.RunCells *= min(max(int(c.Room)/(runsInRoom*c.threads*d.RunCells*WorkingCellBytes), 1), longestRuns)
}
