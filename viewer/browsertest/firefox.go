package browsertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// preferences keep Firefox from looking up any other host.
const preferences = `user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
`

// firefox speaks WebDriver BiDi, which Firefox serves by itself. Debian has no geckodriver.
type firefox struct {
	t      testing.TB
	socket *websocket.Conn
	tab    string
	calls  int
}

type object = map[string]any

// OpenFirefox is [Open] with Firefox. The page has no Context, and so no Do or NewTab.
func OpenFirefox(t testing.TB, url string) *Page {
	t.Helper()
	program, profile := testenv.Require(t, "firefox-esr"), t.TempDir()
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o600))
	cmd := testenv.Command(t, program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	cmd.Env = append(cmd.Env, "HOME="+profile)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Cancel(), cmd.Wait() })
	var server struct {
		Port int `json:"ws_port"`
	}
	testenv.Await(t, "Firefox to listen", func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return json.Unmarshal(text, &server) == nil
	})
	socket, _, err := websocket.Dial(t.Context(), fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), nil)
	must(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1)

	f := &firefox{t: t, socket: socket}
	var tab struct{ Context string }
	must(t, f.call("session.new", object{"capabilities": object{}}, nil))
	must(t, f.call("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil))
	must(t, f.call("browsingContext.create", object{"type": "tab"}, &tab))
	f.tab = tab.Context
	must(t, f.call("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": windowWidth, "height": windowHeight}}, nil))
	must(t, f.call("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "complete"}, nil))
	return &Page{t: t, driver: f}
}

// call sends a command and waits for its result. What the page has thrown meanwhile fails the test.
func (f *firefox) call(method string, parameters object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	f.calls++
	err := wsjson.Write(ctx, f.socket, object{"id": f.calls, "method": method, "params": parameters})
	for err == nil {
		var reply struct {
			ID      int
			Error   string
			Message string
			Result  json.RawMessage
			Params  struct{ Type, Level, Text string }
		}
		switch err = wsjson.Read(ctx, f.socket, &reply); {
		case reply.Params.Type == "javascript" && reply.Params.Level == "error":
			f.t.Errorf("in the page: %s", reply.Params.Text)
		case reply.ID != f.calls:
		case reply.Error != "":
			return fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
		case result != nil:
			return json.Unmarshal(reply.Result, result)
		default:
			return nil
		}
	}
	return err
}

func (f *firefox) evaluate(expression string) (json.RawMessage, error) {
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	expression = "(async () => JSON.stringify(await (" + expression + ") ?? null))()"
	err := f.call("script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		err = errors.New(reply.ExceptionDetails.Text)
	}
	return json.RawMessage(reply.Result.Value), err
}

func (f *firefox) perform(device string, actions []object) error {
	return f.call("input.performActions", object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (f *firefox) click(at Point, times int) error {
	actions := []object{{"type": "pointerMove", "x": int(at.X), "y": int(at.Y)}}
	for range times {
		actions = append(actions, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	// Releasing the device keeps two clicks in a row from counting as a double-click.
	return errors.Join(f.perform("pointer", actions), f.call("input.releaseActions", object{"context": f.tab}, nil))
}

func (f *firefox) mouse(kind MouseEvent, at Point) error {
	actions := []object{{"type": "pointerMove", "x": int(at.X), "y": int(at.Y)}}
	if button, ok := map[MouseEvent]string{Press: "pointerDown", Release: "pointerUp"}[kind]; ok {
		actions = append(actions, object{"type": button, "button": 0})
	}
	return f.perform("pointer", actions)
}

func (f *firefox) press(r rune) error {
	value := string(r)
	if key, named := namedKeys[r]; named {
		value = key.webDriver
	}
	return f.perform("key", []object{{"type": "keyDown", "value": value}, {"type": "keyUp", "value": value}})
}

func (f *firefox) screenshot() ([]byte, error) {
	var reply struct{ Data []byte }
	err := f.call("browsingContext.captureScreenshot", object{"context": f.tab}, &reply)
	return reply.Data, err
}
