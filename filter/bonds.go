package filter

import (
	"cmp"
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Bonds gives a line between each two particles that Bonding joins, with their values at its ends. A bond through a
// periodic side of the simulation cell gives two lines, each from an atom halfway to the other's image.
const Bonds Kind = "bonds"

// Bonding says which particles are bonded: those that a file lists, or those that are within their cut-off.
type Bonding struct {
	// Listed takes the bonds of the file of the source ListedBy, and finds their atoms by id.
	Listed   bool
	ListedBy int

	// Cutoff is for the pairs that have no other. With 0 they are not bonded.
	Cutoff float64
	// Kinds names a field of whole numbers, by which Pairs and Reach go.
	Kinds string
	Pairs []Pair
	// Reach, unless nil, has each kind's share of a cut-off, which is the sum of two.
	Reach []float64
}

// Pair is the cut-off between two kinds of particle, in either order.
type Pair struct {
	A, B   int32
	Cutoff float64
}

var bonds = definition{
	takesParticles: true,
	describe: func(_ *Filter, from, output *Description) error {
		if !onlyPoints(from.Header) {
			return fault.Inputf("bonds are found between particles, and the data has cells; its lines are the only bonds that it can show")
		}
		output.toPoints(from)
		return nil
	},
	gather: func(ctx context.Context, m *maker, step *data.Step, into data.Mesh, fields []dataset.Field) (err error) {
		o := bondOrder{Bonding: m.Chain[0].Bonding, Into: into, Fields: fields}
		if o.Bounds, err = step.Bounds(ctx, m.From); err != nil || step.Count(m.From) == 0 {
			return err
		}
		centre, err := step.Centre(ctx)
		if err != nil {
			return err
		}
		o.Count, o.Period = step.Count(m.From), periodOf(step.Header(m.From).Cell, o.Bounds, centre)
		o.Bounds = o.Bounds.From(centre)
		return step.WithMail(ctx, func(mail data.Mail) error {
			if o.Mail = mail; o.Listed {
				return joinListed(ctx, step, m.From, o)
			}
			return searchNeighbors(ctx, step, m.From, o)
		})
	},
}

// bondOrder is what the executors are told of the bonds to make. Places count from the step's centre.
type bondOrder struct {
	Bonding
	Mail   data.Mail
	Into   data.Mesh
	Fields []dataset.Field // of the output
	Sweep  data.Sweep
	Period period
	Bounds geom.Box
	Count  int64
}

// period is the simulation cell, as far as it repeats. Where it does not, its edge and its dual are zero.
type period struct {
	Origin geom.Vec
	// The dot product with a dual is the way along that edge, as a share of it.
	Edges, Duals [3]geom.Vec
}

func periodOf(cell *dataset.SimulationCell, atoms geom.Box, centre geom.Vec) (p period) {
	if cell == nil {
		return p
	}
	p.Origin = geom.Vec(cell.Origin).Sub(centre)
	edges, repeats := [3]geom.Vec{cell.Edges[0], cell.Edges[1], cell.Edges[2]}, [3]bool{}
	for axis := range edges {
		repeats[axis] = !cell.Walls[axis] && edges[axis].Length() > 0
	}
	// A simulation in two dimensions states a thin cell that repeats along z.
	if size := atoms.Size(); size[2] == 0 && size[0] > 0 && size[1] > 0 && edges[2][0] == 0 && edges[2][1] == 0 {
		repeats[2] = false
	}
	for axis := range edges { // a sheet's or a wire's cell may lack its other edges
		if next, last := edges[(axis+1)%3], edges[(axis+2)%3]; edges[axis].Length() == 0 {
			if edges[axis] = next.Cross(last); edges[axis].Length() == 0 {
				edges[axis], _ = next.Add(last).Perpendiculars()
			}
		}
	}
	for axis, edge := range edges {
		normal := edges[(axis+1)%3].Cross(edges[(axis+2)%3])
		if volume := normal.Dot(edge); repeats[axis] && math.Abs(volume) > 0 {
			p.Edges[axis], p.Duals[axis] = edge, normal.Scale(1/volume)
		}
	}
	return p
}

// image counts the edges by which an atom is moved.
type image [3]int32

func (p *period) moved(at mesh.Point, by image) geom.Vec {
	place := at.Vec()
	for axis, n := range by {
		if n != 0 {
			place = place.Add(p.Edges[axis].Scale(float64(n)))
		}
	}
	return place
}

// atom is a particle, or an image of one, on its way to where its bonds are made.
type atom struct {
	At    mesh.Point
	Image image
	Kind  int32
	Ghost bool  // it is there only for its neighbours
	Place int64 // in its data set
	Key   int64 // its id, or the number of a bond that it is an end of
}

// atoms has a row of values for each.
type atoms struct {
	heads  []atom
	values []float32
}

func (a *atoms) row(i int) []float32 {
	width := len(a.values) / len(a.heads)
	return a.values[i*width:][:width]
}

// atomLabel addresses a letter to a group, whose bonds are made together.
type atomLabel struct {
	Group int
	// Stage tells apart the letters of one round from those that are sent meanwhile.
	Stage   int
	IsBonds bool
	First   int64 // orders the letters of a group
}

var atomPost = data.NewPost[atomLabel]("filter.atoms")

// sorter gathers atoms by their groups.
type sorter struct {
	groups map[int]*atoms
	last   int
	latest *atoms
}

func (s *sorter) add(group int, head atom, values []float32) {
	if s.latest == nil || group != s.last {
		if s.groups == nil {
			s.groups = map[int]*atoms{}
		}
		if s.last, s.latest = group, s.groups[group]; s.latest == nil {
			s.latest = new(atoms)
			s.groups[group] = s.latest
		}
	}
	s.latest.heads, s.latest.values = append(s.latest.heads, head), append(s.latest.values, values...)
}

func (s *sorter) send(ctx *promise.Context, mail data.Mail, part data.Part, stage int) error {
	var bytes []byte
	for group, a := range s.groups {
		bytes = append(append(bytes[:0], data.Bytes(a.heads)...), data.Bytes(a.values)...)
		if err := atomPost.Send(ctx, mail, part, group%part.Of, atomLabel{Group: group, Stage: stage, First: a.heads[0].Place}, bytes); err != nil {
			return err
		}
	}
	return nil
}

// sendAtoms has sort put each of a part's particles in its groups, given its values of the output's fields and of some more.
func (o *bondOrder) sendAtoms(ctx *promise.Context, part data.Part, more []dataset.Field, sort func(s *sorter, a atom, values, more []float32)) error {
	fields := slices.Concat(o.Fields, more)
	return o.Sweep.Each(ctx, part, data.Everything, func(cells *data.Cells) error {
		var s sorter
		columns, row := cells.Only(fields).Values, make([]float32, len(fields))
		for cell, owned := range cells.Owned {
			point := int(cells.Connectivity[cells.Offsets[cell]])
			for k := range columns {
				row[k] = columns[k].Values[point]
			}
			if owned {
				sort(&s, atom{At: mesh.Point(cells.Points[3*point:]), Place: cells.IDs[cell]}, row[:len(o.Fields)], row[len(o.Fields):])
			}
		}
		return s.send(ctx, o.Mail, part, 0)
	})
}

// eachGroup passes on the atoms and the bonds that have come for each of a part's groups in a stage, on the task's threads.
func (o *bondOrder) eachGroup(ctx *promise.Context, part data.Part, stage int, use func(*atoms, []listedBond) error) error {
	letters := atomPost.Take(o.Mail, part, func(l atomLabel) bool { return l.Stage == stage })
	slices.SortFunc(letters, func(a, b data.Letter[atomLabel]) int {
		return cmp.Or(cmp.Compare(a.Label.Group, b.Label.Group), cmp.Compare(a.Label.First, b.Label.First))
	})
	var groups [][]data.Letter[atomLabel]
	for i, l := range letters {
		if i == 0 || l.Label.Group != letters[i-1].Label.Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], l)
	}
	errs := make([]error, len(groups))
	cancelled := parallel.Do(ctx, ctx.Threads(), len(groups), func(_, i int) {
		defer data.CollectGarbage(ctx)
		all, listed, err := readGroup(groups[i], len(o.Fields))
		data.Free(groups[i])
		if groups[i], errs[i] = nil, err; err == nil && len(all.heads) > 0 {
			errs[i] = use(all, listed)
		}
	})
	data.Free(slices.Concat(groups...))
	return cmp.Or(append(errs, cancelled)...)
}

func readGroup(letters []data.Letter[atomLabel], width int) (all *atoms, listed []listedBond, err error) {
	const headWords = int(unsafe.Sizeof(atom{}) / 4)
	countIn := func(l data.Letter[atomLabel]) int { return int(l.Size()) / 4 / (headWords + width) }
	var total int
	for _, l := range letters {
		if !l.Label.IsBonds {
			total += countIn(l)
		}
	}
	all = &atoms{make([]atom, 0, total), make([]float32, 0, total*width)}
	for _, l := range letters {
		if l.Label.IsBonds {
			err = cmp.Or(err, data.Read(l, func(some []listedBond) error { listed = append(listed, some...); return nil }))
			continue
		}
		err = cmp.Or(err, data.Read(l, func(heads []atom) error { all.heads = append(all.heads, heads[:countIn(l)]...); return nil }))
		err = cmp.Or(err, data.Read(l, func(words []float32) error {
			all.values = append(all.values, words[countIn(l)*headWords:]...)
			return nil
		}))
	}
	return all, listed, err
}

// sticks is the bonds among some atoms, as cells whose first points are the atoms.
type sticks struct {
	data.Cells
	atoms *atoms
}

func (o *bondOrder) newSticks(all *atoms) *sticks {
	s, n := &sticks{Cells: data.Cells{Fields: o.Fields, Values: make([]mesh.Field, len(o.Fields))}, atoms: all}, len(all.heads)
	s.Points, s.Connectivity, s.IDs = make([]float32, 0, 3*(n+n/8)), make([]int32, 0, 2*n), make([]int64, 0, n)
	for k := range s.Values {
		s.Values[k].Values = make([]float32, 0, n+n/8)
	}
	for i := range all.heads {
		s.addPoint(all.heads[i].At, i)
	}
	return s
}

func (s *sticks) addPoint(at mesh.Point, atom int) {
	s.Points = append(s.Points, at[0], at[1], at[2])
	for k := range s.Values {
		s.Values[k].Values = append(s.Values[k].Values, s.atoms.values[atom*len(s.Values)+k])
	}
}

func (s *sticks) addWhole(id int64, a, b int) {
	s.Connectivity, s.IDs = append(s.Connectivity, int32(a), int32(b)), append(s.IDs, id)
}

// addHalf adds the first half of a bond that goes some way from an atom.
func (s *sticks) addHalf(id int64, a int, way geom.Vec) {
	end := s.atoms.heads[a].At.Vec().Add(way.Scale(0.5))
	s.addWhole(id, a, len(s.Points)/3)
	s.addPoint(mesh.Point{float32(end[0]), float32(end[1]), float32(end[2])}, a)
}

// keep adds the sticks to the output.
func (o *bondOrder) keep(ctx *promise.Context, part data.Part, s *sticks) error {
	count := len(s.IDs)
	s.Types, s.Owned, s.Offsets = slices.Repeat([]dataset.CellType{dataset.Line}, count), slices.Repeat([]bool{true}, count), make([]int64, count+1)
	for i := range s.Offsets {
		s.Offsets[i] = 2 * int64(i)
	}
	return o.Into.At(part).Keep(ctx, &s.Cells, o.Sweep.Centre)
}
