package openpmd

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

// ErrNoLabels says that the order of a mesh's axes is unknown. Writers differ in that, so a guess would mirror some pictures.
var ErrNoLabels = errors.New("has no axisLabels; if it comes from a stream, give the writer the parameter MarshalMethod=BP")

// lattice is where the samples of a component lie. Its axes are the file's, the fastest first. Lengths are in metres.
type lattice struct {
	axes    int
	dims    [3]int
	spacing [3]float64
	// offset is the corner of the first cell, and position says how far into each cell its sample lies.
	offset, position [3]float64
	// world is the axis of the world that each runs along.
	world [3]int
	// hasModes says that the data has one more axis, the slowest, for its azimuthal modes.
	hasModes bool
}

func latticeOf(r record, c component) (l lattice, err error) {
	shape, labels := c.shape, r.attribute("axisLabels").texts
	geometry, _, _ := strings.Cut(r.text("geometry"), ":")
	if l.hasModes = geometry == "thetaMode" && len(shape) == 3; l.hasModes {
		shape = shape[1:]
	}
	if l.axes = len(shape); l.axes < 1 || l.axes > 3 || slices.Contains(c.shape, 0) {
		return l, fmt.Errorf("%s has the shape %v, which is not that of a grid", c.path, c.shape)
	}
	spacing, offset := r.attribute("gridSpacing").numbers, r.attribute("gridGlobalOffset").numbers
	units, position := r.attribute("gridUnitSI").numbers, c.attribute("position").numbers
	if strings.Join(labels, "") == "" { // a stream puts one empty text in their place
		return l, fmt.Errorf("%s %w", c.path, ErrNoLabels)
	}
	if len(spacing) < l.axes || len(labels) != l.axes {
		return l, fmt.Errorf("%s has %d axes, but %d values in gridSpacing and %d in axisLabels", c.path, l.axes, len(spacing), len(labels))
	}
	l.dims = [3]int{1, 1, 1}
	var names []string
	for a := range l.axes {
		// The attributes list the axes as the writer's language does, and Fortran has the fastest first.
		at := l.axes - 1 - a
		if r.text("dataOrder") == "F" {
			at = a
		}
		unit := entry(units, min(at, len(units)-1), 1)
		l.dims[a], l.spacing[a], l.offset[a] = shape[l.axes-1-a], spacing[at]*unit, entry(offset, at, 0)*unit
		l.position[a], names = entry(position, at, 0), append(names, strings.ToLower(strings.TrimSpace(labels[at])))
	}
	if err := l.place(geometry, names); err != nil {
		return l, fmt.Errorf("%s: %w", c.path, err)
	}
	return l, dataset.CheckDims(l.dims)
}

func entry(values []float64, at int, fallback float64) float64 {
	if at < 0 || at >= len(values) {
		return fallback
	}
	return values[at]
}

// place finds the world's axes by the labels. The radius runs along x, which is where the azimuth is 0.
func (l *lattice) place(geometry string, labels []string) error {
	byLabel := map[string]int{"x": 0, "y": 1, "z": 2, "r": 0}
	var taken [3]bool
	for a, label := range labels {
		world, known := byLabel[label]
		if known && !taken[world] {
			l.world[a], taken[world] = world, true
			continue
		}
		if geometry != "cartesian" && geometry != "other" && geometry != "" {
			return fmt.Errorf("the geometry %q with the axes %q is not supported; oriel reads cartesian and thetaMode", geometry, labels)
		}
		l.world = [3]int{0, 1, 2}
		break
	}
	return nil
}

// grid returns the samples as the points of a grid, with the directions for [dataset.Header.Orient].
func (l lattice) grid() (g dataset.Grid, directions [3][3]float64) {
	g.Dims, g.Spacing = l.dims, l.spacing
	for a := range 3 {
		if a >= l.axes {
			g.Spacing[a] = math.Abs(l.spacing[0])
			continue
		}
		g.Origin[l.world[a]], directions[a][l.world[a]] = l.offset[a]+l.position[a]*l.spacing[a], 1
	}
	return g, directions
}

// common returns the lattice to which staggered components can all be interpolated: along each axis it has the last of
// their positions, and as many samples as lie between theirs.
func common(all []lattice) (l lattice, ok bool) {
	l = all[0]
	for a := range l.axes {
		for _, other := range all {
			l.position[a] = max(l.position[a], other.position[a])
		}
		for _, other := range all {
			l.dims[a] = min(l.dims[a], other.dims[a])
			if shift := l.position[a] - other.position[a]; shift > 0 && other.dims[a] > 1 {
				l.dims[a] = min(l.dims[a], other.dims[a]-1)
			}
			if other.axes != l.axes || !(l.position[a]-other.position[a] <= 1) {
				return l, false
			}
		}
	}
	return l, true
}

func (l lattice) String() string {
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(l.dims[:l.axes]), "[]"), " ", " x ")
	if l.hasModes {
		return "r-z plane of " + sizes
	}
	return "grid of " + sizes
}
