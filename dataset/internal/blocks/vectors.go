package blocks

import (
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
)

// vectorOf returns the name of the vector whose x is the variable of that name, as in VelocityX or vel_x, and the names
// that its y and z would have.
func vectorOf(name string, has func(string) bool) (vector string, others [2]string, ok bool) {
	for _, axes := range []string{"XYZ", "xyz"} {
		stem, isFirst := strings.CutSuffix(name, axes[:1])
		if !isFirst || !has(stem+axes[1:2]) {
			continue
		}
		// The rows of a tensor, such as stress_xx and stress_xy, are no vectors.
		if len(stem) > 0 && strings.Contains(axes, stem[len(stem)-1:]) && has(stem[:len(stem)-1]+axes[:1]+axes[:1]) {
			break
		}
		vector = strings.TrimRight(stem, "_-. ")
		return vector, [2]string{stem + axes[1:2], stem + axes[2:]}, vector != "" && !has(vector)
	}
	return "", others, false
}

// withVectors adds a vector before the first of its components, which stay as they are.
func withVectors(variables []Variable, count int) (all []Variable) {
	byName := map[string]dataset.Column{}
	for _, v := range variables {
		byName[v.Name] = v.Column
	}
	for _, v := range variables {
		if name, others, ok := vectorOf(v.Name, func(name string) bool { return byName[name].Open != nil }); ok {
			all = append(all, Variable{name, v.Units, nil, columns.Vector(count, v.Column, byName[others[0]], byName[others[1]])})
		}
		all = append(all, v)
	}
	return all
}

// WithVectors returns the names of the arrays that variables of some names give.
func WithVectors(names []string) (all []string) {
	for _, name := range names {
		if vector, _, ok := vectorOf(name, func(name string) bool { return slices.Contains(names, name) }); ok {
			all = append(all, vector)
		}
		all = append(all, name)
	}
	return all
}
