package field

import (
	"context"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/session"
)

// mostPreviewed bounds the frames of a preview. A longer movie is sampled evenly.
const mostPreviewed = 5000

// previewFrame is one frame of the movie that a view's job would make.
type previewFrame struct {
	Frame  int         `json:"frame"`
	Step   int         `json:"step"`
	Camera auto.Camera `json:"camera"`
}

// flight returns the way of the camera through a view's keyframes, so that the page previews exactly what a job draws.
func (f *Field) flight(ctx context.Context, view View) (frames []previewFrame, err error) {
	steps := 1
	if f.Series != nil {
		steps = f.Series.Steps()
	}
	err = f.shoot(ctx, view, func(s session.Shot) error {
		perStep := f.framesPerStep(view.Keyframes.Length(), steps)
		motion := auto.Motion{Keyframes: view.Keyframes, Frames: steps * perStep}
		if view.Keyframes.Length() == 0 {
			return fault.Inputf("the view has no keyframes with frames of their own")
		}
		for frame, c := range motion.Cameras(s.Scene.Camera, mostPreviewed) {
			frames = append(frames, previewFrame{frame, frame / perStep, auto.Camera{Eye: &c.Eye, LookAt: &c.LookAt, Up: &c.Up, FOV: &c.FOV, Orthographic: &c.Orthographic}})
		}
		return nil
	})
	return frames, err
}

// framesPerStep returns the job's own, or more if a movie of some length needs them.
func (f *Field) framesPerStep(length, steps int) int {
	return max(1, f.FramesPerStep, (length+steps-1)/steps)
}
