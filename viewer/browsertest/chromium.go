package browsertest

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// chromium is a tab, as package chromedp knows it.
type chromium struct{ context.Context }

// Open starts Chromium and loads a link. The test fails if the page's script throws.
func Open(t testing.TB, url string) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Require(t, "chromium")), chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,IsolateSandboxedIframes"), // so that Frame can look into one
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	browser, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return openTab(browser, t, url)
}

// NewTab loads a link in another window of the same browser, which is quicker than starting one.
func (p *Page) NewTab(t testing.TB, url string) *Page {
	t.Helper()
	return openTab(p.Context, t, url, chromedp.WithNewWindow(true))
}

func openTab(parent context.Context, t testing.TB, url string, options ...chromedp.ContextOption) *Page {
	t.Helper()
	ctx, cancel := chromedp.NewContext(parent, options...)
	console, done := chromedp.Console(ctx), make(chan struct{})
	t.Cleanup(func() { cancel(); <-done })
	go func() {
		defer close(done)
		for message, err := range console {
			if err != nil {
				return
			}
			if message.IsException() || strings.Contains(message.String(), "Content Security Policy") {
				t.Errorf("in the page: %s", message)
			}
		}
	}()
	p := &Page{ctx, t, chromium{ctx}}
	p.Do(chromedp.EmulateViewport(windowWidth, windowHeight), chromedp.Navigate(url))
	// Otherwise Chromium copies every frame of a socket to this process, as text, which no user's browser does.
	if _, err := chromedp.Call(ctx, network.Disable, cdp.Empty{}); err != nil {
		t.Fatal(err)
	}
	return p
}

// Do runs actions of package chromedp.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	_, err := run(p.Context, chromedp.Steps(actions...))
	must(p.t, err)
}

func run[T any](tab context.Context, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(tab, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (c chromium) evaluate(expression string) (json.RawMessage, error) {
	value, err := run(c, chromedp.Evaluate[any](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

func (c chromium) click(at Point, times int) (err error) {
	for count := 1; count <= times && err == nil; count++ {
		_, err = run(c, chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(count)))
	}
	return err
}

func (c chromium) mouse(kind MouseEvent, at Point) error {
	_, err := run(c, chromedp.MouseEvent(input.DispatchMouseEventType(kind), at.X, at.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	return err
}

// press is like a keyboard, and unlike chromedp's keys, in that a key whose press the page cancels types nothing.
func (c chromium) press(r rune) error {
	event := input.DispatchKeyEventParams{Type: "keyDown", Key: string(r), Text: string(r)}
	if key, named := namedKeys[r]; named {
		event.Key, event.WindowsVirtualKeyCode = key.name, int64(r)
	}
	_, err := chromedp.Call(c, input.DispatchKeyEvent, event)
	if err == nil {
		event.Type, event.Text = "keyUp", ""
		_, err = chromedp.Call(c, input.DispatchKeyEvent, event)
	}
	return err
}

func (c chromium) screenshot() ([]byte, error) { return run(c, chromedp.CaptureScreenshot()) }
