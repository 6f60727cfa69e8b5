// Package nrrd reads NRRD volumes, with attached (.nrrd) or detached (.nhdr) headers.
package nrrd

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

var types = map[string]dataset.Type{}

func init() {
	for t, names := range map[dataset.Type]string{
		dataset.Int8:    "signedchar",
		dataset.Uint8:   "uchar unsignedchar",
		dataset.Int16:   "short shortint signedshort signedshortint",
		dataset.Uint16:  "ushort unsignedshort unsignedshortint",
		dataset.Int32:   "int signedint",
		dataset.Uint32:  "uint unsignedint",
		dataset.Int64:   "longlong longlongint signedlonglong signedlonglongint",
		dataset.Uint64:  "ulonglong unsignedlonglong unsignedlonglongint",
		dataset.Float32: "float",
		dataset.Float64: "double",
	} {
		for _, name := range append(strings.Fields(names), string(t), string(t)+"_t") {
			types[name] = t
		}
	}
}

// fields lists all that NRRD defines. Ignoring a misspelt one could misplace the data.
var fields = strings.Fields(`dimension type blocksize encoding endian content min max oldmin oldmax datafile lineskip byteskip
	number sampleunits sizes spacings thicknesses axismins axismaxs centers centerings labels units kinds
	space spacedimension spaceunits spaceorigin spacedirections measurementframe`)

type header struct {
	text.Header
	// end is where attached data starts.
	end text.Mark
	// listed holds the lines after "data file: LIST".
	listed []string
}

// Open describes a NRRD file.
func Open(path string) (*dataset.Data, error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	var h header
	if err := file.Scan(text.Mark{}, h.parse); err != nil {
		return nil, err
	}
	column := dataset.Column{Type: text.Choose(&h.Header, types, "type")}
	grid, directions := h.geometry(&column)
	storage := h.storage(&column)
	if h.Fail(dataset.CheckDims(grid.Dims)); h.Err() != nil {
		return nil, h.Err()
	}
	values, err := h.values(file, storage, grid.Samples(dataset.OnPoints).Count()*column.Components)
	if err != nil {
		return nil, err
	}
	return values.Volume(grid, directions, column, "", dataset.OnPoints)
}

func (h *header) parse(s *text.Scanner) error {
	if magic, _ := s.Content(); !bytes.HasPrefix(magic, []byte("NRRD00")) {
		return errors.Join(s.Err(), errors.New("it does not start with NRRD000, so it is not NRRD"))
	}
	for {
		line, ok := s.Line()
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			if h.end = s.Mark(); !ok || h.ends(s) {
				return s.Err()
			}
			continue
		}
		if first := strings.Fields(h.Get("data file")); len(first) > 0 && first[0] == "LIST" {
			h.listed = append(h.listed, string(line))
		} else if at := bytes.IndexByte(line, ':'); at >= 0 && bytes.HasPrefix(line[at:], []byte(":=")) {
			continue // a key/value pair, which is the writer's own business
		} else if key, err := h.Add(line, ":"); err != nil {
			return s.Errorf("%w", err)
		} else if key != "" && !slices.Contains(fields, key) {
			return s.Errorf("%.40q is not a field of NRRD", key)
		}
	}
}

// ends reports whether a blank line is the one before attached data, and not a stray one among the fields.
func (h *header) ends(s *text.Scanner) bool {
	complete := h.Get("type") != "" && h.Get("sizes") != "" && h.Get("encoding") != ""
	next, _, isField := bytes.Cut(s.Peek(), []byte(":"))
	return complete && h.Get("data file") == "" && (!isField || !slices.Contains(fields, text.Key(string(next))))
}

// storage says how values are laid down in a data file.
type storage struct {
	encoding           string
	kind               dataset.Type
	lineSkip, byteSkip int
}

func (h *header) storage(c *dataset.Column) storage {
	s := storage{
		encoding: text.Choose(&h.Header, encodings, "encoding"),
		kind:     c.Type,
		lineSkip: h.Int("line skip", 0, 0, math.MaxInt),
		byteSkip: h.Int("byte skip", 0, -1, math.MaxInt),
	}
	if c.Type.Size() > 1 && s.encoding != "ascii" {
		c.BigEndian = text.Choose(&h.Header, map[string]bool{"little": false, "big": true}, "endian")
	}
	if s.byteSkip < 0 && s.encoding != "raw" {
		h.Fail(errors.New("a byte skip of -1 is supported only with the raw encoding"))
	}
	return s
}

func (h *header) values(file stream.Source, s storage, count int) (values stream.Source, err error) {
	names := []string{h.Get("data file")}
	switch words := strings.Fields(names[0]); {
	case len(words) == 0:
		return s.decode(file.From(h.end.Offset), count)
	case words[0] == "LIST":
		names = h.listed
	case len(words) >= 4 && strings.Contains(words[0], "%"):
		n, err := text.Ints("data file", strings.Join(words[1:4], " "), 3)
		if err != nil {
			return values, err
		}
		if names, err = stream.Numbered(words[0], n[0], n[1], n[2]); err != nil {
			return values, err
		}
	}
	return stream.Shares(file.Path, names, count, s.kind, s.decode)
}
