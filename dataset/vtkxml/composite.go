package vtkxml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/combine"
)

func (d *document) composite() bool {
	return slices.Contains([]string{"vtkMultiBlockDataSet", "vtkPartitionedDataSet", "vtkPartitionedDataSetCollection"}, d.kind())
}

// leaf is a file of a composite. The partitions of one block share its name.
type leaf struct{ block, file string }

// leaves lists the files below an element, whose own block has the given name.
func leaves(tree *element, block string) (found []leaf) {
	partitioned := slices.Contains([]string{"Piece", "Partitions", "vtkPartitionedDataSet"}, tree.name)
	for i, e := range tree.children {
		name := block
		if !partitioned {
			if name = cmp.Or(e.word("name"), "Block"+cmp.Or(e.word("index"), strconv.Itoa(i))); block != "" {
				name = block + "/" + name
			}
		}
		if file := e.word("file"); file != "" {
			found = append(found, leaf{name, file})
		}
		found = append(found, leaves(e, name)...)
	}
	return found
}

// blocksOfComposite joins the chosen leaves of the tree, which are all of them by default.
func (d *document) blocksOfComposite() (*dataset.Data, error) {
	all := leaves(d.body(), "")
	files := make([]string, len(all))
	for i, l := range all {
		files[i] = l.file
	}
	parts, err := d.openParts(files, func(path string) (*document, error) {
		leaf, err := load(path)
		if err == nil && leaf.composite() {
			err = errors.New("a multiblock file within another is not supported; list its files there")
		}
		return leaf, err
	})
	if err != nil {
		return nil, err
	}
	if all[0].block == "" { // partitions of one data set
		return combine.Parts(parts)
	}
	items, itemOf := describeBlocks(all, parts)
	if items, err = d.choice.Resolve(items); err != nil {
		return nil, err
	}
	var chosen []*dataset.Data
	var blocks []int
	for i, l := range all {
		if items[itemOf[l.block]].Chosen {
			chosen, blocks = append(chosen, parts[i]), append(blocks, itemOf[l.block])
		}
	}
	return combine.Named(chosen, blocks, items, d.choice)
}

// describeBlocks returns an item for each name among the leaves, and the index of each.
func describeBlocks(all []leaf, parts []*dataset.Data) (items []dataset.Item, itemOf map[string]int) {
	itemOf = map[string]int{}
	var points []int
	for i, part := range parts {
		at, known := itemOf[all[i].block]
		if !known {
			at, itemOf[all[i].block] = len(items), len(items)
			items, points = append(items, dataset.Item{Name: all[i].block, Kind: part.Kind, Group: "blocks"}), append(points, 0)
		}
		item := &items[at]
		points[at] += part.Total().Points + part.Grid.Samples(dataset.OnPoints).Count()
		item.About = fmt.Sprintf("block of %d points", points[at])
		for _, a := range part.Arrays {
			if !slices.Contains(item.Arrays, a.Name) {
				item.Arrays = append(item.Arrays, a.Name)
			}
		}
	}
	return items, itemOf
}
