// Package shade darkens a composited picture of opaque surfaces by ambient occlusion and soft shadows.
//
// It needs no geometry, only depths: those of the picture, and of two more views that the surface kernels draw. The
// surroundings are the camera's view again, coarser and wider. The shadow map is the light's view. A pixel's shade
// depends on those maps and on the pixels within [Margin] of it, so it does not matter how the picture is divided.
//
// Each pixel looks in a few directions only (occlusion.go, shadow.go). Its neighbours in a square of 4 by 4 look in the
// others, and a blur that keeps to one surface (blur.go) gives each the mean. The pattern is fixed, so nothing flickers.
//
// The plain Go stages define the right answer. The vector back ends, which gen writes, give the same bits.
package shade

import (
	"context"
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
)

// Map is the depths of all the pixels of a view, as its Prepare function leaves them. The zero Map is none.
type Map struct {
	View kernels.View
	Z    []float32
}

// Scene is what shades a view.
type Scene struct {
	View                  kernels.View
	Surroundings, Shadows Map
	// Lit says which layers take shade, by the top byte of a hit's colour. The others keep the colours of their colour bars.
	Lit [256]bool
}

// SpareUnlit takes the shade off those of some pixels whose hits, which have these colours, are not lit.
func (s *Scene) SpareUnlit(dark []kernels.Pixel, colors []uint32) {
	for i, color := range colors {
		if !s.Lit[color>>24] {
			dark[i] = kernels.Pixel{}
		}
	}
}

// Margin returns from how many rows away the pixels of a view take their shade.
func Margin(view *kernels.View) int { return nearReach*coarseness(view) + blurReach + 1 }

// WorkSize returns how many numbers of scratch space [Scene.Darken] needs for some rows.
func WorkSize(view *kernels.View, rows, threads int) int {
	l := layoutOf(view)
	return l.row * (rows + 2*Margin(view) + max(threads, 1)*workerRows)
}

const (
	rowsAtOnce = 48
	// workerRows is the scratch space of one thread: two planes with room for the blur, and two single rows.
	workerRows = 2*(rowsAtOnce+2*blurReach) + 2
)

// Darken writes every pixel of dst, which is whole rows of the view. Each is black, with the opacity that shades the
// surface when laid over it. depths covers those rows and their [Margin], as far as the view does.
func (s *Scene) Darken(ctx context.Context, backend kernels.Backend, threads int, depths kernels.Depths, work []float32, dst kernels.Image) error {
	if !backend.Available() {
		return fmt.Errorf("this processor has no %q back end", backend)
	}
	f := newFrame(s, backend, dst.Rect.Y0-Margin(&s.View))
	rows := dst.Rect.Height() + 2*Margin(&s.View)
	f.heights, work = work[:rows*f.row], work[rows*f.row:]
	if err := parallel.Do(ctx, threads, rows, func(_, i int) { f.setHeights(f.top+i, depths) }); err != nil {
		return err
	}
	return parallel.Do(ctx, threads, (dst.Rect.Height()+rowsAtOnce-1)/rowsAtOnce, func(worker, i int) {
		y := dst.Rect.Y0 + i*rowsAtOnce
		f.shadeRows(y, min(y+rowsAtOnce, dst.Rect.Y1), work[worker*workerRows*f.row:], dst)
	})
}

// layout says where a row's numbers lie. Its columns are dealt out to some phases in turn, so that pixels which use the
// same part of the pattern lie together and fill vectors. Each phase has spare entries at both ends.
type layout struct {
	phases, count int // count is whole vectors
	phase, row    int // the lengths, with the spare entries
}

const spare, widestVector = 8, 16

func layoutOf(view *kernels.View) layout {
	l := layout{phases: coarseness(view)}
	l.count = (view.Width + l.phases*widestVector - 1) / (l.phases * widestVector) * widestVector
	l.phase = l.count + 2*spare
	l.row = l.phases * l.phase
	return l
}

// place returns where in a row a column is, which may be a little outside the picture.
func (l *layout) place(x int) int {
	x += spare * l.phases
	return x%l.phases*l.phase + x/l.phases
}

// way returns how far it is from column x to another, some rows down.
func (l *layout) way(x, toX, down int) int { return down*l.row + l.place(toX) - l.place(x) }

// frame is what the threads of one call share.
type frame struct {
	*Scene
	layout
	stages *stages
	// heights grow towards the eye, and are linear across the picture of any plane. The background is NaN.
	heights  []float32
	top      int // their first row
	horizons []horizonPattern
	lamp     lamp
}

func newFrame(s *Scene, backend kernels.Backend, top int) *frame {
	f := &frame{Scene: s, layout: layoutOf(&s.View), stages: &plainStages, top: top}
	if vector := vectorStages[backend]; vector != nil {
		f.stages = vector
	}
	if s.Surroundings.Z != nil {
		f.horizons = f.horizonPatterns(f.way)
	}
	if s.Shadows.Z != nil {
		f.lamp = newLamp(&s.View, &s.Shadows)
	}
	return f
}

var nothing = float32(math.NaN())

func heightOf(depth float32, orthographic bool) float32 {
	switch {
	case depth > math.MaxFloat32:
		return nothing
	case orthographic:
		return -depth
	}
	return 1 / depth
}

func (f *frame) setHeights(y int, depths kernels.Depths) {
	row := f.heights[(y-f.top)*f.row:][:f.row]
	for i := range row {
		row[i] = nothing
	}
	if !depths.Rect.Contains(0, y) {
		return
	}
	from, orthographic := depths.Z[depths.Rect.Offset(0, y):][:f.View.Width], f.View.Orthographic
	for phase := range f.phases {
		for x, i := phase, f.place(phase); x < len(from); x, i = x+f.phases, i+1 {
			row[i] = heightOf(from[x], orthographic)
		}
	}
}

// shadeRows is [Scene.Darken] for at most rowsAtOnce rows.
func (f *frame) shadeRows(y0, y1 int, work []float32, dst kernels.Image) {
	const planeRows = rowsAtOnce + 2*blurReach
	slopesDown, blurred := work[:planeRows*f.row], work[planeRows*f.row:][:planeRows*f.row]
	slopesAcross, light := work[2*planeRows*f.row:][:f.row], work[(2*planeRows+1)*f.row:][:f.row]
	r := newRun(f)
	aim := func(phase, y int) (inRow, inPlane int) {
		inRow = f.place(phase)
		inPlane = (y-y0+blurReach)*f.row + inRow
		r.heights = cursor{f.heights, (y-f.top)*f.row + inRow}
		r.slopeX, r.slopeY, r.light = cursor{slopesAcross, inRow}, cursor{slopesDown, inPlane}, cursor{light, inRow}
		return inRow, inPlane
	}
	for y := y0 - blurReach; y < y1+blurReach; y++ {
		for phase := 0; phase < f.phases && y >= 0 && y < f.View.Height; phase++ {
			aim(phase, y)
			f.findLight(r, phase, y)
		}
		for phase := range f.phases {
			inRow, inPlane := aim(phase, y)
			f.stages.blur(r.toBlur(r.slopeX, r.light, cursor{blurred, inPlane}, func(n int) int { return f.place(phase+n) - inRow }))
		}
	}
	for y := y0; y < y1; y++ {
		for phase := range f.phases {
			inRow, inPlane := aim(phase, y)
			f.stages.blur(r.toBlur(r.slopeY, cursor{blurred, inPlane}, r.light, func(n int) int { return n * f.row }))
			paint(dst.Row(y, 0, f.View.Width), phase, f.phases, light[inRow:])
		}
	}
}

// findLight sets the slopes and the light of one phase of a row.
func (f *frame) findLight(r *run, phase, y int) {
	r.left, r.right = f.place(phase-1)-f.place(phase), f.place(phase+1)-f.place(phase)
	f.stages.findSlopes(r)
	if f.horizons != nil {
		r.horizons = &f.horizons[y%f.phases*f.phases+phase]
		r.surroundings = cursor{f.Surroundings.Z, y / f.phases * f.Surroundings.View.Width}
		f.stages.occlude(r)
	}
	if f.Shadows.Z != nil {
		u, v := f.View.Offsets(phase, y)
		r.u, r.v, r.disc = float32(u), float32(v), &discs[turnOf(phase, y)]
		f.stages.shadow(r)
	}
}

// paint turns the light of one phase into pixels.
func paint(row []kernels.Pixel, phase, phases int, light []float32) {
	for x, i := phase, 0; x < len(row); x, i = x+phases, i+1 {
		row[x] = kernels.Pixel{A: uint16(int32(times(1-light[i], math.MaxUint16)))}
	}
}
