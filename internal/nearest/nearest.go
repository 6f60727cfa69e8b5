// Package nearest guesses which name a misspelt one was meant to be.
package nearest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the work spent on a word that is no name at all.
const longest = 100

// synonyms turn the words of ParaView, VTK and Matplotlib into ours, where spelling would point elsewhere.
var synonyms = map[string]string{
	"position": "eye", "focal_point": "look_at", "target": "look_at", "view_up": "up", "view_angle": "fov",
	"contour": "isosurface", "spheres": "particles", "points": "particles", "mesh": "surface",
	"file": "path", "filename": "path", "output": "image", "resolution": "size", "width": "size", "height": "size",
	"array": "field", "variable": "field", "scalars": "field", "type": "kind", "shape": "dims", "dtype": "type",
	"cmap": "colormap", "clim": "range", "jet": "turbo", "rainbow": "turbo",
}

// Name returns the first of the names that is closest to word, ignoring case; "" if there are none.
func Name(word string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	word = strings.ToLower(word[:min(len(word), longest)])
	if ours, known := synonyms[word]; known && slices.Contains(names, ours) {
		return ours
	}
	return slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(word, a), distance(word, b)) })
}

// distance is the share of letters that must change. It is halved for an abbreviation,
// a longer form, or the same letters in another order.
func distance(word, name string) float64 {
	name = strings.ToLower(name)
	share := float64(levenshtein.ComputeDistance(word, name)) / float64(len(word)+len(name)+1)
	if min(len(word), len(name)) >= 3 && (strings.Contains(word, name) || strings.Contains(name, word) || slices.Equal(letters(word), letters(name))) {
		return share / 2
	}
	return share
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
