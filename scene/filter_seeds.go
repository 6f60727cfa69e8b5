package scene

import (
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Seeds says where streamlines start or arrows stand: at Points, on a line, on a plane or in a sphere. With none of
// those, they are spread through the data's box.
type Seeds struct {
	Points []geom.Vec `toml:"points,omitempty" json:"points,omitempty"`

	Start *geom.Vec `toml:"start,omitempty" json:"start,omitempty"`
	End   *geom.Vec `toml:"end,omitempty" json:"end,omitempty"`

	Origin *geom.Vec `toml:"origin,omitempty" json:"origin,omitempty"`
	Normal *geom.Vec `toml:"normal,omitempty" json:"normal,omitempty"`
	Width  *float64  `toml:"width,omitempty" json:"width,omitempty"`

	Center *geom.Vec `toml:"center,omitempty" json:"center,omitempty"`
	Radius *float64  `toml:"radius,omitempty" json:"radius,omitempty"`

	Count *int `toml:"count,omitempty" json:"count,omitempty"`
}

// ListKey names the key that a plain list stands for in a job file.
func (*Seeds) ListKey() string { return "points" }

// seedShapes lists the keys of each shape. The first of each says that it is that shape.
var seedShapes = [][]string{{"points"}, {"start", "end", "count"}, {"normal", "origin", "width", "count"}, {"radius", "center", "count"}}

func (s *Seeds) check(c *setting.Checker) {
	given, keys := givenKeys(s), []string{"count"}
	if i := slices.IndexFunc(seedShapes, func(keys []string) bool { return slices.Contains(given, keys[0]) }); i >= 0 {
		keys = seedShapes[i]
	}
	if slices.ContainsFunc(given, func(key string) bool { return !slices.Contains(keys, key) }) || (s.Start == nil) != (s.End == nil) {
		c.Fail("seeds", fmt.Errorf("the keys %q make no shape; give a list of points, start and end for a line, normal for a plane, or radius for a sphere", given))
	}
	c.Require(s.Points == nil || len(s.Points) > 0 && len(s.Points) <= filter.MostSeeds, "seeds", "give from 1 to %d points", filter.MostSeeds)
	for i := range s.Points {
		checkPlace(c, "seeds", &s.Points[i])
	}
	checkPlace(c, "seeds.start", s.Start)
	checkPlace(c, "seeds.end", s.End)
	checkPlace(c, "seeds.origin", s.Origin)
	checkPlace(c, "seeds.center", s.Center)
	checkNormal(c, "seeds.normal", s.Normal)
	checkPositive(c, "seeds.width", s.Width)
	checkPositive(c, "seeds.radius", s.Radius)
	c.Within("seeds.count", 1, filter.MostSeeds, float64(setting.Or(s.Count, 1)))
}

// places returns the seeds. Those of a plane or a sphere are moved into the plane of flat data.
func (s *Seeds) places(in *input) (all []geom.Vec) {
	count := setting.Or(s.Count, 100)
	if s.Points != nil {
		return s.Points
	}
	if s.Start != nil {
		for i := range count {
			all = append(all, s.Start.Add(s.End.Sub(*s.Start).Scale(shareAlong(i, count))))
		}
		return all
	}
	bounds := in.bounds()
	size := bounds.Size()
	switch {
	case s.Normal != nil:
		all = s.onPlane(bounds, count)
	case s.Radius != nil:
		for i := 1; len(all) < count; i++ {
			if way := scattered(i, size).Scale(2); way.Length() <= 1 {
				all = append(all, setting.Or(s.Center, bounds.Middle()).Add(way.Scale(*s.Radius)))
			}
		}
	default:
		for i := range count {
			way := scattered(i+1, size)
			all = append(all, bounds.Middle().Add(geom.Vec{way[0] * size[0], way[1] * size[1], way[2] * size[2]}))
		}
	}
	for axis, side := range size {
		for i := 0; i < len(all) && side == 0; i++ {
			all[i][axis] = bounds.Min[axis]
		}
	}
	return all
}

// shareAlong spreads so many points from 0 to 1. A single one is in the middle.
func shareAlong(i, count int) float64 {
	if count == 1 {
		return 0.5
	}
	return float64(i) / float64(count-1)
}

// scattered returns the i-th point of Halton's sequence, which fills the unit cube round 0 evenly. It is 0 along the
// axes where a box has no size.
func scattered(i int, size geom.Vec) (p geom.Vec) {
	for axis, base := range [3]int{2, 3, 5} {
		if size[axis] == 0 {
			continue
		}
		p[axis] = -0.5
		for rest, unit := i, 1/float64(base); rest > 0; rest, unit = rest/base, unit/float64(base) {
			p[axis] += float64(unit * float64(rest%base))
		}
	}
	return p
}

// onPlane returns a lattice of about so many points: in a square of the given width, or across all of the data.
func (s *Seeds) onPlane(bounds geom.Box, count int) (all []geom.Vec) {
	u, v := s.Normal.Perpendiculars()
	middle, normal, size := setting.Or(s.Origin, bounds.Middle()), s.Normal.Unit(), bounds.Size()
	var sides [2]float64
	for i, along := range [2]geom.Vec{u, v} {
		sides[i] = math.Abs(along[0]*size[0]) + math.Abs(along[1]*size[1]) + math.Abs(along[2]*size[2])
		if s.Width != nil && sides[i] > 0 {
			sides[i] = *s.Width
		}
	}
	if s.Width == nil {
		middle = bounds.Middle().Add(normal.Scale(middle.Sub(bounds.Middle()).Dot(normal)))
	}
	columns := count
	if sides[1] > 0 {
		columns = int(min(max(math.Round(math.Sqrt(float64(count)*sides[0]/sides[1])), 1), float64(count)))
	}
	rows := count / columns
	for i := range rows * columns {
		across, up := (float64(i%columns)+0.5)/float64(columns)-0.5, (float64(i/columns)+0.5)/float64(rows)-0.5
		all = append(all, middle.Add(u.Scale(across*sides[0])).Add(v.Scale(up*sides[1])))
	}
	return all
}
