package volume

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
)

var white = []ColorPoint{{1, 1, 1, 1}}

func eachBackend(t *testing.T, test func(*testing.T, kernels.Backend)) {
	for _, backend := range kernels.Backends() {
		t.Run(string(backend), func(t *testing.T) { test(t, backend) })
	}
}

// fog is a white layer of one extinction.
func fog(grid geom.Grid, sigma float64) wholeLayer {
	return wholeLayer{
		grid: grid, values: fill(grid, func(_, _, _ int) float32 { return 1 }),
		Layer: Layer{Step: 1, Transfer: Transfer{Colors: white, Extinction: []ExtinctionPoint{{1, sigma}}}},
	}
}

// fromAbove looks straight down from z = 100.3, with a pixel over each quarter
// of the 8 by 8 cells at the origin.
func fromAbove(layers ...wholeLayer) *scene {
	camera := kernels.Camera{Eye: geom.Vec{4, 4, 100.3}, LookAt: geom.Vec{4, 4, 0}, Up: geom.Vec{0, 1, 0}, Orthographic: true, Height: 8}
	return &scene{layers: layers, view: must(kernels.NewView(camera, 16, 16))}
}

// expect compares a pixel with red, green, blue and opacity from 0 to 1.
func expect(t *testing.T, what string, got kernels.Pixel, want ...float64) {
	t.Helper()
	for i, channel := range []uint16{got.R, got.G, got.B, got.A} {
		if !(math.Abs(float64(channel)/65535-want[i]) < 0.2/255) {
			t.Errorf("%s: got %v, want %.4f of 65535", what, got, want)
			return
		}
	}
}

func expectFog(t *testing.T, what string, got kernels.Pixel, opticalDepth float64) {
	t.Helper()
	a := 1 - math.Exp(-opticalDepth)
	expect(t, what, got, a, a, a, a)
}

func TestSlabMatchesBeerLambertAtAnyStep(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		for _, step := range []float64{0.003, 0.37, 1, 3, 1e9} {
			for _, sigma := range []float64{0.001, 0.1, 0.6, 1e300} {
				layer := fog(cube(9), sigma)
				layer.Step = step
				expectFog(t, fmt.Sprint("step ", step, ", sigma ", sigma), fromAbove(layer).draw(t, backend)[100], 8*sigma)
			}
		}
	})
}

func TestRaysEndWhereTheyAreCut(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		clipped := fog(cube(9), 0.2)
		clipped.Clip = &geom.Box{Min: geom.Vec{2, -1, 1.25}, Max: geom.Vec{9, 9, 6.5}}
		picture := fromAbove(clipped).draw(t, backend)
		expectFog(t, "beside the clip box", picture[3], 0)
		expectFog(t, "through the clip box", picture[4], 0.2*5.25)

		s := fromAbove(fog(cube(9), 0.2))
		s.far = kernels.Depths{Rect: kernels.Rect{X0: 1, X1: 4, Y1: 1}, Z: []float32{95.05, 3, infinity}}
		picture = s.draw(t, backend)
		for x, length := range []float64{8, 2.75, 0, 8, 8} {
			expectFog(t, fmt.Sprint("before depth ", x), picture[x], 0.2*length)
		}

		s = fromAbove(fog(cube(9), 0.2))
		s.view.Eye[2] = 2.6
		expectFog(t, "from inside", s.draw(t, backend)[50], 0.2*2.6)

		sheet := cube(9)
		sheet.Dims[2], sheet.Spacing[2] = 1, 0.5
		expectFog(t, "through a flat grid", fromAbove(fog(sheet, 0.2)).draw(t, backend)[50], 0.2*0.5)
	})
}

func TestRaysAlongFacesAreDrawnOnce(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		for _, orthographic := range []bool{false, true} {
			s := fromAbove(fog(cube(9), 0.1))
			s.view = must(kernels.NewView(kernels.Camera{
				Eye: geom.Vec{4, 4, 20.5}, LookAt: geom.Vec{4, 4, 4}, Up: geom.Vec{0, 1, 0}, FOV: 10, Orthographic: orthographic,
			}, 9, 9))
			var octants []geom.Extent
			for i := 7; i >= 0; i-- {
				x, y, z := i&1*4, i>>1&1*4, i>>2*4
				octants = append(octants, geom.Extent{Min: [3]int{x, y, z}, Max: [3]int{x + 4, y + 4, z + 4}})
			}
			for i, got := range s.draw(t, backend, octants...) {
				_, dir := s.view.Ray(i%9, i/9)
				expectFog(t, fmt.Sprint("pixel ", i), got, 0.1*8*dir.Length())
			}
		}
	})
}

func TestOddValues(t *testing.T) {
	ramp := Transfer{
		Colors:     []ColorPoint{{1, 0, 0, 1}, {100, 1, 0, 0}},
		Extinction: []ExtinctionPoint{{1, 0.05}, {100, 0.15}},
	}
	logarithmic, band, jump := ramp, ramp, ramp
	logarithmic.Log, band.Threshold = true, &[2]float64{0.3, 100}
	jump.Extinction = []ExtinctionPoint{{100, 0}, {100, 0.15}}
	for _, c := range []struct {
		transfer   Transfer
		value      float32
		red, sigma float64
	}{
		{ramp, 50.5, 0.5, 0.1}, {ramp, -1e30, 0, 0.05}, {ramp, math.MaxFloat32, 1, 0.15},
		{ramp, infinity, 1, 0.15}, {ramp, -infinity, 0, 0.05}, {ramp, float32(math.NaN()), 0, 0},
		{logarithmic, 10, 0.5, 0.1}, {logarithmic, 0, 0, 0.05}, {logarithmic, -3, 0, 0.05}, {logarithmic, infinity, 1, 0.15},
		{band, 0.3, 0, 0.05}, {band, below(0.3), 0, 0}, {band, 100, 1, 0.15}, {band, above(100), 0, 0}, {band, infinity, 0, 0},
		{jump, 100, 1, 0.15}, {jump, below(100), 0, 0},
	} {
		for _, backend := range kernels.Backends() {
			for variant := range 4 {
				layer := wholeLayer{grid: cube(9), Layer: Layer{Step: 1, Transfer: c.transfer, Shade: variant&1 == 1}}
				layer.grid.CellData = variant&2 == 2
				layer.values = fill(layer.grid, func(_, _, _ int) float32 { return c.value })
				a := 1 - math.Exp(-8*c.sigma)
				expect(t, fmt.Sprint(backend, variant, c), fromAbove(layer).draw(t, backend)[70], a*c.red, 0, a*(1-c.red), a)
			}
		}
	}
}

func TestCellDataIsConstantInEachCell(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		layer := fog(cube(9), 0)
		layer.grid.CellData = true
		layer.grid.Coordinates[0] = []float64{0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 8}
		layer.values = fill(layer.grid, func(i, j, _ int) float32 { return float32(i + 8*j) })
		layer.Transfer.Extinction = []ExtinctionPoint{{0, 0}, {64, 0.32}}
		for i, got := range fromAbove(layer).draw(t, backend) {
			expectFog(t, fmt.Sprint("pixel ", i), got, 8*0.005*float64(min(i%16, 7)+8*(7-i/32)))
		}
	})
}

func TestShadingFollowsTheGradientInWorldSpace(t *testing.T) {
	uneven, stretched := cube(9), cube(9)
	uneven.Spacing = geom.Vec{1, 3, 0.5}
	stretched.Coordinates[0], stretched.Coordinates[2] = []float64{0, 0.2, 1, 3, 3.5, 4, 6, 7, 8}, []float64{0, 2, 2.5, 3, 4, 4.1, 5, 7, 8}
	gradient := geom.Vec{2, -1, 2}
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		for _, grid := range []geom.Grid{uneven, stretched} {
			for _, grid.CellData = range []bool{false, true} {
				for _, unit := range []float64{1, -1e-30, 1e30} {
					layer := fog(grid, 0.3)
					layer.Shade = true
					layer.values = fill(grid, func(i, j, k int) float32 {
						cell := geom.Vec{grid.Plane(0, i), grid.Plane(1, j), grid.Plane(2, k)}
						if grid.CellData {
							cell = cell.Add(geom.Vec{grid.Plane(0, i+1), grid.Plane(1, j+1), grid.Plane(2, k+1)}).Scale(0.5)
						}
						return float32(cell.Dot(gradient) * unit)
					})
					a := 1 - math.Exp(-0.3*grid.Bounds().Max[2])
					lit := a * (0.3 + 0.7*2/3)
					for i, got := range fromAbove(layer).draw(t, backend) {
						expect(t, fmt.Sprint("pixel ", i), got, lit, lit, lit, a)
					}
				}
			}
		}
	})
}

func TestLayersShareSpace(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		red, blue := fog(cube(9), 0.1), fog(cube(9), 0.3)
		red.Transfer.Colors, blue.Transfer.Colors = []ColorPoint{{0, 1, 0, 0}}, []ColorPoint{{0, 0, 0, 1}}
		blue.Clip, blue.Step = &geom.Box{Min: geom.Vec{0, 0, 2.3}, Max: geom.Vec{8, 8, 5.3}}, 2
		front, middle, back := math.Exp(-0.1*2.7), math.Exp(-0.4*3), math.Exp(-0.1*2.3)
		mixed, a := front*(1-middle), 1-front*middle*back
		expect(t, "red first", fromAbove(red, blue).draw(t, backend)[9], a-mixed*0.75, 0, mixed*0.75, a)
		expect(t, "blue first", fromAbove(blue, red).draw(t, backend)[9], a-mixed*0.75, 0, mixed*0.75, a)
	})
}

func TestLayersThatMeetAtABlockFace(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		red, blue := fog(cube(9), 0.2), fog(cube(9), 2)
		red.Transfer.Colors, blue.Transfer.Colors = []ColorPoint{{0, 1, 0, 0}}, []ColorPoint{{0, 0, 0, 1}}
		upper, lower := geom.Extent{Min: [3]int{0, 0, 4}, Max: [3]int{8, 8, 8}}, geom.Extent{Max: [3]int{8, 8, 4}}
		red.Clip, blue.Clip = new(red.grid.Box(upper)), new(blue.grid.Box(lower))
		s := fromAbove(red, blue)
		if gap := difference(s.draw(t, backend), s.draw(t, backend, upper, lower)); gap > 257/4 {
			t.Errorf("two blocks differ from one by %d", gap)
		}
	})
}

// The block stores 2^32 values and more, in memory of which only the far corner
// is ever touched.
func TestBlockPastFourBillionValues(t *testing.T) {
	const side, corner = 1700, 12
	grid := cube(side)
	layer := wholeLayer{grid: cube(corner + 1), Layer: benchLayer(nil).Layer}
	layer.values = fill(layer.grid, func(i, j, k int) float32 { return float32((i*7+j*j+k*5)%11) / 10 })
	owned := geom.Extent{Min: [3]int{side - corner, side - corner, side - corner}, Max: grid.Cells()}
	small := must(kernels.NewBlock(t.Context(), grid, owned, kernels.SamplesOf(layer.values), 1))
	large, values := *small, guarded[float32](t, side*side*side, true)
	large.Stored, large.Values = geom.Extent{Max: grid.Dims}, kernels.SamplesOf(values)
	for row := range (corner + 1) * (corner + 1) {
		x, y, z := small.Stored.Min[0], small.Stored.Min[1]+row%(corner+1), small.Stored.Min[2]+row/(corner+1)
		copy(values[large.Offset(x, y, z):], layer.values[small.Offset(x, y, z):][:corner+1])
	}
	centre := grid.Box(owned).Min.Add(geom.Vec{6, 6, 6})
	view := must(kernels.NewView(kernels.Camera{Eye: centre.Add(geom.Vec{20, 15, 25}), LookAt: centre, Up: geom.Vec{0, 0, 1}, FOV: 20}, 32, 32))
	draw := func(b *kernels.Block, backend kernels.Backend) []kernels.Pixel {
		layer.Block = b
		dst := kernels.Image{Rect: view.Rect(), Pix: make([]kernels.Pixel, 32*32)}
		if err := must(New(t.Context(), []Layer{layer.Layer}, 1)).March(t.Context(), Frame{View: view, Backend: backend}, dst); err != nil {
			t.Fatal(err)
		}
		return dst.Pix
	}
	for _, layer.Shade = range []bool{false, true} {
		want := draw(small, kernels.Go)
		for _, backend := range kernels.Backends() {
			if gap := difference(want, draw(&large, backend)); gap > agreement || want[16*32+16].A < 1000 {
				t.Errorf("%s differs by %d, with %v in the middle", backend, gap, want[16*32+16])
			}
		}
	}
}

func TestBadLayersAreRefused(t *testing.T) {
	nan := math.NaN()
	for want, spoil := range map[string]func(*Layer){
		"step is 0":          func(l *Layer) { l.Step = 0 },
		"step is NaN":        func(l *Layer) { l.Step = nan },
		"make step at least": func(l *Layer) { l.Step = 1e-9 },
		"0 colors":           func(l *Layer) { l.Transfer.Colors = nil },
		"colors point 2":     func(l *Layer) { l.Transfer.Colors = []ColorPoint{{1, 0, 0, 0}, {0, 0, 0, 0}} },
		"colors point 1":     func(l *Layer) { l.Transfer.Colors = []ColorPoint{{1, 255, 0, 0}} },
		"extinction point 1": func(l *Layer) { l.Transfer.Extinction = []ExtinctionPoint{{1, -1}} },
		"extinction point 2": func(l *Layer) { l.Transfer.Extinction = []ExtinctionPoint{{1, 1}, {nan, 1}} },
		"logarithmic":        func(l *Layer) { l.Transfer.Log, l.Transfer.Extinction = true, []ExtinctionPoint{{0, 1}} },
		"threshold":          func(l *Layer) { l.Transfer.Threshold = &[2]float64{2, 1} },
	} {
		layer := fog(cube(3), 1).cut(t, geom.Extent{Max: [3]int{2, 2, 2}})
		spoil(&layer)
		if _, err := New(t.Context(), []Layer{layer}, 1); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input that mentions %q", err, want)
		}
	}
}

func TestAbsurdViewsAreSafe(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		for _, camera := range []kernels.Camera{
			{Eye: geom.Vec{1e100, 3, 3}, FOV: 30},
			{Eye: geom.Vec{1e12, 1e12, 1e12}, FOV: 1e-10},
			{Eye: geom.Vec{4, 4, 4}, FOV: 179.9999},
			{Eye: geom.Vec{9, 8, 7}, Orthographic: true, Height: 1e200},
			{Eye: geom.Vec{9, 8, 7}, Orthographic: true, Height: 1e-200},
		} {
			camera.Up = geom.Vec{0, 0, 1}
			s := &scene{layers: []wholeLayer{fog(cube(9), 0.1)}, view: must(kernels.NewView(camera, 9, 9))}
			for _, p := range s.draw(t, backend) {
				if float64(p.A) > 65535*(1-math.Exp(-0.1*17)) {
					t.Fatalf("%+v sees %v, more fog than there is", camera, p)
				}
			}
		}
	})
}

func TestMarchStopsWhenCancelled(t *testing.T) {
	s := fromAbove(fog(cube(9), 1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dst := kernels.Image{Rect: s.view.Rect(), Pix: make([]kernels.Pixel, 256)}
	if err := s.marcher(t, s.all()).March(ctx, Frame{View: s.view, Backend: kernels.Go}, dst); !errors.Is(err, context.Canceled) || dst.Pix[0].A != 0 {
		t.Errorf("got %v and %v", err, dst.Pix[0])
	}
}

func TestVerify(t *testing.T) {
	for _, backend := range kernels.Backends() {
		if err := Verify(backend); err != nil {
			t.Error(err)
		}
		s := vectorStages[backend]
		if s == nil {
			continue
		}
		for i, stage := range []*func(*Field, *packet){
			&s.locate, &s.fetchPoints, &s.fetchCells, &s.fetchWindows, &s.hide, &s.classify, &s.paint, &s.shadePoints, &s.shadeCells,
		} {
			sound := *stage
			if sound == nil {
				continue
			}
			for _, faulty := range kernels.SampleTypes() {
				*stage = func(f *Field, p *packet) {
					if sound(f, p); f.Values.Type != faulty {
						return
					}
					for k := range p.steps {
						p.steps[k].frac[0][5] /= 2
						p.steps[k].density[5] /= 2
					}
				}
				if Verify(backend) == nil {
					t.Errorf("a fault in stage %d of %s, on %s, goes unseen", i, backend, faulty)
				}
			}
			*stage = sound
		}
	}
}
