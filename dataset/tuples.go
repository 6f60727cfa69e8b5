package dataset

import "github.com/oriel-hpc/oriel/internal/slicex"

// Tuples gives one goroutine the values of a column as float64, from any tuple on.
type Tuples interface {
	// Read fills dst with whole tuples, components interleaved, starting at the one numbered first.
	Read(first int, dst []float64) error
	Close()
}

// Tuples returns a reader that keeps the column open, which suits many short reads.
func (c Column) Tuples() Tuples { return &storedTuples{window{Column: c}} }

type storedTuples struct{ window }

func (t *storedTuples) Read(first int, dst []float64) error { return readTuples(&t.window, first, dst) }

func (t *storedTuples) Close() { t.close() }

// Computed returns a column whose values are made as they are read. Source names it in errors.
func Computed(source string, components int, open func() Tuples) Column {
	return Column{Type: Float64, Components: components, Source: source, Open: func() (Bytes, error) {
		return computedBytes{open(), components * Float64.Size()}, nil
	}}
}

// computedBytes serves reads of whole tuples.
type computedBytes struct {
	tuples     Tuples
	tupleBytes int
}

func (b computedBytes) ReadAt(p []byte, offset int64) (int, error) {
	if err := b.tuples.Read(int(offset)/b.tupleBytes, slicex.View[float64](p)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (b computedBytes) Close() error {
	b.tuples.Close()
	return nil
}
