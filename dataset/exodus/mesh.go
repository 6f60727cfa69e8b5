package exodus

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/blocks"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

type subsetKey string

// selection is the chosen blocks and sets.
type selection struct {
	// numbers has the place of each among all the items, counted from 1, and names the labels of those.
	numbers map[string]int
	names   []string
	named   bool // whether the cells are to say which they are of
}

// data returns the file's share of the chosen blocks and sets.
func (f *file) data(chosen selection, step int, displacement float64) (d *dataset.Data, err error) {
	entities := slices.DeleteFunc(slices.Clone(f.entities), func(e *entity) bool { return chosen.numbers[e.name] == 0 || e.count == 0 })
	if len(entities) == 0 || f.nodes == 0 {
		return dataset.NewPointSet(dataset.Size{}, nil, &dataset.Content{}), nil
	}
	m := &blocks.Mesh{Nodes: f.nodes, Coordinates: f.coordinates, Variables: atStep(f.nodal, step)}
	if entities[0].class == nodeSets {
		err = f.keepNodeSets(m, entities, step)
	} else {
		err = f.addBlocks(m, entities, chosen, step)
	}
	if err != nil {
		return nil, err
	}
	if d, err = m.Data(); err != nil {
		return nil, err
	}
	return d, displace(d, displacement)
}

// idArray has the file's own ids of the blocks or sets.
const idArray = "block_id"

func (f *file) addBlocks(m *blocks.Mesh, entities []*entity, chosen selection, step int) error {
	var names []string
	for _, e := range entities {
		b, err := f.block(e, step)
		if err != nil {
			return err
		}
		if (chosen.named || f.Length(e.class.count) > 1) && !slices.Contains(e.arrays, dataset.BlockArray) {
			number := columns.Constant(float64(chosen.numbers[e.name]))
			b.Variables = append(b.Variables, blocks.Variable{Name: dataset.BlockArray, Labels: chosen.names, Column: number})
		}
		if f.Length(e.class.count) > 1 && !slices.Contains(e.arrays, idArray) {
			id := columns.Constant(float64(e.id))
			b.Variables = append(b.Variables, blocks.Variable{Name: idArray, Column: id})
		}
		m.Blocks, names = append(m.Blocks, b), append(names, e.name)
	}
	if all := f.blocks(); len(entities) >= len(all) && slices.Equal(entities[:len(all)], all) {
		return nil
	}
	used, err := recent.Once(&f.Memo, subsetKey(strings.Join(names, "\x00")), m.UsedNodes)
	if err == nil {
		m.Compact(used)
	}
	return err
}

// block returns a block of elements, or a side set, whose sides also show the values of their elements.
func (f *file) block(e *entity, step int) (b blocks.Block, err error) {
	if b.Variables = atStep(e.variables, step); e.class == elementBlocks {
		b.List, err = f.cellsOf(e)
		return b, err
	}
	set, err := f.sidesOf(e)
	if err != nil {
		return b, err
	}
	var all []blocks.Block
	for _, block := range f.blocks() {
		all = append(all, blocks.Block{List: topology.List{Count: block.count}, Variables: atStep(block.variables, step)})
	}
	own := namesOf(e.variables)
	inherited := slices.DeleteFunc(slices.Concat(blocks.Join(all)), func(v blocks.Variable) bool { return slices.Contains(own, v.Name) })
	return blocks.Block{
		List: blocks.InMemory(set.cells), Variables: append(blocks.Pick(b.Variables, set.places), blocks.Pick(inherited, set.elements)...),
	}, nil
}

func (f *file) keepNodeSets(m *blocks.Mesh, sets []*entity, step int) error {
	var nodes []int32
	var own []blocks.Block
	for _, set := range sets {
		numbers, err := f.integers(fmt.Sprint("node_ns", set.number), set.count)
		if err != nil {
			return err
		}
		for _, number := range numbers {
			if number < 1 || number > int64(min(f.nodes, dataset.MaxPiece)) {
				return fmt.Errorf("the file is corrupt: %s names node %d, but there are %d", set.name, number, f.nodes)
			}
			nodes = append(nodes, int32(number-1))
		}
		own = append(own, blocks.Block{List: topology.List{Count: set.count}, Variables: atStep(set.variables, step)})
	}
	m.KeepNodes(nodes)
	m.Variables = append(slices.Concat(blocks.Join(own)), m.Variables...)
	return nil
}

func isDisplacement(a dataset.Array) bool {
	name := strings.ToLower(a.Name)
	return a.Association == dataset.OnPoints && strings.HasPrefix(name, "disp") && !strings.HasPrefix(name, "dispers")
}

// displace moves the nodes by a multiple of their displacements. Those then show in the shape, so other results get the colours.
func displace(d *dataset.Data, factor float64) error {
	content, err := d.Pieces[0].Load()
	at := slices.IndexFunc(d.Arrays, func(a dataset.Array) bool { return isDisplacement(a) && a.Components == 3 })
	if err != nil || at < 0 {
		return err
	}
	if factor != 0 {
		content.Rest, content.Points = content.Points, columns.Sum(1, content.Points, columns.Scale(content.Columns[at], factor))
	}
	first := slices.IndexFunc(d.Arrays, func(a dataset.Array) bool { return !isDisplacement(a) })
	if first > 0 && d.Arrays[first].Name != dataset.BlockArray {
		d.Arrays, content.Columns = toFront(d.Arrays, first), toFront(content.Columns, first)
	}
	return nil
}

func toFront[T any](all []T, at int) []T { return slices.Concat(all[at:at+1], all[:at], all[at+1:]) }
