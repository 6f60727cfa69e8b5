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
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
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
	full   time.Duration // what the last full picture took

	// What the executors last prepared for this viewer.
	loadedStep   any
	loadedLayers []auto.Layer

	// What the last picture of a running simulation showed, or failed to.
	triedStep *insitu.Step
	// oldStep is the one that the simulation had long left when this viewer came, if it has sent no other.
	oldStep *insitu.Step
	// streaming says that the picture will soon be replaced, so it need not be exact.
	streaming bool
}

func (c *canvas) outdated() bool {
	latest, ok := c.field.Run.Latest()
	if !ok {
		return false
	}
	defer latest.Release()
	return latest != c.triedStep || c.streaming && c.field.Run.Status().State != insitu.Running
}

// lag says so if a step is not the simulation's present one, and will not soon be replaced.
func (c *canvas) lag(s *step) []string {
	if c.field.Run == nil {
		return nil
	}
	switch status := c.field.Run.Status(); {
	case int64(s.moment.Step) == status.Step:
	case isOver(status) && s.key == c.triedStep:
		return []string{fmt.Sprintf("This is step %d, the last that was sent. The simulation went on to step %d.", s.moment.Step, status.Step)}
	case s.key == c.oldStep:
		return []string{fmt.Sprintf("This is step %d, from an earlier visit. The simulation's next step will replace it.", s.moment.Step)}
	}
	return nil
}

func (c *canvas) slow() bool { return c.full == 0 || c.full > noticeable }

func (c *canvas) paint(ctx context.Context, o order) bool {
	picture := Picture{Viewer: o.Viewer, Serial: o.Serial, Draft: o.draft, Index: o.View.Step}
	if im := &o.View.Image; im.Transparent {
		im.Transparent, im.Background = false, &[3]float64{1, 1, 1} // the paper that its annotation is inked for
	}
	c.streaming = o.Playing
	if run := c.field.Run; run != nil {
		c.streaming = run.Status().State == insitu.Running
		if latest, ok := run.Latest(); ok {
			c.triedStep = latest
			latest.Release()
		}
	}
	err := c.field.shoot(ctx, o.View, func(s shot) error { return c.fill(ctx, &picture, o, s) })
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		picture.Error = err.Error()
	}
	Images.Publish(c.field.Runtime, picture)
	return true
}

func (c *canvas) fill(ctx context.Context, picture *Picture, o order, s shot) (err error) {
	scene := s.Scene
	if o.draft {
		scene = c.drafts.coarsen(scene, s.step.sources)
	}
	// Reading is kept out of the times, which steer the size of drafts.
	if c.loadedStep != s.step.key || !reflect.DeepEqual(c.loadedLayers, o.View.Layers) {
		if err := s.step.Load(ctx, scene); err != nil {
			return err
		}
		c.loadedStep, c.loadedLayers = s.step.key, o.View.Layers
	}
	if series := c.field.Series; o.Playing && series != nil {
		c.field.steps.prefetch((o.View.Step+1)%series.Steps(), scene)
	}
	started := time.Now()
	if err := s.draw(ctx, scene, &c.pixels); err != nil {
		return err
	}
	if o.draft {
		picture.Sketch = annotate.Sketch(image.Pt(s.Scene.Width, s.Scene.Height), s.overlay())
	} else {
		annotate.Draw(&c.pixels, s.overlay())
	}
	if picture.File, err = c.encode(ctx, o); err != nil {
		return err
	}
	took := time.Since(started)
	if o.draft {
		c.drafts.observe(took, s.Scene)
	} else {
		c.full = took
	}
	picture.Size = s.Settings.Image.Pixels()
	picture.Camera, picture.Step, picture.MS = s.Settings.Camera, s.step.moment.Step, took.Seconds()*1000
	if s.step.moment.HasTime && !s.step.moment.TimeIsStep {
		picture.Time = finite(s.step.moment.Time)
	}
	picture.Notes = append(c.lag(s.step), s.notes(ctx)...)
	picture.Extents, err = s.step.extents(ctx)
	return err
}

// encode gives a picture that will stay on the screen its exact pixels, if they are few enough bytes.
func (c *canvas) encode(ctx context.Context, o order) ([]byte, error) {
	var file bytes.Buffer
	if o.draft {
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
