package data

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
)

// lattice is a box of a volume's cells, whose samples get their measures from those cells alone.
type lattice struct {
	*exactReader
	volume *dataset.Data
	// plain is the volume with the grid of its own samples, which an oblique one's is not.
	plain *dataset.Data
	cells geom.Extent
	// skew is the volume of an oblique cell, as a share of its sides' product.
	skew  float64
	holes bool // whether any cell may be hidden or missing
}

func (r *exactReader) newLattice(volume *dataset.Data, holes bool) lattice {
	own := *volume
	own.Threads = 1
	l := lattice{exactReader: r, volume: &own, plain: &own, skew: 1, holes: holes || own.HasGhosts(dataset.OnPoints) || own.HasGhosts(dataset.OnCells)}
	if o := own.Oblique; o != nil {
		plain := own
		plain.Grid, plain.Oblique = o.Grid, nil
		l.plain, l.skew = &plain, math.Abs(geom.Vec(o.Directions[0]).Cross(o.Directions[1]).Dot(o.Directions[2]))
	}
	l.cells = l.plain.Grid.Samples(dataset.OnCells)
	return l
}

// ownSamples returns the samples that belong to some cells, and to no other box of them.
func (l *lattice) ownSamples(cells geom.Extent) geom.Extent {
	for axis, end := range l.cells.Max {
		if !l.onCells[0] && cells.Max[axis] == end && l.plain.Grid.Dims[axis] > 1 {
			cells.Max[axis]++
		}
	}
	return cells
}

func (r *exactReader) mostSamples() int { return r.mostInHand(8*(len(r.Fields)+2), 1<<10, 1<<19) }

func (r *exactReader) samplesOfGrid(use func(*Samples)) error {
	l := r.newLattice(r.reader, len(r.reader.Pieces) > 1 || r.Set.Provided())
	grid := GridOf(l.plain.Grid, dataset.OnCells)
	cells := r.Set.Part.Cells(&grid, nil)
	slowest, err := r.reader.SlowestAxis()
	if err != nil || cells.Empty() {
		return err
	}
	boxes := tile(l.ownSamples(cells), r.mostSamples(), slowest)
	return inParallel(r.ctx, len(boxes), func(i int) error { return l.samples(boxes[i], use) })
}

// samplesOfLeaves takes each brick as a grid of its own.
func (r *exactReader) samplesOfLeaves(use func(*Samples)) error {
	t, err := r.Set.Tree(r.ctx)
	if err != nil {
		return err
	}
	var levels []lattice
	for level := range r.reader.AMR.Levels {
		levels = append(levels, r.newLattice(r.reader.Level(level), false))
	}
	var pieces []amr.Piece
	for _, p := range t.Pieces(t.Part(r.Set.Part.Index, r.Set.Part.Of)) {
		for _, cells := range tile(p.Cells, r.mostSamples(), 2) {
			pieces = append(pieces, amr.Piece{Brick: p.Brick, Cells: cells})
		}
	}
	return inParallel(r.ctx, len(pieces), func(i int) error {
		brick := &t.Bricks[pieces[i].Brick]
		l := levels[brick.Level]
		l.cells = brick.Cells
		return l.samples(l.ownSamples(pieces[i].Cells), use)
	})
}

// side returns the length along an axis of one of the lattice's cells, 0 beyond them, and 1 if the axis is flat.
func (l *lattice) side(axis, cell int) float64 {
	switch grid := &l.plain.Grid; {
	case cell < l.cells.Min[axis] || cell >= l.cells.Max[axis]:
		return 0
	case grid.Dims[axis] == 1:
		return 1
	case grid.Rectilinear():
		return grid.Coordinates[axis][cell+1] - grid.Coordinates[axis][cell]
	default:
		return grid.Spacing[axis]
	}
}

// reach returns how far each of some samples reaches along an axis, into the cell before its own and into its own.
func (l *lattice) reach(axis int, box geom.Extent) (reach [][2]float64) {
	for i := box.Min[axis]; i < box.Max[axis]; i++ {
		if l.onCells[0] || l.plain.Grid.Dims[axis] == 1 {
			reach = append(reach, [2]float64{0, l.side(axis, i)})
		} else {
			reach = append(reach, [2]float64{l.side(axis, i-1) / 2, l.side(axis, i) / 2})
		}
	}
	return reach
}

var spareValues spare.Pool[[]float64]

// samples reads a box of samples, and passes them on a few rows at a time.
func (l *lattice) samples(box geom.Extent, use func(*Samples)) error {
	held := spareValues.Get()
	defer spareValues.Put(held)
	*held = slicex.Resized(*held, len(l.Fields)*box.Count())
	if err := dataset.ReadBoxes(l.volume, l.Fields, box, *held); err != nil {
		return err
	}
	values := slices.Collect(slices.Chunk(*held, box.Count()))
	m := measurer{box: box, skew: l.skew}
	if err := m.prepare(l); err != nil {
		return err
	}
	s, measures := Samples{Values: make([][]float64, len(values))}, make([]float64, samplesAtOnce)
	for _, points := range l.plain.Grid.Dims {
		s.Dimensions += min(points-1, 1)
	}
	for from := 0; from < box.Count(); from += samplesAtOnce {
		s.Measures = measures[:min(samplesAtOnce, box.Count()-from)]
		s.take(values, from)
		m.fill(&s, from)
		use(&s)
	}
	return nil
}

// measurer gives the samples of a box their measures.
type measurer struct {
	box    geom.Extent
	skew   float64
	reach  [3][][2]float64
	widths []float64 // the whole reach along x

	around geom.Extent // the cells that the samples reach into
	hidden []bool      // for each of those, or nil if none is

	row    []float64 // the measures of a row whose samples reach so far across
	across float64
	hasRow bool
}

func (m *measurer) prepare(l *lattice) (err error) {
	for axis := range m.reach {
		m.reach[axis] = l.reach(axis, m.box)
	}
	for _, r := range m.reach[0] {
		m.widths = append(m.widths, r[0]+r[1])
	}
	if m.row = make([]float64, len(m.widths)); l.holes {
		m.around = m.box.Grow(1, 0).Intersect(l.cells)
		m.hidden, err = hiddenCells(l.plain, m.around)
	}
	return err
}

// hiddenCells marks those of some cells that are flagged or lack a corner. It returns nil if none does.
func hiddenCells(d *dataset.Data, cells geom.Extent) (hidden []bool, err error) {
	points := d.Grid.PointsOf(cells)
	mask, flags := make([]float32, points.Count()), make([]uint8, points.Count())
	if array, _ := d.Resolve(dataset.Field{Name: "0"}); array.Association == dataset.OnPoints { // on a level it is not
		if _, err := d.ReadBox(dataset.Field{Name: "0"}, points, mask); err != nil {
			return nil, err
		}
	}
	missing := func(v float32) bool { return v != 0 }
	if flagged, err := d.ReadHidden(points, flags); err != nil || !flagged && !slices.ContainsFunc(mask, missing) {
		return nil, err
	}
	_, steps := amr.CellOfLattice(points.Dims())
	for cell := range cells.All() {
		first := points.Index(cell)
		hidden = append(hidden, flags[first] != 0 || slices.ContainsFunc(steps, func(step int32) bool { return missing(mask[first+int(step)]) }))
	}
	return hidden, nil
}

// fill gives some samples their measures, from a place in the box on. Those that reach only into hidden cells lose their values.
func (m *measurer) fill(s *Samples, from int) {
	done := 0
	for first, length := range m.box.Rows(from, from+len(s.Measures)) {
		y, z := m.reach[1][first[1]-m.box.Min[1]], m.reach[2][first[2]-m.box.Min[2]]
		if across := (y[0] + y[1]) * (z[0] + z[1]) * m.skew; across != m.across || !m.hasRow {
			m.across, m.hasRow = across, true
			for i, width := range m.widths {
				m.row[i] = width * across
			}
		}
		copy(s.Measures[done:][:length], m.row[first[0]-m.box.Min[0]:])
		for i := 0; i < length && m.hidden != nil; i++ {
			m.trim(s, done+i, [3]int{first[0] + i, first[1], first[2]})
		}
		done += length
	}
}

// trim measures the i-th sample afresh if it reaches into a hidden cell.
func (m *measurer) trim(s *Samples, i int, sample [3]int) {
	var shown float64
	var touchesHidden bool
	for octant := range 8 {
		cell, measure := sample, m.skew
		for axis := range cell {
			side := octant >> axis & 1
			cell[axis], measure = cell[axis]+side-1, measure*m.reach[axis][sample[axis]-m.box.Min[axis]][side]
		}
		if measure != 0 && m.hidden[m.around.Index(cell)] {
			touchesHidden = true
		} else {
			shown += measure
		}
	}
	if touchesHidden {
		s.Measures[i] = shown
	}
	for n := 0; n < len(s.Values) && touchesHidden && shown == 0; n++ {
		s.Values[n][i] = math.NaN()
	}
}
