package amrex

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/leaves"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// plotfile is what the Header of a plotfile says.
type plotfile struct {
	folder      string
	names       []string
	dimensions  int
	time        float64
	lo, hi      [3]float64
	coordinates int
	levels      []level
}

type level struct {
	domain  dataset.Box
	spacing [3]float64
	boxes   int
	// prefix is how the paths of the level's files start, such as Level_0/Cell.
	prefix string
}

// Of AMReX's coordinate systems, this is the one whose coordinates do not lie along straight axes.
const spherical = 2

func (p *plotfile) header() string { return filepath.Join(p.folder, headerName) }

func readPlotfile(folder string) (*plotfile, error) {
	p := &plotfile{folder: folder}
	return p, readText(p.header(), p.parse)
}

func (p *plotfile) parse(w *words) {
	if version := strings.ToLower(w.line("its version")); strings.HasPrefix(version, "checkpoint") {
		w.err = errors.New("it is a checkpoint, whose layout is each code's own; open a plotfile, or the folder of a species in it")
	}
	p.names = w.names("fields")
	p.dimensions = w.integer("the number of dimensions", 1, 3)
	p.time = w.float("the time")
	p.levels = make([]level, 1+w.integer("the finest level", 0, dataset.MaxLevels-1))
	for _, corner := range []*[3]float64{&p.lo, &p.hi} {
		for a := range p.dimensions {
			corner[a] = w.float("a corner of the domain")
		}
	}
	// The line of ratios has those along x alone, so the levels' domains are used instead.
	w.skipTo("(", "the domains of the levels")
	for l := range p.levels {
		p.levels[l].domain, _ = w.box(p.dimensions)
	}
	w.nextLine("the steps of the levels")
	w.nextLine("the spacings of the levels")
	for l := range p.levels {
		for a := range p.dimensions {
			p.levels[l].spacing[a] = w.float("a level's spacing")
		}
	}
	p.coordinates = w.integer("the coordinate system", -1, spherical)
	w.word("the width of the boundary")
	for l := range p.levels {
		w.integer("a level's number", l, l)
		p.levels[l].boxes = w.integer("the number of a level's boxes", 0, dataset.MaxPiece)
		// The level's time and step come before the boxes' corners in the world, which their indexes give more exactly.
		for left := 2 + 2*p.dimensions*p.levels[l].boxes; left > 0 && w.err == nil; left-- {
			w.word("the corners of a level's boxes")
		}
		if len(p.names) > 0 {
			p.levels[l].prefix = w.line("the name of a level's files")
		} else {
			return // some codes then leave that line out
		}
	}
}

// geometry returns the grid of level 0, and the ratios between levels.
func (p *plotfile) geometry() (grid dataset.Grid, ratios [][3]int, err error) {
	if p.dimensions == 1 {
		return grid, nil, errors.New("a plotfile of one dimension is not supported; AMReX's fextract prints it as a table")
	}
	grid = dataset.Grid{Dims: [3]int{1, 1, 1}, Origin: p.lo}
	for a, cells := range p.levels[0].domain.Dims() {
		if grid.Spacing[a] = grid.Spacing[0]; a < p.dimensions {
			grid.Dims[a], grid.Spacing[a] = cells+1, (p.hi[a]-p.lo[a])/float64(cells)
		}
	}
	for l, fine := range p.levels[1:] {
		ratio, coarse := [3]int{1, 1, 1}, p.levels[l]
		for a := range p.dimensions {
			n, m := fine.domain.Dims()[a], max(1, coarse.domain.Dims()[a])
			if ratio[a] = n / m; n%m != 0 || !(math.Abs(coarse.spacing[a]/fine.spacing[a]-float64(ratio[a])) < 0.01) {
				return grid, nil, fmt.Errorf("the domain and spacing of level %d are not those of level %d refined by one whole number", l+1, l)
			}
		}
		ratios = append(ratios, ratio)
	}
	return grid, ratios, nil
}

func (p *plotfile) openGrid() (*dataset.Data, error) {
	grid, ratios, err := p.geometry()
	if err != nil {
		return nil, err
	}
	fabs := make([]*multiFab, len(p.levels))
	err = parallel.Each(len(fabs), func(l int) (err error) {
		fabs[l], err = readMultiFab(stream.Beside(p.header(), p.levels[l].prefix), p, p.levels[l])
		return err
	})
	if err != nil {
		return nil, err
	}
	var blocks []dataset.StoredBlock
	files := []string{p.header()}
	for l, m := range fabs {
		if len(m.fabs) > 0 && m.on != fabs[0].on {
			return nil, fmt.Errorf("level %d has values on %ss, unlike level 0", l, m.on)
		}
		blocks, files = append(blocks, m.blocks(l)...), append(files, m.files...)
	}
	d, err := dataset.NewAMR(grid, ratios, nil, blocks)
	if err != nil {
		return nil, err
	}
	first, err := d.Pieces[0].Load()
	if err != nil {
		return nil, err
	}
	for i, name := range p.names {
		d.Arrays = append(d.Arrays, first.Columns[i].Describe(name, fabs[0].on))
	}
	d.Time, d.HasTime, d.Files = p.time, true, files
	d.Verify = func() error { return parallel.Each(len(fabs), func(l int) error { return fabs[l].verify() }) }
	if p.coordinates == spherical {
		return leaves.Mesh(d, leaves.Spherical, leaves.Even)
	}
	return d, nil
}
