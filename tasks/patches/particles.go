package patches

import (
	"context"
	"runtime"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/tasks"
)

// particleCutting cuts particles into runs, in their order.
type particleCutting struct {
	*cutter
	total, runs int
	shares      [][2]int // of each part, if they are bound to those
}

// A patch of particles has two arrays after its fields: their positions, and one of these roles for each.
const (
	owned = iota
	ghost
	leftOut
)

func (c *cutter) cutParticles(ctx context.Context) (cutting, error) {
	p := &particleCutting{cutter: c, total: c.header.Total().Points}
	size, err := c.sizeFor(p.total, 1<<16, 1<<20)
	if err != nil {
		return nil, err
	}
	p.runs = divideUp(p.total, size)
	c.query.Fields = append(c.query.Fields,
		field{Name: "points", Components: 3, Held: dataset.Float64, Type: dataset.Float64},
		field{Name: "roles", Components: 1, Held: dataset.Uint8, Type: dataset.Uint8})
	for part := 0; part < len(c.executors) && c.bound; part++ {
		from, to := c.part(part).Share(c.header, true)
		p.shares = append(p.shares, [2]int{from, to})
	}
	if c.Ghosts > 0 && p.runs > 1 {
		return p.sortIntoBins(ctx)
	}
	return p, nil
}

func row(from, to int) geom.Extent { return geom.Extent{Min: [3]int{from}, Max: [3]int{to, 1, 1}} }

func (p *particleCutting) Len() int { return p.runs }
func (p *particleCutting) Close()   {}

func (p *particleCutting) about(patch int) []byte {
	return (&about{Kind: dataset.KindParticles, Index: patch, Fields: p.query.Fields}).encode()
}

func (p *particleCutting) Read(patch int, _ bool) tasks.Promise {
	o := boxOrder{Query: p.query, About: p.about(patch), Box: row(evenly(p.total, patch, p.runs))}
	for part, share := range p.shares {
		if some := o.Box.Intersect(row(share[0], share[1])); !some.Empty() {
			o.Fragments = append(o.Fragments, fragment{Part: part, Box: some})
		}
	}
	return p.execBox(o)
}

// readParticles fills a patch's arrays with some particles, counted through all the pieces.
func (q *query) readParticles(d *dataset.Data, from, to int, arrays [][]byte) error {
	start := 0
	for piece, size := range d.Sizes {
		if first, end := max(from, start), min(to, start+size.Points); first < end {
			r := particleRun{d, piece, first - start, end - first, first - from, to - from}
			if err := r.read(q, arrays); err != nil {
				return err
			}
		}
		start += size.Points
	}
	return nil
}

// particleRun is some particles of one piece, which begin at some place among those of a patch.
type particleRun struct {
	*dataset.Data
	piece, from, count int
	at, of             int
}

// within returns the run's values among one component of a patch's array.
func within[T any](r *particleRun, array []byte, component int) []T {
	return slicex.View[T](array)[component*r.of+r.at:][:r.count]
}

func (r *particleRun) read(q *query, arrays [][]byte) error {
	content, err := r.Pieces[r.piece].Load()
	defer runtime.KeepAlive(content) // or else text would be parsed again for each field
	last, rest := len(arrays)-1, q.Sweep.Fields
	for i, f := range q.Fields[:last-1] {
		for k := 0; k < f.Components && err == nil; k++ {
			size := f.Held.Size()
			err = r.ReadRangeAs(rest[k], r.piece, r.from, f.Held, arrays[i][size*(k*r.of+r.at):][:size*r.count])
		}
		rest = rest[f.Components:]
	}
	if err != nil {
		return err
	}
	x, y, z := within[float64](r, arrays[last-1], 0), within[float64](r, arrays[last-1], 1), within[float64](r, arrays[last-1], 2)
	err = r.ReadPoints(r.piece, r.from, r.from+r.count, func(first int, xyz []float64) {
		for i := first - r.from; len(xyz) >= 3; i, xyz = i+1, xyz[3:] {
			x[i], y[i], z[i] = xyz[0], xyz[1], xyz[2]
		}
	})
	if err != nil {
		return err
	}
	roles := within[byte](r, arrays[last], 0)
	clear(roles)
	flags, err := r.ReadGhosts(dataset.OnPoints, r.piece, r.from, r.from+r.count)
	for i, flag := range flags {
		if flag != 0 {
			roles[i] = leftOut
		}
	}
	return err
}
