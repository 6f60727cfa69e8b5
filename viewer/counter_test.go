//go:build cgo && linux

package viewer_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"

	library "github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
	"github.com/oriel-hpc/oriel/viewer/field"
)

// counter is a simulation whose field is its step's number.
type counter struct {
	*library.Simulation
	step      atomic.Int64
	dir, link string
}

// startCounter returns once the viewer of a job with more lines has attached, and has no browser yet.
func startCounter(t *testing.T, more string) *counter {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "job.toml"), []byte("data.path = 'counter.oriel'\n"+more), 0o600))
	c := &counter{dir: dir, link: serve(t, oriel(t, dir, "view", "--json", "job.toml"))}
	t.Setenv("ORIEL_ADDRESS", filepath.Join(dir, "counter.oriel"))
	t.Setenv("ORIEL_WAIT", fmt.Sprint(testenv.Timeout.Seconds()))
	c.Simulation = library.Start("counter", nil)
	check(t, c.Declare("gain", 1, 0, 1e6))
	return c
}

// advance makes a step. The scalar is 1000 for a while early on, then not finite for a while, and else 1.
func (c *counter) advance() {
	step, size, values := c.step.Add(1), [3]int{8, 8, 1}, make([]float64, 64)
	for i := range values {
		values[i] = float64(step)
	}
	c.BeginStep(step, float64(step))
	_ = c.PublishBlock("counter", library.Grid{Points: size}, library.Block{Size: size}, library.Values("f", values))
	scalar := 1.0
	if step >= 5000 && step < 5500 {
		scalar = 1000
	} else if step >= 30000 && step < 36000 {
		scalar = math.NaN()
	}
	_ = c.PublishScalar("energy", scalar)
	c.EndStep()
}

// run makes steps in the background until stop is called, or the test ends.
func (c *counter) run(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			c.advance()
		}
		c.Stop()
	})
	t.Cleanup(running.Wait)
	return func() { cancel(); running.Wait() }
}

func TestARunThatEndedUnwatchedShowsItsLastStepAndItsWholeHistory(t *testing.T) {
	c := startCounter(t, "")
	c.DeclareLastStep(60000)
	for range 60000 {
		c.advance()
	}
	c.Stop()
	page := browsertest.Open(t, c.link)
	for range 2 {
		page.Await(onCanvas + `.step === "60000"`)
		says(page, ".limits", "steady")
		page.Click(".simulation [value=all]")
		says(page, ".limits", "1 to 1000\nsteps 1–60000")
		if line := browsertest.Eval[string](page, `document.querySelector(".line").getAttribute("d")`); strings.Count(line, "M") < 2 {
			t.Error("the line runs on through the values that are not finite")
		}
		page.Screenshot("history")
		page.Do(chromedp.Reload())
	}
}

func TestARunThatNeverPausesAndSendsNothing(t *testing.T) {
	c := startCounter(t, "")
	c.DeclareLastStep(100) // which it never reaches
	for range 7 {
		c.advance()
	}
	page := browsertest.Open(t, c.link)
	says(page, ".state", "Running")
	page.Click("[name=pause]")
	says(page, ".state", "Pausing")
	c.Stop()
	says(page, ".notice", "counter ended at step 7, and sent no data")
	page.Screenshot("nothing-sent")
}

func TestARunThatEndsUnwatchedHasAPicture(t *testing.T) {
	c := startCounter(t, "")
	c.advance()
	c.Stop()
	if picture := firstPicture(t, c.link); picture.Step != 1 {
		t.Errorf("the picture is of step %d", picture.Step)
	}
}

func TestComingBackToARun(t *testing.T) {
	c := startCounter(t, "live.log = 'logs/log'\n")
	check(t, os.RemoveAll(filepath.Join(c.dir, "logs")))
	check(t, os.WriteFile(filepath.Join(c.dir, "logs"), nil, 0o600))
	c.run(t)
	page := browsertest.Open(t, c.link)
	page.TypeOver(".number[aria-label=gain]", "12345\t")
	says(page, ".remark", "cannot write the steering log")
	holds(page, ".number[aria-label=gain]", "12345")

	page.Click("[name=pause]")
	says(page, ".state", "Paused")
	paused := browsertest.Eval[int](page, clockStep)
	page.ClickAt(page.At("[name=step]", 0.5, 0.5), 5)
	page.Await(fmt.Sprintf(`%s.step === "%d"`, onCanvas, paused+5))
	page.Screenshot("stepped")
	page.Click("[name=pause]")

	allowDownloads(t, page)
	page.Click("[name=save]")
	page.Click("dialog .buttons .check")
	says(page, "dialog pre", "last = ")
	saved := browsertest.Eval[int](page, `Number(document.querySelector("dialog pre").innerText.match(/last = (\d+)/)[1])`)
	page.Await(fmt.Sprintf("%s.step > %d", onCanvas, saved+50))
	page.Click("[name=picture]")
	says(page, ".outcome", fmt.Sprintf("job-%d.png", saved))

	page.Do(chromedp.Navigate("about:blank"))
	later := c.step.Load() + 200
	testenv.Await(t, "the run to go on", func() bool { return c.step.Load() > later })
	if first := firstPicture(t, c.link); int64(first.Step) < later {
		t.Errorf("a connection that came after step %d was first sent step %d", later, first.Step)
	}
}

// firstPicture connects as a page does, and returns the first picture that it is sent.
func firstPicture(t *testing.T, link string) (picture field.Picture) {
	socket, _, err := websocket.Dial(t.Context(), strings.Replace(link, "?token=", "", 1)+"/field/socket", nil)
	check(t, err)
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	check(t, socket.Write(t.Context(), websocket.MessageText, []byte(`{"render": {"view": {"image": {"size": [64, 64]}}}}`)))
	for {
		kind, message, err := socket.Read(t.Context())
		if check(t, err); kind == websocket.MessageBinary {
			check(t, json.NewDecoder(bytes.NewReader(message[4:])).Decode(&picture))
			return picture
		}
	}
}

func TestAPictureThatIsNotOfTheLastStepSaysSo(t *testing.T) {
	c := startCounter(t, "")
	stop := c.run(t)
	firstPicture(t, c.link)
	later := c.step.Load() + 200
	testenv.Await(t, "the run to go on", func() bool { return c.step.Load() > later })
	stop()
	page := browsertest.Open(t, c.link)
	says(page, ".state", "Finished")
	awaitRest(page)
	last := fmt.Sprint(c.step.Load())
	if notes := browsertest.Eval[string](page, `document.querySelector(".notes").innerText`); browsertest.Eval[string](page, onCanvas+".step") != last && !strings.Contains(notes, "went on to step "+last) {
		t.Errorf("the picture is not of step %s, and its notes say %q", last, notes)
	}
	page.Screenshot("not-last")
}
