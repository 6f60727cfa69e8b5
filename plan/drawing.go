package plan

import (
	"fmt"
	"strings"
)

// Drawing is the part of a model that can lead to the goals, with a plan marked in it.
type Drawing struct {
	title string
	nodes []node
	edges []edge
}

type role int

const (
	unused role = iota
	planned
	given
	unavailable // a variable that cannot be had, or a barred operation
)

// looks has each role's fill, outline and text colour, and its name in the key.
var looks = map[role]struct{ fill, line, text, name string }{
	planned:     {"#dbeafe", "#1d4ed8", "#0f172a", "in the plan"},
	given:       {"#dcfce7", "#15803d", "#0f172a", "given"},
	unused:      {"#ffffff", "#94a3b8", "#64748b", "not used"},
	unavailable: {"#fee2e2", "#b91c1c", "#7f1d1d", "cannot be had"},
}

type node struct {
	lines       []string
	tooltip     string
	isOperation bool
	isGoal      bool
	role        role
}

type edge struct {
	from, to int
	planned  bool
}

// Draw describes a problem's graph. The plan is nil if there is none.
func Draw(problem Problem, p *Plan) *Drawing {
	d := &Drawing{title: "No plan for " + someOf(problem.Goals)}
	var chosen map[*Operation]bool
	made := map[string]bool{}
	if p != nil {
		d.title = fmt.Sprintf("Plan for %s: time %s, memory %s", someOf(problem.Goals), Number(p.Time), Number(p.Memory))
		chosen = setOf(p.Operations)
		for name := range makersOf(p.Operations) {
			made[name] = true
		}
	}
	had, goals, index := problem.obtainable(), setOf(problem.Goals), map[string]int{}
	variable := func(name string) int {
		if _, drawn := index[name]; !drawn {
			index[name] = len(d.nodes)
			d.nodes = append(d.nodes, node{
				lines: []string{abridge(name)}, tooltip: name, isGoal: goals[name],
				role: roleOf(problem.Given[name], made[name], !had[name]),
			})
		}
		return index[name]
	}
	for _, op := range problem.Model.Toward(problem.Goals) {
		at := len(d.nodes)
		d.nodes = append(d.nodes, operationNode(op, chosen[op], problem.Barred[op]))
		for _, name := range op.Inputs {
			d.edges = append(d.edges, edge{variable(name), at, chosen[op]})
		}
		for _, name := range op.Outputs {
			d.edges = append(d.edges, edge{at, variable(name), chosen[op]})
		}
	}
	for _, name := range problem.Goals {
		variable(name)
	}
	return d
}

// abridge fits text to a node. It keeps both ends, since alternatives often differ only in the last words.
func abridge(text string) string {
	const head, tail = 13, 18
	if runes := []rune(text); len(runes) > head+1+tail {
		return string(runes[:head]) + "…" + string(runes[len(runes)-tail:])
	}
	return text
}

func operationNode(op *Operation, chosen bool, barred string) node {
	weights := "time " + Number(op.Time) + ", memory " + Number(op.Memory)
	if op.Exec != Local {
		weights += ", " + string(op.Exec)
	}
	return node{
		lines:       []string{abridge(strings.Join(strings.Fields(op.Command), " ")), weights},
		tooltip:     strings.TrimSpace(fmt.Sprintf("%s: %s\n%s", op.At, shorten(op.Command, 1000), barred)),
		isOperation: true,
		role:        roleOf(false, chosen, barred != ""),
	}
}

func roleOf(isGiven, isPlanned, isUnavailable bool) role {
	switch {
	case isGiven:
		return given
	case isPlanned:
		return planned
	case isUnavailable:
		return unavailable
	}
	return unused
}

func edgeLook(e edge) (color string, width float64) {
	if e.planned {
		return looks[planned].line, 2
	}
	return looks[unused].line, 1
}

// Graphviz reads entities in labels, so & is escaped too.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;")

// DOT writes the drawing for Graphviz.
func (d *Drawing) DOT() []byte {
	out := fmt.Appendf(nil, "digraph plan {\n  label=\"%s\"; labelloc=t; fontname=sans;\n  node [fontname=monospace, fontsize=11];\n", dotEscapes.Replace(d.title))
	for i, n := range d.nodes {
		look, style, width, outlines := looks[n.role], "rounded,filled", 1, 1
		if n.isOperation {
			style = "filled"
		}
		if n.role == planned {
			width = 2
		}
		if n.isGoal {
			outlines = 2
		}
		out = fmt.Appendf(out, "  n%d [label=\"%s\", tooltip=\"%s\", shape=box, style=%q, fillcolor=%q, color=%q, fontcolor=%q, penwidth=%d, peripheries=%d];\n",
			i, dotEscapes.Replace(strings.Join(n.lines, "\n")), dotEscapes.Replace(n.tooltip), style, look.fill, look.line, look.text, width, outlines)
	}
	for _, e := range d.edges {
		color, width := edgeLook(e)
		out = fmt.Appendf(out, "  n%d -> n%d [color=%q, penwidth=%g];\n", e.from, e.to, color, width)
	}
	return append(out, "}\n"...)
}
