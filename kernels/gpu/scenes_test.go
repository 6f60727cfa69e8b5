package gpu

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// scenes makes the parts of random scenes, with every awkward case that the kernels know of.
type scenes struct {
	*rand.Rand
	stored dataset.Type // of the blocks
	top    float64      // their values run from about 0 to this
}

func pick[T any](s scenes, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s scenes) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s scenes) direction() geom.Vec {
	return geom.Vec{s.NormFloat64(), s.NormFloat64(), s.NormFloat64()}.Unit()
}

func (s scenes) grid() (g geom.Grid) {
	for axis := range 3 {
		g.Dims[axis] = pick(s, 2, 5, 9, 17, 17, 18, 30, 30, 70)
		g.Origin[axis], g.Spacing[axis] = pick(s, 0, -7.3, 1000), pick(s, 1, 1, 0.37, 1.9)
		if s.oneIn(25) {
			g.Dims[axis] = 1
		} else if s.oneIn(8) {
			for x := g.Origin[axis]; len(g.Coordinates[axis]) < g.Dims[axis]; x += 0.05 + 2*s.Float64() {
				g.Coordinates[axis] = append(g.Coordinates[axis], x)
			}
		}
	}
	return g
}

// owned returns all of a grid's cells, or one rank's.
func (s scenes) owned(g *geom.Grid) geom.Extent {
	e := geom.Extent{Max: g.Cells()}
	for axis, cells := range e.Max {
		if s.oneIn(3) {
			e.Min[axis], e.Max[axis] = s.IntN(cells/2+1), cells-s.IntN((cells+1)/2)
		}
	}
	return e
}

// within returns a place in the grid, which is often on its planes.
func (s scenes) within(g *geom.Grid) (p geom.Vec) {
	onPlanes := s.oneIn(3)
	for axis, cells := range g.Cells() {
		if p[axis] = g.Plane(axis, s.IntN(cells+1)); !onPlanes {
			p[axis] = g.Plane(axis, 0) + s.Float64()*(g.Plane(axis, cells)-g.Plane(axis, 0))
		}
	}
	return p
}

func (s scenes) view(g *geom.Grid) kernels.View {
	at, size := s.within(g), g.Bounds().Diagonal()
	away := pick(s, geom.Vec{1, 0, 0}, geom.Vec{0, -1, 0}, s.direction(), s.direction(), s.direction())
	distance := pick(s, 0.01, 0.3, 1.5, 1.5, 100)
	camera := kernels.Camera{
		Eye: at.Add(away.Scale(size * distance)), LookAt: at, Up: geom.Vec{0, 0, 1},
		FOV: min(25/distance, 110), Orthographic: s.oneIn(4), Height: size / 2,
	}
	return must(kernels.NewView(camera, 17+s.IntN(20), 9+s.IntN(20)))
}

func (s scenes) clip(g *geom.Grid) *geom.Box {
	if !s.oneIn(4) {
		return nil
	}
	box, corner := g.Bounds(), s.within(g)
	box.Min[0], box.Max[1] = corner[0], corner[1]
	return &box
}

// block is smooth or noisy, with empty space, plateaus, hidden cells, NaN or infinities.
func (s scenes) block(g geom.Grid, owned geom.Extent) *kernels.Block {
	g.CellData = s.oneIn(5)
	stored, wave := g.Stored(owned), s.direction().Scale(pick(s, 0.15, 0.6))
	size, noise, steps := stored.Dims(), pick(s, 0, 0, 0.02, 1), s.oneIn(5)
	odd := pick(s, 0, 0, 0, math.NaN(), math.Inf(1), math.Inf(-1))
	values := make([]float32, stored.Count())
	for i := range values {
		x, y, z := float64(i%size[0]), float64(i/size[0]%size[1]), float64(i/size[0]/size[1])
		v := 0.45 + 0.3*math.Sin(x*wave[0]+z*wave[2]) + 0.3*math.Cos(y*wave[1]+x*wave[2]) + noise*(s.Float64()-0.5)
		if steps {
			v = math.Round(4*v) / 4
		}
		if s.oneIn(200) {
			v += odd
		}
		values[i] = float32(v * s.top) // an integer that overflows wraps around
	}
	b := must(kernels.NewBlock(context.Background(), g, owned, kernels.SamplesAs(s.stored, values), 1))
	if s.oneIn(4) {
		for range values {
			b.Hidden = append(b.Hidden, pick[uint8](s, 0, 0, 0, 1, 128))
		}
	}
	return b
}

func (s scenes) colors() (points []volume.ColorPoint) {
	n, smooth := pick(s, 1, 3, 40), s.oneIn(2)
	for i := range n {
		x := float64(i+1) / float64(n)
		if smooth {
			points = append(points, volume.ColorPoint{Value: x * s.top, R: x * x, G: 1 - x, B: math.Sqrt(x)})
		} else {
			points = append(points, volume.ColorPoint{Value: x * s.top, R: s.Float64(), G: s.Float64(), B: s.Float64()})
		}
	}
	return points
}

func (s scenes) transfer() volume.Transfer {
	from, sigma := s.top*pick(s, 0.01, 0.5, 0.8), pick(s, 0.03, 0.3, 5)
	t := volume.Transfer{
		Colors: s.colors(), Log: s.oneIn(4),
		Extinction: []volume.ExtinctionPoint{{Value: from}, {Value: pick(s, from, s.top), Sigma: sigma}},
	}
	if s.oneIn(5) {
		t.Threshold = &[2]float64{0.25 * s.top, 0.9 * s.top}
	}
	return t
}

func (s scenes) style() surface.Style {
	light := pick(s, surface.Light{}, surface.Light{Diffuse: 0.8}, surface.Light{Diffuse: 0.7, Specular: 0.3})
	return surface.Style{Layer: uint8(s.IntN(3)), Colors: s.colors(), Log: s.oneIn(4), Light: light}
}

func (s scenes) source(g geom.Grid) surface.Source {
	owned := s.owned(&g)
	source := surface.Source{Block: s.block(g, owned), Clip: s.clip(&g)}
	if s.oneIn(3) {
		source.ColorBy = s.block(g, owned)
	}
	if s.oneIn(3) {
		source.Threshold = &surface.Threshold{Block: pick(s, source.Block, s.block(g, owned)), Min: 0.3 * s.top, Max: 0.75 * s.top}
	}
	return source
}
