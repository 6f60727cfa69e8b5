//go:build cgo && linux

package viewer_test

import (
	"context"
	"path/filepath"
	"sync"
	"testing"
	"time"

	library "github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// simulateRamp publishes values from 0 up to its parameter, until the test ends.
func simulateRamp(t *testing.T, address string) {
	t.Setenv("ORIEL_ADDRESS", address)
	sim := library.Start("ramp", nil)
	check(t, sim.Declare("top", 1, 0, 100))
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { stepRamp(t.Context(), sim) })
}

func stepRamp(ctx context.Context, sim *library.Simulation) {
	defer sim.Stop()
	size, values := [3]int{8, 8, 1}, make([]float64, 64)
	for step := int64(1); ctx.Err() == nil; step++ {
		for i := range values {
			values[i] = sim.Parameter("top") * float64(i) / 63
		}
		sim.BeginStep(step, 0)
		_ = sim.PublishBlock("ramp", library.Grid{Points: size}, library.Block{Size: size}, library.Values("f", values))
		sim.EndStep()
		time.Sleep(10 * time.Millisecond)
	}
}

func TestALiveRangeWidensUntilItIsSet(t *testing.T) {
	dir := t.TempDir()
	simulateRamp(t, filepath.Join(dir, "ramp.oriel"))
	page := browsertest.Open(t, serve(t, oriel(t, dir, "view", "--json", "ramp.oriel")))
	const top = ".number[aria-label=top]"
	page.TypeOver(top, "50\r")
	holds(page, highEnd, "50")

	page.TypeOver(highEnd, "60\r")
	page.TypeOver(top, "100\r")
	// The saved job shows what the colour bar does: the range has held, and its end is marked.
	page.Await(`(document.querySelector("dialog pre")?.innerText.includes("extend") || (
		document.querySelector("dialog pre:not(:empty)")?.closest("dialog").close(),
		document.querySelector("dialog") || document.querySelector("[name=save]").click(),
		false))`)
	says(page, "dialog pre", "60.0]")
}
