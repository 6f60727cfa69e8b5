package run_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/plan"
	"github.com/oriel-hpc/oriel/plan/run"
)

// way is an operation whose outputs spell out how they were made, such as "op3.1( v0.2 )".
type way struct {
	inputs, outputs []string
	time, version   int
}

// history is a random model that is edited between runs.
type history struct {
	*project
	ways    []way
	sources map[string]int
}

const historyVariables = 7

func newHistory(t *testing.T, r *rand.Rand) *history {
	h := &history{project: newProject(t, ""), sources: map[string]int{}}
	h.editSource("v0")
	h.editSource("v1")
	for i := range 2 * (historyVariables - 2) {
		v := 2 + i/2
		w := way{outputs: []string{fmt.Sprint("v", v)}, time: 1 + r.IntN(5)}
		for _, input := range r.Perm(v)[:1+r.IntN(2)] {
			w.inputs = append(w.inputs, fmt.Sprint("v", input))
		}
		if r.IntN(4) == 0 {
			w.outputs = append(w.outputs, fmt.Sprint("v", v+1))
		}
		h.ways = append(h.ways, w)
	}
	return h
}

func (h *history) editSource(name string) {
	h.sources[name]++
	h.write(name, fmt.Sprintf("%s.%d\n", name, h.sources[name]))
}

// make runs the model with one way failing half done, and returns how many operations it tried.
func (h *history) make(goal string, failing int) int {
	var text strings.Builder
	for i, w := range h.ways {
		fmt.Fprintf(&text, "%s; %s; made=\"op%d.%d( $(cat %s) )\"; for f in %s; do echo $made >> $f; done; test ! -e fail%d # time=%d\n",
			strings.Join(w.inputs, ","), strings.Join(w.outputs, ","), i, w.version, strings.Join(w.inputs, " "), strings.Join(w.outputs, " "), i, w.time)
	}
	h.write("m.cm", text.String())
	h.write(fmt.Sprint("fail", failing), "")
	defer os.Remove(h.path(fmt.Sprint("fail", failing)))
	model, err := plan.Load(h.path("m.cm"), plan.Options{})
	h.must(err)
	attempts, err := run.Run(h.Context(), plan.Problem{Model: model, Goals: []string{goal}, Criterion: plan.ByTime}, run.Options{Cores: 3})
	h.must(err)
	return len(attempts)
}

// check reads one derivation from words, and requires the present commands and sources all through it.
func (h *history) check(name string, words []string) (rest []string) {
	if version, isSource := h.sources[name]; isSource {
		if want := fmt.Sprintf("%s.%d", name, version); words[0] != want {
			h.Fatalf("made from %s, not %s", words[0], want)
		}
		return words[1:]
	}
	var index, version int
	if _, err := fmt.Sscanf(words[0], "op%d.%d(", &index, &version); err != nil || version != h.ways[index].version {
		h.Fatalf("%s was made by %s, which is outdated", name, words[0])
	}
	rest = words[1:]
	for _, input := range h.ways[index].inputs {
		rest = h.check(input, rest)
	}
	return rest[1:]
}

func TestAnyHistoryGivesAnUpToDateResult(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 4))
			h := newHistory(t, r)
			for range 8 {
				goal := fmt.Sprint("v", historyVariables-1-r.IntN(3))
				h.make(goal, r.IntN(len(h.ways)))
				if rest := h.check(goal, strings.Fields(h.read(goal))); len(rest) > 0 {
					t.Fatalf("%s was appended to: %s", goal, h.read(goal))
				}
				if again := h.make(goal, -1); again > 0 {
					t.Fatalf("a second run for %s repeated %d operations", goal, again)
				}
				switch r.IntN(3) {
				case 0:
					h.editSource(fmt.Sprint("v", r.IntN(2)))
				case 1:
					h.ways[r.IntN(len(h.ways))].version++
				}
				_ = os.Remove(h.path(fmt.Sprint("v", 2+r.IntN(historyVariables-2)))) // it may not have been made
			}
		})
	}
}
