package field

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"reflect"
	"time"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

const (
	// noticeable is the wait for a full picture beyond which a draft is sent first.
	noticeable = 150 * time.Millisecond
	// largestPNG keeps an exact picture from holding up the next drag on a slow link.
	largestPNG   = 512 << 10
	draftQuality = 80
)

// canvas draws and encodes the frames of one viewer, and publishes them.
type canvas struct {
	field  *Field
	pixels image.NRGBA
	drafts draftSize
	full   time.Duration // the time that the last full picture took

	// loaded is what the executors last prepared for this viewer.
	loaded loaded

	// triedStep is the simulation's step that the last picture showed, or failed to show.
	triedStep *insitu.Step
	// oldStep is the one that the simulation had long left when this viewer came, if it has sent no other.
	oldStep *insitu.Step
	// streaming says that the picture will soon be replaced, so it need not be exact.
	streaming bool
}

// loaded is what decides whether a frame has to read or build anything before it can draw.
type loaded struct {
	step    any
	layers  []auto.Layer
	filters map[string]scene.FilterSettings
	// draft is part of it because data that does not fit in the budget is drafted from a coarser copy. A full frame
	// may evict that copy, and one that is cancelled may still occupy the executors when the next draft begins.
	draft bool
}

func (l loaded) equals(other loaded) bool {
	return l.step == other.step && l.draft == other.draft && reflect.DeepEqual(l.layers, other.layers) && reflect.DeepEqual(l.filters, other.filters)
}

func (c *canvas) outdated() bool {
	latest, ok := c.field.run.Latest()
	if !ok {
		return false
	}
	defer latest.Release()
	return latest != c.triedStep || c.streaming && c.field.run.Status().State != insitu.Running
}

// lag says so if a step is not the simulation's present one, and will not soon be replaced.
func (c *canvas) lag(s *session.OpenStep) []string {
	if c.field.run == nil {
		return nil
	}
	switch status := c.field.run.Status(); {
	case int64(s.Moment.Step) == status.Step:
	case session.IsOver(status) && s.Live == c.triedStep:
		return []string{fmt.Sprintf("This is step %d, the last that was sent. The simulation went on to step %d.", s.Moment.Step, status.Step)}
	case s.Live == c.oldStep:
		return []string{fmt.Sprintf("This is step %d, from an earlier visit. The simulation's next step will replace it.", s.Moment.Step)}
	}
	return nil
}

func (c *canvas) slow() bool { return c.full == 0 || c.full > noticeable }

func (c *canvas) draw(ctx context.Context, frame frameRequest) bool {
	picture := Picture{Viewer: frame.Viewer, Serial: frame.Serial, Draft: frame.draft, Index: frame.View.Step}
	if im := &frame.View.Image; im.Transparent {
		im.Transparent, im.Background = false, &[3]float64{1, 1, 1} // the paper that its annotation is inked for
	}
	c.streaming = frame.Playing
	if run := c.field.run; run != nil {
		c.streaming = run.Status().State == insitu.Running
		if latest, ok := run.Latest(); ok {
			c.triedStep = latest
			latest.Release()
		}
	}
	err := c.field.shoot(ctx, frame.View, func(s session.Shot) error { return c.fill(ctx, &picture, frame, s) })
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		picture.Error = err.Error()
	}
	Images.Publish(c.field.Runtime, picture)
	return true
}

func (c *canvas) fill(ctx context.Context, picture *Picture, frame frameRequest, full session.Shot) (err error) {
	shot, step := full, full.Step
	if frame.draft {
		shot.Scene = c.drafts.coarsen(full.Scene, step.Sources)
	}
	// Reading is kept out of the times, which steer the size of drafts.
	if wanted := (loaded{step.Key, frame.View.Layers, frame.View.Filters, frame.draft}); !c.loaded.equals(wanted) {
		c.loaded = loaded{} // a load that is cut short has still disturbed what was there
		if err := shot.Load(ctx); err != nil {
			return err
		}
		c.loaded = wanted
	}
	if series := c.field.Series; frame.Playing && series != nil {
		c.field.session.Prefetch((frame.View.Step+1)%series.Steps(), shot.Scene)
	}
	started := time.Now()
	if err := shot.Draw(ctx, &c.pixels); err != nil {
		return err
	}
	if frame.draft {
		picture.Sketch = annotate.ForPage(full.Size(), full.Overlay())
	} else {
		full.Annotate(&c.pixels)
	}
	if picture.File, err = c.encode(ctx, frame); err != nil {
		return err
	}
	took := time.Since(started)
	if frame.draft {
		c.drafts.observe(took, full.Scene)
	} else {
		c.full = took
	}
	picture.Size = full.Look.Settings.Image.Pixels()
	picture.Camera, picture.Step, picture.MS = full.Look.Settings.Camera, step.Moment.Step, took.Seconds()*1000
	if step.Moment.HasTime && !step.Moment.TimeIsStep {
		picture.Time, picture.TimeUnits, picture.Date = finite(step.Moment.Time), units.Pretty(step.Moment.TimeUnits), step.Moment.Date()
	}
	picture.Notes = append(c.lag(step), notesOn(ctx, full)...)
	picture.Extents, err = extentsOf(ctx, step)
	return err
}

// encode gives a picture that will stay on the screen its exact pixels, if they are few enough bytes.
func (c *canvas) encode(ctx context.Context, frame frameRequest) ([]byte, error) {
	var file bytes.Buffer
	if frame.draft {
		// The conversion shares the pixels, which are opaque, and takes the encoder's fast path.
		err := jpeg.Encode(&file, (*image.RGBA)(&c.pixels), &jpeg.Options{Quality: draftQuality})
		return file.Bytes(), err
	}
	if !c.streaming {
		if err := encode.Still(&file, &c.pixels, encode.PNG); err != nil || file.Len() <= largestPNG {
			return file.Bytes(), err
		}
		file.Reset()
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err := encode.Still(&file, &c.pixels, encode.JPEG)
	return file.Bytes(), err
}
