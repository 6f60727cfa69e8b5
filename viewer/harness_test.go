package viewer_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"math"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

const (
	canvas = ".stage canvas"
	// onCanvas is the JavaScript for the canvas's data attributes.
	onCanvas = `document.querySelector(".stage canvas").dataset`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a command that serves a viewer with --json, and returns its link.
func serve(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Stderr = os.Stderr
	out := must(cmd.StdoutPipe())
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var result struct{ URL, Error string }
	line, _ := bufio.NewReader(out).ReadBytes('\n')
	if err := json.Unmarshal(line, &result); err != nil || result.URL == "" {
		t.Fatalf("oriel view printed %q", line)
	}
	return result.URL
}

// oriel is a command of the binary that has no MPI, in a folder.
func oriel(t testing.TB, dir string, args ...string) *exec.Cmd {
	cmd := testenv.Command(t, testenv.NoMPI.Oriel(t), args...)
	cmd.Dir = dir
	return cmd
}

// awaitRest waits for the full picture of the newest request.
func awaitRest(page *browsertest.Page) {
	page.Await(`(d => d.shown && d.shown === d.asked && d.draft === "false")(` + onCanvas + `)`)
}

// markup is the name of an array, and would run if the page took it for HTML.
const markup = `<img/src=x/onerror=window.hacked=1>`

// writeSeries writes three steps of a 16³ grid to a new folder. heat is a blob that moves, and markup is 100 times the step, plus 7.
func writeSeries(t testing.TB) (dir string) {
	const n = 16
	dir = t.TempDir()
	for step := range 3 {
		text := fmt.Appendf(nil, "# vtk DataFile Version 3.0\nblob\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS %d %[1]d %[1]d\nPOINT_DATA %d\n", n, n*n*n)
		text = append(text, "SCALARS heat float\nLOOKUP_TABLE default\n"...)
		for i := range n * n * n {
			x, y, z := float64(i%n-6-2*step), float64(i/n%n-8), float64(i/n/n-6)
			text = fmt.Appendf(text, "%.4f\n", math.Exp(-(x*x+y*y/3+z*z)/20))
		}
		text = fmt.Appendf(text, "SCALARS %s float\nLOOKUP_TABLE default\n%s", markup, strings.Repeat(fmt.Sprintln(100*step+7), n*n*n))
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("step%d.vtk", step)), text, 0o600))
	}
	return dir
}

// picture returns what the canvas shows, once it is at rest.
func picture(page *browsertest.Page) *image.NRGBA {
	awaitRest(page)
	encoded := browsertest.Eval[string](page, `document.querySelector(".stage canvas").toDataURL().split(",")[1]`)
	return decode(must(base64.StdEncoding.DecodeString(encoded)))
}

func decode(file []byte) *image.NRGBA {
	decoded := must(png.Decode(bytes.NewReader(file)))
	pixels := image.NewNRGBA(decoded.Bounds())
	draw.Draw(pixels, pixels.Rect, decoded, image.Point{}, draw.Src)
	return pixels
}

// differing returns the share of the channels that differ by more than 1/255.
func differing(a, b *image.NRGBA) float64 {
	if a.Rect != b.Rect {
		return 1
	}
	count := 0
	for i := range a.Pix {
		if max(a.Pix[i], b.Pix[i])-min(a.Pix[i], b.Pix[i]) > 1 {
			count++
		}
	}
	return float64(count) / float64(len(a.Pix))
}

// tunnel stands in for ssh: it forwards another port to the viewer's, and can be cut.
type tunnel struct {
	link string

	mu    sync.Mutex
	to    string // empty while it is cut
	conns []net.Conn
}

func openTunnel(t testing.TB, link string) *tunnel {
	listener, target := must(net.Listen("tcp", "127.0.0.1:0")), must(url.Parse(link))
	tn := &tunnel{link: strings.Replace(link, target.Host, listener.Addr().String(), 1), to: target.Host}
	t.Cleanup(func() { _ = listener.Close(); tn.leadTo("") })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			tn.forward(near)
		}
	}()
	return tn
}

func (tn *tunnel) forward(near net.Conn) {
	tn.mu.Lock()
	defer tn.mu.Unlock()
	if tn.to != "" {
		if far, err := net.Dial("tcp", tn.to); err == nil {
			tn.conns = append(tn.conns, near, far)
			go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
			return
		}
	}
	_ = near.Close()
}

// leadTo drops all connections, and sends new ones to the viewer of a link, or nowhere.
func (tn *tunnel) leadTo(link string) {
	tn.mu.Lock()
	defer tn.mu.Unlock()
	for _, conn := range tn.conns {
		_ = conn.Close()
	}
	tn.to, tn.conns = must(url.Parse(link)).Host, nil
}

// says waits until an element's text holds some words.
func says(page *browsertest.Page, selector, words string) {
	page.Await(fmt.Sprintf(`document.querySelector(%q).innerText.includes(%q)`, selector, words))
}

// choose picks the option of a menu that has a label.
func choose(page *browsertest.Page, menu, label string) {
	page.At(menu, 0, 0)
	browsertest.Eval[bool](page, fmt.Sprintf(`(m => {
		m.selectedIndex = [...m.options].findIndex(o => o.text === %q);
		return m.dispatchEvent(new Event("change"));
	})(document.querySelector(%q))`, label, menu))
}

// holds waits until a box has a text.
func holds(page *browsertest.Page, box, text string) {
	page.Await(fmt.Sprintf(`document.querySelector(%q).value === %q`, box, text))
}

// counts waits until a selector finds so many elements.
func counts(page *browsertest.Page, selector string, count int) {
	page.Await(fmt.Sprintf(`document.querySelectorAll(%q).length === %d`, selector, count))
}

// tick clicks the check box that has a label.
func tick(page *browsertest.Page, label string) {
	page.Await(fmt.Sprintf(`[...document.querySelectorAll("label.check")].find(l => l.innerText === %q).dataset.label = %[1]q`, label))
	page.Click(fmt.Sprintf("[data-label=%q]", label))
}

// savedLayers returns the layers of the job that the page would save.
func savedLayers(t testing.TB, page *browsertest.Page) []auto.Layer {
	t.Helper()
	page.Click("[name=save]")
	says(page, "dialog pre", "[camera]")
	path := filepath.Join(t.TempDir(), "saved.toml")
	check(t, os.WriteFile(path, []byte(browsertest.Eval[string](page, `document.querySelector("dialog pre").innerText`)), 0o600))
	page.Type("\x1b")
	counts(page, "dialog", 0)
	return must(jobs.Load(path)).Layers
}

// view writes files to a new folder, and serves the viewer of the job.toml among them.
func view(t testing.TB, files map[string]string) (dir, link string) {
	dir = t.TempDir()
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir, serve(t, oriel(t, dir, "view", "--json", "job.toml"))
}
