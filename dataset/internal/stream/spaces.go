package stream

import (
	"errors"
	"io"
	"sort"
	"sync"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// spacedBlock is the bytes of a text from one entry of a spaceIndex to the next.
const spacedBlock = 32 << 10

// WithoutSpace returns a text without its spaces and line breaks, of which at most size bytes are then left.
func (s Source) WithoutSpace(size int64) Source {
	index := &spaceIndex{starts: []int64{0}}
	return s.Wrap(size, func(r io.ReaderAt) io.ReaderAt { return &squeezer{index: index, text: r} })
}

// spaceIndex counts the characters that are not space before each block of a text, as far as any reader has got.
type spaceIndex struct {
	sync.Mutex
	starts []int64
}

// find returns the last known block that starts at or before a character, and where it starts.
func (x *spaceIndex) find(offset int64) (block int, start int64) {
	x.Lock()
	defer x.Unlock()
	block = sort.Search(len(x.starts), func(i int) bool { return x.starts[i] > offset }) - 1
	return block, x.starts[block]
}

// note adds where a block starts if that is new, and returns what the index has for it.
func (x *spaceIndex) note(block int, start int64) int64 {
	x.Lock()
	defer x.Unlock()
	if block == len(x.starts) {
		x.starts = append(x.starts, start)
	}
	return x.starts[block]
}

// squeezer keeps the characters of the block that it read last.
type squeezer struct {
	index  *spaceIndex
	text   io.ReaderAt
	buffer scratch.Buffer
	chars  []byte
	// start is the offset of chars, and last says that the text ends with them.
	start int64
	last  bool
}

func (s *squeezer) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		switch at := offset + int64(n) - s.start; {
		case at >= 0 && at < int64(len(s.chars)):
			n += copy(p[n:], s.chars[at:])
		case at >= 0 && s.last:
			return n, io.EOF
		default:
			if err := s.load(s.index.find(offset + int64(n))); err != nil {
				return n, err
			}
		}
	}
	return n, nil
}

func (s *squeezer) load(block int, start int64) error {
	raw := scratch.Borrow[byte](&s.buffer, spacedBlock)
	n, err := s.text.ReadAt(raw, int64(block)*spacedBlock)
	if s.chars, s.last = nil, false; err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	kept := 0
	for _, c := range raw[:n] {
		if raw[kept] = c; c > ' ' {
			kept++
		}
	}
	if s.chars, s.start, s.last = raw[:kept], start, n < len(raw); s.last {
		return nil
	}
	if next := s.index.note(block+1, start+int64(kept)); next != start+int64(kept) {
		return errors.New("the file has changed since it was opened")
	}
	return nil
}

func (s *squeezer) Close() error {
	s.buffer.Release()
	return nil
}
