package expected

import (
	"fmt"
	"math"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/report"
)

// Digest reads all of the last step of a file, and describes it in one line for a test to compare: its kind, size and
// bounds, the points of its first and last cells, its times, and the mean of each array. An array on points whose name
// ends in "ramp" is given by how far it strays from x + 10y + 100z, so 0 shows that every value lies in its place.
func Digest(path string, choice dataset.Choice) (string, error) {
	series, err := formats.OpenChoice([]string{path}, formats.Raw{}, choice)
	if err != nil {
		return "", err
	}
	last := len(series.Steps) - 1
	r, err := report.Describe(series, last, nil)
	if err != nil {
		return "", err
	}
	d, err := series.Steps[last].Open()
	if err != nil {
		return "", err
	}
	words := []string{fmt.Sprint(r.Kind, " ", d.Grid.Dims)}
	if r.PointSet != nil {
		words[0] = fmt.Sprint(r.Kind, " ", d.Total())
	}
	if r.Bounds != nil {
		words[0] += fmt.Sprintf(" %.4g %.4g", r.Bounds.Min, r.Bounds.Max)
	}
	if ends, err := endCells(d); err != nil {
		return "", err
	} else if ends != "" {
		words = append(words, ends)
	}
	if len(r.Times) > 0 || last > 0 {
		words = append(words, fmt.Sprint(last+1, " steps ", r.Times))
	}
	for _, a := range r.Arrays {
		if strings.HasSuffix(a.Name, "ramp") && a.Association == dataset.OnPoints {
			strays, err := report.Describe(series, last, nil, fmt.Sprintf("abs(%q[0] - x - 10*y - 100*z)", a.Name))
			if err != nil {
				return "", err
			}
			a.Mean = report.Number(math.Round(float64(strays.Arrays[0].Max) * 1e3))
		}
		words = append(words, fmt.Sprintf("%s %s %d %.5g", a.Name, a.Association, a.Components, a.Mean))
	}
	return strings.Join(words, "; "), nil
}

func endCells(d *dataset.Data) (string, error) {
	var ends [2]string
	for piece, size := range d.Sizes {
		if size.Cells == 0 || d.Kind != dataset.KindMesh {
			continue
		}
		for end, cell := range [2]int{0, size.Cells - 1} {
			cells, err := d.ReadCells(piece, cell, cell+1)
			if err != nil {
				return "", err
			}
			if end == 1 || ends[0] == "" {
				ends[end] = fmt.Sprint(cells.Types[0], cells.Connectivity)
			}
		}
	}
	return strings.TrimSpace(ends[0] + " " + ends[1]), nil
}
