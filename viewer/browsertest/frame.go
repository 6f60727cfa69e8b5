package browsertest

import (
	"encoding/json"
	"errors"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Frame returns the last frame of a tab of Chromium as a page. It sees the frame's elements, but not its script's variables.
func (p *Page) Frame() *Page { return &Page{p.Context, p.t, frame{chromium{p.Context}}} }

type frame struct{ chromium }

func (f frame) evaluate(expression string) (json.RawMessage, error) {
	tree, err := chromedp.Call(f, page.GetFrameTree, cdp.Empty{})
	if err != nil || len(tree.FrameTree.ChildFrames) == 0 {
		return nil, errors.Join(err, errors.New("the page has no frame"))
	}
	last := tree.FrameTree.ChildFrames[len(tree.FrameTree.ChildFrames)-1].Frame
	world, err := chromedp.Call(f, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: last.ID, WorldName: "test"})
	if err != nil {
		return nil, err
	}
	inWorld := func(p *runtime.EvaluateParams) { p.ContextID = world.ExecutionContextID }
	value, err := run(f, chromedp.Evaluate[any](expression, chromedp.EvalAwaitPromise, inWorld))
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// inTab turns a place in the frame into one in the tab.
func (f frame) inTab(at Point) (Point, error) {
	var corner Point
	text, err := f.chromium.evaluate(`(r => ({X: r.x, Y: r.y}))([...document.querySelectorAll("iframe")].at(-1).getBoundingClientRect())`)
	if err == nil {
		err = json.Unmarshal(text, &corner)
	}
	return Point{at.X + corner.X, at.Y + corner.Y}, err
}

func (f frame) click(at Point, times int) error {
	at, err := f.inTab(at)
	if err != nil {
		return err
	}
	return f.chromium.click(at, times)
}

func (f frame) mouse(kind MouseEvent, at Point) error {
	at, err := f.inTab(at)
	if err != nil {
		return err
	}
	return f.chromium.mouse(kind, at)
}
