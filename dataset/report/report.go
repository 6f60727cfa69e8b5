// Package report describes a data set with exact figures, as `oriel info` prints it.
package report

import (
	"encoding/json"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Number is a float64 whose JSON is null if it is not finite.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Report describes one step of a series.
type Report struct {
	Path   string       `json:"path"`
	Format string       `json:"format"`
	Kind   dataset.Kind `json:"kind"`
	Frames int          `json:"frames"`
	Step   int          `json:"step"`
	Time   *Number      `json:"time,omitempty"`
	// Date is the time in the file's calendar, if it is counted from a date.
	Date string `json:"date,omitempty"`
	// Times holds the time of every step, if all have one.
	Times []Number `json:"times,omitempty"`
	// TimeIsStep says that those are only the numbers of the solver's steps.
	TimeIsStep bool `json:"time_is_step,omitempty"`
	// The units are as the file states them, if it does.
	TimeUnits   string    `json:"time_units,omitempty"`
	LengthUnits [3]string `json:"length_units,omitzero"`
	// Dims counts the points of a volume or a curvilinear grid, along its file's own axes.
	Dims [3]int `json:"dims,omitzero"`
	*Volume
	*PointSet
	*AMR
	// CoordinateSystem names the axes of an adaptive grid that is drawn as a mesh. The report's positions are along those.
	CoordinateSystem string `json:"coordinate_system,omitempty"`
	// VerticalScale is the factor by which z is drawn, unless that is 1. The report's own positions are the file's.
	VerticalScale float64 `json:"vertical_scale,omitempty"`
	Bounds        *Bounds `json:"bounds,omitempty"`
	Arrays        []Array `json:"arrays"`
	// Contents lists what could be chosen from the file.
	Contents []dataset.Item `json:"contents,omitempty"`
	Files    []string       `json:"files"`
}

// Volume is a grid along its file's own axes.
type Volume struct {
	Origin [3]float64 `json:"origin"`
	// A uniform grid has Spacing, and a rectilinear one Coordinates.
	Spacing     *[3]float64 `json:"spacing,omitempty"`
	Coordinates *Bounds     `json:"coordinates,omitempty"`
	// Direction holds a unit vector for each axis, unless they are x, y and z.
	Direction *[3][3]float64 `json:"direction,omitempty"`
}

// PointSet describes a mesh or particles. Count is the same as Points.
type PointSet struct {
	Points   int         `json:"points"`
	Cells    int         `json:"cells"`
	Count    int         `json:"count"`
	Centroid *[3]float64 `json:"centroid,omitempty"`
	// Cell is the box in which particles were simulated, if the file gives one.
	Cell *dataset.SimulationCell `json:"simulation_cell,omitempty"`
}

// Bounds is a box in the world.
type Bounds struct {
	Min [3]float64 `json:"min"`
	Max [3]float64 `json:"max"`
}

// Array describes an array over all its components, leaving out NaN.
type Array struct {
	Name        string              `json:"name"`
	Association dataset.Association `json:"association"`
	Type        dataset.Type        `json:"type"`
	Components  int                 `json:"components"`
	Units       string              `json:"units,omitempty"`
	Min         Number              `json:"min"`
	Max         Number              `json:"max"`
	Mean        Number              `json:"mean"`
	NaN         int                 `json:"nan"`
	*Leaves
	Probes []Probe `json:"probes,omitempty"`
}

// Probe is an array's first component at a sample.
type Probe struct {
	IJK   [3]int `json:"ijk"`
	Value Number `json:"value"`
}

// Describe reads all of one step. Each probe applies to every array that it fits, and must be within the grid.
// If fields are given, the report's Arrays hold those alone.
func Describe(series *formats.Series, step int, probes [][3]int, fields ...string) (*Report, error) {
	if err := CheckStep(series, step); err != nil {
		return nil, err
	}
	d, err := series.Steps[step].Open()
	if err != nil {
		return nil, err
	}
	return DescribeOpen(d, series, step, probes, fields...)
}

// CheckStep refuses a step that a series lacks.
func CheckStep(series *formats.Series, step int) error {
	if step < 0 || step >= len(series.Steps) {
		return fault.Inputf("there is no step %d: the steps are 0 to %d", step, len(series.Steps)-1)
	}
	return nil
}

// DescribeOpen is [Describe] for a step that has been opened, as a mesh's must be to have derivatives.
func DescribeOpen(d *dataset.Data, series *formats.Series, step int, probes [][3]int, fields ...string) (*Report, error) {
	if err := checkProbes(&d.Header, probes); err != nil {
		return nil, err
	}
	r := &Report{Path: d.Files[0], Format: d.Format, Kind: d.Kind, Frames: len(series.Steps), Step: step, Times: times(series), Files: series.AllFiles}
	r.TimeUnits, r.LengthUnits, r.Contents = d.TimeUnits, d.LengthUnits, d.Contents
	if d.HasTime {
		r.Time, r.TimeIsStep, r.Date = new(Number(d.Time)), d.TimeIsStep, dataset.Date(d.Time, d.TimeUnits, d.Calendar)
	}
	if d.Adaptive != nil {
		d, r.Kind, r.CoordinateSystem = d.Adaptive, dataset.KindAMR, d.Coordinates
	}
	wanted, err := measurables(d, fields)
	if err != nil {
		return nil, err
	}
	if d.Kind == dataset.KindAMR {
		return r, r.describeAMR(d, wanted)
	}
	found, err := summarize(d, wanted)
	if err != nil {
		return nil, err
	}
	if d.Kind == dataset.KindVolume {
		r.describeVolume(&d.Header)
	} else {
		r.describePoints(&d.Header, found.axes)
	}
	r.undoVerticalScale(&d.Header)
	r.Arrays = make([]Array, len(wanted))
	for i, m := range wanted {
		if r.Arrays[i], err = m.describe(found.arrays[i], probes); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func checkProbes(h *dataset.Header, probes [][3]int) error {
	grid, _ := h.Stored()
	for _, p := range probes {
		if h.Lattice != [3]int{} {
			grid.Dims = h.Lattice
		} else if h.Kind != dataset.KindVolume {
			return fault.Inputf("a probe needs a volume, but this is %s data", h.Kind)
		}
		if n := grid.Dims; min(p[0], p[1], p[2]) < 0 || p[0] >= n[0] || p[1] >= n[1] || p[2] >= n[2] {
			return fault.Inputf("the probe %d,%d,%d is outside the %d x %d x %d points, which count from 0", p[0], p[1], p[2], n[0], n[1], n[2])
		}
	}
	return nil
}

func times(series *formats.Series) (all []Number) {
	for _, s := range series.Steps {
		if !s.HasTime {
			return nil
		}
		all = append(all, Number(s.Time))
	}
	return all
}

func (r *Report) describeVolume(h *dataset.Header) {
	grid, directions := h.Stored()
	r.Dims, r.Volume, r.Bounds = grid.Dims, &Volume{Origin: grid.Origin, Spacing: &grid.Spacing}, &Bounds{}
	r.Bounds.Min, r.Bounds.Max = h.Grid.Bounds()
	if h.Grid.Rectilinear() {
		r.Spacing, r.Coordinates = nil, r.Bounds
	}
	if h.Axes != nil || h.Oblique != nil {
		r.Direction = &directions
	}
}

func (r *Report) describePoints(h *dataset.Header, axes [3]dataset.Summary) {
	size := h.Total()
	r.Dims = h.Lattice
	r.PointSet = &PointSet{Points: size.Points, Cells: size.Cells, Count: size.Points, Cell: h.Cell}
	if size.Points == 0 {
		return
	}
	r.Bounds, r.Centroid = &Bounds{}, &[3]float64{}
	for a, s := range axes {
		r.Bounds.Min[a], r.Bounds.Max[a], r.Centroid[a] = s.Min, s.Max, s.Mean()
	}
}
