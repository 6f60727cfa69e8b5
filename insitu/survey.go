package insitu

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// published is an entry of a rank's manifest.
type published struct {
	entry
	rank, index int
	coordinates []float64 // of an axis or a cell
	why         []byte    // a call was refused
}

// set is one data set, as all ranks together have published it.
type set struct {
	name   string
	header dataset.Header
	blocks []*block
	pieces []*piece
	// sources lists, for each block of an adaptive grid, what was published on its cells.
	sources [][]*block
	holes   []bool // for each array, whether some of its samples were not published
	// publishers are the ranks that have published any of it, if only an empty piece.
	publishers map[int]bool
	// unfilled are the fields of empty pieces. An empty array's type is often an accident, so it contradicts nothing.
	unfilled []dataset.Array
}

// block is some samples of one of a grid's arrays.
type block struct {
	*published
	array int
	axes  [3][]float64 // where its grid is rectilinear
	start [3]int       // in the set's grid
}

// piece is some particles, or a part of a mesh.
type piece struct {
	parts  map[int64]*published // by role
	fields map[int]*published   // by array; a piece may lack some
}

func (p *piece) size() dataset.Size {
	size := dataset.Size{Points: int(p.parts[rolePositions].Size[1])}
	if cells := p.parts[roleConnectivity]; cells != nil {
		size.Cells = int(cells.Start[0])
	}
	return size
}

func (p *piece) samples(on dataset.Association) int {
	if on == dataset.OnCells {
		return p.size().Cells
	}
	return p.size().Points
}

// survey puts the manifests of all ranks together, and refuses ranks that contradict each other.
func survey(manifests [][]published) (sets []*set, refusals []refusal, err error) {
	byName := map[name]*set{}
	for _, manifest := range manifests {
		for i := range manifest {
			p := &manifest[i]
			if p.Role == roleRefused {
				refusals = append(refusals, refusal{p.rank, p.Set.String(), terminated(p.why)})
				continue
			}
			if byName[p.Set] == nil {
				byName[p.Set] = &set{name: p.Set.String(), publishers: map[int]bool{}, header: dataset.Header{Format: "live"}}
				sets = append(sets, byName[p.Set])
			}
			if p.Role == roleCell && len(p.coordinates) == 15 {
				byName[p.Set].header.Cell = cellOf(p.coordinates)
				continue
			}
			byName[p.Set].publishers[p.rank] = true
			if err := byName[p.Set].add(p); err != nil {
				return nil, nil, fmt.Errorf("the data set %s of rank %d: %w", p.Set, p.rank, err)
			}
		}
	}
	for _, s := range sets {
		if err := s.complete(); err != nil {
			return nil, nil, fmt.Errorf("the data set %s: %w", s.name, err)
		}
		s.findHoles()
	}
	return sets, refusals, nil
}

func cellOf(numbers []float64) *dataset.SimulationCell {
	cell := &dataset.SimulationCell{Origin: [3]float64(numbers)}
	for i := range 3 {
		cell.Edges[i], cell.Walls[i] = [3]float64(numbers[3+3*i:]), numbers[12+i] == 0
	}
	return cell
}

func (s *set) add(p *published) (err error) {
	switch {
	case types[p.Type] == "" || slices.Min(p.Size[:]) < 0:
		return errProtocol
	case p.Role == roleBlock || p.Role >= roleFirstLevel:
		b := &block{published: p}
		b.array, err = s.array(p)
		s.blocks = append(s.blocks, b)
	case p.Role == roleAxis && len(s.blocks) > 0 && p.Start[0] >= 0 && p.Start[0] < 3:
		s.blocks[len(s.blocks)-1].axes[p.Start[0]] = p.coordinates
	case p.Role == rolePositions:
		s.pieces = append(s.pieces, &piece{map[int64]*published{rolePositions: p}, map[int]*published{}})
	case len(s.pieces) == 0:
		return errProtocol
	case p.Role == roleField && p.Size[1] == 0:
		s.unfilled = append(s.unfilled, p.array())
	case p.Role == roleField:
		var array int
		array, err = s.array(p)
		s.pieces[len(s.pieces)-1].fields[array] = p
	default:
		s.pieces[len(s.pieces)-1].parts[p.Role] = p
	}
	return err
}

// array returns the index of an entry's array in the header, and adds it if it is new.
func (s *set) array(p *published) (int, error) {
	a := p.array()
	i := s.header.Find(a.Name, a.Association)
	if i < 0 {
		s.header.Arrays = append(s.header.Arrays, a)
		return len(s.header.Arrays) - 1, nil
	}
	known := &s.header.Arrays[i]
	if known.Components != a.Components {
		return 0, fmt.Errorf("%s has %d components, but was first published with %d", a.Name, a.Components, known.Components)
	}
	// Integers with masked values come as floats, so blocks of one field may differ in type.
	if known.Type != a.Type {
		known.Type = floatFor(known.Type, a.Type)
	}
	return i, nil
}

func (s *set) complete() (err error) {
	switch {
	case len(s.blocks) > 0 && len(s.pieces) > 0:
		return fmt.Errorf("it has both blocks and particles or a mesh; give them different names")
	case slices.ContainsFunc(s.blocks, (*block).hasLevel):
		return s.joinLevels()
	case len(s.blocks) > 0:
		s.header.Kind = dataset.KindVolume
		if s.header.Grid, err = joinGrids(s.blocks); err != nil {
			if s.joinLevels() == nil {
				return nil
			}
			return err
		}
		return s.header.Orient(dataset.Identity)
	}
	for _, a := range s.unfilled {
		if s.header.Find(a.Name, a.Association) < 0 {
			s.header.Arrays = append(s.header.Arrays, a)
		}
	}
	s.header.Kind = dataset.KindParticles
	if slices.ContainsFunc(s.pieces, func(p *piece) bool { return p.parts[roleConnectivity] != nil }) {
		s.header.Kind = dataset.KindMesh
	}
	s.pieces = slices.DeleteFunc(s.pieces, func(p *piece) bool { return p.size().Points == 0 })
	for _, p := range s.pieces {
		positions := p.parts[rolePositions]
		if first := s.pieces[0].parts[rolePositions]; s.header.Kind == dataset.KindParticles && first.Type != positions.Type {
			return fmt.Errorf("the positions are %s on rank %d, but %s on rank %d", types[first.Type], first.rank, types[positions.Type], positions.rank)
		}
		s.header.Sizes = append(s.header.Sizes, p.size())
	}
	return nil
}
