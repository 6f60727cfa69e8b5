package openfoam

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// polygons is some faces in memory. The points of face i are points[offsets[i]:offsets[i+1]].
type polygons struct{ offsets, points []int32 }

func (p *polygons) face(i int) []int32 { return p.points[p.offsets[i]:p.offsets[i+1]] }

func (p *polygons) reset() { p.offsets, p.points = append(p.offsets[:0], 0), p.points[:0] }

// endFace makes a face of the points that have been appended since the last.
func (p *polygons) endFace() { p.offsets = append(p.offsets, int32(len(p.points))) }

// append adds the faces [from, to) of others.
func (p *polygons) append(others *polygons, from, to int) {
	shift, kept := int32(len(p.points))-others.offsets[from], len(p.offsets)
	p.offsets = append(p.offsets, others.offsets[from+1:to+1]...)
	for i, added := 0, p.offsets[kept:]; i < len(added); i++ {
		added[i] += shift
	}
	p.points = append(p.points, others.points[others.offsets[from]:others.offsets[to]]...)
}

// faceList says where the faces of a mesh lie.
type faceList struct {
	count int
	// read replaces the content of dst with the faces [from, to).
	read func(from, to int, dst *polygons) error
}

func readFaceList(f *file) (faces faceList, err error) {
	err = f.read(func(l *lexer) error {
		if f.class == "faceCompactList" {
			faces, err = l.compactFaces()
		} else {
			faces, err = l.plainFaces()
		}
		return err
	})
	read := faces.read
	faces.read = func(from, to int, dst *polygons) error { return f.blame(read(from, to, dst)) }
	return faces, err
}

// compactFaces passes over a list of offsets and a list of points, which is how binary files hold faces.
func (l *lexer) compactFaces() (faceList, error) {
	offsets, err := l.list(label)
	if err != nil {
		return faceList{}, err
	}
	points, err := l.list(label)
	if err != nil {
		return faceList{}, err
	}
	return compactFaces(offsets, points), nil
}

func compactFaces(offsets, points *list) faceList {
	return faceList{max(offsets.count-1, 0), func(from, to int, dst *polygons) error {
		var buffer scratch.Buffer
		defer buffer.Release()
		starts := scratch.Borrow[int64](&buffer, to-from+1)
		if err := dataset.ReadTuples(offsets.column, from, starts); err != nil {
			return err
		}
		first, previous := starts[0], starts[0]
		dst.offsets = slicex.Resized(dst.offsets, len(starts))
		for i, start := range starts {
			if previous < 0 || start < previous || start-previous > maxFacePoints || start > int64(points.count) {
				return fmt.Errorf("the file is corrupt: face %d does not lie within the list of the faces' points", from+max(i-1, 0))
			}
			dst.offsets[i], previous = int32(start-first), start
		}
		dst.points = slicex.Resized(dst.points, int(previous-first))
		return points.readLabels(int(first), 0, dst.points)
	}}
}

// maxFacePoints keeps the points of the faces that are read together countable in 32 bits.
const maxFacePoints = 1 << 14

// plainFaces passes over a list of lists.
func (l *lexer) plainFaces() (faceList, error) {
	count, err := l.count()
	if err != nil || count == 0 {
		return faceList{}, err
	}
	if err := l.expect('(', "that starts the faces"); err != nil {
		return faceList{}, err
	}
	if !l.binary {
		if index, err := l.indexText(true, count); index != nil || err != nil {
			return faceList{count, index.readFaces}, err
		}
	}
	// What remains is typed by hand, or is the binary of foam-extend, where each face is a list of its own.
	var all polygons
	for all.reset(); l.skipSpace() != ')'; all.endFace() {
		face, err := l.list(label)
		if err == nil && (face.count > maxFacePoints || len(all.points) > math.MaxInt32-maxFacePoints) {
			err = errors.New("the file is corrupt: a face has too many points")
		}
		if err != nil {
			return faceList{}, err
		}
		all.points = slices.Grow(all.points, face.count)[:len(all.points)+face.count]
		if err := face.readLabels(0, 0, all.points[len(all.points)-face.count:]); err != nil {
			return faceList{}, err
		}
	}
	return compactFaces(&list{len(all.offsets), inMemory(l.source.Path, all.offsets, 1)}, &list{len(all.points), inMemory(l.source.Path, all.points, 1)}), nil
}

func (x *textIndex) readFaces(from, to int, dst *polygons) error {
	var buffer scratch.Buffer
	defer buffer.Release()
	return x.source.With(func(r io.ReaderAt) error {
		raw, err := x.items(r, &buffer, from, to)
		if err != nil {
			return err
		}
		dst.reset()
		for at, face := 0, from; face < to; face++ {
			if at, dst.points = parseFace(raw, at, dst.points); at < 0 {
				return fmt.Errorf("the file is corrupt: face %d is not a list of points such as 3(0 1 2)", face)
			}
			dst.endFace()
		}
		return nil
	})
}

// parseFace appends the points of the face at an offset, and returns the offset after it, or -1 if it is none.
func parseFace(raw []byte, at int, points []int32) (int, []int32) {
	at = text.SkipSpace(raw, at)
	if at+2 < len(raw) && raw[at]-'1' < 9 && raw[at+1] == '(' { // as OpenFOAM writes a face of under ten points
		count := int(raw[at] - '0')
		more := slices.Grow(points, count)[:len(points)+count]
		if found, end := text.Wholes(more[len(points):], raw, at+2, ' ', ')'); found == count && raw[end] == ')' {
			return end + 1, more
		}
	}
	count, open := text.Whole(raw, at)
	counted, first := open > at, len(points)
	if open = text.SkipSpace(raw, open); open == len(raw) || raw[open] != '(' {
		return -1, nil
	}
	for at = open + 1; ; {
		at = text.SkipSpace(raw, at)
		if at < len(raw) && raw[at] == ')' {
			break
		}
		point, end := text.Whole(raw, at)
		if end == at || point > math.MaxInt32 {
			return -1, nil
		}
		points, at = append(points, int32(point)), end
	}
	if found := len(points) - first; counted && found != count || found > maxFacePoints {
		return -1, nil
	}
	return at + 1, points
}

// readAll returns any number of faces.
func (f faceList) readAll(from, to int) (*polygons, error) {
	const atOnce = 1 << 14
	var all, some polygons
	for all.reset(); from < to; from += atOnce {
		if err := f.read(from, min(from+atOnce, to), &some); err != nil {
			return nil, err
		}
		if len(all.points)+len(some.points) > math.MaxInt32 {
			return nil, errors.New("the faces have too many points to be held at once; decompose the case")
		}
		all.append(&some, 0, len(some.offsets)-1)
	}
	return &all, nil
}
