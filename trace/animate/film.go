package animate

import (
	"cmp"
	"context"
	"errors"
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

func (f Film) framePath(frame int) string {
	return strings.ReplaceAll(f.Path, frameMark, fmt.Sprintf("%04d", frame))
}

// Render draws the film's frames as tasks, dealt round the executors, which read the trace from t.Path.
func Render(ctx context.Context, rt *promise.Runtime, t *trace.Trace, f Film) (Rendered, error) {
	if err := cmp.Or(f.Check(), f.View.Check(t)); err != nil {
		return Rendered{}, err
	}
	source, err := filepath.Abs(t.Path)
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
	out, err := f.newSink(ctx)
	if err != nil {
		return Rendered{}, err
	}
	defer out.abort()

	lent.Store(source, t)
	defer lent.Delete(source)
	began, played := time.Now(), f.View.Played(t)
	if f.Frames == 1 {
		played = f.View.Window(t)
	}
	if err := f.drawFrames(ctx, rt, scene{source, f.View}, played, out.add); err != nil {
		return Rendered{}, err
	}
	err = out.finish()
	return Rendered{out.paths, f.Frames, time.Since(began).Seconds()}, err
}

// drawFrames keeps two frames in hand for each executor, and passes them on in order.
func (f Film) drawFrames(ctx context.Context, rt *promise.Runtime, s scene, w trace.Window, add func(frame int, data []byte) error) (err error) {
	kind, _ := f.format()
	step := float64(w.To-w.From) / float64(max(f.Frames-1, 1))
	args := frameArgs{Scene: s, Format: kind, FPS: f.FPS, Fade: int64(min(step*fadeSeconds*f.FPS, float64(w.To-w.From)/16))}
	executors := rt.Executors()
	executors = executors[:min(len(executors), f.Frames)]
	var inHand []promise.Promise[[]byte]
	defer func() { err = cmp.Or(err, clearStages(ctx, rt, s, executors, inHand)) }()
	for frame := range f.Frames {
		for next := frame + len(inHand); next < f.Frames && len(inHand) < 2*len(executors); next++ {
			args.Now = w.To - int64(step*float64(f.Frames-1-next))
			inHand = append(inHand, promise.Exec(rt, drawFrame, args, promise.On(executors[next%len(executors)]), promise.Uses(1)))
		}
		data, err := promise.Get(ctx, rt, inHand[0])
		if err != nil {
			return err
		}
		if inHand = inHand[1:]; f.Progress != nil {
			f.Progress(frame+1, f.Frames)
		}
		if err := add(frame, data); err != nil {
			return err
		}
	}
	return nil
}

// clearStages returns once no executor uses the trace, so that the caller may close it.
func clearStages(ctx context.Context, rt *promise.Runtime, s scene, executors []int, unwanted []promise.Promise[[]byte]) (err error) {
	ctx = context.WithoutCancel(ctx)
	for _, frame := range unwanted {
		_, _ = promise.Get(ctx, rt, frame)
	}
	for _, rank := range executors {
		_, failure := promise.Get(ctx, rt, promise.Exec(rt, clearStage, s, promise.On(rank), promise.Uses(1)))
		err = errors.Join(err, failure)
	}
	return err
}

// A sink stores frames as drawFrame returns them.
type sink struct {
	paths  []string
	add    func(frame int, data []byte) error
	finish func() error
	abort  func() // does nothing after finish
}

func (f Film) newSink(ctx context.Context) (*sink, error) {
	s := &sink{paths: []string{f.Path}}
	switch kind, _ := f.format(); kind {
	case format(encode.MP4):
		movie, err := encode.NewMovie(ctx, f.Path, image.Pt(f.View.Width, f.View.Height), f.FPS)
		s.add = func(_ int, pixels []byte) error { return movie.Add(pictureOf(pixels, f.View)) }
		s.finish, s.abort = movie.Close, movie.Abort
		return s, err
	case gifFormat:
		file, err := atomicfile.Create(f.Path)
		s.add = func(frame int, data []byte) error {
			_, err := file.Write(gifPart(data, frame == 0))
			return err
		}
		s.finish, s.abort = func() error {
			if _, err := file.WriteString(gifTrailer); err != nil {
				return err
			}
			return file.Commit()
		}, file.Abort
		return s, err
	}
	s.paths, s.finish, s.abort = nil, func() error { return nil }, func() {}
	s.add = func(frame int, data []byte) error {
		s.paths = append(s.paths, f.framePath(frame))
		return atomicfile.WriteBytes(f.framePath(frame), data)
	}
	return s, nil
}
