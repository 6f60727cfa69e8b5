package dataset

import (
	"errors"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Oblique is a uniform grid that is turned or sheared against the world's axes.
type Oblique struct {
	// Grid gives the Dims and Spacing along the file's own axes, and the Origin in the world.
	Grid Grid
	// Directions holds a unit vector for each of the file's axes.
	Directions [3][3]float64
}

// ErrThin says that an oblique grid is flat, or fills too little of the box around it to be resampled.
// [Header.Point] still gives its positions.
var ErrThin = errors.New("the grid is oblique and thin")

// setOblique takes h.Grid as the file gives it, and replaces it with one that covers it along the world's axes.
func (h *Header) setOblique(directions [3][3]float64) error {
	o := &Oblique{Grid: h.Grid}
	for a, v := range directions {
		length := math.Copysign(norm(v), h.Grid.Spacing[a])
		o.Grid.Spacing[a] *= length
		if h.Grid.Dims[a] > 1 {
			o.Directions[a] = [3]float64{v[0] / length, v[1] / length, v[2] / length}
		}
	}
	lo, hi := o.bounds()
	flat := slices.Contains(o.Grid.Dims[:], 1)
	if !finite(norm(lo)+norm(hi)) || !flat && (math.Abs(o.determinant()) < 1e-6 || slices.Contains(o.Grid.Spacing[:], 0)) {
		return fault.Inputf("the origin %g, spacing %g and directions %g do not span a volume", h.Grid.Origin, h.Grid.Spacing, directions)
	}
	if h.Axes, h.Oblique = nil, o; flat {
		return ErrThin
	}
	// A step along a world axis crosses as much of the file's grid as a step along one of its own does.
	inverse, samples := o.inverse(), 1.0
	for w := range 3 {
		steps := max(1, math.Round((hi[w]-lo[w])*norm([3]float64{inverse[0][w], inverse[1][w], inverse[2][w]})))
		if samples *= steps + 1; !(samples <= max(1<<24, 64*float64(o.Grid.Samples(OnPoints).Count()))) {
			return ErrThin
		}
		h.Grid.Dims[w], h.Grid.Origin[w], h.Grid.Spacing[w] = int(steps)+1, lo[w], (hi[w]-lo[w])/steps
	}
	if slices.Contains(h.Grid.Spacing[:], 0) { // the origin is so far off that the size vanishes beside it
		return ErrThin
	}
	return CheckDims(h.Grid.Dims)
}

func norm(v [3]float64) float64 { return math.Hypot(v[0], math.Hypot(v[1], v[2])) }

// at returns a world coordinate of the place that is so many points along the file's axes.
func (o *Oblique) at(world int, ijk [3]float64) float64 {
	position := o.Grid.Origin[world]
	for a, i := range ijk {
		position += i * o.Grid.Spacing[a] * o.Directions[a][world]
	}
	return position
}

func (o *Oblique) bounds() (lo, hi [3]float64) {
	lo, hi = o.Grid.Origin, o.Grid.Origin
	for a, direction := range o.Directions {
		for w, share := range direction {
			reach := float64(o.Grid.Dims[a]-1) * o.Grid.Spacing[a] * share
			lo[w], hi[w] = lo[w]+min(reach, 0), hi[w]+max(reach, 0)
		}
	}
	return lo, hi
}

// cofactor returns a coordinate of the cross product of the directions other than a.
func (o *Oblique) cofactor(a, w int) float64 {
	u, v := o.Directions[(a+1)%3], o.Directions[(a+2)%3]
	return u[(w+1)%3]*v[(w+2)%3] - u[(w+2)%3]*v[(w+1)%3]
}

func (o *Oblique) determinant() (sum float64) {
	for w, share := range o.Directions[0] {
		sum += share * o.cofactor(0, w)
	}
	return sum
}

// inverse returns how many points along the file's axis a are passed in a unit of world axis w, at [a][w].
func (o *Oblique) inverse() (m [3][3]float64) {
	for a := range m {
		for w := range m[a] {
			m[a][w] = o.cofactor(a, w) / o.determinant() / o.Grid.Spacing[a]
		}
	}
	return m
}

// unresampled returns the volume whose samples are the file's own.
func (d *Data) unresampled() *Data {
	if d.Oblique == nil {
		return d
	}
	own := *d
	own.Grid = d.Oblique.Grid
	return &own
}

// resampler computes the samples of an oblique volume's Grid from those of its file.
type resampler struct {
	// Sample p of the Grid lies at first + p·steps among the file's.
	first [3]float64
	steps [3][3]float64
	// whole is all the file's samples, and held those that values has.
	whole, held Box
	values      []float32
	onCells     bool
}

// resample interpolates point data, and takes cell data from the cell that holds the centre.
// What lies outside the file's grid is NaN. The file's own samples come from read.
func (d *Data) resample(p *program, box Box, dst []float32, read func(*Data, *program, Box, []float32) (Range, error)) (rounded Range, err error) {
	r := d.newResampler(p.result.Association)
	r.held = r.near(box)
	if r.values = make([]float32, r.held.Count()); len(r.values) > 0 {
		if rounded, err = read(d.unresampled(), p, r.held, r.values); err != nil {
			return Range{}, err
		}
	}
	var group errgroup.Group
	for _, slab := range box.Slabs(2, d.threads()) {
		group.Go(func() error {
			r.fill(slab, dst[box.Index(slab.Min):])
			return nil
		})
	}
	return rounded, group.Wait()
}

func (d *Data) newResampler(on Association) *resampler {
	r := &resampler{whole: d.Oblique.Grid.Samples(on), onCells: on == OnCells}
	centre := 0.0
	if r.onCells {
		centre = 0.5
	}
	for a, row := range d.Oblique.inverse() {
		r.first[a] = -centre
		for w, rate := range row {
			r.steps[a][w] = rate * d.Grid.Spacing[w]
			r.first[a] += rate*(d.Grid.Origin[w]-d.Oblique.Grid.Origin[w]) + centre*r.steps[a][w]
		}
	}
	return r
}

// near returns the file's samples that a box needs, with one to spare for rounding.
func (r *resampler) near(box Box) (near Box) {
	for a, steps := range r.steps {
		lo, hi := r.first[a], r.first[a]
		for w, step := range steps {
			from, to := float64(box.Min[w])*step, float64(box.Max[w]-1)*step
			lo, hi = lo+min(from, to), hi+max(from, to)
		}
		near.Min[a], near.Max[a] = int(math.Floor(lo))-1, int(math.Floor(hi))+3
	}
	return near.Intersect(r.whole)
}

// fill places each sample by its indices in the whole, so that its value does not depend on the box.
func (r *resampler) fill(box Box, dst []float32) {
	dims := r.held.Dims()
	strides := [3]int{1, dims[0], dims[0] * dims[1]}
	for k := box.Min[2]; k < box.Max[2]; k++ {
		for j := box.Min[1]; j < box.Max[1]; j++ {
			var row [3]float64
			for a, steps := range r.steps {
				row[a] = r.first[a] + float64(j)*steps[1] + float64(k)*steps[2]
			}
			for i := box.Min[0]; i < box.Max[0]; i, dst = i+1, dst[1:] {
				dst[0] = r.sample(&row, float64(i), &strides)
			}
		}
	}
}

// sample returns the value at step i of a row. The file's outer points count for half a step beyond them.
func (r *resampler) sample(row *[3]float64, i float64, strides *[3]int) float32 {
	var fraction [3]float32
	corner := 0
	for a := range 3 {
		at, n := row[a]+i*r.steps[a][0], r.whole.Max[a]
		if at < -0.5 || at >= float64(n)-0.5 {
			return float32(math.NaN())
		}
		index := min(int(at+0.5), n-1)
		if !r.onCells {
			index = min(int(at), n-2)
			fraction[a] = min(max(float32(at-float64(index)), 0), 1)
		}
		corner += (index - r.held.Min[a]) * strides[a]
	}
	if r.onCells {
		return r.values[corner]
	}
	mix := func(u, v, t float32) float32 { return u + (v-u)*t }
	edge := func(at int) float32 { return mix(r.values[at], r.values[at+1], fraction[0]) }
	face := func(at int) float32 { return mix(edge(at), edge(at+strides[1]), fraction[1]) }
	return mix(face(corner), face(corner+strides[2]), fraction[2])
}
