package jobs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/session"
)

const (
	maxPictures     = 8
	maxPictureBytes = 256 << 20 // in all, though there are always two
)

// drawnShot is one frame on its way from the renderer to its file.
type drawnShot struct {
	encode.Page
	took time.Duration // the time of rendering alone
}

// writer annotates, encodes and stores frames while the next ones render. A fixed set of pictures goes round
// between the renderer and the writer, which bounds memory and holds the renderer back if the disk is slow.
type writer struct {
	plan    *Plan
	output  output
	journal *journal      // nil if there is nothing to resume
	movie   *encode.Movie // nil unless the output is one
	size    image.Point
	// finished is called for each frame that is stored, in order and never at once.
	finished func(frame int)
	shown    atomic.Bool // whether any picture has more than the background

	failed      context.Context // ends when a frame cannot be written
	group       *errgroup.Group
	compressing sync.WaitGroup
	free        chan *image.NRGBA // nil stands for a picture not yet made
	previous    chan struct{}     // closed when the frame before is through
}

// newWriter starts a writer, which must be closed.
func (p *Plan) newWriter(ctx context.Context, o output, size image.Point, finished func(frame int)) (w *writer, err error) {
	w = &writer{plan: p, output: o, size: size, finished: finished, previous: make(chan struct{})}
	close(w.previous)
	if o.movie != "" {
		if w.movie, err = encode.NewMovie(ctx, o.movie, w.size, p.job.Image.Rate()); err != nil {
			return nil, err
		}
	}
	w.free = make(chan *image.NRGBA, max(2, min(maxPictures, runtime.GOMAXPROCS(0)+1, maxPictureBytes/(4*size.X*size.Y))))
	go func() { // the first picture gets its memory while the data is read
		w.free <- w.newPicture()
		for range cap(w.free) - 1 {
			w.free <- nil
		}
	}()
	w.group, w.failed = errgroup.WithContext(ctx)
	return w, nil
}

func (p *Plan) pictureSize() image.Point {
	size := new(p.job.Figure()).Pixels()
	return image.Pt(size[0], size[1])
}

func (w *writer) newPicture() *image.NRGBA {
	picture := image.NewNRGBA(image.Rectangle{Max: w.size})
	hugepage.Advise(picture.Pix)
	return picture
}

// take waits for a picture to render into.
func (w *writer) take() (*image.NRGBA, error) {
	picture := <-w.free
	if picture == nil {
		picture = w.newPicture()
	}
	return picture, context.Cause(w.failed)
}

// draw renders a frame of a loaded step into one of the writer's pictures.
func (w *writer) draw(ctx context.Context, figure *session.Figure, step *session.OpenStep, frame int) (s drawnShot, err error) {
	picture, err := w.take()
	if err != nil {
		return s, err
	}
	started := time.Now()
	s.Page, err = figure.Draw(ctx, step, frame, picture)
	s.took = time.Since(started)
	return s, err
}

// put annotates a frame that has been drawn and stores it at a path, in the background.
func (w *writer) put(frame int, path string, s drawnShot) {
	w.compressing.Add(1)
	w.background(frame, s.Picture, func() error {
		if !w.shown.Load() && !isBlank(s.Picture, s.Background) {
			w.shown.Store(true)
		}
		if w.plan.keep != nil {
			w.plan.keep(frame, s.Page)
		}
		if w.plan.job.InMemory {
			w.compressing.Done()
			return nil
		}
		var content bytes.Buffer
		err := s.Write(&content, w.output.format)
		if w.compressing.Done(); err != nil {
			return err
		}
		if w.journal != nil {
			if err := w.journal.enter(newEntry(frame, content.Bytes())); err != nil {
				return fmt.Errorf("cannot write %s: %w", path, rootCause(err))
			}
		}
		return w.labelled(path, atomicfile.WriteBytes(path, content.Bytes()))
	})
}

// keep passes on a frame that an earlier run has stored.
func (w *writer) keep(frame int) error {
	picture, err := w.take()
	if err != nil {
		return err
	}
	w.background(frame, picture, func() error {
		if w.movie == nil {
			return nil
		}
		return readStill(w.output.still(frame), picture)
	})
	return nil
}

func (w *writer) keepAll(frames []int64) error {
	for _, frame := range frames {
		if err := w.keep(int(frame)); err != nil {
			return err
		}
	}
	return nil
}

// background runs store beside those of other frames, and the rest in the order of the calls.
func (w *writer) background(frame int, picture *image.NRGBA, store func() error) {
	previous, through := w.previous, make(chan struct{})
	w.previous = through
	w.group.Go(func() error {
		defer func() {
			close(through)
			w.free <- picture
		}()
		err := store()
		<-previous
		if err != nil {
			return err
		}
		w.finished(frame)
		if w.movie == nil {
			return nil
		}
		return w.movie.Add(picture)
	})
}

// close returns when every frame that was put is through. It finishes a movie if that is whole, and else removes it.
func (w *writer) close(whole bool) error {
	err := w.group.Wait()
	if w.movie == nil {
		return err
	}
	if err != nil || !whole {
		w.movie.Abort()
		return err
	}
	return w.labelled(w.output.movie, w.movie.Close())
}

// labelled labels a file of a live run, unless writing it has failed, and passes that error on.
func (w *writer) labelled(path string, err error) error {
	if err == nil && w.plan.live != nil {
		labelAsLive(path)
	}
	return err
}

func readStill(path string, picture *image.NRGBA) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	decoded, err := png.Decode(bytes.NewReader(content))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// A movie's frames are opaque, so both pixel formats agree, and this one is copied without conversion.
	draw.Draw((*image.RGBA)(picture), picture.Rect, decoded, image.Point{}, draw.Src)
	return nil
}

// rootCause strips the name of a file that the user never asked for.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
