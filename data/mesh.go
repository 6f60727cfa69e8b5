package data

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Mesh names a mesh that has been dealt out to the executors in patches. It is plain data.
type Mesh struct {
	Set   Set
	Deal  int64
	Rings int // of ghost cells that each patch comes with
}

// At returns the mesh as one part sees it.
func (m Mesh) At(part Part) Mesh {
	m.Set.Part = part
	return m
}

// name returns what tells the mesh from others, without anything that may lie in a task's arrays.
func (m Mesh) name() Mesh {
	return Mesh{Set: Set{Step: m.Set.Step, Source: Source{Provider: m.Set.Source.Provider, Key: m.Set.Source.Key}}, Deal: m.Deal}
}

// MeshPatch is a set of cells that is compact in space, with its ghosts.
type MeshPatch struct {
	Index  int // among those of all parts
	Cells  int
	Bounds geom.Box // counted from the step's centre

	fields []dataset.Field
	ranges []kernels.Range
}

// Range returns bounds on the values of a field that the mesh was dealt out with.
// Those of any other field are infinite.
func (p *MeshPatch) Range(f dataset.Field) kernels.Range {
	if i := indexOfField(p.fields, f); i >= 0 {
		return p.ranges[i]
	}
	return AnyRange
}

// Patches lists the part's patches, without reading them.
func (m Mesh) Patches() (patches []MeshPatch, err error) {
	h, err := m.holding()
	if err != nil {
		return nil, err
	}
	for _, index := range h.patches() {
		p := MeshPatch{Index: index, Bounds: geom.Nowhere, fields: h.fields, ranges: slices.Repeat([]kernels.Range{noRange}, len(h.fields))}
		for _, kept := range h.parcels(index, lastStageFor(m.Rings).brought) {
			p.Cells, p.Bounds = p.Cells+kept.Cells, p.Bounds.Union(kept.Bounds)
			for i, r := range kept.Ranges {
				p.ranges[i] = kernels.Range{Min: min(p.ranges[i].Min, r.Min), Max: max(p.ranges[i].Max, r.Max)}
			}
		}
		patches = append(patches, p)
	}
	return patches, h.intact()
}

// Cells returns a copy of the cells of one of the part's patches.
func (m Mesh) Cells(patch int) (*Cells, error) {
	h, err := m.holding()
	if err != nil {
		return nil, err
	}
	return h.join(patch, lastStageFor(m.Rings))
}

// holding is the parcels that one part has been dealt. They are stashed and not cached, since only all the parts
// together could make them again.
type holding struct {
	mesh      Mesh
	fields    []dataset.Field
	onCells   []bool        // for each of fields
	partition partition     // if it is by bounds
	thin      atomic.Bool   // whether the part has read a cell that is thinner than the deal allows
	rim       mesh.PlaceSet // unless nil, the cells that touch it have been dealt

	mu   sync.Mutex
	kept map[int][]*keptParcel // by patch; nil once they have been freed
	// Of a source that is made: how many patches it has been given, and what their cells are.
	made      int
	survey    survey
	dimension int // the highest of the cells that the part has dealt out for a search
}

type keptParcel struct {
	label
	bytes *promise.Stash
}

type holdingKey struct {
	deal int64
	part Part
}

// holdings has the holdings of this process's executors.
var holdings sync.Map

var errDropped = errors.New("the mesh's patches have been dropped, or were lost with a rank")

func (m Mesh) holding() (*holding, error) {
	h, ok := holdings.Load(holdingKey{m.Deal, m.Set.Part})
	if !ok {
		return nil, errDropped
	}
	return h.(*holding), nil
}

func dropHoldings(stale func(Mesh) bool) {
	for key, value := range holdings.Range {
		if h := value.(*holding); stale(h.mesh) {
			holdings.Delete(key)
			h.free()
		}
	}
}

func (h *holding) free() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, parcels := range h.kept {
		for _, p := range parcels {
			p.bytes.Free()
		}
	}
	h.kept = nil
}

// intact fails if the holding has been freed. It then lists no patches, which must not pass for an empty mesh.
func (h *holding) intact() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept == nil {
		return errDropped
	}
	return nil
}

func (h *holding) keep(ctx *promise.Context, p parcel) error {
	bytes, err := promise.NewStash(ctx, p.Bytes)
	if err != nil {
		return err
	}
	p.Label.Ranges = slices.Clone(p.Label.Ranges)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept == nil {
		bytes.Free()
		return errDropped
	}
	h.kept[p.Label.Patch] = append(h.kept[p.Label.Patch], &keptParcel{p.Label, bytes})
	return nil
}

func (h *holding) discard(patch int, stale func(*keptParcel) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept == nil {
		return
	}
	h.kept[patch] = slices.DeleteFunc(h.kept[patch], func(p *keptParcel) bool {
		if stale(p) {
			p.bytes.Free()
		}
		return stale(p)
	})
}

// patches lists the part's patches that have been dealt any cells.
func (h *holding) patches() []int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Sorted(maps.Keys(h.kept))
}

// brought reports whether a parcel came in this stage or before.
func (s stage) brought(p *keptParcel) bool { return p.Stage <= s }

// parcels returns the wanted ones of a patch's parcels, or nil once the holding has been freed.
func (h *holding) parcels(patch int, wanted func(*keptParcel) bool) []*keptParcel {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.kept == nil {
		return nil
	}
	return slices.DeleteFunc(append([]*keptParcel{}, h.kept[patch]...), func(p *keptParcel) bool { return !wanted(p) })
}
