package viewer_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// viewSeries serves a job of the series that writeSeries writes.
func viewSeries(t *testing.T, job string) (dir string, page *browsertest.Page) {
	dir = writeSeries(t)
	check(t, os.WriteFile(filepath.Join(dir, "job.toml"), []byte("data.path = 'step*.vtk'\n"+job), 0o600))
	page = browsertest.Open(t, serve(t, oriel(t, dir, "view", "--json", "job.toml")))
	awaitRest(page)
	return dir, page
}

// downloadPicture saves the picture in a format and a size, and shuts the dialog.
func downloadPicture(t *testing.T, page *browsertest.Page, format, name, size string) (file []byte) {
	downloads := allowDownloads(t, page)
	page.Click("[name=save]")
	says(page, "dialog pre", "[image]")
	choose(page, "dialog [aria-label=Format]", format)
	const sizes = "dialog [aria-label=Size]"
	choose(page, sizes, browsertest.Eval[string](page, fmt.Sprintf(`[...document.querySelector(%q).options].find(o => o.text.startsWith(%q)).text`, sizes, size)))
	page.Click("[name=picture]")
	testenv.Await(t, "the download of "+name, func() bool {
		file, _ = os.ReadFile(filepath.Join(downloads, name))
		return len(file) > 0
	})
	page.Screenshot("save-" + format)
	page.Type("\x1b")
	counts(page, "dialog", 0)
	return file
}

func TestKeyframesAreRecordedPreviewedAndSaved(t *testing.T) {
	t.Parallel()
	dir, page := viewSeries(t, "layer.value = 0.5\nkeyframe = [{}, {turn = 270, frame = 5}]\nimage.fps = 4")
	holds(page, "[aria-label='Frame of keyframe 2']", "5")
	page.Drag(page.At(canvas, 0.5, 0.5), page.At(canvas, 0.6, 0.4))
	recorded := picture(page)
	page.Type("k")
	holds(page, "[aria-label='Frame of keyframe 3']", "13")
	page.TypeOver("[aria-label='Frame of keyframe 3']", "8")
	page.Type("\r")
	page.Click("[title='Go to keyframe 2']")
	before := picture(page)
	page.Screenshot("keyframes")
	page.Click("[name=preview]")
	page.Await(onCanvas + `.step === "2"`)
	says(page, "[name=preview]", "Preview")
	if differing(picture(page), before) > 0 || differing(before, recorded) == 0 {
		t.Error("the preview has not given the view back")
	}

	saved := saveAndLoad(t, page, dir)
	if k := saved.Keyframes; len(k) != 3 || *k[2].Frame != 8 || k[1].Turn != 270 || *saved.Image.Frames != 3 {
		t.Fatalf("the saved job is\n%s", saved.Text)
	}
	testenv.Output(t, oriel(t, dir, "run", "saved.toml", "--part", "8/9"))
	page.Click("[title='Go to keyframe 3']")
	page.Click("[aria-label^='Previous step']")
	if share := differing(decode(must(os.ReadFile(filepath.Join(dir, "saved-0008.png")))), picture(page)); share > 1e-4 {
		t.Errorf("%v of the movie's last frame differs from the view that was recorded", share)
	}
}

func TestAFigureIsShownEditedAndSavedWhole(t *testing.T) {
	t.Parallel()
	dir, page := viewSeries(t, `image = {path = "job-{frame}.svg", size = "120x50mm", dpi = 100, font_size = 7, title = '$\alpha$ `+markup+`'}
figure = {widths = [2, 2, 3], labels = "A"}
table = {path = "heat.csv", fields = "heat", y_label = '$Q$'}
panel = [{title = "Now", layer.kind = "slice"}, {step = -1, camera.from = "y", layer.kind = "slice"}, {table = "heat.csv"}]`)
	page.Click("[name=show-figure]")
	counts(page, ".whole canvas", 1)
	page.Screenshot("figure")
	page.Type("\x1b")
	downloaded := downloadPicture(t, page, "SVG", "job-0.svg", "The job's own")
	saved := saveAndLoad(t, page, dir)
	testenv.Output(t, oriel(t, dir, "run", "job.toml"))
	testenv.Output(t, oriel(t, dir, "run", "saved.toml"))
	for _, name := range []string{"job-0000.svg", "job-view-0000.svg"} {
		if !bytes.Equal(downloaded, must(os.ReadFile(filepath.Join(dir, name)))) {
			t.Errorf("the download is not %s; the saved job is\n%s", name, saved.Text)
		}
	}

	choose(page, "[name=panel]", "2. A picture")
	page.Await(onCanvas + `.step === "2"`)
	page.Click("[name=add-panel]")
	page.Drag(page.At(canvas, 0.5, 0.5), page.At(canvas, 0.6, 0.4))
	awaitRest(page)
	page.Screenshot("panels")
	edited := saveAndLoad(t, page, dir).Panels
	if len(edited) != 4 || !reflect.DeepEqual(edited[:3], saved.Panels) || reflect.DeepEqual(edited[3].Camera, edited[1].Camera) {
		t.Errorf("the panels are %+v", edited)
	}

	// The browser takes every font of the file, which it checks strictly, and the title is no markup.
	svg := page.NewTab(t, "file://"+filepath.Join(dir, "job-0000.svg"))
	svg.Await(`document.fonts.size >= 3 && [...document.fonts].every(f => f.status === "loaded") && !document.querySelector("img")`)
}

func TestAViewIsDownloadedAtAJournalsWidth(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "pdfinfo")
	dir, page := viewSeries(t, "layer.kind = 'slice'")
	file := downloadPicture(t, page, "PDF", "job-0.pdf", "One column, 86 mm")
	check(t, os.WriteFile(filepath.Join(cmp.Or(os.Getenv("ORIEL_SCREENSHOTS"), dir), "column.pdf"), file, 0o600))
	info := testenv.Command(t, "pdfinfo", "-")
	if info.Stdin = bytes.NewReader(file); !strings.Contains(testenv.Output(t, info), "243.72 x") {
		t.Error("the page is not 86 mm wide")
	}
}
