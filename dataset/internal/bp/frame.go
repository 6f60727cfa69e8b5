package bp

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// framesPrefix begins the path of a [File] whose steps are frames. No file's path has such a byte.
const framesPrefix = "\x00frames"

// FramesPath returns a path that opens as a file with these frames as its steps.
func FramesPath(frames ...string) string { return framesPrefix + strings.Join(frames, "\x00") }

// A frame is one step of a [Stream], in a file that any process can read without the library. The file starts with the place of
// this description, and has the arrays between the two. It lasts only as long as the step is held.
type frame struct {
	Variables  []*Variable
	Attributes map[string]Attribute
	Arrays     map[string]savedArray
	path       string
}

// savedArray is a global array in one piece, or each block of a local one.
type savedArray struct {
	Blocks  []Block
	Offsets []int64
}

func (a savedArray) boxes(v *Variable) []Block {
	if v.Local {
		return a.Blocks
	}
	return []Block{Whole(v.Shape)}
}

func openFrames(list string) (*File, error) {
	f := &File{Path: "the stream", compressed: func() bool { return false }}
	for path := range strings.SplitSeq(list, "\x00") {
		saved, err := readFrame(path)
		if err != nil {
			return nil, fmt.Errorf("the stream's step is no longer held: %w", err)
		}
		f.frames, f.steps = append(f.frames, saved), f.steps+1
	}
	return f, nil
}

func readFrame(path string) (*frame, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var start int64
	if err := binary.Read(file, binary.LittleEndian, &start); err != nil {
		return nil, err
	}
	f := &frame{path: path}
	return f, gob.NewDecoder(bufio.NewReader(io.NewSectionReader(file, start, math.MaxInt64-start))).Decode(f)
}

// frame returns nil for a step of a real file.
func (s *Step) frame() *frame {
	if s.file.frames == nil {
		return nil
	}
	return s.file.frames[s.Number]
}

func (f *frame) attributes(prefix string) map[string]Attribute {
	found := maps.Clone(f.Attributes)
	maps.DeleteFunc(found, func(name string, _ Attribute) bool { return !strings.HasPrefix(name, prefix) })
	return found
}

// column returns a box of a global array, or of a block of a local one.
func (f *frame) column(v *Variable, block int, box Block) dataset.Column {
	return dataset.Column{Type: v.Type, Components: 1, Source: v.step.file.Path, Open: func() (dataset.Bytes, error) {
		a := f.Arrays[v.Name]
		if block >= len(a.Offsets) {
			return nil, v.errType()
		}
		file, err := os.Open(f.path)
		if err != nil {
			return nil, err
		}
		r := &frameReader{File: file, offset: a.Offsets[block], size: v.Type.Size(), shape: a.boxes(v)[block].Count, box: box, run: 1}
		for axis, count := range slices.Backward(box.Count) {
			if r.run *= count; count != r.shape[axis] {
				break
			}
		}
		return r, nil
	}}
}

// frameReader reads a box of a saved array as if it were stored by itself.
type frameReader struct {
	*os.File
	offset int64
	size   int // of a value
	shape  []int
	box    Block
	run    int // values that lie side by side in both
}

func (r *frameReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if int(offset)+len(p) > r.box.Size()*r.size {
		return 0, io.EOF
	}
	for n < len(p) && err == nil {
		at := int(offset) + n
		place, stride, rest := 0, 1, at/r.size
		for axis, count := range slices.Backward(r.box.Count) {
			place, stride, rest = place+(r.box.Start[axis]+rest%count)*stride, stride*r.shape[axis], rest/count
		}
		var got int
		got, err = r.File.ReadAt(p[n:min(len(p), n+r.run*r.size-at%(r.run*r.size))], r.offset+int64(place*r.size+at%r.size))
		n += got
	}
	return n, err
}
