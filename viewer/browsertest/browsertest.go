// Package browsertest drives the viewer's page in headless Chromium or Firefox, for tests and the benchmark.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

const (
	patience                  = 5 * time.Minute
	windowWidth, windowHeight = 1280, 800
)

// Page is a browser tab. Its methods fail the test on any error.
type Page struct {
	// Context is that of a tab of Chromium, for package chromedp.
	Context context.Context
	t       testing.TB
	driver  driver
}

// driver is what the two browsers do in their own ways.
type driver interface {
	evaluate(expression string) (json.RawMessage, error)
	click(at Point, times int) error
	mouse(kind MouseEvent, at Point) error
	press(key rune) error
	screenshot() ([]byte, error)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](p *Page, expression string) (value T) {
	p.t.Helper()
	text, err := p.driver.evaluate(expression)
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Await waits until a JavaScript expression is true. Throwing counts as false, and so does a page that is being replaced.
func (p *Page) Await(expression string) {
	p.t.Helper()
	check := fmt.Sprintf("(() => { try { return Boolean(%s) } catch { return false } })()", expression)
	for deadline := time.Now().Add(patience); ; time.Sleep(40 * time.Millisecond) {
		value, err := p.driver.evaluate(check)
		if err == nil && string(value) == "true" {
			return
		}
		if time.Now().After(deadline) {
			p.Screenshot("failure")
			p.t.Fatalf("never true: %s (last error: %v)\nthe page says:\n%s", expression, err, Eval[string](p, "document.body.innerText"))
		}
	}
}

// Point is a place in the window, in CSS pixels.
type Point struct{ X, Y float64 }

// At waits for the element that a selector finds, and returns the place at the given shares of its width and height.
func (p *Page) At(selector string, across, down float64) Point {
	p.t.Helper()
	element := fmt.Sprintf("document.querySelector(%q)", selector)
	p.Await(element + ".checkVisibility()")
	return Eval[Point](p, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect();
		return {X: r.x + %g * r.width, Y: r.y + %g * r.height};
	})(%s)`, across, down, element))
}

// Click clicks the middle of an element with the mouse.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.ClickAt(p.At(selector, 0.5, 0.5), 1)
}

// ClickAt clicks a place once, or twice for a double-click.
func (p *Page) ClickAt(at Point, times int) {
	p.t.Helper()
	must(p.t, p.driver.click(at, times))
}

// MouseEvent is one event of a drag with the left button.
type MouseEvent string

// The events, by Chromium's names.
const (
	Press   MouseEvent = "mousePressed"
	Move    MouseEvent = "mouseMoved"
	Release MouseEvent = "mouseReleased"
)

// Mouse sends one event of a drag.
func (p *Page) Mouse(kind MouseEvent, at Point) {
	p.t.Helper()
	must(p.t, p.driver.mouse(kind, at))
}

// Drag moves the mouse from one place to another with the left button down.
func (p *Page) Drag(from, to Point) {
	p.t.Helper()
	p.Mouse(Press, from)
	p.Mouse(Move, Point{(from.X + to.X) / 2, (from.Y + to.Y) / 2})
	p.Mouse(Move, to)
	p.Mouse(Release, to)
}

// namedKeys are those that [Page.Type] knows by their control characters.
var namedKeys = map[rune]struct{ name, webDriver string }{'\t': {"Tab", "\ue004"}, '\r': {"Enter", "\ue007"}, '\x1b': {"Escape", "\ue00c"}}

// Type presses a key for each character: Tab for \t, Enter for \r and Esc for \x1b.
func (p *Page) Type(text string) {
	p.t.Helper()
	for _, key := range text {
		must(p.t, p.driver.press(key))
	}
}

// Enter types a line.
func (p *Page) Enter(line string) {
	p.t.Helper()
	p.Type(line + "\r")
}

// TypeOver selects all the text of a box with a triple click, and types.
func (p *Page) TypeOver(selector, text string) {
	p.t.Helper()
	p.ClickAt(p.At(selector, 0.5, 0.5), 3)
	p.Type(text)
}

// Screenshot saves the window as NAME.png in the folder $ORIEL_SCREENSHOTS, if that is set.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	if folder := os.Getenv("ORIEL_SCREENSHOTS"); folder != "" {
		file, err := p.driver.screenshot()
		must(p.t, err)
		must(p.t, os.WriteFile(filepath.Join(folder, name+".png"), file, 0o666))
	}
}
