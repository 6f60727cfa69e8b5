package export

import (
	"bufio"
	"io"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// file is one that is about to be written.
type file struct {
	blocks []block
	// write writes it from start to end, and calls put in the place of each block that is not empty.
	write func(w io.Writer, put func(block int) error) error
}

// block is an array of a file, of which a section may have a part.
type block struct {
	dataset.Array
	// tuples counts all of them, and before those of earlier sections.
	tuples, before int
	// lead is the first tuples, if they belong to no section. write, unless nil, writes the section's.
	lead  []byte
	write func(io.Writer) error
	array int // its place among those of a grid or a mesh
}

func (b *block) tupleBytes() int { return b.Components * b.Type.Size() }
func (b *block) bytes() int      { return b.tuples * b.tupleBytes() }

// among returns the block as a part of so many tuples.
func (b block) among(before, tuples int) block {
	b.before, b.tuples = before, tuples
	return b
}

// fixed returns a block that belongs to no section.
func fixed[T dataset.Number](name string, values ...T) block {
	return block{Array: ArrayOf(name, "", 1, values).Array, tuples: len(values), lead: slicex.View[byte](values)}
}

// records returns a block whose tuples are so many bytes.
func records(size, before, count int, write func(io.Writer) error) block {
	return block{Array: dataset.Array{Type: dataset.Uint8, Components: size}, tuples: count, before: before, write: write}
}

func blocksOn(all []block, on dataset.Association) []block {
	return slices.DeleteFunc(slices.Clone(all), func(b block) bool { return b.Association != on })
}

// stream writes a file whose blocks are whole.
func (f file) stream(w io.Writer) error {
	buffer := bufio.NewWriterSize(w, 256<<10)
	err := f.write(buffer, func(i int) error {
		b := &f.blocks[i]
		if _, err := buffer.Write(b.lead); err != nil || b.write == nil {
			return err
		}
		return b.write(buffer)
	})
	if err != nil {
		return err
	}
	return buffer.Flush()
}

// sequence collects a file as text, and blocks that stand in it.
type sequence struct {
	text   []byte
	blocks []block
	places []int // of the blocks in the text
}

// Write never fails.
func (s *sequence) Write(text []byte) (int, error) {
	s.text = append(s.text, text...)
	return len(text), nil
}

func (s *sequence) add(b block) {
	s.blocks, s.places = append(s.blocks, b), append(s.places, len(s.text))
}

func (s *sequence) file() file {
	return file{s.blocks, func(w io.Writer, put func(int) error) (err error) {
		from := 0
		for i, to := range append(s.places, len(s.text)) {
			if _, err = w.Write(s.text[from:to]); err == nil && i < len(s.blocks) {
				err = put(i)
			}
			if from = to; err != nil {
				break
			}
		}
		return err
	}}
}
