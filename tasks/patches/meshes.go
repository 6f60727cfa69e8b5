package patches

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/tasks"
)

// meshCutting cuts each piece of a mesh into runs of cells, in their order. submesh.go has the executors' side.
type meshCutting struct {
	*cutter
	runs   []meshRun
	shares [][2]int // of each part, if they are bound to those
	// held has the patches, if they had to be read in order to find their ghosts or to leave out empty ones.
	held []promise.Promise[submesh]
	snap snap
}

// meshRun is some cells of one piece. They and FirstPoint, the piece's first, count through all the pieces.
type meshRun struct{ From, To, FirstPoint int }

func (c *cutter) cutMesh(ctx context.Context) (cutting, error) {
	m := &meshCutting{cutter: c}
	size, err := c.sizeFor(c.header.Total().Cells, 1<<14, 1<<18)
	if err != nil {
		return nil, err
	}
	var first meshRun
	for _, piece := range c.header.Sizes {
		for i, runs := 0, divideUp(piece.Cells, size); i < runs; i++ {
			from, to := evenly(piece.Cells, i, runs)
			m.runs = append(m.runs, meshRun{first.From + from, first.From + to, first.FirstPoint})
		}
		first.From, first.FirstPoint = first.From+piece.Cells, first.FirstPoint+piece.Points
	}
	for part := 0; part < len(c.executors) && c.bound; part++ {
		from, to := c.part(part).Share(c.header, c.query.Sweep.Set.Provided())
		m.shares = append(m.shares, [2]int{from, to})
	}
	if c.Ghosts > 0 || c.header.HasGhosts(dataset.OnCells) || c.header.HasGhosts(dataset.OnPoints) {
		err = m.hold(ctx)
	}
	return m, err
}

func (m *meshCutting) Len() int {
	if m.held != nil {
		return len(m.held)
	}
	return len(m.runs)
}

func (m *meshCutting) Close() { release(m.rt, m.held) }

func (m *meshCutting) Read(patch int, _ bool) tasks.Promise {
	o := presentOrder{Fields: m.query.Fields, Index: patch, HasGhosts: m.Ghosts > 0 || m.Len() == 1}
	if m.held != nil {
		o.Mesh = m.held[patch]
	} else {
		o.Mesh = m.readRun(m.runs[patch])
		defer m.rt.Release(o.Mesh)
	}
	return promise.Exec(m.rt, present, o)
}

func (m *meshCutting) readRun(run meshRun) promise.Promise[submesh] {
	if !m.bound {
		return promise.Exec(m.rt, readCells, cellsOrder{m.query, anywhere, run})
	}
	var fragments []promise.Promise[submesh]
	for part, share := range m.shares {
		if some := (meshRun{max(run.From, share[0]), min(run.To, share[1]), run.FirstPoint}); some.From < some.To {
			fragments = append(fragments, promise.Exec(m.rt, readCells, cellsOrder{m.query, part, some}, m.on(part)))
		}
	}
	if len(fragments) == 1 {
		return fragments[0]
	}
	defer release(m.rt, fragments)
	return promise.Exec(m.rt, joinCells, joinOrder{Own: fragments})
}

// hold reads all the patches, and adds a ring of ghosts at a time: of each patch whose bounds touch, the cells that have a
// corner in the same place.
func (m *meshCutting) hold(ctx context.Context) error {
	var all, bare []promise.Promise[submesh]
	for _, run := range m.runs {
		all = append(all, m.readRun(run))
	}
	allBounds, err := m.boundsOf(ctx, all)
	if err != nil {
		drop(m.rt, all)
		return err
	}
	var bounds []geom.Box
	bare = make([]promise.Promise[submesh], 0, len(all))
	for i, box := range allBounds {
		if box.Empty() {
			m.rt.Release(all[i])
		} else {
			bare, bounds = append(bare, all[i]), append(bounds, box)
		}
	}
	if m.held = bare; m.Ghosts == 0 || len(bare) < 2 {
		return nil
	}
	defer drop(m.rt, bare)
	m.snap = snapFor(geom.Union(bounds...))
	for ring, reached := 0, bounds; ring < int(m.Ghosts) && err == nil; ring++ {
		inner := m.held
		m.held = make([]promise.Promise[submesh], len(bare))
		for i := range bare {
			m.held[i] = m.surround(bare, bounds, i, inner[i], reached[i])
		}
		if ring > 0 {
			release(m.rt, inner)
		}
		reached, err = m.boundsOf(ctx, m.held)
	}
	if err != nil {
		drop(m.rt, m.held)
	}
	return err
}

// surround returns a patch with all the cells that touch inner, which is the patch with the ghosts that it has so far.
func (m *meshCutting) surround(bare []promise.Promise[submesh], bounds []geom.Box, patch int, inner promise.Promise[submesh], reached geom.Box) promise.Promise[submesh] {
	o, margin := joinOrder{Own: slices.Clone(bare[patch : patch+1]), Snap: m.snap}, geom.Vec{float64(m.snap), float64(m.snap), float64(m.snap)}
	for other := range bare {
		if both := reached.Grow(margin).Intersect(bounds[other].Grow(margin)); other != patch && !both.Empty() {
			o.Ghosts = append(o.Ghosts, promise.Exec(m.rt, findTouching, touchOrder{inner, bare[other], both, m.snap}, promise.Uses(1)))
		}
	}
	return promise.Exec(m.rt, joinCells, o)
}

func (m *meshCutting) boundsOf(ctx context.Context, meshes []promise.Promise[submesh]) ([]geom.Box, error) {
	var boxes []promise.Promise[geom.Box]
	for _, mesh := range meshes {
		boxes = append(boxes, promise.Exec(m.rt, findBounds, mesh))
	}
	return getAll(ctx, m.rt, boxes)
}
