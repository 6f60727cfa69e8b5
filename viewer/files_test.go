package viewer_test

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

// visit is one person's time with a series. Each part starts from the view that the one before left.
type visit struct {
	*browsertest.Page
	t         *testing.T
	dir, link string
	tunnel    *tunnel
	last      *image.NRGBA
}

func TestLookingAtASeries(t *testing.T) {
	t.Parallel()
	v := &visit{t: t, dir: writeSeries(t)}
	check(t, os.WriteFile(filepath.Join(v.dir, "step.toml"), []byte("data.path = 'step*.vtk'\nimage.axes = 'box'\n[[layer]]\nstep = 0.5\n"), 0o600))
	v.link = serve(t, oriel(t, v.dir, "view", "--json", "step.toml"))
	v.tunnel = openTunnel(t, v.link)
	v.Page = browsertest.Open(t, v.tunnel.link)
	v.Do(chromedp.EmulateViewport(800, 640), chromedp.Reload())
	v.last = picture(v.Page)

	v.moveTheCamera()
	v.editTheLayers()
	v.probeThroughTime()
	v.loseTheConnection()
	v.save()
	v.addAFile()

	if other := picture(v.NewTab(t, v.link)); differing(other, v.last) == 0 || differing(picture(v.Page), v.last) > 0 {
		t.Error("a second viewer has no view of its own")
	}
	restarted := serve(t, oriel(t, v.dir, "view", "--json", "step.toml"))
	v.tunnel.leadTo(restarted)
	says(v.Page, "#connection", "Link expired")
	v.Screenshot("expired")
	v.TypeOver("[name=link]", restarted+"\r")
	v.Await(fmt.Sprintf("location.href === %q", restarted))
	v.stillShows(v.last, "going to the link of a restarted oriel")
}

// changes checks that an action changes the picture.
func (v *visit) changes(what string, action func()) {
	v.t.Helper()
	asked := browsertest.Eval[string](v.Page, onCanvas+".asked")
	action()
	v.Await(fmt.Sprintf("%s.asked !== %q", onCanvas, asked))
	now := picture(v.Page)
	if v.Screenshot(what); differing(now, v.last) < 0.005 {
		v.t.Fatalf("%s: the picture is the same", what)
	}
	v.last = now
}

func (v *visit) stillShows(want *image.NRGBA, after string) {
	v.t.Helper()
	if share := differing(picture(v.Page), want); share > 0 {
		v.t.Fatalf("after %s, %.1f%% of the picture differs", after, 100*share)
	}
}

func (v *visit) moveTheCamera() {
	first, from, to := v.last, v.At(canvas, 0.5, 0.5), v.At(canvas, 0.7, 0.55)
	v.changes("drag", func() {
		v.Mouse("mousePressed", from)
		v.Mouse("mouseMoved", to)
		v.Mouse("mouseReleased", to)
	})
	v.changes("zoom", func() {
		v.Do(chromedp.MouseEvent("mouseWheel", from.X, from.Y, func(p *input.DispatchMouseEventParams) { p.DeltaX, p.DeltaY = 1, -120 }))
	})
	v.changes("home", func() { v.Do(chromedp.KeyEvent(kb.Home)) })
	v.stillShows(first, "going back to the first view")
	v.changes("axis", func() { v.Do(chromedp.KeyEvent("x")) })
	v.changes("arrow", func() { v.Do(chromedp.KeyEvent(kb.ArrowLeft)) })
}

func (v *visit) editTheLayers() {
	before := v.last
	v.changes("opacity", func() { v.Drag(v.At(".transfer svg", 0.15, 0.4), v.At(".transfer svg", 0.15, 0.1)) })
	v.changes("undo", func() { v.Click("[aria-label^=Undo]") })
	v.stillShows(before, "undoing")
	v.changes("colours", func() { v.Click(".map"); v.Click(".maps [value=viridis]") })

	choose(v.Page, "[aria-label=Field]", "Expression…")
	v.Enter("sqrt(nonesuch)")
	says(v.Page, "#toasts", "nonesuch")
	v.stillShows(v.last, "a refused expression")

	v.TypeOver(".number[aria-label='Ray step']", "1e-9\r")
	says(v.Page, ".notice.error", "layer.step")
	v.Screenshot("error")
	v.Click(".notice button:last-child")
	v.stillShows(v.last, "undoing a view that cannot be drawn")

	v.changes("slice", func() { choose(v.Page, "[name=add]", "Slice") })
	v.changes("across", func() { v.Click(".properties .segments [value='0']") })
	v.changes("field", func() { choose(v.Page, "[aria-label=Field]", markup) })
	says(v.Page, ".layers", markup)
}

func (v *visit) probeThroughTime() {
	v.Click(canvas)
	says(v.Page, ".probe", markup+"\n7")
	v.changes("time", func() { v.Click("[aria-label^='Next step']") })
	says(v.Page, ".probe", markup+"\n107")
	v.Click("[name=play]")
	v.Await(onCanvas + `.step === "0"`)
	v.Click("[name=play]")
	at := v.At(".timeline input", 0.5, 0.5)
	v.Do(chromedp.MouseClickXY(at.X, at.Y))
	says(v.Page, ".timeline", "1 / 2")
	v.stillShows(v.last, "playing round to the same step")
	if browsertest.Eval[bool](v.Page, `"hacked" in window || document.querySelector("main img") !== null`) {
		v.t.Error("an array's name became markup")
	}
}

func (v *visit) loseTheConnection() {
	v.tunnel.leadTo("")
	says(v.Page, "#banner", "connection is lost")
	v.Screenshot("disconnected")
	v.tunnel.leadTo(v.link)
	says(v.Page, "#connection", "Connected")
	v.stillShows(v.last, "reconnecting")
	v.changes("drag again", func() { v.Drag(v.At(canvas, 0.1, 0.8), v.At(canvas, 0.2, 0.9)) })
	v.Do(chromedp.Reload())
	v.stillShows(v.last, "reloading")
}

// addAFile leaves the picture alone, which is not at the end of the series.
func (v *visit) addAFile() {
	check(v.t, os.Link(filepath.Join(v.dir, "step0.vtk"), filepath.Join(v.dir, "step3.vtk")))
	says(v.Page, ".timeline", "1 / 3")
	v.last = picture(v.Page)
}

func allowDownloads(t *testing.T, page *browsertest.Page) (folder string) {
	folder = t.TempDir()
	must(chromedp.CallBrowser(page.Context, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder}))
	return folder
}

func (v *visit) save() {
	downloads := allowDownloads(v.t, v.Page)
	v.Click("[name=save]")
	says(v.Page, "dialog pre", "[camera]")
	for _, button := range [][2]string{{"picture", "step-1.png"}, {"download-job", "step-view.toml"}} {
		v.Click("[name=" + button[0] + "]")
		testenv.Await(v.t, "the download", func() bool {
			info, err := os.Stat(filepath.Join(downloads, button[1]))
			return err == nil && info.Size() > 0
		})
	}
	v.Screenshot("save")
	testenv.Output(v.t, oriel(v.t, downloads, "run", "step-view.toml", "--ranks", "4"))
	for _, name := range []string{"step-1.png", "step-view-0000.png"} {
		if share := differing(decode(must(os.ReadFile(filepath.Join(downloads, name)))), v.last); share > 0 {
			v.t.Errorf("%.2f%% of %s differs from the screen", 100*share, name)
		}
	}
}
