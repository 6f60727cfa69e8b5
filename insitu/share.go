package insitu

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"slices"
)

// share is what one executor fetches of a data set: arrays to make, transfers that fill them, and the pieces that they form.
type share struct {
	Header    dataset.Header
	Targets   []target
	Transfers []transfer
	Pieces    []heldPiece
}

// target is an array on an executor: the samples of a box, x fastest, components interleaved. A list is a box one sample thick.
type target struct {
	Type       dataset.Type
	Components int
	Box        dataset.Box
	// Holes says that the transfers may not cover it.
	Holes bool
}

func (t target) sampleBytes() int { return t.Components * t.Type.Size() }

func (t target) bytes() int { return t.Box.Count() * t.sampleBytes() }

// transfer copies what a published array and a target have in common.
type transfer struct {
	From origin
	To   int
}

// origin is a published array, and where it lies among the target's samples.
type origin struct {
	Rank, Entry int
	Type        dataset.Type
	Components  int
	Box         dataset.Box
	Stride      [4]int64
}

// heldPiece names the targets of a piece. An absent one is -1.
type heldPiece struct {
	Index   int // among the header's
	Extent  dataset.Box
	Columns []int

	Positions, Connectivity, Offsets, Shapes int
	Shape                                    dataset.CellType
	FirstIndex                               int64
}

func list(from, to int) dataset.Box {
	return dataset.Box{Min: [3]int{from}, Max: [3]int{to, 1, 1}}
}

func (p *published) at(start [3]int) origin {
	size := dataset.Box{Max: [3]int{int(p.Size[1]), int(p.Size[2]), int(p.Size[3])}}
	return origin{Rank: p.rank, Entry: p.index, Type: types[p.Type], Components: int(p.Size[0]), Box: size.Shift(start), Stride: p.Stride}
}

// origins lists what fills each target.
func (s *share) origins() [][]origin {
	origins := make([][]origin, len(s.Targets))
	for _, t := range s.Transfers {
		origins[t.To] = append(origins[t.To], t.From)
	}
	return origins
}

func (s *share) target(t target) int {
	s.Targets = append(s.Targets, t)
	return len(s.Targets) - 1
}

func (s *share) fill(to int, from origin) {
	if from.Box.Intersect(s.Targets[to].Box).Count() > 0 {
		s.Transfers = append(s.Transfers, transfer{from, to})
	}
}

// whole fetches all of a list, if it was published. Positions get a third component if they lack it.
func (s *share) whole(p *published) int {
	if p == nil {
		return -1
	}
	t := target{Type: types[p.Type], Components: int(p.Size[0]), Box: list(0, int(p.Size[1]))}
	if p.Role == rolePositions {
		t.Components = 3
	}
	to := s.target(t)
	s.fill(to, p.at([3]int{}))
	return to
}

// share returns what a part needs in order to draw the set as it would draw a file.
func (s *set) share(part data.Part, noDerivatives bool) (share, error) {
	switch s.header.Kind {
	case dataset.KindVolume:
		return s.shareOfGrid(part, noDerivatives), nil
	case dataset.KindAMR:
		return s.shareOfLevels(part)
	case dataset.KindParticles:
		return s.shareOfParticles(part), nil
	}
	return s.shareOfMesh(part), nil
}

func (s *set) shareOfGrid(part data.Part, noDerivatives bool) share {
	sh, held := share{Header: s.header}, heldPiece{Extent: part.Points(s.header.Grid)}
	if noDerivatives && !slices.ContainsFunc(s.header.Arrays, dataset.Array.IsGhosts) {
		held.Extent = part.PlainPoints(s.header.Grid)
	}
	if held.Extent.Count() == 0 {
		return sh
	}
	for array, a := range s.header.Arrays {
		held.Columns = append(held.Columns, sh.target(target{a.Type, a.Components, a.Association.Samples(held.Extent), s.holes[array]}))
	}
	for _, b := range s.blocks {
		sh.fill(held.Columns[b.array], b.at(b.start))
	}
	sh.Pieces = []heldPiece{held}
	return sh
}

// shareOfParticles cuts the particles afresh, into a piece for each part.
func (s *set) shareOfParticles(part data.Part) share {
	sh, total := share{Header: s.header}, s.header.Total().Points
	cut := func(index int) int { return total * index / part.Of }
	sh.Header.Sizes = make([]dataset.Size, part.Of)
	for i := range part.Of {
		sh.Header.Sizes[i].Points = cut(i+1) - cut(i)
	}
	if total == 0 {
		return sh
	}
	own := list(cut(part.Index), cut(part.Index+1))
	held := heldPiece{Index: part.Index, Connectivity: -1}
	held.Positions = sh.target(target{Type: types[s.pieces[0].parts[rolePositions].Type], Components: 3, Box: own})
	for array, a := range s.header.Arrays {
		held.Columns = append(held.Columns, sh.target(target{a.Type, a.Components, own, s.holes[array]}))
	}
	var start [3]int
	for _, p := range s.pieces {
		sh.fill(held.Positions, p.parts[rolePositions].at(start))
		for array, to := range held.Columns {
			if field := p.fields[array]; field != nil {
				sh.fill(to, field.at(start))
			}
		}
		start[0] += p.size().Points
	}
	sh.Pieces = []heldPiece{held}
	return sh
}

func (s *set) shareOfMesh(part data.Part) share {
	sh := share{Header: s.header}
	for _, index := range part.Pieces(&s.header) {
		p := s.pieces[index]
		held := heldPiece{
			Index: index, Positions: sh.whole(p.parts[rolePositions]), Connectivity: sh.whole(p.parts[roleConnectivity]),
			Offsets: sh.whole(p.parts[roleOffsets]), Shapes: sh.whole(p.parts[roleShapes]),
		}
		if cells := p.parts[roleConnectivity]; cells != nil {
			held.Shape, held.FirstIndex = dataset.CellType(cells.Start[1]), cells.Start[2]
		}
		for array, a := range s.header.Arrays {
			field := p.fields[array]
			column := sh.target(target{a.Type, a.Components, list(0, p.samples(a.Association)), field == nil && s.holes[array]})
			if field != nil {
				sh.fill(column, field.at([3]int{}))
			}
			held.Columns = append(held.Columns, column)
		}
		sh.Pieces = append(sh.Pieces, held)
	}
	return sh
}
