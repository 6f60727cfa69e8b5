package tracepanel

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/oriel-hpc/oriel/trace/synth"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

const tableHelpers = `
	window.column = (title) => {
		const at = [...document.querySelectorAll(".trace-table th")].findIndex((heading) => heading.textContent === title);
		return [...$(".trace-table tbody").rows].map((row) => row.cells[at].textContent);
	};
	window.press = (selector, text) => { [...document.querySelectorAll(selector)].find((button) => button.textContent.includes(text)).click(); return true };
	window.late = () => pixels(".trace-stage canvas", (r, g, b) => r === 255 && g === 190 && b === 70, 0.06, 0.2);
	true`

func TestTablesAndTheTimeline(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run.trace")
	check(t, synth.Write(t.Context(), dir, synth.Spec{Patterns: []string{"balanced"}, Ranks: 200, Events: 12_000, Late: []int{140}}))
	page := openPage(t, dir)
	do := func(script string) { browsertest.Eval[bool](page, script) }
	do(tableHelpers)

	page.Await(`column("kind")[0] === "collective" && column("caused by")[0].startsWith("140 (") && /\.c:\d+$/.test(column("site")[0])`)
	page.Await(`$(".trace-timeline").hidden && late() > 5`)
	do(`set(".trace-controls input", 9000, "input")`)
	page.Await(`green() > 100 && orange(0.15, 1) > 100`)

	// The row's calls are all that is left, and its ranks get a timeline.
	page.Click(".trace-table tbody tr")
	const chosen = `green() > 100 && orange(0.2, 1) === 0 && $("tr[aria-selected=true]") === $(".trace-table tbody tr") && !$(".trace-timeline").hidden`
	page.Await(chosen + ` && $(".trace-timeline").dataset.to > 0`)
	page.Click(".trace-closer")
	page.Await(`$(".trace-timeline").dataset.to - $(".trace-timeline").dataset.from < 12e6`)
	page.Mouse("mouseMoved", page.At(".trace-timeline", 0.52, 0.2))
	page.Await(`/MPI_Allreduce on rank.*called from .*\.c:\d+.*waits [\d.]+ ms for rank 14[01] \(collective\)/.test($(".trace-timeline .trace-details").textContent)`)
	page.Screenshot("trace-wait-chosen")
	page.Do(chromedp.Reload())
	do(helpers)
	do(tableHelpers)
	page.Await(chosen)

	page.Await(`press(".trace-tabs button", "by rank") && column("rank").length === 200 && column("rank").at(-1) === "140"`)
	do(`press(".trace-tabs button", "Ranks") && press(".trace-table th button", "work")`)
	page.Await(`column("rank")[0] === "140"`)
	do(`press(".trace-table th button", "work")`)
	page.Await(`column("rank").at(-1) === "140"`)
	do(`press(".trace-table th button", "caused")`)
	page.Click(".trace-table tbody tr")
	page.Await(`$("[aria-label='Ranks from']").value === "132" && orange(0.2, 1) > 0`)

	page.ClickAt(page.At(".trace-timeline", 0.5, 0.5), 2)
	page.Await(`$(".trace-timeline").dataset.from === "0"`)
	page.Drag(page.At(".trace-timeline", 0.3, 0.5), page.At(".trace-timeline", 0.4, 0.5))
	page.Await(`$(".trace-timeline").dataset.from > 0 && Math.abs($("[aria-label='Seconds from']").value * 1e9 - $(".trace-timeline").dataset.from) < 1e3`)
	page.Screenshot("trace-timeline")
	page.Click(".trace-release")
	page.Await(`!$("tr[aria-selected=true]") && $(".trace-release").hidden`)
}
