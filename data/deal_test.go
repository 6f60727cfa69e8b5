package data

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const side = 14

// soup is a cube of voxels in random order, each with points of its own, and with its id as a value.
var soup = func() (c Cells) {
	c.Offsets, c.Values = []int64{0}, []mesh.Field{{OnCells: true}}
	for id, at := range rand.New(rand.NewPCG(1, 1)).Perm(side * side * side) {
		for corner := range 8 {
			c.Connectivity = append(c.Connectivity, int32(len(c.Connectivity)))
			c.Points = append(c.Points, float32(at%side+corner&1), float32(at/side%side+corner>>1&1), float32(at/side/side+corner>>2))
		}
		c.Types, c.Offsets = append(c.Types, dataset.Voxel), append(c.Offsets, int64(len(c.Connectivity)))
		c.Values[0].Values = append(c.Values[0].Values, float32(id))
	}
	return c
}()

func init() {
	RegisterProvider("soup", func(*promise.Context, string, Part) (*dataset.Data, error) {
		cells := dataset.CellColumns{Count: len(soup.Types), Connectivity: dataset.Memory(soup.Connectivity, 1), Length: len(soup.Connectivity), Shape: dataset.Voxel}
		content := &dataset.Content{Points: dataset.Memory(soup.Points, 3), Columns: []dataset.Column{dataset.Memory(soup.Values[0].Values, 1)}, Cells: cells.Read}
		arrays := []dataset.Array{content.Columns[0].Describe("id", dataset.OnCells)}
		return dataset.NewPointSet(dataset.Size{Points: len(soup.Connectivity), Cells: cells.Count}, arrays, content), nil
	})
}

var collectPatches = NewReduction("test.patches", func(_ *promise.Context, part Part, m Mesh) (all []Cells, err error) {
	for _, patch := range must(m.At(part).Patches()) {
		all = append(all, *must(m.At(part).Cells(patch.Index)))
	}
	return all, nil
}, func(a, b []Cells) []Cells { return slices.Concat(a, b) })

// ringsApart returns how many rings of cells one of the soup's lies from another.
func ringsApart(a, b int64) (rings float32) {
	for axis, x := range soup.point(int32(8 * a)) {
		gap := x - soup.point(int32(8 * b))[axis]
		rings = max(rings, gap, -gap)
	}
	return rings
}

func TestPatchesOwnEachCellOnceAndHaveTheirRings(t *testing.T) {
	for _, executors := range []int{1, 5, 18} {
		step := open(t, newCluster(t, executors, 100<<10), Source{Provider: "soup"})
		for rings := range 3 {
			m := must(step.Mesh(t.Context(), 0, MeshRequest{Fields: []dataset.Field{{Name: "id"}}, Rings: rings}))
			patches, owners := must(collectPatches.Run(t.Context(), step.Cluster, m)), make([]int, len(soup.Types))
			for _, c := range patches {
				var owned []int64
				for cell, id := range c.IDs {
					if c.point(c.Corners(cell)[7]) != soup.point(int32(8*id+7)) || c.Values[0].Values[cell] != float32(id) || cell > 0 && id <= c.IDs[cell-1] {
						t.Fatalf("cell %d is not itself, or is out of order", id)
					}
					if c.Owned[cell] {
						owners[id], owned = owners[id]+1, append(owned, id)
					}
				}
				for id := range int64(len(owners)) {
					_, has := slices.BinarySearch(c.IDs, id)
					within := func(rings int) bool {
						return slices.ContainsFunc(owned, func(own int64) bool { return ringsApart(own, id) <= float32(rings) })
					}
					if !has && within(rings) || has && len(owned) > 0 && !within(rings+1) {
						t.Fatalf("on %d executors with %d rings, a patch has cell %d: %v", executors, rings, id, has)
					}
				}
			}
			if len(patches) < max(executors, 2) || slices.Min(owners) != 1 || slices.Max(owners) != 1 {
				t.Errorf("in %d patches, cells have from %d to %d owners", len(patches), slices.Min(owners), slices.Max(owners))
			}
		}
	}
}

// Another call can have the mesh dealt out afresh just after a task has found its holding.
func TestAMeshThatIsDroppedWhileInUseIsNotTakenForEmpty(t *testing.T) {
	step := open(t, newCluster(t, 1, 0), Source{Provider: "soup"})
	m := must(step.Mesh(t.Context(), 0, MeshRequest{})).At(Part{0, 1})
	must(m.holding()).free()
	if patches, err := m.Patches(); !errors.Is(err, errDropped) {
		t.Errorf("there are %d patches, and the error is %v", len(patches), err)
	}
	if err := (&GridField{Mesh: m}).resample(nil, geom.Extent{}, nil); !errors.Is(err, errDropped) {
		t.Errorf("resampling gave %v", err)
	}
}

func TestARoundThatBeginsAgainFreesWhatItHadKept(t *testing.T) {
	step := open(t, newCluster(t, 1, 0), Source{Provider: "soup"})
	d := must(step.findDeal(t.Context(), step.sources[0], MeshRequest{}))
	must(dealCells.run(t.Context(), step.Cluster, d.round))
	first := must(d.Mesh.At(Part{0, 1}).holding())
	must(dealCells.run(t.Context(), step.Cluster, d.round))
	if first.intact() == nil {
		t.Error("the parcels of the first try are still held")
	}
}

func TestADealThatFailsIsNotTriedOverAndOver(t *testing.T) {
	step, tries := open(t, newCluster(t, 2, 0), Source{Provider: "soup"}), 0
	must(step.Mesh(t.Context(), 0, MeshRequest{}))
	err := step.Retry(func() error {
		tries++
		_, err := step.Mesh(t.Context(), 0, MeshRequest{Fields: []dataset.Field{{Name: "absent"}}})
		return err
	})
	if err == nil || tries > 2 {
		t.Errorf("after %d tries, the error is %v", tries, err)
	}
}
