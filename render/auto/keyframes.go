package auto

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
)

// Keyframe is one [[keyframe]] table. What it leaves open stays as it was at the keyframe before, or at first as [Camera] has it.
type Keyframe struct {
	// Frame counts from 0, or from the end if negative. Keyframes without one are spread evenly.
	Frame  *int         `toml:"frame,omitempty" json:"frame,omitempty"`
	Eye    *render.Vec3 `toml:"eye,omitempty" json:"eye,omitempty"`
	LookAt *render.Vec3 `toml:"look_at,omitempty" json:"look_at,omitempty"`
	From   *render.Vec3 `toml:"from,omitempty" json:"from,omitempty"`
	Up     *render.Vec3 `toml:"up,omitempty" json:"up,omitempty"`
	FOV    *float64     `toml:"fov,omitempty" json:"fov,omitempty"`
	Zoom   *float64     `toml:"zoom,omitempty" json:"zoom,omitempty"`
	// Turn is in degrees about up, on the way from the keyframe before. Beside Eye or From, it only chooses the way round.
	Turn float64 `toml:"turn,omitempty" json:"turn,omitempty"`
}

// Keyframes are the places that a camera passes through, in order.
type Keyframes []Keyframe

const (
	maxKeyframes = 1000
	maxFrame     = 1_000_000
)

func (keys Keyframes) check() error {
	c, latest := setting.Checker{Table: "keyframe"}, map[bool]int{} // by whether it counts from the end
	for i, k := range keys {
		c.Index = i
		c.Require(i < maxKeyframes, "frame", "a camera has at most %d keyframes", maxKeyframes)
		Camera{Eye: k.Eye, LookAt: k.LookAt, From: k.From, Up: k.Up, FOV: k.FOV, Zoom: k.Zoom}.check(&c)
		if c.Within("turn", -1e6, 1e6, k.Turn); k.Frame != nil {
			frame := *k.Frame
			before, found := latest[frame < 0]
			c.Within("frame", -maxFrame, maxFrame-1, float64(frame))
			c.Require(!found || frame > before, "frame", "%d does not come after %d; list the keyframes in the order of their frames", frame, before)
			latest[frame < 0] = frame
		}
	}
	return c.Err
}

// Length returns how many frames the keyframes call for, or 0 if they leave that to the movie.
func (keys Keyframes) Length() int {
	if len(keys) == 0 || slices.ContainsFunc(keys, func(k Keyframe) bool { return setting.Or(k.Frame, 0) < 0 }) {
		return 0
	}
	return setting.Or(keys[len(keys)-1].Frame, -1) + 1
}

// LengthAt returns a number of frames in which the keyframes that are not counted from 0 can be some way apart.
func (keys Keyframes) LengthAt(apart int) int {
	last, fromEnd := -apart, 0
	for _, k := range keys {
		if frame := setting.Or(k.Frame, -1); frame >= 0 {
			last = frame
		} else {
			last, fromEnd = last+apart, max(fromEnd, -1-frame)
		}
	}
	return max(last, 0) + fromEnd + 1
}

// CheckFor refuses keyframes that have no place in a movie of so many frames. Zero stands for a movie whose end is not known.
func (keys Keyframes) CheckFor(frames int) error {
	c := setting.Checker{Table: "keyframe", Index: len(keys) - 1}
	c.Require(frames > 0 || len(keys) < 2 || keys.Length() > 0, "frame", "the movie's length is not known, so give the last keyframe a frame, and count all from 0")
	places := keys.places(frames)
	for c.Index = 1; c.Index < len(keys) && frames > 1; c.Index++ {
		c.Require(places[c.Index] > places[c.Index-1], "frame", "in a movie of %d frames it does not come after the keyframe before it; give image.frames more, or change it", frames)
	}
	return c.Err
}

// places returns each keyframe's frame in a movie of some length.
func (keys Keyframes) places(frames int) []float64 {
	places, placed := make([]float64, len(keys)), 0
	for i, k := range keys {
		switch {
		case k.Frame != nil && *k.Frame < 0:
			places[i] = float64(frames + *k.Frame)
		case k.Frame != nil:
			places[i] = float64(*k.Frame)
		case i > 0 && i == len(keys)-1:
			places[i] = float64(frames - 1)
		case i > 0:
			continue
		}
		for between := placed + 1; between < i; between++ {
			places[between] = places[placed] + (places[i]-places[placed])*float64(between-placed)/float64(i-placed)
		}
		placed = i
	}
	return places
}

// cameras returns the view at each keyframe, for a movie whose camera would otherwise be base.
func (keys Keyframes) cameras(base render.Camera) (cameras []render.Camera) {
	camera, fov, zoom := base, base.FOV, 1.0
	for _, k := range keys {
		arm := Pose{Turn: k.Turn}.Apply(camera).Eye.Sub(camera.LookAt)
		if camera.LookAt = setting.Or(k.LookAt, camera.LookAt); k.From != nil {
			arm = k.From.Unit().Scale(arm.Length())
		} else if k.Eye != nil && *k.Eye != camera.LookAt {
			arm = k.Eye.Sub(camera.LookAt)
		}
		if k.Up != nil {
			base.Up = *k.Up
		}
		if k.FOV != nil {
			fov, zoom = *k.FOV, 1
		}
		zoom = setting.Or(k.Zoom, zoom)
		camera.Eye, camera.FOV = camera.LookAt.Add(arm), zoomed(fov, zoom)
		for _, camera.Up = range []render.Vec3{base.Up, unit(2), unit(1)} {
			if sine(arm, camera.Up) > 1e-6 {
				break
			}
		}
		cameras = append(cameras, camera)
	}
	return cameras
}

// Written returns the keyframes with their cameras written out, so that they no longer depend on base.
func (keys Keyframes) Written(base render.Camera) (written Keyframes) {
	for i, c := range keys.cameras(base) {
		written = append(written, Keyframe{Frame: keys[i].Frame, Eye: &c.Eye, LookAt: &c.LookAt, Up: &c.Up, FOV: &c.FOV, Turn: keys[i].Turn})
	}
	return written
}

// Numbered returns the keyframes, each with its own frame of a movie of some length, counted from 0.
func (keys Keyframes) Numbered(frames int) Keyframes {
	keys, before := slices.Clone(keys), -1
	for i, place := range keys.places(frames) {
		before = max(before+1, int(math.Round(place)))
		keys[i].Frame = new(before)
	}
	return keys
}

// station is a camera in the terms in which it moves smoothly: round what it looks at and not through it, with a level horizon,
// and magnifying at an even rate. Angles are in radians.
type station [8]float64

// The parts of a station, after the three of the point looked at.
const (
	azimuth = 3 + iota
	elevation
	roll
	logDistance
	logSlope
)

// globe has two axes in the plane of the horizon, and then the pole.
type globe [3]render.Vec3

// globeOf takes the up that most cameras have for the pole. Among equals it prefers z, since a view from above cannot have that.
func globeOf(cameras []render.Camera) globe {
	votes := map[render.Vec3]float64{}
	for _, c := range cameras {
		votes[c.Up.Unit()] += 1 + c.Up.Unit()[2]/(2*maxKeyframes)
	}
	pole := slices.MaxFunc(cameras, func(a, b render.Camera) int { return cmp.Compare(votes[a.Up.Unit()], votes[b.Up.Unit()]) }).Up.Unit()
	first := pole.Cross(unit(0))
	if first.Length() < 0.5 {
		first = pole.Cross(unit(1))
	}
	return globe{first.Unit(), pole.Cross(first.Unit()), pole}
}

// axes returns the directions to the eye, and up and right in its picture, before any roll.
func (g globe) axes(s station) (back, up, right render.Vec3) {
	level := g[0].Scale(math.Cos(s[azimuth])).Add(g[1].Scale(math.Sin(s[azimuth])))
	sin, cos := math.Sincos(s[elevation])
	back, up = level.Scale(cos).Add(g[2].Scale(sin)), level.Scale(-sin).Add(g[2].Scale(cos))
	return back, up, up.Cross(back)
}

func (g globe) station(c render.Camera) (s station) {
	arm := c.Eye.Sub(c.LookAt)
	back := arm.Unit()
	up, level := back.Cross(c.Up.Cross(back)), back
	if sine(back, g[2]) < 1e-6 { // at a pole, the picture's up says from which side it is reached
		level = up.Scale(-back.Dot(g[2]))
	}
	copy(s[:], c.LookAt[:])
	s[azimuth], s[elevation] = math.Atan2(level.Dot(g[1]), level.Dot(g[0])), math.Atan2(back.Dot(g[2]), back.Cross(g[2]).Length())
	_, levelUp, right := g.axes(s)
	s[roll], s[logDistance], s[logSlope] = math.Atan2(up.Dot(right), up.Dot(levelUp)), math.Log(arm.Length()), math.Log(math.Tan(c.FOV*degree/2))
	return s
}

func (g globe) camera(s station, orthographic bool) render.Camera {
	back, up, right := g.axes(s)
	lookAt := render.Vec3(s[:3])
	return render.Camera{
		Eye: lookAt.Add(back.Scale(math.Exp(s[logDistance]))), LookAt: lookAt, Up: up.Scale(math.Cos(s[roll])).Add(right.Scale(math.Sin(s[roll]))),
		FOV: 2 * math.Atan(math.Exp(s[logSlope])) / degree, Orthographic: orthographic,
	}
}

// route is the way of a camera through some keyframes. It is not safe for concurrent use.
type route struct {
	keys   Keyframes
	places []float64

	// These are for the base camera that was last asked for.
	base     render.Camera
	globe    globe
	stations []station
}

// camera returns the view at a frame, turned further by some degrees.
func (r *route) camera(base render.Camera, frame, turn float64) render.Camera {
	if r.stations == nil || r.base != base {
		r.resolve(base)
	}
	next, _ := slices.BinarySearch(r.places, frame)
	s := r.stations[min(next, len(r.stations)-1)]
	if from := next - 1; next > 0 && next < len(r.stations) {
		length := r.places[next] - r.places[from]
		t := (frame - r.places[from]) / length
		for part := range s { // Hermite's cubic
			start := r.stations[from][part]
			s[part] = start + (s[part]-start)*t*t*(3-2*t) + length*t*(1-t)*((1-t)*r.speed(from, part)-t*r.speed(next, part))
		}
	}
	s[azimuth] += turn * degree
	return r.globe.camera(s, base.Orthographic)
}

func (r *route) resolve(base render.Camera) {
	cameras := r.keys.cameras(base)
	r.base, r.globe, r.stations = base, globeOf(cameras), nil
	// nearest picks among the angles that are whole turns apart. Half a turn goes anticlockwise.
	nearest := func(angle, wanted float64) float64 {
		return angle + 2*math.Pi*math.Round((wanted-angle)/(2*math.Pi)+1e-9)
	}
	for i, camera := range cameras {
		s := r.globe.station(camera)
		if i > 0 {
			before := r.stations[i-1]
			s[azimuth], s[roll] = nearest(s[azimuth], before[azimuth]+r.keys[i].Turn*degree), nearest(s[roll], before[roll])
		}
		r.stations = append(r.stations, s)
	}
}

// speed is how fast a part of the station changes at a keyframe. As Fritsch and Butland choose it, the camera never overshoots,
// and it rests between two keyframes that are alike. It starts and ends at rest.
func (r *route) speed(at, part int) float64 {
	if at == 0 || at == len(r.stations)-1 {
		return 0
	}
	before, after := r.places[at]-r.places[at-1], r.places[at+1]-r.places[at]
	in, out := (r.stations[at][part]-r.stations[at-1][part])/before, (r.stations[at+1][part]-r.stations[at][part])/after
	if !(in*out > 0) {
		return 0
	}
	return 3 * (before + after) / ((before+2*after)/in + (2*before+after)/out)
}
