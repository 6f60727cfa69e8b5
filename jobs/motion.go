package jobs

import "github.com/oriel-hpc/oriel/internal/setting"

// framesPerStep returns image.frames for a series of some length. By default there are enough to reach the last keyframe, and
// keyframes without frames in data that stands still are two seconds apart.
func (j *Job) framesPerStep(steps int) int {
	figure, longest := j.Figure(), 1
	for _, settings := range figure.Pictures {
		length := settings.Keyframes.Length()
		if length == 0 && steps == 1 {
			length = settings.Keyframes.LengthAt(int(max(1, 2*j.Image.Rate())))
		}
		longest = max(longest, length)
	}
	return setting.Or(j.Image.Frames, (longest+steps-1)/steps)
}
