package data

import (
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// meshSpace is the layout of a mesh, which has been dealt out for a search.
type meshSpace struct {
	*Space
	mesh  Mesh
	boxes Boxes
	cells map[int]int // how many each of the part's patches has
}

func newMeshSpace(sp *Space) (*meshSpace, error) {
	s := &meshSpace{Space: sp, mesh: sp.Mesh.At(sp.Set.Part), cells: map[int]int{}}
	patches, err := s.mesh.Patches()
	if err == nil {
		s.boxes, err = s.mesh.Boxes()
	}
	for _, p := range patches {
		s.cells[p.Index] = p.Cells
	}
	return s, err
}

func (s *meshSpace) home(at geom.Vec) (part, patch int) {
	place := mesh.Point{float32(at[0] - s.Centre[0]), float32(at[1] - s.Centre[1]), float32(at[2] - s.Centre[2])}
	found, _, _ := s.boxes.regionAt(&place)
	return int(found) % s.Set.Part.Of, int(found)
}

func (s *meshSpace) patches() []int { return slices.Sorted(maps.Keys(s.cells)) }

func (s *meshSpace) load(patch int) Load[region] {
	const bytesPerCell = 150
	return Load[region]{Bytes: int64(bytesPerCell * s.cells[patch]), OneThread: true, Get: func(ctx *promise.Context) (region, error) {
		r := &meshRegion{meshSpace: s, patch: patch, indexedCells: new(indexedCells)}
		if s.cells[patch] == 0 {
			return r, nil
		}
		var err error
		if r.indexedCells, err = locators.Get(ctx, indexKey{s.mesh, patch, s.search().reach()}); err != nil {
			return nil, err
		}
		for _, f := range s.Fields {
			r.fields = append(r.fields, r.values[indexOfField(r.names, f)])
		}
		return r, nil
	}}
}

type indexKey struct {
	Mesh  Mesh
	Patch int
	Reach float32
}

func (k indexKey) Owner() StepID { return k.Mesh.Set.Step }

// indexedCells is a patch that is ready to be searched.
type indexedCells struct {
	locator *mesh.Locator
	ids     []int64
	names   []dataset.Field
	values  []indexedField // for each of names
	// rows has each point's values together, so that a place waits for few lines of the cache.
	rows   []float32
	width  int
	memory hugepage.Array[byte]
}

// indexedField is a field's values: one for each cell, or else the rows from its own place in the first.
type indexedField struct {
	mesh.Field
	place int
}

func (c *indexedCells) Bytes() int64 { return c.locator.Bytes() }

func (c *indexedCells) Close() error { return c.memory.Free() }

var locators = NewCache("data.indexedCells", func(ctx *promise.Context, k indexKey) (x *indexedCells, err error) {
	c, err := k.Mesh.Cells(k.Patch)
	if err != nil {
		return nil, err
	}
	defer c.Release()
	x = &indexedCells{names: c.Fields}
	bytes := 8*len(c.Offsets) + 8*len(c.IDs) + 4*len(c.Points) + 4*len(c.Connectivity) + len(c.Types)
	for _, f := range c.Values {
		if bytes += 4 * len(f.Values); !f.OnCells {
			x.width++
		}
	}
	if x.memory, err = allocate[byte](ctx, bytes); err != nil {
		return nil, err
	}
	// Wider types come first, which keeps each aligned.
	free, m := x.memory.Values, new(mesh.Mesh)
	m.Offsets, x.ids = cloneInto(&free, c.Offsets), cloneInto(&free, c.IDs)
	m.Points, m.Connectivity, x.rows = cloneInto(&free, c.Points), cloneInto(&free, c.Connectivity), carve[float32](&free, x.width*len(c.Points)/3)
	place := 0
	for _, f := range c.Values {
		if f.OnCells {
			x.values = append(x.values, indexedField{Field: mesh.Field{Values: cloneInto(&free, f.Values), OnCells: true}})
			continue
		}
		rows, width := x.rows[place:], x.width
		for point, value := range f.Values {
			rows[point*width] = value
		}
		x.values, place = append(x.values, indexedField{mesh.Field{Values: rows}, place}), place+1
	}
	m.Types = cloneInto(&free, c.Types)
	x.locator = mesh.NewLocator(m, k.Reach)
	return x, nil
})

// carve takes n values from the start of some memory.
func carve[T any](free *[]byte, n int) []T {
	values := slicex.View[T](*free)[:n:n]
	*free = (*free)[len(slicex.View[byte](values)):]
	return values
}

func cloneInto[T any](free *[]byte, values []T) []T {
	return append(carve[T](free, len(values))[:0], values...)
}

type meshRegion struct {
	*meshSpace
	*indexedCells
	patch  int
	fields []indexedField
}

func (r *meshRegion) bounds() geom.Box {
	if r.locator == nil {
		return geom.Nowhere
	}
	return r.locator.Bounds().From(r.Centre.Scale(-1))
}

var meshSamplers spare.Pool[meshSampler]

func (r *meshRegion) sample(use func(Sampler) error) error {
	s := meshSamplers.Get()
	defer meshSamplers.Put(s)
	s.meshRegion, s.lo, s.hi = r, mesh.Point{}, mesh.Point{}
	return use(s)
}

type meshSampler struct {
	*meshRegion
	search mesh.Search
	lo, hi mesh.Point // of the patch's region, once a place has been found at home
}

func (s *meshSampler) Sample(places []Place, first, count int, values []float64) {
	fields := s.fields[min(first, len(s.fields)):min(first+count, len(s.fields))]
	for some := range slices.Chunk(places, Abreast) {
		for lane := range s.find(some).All {
			s.answer(&some[lane], &s.search.Spots[lane], fields, values[lane*count:])
		}
		values = values[len(some)*count:]
	}
}

// find returns the places that are in the patch's cells, and gives the others their outcomes.
func (s *meshSampler) find(places []Place) mesh.Lanes {
	var rounded [Abreast]*mesh.Point
	for lane := range places {
		p := &places[lane]
		if rounded[lane] = s.search.Set(lane, &p.At, &s.Centre); p.Near >= 0 && p.reach[0].Holds(rounded[lane]) && s.hasNear(p) {
			s.locator.Try(&s.search, lane, int(p.index))
		}
	}
	near, sought := s.locator.Within(&s.search), mesh.Lanes(0)
	for lane := range (mesh.Lanes(1<<len(places)-1) &^ near).All {
		if places[lane].Outcome = Elsewhere; s.isHome(rounded[lane]) {
			places[lane].Outcome, sought = Outside, sought|1<<lane
		}
	}
	if sought == 0 || s.locator == nil {
		return near
	}
	least := 0
	if s.Flowing {
		least = s.Dimension
	}
	found := s.locator.Find(&s.search, sought, least, func(cells, points []int32) {
		bulk.Prefetch(s.rows, s.width, points)
		bulk.Prefetch(s.ids, 1, cells)
	})
	for lane := range found.All {
		p, cell := &places[lane], s.search.Spots[lane].Cell
		p.Near, p.index = s.ids[cell], int32(cell)
		s.locator.Extent(cell, &p.reach, &p.Size)
	}
	return near | found
}

// hasNear reports whether the patch has the cell that a place names, and has the place's index point to it.
func (s *meshSampler) hasNear(p *Place) bool {
	if int(p.index) < len(s.ids) && s.ids[p.index] == p.Near {
		return true
	}
	cell, known := slices.BinarySearch(s.ids, p.Near)
	p.index = int32(cell)
	return known
}

func (s *meshSampler) isHome(at *mesh.Point) bool {
	if inRegion(at, &s.lo, &s.hi) {
		return true
	}
	patch, lo, hi := s.boxes.regionAt(at)
	if int(patch) == s.patch {
		s.lo, s.hi = lo, hi
	}
	return int(patch) == s.patch
}

// answer tells a place what is at the spot, and gives a row the values of some fields there.
func (s *meshSampler) answer(p *Place, spot *mesh.Spot, fields []indexedField, row []float64) {
	if p.Outcome, p.Normal = Found, (geom.Vec{}); spot.InSheet {
		p.At, p.Normal = spot.At.Add(s.Centre), spot.Normal
	}
	for k := 0; k < len(fields); k++ {
		switch f := &fields[k]; {
		case f.OnCells:
			row[k] = float64(f.Values[spot.Cell])
		case k+2 < len(fields) && fields[k+1].place == f.place+1 && fields[k+2].place == f.place+2:
			row[k], row[k+1], row[k+2] = spot.Vector(f.Values, s.width)
			k += 2
		default:
			row[k] = spot.Value(f.Values, s.width)
		}
	}
}
