package openfoam

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
)

const cloudFolder = "lagrangian"

// cloud is the particles of one name, as some time has them.
type cloud struct {
	name   string
	fields []*field
}

// clouds lists the clouds of a region at a time, but for those that are known. A processor has a folder for a cloud only
// while it has some of its particles.
func (s *store) clouds(time, region string, known []cloud) ([]cloud, error) {
	within := filepath.Join(time, region, cloudFolder)
	for _, in := range slices.Concat(s.layouts...) {
		for _, name := range names(filepath.Join(in.path, within)) {
			if slices.ContainsFunc(known, func(c cloud) bool { return c.name == name }) {
				continue
			}
			folder := filepath.Join(within, name)
			if _, found := s.positions(in.first, folder); !found {
				continue
			}
			fields, err := s.fields(in.first, folder, names(filepath.Join(in.path, folder)))
			if err != nil {
				return nil, err
			}
			known = append(known, cloud{name, fields})
		}
	}
	return known, nil
}

// positions returns the name of the file that places a part's particles.
func (s *store) positions(part int, folder string) (name string, found bool) {
	for _, name := range []string{"positions", "coordinates"} {
		if _, _, found := s.locate(part, filepath.Join(folder, name)); found {
			return name, true
		}
	}
	return "", false
}

// openCloud returns a cloud with a piece for each part that has particles of it. It may have none at this time.
func (r *region) openCloud(c cloud) (*dataset.Data, error) {
	s, folder := r.store, filepath.Join(r.time, r.name, cloudFolder, c.name)
	files := map[string]partFiles{"positions": s.files(filepath.Join(folder, "positions")), "coordinates": s.files(filepath.Join(folder, "coordinates"))}
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles}}
	for _, f := range c.fields {
		d.Arrays, files[f.Name] = append(d.Arrays, f.Array), s.files(filepath.Join(folder, f.Name))
	}
	counts, placed := make([]int, s.parts), make([]string, s.parts)
	err := parallel.Each(s.parts, func(part int) (err error) {
		var found bool
		if placed[part], found = s.positions(part, folder); found {
			counts[part], err = with(files[placed[part]], part, countParticles)
		}
		return err
	})
	for part, count := range counts {
		if count <= 0 {
			continue
		}
		_, path, _ := s.locate(part, filepath.Join(folder, placed[part]))
		content := &dataset.Content{Points: deferred(path, 3, sync.OnceValues(func() (dataset.Column, error) {
			return with(files[placed[part]], part, func(f *file) (dataset.Column, error) { return r.readPositions(f, part, count) })
		}))}
		for _, f := range c.fields {
			content.Columns = append(content.Columns, f.column(files[f.Name].column(part, f.of, count, "particles")))
		}
		d.Files = append(d.Files, path)
		d.Sizes, d.Pieces = append(d.Sizes, dataset.Size{Points: count}), append(d.Pieces, dataset.Piece{Load: dataset.Ready(content)})
	}
	d.Files = slices.Compact(d.Files)
	return orEmpty(d), err
}

func countParticles(f *file) (count int, err error) {
	err = f.read(func(l *lexer) error {
		if l.skipSpace() < 0 && f.source.Size == 0 { // the block of a processor without particles
			return nil
		}
		if count, err = l.count(); count < 0 || count > dataset.MaxPiece || int64(count) > f.source.Size {
			return cmp.Or(err, fmt.Errorf("%w or corrupt: it does not start with its number of particles", errTruncated))
		}
		return err
	})
	return count, err
}

// particles holds the records of a positions file: real numbers, and then whole ones. Since OpenFOAM 5 these may be
// the weights of a tetrahedron's corners, and the cell, face and point that name it.
type particles struct {
	scalars, labels int // in each record
	values          []float64
}

func (r *region) readPositions(f *file, part, count int) (dataset.Column, error) {
	var p particles
	err := f.read(func(l *lexer) error {
		// The length of a record cannot tell single precision from double, but the mesh's points can.
		if l.binary && l.scalarBytes == 0 {
			if points, err := r.points[part](); err == nil && points.Type == dataset.Float32 {
				l.scalarBytes = 4
			}
		}
		if _, err := l.count(); err != nil {
			return err
		}
		if err := l.expect('(', "that starts the particles"); err != nil {
			return err
		}
		read := p.readText
		if l.binary {
			read = p.readBinary
		}
		for i := range count {
			if err := l.expect('(', fmt.Sprint("that starts particle ", i+1)); err != nil {
				return err
			}
			if err := read(l); err != nil {
				return fmt.Errorf("particle %d: %w", i+1, err)
			}
		}
		return l.expect(')', fmt.Sprintf("that should end its %d particles", count))
	})
	if err == nil && p.scalars == barycentricScalars {
		p.values, err = r.placeInTetrahedra(part, p.values)
	}
	return inMemory(f.source.Path, p.values, 3), err
}

const barycentricScalars, barycentricLabels = 4, 3

func (p *particles) readText(l *lexer) (err error) {
	first := len(p.values)
	for t := l.next(); !t.is(")") && err == nil; t = l.next() {
		p.values, err = appendElement(p.values, scalar, t, nil)
	}
	if err != nil {
		return err
	}
	found := len(p.values) - first
	if p.scalars = cmp.Or(p.scalars, found); found != p.scalars || found != 3 && found != barycentricScalars {
		return fmt.Errorf("the file is corrupt: a position has %d numbers", found)
	}
	for i := 0; found == barycentricScalars && i < barycentricLabels && err == nil; i++ {
		p.values, err = appendElement(p.values, label, l.next(), nil)
	}
	for c := l.skipSpace(); c >= 0 && c != '(' && c != ')' && err == nil; c = l.skipSpace() {
		l.next()
	}
	return err
}

func (p *particles) readBinary(l *lexer) error {
	start := l.offset()
	if p.scalars == 0 && !p.findLayout(l) {
		return fmt.Errorf("%w or corrupt: the record has none of the known lengths", errTruncated)
	}
	l.moveTo(start)
	for range p.scalars {
		p.values = append(p.values, l.binaryNumber(scalarNumber))
	}
	for i := 0; p.scalars == barycentricScalars && i < p.labels; i++ {
		p.values = append(p.values, l.binaryNumber(labelNumber))
	}
	l.moveTo(start + int64(p.scalars*l.scalarBytes+p.labels*l.labelBytes))
	return l.expect(')', "that ends the record")
}

// findLayout finds from the first record's end how the records are laid out, and settles the lexer's widths.
func (p *particles) findLayout(l *lexer) bool {
	start := l.offset()
	for _, scalarBytes := range l.widths(scalarNumber) {
		for _, labelBytes := range l.widths(labelNumber) {
			// Before OpenFOAM 3, a record also has the face and the share of the step.
			for _, layout := range [][2]int{{3, 1}, {barycentricScalars, barycentricLabels}, {3, 2 + scalarBytes/labelBytes}} {
				if l.closesAt(start + int64(layout[0]*scalarBytes+layout[1]*labelBytes)) {
					p.scalars, p.labels, l.scalarBytes, l.labelBytes = layout[0], layout[1], scalarBytes, labelBytes
					return true
				}
			}
		}
	}
	return false
}
