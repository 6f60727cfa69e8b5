package session

import (
	"context"
	"image"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/encode"
)

// Shot is one picture of a step, with every choice made.
type Shot struct {
	Step *OpenStep
	Look *auto.Look
	// Scene is what is drawn: the look's, from the shot's camera. A draft may put a cheaper one in its place.
	Scene  render.Scene
	moment auto.Moment
}

// Shoot returns the shot of a look, with its camera turned to a pose.
func (s *OpenStep) Shoot(ctx context.Context, look *auto.Look, pose auto.Pose) (Shot, error) {
	return s.shoot(ctx, look, pose, 0)
}

// shoot has the axes mark some source.
func (s *OpenStep) shoot(ctx context.Context, look *auto.Look, pose auto.Pose, source int) (Shot, error) {
	shot := Shot{Step: s, Look: look, Scene: look.Scene, moment: s.Moment}
	shot.Scene.Camera = pose.Apply(look.Scene.Camera)
	err := shot.moment.Locate(ctx, s, source)
	return shot, err
}

// Size returns the picture's width and height.
func (s Shot) Size() image.Point { return image.Pt(s.Scene.Width, s.Scene.Height) }

// Load reads and prepares what the shot needs. [Shot.Draw] would do so too, so this only keeps reading out of its time.
func (s Shot) Load(ctx context.Context) error { return s.Step.Load(ctx, s.Scene) }

// Draw renders the shot into a picture, which it gives the shot's size. It reuses the picture's pixels if they are enough.
func (s Shot) Draw(ctx context.Context, picture *image.NRGBA) error {
	size := s.Size()
	bytes := 4 * size.X * size.Y
	if cap(picture.Pix) < bytes {
		picture.Pix = make([]byte, bytes)
	}
	*picture = image.NRGBA{Pix: picture.Pix[:bytes], Stride: 4 * size.X, Rect: image.Rectangle{Max: size}}
	return s.Step.Render(ctx, s.Scene, picture)
}

// Overlay returns the shot's colour bars, axes and labels.
func (s Shot) Overlay() annotate.Overlay { return s.Look.Overlay(s.Scene.Camera, s.moment) }

// Page returns a picture that has been drawn with the overlay that is to go over it. The step may have been released by then.
func (s Shot) Page(picture *image.NRGBA) encode.Page {
	return encode.Page{Picture: picture, Annotation: s.Overlay(), Background: s.Scene.Background, DPI: setting.Or(s.Look.Settings.Image.DPI, 0)}
}

// Annotate puts the overlay on a picture that has been drawn. The step may have been released by then.
func (s Shot) Annotate(picture *image.NRGBA) { annotate.Draw(picture, s.Overlay()) }
