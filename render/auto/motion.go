package auto

import (
	"iter"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render"
)

// Motion says how a camera moves from frame to frame.
type Motion struct {
	Keyframes Keyframes
	// Orbit is in degrees a frame, on top of the keyframes.
	Orbit float64
	// Views, if any, take the place of both: the frames go through them again and again.
	Views []Pose
	// Frames is the length of the movie, or 0 if that is not known.
	Frames int
}

// Pose returns the pose of a frame.
func (m Motion) Pose(frame int) Pose { return m.pose(m.route(), frame) }

func (m Motion) route() *route {
	if len(m.Keyframes) == 0 {
		return nil
	}
	return &route{keys: m.Keyframes, places: m.Keyframes.places(m.Frames)}
}

func (m Motion) pose(r *route, frame int) Pose {
	if len(m.Views) > 0 {
		return m.Views[frame%len(m.Views)]
	}
	pose := Pose{Turn: float64(frame) * math.Mod(m.Orbit, 360)}
	if r != nil {
		pose.route, pose.frame = r, frame
	}
	return pose
}

// Cameras yields some frames, evenly spread, with their views in a movie whose camera would otherwise be base.
func (m Motion) Cameras(base render.Camera, most int) iter.Seq2[int, render.Camera] {
	return func(yield func(int, render.Camera) bool) {
		r := m.route()
		for _, frame := range Spread(m.Frames, most) {
			if !yield(frame, m.pose(r, frame).Apply(base)) {
				return
			}
		}
	}
}

// Poses returns enough of the frames' poses to fit a camera to all of them. They must not be used concurrently.
func (m Motion) Poses() (poses []Pose) {
	const enough = 720
	r, frames := m.route(), m.Frames
	if frames == 0 {
		frames = m.Keyframes.Length()
	}
	for _, frame := range Spread(frames, enough) {
		poses = append(poses, m.pose(r, frame))
	}
	if (m.Frames > enough || m.Frames == 0) && m.Orbit != 0 {
		for turn := range 360 { // the frames picked may all fall on one side
			poses = append(poses, Pose{Turn: float64(turn)})
		}
	}
	return slices.Compact(poses)
}

// Spread picks at most most of the numbers below count, evenly, with the first and the last.
func Spread(count, most int) []int {
	picked := make([]int, min(count, most))
	for i := range picked {
		picked[i] = i * (count - 1) / max(1, len(picked)-1)
	}
	return picked
}

// aim is [Pose.Apply] for fitting the data into view: it turns the camera, and leaves out where keyframes move it to.
func (p Pose) aim(camera render.Camera) render.Camera {
	posed := p.Apply(camera)
	posed.Eye, posed.LookAt = posed.Eye.Add(camera.LookAt.Sub(posed.LookAt)), camera.LookAt
	return posed
}
