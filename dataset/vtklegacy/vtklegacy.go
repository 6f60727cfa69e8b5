// Package vtklegacy reads VTK's legacy .vtk files, text or binary, of versions 1.0 to 5.1.
package vtklegacy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// Magic matches the first line of a legacy file.
var Magic = regexp.MustCompile(`(?i)^#\s*vtk\s+DataFile`)

var oldVersion = regexp.MustCompile(`(?i)version\s+[0-4]\b`)

// parser walks the file once and notes where each array lies. It keeps the first error and then does nothing.
type parser struct {
	*text.Scanner
	file   stream.Source
	err    error
	binary bool
	kind   string
	// beforeVersion5 says that Lagrange hexahedra have their nodes in the older order.
	beforeVersion5 bool

	header dataset.Header
	// first is the index at which an EXTENT starts.
	first  [3]int
	points dataset.Column
	// pointCount is what POINTS says.
	pointCount int
	lists      map[string]dataset.CellColumns
	cellTypes  dataset.Column
	typeCount  int

	// on and tuples come from the last POINT_DATA or CELL_DATA, and claimed from both.
	on      dataset.Association
	tuples  int
	claimed map[dataset.Association]int
	columns []dataset.Column
}

// Open describes a legacy file.
func Open(path string) (*dataset.Data, error) {
	file, err := stream.File(path)
	if err != nil {
		return nil, err
	}
	p := &parser{file: file, lists: map[string]dataset.CellColumns{}, claimed: map[dataset.Association]int{}}
	p.header.Grid.Spacing = [3]float64{1, 1, 1}
	if err := file.Scan(text.Mark{}, p.parse); err != nil {
		return nil, err
	}
	if p.kind == "" {
		return nil, errors.New("it has no DATASET; files of field data alone are not supported")
	}
	d, err := builders[p.kind](p)
	if err != nil {
		return nil, err
	}
	d.Time, d.HasTime = p.header.Time, p.header.HasTime
	return d, nil
}

func (p *parser) parse(s *text.Scanner) error {
	p.Scanner = s
	first, _ := s.Content()
	if p.beforeVersion5 = oldVersion.Match(first); !Magic.Match(first) {
		return errors.Join(s.Err(), errors.New("it does not start with # vtk DataFile, so it is not legacy VTK"))
	}
	// The title may be blank, so the next line with content is either it or the encoding.
	if title, _ := s.Content(); strings.EqualFold(string(title), "BINARY") {
		p.binary = true
	}
	for p.err == nil {
		word, ok := s.Word()
		if !ok {
			return s.Err()
		}
		if keyword := strings.ToUpper(string(word)); !p.structure(keyword) && !p.attribute(keyword) {
			return fmt.Errorf("%.40q at byte %d is not a keyword that is supported there; the count before it may be wrong", word, s.Mark().Offset-int64(len(word)))
		}
	}
	return p.err
}

// structure parses a section that describes the geometry, and reports whether the keyword starts one.
func (p *parser) structure(keyword string) bool {
	grid := &p.header.Grid
	switch keyword {
	case "ASCII", "BINARY":
		p.binary = keyword == "BINARY"
	case "DATASET":
		if p.kind = strings.ToUpper(p.word("the type of DATASET")); builders[p.kind] == nil {
			p.fail(fmt.Errorf("the DATASET %.40q is not supported", p.kind))
		}
	case "DIMENSIONS":
		dims, err := text.Ints(keyword, p.triple(keyword), 3)
		copy(grid.Dims[:], dims)
		p.fail(cmp.Or(err, dataset.CheckDims(grid.Dims)))
	case "EXTENT":
		ends, err := text.Ints(keyword, p.triple(keyword)+" "+p.triple(keyword), 6)
		for a := range len(ends) / 2 {
			p.first[a], grid.Dims[a] = ends[2*a], ends[2*a+1]-ends[2*a]+1
		}
		p.fail(cmp.Or(err, dataset.CheckDims(grid.Dims)))
	case "ORIGIN":
		grid.Origin = p.vector(keyword)
	case "SPACING", "ASPECT_RATIO":
		grid.Spacing = p.vector(keyword)
	case "X_COORDINATES", "Y_COORDINATES", "Z_COORDINATES":
		count := p.count(keyword, dataset.MaxPiece)
		if column := p.numbers(keyword, p.word(keyword), count, 1); p.err == nil {
			grid.Coordinates[keyword[0]-'X'], p.err = topology.Coordinates(column, count)
		}
	case "POINTS":
		p.pointCount = p.count(keyword, dataset.MaxPiece)
		p.points = p.numbers(keyword, p.word(keyword), p.pointCount, 3)
	case "CELLS", "VERTICES", "LINES", "POLYGONS", "TRIANGLE_STRIPS":
		p.lists[keyword] = p.cellList(keyword)
	case "CELL_TYPES":
		p.typeCount = p.count(keyword, dataset.MaxPiece)
		p.cellTypes = p.numbers(keyword, "int", p.typeCount, 1)
	case "POINT_DATA", "CELL_DATA":
		p.on, p.tuples = dataset.Association(strings.ToLower(strings.TrimSuffix(keyword, "_DATA"))), p.count(keyword, dataset.MaxSamples)
		if before, ok := p.claimed[p.on]; ok && before != p.tuples {
			p.fail(fmt.Errorf("%s is given as both %d and %d", keyword, before, p.tuples))
		}
		p.claimed[p.on] = p.tuples
	case "FIELD":
		p.field()
	default:
		return false
	}
	return true
}

// numbers is column where text will not do.
func (p *parser) numbers(what, typeName string, tuples, components int) dataset.Column {
	c := p.column(what, typeName, tuples, components)
	if c.Open == nil {
		p.fail(fmt.Errorf("%s must be numbers", what))
	}
	return c
}

// fixedComponents lists the attributes that are given as a name and a type.
var fixedComponents = map[string]int{"VECTORS": 3, "NORMALS": 3, "TENSORS": 9, "TENSORS6": 6, "GLOBAL_IDS": 1, "PEDIGREE_IDS": 1, "EDGE_FLAGS": 1}

// attribute parses an array of point or cell data, and reports whether the keyword starts one.
func (p *parser) attribute(keyword string) bool {
	if p.on == "" {
		return false
	}
	switch keyword {
	case "SCALARS":
		name, typeName, components := p.word(keyword), p.word(keyword), p.scalarComponents()
		p.add(name, p.column(name, typeName, p.tuples, components))
	case "COLOR_SCALARS":
		name := p.word(keyword)
		p.add(name, p.colors(p.tuples, p.count(keyword, dataset.MaxComponents)))
	case "TEXTURE_COORDINATES":
		name, components := p.word(keyword), p.count(keyword, dataset.MaxComponents)
		p.add(name, p.column(name, p.word(keyword), p.tuples, components))
	case "LOOKUP_TABLE":
		p.word(keyword)
		p.colors(p.count(keyword, dataset.MaxPiece), 4)
	default:
		components, ok := fixedComponents[keyword]
		if ok {
			name := p.word(keyword)
			p.add(name, p.column(name, p.word(keyword), p.tuples, components))
		}
		return ok
	}
	return true
}

// scalarComponents parses what is optional after the type of SCALARS: a count on that line, and a table's name.
func (p *parser) scalarComponents() int {
	components, before := 1, p.Mark()
	line, _ := p.Line()
	words := text.Split(nil, line)
	if p.MoveTo(before); len(words) > 0 && !strings.EqualFold(string(words[0]), "LOOKUP_TABLE") {
		components = p.count("the components of SCALARS", dataset.MaxComponents)
	}
	if p.accept("LOOKUP_TABLE") {
		p.word("the name of LOOKUP_TABLE")
	}
	return components
}

func (p *parser) add(name string, c dataset.Column) {
	if c.Open == nil {
		return
	}
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	p.header.Arrays, p.columns = append(p.header.Arrays, c.Describe(name, p.on)), append(p.columns, c)
	if len(p.columns) > dataset.MaxArrays {
		p.fail(fmt.Errorf("it passes the limit of %d arrays", dataset.MaxArrays))
	}
}

// field parses a list of arrays. Before any point or cell data they describe the whole, and may give its time.
func (p *parser) field() {
	p.word("the name of FIELD")
	for n := p.count("FIELD", math.MaxInt); n > 0 && p.err == nil; n-- {
		name := p.word("an array of FIELD")
		if name == "NULL_ARRAY" {
			continue
		}
		components, tuples := p.count(name, dataset.MaxComponents), p.count(name, dataset.MaxSamples)
		column := p.column(name, p.word(name), tuples, components)
		switch {
		case p.err != nil || column.Open == nil:
		case p.on != "" && tuples != p.tuples:
			p.fail(fmt.Errorf("the array %.80q has %d tuples, but there are %d %ss", name, tuples, p.tuples, p.on))
		case p.on != "":
			p.add(name, column)
		case tuples == 1 && (name == "TIME" || name == "TimeValue"):
			time, err := dataset.ReadColumn[float64](column, 1)
			if p.fail(err); err == nil {
				p.header.Time, p.header.HasTime = time[0], true
			}
		}
	}
}
