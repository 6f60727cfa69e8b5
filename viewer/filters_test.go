package viewer_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// whirl is a grid from 0 to 15, with a flow that turns about its middle as it rises, and an array named markup that is 2x + y.
func whirl() string {
	const n = 16
	text := fmt.Appendf(nil, "# vtk DataFile Version 3.0\nwhirl\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS %d %[1]d %[1]d\nPOINT_DATA %d\nVECTORS velocity float\n", n, n*n*n)
	for i := range n * n * n {
		x, y := float64(i%n)-7.5, float64(i/n%n)-7.5
		spin := math.Exp(-(x*x + y*y) / 30)
		text = fmt.Appendf(text, "%.4f %.4f 0.4\n", -y*spin, x*spin)
	}
	text = fmt.Appendf(text, "SCALARS %s float\nLOOKUP_TABLE default\n", markup)
	for i := range n * n * n {
		text = fmt.Appendln(text, 2*(i%n)+i/n%n)
	}
	return string(text)
}

// saveAndLoad writes the job that the page would save to saved.toml.
func saveAndLoad(t testing.TB, page *browsertest.Page, dir string) *jobs.Job {
	t.Helper()
	path := filepath.Join(dir, "saved.toml")
	check(t, os.WriteFile(path, []byte(savedJob(page)), 0o600))
	return must(jobs.Load(path))
}

// dragBy drags the element that a selector finds by some pixels, and checks that it has come along.
func dragBy(t testing.TB, page *browsertest.Page, selector string, right, down float64) {
	t.Helper()
	from := page.At(selector, 0.5, 0.5)
	page.Drag(from, browsertest.Point{X: from.X + right, Y: from.Y + down})
	awaitRest(page)
	if to := page.At(selector, 0.5, 0.5); math.Hypot(to.X-from.X-right, to.Y-from.Y-down) > 2 {
		t.Errorf("%s was dragged from %v by %v, %v, and is at %v", selector, from, right, down, to)
	}
}

func TestFiltersAreAddedDraggedChainedAndSaved(t *testing.T) {
	t.Parallel()
	const seeds, adder = ".handles [aria-label=Seeds]", "[name=add-filter]"
	dir, link := view(t, map[string]string{"whirl.vtk": whirl(), "job.toml": "data.path = 'whirl.vtk'"})
	page := browsertest.Open(t, link)
	awaitRest(page)
	choose(page, adder, "Streamlines")
	counts(page, ".filters li", 1)
	first := picture(page)
	dragBy(t, page, seeds, 70, 30)
	dragged := picture(page)
	page.Screenshot("streamlines")
	if differing(first, dragged) < 0.005 {
		t.Error("the lines have not followed their seeds")
	}
	page.Click("[aria-label^=Undo]")
	if differing(first, picture(page)) > 0.002 { // the colours may have widened
		t.Error("one undo has not put the seeds back")
	}
	page.Click("[aria-label^=Redo]")

	choose(page, adder, "Slice of data")
	counts(page, ".filters li", 2)
	choose(page, ".properties [aria-label=Field]", "Q-criterion of velocity")
	says(page, ".layers", "qcriterion(velocity)")
	choose(page, adder, "Arrows of slice")
	counts(page, ".filters li", 3)
	page.TypeOver(".filtering .number[aria-label=Count]", "150\r")
	page.Await(`document.querySelector(".filtering").ariaBusy === "false"`)
	page.Click(".layers li:nth-last-child(2) [aria-label^=Show]")
	job := saveAndLoad(t, page, dir)
	page.Screenshot("arrows")
	if arrows := job.Filters["arrows"]; arrows.From != "slice" || *arrows.Count != 150 || job.Filters["streamlines"].Seeds.Center[0] == 7.5 {
		t.Errorf("the saved job has the filters %+v", job.Filters)
	}
	shown := picture(page)
	testenv.Output(t, oriel(t, dir, "run", "saved.toml"))
	if share := differing(shown, decode(must(os.ReadFile(filepath.Join(dir, "saved-0000.png"))))); share > 0 {
		t.Errorf("the saved job's picture differs from the page's in %v of its channels", share)
	}

	page.Do(chromedp.Reload())
	if again := saveAndLoad(t, page, dir); !reflect.DeepEqual(again.Filters, job.Filters) {
		t.Errorf("after a reload the filters are %+v", again.Filters)
	}
	page.Click(".filters li:nth-child(1) .name")
	page.Click(".filters li:nth-child(1) [aria-label^=Remove]")
	says(page, ".filters li:nth-child(1)", "of data")
	counts(page, ".filters li", 2)
	if left := saveAndLoad(t, page, dir).Filters; len(left) != 2 || left["arrows"].From != "" {
		t.Errorf("without the slice, the filters are %+v", left)
	}
}
