package plan

import "slices"

// Salvage lists what is still worth making of a plan, when the problem as it now stands has none: the goals
// that can be had, and for the others, the inputs on the plan's way to them that can.
func (p *Plan) Salvage(now Problem) (goals []string) {
	had, makers, seen := now.obtainable(), makersOf(p.Operations), map[string]bool{}
	for wanted := slices.Clone(now.Goals); len(wanted) > 0; wanted = wanted[1:] {
		name := wanted[0]
		if seen[name] {
			continue
		}
		if seen[name] = true; had[name] {
			goals = append(goals, name)
			continue
		}
		for _, op := range makers[name] {
			if _, barred := now.Barred[op]; !barred {
				wanted = append(wanted, op.Inputs...)
			}
		}
	}
	return goals
}
