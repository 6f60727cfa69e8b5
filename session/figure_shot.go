package session

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"image/draw"
	"reflect"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
)

// drawnPanel is the picture of a panel that is held at one step, which serves later frames while its scene stays the same.
type drawnPanel struct {
	scene  render.Scene
	pixels *image.RGBA
}

// Size returns the width and height of the frames.
func (f *Figure) Size() image.Point { return image.Pt(f.given.Pixels()[0], f.given.Pixels()[1]) }

// Draw renders a frame of the step that was last loaded, into a picture of the figure's size. The page that it returns
// has the annotation, and stays good when the figure has gone on.
func (f *Figure) Draw(ctx context.Context, step *OpenStep, frame int, picture *image.NRGBA) (encode.Page, error) {
	l := f.fitted
	if len(l.Panels) == 0 {
		shot, err := step.Shoot(ctx, l.Looks[0], f.given.Motion(0).Pose(frame))
		if err == nil {
			err = shot.Draw(ctx, picture)
		}
		return shot.Page(picture), err
	}
	annotation := l.Annotation(step.Moment)
	clearTo(picture, annotation.Background)
	for i, look := range l.Looks {
		panel, own := annotate.Panel{Area: l.Areas[i], Tag: l.Tag(i)}, step
		if index, isHeld := f.given.StepOf(i); isHeld {
			own = f.held[index]
		}
		if look == nil {
			panel.Plot = f.plots[i].plot(f.marked(i, own))
			panel.Plot.Title = cmp.Or(l.Panels[i].Title, panel.Plot.Title)
		} else if err := f.drawPanel(ctx, own, i, frame, &panel, annotate.Part(picture, panel.Area)); err != nil {
			return encode.Page{}, l.InPanel(i, err)
		}
		annotation.Panels = append(annotation.Panels, panel)
	}
	return encode.Page{Picture: picture, Annotation: annotation, Background: annotation.Background, DPI: setting.Or(l.Image.DPI, 0)}, nil
}

func (f *Figure) drawPanel(ctx context.Context, step *OpenStep, i, frame int, panel *annotate.Panel, part *image.NRGBA) error {
	look := f.fitted.Looks[i]
	source := look.Scene.Layers[0].Source
	for step.Sources[source].Filter != nil {
		source = step.Sources[source].Filter.Source
	}
	shot, err := step.shoot(ctx, look, f.given.Motion(i).Pose(frame), source)
	if err != nil {
		return err
	}
	panel.Overlay = shot.Overlay()
	pixels := (*image.RGBA)(part) // which is copied without conversion
	if before, found := f.drawn[i]; found && reflect.DeepEqual(before.scene, shot.Scene) {
		draw.Draw(pixels, part.Rect, before.pixels, image.Point{}, draw.Src)
		return nil
	}
	if err := step.Render(ctx, f.amongPanels(i, shot.Scene), part); err != nil {
		return err
	}
	if _, isHeld := f.given.StepOf(i); isHeld && f.given.Frames > 1 {
		f.drawn[i] = drawnPanel{shot.Scene, image.NewRGBA(part.Rect)}
		draw.Draw(f.drawn[i].pixels, part.Rect, pixels, image.Point{}, draw.Src)
	}
	return nil
}

// marked returns the moments that a panel's plot shows: its own, or those of all the pictures if they are held.
func (f *Figure) marked(panel int, own *OpenStep) (moments []auto.Moment) {
	if _, isHeld := f.given.StepOf(panel); isHeld || !f.given.IsStill() {
		return []auto.Moment{own.Moment}
	}
	for _, index := range f.given.HeldSteps() {
		moments = append(moments, f.held[index].Moment)
	}
	return moments
}

// clearTo gives a picture the pixels that the renderer gives a background.
func clearTo(picture *image.NRGBA, background [4]float64) {
	var paper color.RGBA
	if background[3] > 0 {
		paper = color.RGBA(annotate.Colour([3]float64(background[:3])))
	}
	draw.Draw((*image.RGBA)(picture), picture.Rect, image.NewUniform(paper), image.Point{}, draw.Src)
}
