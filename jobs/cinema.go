package jobs

import (
	"encoding/csv"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
)

const defaultPhi = 12

func isCinema(path string) bool { return strings.EqualFold(filepath.Ext(path), ".cdb") }

func (c Cinema) theta() []float64 {
	if c.Theta == nil {
		return []float64{-45, 0, 45}
	}
	return c.Theta
}

// views is the number of pictures of each time step.
func (c Cinema) views() int { return setting.Or(c.Phi, defaultPhi) * len(c.theta()) }

func (c Cinema) pose(view int) auto.Pose {
	phi := setting.Or(c.Phi, defaultPhi)
	return auto.Pose{Turn: 360 * float64(view%phi) / float64(phi), Elevation: &c.theta()[view/phi]}
}

// writeCinemaIndex writes the table of a database in Cinema's specification D. Every part of a job writes all of it.
func (p *Plan) writeCinemaIndex() error {
	rows := [][]string{{"time", "phi", "theta", "FILE"}}
	for frame := range p.Frames() {
		pose := p.job.Cinema.pose(frame % p.perStep)
		file := strings.TrimPrefix(p.output.still(frame), filepath.Dir(p.output.index)+"/")
		rows = append(rows, []string{csvFloat(p.data.moment(frame / p.perStep).Time), csvFloat(pose.Turn), csvFloat(*pose.Elevation), file})
	}
	return atomicfile.Write(p.output.index, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) })
}

// csvFloat always writes a decimal point: readers take a column for integers if its first value has none.
func csvFloat(x float64) string {
	text := strconv.FormatFloat(x, 'f', -1, 64)
	if x == math.Trunc(x) {
		text += ".0"
	}
	return text
}
