package gpu

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

//go:embed arrays.ptx
var arraysPTX string

const (
	arrayThreads     = 128     // in a block
	mostArrayThreads = 1 << 20 // a few times what the largest GPU runs at once
)

// Arrays is the kernels that arrange and measure values which are on a GPU, and not on the host. Their results
// are exactly those of the Go code that they stand in for. It is safe for concurrent use.
type Arrays struct {
	Context *cuda.Context

	copy       cuda.Kernel[copyParams]
	round      cuda.Kernel[roundParams]
	macrocells cuda.Kernel[macrocellParams]
	survey     cuda.Kernel[surveyParams]
	pick       cuda.Kernel[pickParams]
	crossings  cuda.Kernel[crossingParams]
}

var loadedArrays sync.Map // by *cuda.Context, of func() (*Arrays, error)

// LoadArrays returns the kernels for a context. Only the first call compiles them.
func LoadArrays(c *cuda.Context) (*Arrays, error) {
	load, _ := loadedArrays.LoadOrStore(c, sync.OnceValues(func() (*Arrays, error) {
		a := &Arrays{Context: c}
		m, err := c.Load(arraysPTX)
		if err == nil {
			err = cmp.Or(
				a.copy.Find(m, "copyValues"), a.round.Find(m, "roundValues"), a.macrocells.Find(m, "boundMacrocells"),
				a.survey.Find(m, "surveyValues"), a.pick.Find(m, "pickValues"), a.crossings.Find(m, "findCrossings"))
		}
		if err != nil {
			return nil, fmt.Errorf("%v cannot load oriel's kernels: %w", c.Device, err)
		}
		return a, nil
	}))
	return load.(func() (*Arrays, error))()
}

// launchItems shares some items among threads, and puts them on a stream. w is the work in params.
func launchItems[P any](s cuda.Stream, kernel cuda.Kernel[P], params *P, w *work, items int) error {
	blocks := (min(items, mostArrayThreads) + arrayThreads - 1) / arrayThreads
	*w = work{int64(items), int64(blocks * arrayThreads)}
	return kernel.Launch(s, blocks, arrayThreads, params)
}

// call is one run of a kernel, with device memory for some of the host's slices. It keeps its first failure.
type call struct {
	context *cuda.Context
	held    []uint64
	results []func() error
	err     error
}

func (c *call) alloc(size int) (address uint64) {
	if c.err == nil {
		if address, c.err = c.context.Alloc(int64(size)); c.err == nil {
			c.held = append(c.held, address)
		}
	}
	return address
}

// output returns an array that is copied to dst after the run.
func output[T any](c *call, dst []T) ptr[T] {
	bytes := slicex.View[byte](dst)
	address := c.alloc(len(bytes))
	c.results = append(c.results, func() error { return c.context.Download(bytes, address) })
	return ptr[T](address)
}

// input returns a copy of src.
func input[T any](c *call, src []T) ptr[T] {
	return fill(c, ptr[T](c.alloc(len(slicex.View[byte](src)))), src)
}

// updated is output for an array that starts as a copy of values.
func updated[T any](c *call, values []T) ptr[T] { return fill(c, output(c, values), values) }

func fill[T any](c *call, dst ptr[T], src []T) ptr[T] {
	if c.err == nil {
		c.err = c.context.Upload(uint64(dst), slicex.View[byte](src))
	}
	return dst
}

// finish runs the kernel, downloads the outputs, and frees the call's memory.
func finish[P any](c *call, kernel cuda.Kernel[P], params *P, w *work, items int) error {
	if c.err == nil {
		c.err = c.context.Do(func(s cuda.Stream) error { return launchItems(s, kernel, params, w, items) })
	}
	for i := 0; i < len(c.results) && c.err == nil; i++ {
		c.err = c.results[i]()
	}
	for _, address := range c.held {
		c.context.Free(address)
	}
	return c.err
}

// Strided is some values in device memory, which are aligned to their size.
type Strided struct {
	Address uint64
	Type    dataset.Type // an integer, float32 or float64
	// Stride is the bytes to the next component, and to the next sample along x, y and z.
	Stride [4]int
}

// Packed returns an array of the samples of a box, with their components side by side and x fastest.
func Packed(address uint64, t dataset.Type, components int, box dataset.Box) Strided {
	tuple, dims := t.Size()*components, box.Dims()
	return Strided{address, t, [4]int{t.Size(), tuple, tuple * dims[0], tuple * dims[0] * dims[1]}}
}

// Part returns the part of an array of the samples of held that begins where part does.
func (s Strided) Part(held, part dataset.Box) Strided {
	for axis, first := range part.Min {
		s.Address += uint64((first - held.Min[axis]) * s.Stride[axis+1])
	}
	return s
}

func (s Strided) param() strided {
	p := strided{first: ptr[byte](s.Address), kind: int32(slices.Index(valueTypes, s.Type)), size: int32(s.Type.Size())}
	for i, stride := range s.Stride {
		p.stride[i] = int64(stride)
	}
	return p
}

func int64s(v [3]int) [3]int64 { return [3]int64{int64(v[0]), int64(v[1]), int64(v[2])} }

func countsOf(components int, dims [3]int) [4]int64 {
	return [4]int64{int64(components), int64(dims[0]), int64(dims[1]), int64(dims[2])}
}

// Copy puts on a stream the copying of some components of a box of samples. Where the types differ, dst's is a floating-point one.
func (a *Arrays) Copy(s cuda.Stream, dst, src Strided, components int, dims [3]int) error {
	p := &copyParams{from: src.param(), to: dst.param(), count: countsOf(components, dims)}
	return launchItems(s, a.copy, p, &p.work, components*dims[0]*dims[1]*dims[2])
}

// Fill is Copy from values that all have the same bits.
func (a *Arrays) Fill(s cuda.Stream, dst Strided, bits uint64, components int, dims [3]int) error {
	p := &copyParams{to: dst.param(), count: countsOf(components, dims), constant: bits}
	return launchItems(s, a.copy, p, &p.work, components*dims[0]*dims[1]*dims[2])
}

// nothing is where a minimum starts.
const nothing = math.MaxUint64

// unordered undoes ordered in c/arrays.cu.
func unordered(bits uint64) float64 {
	if bits>>63 == 0 {
		return math.Float64frombits(^bits)
	}
	return math.Float64frombits(bits &^ (1 << 63))
}

func rangeOf(least, greatest uint64) dataset.Range {
	if least == nothing {
		return dataset.Range{}
	}
	return dataset.Range{Min: unordered(least), Max: unordered(^greatest), Valid: true}
}

// Round writes a box of samples as packed float32, as [dataset.Data.ReadBox] would. Of several components it takes
// the magnitude. It returns the range that the finite values had before they were rescaled.
func (a *Arrays) Round(dst uint64, src Strided, components int, dims [3]int, rescale dataset.Rescale) (dataset.Range, error) {
	c, least := &call{context: a.Context}, []uint64{nothing, nothing}
	p := &roundParams{
		from: src.param(), to: ptr[float32](dst), count: countsOf(components, dims),
		offset: rescale.Offset, scale: rescale.Factors(), least: updated(c, least),
	}
	err := finish(c, a.round, p, &p.work, dims[0]*dims[1]*dims[2])
	return rangeOf(least[0], least[1]), err
}
