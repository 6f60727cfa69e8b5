package tracepanel

import (
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/oriel-hpc/oriel/trace/animate"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// benchTrace is the trace that bench/trace.sh has made.
func benchTrace(b *testing.B) string {
	path := os.Getenv("ORIEL_BENCH_TRACE")
	if path == "" {
		b.Skip("ORIEL_BENCH_TRACE names no trace")
	}
	return path
}

// BenchmarkServer draws and encodes a whole trace in 600 frames, which is 20 seconds at 30 a second.
func BenchmarkServer(b *testing.B) {
	const fps, frames = 30, 600
	source, err := openSource(benchTrace(b), false)
	check(b, err)
	_, err = source.digest(source.latest(), struct{}{}) // so that the frames have their marks
	check(b, err)
	step, sent := source.latest().Duration/frames, 0
	for b.Loop() {
		s := &session{source: source}
		for frame := range int64(frames) {
			sent += len(s.answer(request{View: animate.View{Width: 1920, Height: 1080}, Now: (frame + 1) * step, Fade: fps / 2 * step}))
		}
	}
	b.ReportMetric(float64(b.N*frames)/b.Elapsed().Seconds(), "fps")
	b.ReportMetric(float64(sent/(b.N*frames))/1024, "KiB/frame")
}

// BenchmarkBrowser counts the frames that Chromium, on the same cores, shows while it plays a whole trace. It also gives
// the seconds from opening the trace to the first frame and to the tables, which include starting Chromium.
func BenchmarkBrowser(b *testing.B) {
	began := time.Now()
	page := browsertest.Open(b, serve(b, benchTrace(b)))
	browsertest.Eval[bool](page, helpers)
	page.Await(`now() >= 0`)
	firstFrame := time.Since(began)
	browsertest.Eval[bool](page, `window.shown = 0, new MutationObserver(() => shown++).observe($(".trace-picture"), { attributeFilter: ["data-now"] }), true`)
	page.Await(`$(".trace-phase") && side() > 0`) // the report and the matrix are done
	tables, shownMeanwhile := time.Since(began), browsertest.Eval[float64](page, "shown")
	hidePanes(page)
	page.Click("button[name=sidebar]")
	page.Do(chromedp.EmulateViewport(1920, 1080+browsertest.Eval[int64](page, `innerHeight - $(".trace-stage").clientHeight`)))
	for b.Loop() {
		browsertest.Eval[bool](page, `set(".trace-controls input", 0, "input")`)
		page.Await(`now() === 0 && $(".trace-stage canvas").width === 1920 && $(".trace-picture").clientHeight === 1080`)
		b.ReportMetric(browsertest.Eval[float64](page, `new Promise((resolve) => {
			const began = performance.now(), seen = new Set();
			new MutationObserver(() => {
				seen.add(now());
				if ($(".trace-play").dataset.playing === "false") resolve(1000 * seen.size / (performance.now() - began));
			}).observe($(".trace-picture"), { attributeFilter: ["data-now"] });
			$(".trace-play").click();
		})`), "fps")
		page.Screenshot("trace-large")
	}
	b.ReportMetric(firstFrame.Seconds(), "s/first-frame")
	b.ReportMetric(tables.Seconds(), "s/tables")
	b.ReportMetric(shownMeanwhile/(tables-firstFrame).Seconds(), "frames/s-until-tables")
}
