package viewer_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// atoms is a LAMMPS dump of one step. Each atom has a type of its own, and a charge of up to top.
func atoms(step, count, top int) string {
	text := fmt.Sprintf("ITEM: TIMESTEP\n%d\nITEM: NUMBER OF ATOMS\n%d\nITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n0 9\nITEM: ATOMS id type x y z q\n", step, count)
	for i := range count {
		text += fmt.Sprintln(i+1, i+1, i, i%2, i%3, float64(top*i)/float64(count-1))
	}
	return text
}

func TestChoicesSuitEveryStepOfASeries(t *testing.T) {
	t.Parallel()
	dir, link := view(t, map[string]string{
		"0.lammpstrj": atoms(0, 2, 1), "1.lammpstrj": atoms(1, 4, 100), "2.lammpstrj": atoms(2, 3, 10),
		"job.toml": "data.path = '*.lammpstrj'\n[[layer]]\nfield = 'x'\n",
	})
	page := browsertest.Open(t, link)
	choose(page, "[aria-label=Field]", "q")
	holds(page, highEnd, "100")

	tick(page, "Follow")
	holds(page, highEnd, "1")
	if layer := savedLayers(t, page)[0]; !layer.Follow || layer.Range != nil {
		t.Errorf("with Follow, the job has follow = %v and the range %v", layer.Follow, layer.Range)
	}
	tick(page, "Follow")
	awaitRest(page)

	choose(page, "[aria-label=Field]", "type")
	says(page, ".layers", "type")
	page.Click(".map")
	page.Click(".maps [value=categories]")
	says(page, ".map", "categories")
	page.Click(".properties summary")
	tick(page, "Outside a box")
	tick(page, "Outside a range of values")
	layer := savedLayers(t, page)[0]
	if !slices.Equal(layer.Categories, []int{1, 2, 3, 4}) || !math.IsInf(layer.Clip[1][0], 1) || !math.IsInf(layer.Threshold[1], 1) {
		t.Errorf("at a step with two of four types, the categories are %v, the box is %v and the threshold %v", layer.Categories, layer.Clip, layer.Threshold)
	}

	// A file that is written again has a type that no survey has seen.
	check(t, os.WriteFile(filepath.Join(dir, "0.lammpstrj"), []byte(atoms(0, 6, 1)), 0o600))
	says(page, ".properties", "Its values run from 1 to 6")
	says(page, "footer", "6 particles")
	testenv.Await(t, "the new types to get colours", func() bool { return len(savedLayers(t, page)[0].Categories) == 6 })
	awaitRest(page)
	page.Screenshot("categories")
}

func TestSavingDuringPlaybackIsOfOneStep(t *testing.T) {
	t.Parallel()
	page := browsertest.Open(t, serve(t, oriel(t, writeSeries(t), "view", "--json", "step*.vtk")))
	page.Click("[name=play]")
	page.Await(onCanvas + `.step === "1"`)
	page.Click("[name=save]")
	says(page, "dialog pre", "[camera]")
	page.Await(`document.querySelector("[name=play]").title.startsWith("Play")`)
	awaitRest(page)
	step := browsertest.Eval[string](page, onCanvas+".step")
	says(page, "dialog pre", "last = "+step)
	allowDownloads(t, page)
	page.Click("[name=picture]")
	says(page, ".outcome", "step-"+step+".png")
}
