package auto

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/render"
)

var fromX = render.Camera{Eye: render.Vec3{11, 2, 3}, LookAt: render.Vec3{1, 2, 3}, Up: render.Vec3{0, 0, 1}, FOV: 30}

func sameView(a, b render.Camera) bool {
	right := func(c render.Camera) render.Vec3 { return c.Up.Cross(c.Eye.Sub(c.LookAt)).Unit() }
	return a.Eye.Sub(b.Eye).Length()+a.LookAt.Sub(b.LookAt).Length()+right(a).Sub(right(b)).Length()+math.Abs(a.FOV-b.FOV) < 1e-6
}

func camerasOf(m Motion, base render.Camera) (cameras []render.Camera) {
	for _, camera := range m.Cameras(base, m.Frames) {
		cameras = append(cameras, camera)
	}
	return cameras
}

func TestKeyframesGoRoundTheSubject(t *testing.T) {
	for name, c := range map[string]struct {
		last    Keyframe
		halfway render.Vec3 // from the point looked at
	}{
		"to the far side":      {Keyframe{From: &render.Vec3{-1, 0, 0}}, render.Vec3{0, 10, 0}},
		"the other way round":  {Keyframe{From: &render.Vec3{-1, 0, 0}, Turn: -180}, render.Vec3{0, -10, 0}},
		"a whole turn":         {Keyframe{Turn: 360}, render.Vec3{-10, 0, 0}},
		"up, and turning flat": {Keyframe{From: &render.Vec3{0, 0, 1}}, render.Vec3{5, -5, math.Sqrt(50)}},
		"nearer":               {Keyframe{Eye: &render.Vec3{1.1, 2, 3}}, render.Vec3{1, 0, 0}},
	} {
		want := fromX
		want.Eye = want.LookAt.Add(c.halfway)
		if got := (Motion{Keyframes: Keyframes{{}, c.last}, Frames: 21}).Pose(10).Apply(fromX); !sameView(got, want) {
			t.Errorf("%s: halfway the camera is %+v, not %+v", name, got, want)
		}
	}
}

func TestACameraMeetsItsKeyframesSmoothly(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	vector := func() *render.Vec3 {
		return &render.Vec3{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
	}
	for range 30 {
		var keys Keyframes
		for i := range 4 {
			keys = append(keys, Keyframe{Frame: new(400*i + random.IntN(100)), Eye: new(vector().Unit().Scale(20)), LookAt: vector(), Up: vector(), FOV: new(10 + 50*random.Float64())})
		}
		cameras := camerasOf(Motion{Keyframes: keys, Frames: 1400}, fromX)
		for _, k := range keys {
			if want := (render.Camera{Eye: *k.Eye, LookAt: *k.LookAt, Up: *k.Up, FOV: *k.FOV}); !sameView(cameras[*k.Frame], want) {
				t.Fatalf("frame %d is %+v, not %+v", *k.Frame, cameras[*k.Frame], want)
			}
		}
		for i := 2; i < len(cameras); i++ {
			jerk := cameras[i].Eye.Add(cameras[i-2].Eye).Sub(cameras[i-1].Eye.Scale(2)).Length()
			if distance := cameras[i].Eye.Sub(cameras[i].LookAt).Length(); jerk > 0.01 || distance < 15 {
				t.Fatalf("at frame %d the speed changes by %v, %v from the subject", i, jerk, distance)
			}
		}
	}
}

func TestKeyframesThatAreAlikeHoldTheCamera(t *testing.T) {
	keys := Keyframes{{}, {Turn: 90, Zoom: new(2.0)}, {}, {Turn: 90, Frame: new(-11)}}
	cameras := camerasOf(Motion{Keyframes: keys, Frames: 41}, fromX)
	held := render.Camera{Eye: render.Vec3{1, 12, 3}, LookAt: fromX.LookAt, Up: fromX.Up, FOV: 15.2615}
	for frame := 10; frame <= 20; frame++ {
		got := cameras[frame]
		if got.FOV = math.Round(1e4*got.FOV) / 1e4; !sameView(got, held) {
			t.Fatalf("frame %d is %+v", frame, got)
		}
	}
	for frame, got := range camerasOf(Motion{Keyframes: keys.Written(fromX).Numbered(41), Frames: 41}, held) {
		if !sameView(got, cameras[frame]) {
			t.Fatalf("written out, frame %d is %+v and not %+v", frame, got, cameras[frame])
		}
	}
}
