package amrex

import (
	"fmt"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// species is what the Header of one kind of particles says. Each box of the grid has a run of records of whole numbers,
// and then one of records of real numbers, which start with the position.
type species struct {
	folder          string
	dimensions      int
	real            dataset.Type
	reals, integers []string
	// packedIDs says that id and cpu are the halves of one number, as in checkpoints.
	packedIDs bool
	count     int
	runs      []run
}

type run struct {
	path   string
	count  int
	offset int64
}

const speciesVersion = "Version_"

func (s *species) header() string { return filepath.Join(s.folder, headerName) }

func isSpecies(folder string) bool {
	file, err := stream.File(filepath.Join(folder, headerName))
	if err != nil {
		return false
	}
	start, err := file.Head(int64(len(speciesVersion)))
	return err == nil && string(start) == speciesVersion
}

func (s *species) arrayNames() []string { return slices.Concat(s.reals, s.integers) }

// parseStart reads up to the number of particles.
func (s *species) parseStart(w *words) {
	version := w.line("its version")
	name, single := strings.CutSuffix(strings.TrimSuffix(version, "_double"), "_single")
	if s.packedIDs = name == "Version_Two_Dot_One"; !s.packedIDs && name != "Version_Two_Dot_Zero" {
		w.fail("particles of %.40q are not supported; those of versions 2.0 and 2.1 are", version)
	}
	if s.real = dataset.Float64; single {
		s.real = dataset.Float32
	}
	s.dimensions = w.integer("the number of dimensions", 1, 3)
	s.reals = w.names("real components")
	integers := w.names("integer components")
	if w.integer("the flag for integer components", 0, 1) == 1 {
		s.integers = append([]string{"id", "cpu"}, integers...)
	}
	s.count = w.integer("the number of particles", 0, 1<<62)
}

func (s *species) parse(w *words) {
	s.parseStart(w)
	w.word("the next id")
	boxes := make([]int, 1+w.integer("the finest level", 0, dataset.MaxLevels-1))
	for l := range boxes {
		boxes[l] = w.integer("the number of a level's boxes", 0, dataset.MaxPiece)
	}
	total := 0
	for l, count := range boxes {
		paths := map[int]string{}
		for ; count > 0 && w.err == nil; count-- {
			file := w.integer("the number of a box's file", -1, dataset.MaxPiece)
			r := run{count: w.integer("the number of a box's particles", 0, dataset.MaxPiece), offset: int64(w.integer("a box's offset", -1, 1<<62))}
			if r.count == 0 {
				continue
			}
			if r.offset < 0 {
				w.fail("a box has particles, but no place in a file")
			}
			if paths[file] == "" {
				paths[file] = s.dataFile(l, file)
			}
			r.path, total = paths[file], total+r.count
			s.runs = append(s.runs, r)
		}
	}
	if total != s.count {
		w.fail("the boxes have %d particles, but the header counts %d", total, s.count)
	}
}

// dataFile returns the path of a file of particles. Its number has five digits, or four in older versions of AMReX.
func (s *species) dataFile(level, number int) string {
	path := func(digits int) string {
		return filepath.Join(s.folder, fmt.Sprint("Level_", level), fmt.Sprintf("DATA_%0*d", digits, number))
	}
	if !stream.Exists(path(5)) && stream.Exists(path(4)) {
		return path(4)
	}
	return path(5)
}

// openSpecies describes the particles in a folder. The plotfile around it, unless nil, gives the time and the domain.
func openSpecies(folder string, around *plotfile) (*dataset.Data, error) {
	s := &species{folder: folder}
	if err := readText(s.header(), s.parse); err != nil {
		return nil, err
	}
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles, Files: []string{s.header()}}}
	if around != nil {
		d.Time, d.HasTime, d.Cell = around.time, true, new(dataset.BoxCell(around.lo, around.hi))
	}
	for i, name := range s.arrayNames() {
		d.Arrays = append(d.Arrays, dataset.Array{Name: name, Association: dataset.OnPoints, Type: s.arrayType(i), Components: 1})
	}
	files := map[string]stream.Source{}
	for _, r := range s.runs {
		file, known := files[r.path]
		if !known {
			var err error
			if file, err = stream.File(r.path); err != nil {
				return nil, err
			}
			files[r.path], d.Files = file, append(d.Files, r.path)
		}
		records := file.From(r.offset)
		if records.Size < int64(r.count)*(s.integerBytes()+s.realBytes()) {
			return nil, fmt.Errorf("%s: the file is truncated: it ends before the %d particles at byte %d do", r.path, r.count, r.offset)
		}
		d.Sizes = append(d.Sizes, dataset.Size{Points: r.count})
		d.Pieces = append(d.Pieces, dataset.Piece{Load: func() (*dataset.Content, error) { return s.content(records, r.count), nil }})
	}
	if len(d.Pieces) == 0 {
		d.Sizes, d.Pieces = []dataset.Size{{}}, []dataset.Piece{{Load: dataset.Ready(s.content(stream.Source{}, 0))}}
	}
	return d, nil
}

func (s *species) integerBytes() int64 { return int64(4 * len(s.integers)) }

func (s *species) realBytes() int64 { return int64(s.real.Size() * (s.dimensions + len(s.reals))) }

func (s *species) arrayType(array int) dataset.Type {
	switch {
	case array < len(s.reals):
		return s.real
	case s.packedIDs && array < len(s.reals)+2:
		return dataset.Int64
	}
	return dataset.Int32
}

// content finds the columns in the records of one box.
func (s *species) content(records stream.Source, count int) *dataset.Content {
	size, reals := int64(s.real.Size()), records.From(int64(count)*s.integerBytes())
	var sources []stream.Source
	for i := range s.reals {
		sources = append(sources, reals.Strided(int64(s.dimensions+i)*size, size, s.realBytes()))
	}
	for i := range s.integers {
		source := records.Strided(int64(4*i), 4, s.integerBytes())
		if s.packedIDs && i < 2 {
			source = stream.Convert(records.Strided(0, 8, s.integerBytes()), func(halves uint64) int64 { return unpackID(halves)[i] })
		}
		sources = append(sources, source)
	}
	column := func(source stream.Source, t dataset.Type, components int) dataset.Column {
		return dataset.Column{Type: t, Components: components, Source: source.Path, Open: source.Open}
	}
	content := &dataset.Content{Points: column(reals.Strided(0, 3*size, s.realBytes()), s.real, 3)}
	if s.dimensions < 3 {
		var axes [3]dataset.Column
		for a := range s.dimensions {
			axes[a] = column(reals.Strided(int64(a)*size, size, s.realBytes()), s.real, 1)
		}
		content.Points = columns.Vector(count, axes[:]...)
	}
	for i, source := range sources {
		content.Columns = append(content.Columns, column(source, s.arrayType(i), 1))
	}
	return content
}

// unpackID returns a particle's id and cpu from a sign bit, 39 bits of id and 24 of cpu, whose upper half is stored first.
func unpackID(halves uint64) [2]int64 {
	packed := bits.RotateLeft64(halves, 32)
	return [2]int64{int64(packed << 1 >> 25), int64(packed & (1<<24 - 1))}
}
