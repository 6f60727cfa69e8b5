package combine

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Named is [Parts] for those of a file's chosen items, given the index of each part's item. A mesh or particles also
// get the array [dataset.BlockArray], if there are several items or it is asked for.
func Named(parts []*dataset.Data, itemOf []int, items []dataset.Item, choice dataset.Choice) (*dataset.Data, error) {
	joined, err := Parts(parts)
	if err != nil {
		return nil, err
	}
	d := *joined
	if d.Contents = items; d.HasGrid() || d.ArrayOf(dataset.BlockArray) >= 0 || len(dataset.Chosen(items)) < 2 && !slices.Contains(choice.Fields, dataset.BlockArray) {
		return &d, nil
	}
	var numbers []int // of each piece's item
	for i, p := range parts {
		if !isEmpty(p) {
			numbers = append(numbers, slices.Repeat([]int{itemOf[i] + 1}, len(p.Pieces))...)
		}
	}
	if len(numbers) != len(d.Pieces) { // all are empty
		return &d, nil
	}
	array := dataset.Array{Name: dataset.BlockArray, Association: dataset.OnCells, Type: dataset.Float32, Components: 1, Labels: dataset.ShortNames(items)}
	if d.Kind == dataset.KindParticles {
		array.Association = dataset.OnPoints
	}
	d.Arrays, d.Pieces = append(slices.Clip(d.Arrays), array), slices.Clone(d.Pieces)
	for i, piece := range d.Pieces {
		d.Pieces[i].Load = func() (*dataset.Content, error) {
			content, err := piece.Load()
			if err != nil {
				return nil, err
			}
			more := *content
			more.Columns = append(slices.Clip(content.Columns), constant(float64(numbers[i]), 1))
			return &more, nil
		}
	}
	return &d, nil
}
