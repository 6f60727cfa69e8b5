package dataset

import (
	"bytes"
	"io"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Bytes gives one goroutine the stored values of a column, from offset 0.
type Bytes = interface {
	io.ReaderAt
	io.Closer
}

// Column says where the values of one array of one piece lie. In a volume the first axis runs fastest.
type Column struct {
	Type       Type
	Components int
	BigEndian  bool
	// Plane, if not 0, is the number of tuples, and says that each component is stored whole before the next.
	Plane int
	// Transposed says that a volume's last axis runs fastest.
	Transposed bool
	// Sequential says that reaching an offset for the first time means decoding all that precedes it.
	Sequential bool
	// Chunked says that the values lie in boxes, so that the gap between two rows may belong to boxes that are not needed.
	Chunked bool
	// Doubtful says that only decoding can show whether a compressed stream holds all the values.
	Doubtful bool
	// Source names the file, for errors.
	Source string
	Open   func() (Bytes, error)
}

type memory struct{ *bytes.Reader }

func (memory) Close() error { return nil }

// Memory returns a column over values, without copying them.
func Memory[T Number](values []T, components int) Column {
	return Column{
		Type:       typeOf[T](),
		Components: components,
		Source:     "memory",
		Open:       func() (Bytes, error) { return memory{bytes.NewReader(slicex.View[byte](values))}, nil },
	}
}

// Describe returns the header's entry for the column.
func (c Column) Describe(name string, on Association) Array {
	return Array{Name: name, Association: on, Type: c.Type, Components: c.Components}
}

// chunkBytes is how much of a column is read at a time: it amortises a system call and stays in cache.
const chunkBytes = 256 << 10

func (c Column) tupleBytes() int { return c.Type.Size() * c.Components }

// chunk returns how many tuples to read at a time.
func (c Column) chunk() int { return max(1, chunkBytes/max(1, c.tupleBytes())) }

// EachChunk streams the first tuples of a column, some at a time, components interleaved.
// The values are valid only during the call.
func EachChunk[T Number](c Column, tuples int, use func([]T)) error {
	return eachChunkOf(c, 0, tuples, func(_ int, values []T) error {
		use(values)
		return nil
	})
}

// eachChunkOf streams the tuples [from, to), and tells use the number of each chunk's first.
func eachChunkOf[T Number](c Column, from, to int, use func(first int, values []T) error) error {
	w := window{Column: c}
	defer w.close()
	var buffer scratch.Buffer
	defer buffer.Release()
	chunk := max(1, chunkBytes/max(1, c.Components*max(c.Type.Size(), typeOf[T]().Size())))
	for first := from; first < to; first += chunk {
		values := scratch.Borrow[T](&buffer, min(chunk, to-first)*c.Components)
		if err := readChunk(&w, first, values); err != nil {
			return err
		}
		if err := use(first, values); err != nil {
			return err
		}
	}
	return nil
}

// ReadTuples fills dst with whole tuples of a column, components interleaved, starting at the one numbered from.
func ReadTuples[T Number](c Column, from int, dst []T) error {
	w := window{Column: c}
	defer w.close()
	return readTuples(&w, from, dst)
}

func readTuples[T Number](w *window, from int, dst []T) error {
	for len(dst) > 0 {
		n := min(len(dst), w.chunk()*w.Components)
		if err := readChunk(w, from, dst[:n]); err != nil {
			return err
		}
		from, dst = from+w.chunk(), dst[n:]
	}
	return nil
}

// readChunk fills dst with the tuples from first on, components interleaved.
func readChunk[T Number](w *window, first int, dst []T) error {
	interleaved := w.Plane == 0 || w.Components == 1
	if interleaved && w.Type == typeOf[T]() {
		return w.loadInto(slicex.View[byte](dst), first)
	}
	tuples := len(dst) / w.Components
	if err := w.load(first, tuples); err != nil {
		return err
	}
	if interleaved {
		decode(dst, w.planes[0].raw, w.Type, 1)
		return nil
	}
	if w.Components == 3 && w.Type == Float64 {
		interleave(dst, slicex.View[float64](w.planes[0].raw), slicex.View[float64](w.planes[1].raw), slicex.View[float64](w.planes[2].raw))
		return nil
	}
	if w.Components == 3 && w.Type == Float32 {
		interleave(dst, slicex.View[float32](w.planes[0].raw), slicex.View[float32](w.planes[1].raw), slicex.View[float32](w.planes[2].raw))
		return nil
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	component := scratch.Borrow[T](&buffer, tuples)
	for k := range w.planes {
		readComponent(component, w, k, first)
		for i, v := range component {
			dst[i*w.Components+k] = v
		}
	}
	return nil
}

// interleave joins coordinates that are stored apart, in one pass.
func interleave[To, From Number](dst []To, x, y, z []From) {
	y, z = y[:len(x)], z[:len(x)]
	for i := range x {
		point := dst[3*i : 3*i+3 : 3*i+3]
		point[0], point[1], point[2] = To(x[i]), To(y[i]), To(z[i])
	}
}

// ReadColumn returns the first tuples of a column, components interleaved.
func ReadColumn[T Number](c Column, tuples int) ([]T, error) {
	all := make([]T, tuples*c.Components)
	return all, ReadTuples(c, 0, all)
}
