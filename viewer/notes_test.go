package viewer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

func TestNotesOnTheLookShowOnThePage(t *testing.T) {
	var atoms strings.Builder
	fmt.Fprintf(&atoms, "28\n\nC 5000 0 0\n")
	for i := range 27 {
		fmt.Fprintln(&atoms, "C", i%3, i/3%3, i/9)
	}
	_, link := view(t, map[string]string{"a.xyz": atoms.String(), "job.toml": "data.path = 'a.xyz'\nimage.title = '熱'\n"})
	page := browsertest.Open(t, link)
	says(page, ".notes", "The camera leaves out a few particles")
	says(page, ".notes", `The built-in fonts lack "熱"`)
	counts(page, ".notes p", 2)
	page.Screenshot("notes")

	// The note on the camera is about the one that was chosen. That on the title still holds.
	turn(page, 40)
	page.Mouse("mouseReleased", page.At(canvas, 0.5, 0.5))
	counts(page, ".notes p", 1)
	says(page, ".notes", "fonts lack")
}

// turn begins a drag from the middle of the canvas, and returns where it has come to.
func turn(page *browsertest.Page, pixels float64) browsertest.Point {
	at := page.At(canvas, 0.5, 0.5)
	page.Mouse("mousePressed", at)
	for range 4 {
		at.X += pixels / 4
		page.Mouse("mouseMoved", at)
	}
	return at
}
