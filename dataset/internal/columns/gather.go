package columns

import (
	"io"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// Gather returns a column of some of another's tuples. Where fills indices with the places in c of the new column's
// tuples from first on. Tuples that follow each other and lie close together in c are read at once.
func Gather(c dataset.Column, where func(first int, indices []int)) dataset.Column {
	const maxGap, maxRead = 4 << 10, 1 << 20 // in bytes
	size := int(tupleBytes(c))
	gap, longest := max(1, maxGap/size), maxRead/size
	return Through(c, func(from io.ReaderAt, p []byte, offset int64) (int, error) {
		var places, values scratch.Buffer
		defer places.Release()
		defer values.Release()
		indices := scratch.Borrow[int](&places, len(p)/size)
		where(int(offset)/size, indices)
		for done := 0; done < len(indices); {
			least, greatest, end := indices[done], indices[done], done+1
			for ; end < len(indices); end++ {
				i := indices[end]
				if i < least-gap || i > greatest+gap || max(i, greatest)-min(i, least) > longest {
					break
				}
				least, greatest = min(least, i), max(greatest, i)
			}
			span := scratch.Borrow[byte](&values, (greatest-least+1)*size)
			if err := ReadFull(from, span, int64(least*size)); err != nil {
				return done * size, err
			}
			pick(p[done*size:], span, size, indices[done:end], least)
			done = end
		}
		return len(p), nil
	})
}

// pick copies some tuples of a span that starts at the one numbered first.
func pick(dst, span []byte, size int, indices []int, first int) {
	switch size {
	case 4:
		pickWords(Numbers[uint32](dst), Numbers[uint32](span), indices, first)
	case 8:
		pickWords(Numbers[uint64](dst), Numbers[uint64](span), indices, first)
	default:
		for k, i := range indices {
			copy(dst[k*size:][:size], span[(i-first)*size:])
		}
	}
}

func pickWords[T uint32 | uint64](dst, span []T, indices []int, first int) {
	for k, i := range indices {
		dst[k] = span[i-first]
	}
}

// Pick returns the tuples of a column that a list names.
func Pick[T int32 | int](c dataset.Column, list []T) dataset.Column {
	return Gather(c, func(first int, indices []int) {
		for k := range indices {
			indices[k] = int(list[first+k])
		}
	})
}

// Strided returns the tuples of a grid of some size, first axis fastest, where a step along each axis moves by a
// stride in c. A stride of 0 repeats values.
func Strided(c dataset.Column, dims, strides [3]int) dataset.Column {
	whole, pitch := true, 1
	for a, n := range dims {
		whole = whole && (n == 1 || strides[a] == pitch)
		pitch *= n
	}
	if whole {
		return c
	}
	return Gather(c, func(first int, indices []int) {
		for start, length := range (dataset.Box{Max: dims}).Rows(first, first+len(indices)) {
			at := start[0]*strides[0] + start[1]*strides[1] + start[2]*strides[2]
			for k := range indices[:length] {
				indices[k] = at + k*strides[0]
			}
			indices = indices[length:]
		}
	})
}

// Crop returns a box of a column that covers a grid of some size, first axis fastest.
func Crop(c dataset.Column, dims [3]int, box dataset.Box) dataset.Column {
	return Strided(From(c, dataset.Box{Max: dims}.Index(box.Min)), box.Dims(), [3]int{1, dims[0], dims[0] * dims[1]})
}
