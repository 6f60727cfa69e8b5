package insitu

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// findHoles notes the arrays that lack some samples. Those samples become NaN, so such an array gets a type that has it.
// Ghost flags that nobody published stay 0, which means that there is no ghost.
func (s *set) findHoles() {
	boxes := make([][]dataset.Box, len(s.header.Arrays))
	for _, b := range s.blocks {
		boxes[b.array] = append(boxes[b.array], b.at(b.start).Box)
	}
	s.holes = make([]bool, len(s.header.Arrays))
	for i, a := range s.header.Arrays {
		switch {
		case a.IsGhosts():
		case s.header.Kind == dataset.KindVolume:
			s.holes[i] = !covers(boxes[i], a.Association.Samples(dataset.Box{Max: s.header.Grid.Dims}))
		case s.header.Kind == dataset.KindAMR:
			s.holes[i] = s.levelsLack(i)
		default:
			s.holes[i] = slices.ContainsFunc(s.pieces, func(p *piece) bool { return p.fields[i] == nil && p.samples(a.Association) > 0 })
		}
		if s.holes[i] {
			s.header.Arrays[i].Type = floatFor(a.Type)
		}
	}
}

// floatFor returns the narrowest floating-point type that holds the values of all the given types.
func floatFor(given ...dataset.Type) dataset.Type {
	if slices.ContainsFunc(given, func(t dataset.Type) bool { return t != dataset.Float32 && t.Size() > 2 }) {
		return dataset.Float64
	}
	return dataset.Float32
}

// covers reports whether every sample of whole is in one of the boxes, which may overlap.
func covers(boxes []dataset.Box, whole dataset.Box) bool {
	var inside []dataset.Box
	var faces [3][]int
	for _, b := range boxes {
		if b = b.Intersect(whole); b == whole {
			return true
		} else if b.Count() == 0 {
			continue
		}
		inside = append(inside, b)
		for axis := range 3 {
			for _, face := range [2]int{b.Min[axis], b.Max[axis]} {
				if face != whole.Min[axis] && face != whole.Max[axis] {
					faces[axis] = append(faces[axis], face)
				}
			}
		}
	}
	if len(inside) == 0 {
		return false
	}
	// Cutting at the median of the boxes' faces leaves about half of them on each side.
	axis := 0
	for other := range faces {
		if len(faces[other]) > len(faces[axis]) {
			axis = other
		}
	}
	slices.Sort(faces[axis])
	low, high, cut := whole, whole, faces[axis][len(faces[axis])/2]
	low.Max[axis], high.Min[axis] = cut, cut
	return covers(inside, low) && covers(inside, high)
}
