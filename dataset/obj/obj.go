// Package obj reads the points, lines and faces of Wavefront OBJ files.
package obj

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/surface"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// Format reads a file, whose objects and groups can be chosen by name.
var Format = container.Format{Open: surface.Opener(parse)}

type parser struct {
	surface.Mesh
	points []float64
	// colors holds the three numbers that scanners write after a vertex's position.
	colors []float64
	object string
	// farthest is the greatest number of a vertex that is used, which may come later in the file.
	farthest int
}

// looks holds the statements that change only how a model looks.
var looks = strings.Fields("vp s mg usemtl mtllib usemap maplib lod bevel c_interp d_interp shadow_obj trace_obj ctech stech")

func parse(file stream.Source) (*surface.Mesh, error) {
	p := &parser{Mesh: surface.Mesh{GroupWord: "group"}}
	p.StartGroup("default")
	err := file.Scan(text.Mark{}, func(s *text.Scanner) error {
		var joined []byte
		for line, ok := s.Content(); ok; line, ok = s.Content() {
			if at := bytes.IndexByte(line, '#'); at >= 0 {
				line = line[:at]
			}
			if start, continues := bytes.CutSuffix(line, []byte(`\`)); continues {
				joined = append(append(joined, start...), ' ')
				continue
			}
			if joined != nil {
				line, joined = append(joined, line...), nil
			}
			if err := p.statement(line); err != nil {
				return s.Errorf("%w", err)
			}
		}
		return s.Err()
	})
	if p.Count = len(p.points) / 3; err == nil && p.Count == 0 {
		err = errors.New("it has no vertices; it is truncated, or no Wavefront OBJ")
	}
	if err == nil && p.farthest > p.Count {
		err = fmt.Errorf("the file is truncated or corrupt: it uses vertex %d, but has %d", p.farthest, p.Count)
	}
	if p.Points = dataset.Memory(p.points, 3); len(p.colors) == len(p.points) {
		p.Columns = []dataset.Column{dataset.Memory(p.colors, 3)}
		p.Arrays = []dataset.Array{p.Columns[0].Describe("color", dataset.OnPoints)}
	}
	if !slices.ContainsFunc(p.Cells.Types, func(t dataset.CellType) bool { return t != dataset.PolyVertex }) {
		return &surface.Mesh{Points: p.Points, Count: p.Count, Arrays: p.Arrays, Columns: p.Columns}, err
	}
	return &p.Mesh, err
}

func (p *parser) statement(line []byte) error {
	end := text.WordEnd(line, 0)
	switch keyword, rest := line[:end], line[end:]; string(keyword) {
	case "", "vt", "vn":
	case "v":
		return p.vertex(rest)
	case "f", "fo":
		return p.cell(rest, dataset.Polygon, 3)
	case "l":
		return p.cell(rest, dataset.PolyLine, 2)
	case "p":
		return p.cell(rest, dataset.PolyVertex, 1)
	case "o":
		p.object = strings.TrimSpace(string(rest))
		p.StartGroup(cmp.Or(p.object, "default"))
	case "g":
		p.StartGroup(cmp.Or(path.Join(p.object, strings.TrimSpace(string(rest))), "default"))
	case "cstype", "curv", "curv2", "surf":
		return errors.New("free-form curves and surfaces are not supported; export the model as polygons")
	default:
		if !slices.Contains(looks, string(keyword)) {
			return fmt.Errorf("%.40q is no statement of Wavefront OBJ", keyword)
		}
	}
	return nil
}

func (p *parser) vertex(line []byte) error {
	var values [7]float64
	count := 0
	for at := text.SkipSpace(line, 0); at < len(line) && count < len(values); count++ {
		value, end, err := text.Number(line, at)
		if err != nil {
			return err
		}
		values[count], at = value, text.SkipSpace(line, end)
	}
	if count < 3 {
		return fmt.Errorf("the file is truncated or corrupt: a vertex has %d coordinates", count)
	}
	if p.points = append(p.points, values[:3]...); count >= 6 {
		p.colors = append(p.colors, values[3:6]...)
	}
	return nil
}

// cell parses corners such as 7, 7/2/3 and -1//4, of which the first number is the vertex.
func (p *parser) cell(line []byte, shape dataset.CellType, fewest int) error {
	first := len(p.Cells.Connectivity)
	for at := text.SkipSpace(line, 0); at < len(line); {
		word := line[at:text.WordEnd(line, at)]
		backward := word[0] == '-'
		if backward {
			at++
		}
		number, end := text.Whole(line, at)
		if backward && number > 0 {
			number = len(p.points)/3 + 1 - number
		}
		if number < 1 || number > dataset.MaxPiece || end != text.WordEnd(line, end) && line[end] != '/' {
			return fmt.Errorf("%.40q is not the number of a vertex; those count from 1, or back from -1", word)
		}
		p.Cells.Connectivity, p.farthest = append(p.Cells.Connectivity, int32(number-1)), max(p.farthest, number)
		at = text.SkipSpace(line, text.WordEnd(line, end))
	}
	count := len(p.Cells.Connectivity) - first
	if count < fewest {
		return fmt.Errorf("the file is truncated or corrupt: a face or line has %d vertices", count)
	}
	if shape == dataset.Polygon {
		shape = dataset.PolygonOf(count)
	}
	p.Cells.End(shape)
	return nil
}
