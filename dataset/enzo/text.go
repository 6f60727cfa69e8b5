package enzo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// eachSetting visits the lines of a file that have the form "key = value".
func eachSetting(path string, visit func(key, value string) error) error {
	file, err := stream.File(path)
	if err != nil {
		return err
	}
	return stream.Blame(path, file.Scan(text.Mark{}, func(s *text.Scanner) error {
		for line, more := s.Content(); more; line, more = s.Content() {
			if key, value, found := bytes.Cut(line, []byte("=")); found {
				if err := visit(string(bytes.TrimSpace(key)), string(bytes.TrimSpace(value))); err != nil {
					return s.Errorf("%w", err)
				}
			}
		}
		return s.Err()
	}))
}

// settings holds some of a file's values. Its getters keep the first error.
type settings struct {
	values map[string]string
	err    error
}

// floats returns the first n numbers of a value, after which a remark may follow.
func (s *settings) floats(key string, n int) (v [3]float64) {
	words := text.Split(nil, []byte(s.values[key]))
	for a := range n {
		var err error
		if a < len(words) {
			v[a], err = text.Float(words[a])
		}
		if a >= len(words) || err != nil || v[a]-v[a] != 0 {
			s.err = cmp.Or(s.err, fmt.Errorf("%s needs %d finite numbers, but is %.60q", key, n, s.values[key]))
			return [3]float64{}
		}
	}
	return v
}

func (s *settings) counts(key string, n int) (counts [3]int) {
	for a, v := range s.floats(key, n) {
		if v < 0 || v > dataset.MaxPiece || v != math.Trunc(v) {
			s.err = cmp.Or(s.err, fmt.Errorf("%s needs whole numbers from 0 to 2^31, but is %.60q", key, s.values[key]))
			return [3]int{}
		}
		counts[a] = int(v)
	}
	return counts
}

// dump is one output of Enzo, as its parameter file and its hierarchy describe it.
type dump struct {
	path     string
	rank     int
	domain   dataset.Grid
	refineBy int
	time     float64
	grids    []grid
}

// grid is one block, with the particles in it.
type grid struct {
	dataset.Block
	id int
	// withGhosts is the cells that the simulation holds, which a checkpoint also stores.
	withGhosts               dataset.Box
	particles                int
	fieldFile, particlesFile string
}

func readDump(path string) (*dump, error) {
	d := &dump{path: path}
	if err := d.readParameters(); err != nil {
		return nil, stream.Blame(path, err)
	}
	return d, stream.Blame(path+hierarchy, d.readHierarchy())
}

func (d *dump) readParameters() error {
	s := settings{values: map[string]string{}}
	err := eachSetting(d.path, func(key, value string) error {
		if slices.Contains([]string{"TopGridRank", "TopGridDimensions", "RefineBy", "DomainLeftEdge", "DomainRightEdge", "InitialTime"}, key) {
			s.values[key] = value
		}
		return nil
	})
	if d.rank = s.counts("TopGridRank", 1)[0]; err != nil || s.err != nil {
		return cmp.Or(err, s.err)
	}
	if d.rank != 2 && d.rank != 3 {
		return fmt.Errorf("an Enzo output with a TopGridRank of %d is not supported; two and three dimensions are", d.rank)
	}
	cells, hi := s.counts("TopGridDimensions", d.rank), s.floats("DomainRightEdge", d.rank)
	d.refineBy, d.time, d.domain.Origin = s.counts("RefineBy", 1)[0], s.floats("InitialTime", 1)[0], s.floats("DomainLeftEdge", d.rank)
	for a, n := range cells {
		if d.domain.Dims[a], d.domain.Spacing[a] = n+1, d.domain.Spacing[0]; a < d.rank {
			d.domain.Spacing[a] = (hi[a] - d.domain.Origin[a]) / float64(n)
		}
	}
	return s.err
}

// readHierarchy reads the grids. Pointers name each grid before it comes, so they show whether any are missing.
func (d *dump) readHierarchy() error {
	s, named, pointers := settings{values: map[string]string{}}, 1, 0
	finish := func() error {
		if s.values["Grid"] == "" {
			return nil
		}
		g, err := d.place(&s)
		if err != nil {
			return fmt.Errorf("grid %.20s: %w", s.values["Grid"], err)
		}
		d.grids = append(d.grids, g)
		clear(s.values)
		return nil
	}
	err := eachSetting(d.path+hierarchy, func(key, value string) (err error) {
		if key == "Grid" {
			err = finish()
		}
		if s.values[key] = value; strings.HasPrefix(key, "Pointer") {
			if pointers++; value != "0" {
				named++
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if pointers < 2*named || len(d.grids)+1 < named || s.values["Grid"] == "" {
		return errors.New("the file is truncated: it ends before the last of the grids that it points to")
	}
	return finish()
}

// place finds a grid's level and cells from its edges.
func (d *dump) place(s *settings) (g grid, err error) {
	first, last, held := s.counts("GridStartIndex", d.rank), s.counts("GridEndIndex", d.rank), s.counts("GridDimension", d.rank)
	lo, hi := s.floats("GridLeftEdge", d.rank), s.floats("GridRightEdge", d.rank)
	g.id, g.particles = s.counts("Grid", 1)[0], s.counts("NumberOfParticles", 1)[0]
	g.fieldFile, g.particlesFile = d.beside(s.values["BaryonFileName"]), d.beside(s.values["ParticleFileName"])
	if s.err != nil {
		return g, s.err
	}
	size := dataset.Box{Min: first, Max: last}.Grow(0, 1).Dims()
	if level := math.Log(d.domain.Spacing[0]*float64(size[0])/(hi[0]-lo[0])) / math.Log(float64(d.refineBy)); level > 0.5 && level < dataset.MaxLevels {
		g.Level = int(math.Round(level))
	}
	g.Cells.Max[2], g.withGhosts.Max[2] = 1, 1
	for a := range d.rank {
		spacing := d.domain.Spacing[a] / math.Pow(float64(d.refineBy), float64(g.Level))
		from, to := (lo[a]-d.domain.Origin[a])/spacing, (hi[a]-d.domain.Origin[a])/spacing
		if !(math.Abs(from-math.Round(from)) < 0.25 && math.Abs(to-from-float64(size[a])) < 0.25 && math.Abs(from) < 1<<52) {
			return g, fmt.Errorf("its edges, %g and %g, are not those of %d cells of any level", lo[:d.rank], hi[:d.rank], size[:d.rank])
		}
		start := int(math.Round(from))
		g.Cells.Min[a], g.Cells.Max[a] = start, start+size[a]
		g.withGhosts.Min[a], g.withGhosts.Max[a] = start-first[a], start-first[a]+max(held[a], last[a]+1)
	}
	return g, nil
}

// beside finds a file that the hierarchy names by its path on the machine that wrote it.
func (d *dump) beside(name string) string {
	if name == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(d.path), filepath.Base(name))
}
