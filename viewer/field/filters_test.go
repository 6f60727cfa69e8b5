package field

import (
	"testing"

	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

func TestAFlowAtRestGetsANote(t *testing.T) {
	s := serve(t)
	view := s.view
	view.Layers = []auto.Layer{{Source: "flow"}}
	for _, name := range []string{"streamlines", "glyphs"} {
		for vector, want := range map[string]int{"vector(0 * value, 0, 0)": 1, "vector(value, 0, 0)": 0} {
			view.Filters = map[string]scene.FilterSettings{"flow": {Filter: name, Field: vector}}
			check(t, s.shoot(t.Context(), view, func(shot session.Shot) error {
				if notes := notesOn(t.Context(), shot); len(notes) != want {
					t.Errorf("%s of %s got the notes %q", name, vector, notes)
				}
				return nil
			}))
		}
	}
}
