package netcdf

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// survey tells what the variables and dimensions of a file are for.
type survey struct {
	*nc.File
	// coordinates has the variables that others name as such, and claimed those that are no grid's fields.
	coordinates, claimed map[*nc.Variable]bool
	// namesakes counts the variables that have a name in any group.
	namesakes map[string]int
	// axes has the axis that each variable would lie along as a coordinate.
	axes map[*nc.Variable]int
	// geographic lists the longitudes and latitudes.
	geographic []*nc.Variable
}

func newSurvey(f *nc.File) *survey {
	s := &survey{
		File: f, coordinates: map[*nc.Variable]bool{}, claimed: map[*nc.Variable]bool{}, namesakes: map[string]int{}, axes: map[*nc.Variable]int{},
	}
	for _, v := range f.Variables {
		s.namesakes[path.Base(v.Name)]++
		if s.axes[v] = axisOf(v); s.axes[v] <= alongY && isAngle(v) {
			s.geographic = append(s.geographic, v)
		}
		for _, named := range s.named(v, "coordinates") {
			s.coordinates[named] = true
		}
		for _, named := range slices.Concat(s.named(v, "bounds"), s.named(v, "climatology")) {
			s.claimed[named] = true
		}
	}
	return s
}

// named returns the numeric variables that an attribute lists. A bare name is sought in the variable's group, and then
// in those above it.
func (s *survey) named(v *nc.Variable, attribute string) (found []*nc.Variable) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(v.Text(attribute), ",", " ")) {
		group := "/" + v.Group()
		if path.IsAbs(name) {
			group = "/"
		}
		for group != "/" && s.Variable(path.Join(group, name)[1:]) == nil {
			group = path.Dir(group)
		}
		if named := s.Variable(path.Join(group, name)[1:]); named.IsNumeric() && named.Count() > 0 {
			found = append(found, named)
		}
	}
	return found
}

// coordinateOf returns the variable that gives the places along a dimension, or nil.
func (s *survey) coordinateOf(d nc.Dimension) *nc.Variable {
	if v := s.Variable(d.Name); v.IsNumeric() && len(v.Dimensions) == 1 && v.Dimensions[0] == d {
		return v
	}
	return nil
}

// The axes that a coordinate may lie along.
const (
	alongX = iota
	alongY
	alongZ
	alongTime
	unknown
)

var (
	eastUnits     = regexp.MustCompile(`(?i)^degrees?[ _]?e(ast)?$`)
	northUnits    = regexp.MustCompile(`(?i)^degrees?[ _]?n(orth)?$`)
	pressureUnits = regexp.MustCompile(`(?i)^([hk]?pa(scals?)?|[md]?bars?|mb|millibars?|decibars?|atm)$`)
	axisNames     = [...]*regexp.Regexp{
		alongX:    regexp.MustCompile(`(?i)^(x|(nav_|grid_|r|t|u|x|geo)?lon(gitude|g)?(_[a-z0-9]{1,3})?|projection_x_coordinate)$`),
		alongY:    regexp.MustCompile(`(?i)^(y|(nav_|grid_|r|t|u|x|geo)?lat(itude)?(_[a-z0-9]{1,3})?|projection_y_coordinate)$`),
		alongZ:    regexp.MustCompile(`(?i)^(z|[pi]?lev(el)?s?|depth[tuvw]?|height|altitude)$`),
		alongTime: regexp.MustCompile(`(?i)^(t|nt|(\w+_)?times?(_\w+|\d+|steps?)?|months?|years?|frames?)$`),
	}
)

// isAngle reports whether a horizontal coordinate is a longitude or a latitude.
func isAngle(v *nc.Variable) bool {
	if v == nil {
		return false
	}
	units, names := strings.ToLower(v.Text("units")), strings.ToLower(path.Base(v.Name)+" "+v.Text("standard_name"))
	return strings.HasPrefix(units, "deg") || (units == "" || isRadians(v)) && (strings.Contains(names, "lon") || strings.Contains(names, "lat"))
}

func isRadians(v *nc.Variable) bool {
	return strings.HasPrefix(strings.ToLower(v.Text("units")), "rad")
}

// axisOf tells the axis of a coordinate from its attributes, and failing those from its name.
func axisOf(v *nc.Variable) int {
	units := v.Text("units")
	switch axis := slices.Index([]string{"X", "Y", "Z", "T"}, strings.ToUpper(v.Text("axis"))); {
	case eastUnits.MatchString(units):
		return alongX
	case northUnits.MatchString(units):
		return alongY
	case strings.Contains(strings.ToLower(units), " since "):
		return alongTime
	case axis >= 0:
		return axis
	case v.Text("positive") != "" || pressureUnits.MatchString(units):
		return alongZ
	}
	if axis := axisNamed(v.Text("standard_name")); axis != unknown {
		return axis
	}
	return axisNamed(v.Name)
}

func axisNamed(name string) int {
	for axis, names := range axisNames {
		if names.MatchString(path.Base(name)) {
			return axis
		}
	}
	return unknown
}

func (s *survey) axisAlong(d nc.Dimension) int {
	if v := s.coordinateOf(d); v != nil {
		return s.axes[v]
	}
	return axisNamed(d.Name)
}

// split returns the dimension along which a variable's steps lie, if any, and its others.
func (s *survey) split(v *nc.Variable) (time nc.Dimension, others []nc.Dimension) {
	at := -1
	for a, d := range v.Dimensions { // of several, as in a set of forecasts, the longest
		if s.axisAlong(d) == alongTime && (at < 0 || d.Length > v.Dimensions[at].Length) {
			at = a
		}
	}
	if at < 0 && len(v.Dimensions) > 2 && v.Dimensions[0].Unlimited && s.axisAlong(v.Dimensions[0]) == unknown {
		at = 0
	}
	if at < 0 && len(v.Dimensions) == 2 && strings.EqualFold(s.Text("featureType")+s.Text("feature_type"), "trajectory") {
		at = 1 // each particle has a row of observations
	}
	if at < 0 {
		return time, v.Dimensions
	}
	return v.Dimensions[at], slices.Delete(slices.Clone(v.Dimensions), at, at+1)
}

// canShow reports whether a variable has values that a grid could show.
func (s *survey) canShow(v *nc.Variable) bool {
	distinct := map[nc.Dimension]bool{}
	for _, d := range v.Dimensions {
		distinct[d] = true
	}
	return v.IsNumeric() && v.Count() > 0 && !s.claimed[v] && len(distinct) == len(v.Dimensions)
}

// fieldOf returns a variable as a field over some dimensions. It goes by its path only if its name is ambiguous.
func (s *survey) fieldOf(variable *nc.Variable, space []nc.Dimension, components nc.Dimension) field {
	f := field{name: variable.Name, units: variable.Text("units"), variable: variable, read: func(v view) dataset.Column {
		c := v.values(variable, append(slices.Clip(space), components)...)
		c.Components = max(1, components.Length)
		return c
	}}
	if s.namesakes[path.Base(f.name)] == 1 {
		f.name = path.Base(f.name)
	}
	return f
}
