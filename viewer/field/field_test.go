package field

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func TestMain(m *testing.M) { promise.Main(m.Run) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// served is a panel behind a server.
type served struct {
	*Field
	t    *testing.T
	url  string
	view View
}

func stepFile(dir string, step int) string {
	return filepath.Join(dir, fmt.Sprintf("s%d_4x4x4_uint8.raw", step))
}

// serve serves a series of 8 steps, in which step n has the values n to n+63.
func serve(t *testing.T) *served {
	dir := t.TempDir()
	for step := range 8 {
		values := make([]byte, 64)
		for i := range values {
			values[i] = byte(step + i)
		}
		check(t, os.WriteFile(stepFile(dir, step), values, 0o600))
	}
	return serveFolder(t, dir, promise.Config{Ranks: 3, Embedded: true})
}

// serveFolder serves the raw files of a folder.
func serveFolder(t *testing.T, dir string, config promise.Config) *served {
	job := &jobs.Job{Data: jobs.Data{Path: []string{"*.raw"}}}
	job.Anchor(dir)
	timeline, rt := must(job.Follow()), must(promise.Start(config))
	f := New(Config{Runtime: rt, Renderer: must(render.New(rt, "auto")), Name: "s", Folder: dir, Series: timeline, Jobs: timeline})
	var handlers sync.WaitGroup
	handler := f.Panel().Handler
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers.Add(1)
		defer handlers.Done()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.Close()
		handlers.Wait()
		f.Close()
		testenv.Await(t, "the executors to hold no data", func() bool {
			needs := 0
			for _, usage := range must(rt.Usage(context.Background())) {
				needs += usage.Needs
			}
			return needs == 0
		})
		check(t, rt.Close())
	})
	s := &served{Field: f, t: t, url: server.URL}
	var o startup
	s.ask("start", [2]int{160, 120}, &o)
	s.view = o.View
	return s
}

func (s *served) post(name, body string) (status int, answer string) {
	response := must(http.Post(s.url+"/"+name, "", strings.NewReader(body)))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s *served) ask(name string, question, answer any) {
	s.t.Helper()
	status, text := s.post(name, string(must(json.Marshal(question))))
	if status != http.StatusOK {
		s.t.Fatalf("%s: %s", name, text)
	}
	check(s.t, json.Unmarshal([]byte(text), answer))
}

type client struct {
	t      *testing.T
	socket *websocket.Conn
	serial int64
}

func (s *served) connect() *client {
	socket, _, err := websocket.Dial(s.t.Context(), s.url+"/socket", nil)
	check(s.t, err)
	socket.SetReadLimit(-1)
	s.t.Cleanup(func() { _ = socket.CloseNow() })
	return &client{t: s.t, socket: socket}
}

func (c *client) request(view View, cause Cause) {
	c.serial++
	check(c.t, wsjson.Write(c.t.Context(), c.socket, map[string]any{"render": Request{Serial: c.serial, View: view, Cause: cause}}))
}

// see returns the full picture of a view, or its error.
func (c *client) see(view View) Picture { return c.await(view, Edit) }

// await returns the draft of a view that is being dragged, or the full picture of any other.
func (c *client) await(view View, cause Cause) Picture {
	ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Timeout)
	defer cancel()
	for c.request(view, cause); ; {
		kind, message, err := c.socket.Read(ctx)
		check(c.t, err)
		if kind != websocket.MessageBinary {
			continue
		}
		end := 4 + binary.BigEndian.Uint32(message)
		picture := Picture{File: message[end:]}
		check(c.t, json.Unmarshal(message[4:end], &picture))
		check(c.t, wsjson.Write(ctx, c.socket, map[string]bool{"shown": true}))
		if picture.Serial == c.serial && picture.Draft == (cause == Drag) {
			return picture
		}
	}
}

func TestTheFirstViewSuitsTheWholeSeries(t *testing.T) {
	s := serve(t)
	if got := *s.view.Layers[0].Range; got[0] > 0 || got[1] <= 63 {
		t.Errorf("the range is %v, but the values go from 0 to 70", got)
	}
	var h histogram
	s.ask("histogram", histogramRequest{Step: 1, Field: "value", Log: true}, &h)
	if h.Min != 0 || h.Max < 1.806 || h.Max > 1.807 {
		t.Errorf("the logarithms of 1 to 64 go from %g to %g", h.Min, h.Max)
	}
}

func TestViewersDoNotDisturbEachOther(t *testing.T) {
	s := serve(t)
	var mu sync.Mutex
	drawn := map[int64]int{}
	defer Images.React(s.Runtime, func(p Picture) { mu.Lock(); drawn[p.Viewer]++; mu.Unlock() })()

	stalled, a, b := s.connect(), s.connect(), s.connect()
	small := s.view
	small.Image.Size = &[2]int{100, 50}
	for step := range 8 {
		s.view.Step, small.Step = step, 7-step
		stalled.request(s.view, Edit)
		for c, view := range map[*client]View{a: s.view, b: small} {
			picture := c.see(view)
			config, _, err := image.DecodeConfig(bytes.NewReader(picture.File))
			if err != nil || picture.Step != view.Step || [2]int{config.Width, config.Height} != *view.Image.Size {
				t.Fatalf("asked for step %d at %v, and got step %d at %+v (%v %s)", view.Step, *view.Image.Size, picture.Step, config, err, picture.Error)
			}
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if least := min(drawn[1], drawn[2], drawn[3]); least > maxInFlight {
		t.Errorf("a browser that reads nothing was drawn %d pictures", least)
	}
}

func TestABadViewGetsAnErrorAndTheNextAPicture(t *testing.T) {
	s := serve(t)
	c := s.connect()
	for want, spoil := range map[string]func(*View){
		"there is no step 8": func(v *View) { v.Step = 8 },
		"image.size":         func(v *View) { v.Image.Size = &[2]int{1 << 20, 1 << 20} },
		"camera.eye":         func(v *View) { v.Camera.Eye = v.Camera.LookAt },
		"nonesuch":           func(v *View) { v.Layers = append(v.Layers[:0:0], v.Layers...); v.Layers[0].Field = "nonesuch" },
	} {
		bad := s.view
		spoil(&bad)
		if got := c.see(bad).Error; !strings.Contains(got, want) {
			t.Errorf("the error %q does not name %q", got, want)
		}
		if got := c.see(s.view).Error; got != "" {
			t.Errorf("after %q: %s", want, got)
		}
	}
}

func TestAStepThatWasHalfWrittenIsReadAgain(t *testing.T) {
	s := serve(t)
	c := s.connect()
	s.view.Step = 3
	check(t, os.WriteFile(stepFile(s.Folder, 3), make([]byte, 10), 0o600))
	if c.see(s.view).Error == "" {
		t.Error("a short file was drawn")
	}
	check(t, os.WriteFile(stepFile(s.Folder, 3), make([]byte, 64), 0o600))
	if got := c.see(s.view).Error; got != "" {
		t.Error(got)
	}
}

func TestBadCallsAreRefused(t *testing.T) {
	s := serve(t)
	view := string(must(json.Marshal(s.view)))
	for _, c := range [][3]string{
		{"start", `[0, 5]`, "image.size"},
		{"complete", `{"view": {"layers": [{"colour": 1}]}}`, "unknown field"},
		{"complete", `"` + strings.Repeat("x", 5<<20), "too large"},
		{"histogram", `{"source": "other"}`, `no source "other"`},
		{"probe", `{"view": ` + view + `}`, "a pixel or a point"},
		{"probe", `{"view": ` + view + `, "pixel": [160, 0]}`, "outside the picture"},
	} {
		if status, answer := s.post(c[0], c[1]); status != http.StatusBadRequest || !strings.Contains(answer, c[2]) {
			t.Errorf("%s %.60s: got %d %q, want %q", c[0], c[1], status, answer, c[2])
		}
	}
}

func TestSavingAJobNeverReplacesAFile(t *testing.T) {
	s := serve(t)
	s.view.Step = 5
	var one, all jobFile
	s.ask("job", jobRequest{View: s.view, Save: true}, &one)
	s.ask("job", jobRequest{View: s.view, Save: true, AllSteps: true}, &all)
	for path, frames := range map[string]int{one.Path: 1, all.Path: 8} {
		if got := must(must(jobs.Load(path)).Plan(jobs.Part{})).Frames(); got != frames || one.Path == all.Path {
			t.Errorf("%s has %d frames, want %d", path, got, frames)
		}
	}
}

func TestFilesThatAreAddedJoinTheSeries(t *testing.T) {
	s := serve(t)
	c := s.connect()
	hear := func(steps int) {
		ctx, cancel := context.WithTimeout(t.Context(), testenv.Timeout)
		defer cancel()
		for want := fmt.Sprintf(`"steps":%d}`, steps); ; {
			_, message, err := c.socket.Read(ctx)
			if check(t, err); strings.Contains(string(message), want) {
				return
			}
		}
	}
	hear(8)
	check(t, os.WriteFile(stepFile(s.Folder, 8), make([]byte, 10), 0o600))
	if s.Series.Refresh(); s.Series.Steps() != 8 {
		t.Error("a half-written file has joined")
	}
	check(t, os.WriteFile(stepFile(s.Folder, 8), slices.Repeat([]byte{200}, 64), 0o600))
	hear(9)
	check(t, os.Remove(stepFile(s.Folder, 0)))
	hear(8)
	for step, least := range map[int]float64{0: 1, 7: 200} {
		var h histogram
		if s.ask("histogram", histogramRequest{Step: step, Field: "value"}, &h); h.Min != least {
			t.Errorf("step %d starts at %g, want %g", step, h.Min, least)
		}
	}
}

func TestAFileThatIsWrittenAgainIsReadAgain(t *testing.T) {
	s := serve(t)
	s.view.Step = 3
	before := s.connect().see(s.view)
	check(t, os.WriteFile(stepFile(s.Folder, 3), slices.Repeat([]byte{60}, 64), 0o600))
	c := s.connect()
	testenv.Await(t, "the new picture", func() bool { return !bytes.Equal(c.see(s.view).File, before.File) })
	var h histogram
	if s.ask("histogram", histogramRequest{Step: 3, Field: "value"}, &h); h.Min != 60 || h.Max != 60 {
		t.Errorf("a file that now holds only 60 goes from %g to %g", h.Min, h.Max)
	}
}

func TestAJobThatVersion1SavedOpensWhole(t *testing.T) {
	s, fixture := serve(t), filepath.Join("testdata", "version1-view.toml")
	old := must(jobs.LoadAs(fixture, filepath.Join(s.Folder, "old.toml")))
	s.Settings = old.Settings()
	var o startup
	var saved jobFile
	s.ask("start", old.Image.Size, &o)
	s.ask("job", jobRequest{View: o.View, AllSteps: true}, &saved)
	_, want, _ := strings.Cut(string(old.Text), "[camera]")
	want = strings.Replace(want, "axes =", "antialias = 1\naxes =", 1) // the default that it was saved under
	if _, got, _ := strings.Cut(saved.Text, "[camera]"); got != want || want == "" {
		t.Errorf("opened and saved again, the job is:\n%s", saved.Text)
	}
}
