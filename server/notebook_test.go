package server_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// startJupyter serves a copy of examples/notebook under a base URL, as a hub does, and returns the notebook's link.
func startJupyter(t *testing.T, library string) (dir, link string) {
	home := t.TempDir()
	lab := testenv.Command(t, filepath.Join(testenv.Conda(t, "jupyter"), "bin", "jupyter-lab"), "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0",
		"--ServerApp.base_url=/user/me/", "--expose-app-in-browser", "--LabApp.news_url=", "--LabApp.extension_manager=readonly",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	withPackage(t, lab, testenv.NoMPI, library, "HOME="+home, "JUPYTER_RUNTIME_DIR="+home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=")
	check(t, os.CopyFS(lab.Dir, os.DirFS(testenv.Root("examples", "notebook"))))
	settings := filepath.Join(home, ".jupyter/lab/user-settings/@jupyterlab/apputils-extension")
	check(t, os.MkdirAll(settings, 0o700))
	check(t, os.WriteFile(filepath.Join(settings, "notification.jupyterlab-settings"), []byte(`{"fetchNews": "false", "checkForUpdates": false}`), 0o600))
	testenv.Start(t, lab)
	var about struct{ URL, Token string }
	testenv.Await(t, "Jupyter's address", func() bool {
		files, _ := filepath.Glob(filepath.Join(home, "jpserver-*.json"))
		text, _ := os.ReadFile(strings.Join(files, ""))
		return json.Unmarshal(text, &about) == nil
	})
	return lab.Dir, about.URL + "doc/tree/control.ipynb?token=" + about.Token
}

func TestTheExampleNotebook(t *testing.T) {
	t.Parallel()
	const notebook, canvas = "jupyterapp.shell.currentWidget", `document.querySelector(".stage canvas").dataset`
	dir, link := startJupyter(t, buildLibrary(t))
	lab := browsertest.Open(t, link)
	lab.Do(chromedp.EmulateViewport(1280, 1000))
	lab.Click(".jp-RenderedMarkdown p")
	lab.Await(notebook + `.sessionContext.session.kernel.connectionStatus === "connected"`)
	run := func(cell int) {
		browsertest.Eval[any](lab, fmt.Sprintf(`%s.content.activeCellIndex = %d; void jupyterapp.commands.execute("notebook:run-cell")`, notebook, cell))
	}
	prints := func(cell int, words string) {
		lab.Await(fmt.Sprintf(`JSON.stringify(%s.model.cells.get(%d).outputs.toJSON()).includes(%q)`, notebook, cell, words))
	}

	run(1)
	lab.Await(`document.querySelector(".jp-RenderedImage img").naturalWidth === 480`)
	run(3)
	inCell := lab.Frame()
	lab.At(".oriel-viewer iframe", 0, 0)
	inCell.Await(canvas + ".step > 0")

	// An oriel of its own serves another browser tab, beside the notebook.
	view := testenv.Command(t, testenv.NoMPI.Oriel(t), "view", "plate.oriel", "--json")
	view.Dir = dir
	out, err := view.StdoutPipe()
	check(t, err)
	check(t, view.Start())
	var served struct{ URL string }
	check(t, json.NewDecoder(out).Decode(&served))
	beside := lab.NewTab(t, served.URL)
	beside.Do(chromedp.EmulateViewport(900, 400))
	beside.Await(canvas + ".step > 0")

	run(5)
	prints(5, "the peak is 3.00")
	log, err := os.ReadFile(filepath.Join(dir, "plate.steering"))
	if check(t, err); strings.Count(string(log), " source ") < 100 {
		t.Errorf("the steering log is\n%s", log)
	}

	run(7)
	lab.Await(notebook + `.sessionContext.session.kernel.status === "busy"`)
	lab.At(".oriel-viewer iframe", 0, 0)
	inCell.Click("[name=pause]")
	prints(7, "paused at step")
	beside.Await(`document.querySelector(".state").innerText === "Paused"`)
	inCell.Await(canvas + ".step === " + fmt.Sprintf("%q", browsertest.Eval[string](beside, `document.querySelector(".clock dd").textContent.replaceAll(",", "")`)))
	lab.Screenshot("notebook")
	if asked := browsertest.Eval[[]string](inCell, `performance.getEntriesByType("resource").map(r => r.name).filter(name => /^(http|ws)/.test(name))`); len(asked) > 0 {
		t.Errorf("the cell's viewer went past Jupyter, to %q", asked)
	}

	browsertest.Eval[any](lab, notebook+".context.save()")
	saved, err := os.ReadFile(filepath.Join(dir, "control.ipynb"))
	check(t, err)
	text := regexp.MustCompile(`"image/png": "[^"]*"`).ReplaceAllString(string(saved), "")
	_, jupyterToken, _ := strings.Cut(link, "token=")
	if secret := regexp.MustCompile(`[A-Z2-7]{26}|` + jupyterToken).FindString(text); secret != "" || !strings.Contains(text, "oriel-viewer") {
		t.Errorf("the saved notebook has the token %q, or lacks the viewer:\n%s", secret, text)
	}

	run(9)
	lab.Await(`document.querySelector(".oriel-viewer").innerText.includes("has ended")`)
}
