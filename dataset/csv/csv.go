// Package csv reads tables of particles as programs and spreadsheets save them.
package csv

import (
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
)

// Format reads a table that has a row for each particle.
var Format = container.Format{Claims: claims, Open: open}

// claims takes a file of a general extension, such as .txt, only if it names a position or has few columns.
func claims(path string) bool {
	const mostUnnamed = 9
	if extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")); extension == ".csv" || extension == ".tsv" {
		return true
	}
	file, err := openText(path)
	if err != nil {
		return false
	}
	l, err := findLayout(file)
	return err == nil && (l.header != nil || len(l.columns) >= 3 && len(l.columns) <= mostUnnamed)
}

// openText returns a file's text. It converts the UTF-16 that spreadsheets save, in memory.
func openText(path string) (stream.Source, error) {
	file, err := stream.Text(path)
	if err != nil {
		return file, err
	}
	if mark, _ := file.Head(2); string(mark) != "\xff\xfe" && string(mark) != "\xfe\xff" {
		return file, nil
	}
	var converted []byte
	err = file.With(func(r io.ReaderAt) error {
		converted, err = io.ReadAll(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(io.NewSectionReader(r, 0, file.Size)))
		return err
	})
	return stream.Source{Path: path, Size: int64(len(converted)), Open: dataset.Memory(converted, 1).Open}, err
}

// sheet is a table that has been passed over once.
type sheet struct {
	*layout
	file   stream.Source
	pieces []piece
	labels *table.Labels
	// codes holds the number of each label, as the cells spell it.
	codes map[string]float64
	// note tells of the lines that are left out at the end.
	note string
}

var sheets = recent.Files[*sheet]{Most: 64}

func open(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	if _, err := choice.Resolve(nil); err != nil {
		return nil, err
	}
	t, err := sheets.Get(path, func() (t *sheet, err error) {
		t = new(sheet)
		if t.file, err = openText(path); err != nil {
			return nil, err
		}
		if t.layout, err = findLayout(t.file); err != nil {
			return nil, err
		}
		return t, t.cut()
	})
	if err != nil {
		return nil, err
	}
	return t.describe(), nil
}

func (t *sheet) describe() *dataset.Data {
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles, Assumed: strings.Trim(t.assumed+"; "+t.note, "; ")}}
	for a, at := range t.position {
		if at >= 0 {
			d.LengthUnits[a] = t.columns[at].units
		}
	}
	for _, c := range t.columns {
		a := dataset.Array{Name: c.name, Association: dataset.OnPoints, Type: dataset.Float64, Components: 1, Units: c.units}
		if c.role == labels {
			a.Type, a.Labels = dataset.Uint16, t.labels.All()
		}
		if c.isArray() {
			d.Arrays = append(d.Arrays, a)
		}
	}
	for _, p := range t.pieces {
		d.Sizes = append(d.Sizes, dataset.Size{Points: p.rows})
		d.Pieces = append(d.Pieces, dataset.Piece{Load: table.Cached(p.rows*(3+len(d.Arrays))*dataset.Float64.Size(), func() (*dataset.Content, error) {
			content, err := t.load(p)
			return content, stream.Blame(t.file.Path, err)
		})})
	}
	return d
}

func (c column) isArray() bool { return c.role != passedOver && c.role != coordinate }
