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

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/render/encode"
)

const (
	maxPictures     = 8
	maxPictureBytes = 256 << 20 // in all, though there are always two
)

// writer annotates, encodes and stores frames while the next ones render. A fixed set of pictures goes round
// between the renderer and the writer, which bounds memory and holds the renderer back if the disk is slow.
type writer struct {
	output  output
	journal *journal      // nil if there is nothing to resume
	movie   *encode.Movie // nil unless the output is one
	size    image.Point
	// finished is called for each frame that is stored, in order and never at once.
	finished func(frame int)

	group       *errgroup.Group
	compressing sync.WaitGroup
	free        chan *image.NRGBA // nil stands for a picture not yet made
	previous    chan struct{}     // closed when the frame before is through
}

// start returns a context that ends when a frame cannot be written.
func (w *writer) start(ctx context.Context) context.Context {
	w.free = make(chan *image.NRGBA, max(2, min(maxPictures, runtime.GOMAXPROCS(0)+1, maxPictureBytes/(4*w.size.X*w.size.Y))))
	for range cap(w.free) {
		w.free <- nil
	}
	w.previous = make(chan struct{})
	close(w.previous)
	w.group, ctx = errgroup.WithContext(ctx)
	return ctx
}

// take waits for a picture to render into.
func (w *writer) take(ctx context.Context) (*image.NRGBA, error) {
	picture := <-w.free
	if picture == nil {
		picture = image.NewNRGBA(image.Rectangle{Max: w.size})
	}
	return picture, context.Cause(ctx)
}

// put annotates and stores a rendered frame, in the background.
func (w *writer) put(frame int, path string, picture *image.NRGBA, annotate func()) {
	w.compressing.Add(1)
	w.background(frame, picture, func() error {
		annotate()
		var content bytes.Buffer
		err := encode.Still(&content, picture, w.output.format)
		if w.compressing.Done(); err != nil {
			return err
		}
		if w.journal != nil {
			if err := w.journal.enter(newEntry(frame, content.Bytes())); err != nil {
				return fmt.Errorf("cannot write %s: %w", path, rootCause(err))
			}
		}
		return atomicfile.WriteBytes(path, content.Bytes())
	})
}

// keep passes on a frame that an earlier run has stored.
func (w *writer) keep(ctx context.Context, frame int) error {
	picture, err := w.take(ctx)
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

// wait returns when every frame that was put is through.
func (w *writer) wait() error { return w.group.Wait() }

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
