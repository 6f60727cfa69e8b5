package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"time"
)

// salvage deals with the outputs that other runs have left unfinished. An oriel that was killed leaves a movie's
// frames in their hidden folder, and they become that run's movie now.
func (r *recorder) salvage(ctx context.Context) {
	for n := 1; r.output.numbered(n).isUsed(); n++ {
		left := r.output.numbered(n)
		if left.owner() == "" || r.claim != nil && left == r.claim.output {
			continue
		}
		if err := r.complete(ctx, left); err != nil && !errors.Is(err, errClaimed) {
			r.options.note("an earlier run's output is left unfinished: %v", err)
		}
	}
}

func (r *recorder) complete(ctx context.Context, o output) error {
	c, err := o.lock()
	if err != nil {
		return err
	}
	defer c.close()
	if !c.locked { // there is no telling whether another oriel is still at work
		return nil
	}
	if o.movie != "" {
		if err := r.completeMovie(ctx, o); err != nil {
			return err
		}
	}
	return c.tidy()
}

// completeMovie encodes a movie's frames, unless it was made after the last of them.
func (r *recorder) completeMovie(ctx context.Context, o output) error {
	frames := o.existing(framePlaceholder)
	if len(frames) == 0 {
		return nil
	}
	last := o.still(int(frames[len(frames)-1]))
	switch made := modified(o.movie); {
	case made.After(modified(last)):
		return nil
	case holdsData(o.movie) && made.Before(modified(o.markPath())):
		return fmt.Errorf("%s is older than the frames %s; move it away, and they become a movie", o.movie, o.stills)
	}
	size, err := sizeOfStill(last)
	if err != nil {
		return err
	}
	w, err := r.newWriter(ctx, o, size, func(int) {})
	if err != nil {
		return err
	}
	err = w.keepAll(frames)
	if err = cmp.Or(w.close(err == nil), err); err == nil {
		r.options.note("made %s of the %d frames that an earlier run had left", o.movie, len(frames))
	}
	return err
}

// modified returns the zero time for a file that is not there.
func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

func sizeOfStill(path string) (image.Point, error) {
	file, err := os.Open(path)
	if err != nil {
		return image.Point{}, err
	}
	defer func() { _ = file.Close() }()
	config, err := png.DecodeConfig(file)
	if err != nil {
		return image.Point{}, fmt.Errorf("%s: %w", path, err)
	}
	return image.Pt(config.Width, config.Height), nil
}
