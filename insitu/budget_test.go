//go:build cgo && linux

package insitu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestSlabsFollowEachOther(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		sides := rapid.SliceOfN(rapid.IntRange(0, 6), 3, 3)
		box := dataset.Box{Max: [3]int(sides.Draw(r, "size"))}.Shift([3]int(sides.Draw(r, "start")))
		most := rapid.IntRange(1, 80).Draw(r, "most")
		var joined [][3]int
		for _, slab := range slabsOf(box, most) {
			if joined = append(joined, points(slab)...); slab.Count() > most {
				r.Fatalf("the slab %v has more than %d samples", slab, most)
			}
		}
		if !slices.Equal(joined, points(box)) {
			r.Fatalf("the slabs of %v have the samples %v", box, joined)
		}
	})
}

func TestAShareOverTheBudgetGoesToDiskAndLooksTheSame(t *testing.T) {
	t.Parallel()
	const budget, side, count = 512 << 10, 48, 70000
	rt := must(promise.Start(promise.Config{Ranks: 1, ShareRoot: true, Embedded: true, Threads: 1, Memory: budget}))
	t.Cleanup(func() { check(t, rt.Close()) })
	tight := stage{rt, must(render.New(rt, "go"))}
	t.Cleanup(tight.renderer.Close)

	// Each rank has another type and order, and the blocks overlap.
	grid, all := oriel.Grid{Points: [3]int{side, side, side}, Spacing: [3]float64{1, 1, 1}}, dataset.Box{Max: [3]int{side, side, side}}
	halves := []layout{{box: all, order: []int{0, 1, 2, 3}, gap: 1}, {box: all, order: []int{3, 2, 1, 0}, gap: 1}}
	halves[0].box.Max[0], halves[1].box.Min[0] = 30, 20
	arrangers := []func(layout, int) oriel.Array{arrange[float64], arrange[int16]}
	tight.compare(t, t, 2, func(r rank) error {
		g, block := halves[r.rank].place(grid, false)
		return r.PublishBlock("grid", g, block, arrangers[r.rank](halves[r.rank], 3))
	}, gridFile(grid, all, false, 3), sceneOf(side, render.Layer{Kind: render.Volume, Field: "f"}))

	var xyz, charge []float64
	for i := range count {
		x := float64(i)
		xyz, charge = append(xyz, 5+4*math.Sin(x), 5+4*math.Sin(1.7*x), 5+4*math.Cos(0.3*x)), append(charge, float64(i%100))
	}
	tight.compare(t, t, 2, func(r rank) error {
		from, to := r.rank*count/2, (r.rank+1)*count/2
		return r.PublishParticles("dust", to-from, oriel.Vectors("", xyz[3*from:3*to], 3), oriel.Values("q", charge[from:to]))
	}, fmt.Sprintf("DATASET POLYDATA\nPOINTS %d double\n", count)+numbers(xyz...)+fieldText("POINT_DATA", "q", 1, charge),
		sceneOf(10, render.Layer{Kind: render.Particles, Field: "q", Radius: 0.1}))

	run := attachFirst(t, rt, Options{Address: newAddress(), Every: 1})
	stop := simulate(run.options.Address, 1, func(r rank) {
		r.BeginStep(1, 0)
		_ = r.PublishParticles("dust", count, oriel.Vectors("", xyz, 3), oriel.Values("q", charge)) // or else Next fails
		r.EndStep()
	})
	step := must(run.Next(t.Context()))
	stop()
	check(t, run.Close())
	if usage := must(rt.Usage(t.Context()))[0]; usage.Arrays > budget || usage.Arrays+usage.Spilled < 32*count {
		t.Errorf("of a step of %d bytes, %d are in memory and %d on disk", 32*count, usage.Arrays, usage.Spilled)
	}
	step.Release()
	testenv.Await(t, "the disk to be freed", func() bool { return must(rt.Usage(t.Context()))[0].Spilled == 0 })
}
