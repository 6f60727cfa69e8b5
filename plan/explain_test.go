package plan

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
	"time"
)

func problemFor(t *testing.T, text, goal string) Problem {
	t.Helper()
	m, err := load(t, Options{}, text)
	if err != nil {
		t.Fatal(err)
	}
	return Problem{Model: m, Goals: []string{goal}, Criterion: ByTime}
}

func TestNoPlanNamesTheCauses(t *testing.T) {
	problem := problemFor(t, "mesh, had; r; x\nb; r; x\nr; b; x\n; r; x\n; had; x\nmsh; mesh; x", "r")
	problem.Barred = map[*Operation]string{problem.Model.Operations[3]: "it failed"}
	const want = `there is no way to get r:
  r, by m.cm:1: it needs mesh
    mesh, by m.cm:6: it needs msh
      msh does not exist, and no operation makes it (did you mean "mesh"?)
  r, by m.cm:2: it needs b
    b, by m.cm:3: it needs r
      r would be needed to make itself (a cycle)
  r, by m.cm:4: it failed`
	if _, err := Synthesize(t.Context(), problem); err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestAlternativesArePriced(t *testing.T) {
	problem := problemFor(t, "; r; a # time=5\ni; r; b # memory=9\n; i; c # time=7\nnone; r; d\n; r; e # time=6", "r")
	for criterion, want := range map[Criterion][]string{
		ByTime:   {"the best plan that way takes time 8", "it needs none, which cannot be had", "the best plan that way takes time 6"},
		ByMemory: {"the best plan that way needs memory 9", "it needs none, which cannot be had", "the best plan that way takes time 6"},
	} {
		problem.Criterion = criterion
		p, err := Synthesize(t.Context(), problem)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, other := range p.Alternatives(t.Context(), time.Minute)[p.Operations[0]] {
			got = append(got, other.Reason)
		}
		if !slices.Equal(got, want) {
			t.Errorf("by %s: got %q", criterion, got)
		}
	}
}

func TestDrawingsMarkThePlanAndKeepTextAsText(t *testing.T) {
	problem := problemFor(t, `; <a>; echo "</text>&amp;\"`+"\n<a>; r; cheap\n; r; dear # time=9\nr; <a>; back\n; off; x", "r")
	p, err := Synthesize(t.Context(), problem)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := Draw(problem, p).SVG()
	if err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Nodes []struct {
			Text []string `xml:"text"`
			Box  struct {
				Fill string `xml:"fill,attr"`
			} `xml:"rect"`
		} `xml:"g>g"`
	}
	if err := xml.Unmarshal(picture, &svg); err != nil {
		t.Fatal(err)
	}
	var marked []string
	for _, n := range svg.Nodes {
		if n.Box.Fill == looks[planned].fill {
			marked = append(marked, n.Text[0])
		}
	}
	if want := []string{`echo "</text>&amp;\"`, "<a>", "cheap", "r"}; len(svg.Nodes) != 6 || !slices.Equal(marked, want) {
		t.Errorf("%d nodes, of which these are marked: %q", len(svg.Nodes), marked)
	}
	if dot := string(Draw(problem, p).DOT()); !strings.Contains(dot, `label="echo \"</text>&amp;amp;\\\"\ntime 1`) || strings.Count(dot, looks[planned].fill) != 4 {
		t.Error(dot)
	}
}

func TestAnyModelIsDrawnWithoutOverlaps(t *testing.T) {
	for seed := range uint64(200) {
		problem := randomProblem(seed)
		p, _ := Synthesize(t.Context(), problem) // a model without a plan is drawn too
		d := Draw(problem, p)
		l := newLayout(slices.Repeat([]float64{50}, len(d.nodes)), d.edges)
		for i, a := range l.nodes {
			for _, b := range l.nodes[:i] {
				if a.row == b.row && max(a.x-b.x, b.x-a.x) < 50 {
					t.Fatalf("seed %d: nodes at %v and %v", seed, a.x, b.x)
				}
			}
		}
		for i, route := range l.routes {
			if len(route) < 2 || route[0].row == route[1].row {
				t.Fatalf("seed %d: edge %d stays in its row", seed, i)
			}
		}
	}
}
