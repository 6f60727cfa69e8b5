package viewer_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// stopwatch times every pointer event, also those whose own camera is never drawn: from the event's time stamp
// until the browser has painted the first picture of that camera or a later one.
const stopwatch = `(() => {
	const canvas = document.querySelector(".stage canvas");
	let waiting = [];
	window.times = {Latencies: [], Pictures: 0, Rest: 0};
	addEventListener("pointerrawupdate", (event) => event.buttons && waiting.push([Number(canvas.dataset.asked), event.timeStamp]));
	addEventListener("pointerup", (event) => (times.released = event.timeStamp));
	new MutationObserver(() => {
		const {shown, draft} = canvas.dataset;
		const answered = waiting.filter(([serial]) => serial <= Number(shown));
		waiting = waiting.slice(answered.length);
		requestAnimationFrame(() => setTimeout(() => {
			const now = performance.now();
			times.Latencies.push(...answered.map(([, at]) => now - at));
			if (!times.released) times.Pictures++;
			else if (draft === "false") times.Rest = now - times.released;
		}));
	}).observe(canvas, {attributeFilter: ["data-shown"]});
})()`

// BenchmarkDrag prints a row of the table of bench/viewer.sh, which puts the viewer's command in $ORIEL_VIEW, a word to a line.
func BenchmarkDrag(b *testing.B) {
	const lasts, rate, limit = 5 * time.Second, 60, 50.0
	words := strings.Split(os.Getenv("ORIEL_VIEW"), "\n")
	if words[0] == "" {
		b.Skip("run bench/viewer.sh")
	}
	page := browsertest.Open(b, serve(b, exec.Command(words[0], words[1:]...)))
	awaitRest(page)
	browsertest.Eval[any](page, stopwatch)

	middle := page.At(canvas, 0.5, 0.5)
	at, started := middle, time.Now()
	page.Mouse("mousePressed", at)
	for tick := time.Tick(time.Second / rate); time.Since(started) < lasts; <-tick {
		sin, cos := math.Sincos(2 * time.Since(started).Seconds())
		at = browsertest.Point{X: middle.X + 250*sin + 10, Y: middle.Y + 60*(1-cos)}
		page.Mouse("mouseMoved", at)
	}
	page.Screenshot("drag")
	page.Mouse("mouseReleased", at)
	page.Await("times.Rest")

	times := browsertest.Eval[struct {
		Latencies      []float64
		Pictures, Rest float64
	}](page, "times")
	slices.Sort(times.Latencies)
	median, tail := times.Latencies[len(times.Latencies)/2], times.Latencies[len(times.Latencies)*95/100]
	fmt.Printf("\n| %.1f | %.2f | %.1f | %.0f | %.0f |\n", median, median/limit, tail, times.Pictures/lasts.Seconds(), times.Rest)
}
