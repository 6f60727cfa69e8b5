// Package stl reads STL files, text and binary. Equal corners become one point.
package stl

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/surface"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// Format reads a file, whose solids can be chosen by name.
var Format = container.Format{Open: surface.Opener(parse)}

const headerBytes, triangleBytes = 84, 50

// textStart also needs the word after the name, since many binary files start with "solid" too.
var textStart = regexp.MustCompile(`(?i)^\x{feff}?\s*solid[^\r\n]*\s+(color|facet|endsolid)`)

func parse(file stream.Source) (*surface.Mesh, error) {
	start := make([]byte, 1024)
	err := file.With(func(r io.ReaderAt) error {
		n, err := r.ReadAt(start, 0)
		start = start[:n]
		return err
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// A count of triangles has a zero byte unless it is over 16 million.
	if !bytes.Contains(start, []byte{0}) && (textStart.Match(start) || len(start) < headerBytes) {
		return parseText(file)
	}
	if len(start) < headerBytes {
		return nil, errors.New("the file is truncated: it ends within the header of a binary STL")
	}
	count := int64(binary.LittleEndian.Uint32(start[headerBytes-4:]))
	if file, err = file.Measured(headerBytes + count*triangleBytes); err != nil {
		return nil, err
	}
	held := (file.Size - headerBytes) / triangleBytes
	if count == 0 { // programs that write as they go may never fill it in
		count = held
	}
	if held != count {
		return nil, fmt.Errorf("the file is truncated or is no STL: its header claims %d triangles, but it holds %d", count, held)
	}
	return parseBinary(file, int(count))
}

func parseBinary(file stream.Source, count int) (*surface.Mesh, error) {
	const atOnce, normalBytes = 4096, 12
	b, records := newBuilder[float32](count), make([]byte, min(count, atOnce)*triangleBytes)
	err := file.With(func(r io.ReaderAt) error {
		for first := 0; first < count; first += atOnce {
			some := records[:min(count-first, atOnce)*triangleBytes]
			if err := stream.ReadFull(r, some, headerBytes+int64(first)*triangleBytes); err != nil {
				return err
			}
			for ; len(some) > 0; some = some[triangleBytes:] {
				var corners [9]float32
				for i := range corners {
					corners[i] = math.Float32frombits(binary.LittleEndian.Uint32(some[normalBytes+4*i:]))
				}
				b.add(corners[:])
			}
		}
		return nil
	})
	return b.mesh(err)
}

func parseText(file stream.Source) (*surface.Mesh, error) {
	b := newBuilder[float64](0)
	err := file.Scan(text.Mark{}, func(s *text.Scanner) error {
		var corners []float64
		solids, within := 0, false
		for word, ok := s.Word(); ok; word, ok = s.Word() {
			var err error
			switch is := func(keyword string) bool { return bytes.EqualFold(word, []byte(keyword)) }; {
			case is("vertex"):
				corners, err = appendVertex(corners, s)
			case is("endloop"):
				if len(corners) < 9 {
					err = fmt.Errorf("a facet has %d vertices", len(corners)/3)
				}
				b.add(corners)
				corners = corners[:0]
			case is("normal"):
				s.SkipWords(3)
			case is("facet"), is("outer"), is("loop"), is("endfacet") && len(corners) == 0:
			case is("solid"):
				name, _ := s.Line()
				b.StartGroup(cmp.Or(strings.TrimSpace(string(name)), fmt.Sprint("solid", solids)))
				solids, within = solids+1, true
			case is("endsolid") && len(corners) == 0:
				s.Line()
				within = false
			case is("color"):
				s.Line()
			default:
				err = fmt.Errorf("%.40q has no place here; the file is corrupt or truncated", word)
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", s.Mark().Line+1, err)
			}
		}
		if within || solids == 0 || len(corners) > 0 {
			return s.Ended("endsolid")
		}
		return s.Err()
	})
	return b.mesh(err)
}

func appendVertex(corners []float64, s *text.Scanner) ([]float64, error) {
	for range 3 {
		word, ok := s.Word()
		if !ok {
			return nil, s.Ended("the end of a vertex")
		}
		value, err := text.Float(word)
		if err != nil {
			return nil, err
		}
		corners = append(corners, value)
	}
	return corners, nil
}
