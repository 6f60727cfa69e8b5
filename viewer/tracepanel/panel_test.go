package tracepanel

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/synth"
	"github.com/oriel-hpc/oriel/viewer"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serve(t testing.TB, path string) string {
	panel, err := New(path, true)
	check(t, err)
	server, err := viewer.Listen("")
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Serve(ctx, filepath.Base(path), panel) }()
	t.Cleanup(func() {
		cancel()
		check(t, <-done)
	})
	return server.URL()
}

const helpers = `
	window.$ = (selector) => document.querySelector(selector);
	window.set = (selector, value, kind = "change") => { $(selector).value = value; $(selector).dispatchEvent(new Event(kind)); return true };
	window.now = () => Number($(".trace-picture").dataset.now);
	window.pixels = (selector, test, top = 0, bottom = 1) => {
		const canvas = new OffscreenCanvas($(selector).width, $(selector).height);
		for (const tile of document.querySelectorAll(selector)) {
			const area = tile.dataset.area ? [tile.offsetLeft, tile.offsetTop, tile.offsetWidth, tile.offsetHeight] : [0, 0];
			canvas.getContext("2d").drawImage(tile, ...area);
		}
		const { data } = canvas.getContext("2d").getImageData(0, top * canvas.height, canvas.width, (bottom - top) * canvas.height);
		let count = 0;
		for (let i = 0; i < data.length; i += 4) count += test(data[i], data[i + 1], data[i + 2]);
		return count;
	};
	window.side = () => Number($(".trace-traffic canvas").dataset.side);
	window.green = (...rows) => pixels(".trace-stage canvas", (r, g, b) => g > r + 40 && g > b + 30, ...rows);
	window.orange = (...rows) => pixels(".trace-stage canvas", (r, g, b) => r > g + 20 && g > b + 20, ...(rows.length ? rows : [0.06, 1]));
	true`

// hidePanes leaves the particles all the room.
func hidePanes(page *browsertest.Page) {
	page.Click("button[name=timeline]")
	page.Click("button[name=tables]")
}

func TestInABrowser(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run.trace")
	check(t, synth.Write(t.Context(), dir, synth.Spec{Patterns: []string{"balanced", "serial"}, Ranks: 64, Events: 12_000, Late: []int{40}}))
	page := browsertest.Open(t, serve(t, dir))
	do := func(script string) { browsertest.Eval[bool](page, script) }
	do(helpers)
	hidePanes(page)

	page.Await(`now() > 0`)
	page.Click(".trace-play")
	page.Await(`$(".trace-play").dataset.playing === "false" && $(".trace-phases").textContent === "irregularserial"`)
	do(`set(".trace-controls input", 9000, "input")`)
	page.Await(`now() > 0.15e9 && $(".trace-finding").textContent.startsWith("serial") && green() > 500 && orange() > 100`)
	page.Await(`$(".trace-traffic").textContent.startsWith("all → all: 32 MiB in 4,096 messages") && pixels(".trace-traffic canvas", (r, g, b) => r > b + 100) > 64`)

	page.Mouse("mouseMoved", page.At(".trace-traffic canvas", 0.4, 0.4))
	page.Await(`/^\d+ → \d+: /.test($(".trace-traffic").textContent)`)
	page.Mouse("mouseMoved", page.At(".trace-traffic canvas", 0.95, 0.4))
	page.Await(`/^\d+ → all: 512 KiB in 64 messages/.test($(".trace-traffic").textContent)`)
	page.Mouse("mouseMoved", page.At(".trace-stage", 0.5, 0.87))
	page.Await(`/^rank \d+history: .*latest: MPI_/.test($(".trace-details").textContent) && !$(".trace-details").hidden`)
	page.Screenshot("trace")

	page.Click(`input[value="MPI_Allreduce"]`)
	page.Await(`green() === 0`)
	page.Click(`input[value="MPI_Allreduce"]`)
	do(`set("[name=shortest]", 10000)`)
	page.Await(`green() > 500 && orange() === 0 && $(".trace-traffic").textContent.startsWith("No point-to-point")`)
	do(`set("[name=longest]", 1000)`)
	page.Await(`$(".trace-message").textContent.includes("no call is both")`)
	do(`set("[name=longest]", 0) && set("[name=shortest]", 0) && set("[name=comm]", 0) && set("[name=split]", 100000)`)
	page.Await(`$(".trace-message").hidden && green(0, 0.5) > 500 && green(0.52, 1) === 0 && orange(0.5, 1) > 100`)

	page.Drag(page.At(".trace-stage", 0.5, 0.5), page.At(".trace-stage", 0.75, 0.5))
	page.Await(`side() < 22 && $("[aria-label='Ranks from']").value > 25`)
	page.Click(".trace-late button")
	page.Await(`$("[aria-label='Ranks from']").value === "32" && $("[aria-label='Ranks to']").value === "48"`)
	page.Drag(page.At(".trace-phases", 0.1, 0.5), page.At(".trace-phases", 0.3, 0.5))
	page.Await(`now() < 0.1e9 && $("[aria-label='Seconds from']").value > 0.01`)
	page.Screenshot("trace-zoomed")
	page.Click(".trace-reset")
	do(`set(".trace-speed", 16)`)
	page.Click(".trace-play")
	page.Await(`$(".trace-play").dataset.playing === "false" && $(".trace-controls input").value === "10000" && side() === 64`)

	t.Run("live", func(t *testing.T) { testLive(t, page) })
}

func testLive(t *testing.T, first *browsertest.Page) {
	const name = `<img src=x onerror="document.title='run'">`
	dir := filepath.Join(t.TempDir(), "later.trace")
	page := first.NewTab(t, serve(t, dir))
	browsertest.Eval[bool](page, helpers)
	page.Await(`$(".trace-message").textContent.startsWith("Waiting")`)

	check(t, trace.PrepareFolder(dir))
	w := trace.NewNodeWriter(dir, &trace.Names{Functions: []string{"MPI_Allreduce", name}}, trace.NodeInfo{Count: 1, Ranks: 1})
	for step := range int64(2) {
		w.Add(0, trace.Call{Start: step * 1e8, End: step*1e8 + 5e7, Function: int32(step), Comm: trace.None}, nil)
		check(t, w.Flush())
		page.Await(fmt.Sprintf(`now() === %d && green() > 0 && $(".trace-live").ariaPressed === "true"`, step*1e8+5e7))
	}
	check(t, w.Close())
	page.Await(fmt.Sprintf(`$(".trace-live").hidden && $(".trace-legend").textContent.includes(%q) && !$(".trace-legend img")`, name))

	page.Click(`input[value="MPI_Allreduce"]`)
	check(t, synth.Write(t.Context(), dir, synth.Spec{Patterns: []string{"serial"}, Ranks: 8, Events: 2000}))
	page.Await(`$("[aria-label='Ranks to']").value === "7" && $(".trace-phases").textContent === "serial" && orange() > 0 &&
		side() === 8 && !$(".trace-legend").textContent.includes("onerror") && !$(".trace-legend :not(:checked)[value]")`)
	page.Screenshot("trace-recorded-over")
}
