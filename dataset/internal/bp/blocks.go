package bp

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// Block is a box of an array, the slowest axis first. That of a local array starts at zero.
type Block struct{ Start, Count []int }

// Whole returns the block that is all of an array of that shape.
func Whole(shape []int) Block { return Block{make([]int, len(shape)), shape} }

// Size counts the block's values.
func (b Block) Size() int {
	size := 1
	for _, n := range b.Count {
		size *= n
	}
	return size
}

// Blocks lists what each writer wrote of an array.
func (v *Variable) Blocks() ([]Block, error) {
	if v.Type == "" {
		return nil, v.errType()
	}
	blocks, err := v.listBlocks()
	if err != nil {
		return nil, err
	}
	var values float64
	for i, b := range blocks {
		if v.Local {
			blocks[i] = Whole(b.Count)
		} else if !v.holds(b) {
			return nil, fmt.Errorf("it is corrupt: %q has the shape %v, but a block of %v at %v", v.Name, v.Shape, b.Count, b.Start)
		}
		if err := checkCounts(v.Name, b.Count); err != nil {
			return nil, err
		}
		values += float64(b.Size())
	}
	return blocks, v.checkWritten(values)
}

func (v *Variable) listBlocks() ([]Block, error) {
	if f := v.step.frame(); f != nil {
		return slices.Clone(f.Arrays[v.Name].Blocks), nil
	}
	return listBlocks(variableRequest{v.step.place(), v.Name})
}

func (v *Variable) errType() error {
	return fmt.Errorf("%q is of the type %s, which is not supported; write integers, float or double", v.Name, v.TypeName)
}

func (v *Variable) holds(b Block) bool {
	if len(b.Start) != len(v.Shape) || len(b.Count) != len(v.Shape) {
		return false
	}
	for a, n := range v.Shape {
		if b.Count[a] < 0 || b.Count[a] > 0 && (b.Start[a] < 0 || b.Start[a] > n-b.Count[a]) && !slices.Contains(b.Count, 0) {
			return false
		}
	}
	return true
}

// checkWritten refuses a large array that its blocks all but leave empty, or whose blocks are larger than the data files.
func (v *Variable) checkWritten(values float64) error {
	const large, sparsest, bestCompression = 1 << 24, 1 << 10, 1 << 16
	if whole := float64(Whole(v.Shape).Size()); whole > large && whole > values*sparsest {
		return fmt.Errorf("it is corrupt or unfinished: %q has the shape %v, but only %.0f of its values were written", v.Name, v.Shape, values)
	}
	if values <= large || v.step.frame() != nil {
		return nil
	}
	need, have := values*float64(v.Type.Size()), float64(v.step.file.dataBytes())
	if need > have*bestCompression || need > have && !v.step.file.compressed() {
		return fmt.Errorf("it is truncated or corrupt: %q takes %.0f bytes, but the data files have %.0f", v.Name, need, have)
	}
	return nil
}

type variableRequest struct {
	At   place
	Name string
}

// variableInfo and blockInfo are the library's adios2_varinfo, and the start of its adios2_blockinfo.
type (
	variableInfo struct {
		axes   int32
		_      uintptr
		_, _   int32
		count  int
		blocks uintptr
	}
	blockInfo struct {
		_            int32
		_            int
		start, count uintptr
	}
)

// blockInfoBytes adds the three unions that follow, each as large as a long double.
func blockInfoBytes() uintptr {
	if runtime.GOOS == "darwin" && runtime.GOARCH == "arm64" {
		return unsafe.Sizeof(blockInfo{}) + 3*8
	}
	return unsafe.Sizeof(blockInfo{}) + 3*16
}

var listBlocks = dynlib.Guard(library, func(c *dynlib.Handle, r variableRequest) ([]Block, error) {
	return within(c, r.At, func(e *engine) ([]Block, error) { return e.blocks(r.Name) })
})

func (e *engine) blocks(name string) (blocks []Block, err error) {
	var axes int
	c := e.c
	handle := c.Call("adios2_inquire_variable", e.io, name)
	if err := check(c, "adios2_variable_ndims", &axes, handle); err != nil {
		return nil, err
	}
	address := uintptr(c.Call("adios2_inquire_blockinfo", e.state, handle, e.Step))
	if address == 0 || axes > maxAxes {
		return nil, failure()
	}
	defer c.Call("adios2_free_blockinfo", address)
	info := memoryAt[variableInfo](address, 1)[0]
	if info.axes > 0 { // BP4 gives those of the shape, and so 0 for a local array
		axes = min(int(info.axes), maxAxes)
	}
	for i := range uintptr(info.count) {
		b := memoryAt[blockInfo](info.blocks+i*blockInfoBytes(), 1)[0]
		block := Whole(make([]int, axes)) // BP4 gives no numbers for an empty block
		copy(block.Start, memoryAt[int](b.start, axes))
		copy(block.Count, memoryAt[int](b.count, axes))
		blocks = append(blocks, block)
	}
	return blocks, nil
}
