package data

import (
	"maps"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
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

// rounded returns a place as the cells' points are held.
func (s *meshSpace) rounded(at geom.Vec) mesh.Point {
	return mesh.Point{float32(at[0] - s.Centre[0]), float32(at[1] - s.Centre[1]), float32(at[2] - s.Centre[2])}
}

func (s *meshSpace) home(at geom.Vec) (part, patch int) {
	var found [1]int32
	s.boxes.patchesAt(found[:], []mesh.Point{s.rounded(at)})
	return int(found[0]) % s.Set.Part.Of, int(found[0])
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
			r.fields = append(r.fields, r.Field(f))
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
	*Cells
	locator *mesh.Locator
}

func (c *indexedCells) Bytes() int64 {
	bytes := 4*len(c.Points) + 4*len(c.Connectivity) + 18*len(c.Types)
	for _, f := range c.Values {
		bytes += 4 * len(f.Values)
	}
	return int64(bytes) + c.locator.Bytes()
}

var locators = NewCache("data.indexedCells", func(_ *promise.Context, k indexKey) (*indexedCells, error) {
	c, err := k.Mesh.Cells(k.Patch)
	if err != nil {
		return nil, err
	}
	return &indexedCells{c, mesh.NewLocator(&c.Mesh, k.Reach)}, nil
})

type meshRegion struct {
	*meshSpace
	*indexedCells
	patch  int
	fields []mesh.Field
}

func (r *meshRegion) bounds() geom.Box {
	if r.locator == nil {
		return geom.Nowhere
	}
	return r.locator.Bounds().From(r.Centre.Scale(-1))
}

func (r *meshRegion) sampler() Sampler { return &meshSampler{meshRegion: r} }

type meshSampler struct {
	*meshRegion
	spot mesh.Spot
}

func (s *meshSampler) Sample(places []Place, first, count int, values []float64) {
	for i := range places {
		p := &places[i]
		if p.Outcome = s.find(p); p.Outcome != Found {
			continue
		}
		spot := &s.spot
		if p.Near, p.index, p.Size, p.Normal = s.IDs[spot.Cell], int32(spot.Cell), s.locator.Size(spot.Cell), spot.Normal; p.Normal != (geom.Vec{}) {
			p.At = spot.At.Add(s.Centre)
		}
		for k := range count {
			values[i*count+k] = spot.Value(&s.fields[first+k])
		}
	}
}

func (s *meshSampler) find(p *Place) Outcome {
	at := p.At.Sub(s.Centre)
	if math.IsNaN(at[0] + at[1] + at[2]) {
		return Outside
	}
	if s.locator != nil && p.Near >= 0 {
		cell, known := int(p.index), true
		if cell >= len(s.IDs) || s.IDs[cell] != p.Near {
			cell, known = slices.BinarySearch(s.IDs, p.Near)
		}
		if known && s.locator.Within(cell, at, &s.spot) {
			return Found
		}
	}
	least := 0
	if s.Flowing {
		least = s.Dimension
	}
	if _, patch := s.home(p.At); patch != s.patch {
		return Elsewhere
	}
	if s.locator != nil && s.locator.Find(at, least, &s.spot) {
		return Found
	}
	return Outside
}
