package combine

import (
	"fmt"

	"github.com/oriel-hpc/oriel/dataset"
)

// Item describes an opened part, as one of the things that its file offers.
func Item(part *dataset.Data, name, group string) dataset.Item {
	item := dataset.Item{Name: name, Group: group, Kind: part.Kind}
	switch size, dims := part.Total(), part.Grid.Dims; part.Kind {
	case dataset.KindVolume:
		item.About = fmt.Sprintf("grid of %d x %d x %d", dims[0], dims[1], dims[2])
	case dataset.KindParticles:
		item.About = fmt.Sprintf("%d particles", size.Points)
	default:
		item.About = fmt.Sprintf("mesh of %d cells", size.Cells)
	}
	for _, a := range part.Arrays {
		item.Arrays = append(item.Arrays, a.Name)
	}
	return item
}

// Choose joins the parts whose items are chosen.
func Choose(parts []*dataset.Data, items []dataset.Item, choice dataset.Choice) (*dataset.Data, error) {
	items, err := choice.Resolve(items)
	if err != nil {
		return nil, err
	}
	var chosen []*dataset.Data
	for _, i := range dataset.Chosen(items) {
		chosen = append(chosen, parts[i])
	}
	return Named(chosen, dataset.Chosen(items), items, choice)
}
