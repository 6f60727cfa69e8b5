package scene

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// FilterSettings is a [source.NAME] table that makes its data from another source's. Its fields are the one list of
// keys, which docs/filters.md explains.
type FilterSettings struct {
	Filter string `toml:"filter" json:"filter"`
	From   string `toml:"from,omitempty" json:"from,omitempty"`
	Field  string `toml:"field,omitempty" json:"field,omitempty"`

	Value  *float64    `toml:"value,omitempty" json:"value,omitempty"`
	Values []float64   `toml:"values,omitempty" json:"values,omitempty"`
	Levels *int        `toml:"levels,omitempty" json:"levels,omitempty"`
	Range  *[2]float64 `toml:"range,omitempty" json:"range,omitempty"`

	Origin *geom.Vec    `toml:"origin,omitempty" json:"origin,omitempty"`
	Normal *geom.Vec    `toml:"normal,omitempty" json:"normal,omitempty"`
	Center *geom.Vec    `toml:"center,omitempty" json:"center,omitempty"`
	Radius *float64     `toml:"radius,omitempty" json:"radius,omitempty"`
	Box    *[2]geom.Vec `toml:"box,omitempty" json:"box,omitempty"`
	Invert bool         `toml:"invert,omitempty" json:"invert,omitempty"`
	Scale  *float64     `toml:"scale,omitempty" json:"scale,omitempty"`

	Seeds     *Seeds   `toml:"seeds,omitempty" json:"seeds,omitempty"`
	Length    *float64 `toml:"length,omitempty" json:"length,omitempty"`
	Direction string   `toml:"direction,omitempty" json:"direction,omitempty"`
	Step      *float64 `toml:"step,omitempty" json:"step,omitempty"`
	Count     *int     `toml:"count,omitempty" json:"count,omitempty"`

	Dims       *[3]int  `toml:"dims,omitempty" json:"dims,omitempty"`
	Resolution *int     `toml:"resolution,omitempty" json:"resolution,omitempty"`
	Fields     []string `toml:"fields,omitempty" json:"fields,omitempty"`
	Method     string   `toml:"method,omitempty" json:"method,omitempty"`
}

// MainSource is the name of the [data] table.
const MainSource = "data"

// The limits of filters.
const (
	maxFilters = 256
	maxLevels  = 1024
)

// Parent returns the name of the source that the filter is made from.
func (s *FilterSettings) Parent() string { return cmp.Or(s.From, MainSource) }

// NamedFields lists the fields that the settings name.
func (s *FilterSettings) NamedFields() []string { return append([]string{s.Field}, s.Fields...) }

// givenKeys lists the keys that are set in a table's struct.
func givenKeys(table any) (keys []string) {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); !value.IsZero() {
			keys = append(keys, key)
		}
	}
	return keys
}

// Filter is a filter in its place among a job's sources.
type Filter struct {
	FilterSettings
	Name string
	// Source is the index of the source that it is made from.
	Source   int
	Expected data.Expectation
}

func (f *Filter) checker() *setting.Checker { return &setting.Checker{Table: "source." + f.Name} }

// OrderFilters checks some filters, and lists them so that each comes after the one that it is made from. Their
// indexes follow those of the sources that are read, which have some names.
func OrderFilters(filters map[string]FilterSettings, read []string) (ordered []Filter, err error) {
	names, known := slices.Clone(read), slices.Concat(read, slices.Sorted(maps.Keys(filters)))
	var place func(path []string) error
	place = func(path []string) error {
		f := Filter{FilterSettings: filters[path[len(path)-1]], Name: path[len(path)-1]}
		c := f.checker()
		c.Require(!slices.Contains(read, f.Name), "filter", "the name %q stands for data that is read; choose another", f.Name)
		c.Require(len(filters) <= maxFilters, "filter", "a job has at most %d filters", maxFilters)
		f.check(c)
		c.OneOf("from", f.Parent(), known...)
		if first := slices.Index(path, f.Parent()); first >= 0 {
			c.Fail("from", fmt.Errorf("the sources form a cycle, %s from %s; make one of them from %q", strings.Join(path[first:], " from "), f.Parent(), MainSource))
		}
		if c.Err == nil && !slices.Contains(names, f.Parent()) {
			c.Err = place(append(path, f.Parent()))
		}
		f.Source = slices.Index(names, f.Parent())
		ordered, names = append(ordered, f), append(names, f.Name)
		return c.Err
	}
	for _, name := range known[len(read):] {
		if slices.Contains(names[len(read):], name) {
			continue
		}
		if err := place([]string{name}); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

// check refuses what is wrong whatever the data.
func (s *FilterSettings) check(c *setting.Checker) {
	c.Require(s.Filter != "", "filter", "name one of %s", strings.Join(FilterNames(), ", "))
	c.OneOf("filter", s.Filter, FilterNames()...)
	d := s.Definition()
	for _, key := range givenKeys(s) {
		if key != "filter" && key != "from" && !slices.Contains(d.Keys, key) {
			c.Fail(key, fmt.Errorf("it is for filter = %s, and this source's filter is %q; remove it, or change the filter", filtersTaking(key), s.Filter))
		}
	}
	s.checkValues(c)
	s.checkShapes(c)
	if s.Seeds != nil {
		s.Seeds.check(c)
	}
	if d.check != nil {
		d.check(s, c)
	}
}

func (s *FilterSettings) checkValues(c *setting.Checker) {
	c.Finite("value", setting.Or(s.Value, 0))
	c.Finite("values", s.Values...)
	c.Require(s.Values == nil || len(s.Values) > 0 && len(s.Values) <= maxLevels, "values", "give from 1 to %d", maxLevels)
	c.Within("levels", 1, maxLevels, float64(setting.Or(s.Levels, 1)))
	c.Require(s.Range == nil || s.Range[0] <= s.Range[1], "range", "give the least value, then the greatest")
	c.Lengths("scale", setting.Or(s.Scale, 1))
	checkPositive(c, "length", s.Length)
	c.Within("step", 0.001, 1, setting.Or(s.Step, 1))
	c.OneOf("direction", s.Direction, string(filter.Forward), string(filter.Backward), string(filter.Both))
	c.Within("count", 1, filter.MostSeeds, float64(setting.Or(s.Count, 1)))
	c.OneOf("method", s.Method, cloudMethod, nearestMethod)
	c.Require(!slices.Contains(s.Fields, ""), "fields", "a field's name cannot be empty")
}

func (s *FilterSettings) checkShapes(c *setting.Checker) {
	checkPlace(c, "origin", s.Origin)
	checkPlace(c, "center", s.Center)
	checkNormal(c, "normal", s.Normal)
	checkPositive(c, "radius", s.Radius)
	c.Require(s.Box == nil || !(geom.Box{Min: s.Box[0], Max: s.Box[1]}).Empty(), "box", "give the box's low corner, then its high one")
	dims := setting.Or(s.Dims, [3]int{1, 1, 1})
	c.Require(slices.Min(dims[:]) >= 1, "dims", "each must be 1 or more")
	c.Require(float64(dims[0])*float64(dims[1])*float64(dims[2]) <= filter.MostSamples, "dims", "they pass the limit of 2^33 samples")
	c.Within("resolution", 2, 1<<16, float64(setting.Or(s.Resolution, 2)))
	s.atMostOne(c, "dims", "resolution")
}

func checkPlace(c *setting.Checker, key string, p *geom.Vec) {
	if p != nil {
		c.Lengths(key, p[:]...)
	}
}

func checkNormal(c *setting.Checker, key string, p *geom.Vec) {
	checkPlace(c, key, p)
	c.Require(p == nil || p.Length() > 0, key, "a direction cannot be zero")
}

func checkPositive(c *setting.Checker, key string, value *float64) {
	c.Lengths(key, setting.Or(value, 1))
	c.Require(setting.Or(value, 1) > 0, key, "it must be above 0")
}

// atMostOne refuses settings that have several of some keys.
func (s *FilterSettings) atMostOne(c *setting.Checker, keys ...string) {
	given := slices.DeleteFunc(givenKeys(s), func(key string) bool { return !slices.Contains(keys, key) })
	if len(given) > 1 {
		c.Fail(given[1], fmt.Errorf("give %s or %s, not both", given[0], given[1]))
	}
}

// filtersTaking names the filters that take a key, for a message.
func filtersTaking(key string) string {
	var names []string
	for _, d := range filterDefinitions {
		if slices.Contains(d.Keys, key) {
			names = append(names, strconv.Quote(d.Name))
		}
	}
	return strings.Join(names, " or ")
}
