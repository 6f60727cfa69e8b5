package surface

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
)

var unitBox = geom.Box{Min: geom.Vec{-1, -1, -1}, Max: geom.Vec{1, 1, 1}}

// through returns the depths at which a ray enters and leaves a box.
func through(box geom.Box, origin, dir geom.Vec) (enter, leave float64) {
	enter, leave = math.Inf(-1), math.Inf(1)
	for axis := range 3 {
		a, b := (box.Min[axis]-origin[axis])/dir[axis], (box.Max[axis]-origin[axis])/dir[axis]
		enter, leave = max(enter, min(a, b)), min(leave, max(a, b))
	}
	return enter, leave
}

// above looks straight down on the cube, which just fills the picture.
func above(t testing.TB, size int) *kernels.View {
	return newView(t, kernels.Camera{Eye: geom.Vec{0, 0, 5}, Up: geom.Vec{0, 1, 0}, Orthographic: true, Height: 2}, size, size)
}

func requireDepth(t *testing.T, seed, pixel int, got float32, want, tolerance float64) {
	t.Helper()
	if float64(got) != want && !(math.Abs(float64(got)-want) <= tolerance) {
		t.Fatalf("seed %d, pixel %d: depth %v, want %v", seed, pixel, got, want)
	}
}

// The field is trilinear everywhere, so any grid holds it exactly, and a coarse
// one has cells that a ray's cubic crosses up to three times.
func TestIsosurfaceIsTheFirstCrossingOfAFineMarch(t *testing.T) {
	eachSeed(t, 30, func(seed int, r *rand.Rand) {
		centre, tilt := randomVec(r, 0.5), randomVec(r, 0.1)
		f := func(p geom.Vec) float64 { p = p.Sub(centre); return p[0]*p[1]*p[2] + tilt.Dot(p) }
		view, s, box := randomView(t, r), Source{Block: wholeBlock(t, cube([]int{1, 2, 19}[seed%3]), f)}, unitBox
		if seed%2 == 0 {
			box.Min[0], box.Max[2] = -0.43, 0.27
			s.Clip = &box
		}
		got, missed := picture(t, view, must(NewIsosurface(t.Context(), s, 0.01, grey, 1))(t)), 0
		eachRay(view, func(i int, origin, dir geom.Vec) {
			const steps = 300
			enter, leave := through(box, origin, dir)
			enter = max(enter, 0)
			level := func(depth float64) float64 { return f(origin.Add(dir.Scale(depth))) - 0.01 }
			want, step := math.Inf(1), (leave-enter)/steps
			for n := steps - 1.0; n >= 0 && step > 0; n-- {
				if level(enter+n*step)*level(enter+(n+1)*step) < 0 {
					want = enter + (n+0.5)*step
				}
			}
			if depth := float64(got.Depth[i]); depth < want-step && math.Abs(level(depth)) < 1e-5 && depth >= enter && depth <= leave {
				missed++ // two crossings within one step of the march
				return
			}
			requireDepth(t, seed, i, got.Depth[i], want, step)
		})
		if missed > 5 {
			t.Errorf("seed %d: %d pixels are nearer than the march finds", seed, missed)
		}
	})
}

func TestIsosurfaceOfABallIsShadedSmoothly(t *testing.T) {
	stretched, cells := cube(40), cube(40)
	cells.CellData = true
	for i := range 61 {
		stretched.Coordinates[0] = append(stretched.Coordinates[0], math.Sinh(float64(i-30)/30)/math.Sinh(1))
	}
	stretched.Dims[0] = 61
	for name, grid := range map[string]geom.Grid{"uniform": cube(40), "rectilinear": stretched, "cell data": cells} {
		s := Source{Block: wholeBlock(t, grid, func(p geom.Vec) float64 { return p.Dot(p) })}
		view := above(t, 100)
		got := picture(t, view, must(NewIsosurface(t.Context(), s, 0.64, grey, 1))(t))
		eachRay(view, func(i int, origin, _ geom.Vec) {
			switch off := math.Hypot(origin[0], origin[1]); {
			case off > 0.8:
				requireDepth(t, 0, i, got.Depth[i], math.Inf(1), 0)
			case off < 0.75:
				height := math.Sqrt(0.64 - off*off)
				requireDepth(t, 0, i, got.Depth[i], 5-height, 0.005)
				if want := 255 * 0.87 * height / 0.8; math.Abs(red(got.Color[i])-want) > 1.5 {
					t.Fatalf("%s, pixel %d: grey %v, want %v", name, i, red(got.Color[i]), want)
				}
			}
		})
	}
}

func TestIsosurfaceInAPlaneOfTheGridHasNoHoles(t *testing.T) {
	grid := cube(8)
	eachSeed(t, 30, func(seed int, r *rand.Rand) {
		sign, view := float64(seed%2*2-1), randomView(t, r)
		s := Source{Block: wholeBlock(t, grid, func(p geom.Vec) float64 { return sign * 4 * p[seed%3] })}
		var plane geom.Vec
		plane[seed%3] = -0.25
		got := picture(t, view, must(NewIsosurface(t.Context(), s, -sign, grey, 1))(t))
		want := picture(t, view, must(NewSlice(s, plane, plane, grey))(t))
		eachRay(view, func(i int, origin, dir geom.Vec) {
			if p := origin.Add(dir.Scale(float64(min(got.Depth[i], want.Depth[i])))); max(math.Abs(p[0]), math.Abs(p[1]), math.Abs(p[2])) < 0.999 {
				requireDepth(t, seed, i, got.Depth[i], float64(want.Depth[i]), 1e-5)
			}
		})
	})
}

func TestIsosurfaceJustAboveTheBackgroundHasNoHoles(t *testing.T) {
	s := Source{Block: wholeBlock(t, cube(8), func(p geom.Vec) float64 { return 1e6 * max(p[2]-0.25, 0) })}
	view := newView(t, kernels.Camera{Eye: geom.Vec{0.3, 0.2, 2}, Up: geom.Vec{0, 1, 0}, FOV: 30}, 50, 50)
	got := picture(t, view, must(NewIsosurface(t.Context(), s, 1e-30, grey, 1))(t))
	eachRay(view, func(i int, origin, dir geom.Vec) {
		requireDepth(t, 0, i, got.Depth[i], (0.25-origin[2])/dir[2], 1e-5)
	})
}

func TestGridFarFromTheOriginLooksTheSame(t *testing.T) {
	for _, depth := range []int{1, 9} {
		at := func(offset geom.Vec) Target {
			grid := cube(8)
			grid.Dims[2], grid.Origin = depth, grid.Origin.Add(offset)
			s := Source{Block: wholeBlock(t, grid, func(p geom.Vec) float64 { return p.Sub(offset).Length() })}
			s.ColorBy = s.Block
			view := newView(t, kernels.Camera{Eye: offset.Add(geom.Vec{1, 2, 4}), LookAt: offset, Up: geom.Vec{0, 0, 1}, FOV: 40}, 50, 50)
			return picture(t, view, must(NewIsosurface(t.Context(), s, 1.2, grey, 1))(t), must(NewSlice(s, offset, geom.Vec{1, 0, 0}, grey))(t))
		}
		want := at(geom.Vec{})
		requireSame(t, depth, at(geom.Vec{1e8, -3e7, 5e6}), want)
		if drawn(want) < 50 {
			t.Errorf("only %d pixels are drawn", drawn(want))
		}
	}
}

func TestIsosurfaceTakesColourAndThresholdFromOtherFields(t *testing.T) {
	axis := func(a int) *kernels.Block { return wholeBlock(t, cube(5), func(p geom.Vec) float64 { return p[a] }) }
	s, view := Source{Block: axis(2), ColorBy: axis(0), Threshold: &Threshold{axis(1), -0.3, 0.5}}, above(t, 40)
	got := picture(t, view, must(NewIsosurface(t.Context(), s, 0.1, ramp(-1, 1), 1))(t))
	eachRay(view, func(i int, origin, _ geom.Vec) {
		if origin[1] < -0.3 || origin[1] > 0.5 {
			requireDepth(t, 0, i, got.Depth[i], math.Inf(1), 0)
		} else if want := 127.5 * (origin[0] + 1); math.Abs(red(got.Color[i])-want) > 0.51 {
			t.Fatalf("pixel %d: red %v, want %v", i, red(got.Color[i]), want)
		}
	})
}

func TestNaNLeavesAHoleAndSpoilsNothingElse(t *testing.T) {
	s := Source{Block: wholeBlock(t, cube(8), func(p geom.Vec) float64 {
		if p[0] == 0 && p[1] == 0 {
			return math.NaN()
		}
		return p[2] + p[0]/8
	})}
	view := above(t, 32)
	for name, layer := range map[string]Layer{
		"isosurface": must(NewIsosurface(t.Context(), s, 0.1, grey, 1))(t),
		"slice":      must(NewSlice(s, geom.Vec{}, geom.Vec{1, 0, 8}, grey))(t),
		"boundary":   must(NewBoundary(t.Context(), s, grey, 1))(t),
	} {
		got := picture(t, view, layer)
		eachRay(view, func(i int, origin, _ geom.Vec) {
			hole := max(math.Abs(origin[0]), math.Abs(origin[1])) < 0.25
			if hole != (got.Depth[i] == nothing) || !hole && got.Color[i] != got.Color[0] {
				t.Fatalf("%s, pixel %d: depth %v, colour %06x", name, i, got.Depth[i], got.Color[i])
			}
		})
	}
}

func TestSliceAndBoundaryShowALinearField(t *testing.T) {
	eachSeed(t, 40, func(seed int, r *rand.Rand) {
		slope, at, normal, view := randomVec(r, 0.3), randomVec(r, 0.5), randomVec(r, 1), randomView(t, r)
		s, box := Source{Block: wholeBlock(t, cube(1+r.IntN(20)), slope.Dot)}, unitBox
		if seed%2 == 0 {
			box.Min[1], box.Max[0] = -0.43, 0.27
			s.Clip = &box
		}
		slice := picture(t, view, must(NewSlice(s, at, normal, ramp(-1, 1)))(t))
		faces := picture(t, view, must(NewBoundary(t.Context(), s, ramp(-1, 1), 1))(t))
		eachRay(view, func(i int, origin, dir geom.Vec) {
			enter, leave := through(box, origin, dir)
			check := func(got Target, depth float64) {
				if !(depth > 0 && depth >= enter && depth <= leave) {
					depth = math.Inf(1)
				} else if want := 127.5 * (1 + slope.Dot(origin.Add(dir.Scale(depth)))); math.Abs(red(got.Color[i])-want) > 0.51 {
					t.Fatalf("seed %d, pixel %d: red %v, want %v", seed, i, red(got.Color[i]), want)
				}
				requireDepth(t, seed, i, got.Depth[i], depth, 1e-5)
			}
			if depth := at.Sub(origin).Dot(normal) / dir.Dot(normal); min(math.Abs(depth-enter), math.Abs(depth-leave)) > 1e-2 {
				check(slice, depth)
			}
			if enter > 0 {
				check(faces, enter)
			} else {
				check(faces, leave)
			}
		})
	})
}

func TestSliceBetweenLayersOfCellsShowsTheUpperOne(t *testing.T) {
	grid := cube(10)
	grid.CellData = true
	s := Source{Block: wholeBlock(t, grid, func(p geom.Vec) float64 { return p[2] })}
	view := newView(t, kernels.Camera{Eye: geom.Vec{3, 2, 4}, Up: geom.Vec{0, 0, 1}, FOV: 40}, 60, 60)
	for z, value := range map[float64]float64{-1: -0.9, -0.4: -0.3, 0.2: 0.3, 0.6: 0.7, 1: 0.9} {
		got := picture(t, view, must(NewSlice(s, geom.Vec{0, 0, z}, geom.Vec{0, 0, -2}, ramp(-1, 1)))(t))
		for i, color := range got.Color {
			if got.Depth[i] != nothing && math.Abs(red(color)-127.5*(value+1)) > 0.51 {
				t.Fatalf("slice at %v, pixel %d: red %v is not value %v", z, i, red(color), value)
			}
		}
		if drawn(got) < 300 {
			t.Errorf("slice at %v has %d pixels", z, drawn(got))
		}
	}
}

func TestThresholdedBoundaryIsTheNearestKeptCell(t *testing.T) {
	eachSeed(t, 12, func(seed int, r *rand.Rand) {
		grid, f := cube(9), randomField(r)
		grid.CellData = seed%2 == 0
		block := wholeBlock(t, grid, f)
		view := newView(t, kernels.Camera{Eye: randomVec(r, 1).Unit().Scale(4), Up: randomVec(r, 1), FOV: 40}, 32, 32)
		var kept []geom.Box
		for n := range 9 * 9 * 9 {
			cell, passes := [3]int{n % 9, n / 9 % 9, n / 81}, true
			for corner := range 1 + 7*(seed%2) {
				passes = passes && block.Values.At(block.Offset(cell[0]+corner&1, cell[1]+corner>>1&1, cell[2]+corner>>2)) >= -0.4
			}
			if passes {
				kept = append(kept, grid.Box(geom.Extent{Min: cell, Max: [3]int{cell[0] + 1, cell[1] + 1, cell[2] + 1}}))
			}
		}
		got := picture(t, view, must(NewBoundary(t.Context(), Source{Block: block, Threshold: &Threshold{block, -0.4, 2}}, grey, 1))(t))
		eachRay(view, func(i int, origin, dir geom.Vec) {
			want := math.Inf(1)
			for _, box := range kept {
				if enter, leave := through(box, origin, dir); enter <= leave {
					want = min(want, enter)
				}
			}
			requireDepth(t, seed, i, got.Depth[i], want, 1e-5)
		})
	})
}

func TestFlatGridShowsContourLinesOverItsValues(t *testing.T) {
	grid := cube(50)
	grid.Dims[2], grid.Origin[2] = 1, 0
	s, view := Source{Block: wholeBlock(t, grid, geom.Vec.Length)}, above(t, 100)
	lines := grey
	lines.Layer, lines.LineWidth = 1, 2
	for _, under := range []Layer{
		must(NewSlice(s, geom.Vec{}, geom.Vec{0, 0, 1}, ramp(0, 2)))(t),
		must(NewBoundary(t.Context(), s, ramp(0, 2), 1))(t),
	} {
		got := picture(t, view, under, must(NewIsosurface(t.Context(), s, 0.7, lines, 1))(t))
		eachRay(view, func(i int, origin, _ geom.Vec) {
			radius, onLine := math.Hypot(origin[0], origin[1]), got.Color[i]>>24 == 1
			if off := math.Abs(radius-0.7) / view.PixelSize; off < 0.9 && !onLine || off > 1.1 && onLine {
				t.Fatalf("pixel %d is %v pixels from the contour; drawn as a line: %v", i, off, onLine)
			}
			if !onLine && (got.Depth[i] != 5 || math.Abs(red(got.Color[i])-127.5*radius) > 2) {
				t.Fatalf("pixel %d: depth %v, red %v at radius %v", i, got.Depth[i], red(got.Color[i]), radius)
			}
		})
	}
}

func TestSliceNeedsAPlane(t *testing.T) {
	s := Source{Block: wholeBlock(t, cube(1), geom.Vec.Length)}
	for _, normal := range []geom.Vec{{}, {math.NaN(), 1}, {math.Inf(1)}} {
		if _, err := NewSlice(s, geom.Vec{}, normal, grey); !errors.Is(err, fault.ErrInput) {
			t.Errorf("normal %v: got %v", normal, err)
		}
	}
}
