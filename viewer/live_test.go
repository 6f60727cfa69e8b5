package viewer_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

const (
	clockStep = `Number(document.querySelector(".clock dd").textContent.replaceAll(",", ""))`
	meanV     = `Number([...document.querySelectorAll("figcaption")].find(c => c.firstChild.textContent === "mean v").lastChild.textContent)`
)

func TestSteeringTheExampleSimulation(t *testing.T) {
	t.Parallel()
	dir, example := t.TempDir(), testenv.Root("examples", "insitu", "grayscott")
	check(t, os.WriteFile(filepath.Join(dir, "grayscott.toml"), must(os.ReadFile(example+".toml")), 0o600))
	library := testenv.Root("insitu", "oriel")
	testenv.Output(t, testenv.Command(t, testenv.OpenMPI.Tool(t, "mpicc"), append(must(filepath.Glob(library+"/*.c")),
		example+".c", "-I"+library, "-pthread", "-o", filepath.Join(dir, "grayscott"))...))

	link := serve(t, oriel(t, dir, "view", "--json", "grayscott.toml", "--ranks", "4"))
	tunnel := openTunnel(t, link)
	page := browsertest.Open(t, tunnel.link)
	page.Do(chromedp.EmulateViewport(1000, 480))
	says(page, ".notice", "Waiting for the simulation to start")
	simulate := func(ranks int, points string) (stop func()) {
		simulation := testenv.OpenMPI.Launch(t, ranks, "./grayscott", points)
		simulation.Dir = dir
		check(t, simulation.Start())
		stop = sync.OnceFunc(func() { _, _ = simulation.Process.Signal(os.Interrupt), simulation.Wait() })
		t.Cleanup(stop)
		return stop
	}
	stop := simulate(2, "24")

	// step pauses the simulation, and returns the step at which both the clock and the picture stand.
	step := func() int {
		page.Click("[name=step]")
		says(page, ".state", "Paused")
		page.Await(fmt.Sprintf("%s === Number(%s.step)", clockStep, onCanvas))
		return browsertest.Eval[int](page, clockStep)
	}
	page.Await(clockStep + " > 300 && " + meanV + " > 0.01")
	paused := step()
	alive := picture(page)
	page.Screenshot("live")
	page.Click("[name=step]")
	page.Await(fmt.Sprintf(`%s === %d && %s.step === "%[2]d"`, clockStep, paused+1, onCanvas))

	steer := strings.Replace(link, "?token=", "", 1) + "/field/set"
	for address, value := range map[string]float64{steer: 0.5, strings.Replace(steer, "/field", "x/field", 1): 0.05} {
		response := must(http.Post(address, "", strings.NewReader(fmt.Sprintf(`{"name": "feed", "value": %g}`, value))))
		if check(t, response.Body.Close()); response.StatusCode/100 != 4 {
			t.Errorf("a value out of range or a wrong token got %s", response.Status)
		}
	}

	// With the most killing and the least feeding, the pattern dies out.
	page.Drag(page.At("[name=kill]", 0.7, 0.5), page.At("[name=kill]", 1.02, 0.5))
	page.Click("[name=pause]")
	var log []byte
	testenv.Await(t, "the change to be logged", func() bool {
		log, _ = os.ReadFile(filepath.Join(dir, "grayscott.steering"))
		return bytes.Contains(log, []byte("kill"))
	})
	if bytes.Contains(log, []byte("feed")) {
		t.Errorf("a refused change was applied:\n%s", log)
	}
	page.Drag(page.At("[name=feed]", 0.35, 0.5), page.At("[name=feed]", -0.02, 0.5))
	page.Await(meanV + " < 0.001")
	paused = step()
	if differing(picture(page), alive) < 0.01 {
		t.Error("the picture does not show what steering did")
	}

	page.Click("[name=pause]")
	says(page, ".state", "Running")
	tunnel.leadTo("")
	says(page, "#connection", "Reconnecting")
	dropped := browsertest.Eval[int](page, clockStep)
	tunnel.leadTo(link)
	page.Await(fmt.Sprintf("%s.step > %d", onCanvas, max(dropped, paused)+100))

	stop()
	says(page, ".state", "Disconnected")
	page.Screenshot("lost")
	simulate(1, "20")
	says(page, "footer", "20 × 20 × 20 grid")
	step()
	page.Screenshot("restarted")

	// Filters and the plot along a line keep up with the run.
	choose(page, "[name=add-filter]", "Streamlines")
	counts(page, ".handles button", 1)
	page.Click("[aria-label^='Plot along']")
	const plotted = `Number(document.querySelector(".along .remark").textContent.replace("step ", ""))`
	page.Await(plotted)
	paused = browsertest.Eval[int](page, plotted)
	page.Click("[name=step]")
	page.Await(fmt.Sprintf("%s > %d && %[1]s === %[3]s", plotted, paused, clockStep))
	awaitRest(page)
	page.Screenshot("live-filters")
}
