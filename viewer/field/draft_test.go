package field

import (
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/render"
)

func TestDraftsSettleAtTheSizeThatThereIsTimeFor(t *testing.T) {
	scene := render.Scene{Width: 2000, Height: 1000, AntiAlias: 2}
	for _, perPixel := range []time.Duration{1, 20, 100, 10000} {
		var d draftSize
		var widths []int
		var pixels float64
		for range 60 {
			draft := d.coarsen(scene, nil)
			widths, pixels = append(widths, draft.Width), float64(draft.Width*draft.Height)
			d.observe(perPixel*time.Duration(pixels), scene)
		}
		want := max(min(float64(draftTime/perPixel), 2e6), leastDraft)
		if pixels < want/1.35 || pixels > want*1.35 || widths[30] != widths[58] || widths[58] != widths[59] {
			t.Errorf("at %v a pixel there is time for %.0f, but the widths were %v", perPixel, want, widths)
		}
	}
}
