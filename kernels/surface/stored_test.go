package surface

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
)

// gridLayers returns each kind of layer, for values from -top to top.
func gridLayers(t *testing.T, s Source, top float64, origin, normal geom.Vec) []Layer {
	style := Style{Colors: ramp(-top, top).Colors, Light: Light{0.8, 0.2}, LineWidth: 2}
	return []Layer{
		must(NewIsosurface(t.Context(), s, 0.21*top, style, 2))(t),
		must(NewSlice(s, origin, normal, style))(t),
		must(NewBoundary(t.Context(), s, style, 2))(t),
	}
}

func TestStoredTypeChangesNoBit(t *testing.T) {
	const seeds = 150
	var shown [3]int
	eachSeed(t, seeds, func(seed int, r *rand.Rand) {
		grid, view, stored := randomGrid(r), randomView(t, r), kernels.SampleTypes()[1+seed%5]
		owned, top := randomSplit(r, geom.Extent{Max: grid.Cells()}, 1+r.IntN(2))[0], trial.Scale(stored)
		block := func() (narrow, wide *kernels.Block) {
			f := randomField(r)
			floats := newBlock(t, grid, owned, func(p geom.Vec) float64 { return top * f(p) }).Values
			values := kernels.SamplesAs(stored, floats.Floats(0, floats.Len(), nil)) // negative values wrap if it has no sign
			return must(kernels.NewBlock(t.Context(), grid, owned, values, 1))(t),
				must(kernels.NewBlock(t.Context(), grid, owned, kernels.SamplesOf(values.Floats(0, values.Len(), nil)), 1))(t)
		}
		var narrow, wide Source
		if narrow.Block, wide.Block = block(); r.IntN(2) == 0 {
			grid.CellData = r.IntN(2) == 0
			narrow.ColorBy, wide.ColorBy = block()
		}
		if r.IntN(2) == 0 {
			narrow.Threshold, wide.Threshold = &Threshold{narrow.colors(), -0.3 * top, 0.8 * top}, &Threshold{wide.colors(), -0.3 * top, 0.8 * top}
		}
		origin, normal := randomVec(r, 0.5), randomVec(r, 1)
		got := gridLayers(t, narrow, top, origin, normal)
		for kind, layer := range gridLayers(t, wide, top, origin, normal) {
			want := picture(t, view, layer)
			requireSame(t, seed, picture(t, view, got[kind]), want)
			shown[kind] += min(drawn(want), 1)
		}
	})
	if min(shown[0], shown[1], shown[2]) < seeds/3 {
		t.Errorf("only %v of the pictures show anything", shown)
	}
}

// hide flags the cells of a block that a function picks.
func hide(b *kernels.Block, hidden func(cell [3]int) bool) *kernels.Block {
	for cell := range b.Stored.All() {
		b.Hidden = append(b.Hidden, 32*uint8(bit(hidden(cell))))
	}
	return b
}

// scattered picks a third of the cells, the same ones in every block.
func scattered(seed int) func(cell [3]int) bool {
	return func(c [3]int) bool {
		return rand.NewPCG(uint64(seed), uint64(c[0]+100*c[1]+10000*c[2])).Uint64()%3 == 0
	}
}

// A threshold on cell data also leaves out whole cells, by other means.
func TestExactlyTheHiddenCellsAreLeftOut(t *testing.T) {
	const seeds = 150
	var changed [3]int
	eachSeed(t, seeds, func(seed int, r *rand.Rand) {
		grid, view, f, hidden := randomGrid(r), randomView(t, r), randomField(r), scattered(seed)
		cells, all := grid, geom.Extent{Max: grid.Cells()}
		view.Eye = view.Eye.Add(randomVec(r, 0.01)) // on a face itself, either cell may show
		cells.CellData = true
		flags := wholeBlock(t, cells, func(p geom.Vec) float64 { return float64(bit(hidden(grid.CellAt(p)))) })
		origin, normal := randomVec(r, 0.5), randomVec(r, 1)
		plain := gridLayers(t, Source{Block: wholeBlock(t, grid, f)}, 1, origin, normal)
		want := gridLayers(t, Source{Block: wholeBlock(t, grid, f), Threshold: &Threshold{flags, 0, 0}}, 1, origin, normal)
		if grid.CellData { // an isosurface also ends where the value of a hidden cell would shape it
			want[0] = gridLayers(t, Source{Block: wholeBlock(t, grid, func(p geom.Vec) float64 {
				return f(p) + [2]float64{0, math.NaN()}[bit(hidden(grid.CellAt(p)))]
			})}, 1, origin, normal)[0]
		}
		var ranks [3][][]Layer
		for _, owned := range randomSplit(r, all, 1+r.IntN(5)) {
			for kind, layer := range gridLayers(t, Source{Block: hide(newBlock(t, grid, owned, f), hidden)}, 1, origin, normal) {
				ranks[kind] = append(ranks[kind], []Layer{layer})
			}
		}
		for kind := range ranks {
			got, wanted := composite(t, r, view, ranks[kind]), picture(t, view, want[kind])
			if kind == 0 && grid.CellData {
				wanted.Color = got.Color // NaN changes the gradients beside it
			}
			requireSame(t, seed, got, wanted)
			changed[kind] += int(bit(drawn(got) != drawn(picture(t, view, plain[kind]))))
		}
	})
	if min(changed[0], changed[1], changed[2]) < seeds/4 {
		t.Errorf("hiding changes only %v of the pictures", changed)
	}
}

func TestSliceOnAFaceShowsTheSideThatIsNotHidden(t *testing.T) {
	view := newView(t, kernels.Camera{Eye: geom.Vec{0, 0, 5}, Up: geom.Vec{0, 1, 0}, Orthographic: true, Height: 2}, 16, 16)
	grid := cube(8)
	for _, grid.CellData = range []bool{false, true} {
		for _, c := range []struct{ from, to, pixels int }{{3, 3, 256}, {4, 4, 256}, {3, 4, 0}} {
			b := hide(wholeBlock(t, grid, func(p geom.Vec) float64 { return p[2] }), func(cell [3]int) bool { return cell[2] >= c.from && cell[2] <= c.to })
			got := picture(t, view, must(NewSlice(Source{Block: b}, geom.Vec{}, geom.Vec{0, 0, 1}, ramp(-0.1, 0.1)))(t))
			if drawn(got) != c.pixels || grid.CellData && c.pixels > 0 && red(got.Color[0]) != float64(255*(4-c.from)) {
				t.Errorf("cell data %v, layers %d to %d hidden: %d pixels of red %v", grid.CellData, c.from, c.to, drawn(got), red(got.Color[0]))
			}
		}
	}
}

func TestTreesOfNarrowBlocksAreSmall(t *testing.T) {
	grid := cube(128)
	floats := wholeBlock(t, grid, func(p geom.Vec) float64 { return 100 * p.Length() }).Values
	values := kernels.SamplesAs(dataset.Uint8, floats.Floats(0, floats.Len(), nil))
	b := must(kernels.NewBlock(t.Context(), grid, geom.Extent{Max: grid.Cells()}, values, 1))(t)
	extra := b.Bytes() - int64(values.Len()) + must(NewIsosurface(t.Context(), Source{Block: b}, 90, grey, 1))(t).Bytes()
	if share := float64(extra) / float64(values.Len()); share > 0.06 {
		t.Errorf("macrocells and a sphere's tree take %.3f of a block of bytes", share)
	}
}
