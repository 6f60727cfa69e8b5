package viewer_test

import (
	"bytes"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/table"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

func TestALineIsPlottedAndDataIsDownloaded(t *testing.T) {
	t.Parallel()
	const job = `data.path = "whirl.vtk"
source.tube = {filter = "isosurface", field = "velocity", value = 2}
layer = [{source = "tube", field = "z"}]
extract = [{source = "tube", path = "tube.ply"}]
table = [{kind = "summary", path = "summary.csv"}]`
	dir, link := view(t, map[string]string{"whirl.vtk": whirl(), "job.toml": job})
	page := browsertest.Open(t, link)
	downloads := allowDownloads(t, page)
	fetch := func(button, name string) (file []byte) {
		page.Click(button)
		testenv.Await(t, "the download of "+name, func() bool {
			file, _ = os.ReadFile(filepath.Join(downloads, name))
			return len(file) > 0
		})
		return file
	}
	awaitRest(page)
	page.Click("[aria-label^='Plot along']")
	counts(page, ".along .curve", 1)
	choose(page, "[name=add-curve]", markup)
	counts(page, ".along .curve", 2)
	says(page, ".legend", markup)
	awaitRest(page)
	const curve = `document.querySelector(".along .curve").getAttribute("d")`
	browsertest.Eval[string](page, "window.before = "+curve)
	dragBy(t, page, ".handles [aria-label^=End]", -60, -25)
	page.Await(curve + ` !== before && document.querySelector(".along").ariaBusy === "false"`)
	page.Mouse(browsertest.Move, page.At(".along > svg", 0.4, 0.5))
	page.Screenshot("line")

	saved := saveAndLoad(t, page, dir)
	csv := fetch("[name=download-line]", "job-line.csv")
	rows := must(table.ReadCSV(csv))
	x, y, values := rows.Column("x").Numbers, rows.Column("y").Numbers, rows.Column(markup).Numbers
	if end := saved.Tables[0].End; len(values) != 401 || end[2] == 7.5 || x[400] != end[0] {
		t.Fatalf("the line ends at %v, and its table is\n%.300s", end, csv)
	}
	for i, value := range values {
		if !(math.Abs(value-2*x[i]-y[i]) < 1e-4) {
			t.Fatalf("at x = %v and y = %v, 2x + y is %v", x[i], y[i], value)
		}
	}

	page.Click("[name=save]")
	choose(page, "dialog [aria-label=As]", "PLY (.ply)")
	ply := fetch("[name=download-data]", "job-tube.ply")
	choose(page, "dialog [aria-label=Source]", "data")
	choose(page, "dialog [aria-label=As]", "Summary with integrals (.csv)")
	summary := fetch("[name=download-data]", "job-summary.csv")
	page.Screenshot("downloads")
	if files := must(os.ReadDir(dir)); len(files) != 3 {
		t.Errorf("downloads have left files where oriel runs: %v", files)
	}
	testenv.Output(t, oriel(t, dir, "run", "job.toml"))
	testenv.Output(t, oriel(t, dir, "run", "saved.toml"))
	for name, downloaded := range map[string][]byte{"tube.ply": ply, "summary.csv": summary, "job-view-line.csv": csv} {
		if !bytes.Equal(downloaded, must(os.ReadFile(filepath.Join(dir, name)))) {
			t.Errorf("the download differs from the job's %s", name)
		}
	}

	response := must(http.Post(strings.Replace(link, "?token=", "x", 1)+"/field/extract", "", strings.NewReader(`{"extract": {"path": ".vti"}}`)))
	if check(t, response.Body.Close()); response.StatusCode != http.StatusForbidden {
		t.Errorf("an extract without the token got %s", response.Status)
	}
	if browsertest.Eval[bool](page, `"hacked" in window`) {
		t.Error("an array's name was taken for markup")
	}
}
