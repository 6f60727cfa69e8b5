package session_test

import (
	"context"
	"image"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/session"
)

func TestMain(m *testing.M) { promise.Main(m.Run) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// opens counts how often the executor has opened each file.
var opens struct {
	sync.Mutex
	byPath map[string]int
}

func init() {
	render.RegisterProvider("counted", func(_ *promise.Context, path string, _ render.Part) (*dataset.Data, error) {
		opens.Lock()
		defer opens.Unlock()
		opens.byPath[path]++
		series, err := formats.Open([]string{path}, formats.Raw{})
		if err != nil {
			return nil, err
		}
		return series.Steps[0].Open()
	})
}

// ramps is a series in a folder. Step n has the values n to n+63, once it has been written.
type ramps struct {
	t   *testing.T
	dir string
	rt  *promise.Runtime
}

func (r ramps) path(step int) string {
	return filepath.Join(r.dir, "s"+strconv.Itoa(step)+"_4x4x4_uint8.raw")
}

func (r ramps) write(step int) {
	values := make([]byte, 64)
	for i := range values {
		values[i] = byte(step + i)
	}
	must(0, os.WriteFile(r.path(step), values, 0o600))
}

func (r ramps) Snapshot(_ context.Context, step int) (session.Snapshot, error) {
	return session.Snapshot{Key: step, Data: []render.Source{{Provider: "counted", Key: r.path(step)}}, Sources: []auto.Source{{Name: "data"}}}, nil
}

func (r ramps) expectOpens(want ...int) {
	r.t.Helper()
	opens.Lock()
	defer opens.Unlock()
	for step := range want {
		if got := opens.byPath[r.path(step)]; got != want[step] {
			r.t.Errorf("step %d was opened %d times, want %d", step, got, want[step])
		}
	}
}

func (r ramps) holdsNothing() bool { return must(r.rt.Usage(context.Background()))[0].Needs == 0 }

// start returns a session on a series of which 4 steps have been written.
func start(t *testing.T, keep int) (*session.Session, ramps) {
	opens.byPath = map[string]int{}
	r := ramps{t, t.TempDir(), must(promise.Start(promise.Config{Ranks: 1, Embedded: true}))}
	for step := range 4 {
		r.write(step)
	}
	s := session.New(must(render.New(r.rt, "go")), r, keep)
	t.Cleanup(func() {
		s.Close()
		testenv.Await(t, "the executor to hold no data", r.holdsNothing)
		must(0, r.rt.Close())
	})
	return s, r
}

func TestASurveyedStepThatIsRetainedIsDrawnWithoutOpeningItAgain(t *testing.T) {
	s, series := start(t, 0)
	first := must(s.Acquire(t.Context(), 0))
	defer first.Release()
	var last *session.OpenStep
	settings := auto.Settings{Layers: []auto.Layer{{Kind: render.Surface}}, Image: auto.Image{Size: &[2]int{40, 30}}}
	look := must(s.Complete(t.Context(), settings, session.Survey{Sources: first.Sources, Steps: []int{0, 1, 3},
		Visited: func(index int, step *session.OpenStep, err error) error {
			if index == 3 {
				last = step.Retain()
			}
			return err
		},
	}))
	defer last.Release()
	if got := *look.Settings.Layers[0].Range; got != [2]float64{0, 66} {
		t.Errorf("the range is %v, but the values go from 0 to 66", got)
	}
	var picture image.NRGBA
	must(0, s.Use(t.Context(), 3, func(step *session.OpenStep) error {
		return must(step.Shoot(t.Context(), look, auto.Pose{})).Draw(t.Context(), &picture)
	}))
	if picture.Rect.Size() != image.Pt(40, 30) || picture.At(20, 13) == picture.At(0, 0) {
		t.Errorf("the picture of %v has the background in its middle", picture.Rect.Size())
	}
	series.expectOpens(1, 1, 0, 1)
}

func TestOnlyTheMostRecentStepsStayOpen(t *testing.T) {
	s, series := start(t, 2)
	inUse := must(s.Acquire(t.Context(), 3))
	defer inUse.Release()
	for _, index := range []int{0, 1, 0, 2, 0, 1, 3} {
		must(s.Acquire(t.Context(), index)).Release()
	}
	series.expectOpens(1, 2, 1, 1)
}

func TestAStepThatCouldNotBeOpenedIsTriedAgain(t *testing.T) {
	s, series := start(t, 2)
	if _, err := s.Acquire(t.Context(), 4); err == nil {
		t.Fatal("a file that is not there was opened")
	}
	series.write(4)
	must(s.Acquire(t.Context(), 4)).Release()
}
