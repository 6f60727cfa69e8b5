package jobs

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
)

// The limits of a job.
const (
	maxFrames  = 1_000_000
	maxThreads = 4096
	// leastMemory catches a size typed without its unit.
	leastMemory = 1 << 20
)

const defaultFPS = 24.0

// check refuses what is wrong whatever the data.
func (j *Job) check() error {
	var errs []error
	for _, table := range j.dataTables() {
		errs = append(errs, table.check(), table.checkWatch(j))
	}
	errs = append(errs, j.checkFilters())
	return cmp.Or(append(errs, j.checkFigure(), j.checkFrames(), j.checkLive(), j.checkResults(), j.Run.check())...)
}

func (d dataTable) check() error {
	c := setting.Checker{Table: d.key}
	c.Require(len(d.Path) > 0 && !slices.Contains(d.Path, ""), "path", "name the data, as in [%s] path = \"density.vti\"", d.key)
	c.Require(!slices.Contains(d.Select, ""), "select", "a name cannot be empty; 'oriel info' lists the names")
	c.Require(d.key != "source.data", "path", "the name \"data\" stands for the [data] table; choose another")
	c.Require(setting.Or(d.Stride, 1) >= 1, "stride", "%d is not 1 or more", setting.Or(d.Stride, 1))
	dims, spacing, origin := setting.Or(d.Dims, [3]int{1, 1, 1}), setting.Or(d.Spacing, [3]float64{1, 1, 1}), setting.Or(d.Origin, [3]float64{})
	c.Require(slices.Min(dims[:]) >= 1, "dims", "each must be 1 or more")
	c.Lengths("spacing", spacing[:]...)
	c.Require(!slices.Contains(spacing[:], 0), "spacing", "none may be 0")
	c.Lengths("origin", origin[:]...)
	c.Lengths("vertical_scale", setting.Or(d.VerticalScale, 1))
	c.Require(setting.Or(d.VerticalScale, 1) != 0, "vertical_scale", "it cannot be 0")
	c.Lengths("displacement", setting.Or(d.Displacement, 1))
	return c.Err
}

func (j *Job) checkFrames() error {
	image := setting.Checker{Table: "image"}
	image.Within("frames", 1, maxFrames, float64(setting.Or(j.Image.Frames, 1)))
	image.Finite("orbit", j.Image.Orbit)
	image.Within("fps", 0.01, 1000, j.Image.Rate())
	database := isCinema(j.Image.Path)
	image.Require(!database || j.Image.Frames == nil && j.Image.Orbit == 0, "path", "a Cinema database takes its views from [cinema], not from frames and orbit")
	image.Require(!database || len(j.Keyframes)+len(j.Panels) == 0, "path", "a Cinema database takes its views from [cinema], and has no keyframes or panels")

	cinema := setting.Checker{Table: "cinema"}
	cinema.Within("phi", 1, 3600, float64(setting.Or(j.Cinema.Phi, defaultPhi)))
	cinema.Within("theta", -90, 90, j.Cinema.Theta...)
	cinema.Require(j.Cinema.Theta == nil || len(j.Cinema.Theta) > 0 && len(j.Cinema.Theta) <= 181, "theta", "give from 1 to 181 angles")
	cinema.Require(database || j.Cinema.Phi == nil && j.Cinema.Theta == nil, "phi", "[cinema] needs an image.path that ends in .cdb")
	return cmp.Or(image.Err, cinema.Err)
}

func (r Run) check() error {
	c := setting.Checker{Table: "run"}
	c.OneOf("backend", r.Backend, "auto", "cuda", "avx512", "avx2", "go")
	c.Within("threads", 0, maxThreads, float64(r.Threads))
	c.Require(r.Memory == 0 || r.Memory >= leastMemory, "memory", "%d bytes is too little; give a unit, as in \"4GiB\"", r.Memory)
	c.Within("survey", 1, maxFrames, float64(setting.Or(r.Survey, maxFrames)))
	return c.Err
}
