package jobs

import (
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
)

// framesPerStep returns image.frames for a series of some length. By default there are enough to reach the last keyframe, and
// keyframes without frames in data that stands still are two seconds apart.
func (j *Job) framesPerStep(steps int) int {
	length := j.Keyframes.Length()
	if length == 0 && steps == 1 {
		length = j.Keyframes.LengthAt(int(max(1, 2*setting.Or(j.Image.FPS, defaultFPS))))
	}
	return setting.Or(j.Image.Frames, max(1, (length+steps-1)/steps))
}

func (p *Plan) motion() auto.Motion {
	return auto.Motion{Keyframes: p.job.Keyframes, Orbit: p.job.Image.Orbit, Frames: p.Frames()}
}

// pose returns how the camera is moved for a frame.
func (p *Plan) pose(frame int) auto.Pose {
	if isCinema(p.job.Image.Path) {
		return p.job.Cinema.pose(frame % p.perStep)
	}
	return p.motion().Pose(frame)
}

// poses returns enough of the frames' poses to fit a camera to all of them.
func (p *Plan) poses() (poses []auto.Pose) {
	const enough = 720
	if !isCinema(p.job.Image.Path) {
		return p.motion().Poses()
	}
	for _, frame := range auto.Spread(p.Frames(), enough) {
		poses = append(poses, p.pose(frame))
	}
	return slices.Compact(poses)
}
