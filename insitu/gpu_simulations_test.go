//go:build cgo && linux

package insitu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// A GPU's memory can be shared only between processes, so these simulations run in a second copy of the test binary.
// They need no compiler and no file, and so run in `make gpu-check`.

const simulationVariable = "ORIEL_TEST_SIMULATION"

// gpuRank is a rank that publishes from the host or from the GPU.
type gpuRank struct {
	rank
	gpu    *cudatest.Simulation
	memory []cudatest.Memory // is taken in turn; with none, arrays stay on the host
	moved  [][]byte          // since the last call
	turns  int
}

var gpuSimulations = map[string]struct {
	ranks int
	run   func(*gpuRank)
}{
	"everything": {2, func(r *gpuRank) {
		r.step(1, r.publishEverything)
		r.step(2, r.publishEverything, cudatest.Malloc, cudatest.MallocAsync, cudatest.MallocManaged, cudatest.Malloc, cudatest.MallocHost)
	}},
	"blobs": {2, func(r *gpuRank) {
		r.step(1, r.publishBlobs)
		r.step(2, r.publishBlobs, cudatest.Malloc, cudatest.MallocAsync)
	}},
	"large": {1, func(r *gpuRank) {
		r.step(1, r.publishLarge)
		r.step(2, r.publishLarge, cudatest.Malloc)
	}},
	"plate": {1, func(r *gpuRank) {
		r.step(1, r.publishPlate)
		r.step(2, r.publishPlate, cudatest.Malloc)
	}},
	"endless": {1, func(r *gpuRank) {
		values := moveTo(r, []cudatest.Memory{cudatest.Malloc}, slices.Repeat([]float32{7}, 1000))
		for step := range r.steps {
			r.BeginStep(step, 0)
			must(0, r.PublishBlock("cube", oriel.Grid{Points: [3]int{10, 10, 10}}, oriel.Block{Size: [3]int{10, 10, 10}}, oriel.Values("f", values)))
			if r.EndStep(); r.Parameter("stop") == 1 {
				return
			}
		}
	}},
	"careless": {1, (*gpuRank).runCarelessly},
	"timed":    {1, (*gpuRank).runTimed},
}

// runGPUSimulation is the whole of a process that gpuSimulation starts.
func runGPUSimulation(name, address string) {
	s := gpuSimulations[name]
	ended := make(chan struct{}, s.ranks)
	stop := simulate(address, s.ranks, func(r rank) {
		must(0, r.Declare("stop", 0, 0, 1))
		s.run(&gpuRank{rank: r, gpu: cudatest.NewSimulation()})
		ended <- struct{}{}
	})
	for range s.ranks {
		<-ended
	}
	stop()
}

func gpuSimulation(t testing.TB, name, address string, env ...string) *exec.Cmd {
	cmd := testenv.Command(t, must(os.Executable()))
	cmd.Dir, cmd.Env = filepath.Dir(address), slices.Concat(cmd.Env, env, []string{simulationVariable + "=" + name, "ORIEL_ADDRESS=" + address})
	return cmd
}

func (r *gpuRank) step(number int64, publish func(), memory ...cudatest.Memory) {
	r.memory = memory
	r.BeginStep(number, 0)
	publish()
	r.EndStep()
}

func moveTo[T any](r *gpuRank, memory []cudatest.Memory, values []T) []T {
	if len(memory) == 0 || len(values) == 0 {
		return values
	}
	r.turns++
	moved := r.gpu.Compute(memory[r.turns%len(memory)], slicex.View[byte](values))
	r.moved = append(r.moved, moved)
	return slicex.View[T](moved)
}

func move[T any](r *gpuRank, values []T) []T { return moveTo(r, r.memory, values) }

// publish makes a call while its arrays are still being computed, and overwrites them right after it.
func (r *gpuRank) publish(call func() error) {
	r.gpu.CheckContext(r.turns%3 == 0, func() { must(0, call()) })
	for _, memory := range r.moved {
		r.gpu.Spoil(memory)
	}
	r.moved = nil
}

var arrangers = []func(layout, int) oriel.Array{
	arrange[float32], arrange[float64], arrange[uint8], arrange[int16], arrange[int64], arrange[int8], arrange[uint16], arrange[int32], arrange[uint32], arrange[uint64],
}

// publishEverything publishes a grid of each type, in blocks of random layouts, and then the other kinds of data.
func (r *gpuRank) publishEverything() {
	random := rand.New(rand.NewPCG(2, 2))
	for set := range len(arrangers) + 2 {
		grid, onCells, components := oriel.Grid{Points: [3]int{11, 9, 10}}, set%3 == 1, 1+set%4/3*2
		samples := dataset.Box{Max: grid.Points}.Grow(0, -int(flag(onCells)))
		for i, box := range samples.Slabs(set%3, 3) {
			l := layout{box: box.Grow(0, set%2).Intersect(samples), order: random.Perm(4), gap: 1 + random.IntN(2), move: func(b []byte) []byte { return move(r, b) }}
			l.before[random.IntN(3)], l.after[random.IntN(3)] = random.IntN(3), random.IntN(3)
			kind := set
			if set >= len(arrangers) { // the blocks differ in type, and in the last set one is missing
				kind = (set + i) % len(arrangers)
			}
			if i%r.size != r.rank.rank || set > len(arrangers) && i == 1 {
				continue
			}
			if set%5 == 4 {
				grid.Coordinates[0] = move(r, []float64{0, 0.5, 1, 2, 3, 5, 6, 7, 8, 9.5, 10})
			}
			field := arrangers[kind](l, components)
			field.OnCells = onCells
			g, block := l.place(grid, onCells)
			r.publish(func() error { return r.PublishBlock(fmt.Sprint("grid", set), g, block, field) })
		}
	}
	r.publishPieces()
}

func (r *gpuRank) publishPieces() {
	h := newHexahedra(6, 3*r.rank.rank, 3*r.rank.rank+3)
	mesh := oriel.Mesh{Points: len(h.onPoints), Cells: len(h.onCells), Positions: oriel.Vectors("", move(r, h.xyz), 3), Connectivity: move(r, h.corners)}
	for cell := range mesh.Cells + 1 {
		mesh.Offsets = append(mesh.Offsets, int32(8*cell))
	}
	mesh.Offsets, mesh.Shapes = move(r, mesh.Offsets), move(r, slices.Repeat([]uint8{12}, mesh.Cells))
	onCells, onPoints := oriel.Values("c", move(r, h.onCells)), oriel.Values("f", move(r, h.onPoints))
	onCells.OnCells = true
	r.publish(func() error { return r.PublishMesh("mesh", mesh, onPoints, onCells) })

	// Two members of an array of structures are the place in a plane, and the third is a field.
	members := move(r, h.xyz)
	where, field := oriel.Vectors("", members, 2), oriel.Values("f", members[2:])
	where.Stride[0], field.Stride[0] = 3, 3
	r.publish(func() error { return r.PublishParticles("dust", len(h.onPoints), where, field) })

	level := r.rank.rank
	grid := oriel.Grid{Points: [3]int{6<<level + 1, 6<<level + 1, 6<<level + 1}, Spacing: [3]float64{1 / float64(1+level), 1 / float64(1+level), 1 / float64(1+level)}}
	field = oriel.Values("f", move(r, newHexahedra(6, 0, 6).onCells))
	field.OnCells = true
	r.publish(func() error {
		return r.PublishAMRBlock("levels", level, grid, oriel.Block{Size: [3]int{6, 6, 6}}, field)
	})
}

const blobSide = 64

func blob(p [3]int) float64 {
	x, y, z := float64(p[0]-27), float64(p[1]-33), float64(p[2]-30)
	return 90*math.Exp(-(x*x+2*y*y+z*z)/250) + float64(valueAt(p, 0))/97
}

// publishBlobs publishes fields that suit an automatic picture. One has too many digits for float32, and one has ghost flags that are all 0.
func (r *gpuRank) publishBlobs() {
	whole := dataset.Box{Max: [3]int{blobSide, blobSide, blobSide}}
	box := whole.Slabs(2, r.size)[r.rank.rank]
	var single, vectors []float32
	var raised []float64
	for p := range box.All() {
		single, raised = append(single, float32(blob(p))), append(raised, 1e9+blob(p))
		vectors = append(vectors, float32(blob(p)), float32(p[0])/50, -0.1)
	}
	single[1000], raised[2000] = float32(math.NaN()), math.Inf(1)
	publish := func(set string, field oriel.Array) {
		r.publish(func() error {
			return r.PublishBlock(set, oriel.Grid{Points: whole.Max}, oriel.Block{Start: box.Min, Size: box.Dims()}, field)
		})
	}
	publish("single", oriel.Values("f", move(r, single)))
	publish("single", oriel.Values("vtkGhostType", make([]uint8, box.Count())))
	publish("raised", oriel.Values("f", move(r, raised)))
	publish("vectors", oriel.Vectors("f", move(r, vectors), 3))
}

func (r *gpuRank) publishPlate() {
	box := dataset.Box{Min: [3]int{0, 0, 30}, Max: [3]int{blobSide, blobSide, 31}}
	var values []float64
	for p := range box.All() {
		values = append(values, blob(p))
	}
	field := oriel.Values("f", move(r, values))
	r.publish(func() error {
		return r.PublishBlock("plate", oriel.Grid{Points: box.Dims()}, oriel.Block{Size: box.Dims()}, field)
	})
}

// publishLarge publishes an array with z fastest, which takes several of the pieces in which memory is staged.
func (r *gpuRank) publishLarge() {
	size := [3]int{100, 99, 60}
	values := make([]float64, size[0]*size[1]*(size[2]+2))
	for i := range values {
		values[i] = float64(i)
	}
	field := oriel.Values("f", move(r, values))
	field.Stride = [3]int{size[1] * (size[2] + 2), size[2] + 2, 1}
	r.publish(func() error { return r.PublishBlock("box", oriel.Grid{Points: size}, oriel.Block{Size: size}, field) })
}

// runCarelessly publishes more than it has, and then resets its GPU between two steps.
func (r *gpuRank) runCarelessly() {
	cube := func(depth int, values []float32) error {
		size := [3]int{10, 10, depth}
		return r.PublishBlock("cube", oriel.Grid{Points: size}, oriel.Block{Size: size}, oriel.Values("f", values))
	}
	seven := func() { must(0, cube(10, move(r, slices.Repeat([]float32{7}, 1000)))) }
	r.step(1, func() {
		const depth = 1 << 28 // far past any other allocation
		fmt.Println(cube(depth, unsafe.Slice(&move(r, make([]float32, 1000))[0], 100*depth)))
	}, cudatest.Malloc)
	r.step(2, seven, cudatest.Malloc)
	r.gpu.Reset()
	r.gpu = cudatest.NewSimulation()
	r.step(3, seven, cudatest.Malloc)
}
