package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/trial"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// loaded skips the start-up check, so that a test can show which of the kernels are wrong.
func loaded(t *testing.T) *Kernels {
	k := &Kernels{Context: must(must(cuda.ForRank(0)).Open())}
	check(t, k.find())
	return k
}

// rerunBothWays is cudatest.Rerun, once on the kernels' source and once on their PTX.
func rerunBothWays(t *testing.T) bool {
	return cudatest.Rerun(t) && cudatest.Rerun(t, "FAKE_CUDA_PTX=1")
}

// eachSeed runs seeded comparisons, and many more of them on a real GPU.
func eachSeed(t *testing.T, seeds int, compare func(*comparison, scenes)) {
	if rerunBothWays(t) {
		return
	}
	if cudatest.Real() {
		seeds *= 10
	} else if os.Getenv("FAKE_CUDA_PTX") != "" {
		seeds /= 2
	}
	k, blank := loaded(t), 0
	for seed := range seeds {
		c := &comparison{Kernels: k}
		stored := append(kernels.SampleTypes(), dataset.Float32, dataset.Float32)[seed%8]
		if compare(c, scenes{rand.New(rand.NewPCG(uint64(seed), 5)), stored, trial.Scale(stored)}); c.shown == 0 {
			blank++
		}
		if err := c.end(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
	if t.Logf("%d of %d scenes are blank", blank, seeds); blank > seeds/2 || k.Context.InUse() > 0 {
		t.Errorf("too many scenes are blank, or the %d arrays in use have leaked", k.Context.InUse())
	}
}

func TestGPUVolumesMatchGo(t *testing.T) {
	eachSeed(t, 300, func(c *comparison, s scenes) {
		grid := s.grid()
		owned, view := s.owned(&grid), s.view(&grid)
		var layers []volume.Layer
		for range pick(s, 1, 1, 1, 1, 2, maxFields) {
			layers = append(layers, volume.Layer{
				Block: s.block(grid, owned), Transfer: s.transfer(), Step: pick(s, 0.2, 1, 1, 2.7), Shade: s.oneIn(2), Clip: s.clip(&grid),
			})
		}
		c.volumes("the volume", layers, &view, s.surroundings(c, grid, &view))
	})
}

func (s scenes) surroundings(c *comparison, grid geom.Grid, view *kernels.View) (among surroundings) {
	if far := &among.far; s.oneIn(3) {
		far.Rect = kernels.Rect{X0: 3, Y0: 2, X1: view.Width - 2, Y1: view.Height}
		_, _, middle := view.Project(s.within(&grid))
		for range far.Rect.Area() {
			far.Z = append(far.Z, float32(pick(s, math.Inf(1), max(middle+5*s.NormFloat64(), 0))))
		}
	}
	if s.oneIn(4) {
		among.sheets = c.sheetsByGo(view, s.opacities(), kernels.Depths{}, pick[layerMaker](s, scenes.slices, scenes.spheres)(s, grid))
	}
	return among
}

// brickBoxes cuts a box in the manner of a k-d tree, and returns the parts with a function that lists them from front to back.
func (s scenes) brickBoxes(box geom.Box, levels, first int) ([]geom.Box, func(*kernels.View) []int) {
	if levels == 0 || s.oneIn(5) {
		return []geom.Box{box}, func(*kernels.View) []int { return []int{first} }
	}
	axis, lower, upper := s.IntN(3), box, box
	plane := box.Min[axis] + box.Size()[axis]*(0.2+0.6*s.Float64())
	lower.Max[axis], upper.Min[axis] = plane, plane
	below, orderBelow := s.brickBoxes(lower, levels-1, first)
	above, orderAbove := s.brickBoxes(upper, levels-1, first+len(below))
	return slices.Concat(below, above), func(v *kernels.View) []int {
		if v.Orthographic && v.Forward[axis] < 0 || !v.Orthographic && v.Eye[axis] > plane {
			return slices.Concat(orderAbove(v), orderBelow(v))
		}
		return slices.Concat(orderBelow(v), orderAbove(v))
	}
}

func TestGPUBricksMatchGo(t *testing.T) {
	eachSeed(t, 60, func(c *comparison, s scenes) {
		whole := s.grid()
		view, shade := s.view(&whole), s.oneIn(2)
		boxes, order := s.brickBoxes(whole.Bounds(), pick(s, 0, 2, 5), 0)
		bricks := make([][]volume.Layer, len(boxes))
		for range pick(s, 1, 1, 2) {
			transfer := s.transfer()
			for i, box := range boxes {
				cells := 1 + i%5
				grid := geom.Grid{Dims: [3]int{cells + 1, cells + 1, cells + 1}, Origin: box.Min, Spacing: box.Size().Scale(1 / float64(cells))}
				block := s.block(grid, geom.Extent{Max: grid.Cells()})
				if len(boxes)%2 == 0 {
					block.Hidden = nil
				}
				bricks[i] = append(bricks[i], volume.Layer{Block: block, Transfer: transfer, Step: grid.Spacing.Length() / 3, Shade: shade})
			}
		}
		c.bricks("the bricks", bricks, order, &view, s.surroundings(c, whole, &view))
	})
}

func TestGPUCompositingMatchesGo(t *testing.T) {
	eachSeed(t, 60, func(c *comparison, s scenes) {
		samples := pick(s, 1, 1, 2, 3)
		whole := kernels.Rect{X1: samples * (2 + s.IntN(70)), Y1: samples * (2 + s.IntN(12))}
		background := pick(s, kernels.Pixel{}, kernels.Pixel{R: 500, B: 20000, A: 30000}, kernels.Pixel{G: 777, A: math.MaxUint16})
		c.trialCompositing(whole, s.Rand, pick(s, 1, 2, 8, maxTiles), samples, background)
	})
}

func TestGPUPassesTheStartUpCheck(t *testing.T) {
	if rerunBothWays(t) {
		return
	}
	for _, device := range must(cuda.Devices()) {
		if device.Check() == nil {
			t.Log(must(Load(device)).Context.Device)
		}
	}
}

func TestStartUpCheckCatchesEveryKernel(t *testing.T) {
	for _, entry := range strings.Split(ptx, ".entry ")[1:] {
		kernel, _, _ := strings.Cut(entry, "(")
		t.Run(kernel, func(t *testing.T) {
			if cudatest.Rerun(t, "FAKE_CUDA_WRONG="+kernel+":1") {
				return
			}
			// Most give wrong pixels. The rubbish that beginChains leaves makes the next kernel fault.
			if _, err := Load(must(cuda.ForRank(0))); !strings.Contains(fmt.Sprint(err), "failed the start-up check: pixel") && (kernel != "beginChains" || err == nil) {
				t.Fatalf("a wrong kernel gives %v", err)
			}
		})
	}
}

// spread puts each slab of a block's values a stride apart.
type spread struct {
	*comparison
	slab, stride int
}

func (s spread) Values(data []byte) (uint64, error) {
	address, err := s.Context.Alloc(int64(len(data) / s.slab * s.stride))
	for i := 0; err == nil && i < len(data)/s.slab; i++ {
		err = s.Context.Upload(address+uint64(i*s.stride), data[i*s.slab:][:s.slab])
	}
	return address, err
}

func TestMarcherReachesPast32Bits(t *testing.T) {
	if cudatest.Rerun(t, "FAKE_CUDA_MEMORY=99000000000", "FAKE_CUDA_PTX=1") {
		return
	}
	c := &comparison{Kernels: loaded(t)}
	grid := geom.Grid{Dims: [3]int{11, 11, 11}, Spacing: geom.Vec{1, 1, 1}}
	view := must(kernels.NewView(kernels.Camera{Eye: geom.Vec{25, 19, 17}, LookAt: geom.Vec{5, 5, 5}, Up: geom.Vec{0, 0, 1}, FOV: 30}, 16, 16))
	m := must(volume.New(t.Context(), trialVolumes(true, c.trialBlock(grid, dataset.Float32)), 1))
	_, want := result[kernels.Pixel](c, view.Rect(), Blended, must(c.March(c, m, &view, Surfaces{})))
	m.Fields()[0].Axes[2].Stride = 1 << 30
	_, got := result[kernels.Pixel](c, view.Rect(), Blended, must(c.March(spread{c, 4 * 11 * 11, 4 << 30}, m, &view, Surfaces{})))
	if check(t, c.err); !slices.Equal(got, want) || cmp.Or(want...) == (kernels.Pixel{}) {
		t.Error("the picture is blank, or changes when its values lie far apart")
	}
}

// Two specks at opposite corners leave the rays between them nothing to sample.
func TestEmptySpaceIsSkipped(t *testing.T) {
	if cudatest.Rerun(t, "FAKE_CUDA_DEVICES=1") {
		return
	}
	const n = 130
	c, grid := &comparison{Kernels: loaded(t)}, geom.Grid{Dims: [3]int{n, n, n}, Spacing: geom.Vec{1, 1, 1}}
	values := make([]float32, n*n*n)
	values[0], values[len(values)-1] = 1, 1
	block := must(kernels.NewBlock(t.Context(), grid, geom.Extent{Max: grid.Cells()}, kernels.SamplesOf(values), 1))
	view := must(kernels.NewView(kernels.Camera{Eye: geom.Vec{400, 70, 60}, LookAt: geom.Vec{65, 65, 65}, Up: geom.Vec{0, 0, 1}, FOV: 15}, 16, 16))
	c.volumes("the volume", trialVolumes(false, block), &view, surroundings{})
	marched := cudatest.Counts(t)["accesses"]
	c.surfaces("the isosurface", &view, must(surface.NewIsosurface(t.Context(), surface.Source{Block: block}, 0.5, surface.Style{Colors: trialColors(1)}, 1)))
	walked := cudatest.Counts(t)["accesses"] - marched
	if check(t, c.end()); marched == 0 || max(marched, walked) > n*view.Rect().Area() {
		t.Errorf("rays through %d empty cells make %d and %d accesses each", n, marched/view.Rect().Area(), walked/view.Rect().Area())
	}
}

func TestTooManyVolumesAreUnsupported(t *testing.T) {
	block := new(comparison).trialBlock(geom.Grid{Dims: [3]int{11, 11, 11}, Spacing: geom.Vec{1, 1, 1}}, dataset.Float32)
	m := must(volume.New(t.Context(), trialVolumes(false, slices.Repeat([]*kernels.Block{block}, maxFields+1)...), 1))
	if _, err := new(Kernels).March(nil, m, nil, Surfaces{}); !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("got %v", err)
	}
}
