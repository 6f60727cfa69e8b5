package animate

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"path/filepath"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/placeholder"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/trace"
)

// fadeSeconds is how long a particle takes to fade, in the time of whoever watches.
const fadeSeconds = 0.5

const (
	frameMark     = "{frame}"
	defaultFrames = 240
	maxFrames     = 1_000_000
	maxFPS        = 240
)

// format is an encode.Format, or gifFormat.
type format int

const gifFormat format = -1

// A Film is a view played from its start to its end, as files. A view of all times skips MPI_Init and MPI_Finalize.
type Film struct {
	View View
	// Path ends in .mp4, .gif, .png or .jpg. Stills are numbered where it has {frame};
	// without that there is one, of the view's end.
	Path     string
	Frames   int // 0 for the default
	FPS      float64
	Timeline bool                  // in place of the particles
	Findings *Findings             // may be nil
	Progress func(done, total int) // may be nil
}

// Rendered is what Render made.
type Rendered struct {
	Paths   []string `json:"paths"`
	Frames  int      `json:"frame_count"`
	Seconds float64  `json:"render_s"`
}

func (f Film) format() (format, error) {
	if strings.EqualFold(filepath.Ext(f.Path), ".gif") {
		return gifFormat, nil
	}
	kind, err := encode.FormatOf(f.Path)
	if err != nil || kind.IsVector() {
		return 0, fault.Inputf("cannot tell the format of %s; name it .mp4, .gif, .png or .jpg", f.Path)
	}
	return format(kind), nil
}

func (f Film) isOneStill() bool {
	kind, _ := f.format()
	return kind != gifFormat && kind != format(encode.MP4) && !strings.Contains(f.Path, frameMark)
}

// Check reports what is wrong with the film, whatever the trace.
func (f Film) Check() error {
	kind, err := f.format()
	err = cmp.Or(err, placeholder.Check(f.Path, frameMark))
	switch {
	case err != nil:
		return err
	case f.Frames < 0 || f.Frames > maxFrames:
		return fault.Inputf("%d frames; there must be from 1 to %d", f.Frames, maxFrames)
	case !(f.FPS >= 0.01 && f.FPS <= maxFPS):
		return fault.Inputf("%v frames a second; there must be from 0.01 to %d", f.FPS, maxFPS)
	case f.Frames > 1 && f.isOneStill():
		return fault.Inputf("%d frames cannot go in %s; put %s in its name, or name it .mp4 or .gif", f.Frames, f.Path, frameMark)
	case kind == format(encode.MP4):
		_, err = encode.FindFFmpeg()
	}
	return cmp.Or(err, fault.Input(atomicfile.Check(f.framePath(0))))
}

// CheckFor reports what is wrong with the film as one of t.
func (f Film) CheckFor(t *trace.Trace) error {
	if f.Timeline {
		return f.View.checkTimeline(t)
	}
	return f.View.Check(t)
}

func (f Film) framePath(frame int) string {
	return strings.ReplaceAll(f.Path, frameMark, fmt.Sprintf("%04d", frame))
}

// Render draws the film's frames here, and has the executors compress them. So no other rank reads the trace.
func Render(ctx context.Context, rt *promise.Runtime, t *trace.Trace, f Film) (Rendered, error) {
	if err := f.Check(); err != nil {
		return Rendered{}, err
	}
	began := time.Now()
	draw, err := f.painter(t)
	if err == nil {
		f.Path, err = filepath.Abs(f.Path)
	}
	if err != nil {
		return Rendered{}, err
	}
	if f.isOneStill() {
		f.Frames = 1
	}
	f.Frames = cmp.Or(f.Frames, defaultFrames)
	out, err := f.newSink(ctx, rt, t)
	if err != nil {
		return Rendered{}, err
	}
	defer out.abort()

	w := f.View.Played(t)
	if f.Frames == 1 {
		w = f.View.Window(t)
	}
	step := float64(w.To-w.From) / float64(max(f.Frames-1, 1))
	fade := int64(min(step*fadeSeconds*f.FPS, float64(w.To-w.From)/16))
	for frame := range f.Frames {
		if err := cmp.Or(ctx.Err(), out.add(draw(w.To-int64(step*float64(f.Frames-1-frame)), fade))); err != nil {
			return Rendered{}, err
		}
		if f.Progress != nil {
			f.Progress(frame+1, f.Frames)
		}
	}
	err = out.finish()
	return Rendered{out.paths, f.Frames, time.Since(began).Seconds()}, err
}

func (f Film) painter(t *trace.Trace) (func(now, fade int64) *image.NRGBA, error) {
	if f.Timeline {
		timeline, err := NewTimeline(t, f.View, f.Findings)
		return timeline.Draw, err
	}
	player, err := NewPlayer(t, f.View)
	if err == nil {
		player.Show(f.Findings)
	}
	return player.Draw, err
}

// A sink makes files of frames.
type sink struct {
	paths  []string
	add    func(*image.NRGBA) error
	finish func() error
	abort  func() // does nothing after finish
}

func (f Film) newSink(ctx context.Context, rt *promise.Runtime, t *trace.Trace) (*sink, error) {
	kind, _ := f.format()
	if kind == format(encode.MP4) {
		movie, err := encode.NewMovie(ctx, f.Path, image.Pt(f.View.Width, f.View.Height), f.FPS)
		return &sink{[]string{f.Path}, movie.Add, movie.Close, movie.Abort}, err
	}
	c := &compressor{rt: rt, args: frameArgs{Format: kind, FPS: f.FPS}}
	s := &sink{
		add:    func(picture *image.NRGBA) error { return c.add(ctx, picture) },
		finish: func() error { return c.drainTo(ctx, 0) },
		abort:  func() {},
	}
	if kind != gifFormat {
		c.store = func(frame int, file []byte) error {
			s.paths = append(s.paths, f.framePath(frame))
			return atomicfile.WriteBytes(f.framePath(frame), file)
		}
		return s, nil
	}
	animation, err := atomicfile.Create(f.Path)
	s.paths, s.abort, c.args.Palette = []string{f.Path}, animation.Abort, gifPalette(Legend(t))
	c.store = func(frame int, file []byte) error {
		if _, err := animation.Write(gifPart(file, frame == 0)); err != nil || frame < f.Frames-1 {
			return err
		}
		if _, err := animation.WriteString(gifTrailer); err != nil {
			return err
		}
		return animation.Commit()
	}
	return s, err
}
