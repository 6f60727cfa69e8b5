package bp

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// Column returns a box of a global array, the last axis fastest. Where nothing was written, it is NaN, or 0 in integers.
func (v *Variable) Column(box Block) dataset.Column { return v.BlockColumn(0, box) }

// BlockColumn is Column for a variable that may be local. The box is then one within the block of that number.
func (v *Variable) BlockColumn(number int, box Block) dataset.Column {
	if !v.Local {
		number = -1
	}
	if f := v.step.frame(); f != nil {
		return f.column(v, max(number, 0), box)
	}
	return (&selection{variable: v, block: number, box: box}).column()
}

// selection is the values of a column.
type selection struct {
	variable *Variable
	block    int
	box      Block
	// cuts lists the values at which the box passes from one layer of blocks to the next, and last its size.
	cuts func() ([]int, error)
}

func (s *selection) column() dataset.Column {
	v := s.variable
	s.cuts = sync.OnceValues(s.findCuts)
	return dataset.Column{Type: v.Type, Components: 1, Source: v.step.file.Path, Open: func() (dataset.Bytes, error) {
		if v.Type == "" {
			return nil, v.errType()
		}
		return &reader{selection: s}, nil
	}}
}

func (s *selection) findCuts() ([]int, error) {
	cuts := []int{0, s.box.Size()}
	if s.block >= 0 || !slices.Equal(s.box.Count, s.variable.Shape) { // the box is a block
		return cuts, nil
	}
	blocks, err := s.variable.Blocks()
	for _, b := range blocks {
		if b.Size() > 0 {
			cuts = append(cuts, b.Start[0]*(s.box.Size()/s.box.Count[0]))
		}
	}
	slices.Sort(cuts)
	return slices.Compact(cuts), err
}

// request asks for the values [from, to).
func (s *selection) request(from, to int) readRequest {
	v := s.variable
	return readRequest{variableRequest{v.step.place(), v.Name}, v.Type, s.block, s.box, from, to}
}

// reader serves one goroutine.
type reader struct {
	*selection
	// held is the bytes from the offset first on.
	held  []byte
	first int
}

// A call to the library costs about as much as reading this many bytes, so shorter reads are made longer.
const readAhead = 64 << 10

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	size := r.variable.Type.Size()
	if int(offset)+len(p) > r.box.Size()*size {
		return 0, io.EOF
	}
	compressed := r.variable.step.file.compressed()
	if !compressed && len(p) >= readAhead {
		from := int(offset) / size
		return len(p), readValues(r.request(from, from+len(p)/size), p)
	}
	for n < len(p) {
		at := int(offset) + n
		switch {
		case at >= r.first && at < r.first+len(r.held):
			n += copy(p[n:], r.held[at-r.first:])
		case compressed:
			err = r.holdLayer(at / size)
		default:
			to := min(at+readAhead, r.box.Size()*size)
			r.first, r.held = at, slices.Grow(r.held[:0], to-at)[:to-at]
			err = readValues(r.request(at/size, to/size), r.held)
		}
		if err != nil {
			r.held = nil
			return n, err
		}
	}
	return n, nil
}

// holdLayer reads whole the blocks that hold a value, since the library decompresses all of a block for any part of it.
func (r *reader) holdLayer(value int) error {
	const mostBytes = 256 << 20
	cuts, err := r.cuts()
	if err != nil {
		return err
	}
	size, next := r.variable.Type.Size(), sort.SearchInts(cuts, value+1)
	from := value - (value-cuts[next-1])%(mostBytes/size)
	r.first = from * size
	r.held, err = decompressed(r.request(from, min(cuts[next], from+mostBytes/size)))
	return err
}

func (*reader) Close() error { return nil }

// readRequest asks for the values [From, To) of a box of an array, or of its local block of the number Block, unless that is -1.
type readRequest struct {
	Of       variableRequest
	Type     dataset.Type
	Block    int
	Box      Block
	From, To int
}

var readValues = dynlib.GuardRead(library, func(c *dynlib.Handle, r readRequest, dst []byte) error {
	_, err := within(c, r.Of.At, func(e *engine) (bool, error) { return true, e.read(r, dst) })
	return err
})

func (e *engine) read(r readRequest, dst []byte) error {
	handle := e.c.Call("adios2_inquire_variable", e.io, r.Of.Name)
	if name, err := typeName(e.c, "adios2_variable_type_string", handle); err != nil || typeNamed(name) != r.Type {
		return fmt.Errorf("%q has changed since it was opened", r.Of.Name)
	}
	if r.Block >= 0 {
		if err := check(e.c, "adios2_set_block_selection", handle, r.Block); err != nil {
			return err
		}
	}
	fillMissing(dst, r.Type)
	for from := r.From; from < r.To; {
		box := r.Box.run(from, r.To)
		if err := check(e.c, "adios2_set_selection", handle, len(box.Count), box.Start, box.Count); err != nil {
			return err
		}
		if err := check(e.c, "adios2_get", e.state, handle, dst[(from-r.From)*r.Type.Size():], modeSync); err != nil {
			return err
		}
		from += box.Size()
	}
	return nil
}

// run returns the largest box that starts with the value from, and whose values follow each other and end by to.
func (b Block) run(from, to int) Block {
	run := Block{slices.Clone(b.Start), slices.Clone(b.Count)}
	stride, found := b.Size(), false
	for a, n := range b.Count {
		stride /= n
		index := from / stride % n
		run.Start[a] += index
		switch {
		case found:
		case from%stride == 0 && to-from >= stride:
			run.Count[a], found = min(n-index, (to-from)/stride), true
		default:
			run.Count[a] = 1
		}
	}
	return run
}

// fillMissing sets floating-point values to NaN, since the library leaves alone what no block holds.
func fillMissing(dst []byte, t dataset.Type) {
	switch {
	case len(dst) == 0:
		return
	case t == dataset.Float32:
		binary.NativeEndian.PutUint32(dst, math.Float32bits(float32(math.NaN())))
	case t == dataset.Float64:
		binary.NativeEndian.PutUint64(dst, math.Float64bits(math.NaN()))
	default:
		return
	}
	for done := t.Size(); done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}
