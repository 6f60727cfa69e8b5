package field

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/scene"
)

// kindInfo is what the page knows of a kind of layer. It builds a layer's controls from this alone.
type kindInfo struct {
	// Keys are those that the kind takes beyond the keys of all kinds.
	Keys       []string `json:"keys"`
	ShowsField bool     `json:"shows_field"`
}

func kinds() map[scene.Kind]kindInfo {
	all := map[scene.Kind]kindInfo{}
	for _, kind := range scene.Kinds("") {
		all[kind] = kindInfo{append([]string{}, kind.Definition().Keys...), kind.ShowsField()}
	}
	return all
}

// layersFor lists the kinds of layer that can draw some data, with the usual one first.
func layersFor(header *dataset.Header) []scene.Kind {
	usual := new(scene.LayerSettings).KindFor(header)
	others := slices.DeleteFunc(scene.Kinds(header.Kind), func(kind scene.Kind) bool { return kind == usual })
	return slices.Insert(others, 0, usual)
}
