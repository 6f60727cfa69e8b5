package scene

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/table"
)

// TableSettings is one [[table]] of a job file. Its fields are the one list of keys, which docs/tables.md explains.
type TableSettings struct {
	Kind   TableKind `toml:"kind,omitempty" json:"kind,omitempty"`
	Source string    `toml:"source,omitempty" json:"source,omitempty"`
	Fields []string  `toml:"fields,omitempty" json:"fields,omitempty"`

	Start   *geom.Vec  `toml:"start,omitempty" json:"start,omitempty"`
	End     *geom.Vec  `toml:"end,omitempty" json:"end,omitempty"`
	Samples *int       `toml:"samples,omitempty" json:"samples,omitempty"`
	Points  []geom.Vec `toml:"points,omitempty" json:"points,omitempty"`

	By     string      `toml:"by,omitempty" json:"by,omitempty"`
	Weight string      `toml:"weight,omitempty" json:"weight,omitempty"`
	Bins   *int        `toml:"bins,omitempty" json:"bins,omitempty"`
	Range  *[2]float64 `toml:"range,omitempty" json:"range,omitempty"`
	Log    bool        `toml:"log,omitempty" json:"log,omitempty"`

	Path string `toml:"path,omitempty" json:"path,omitempty"`
	// Always gives a running simulation's due steps their rows even where live.when does not hold.
	Always bool `toml:"always,omitempty" json:"always,omitempty"`

	// Plot is the path of a picture of the table, and PlotColumn what that shows of a summary or a histogram.
	Plot       string `toml:"plot,omitempty" json:"plot,omitempty"`
	PlotColumn string `toml:"plot_column,omitempty" json:"plot_column,omitempty"`
	Title      string `toml:"title,omitempty" json:"title,omitempty"`
	// XLabel and YLabels take the place of the names of the plot's horizontal axis, and of its fields in turn.
	XLabel  string   `toml:"x_label,omitempty" json:"x_label,omitempty"`
	YLabels []string `toml:"y_label,omitempty" json:"y_label,omitempty"`
	YLog    bool     `toml:"y_log,omitempty" json:"y_log,omitempty"`
}

// The limits of a table.
const (
	maxTableFields = 1024
	maxPlaces      = 1_000_000
	maxBins        = 1 << 16 // times the fields
)

// gives reports whether a key is set.
func (t *TableSettings) gives(key string) bool { return slices.Contains(givenKeys(t), key) }

// Definition returns that of the kind which the table names, or which its keys imply. It is a summary's by default.
func (t *TableSettings) Definition() *TableDefinition {
	i := slices.IndexFunc(tableDefinitions, func(d *TableDefinition) bool {
		return d.Kind == t.Kind || t.Kind == "" && slices.ContainsFunc(d.ImpliedBy, t.gives)
	})
	return tableDefinitions[max(i, 0)]
}

// Check refuses what is wrong with a job's index-th table, whatever the data.
func (t *TableSettings) Check(index int) error {
	c, d := setting.Checker{Table: "table", Index: index}, t.Definition()
	c.OneOf("kind", string(t.Kind), TableKindNames()...)
	for _, other := range tableDefinitions {
		for _, key := range other.Keys {
			c.Require(!t.gives(key) || slices.Contains(d.Keys, key), key, "it is for kind = %q, and this table's kind is %q; remove it, or change the kind", other.Kind, d.Kind)
		}
	}
	for _, key := range d.Needs {
		c.Require(t.gives(key), key, "a table of kind %q needs it", d.Kind)
	}
	c.Require(t.Fields == nil || len(t.Fields) > 0 && len(t.Fields) <= maxTableFields, "fields", "give from 1 to %d, or leave the key out", maxTableFields)
	c.Require(!slices.Contains(t.Fields, ""), "fields", "a name cannot be empty")
	t.checkPlaces(&c)
	t.checkBins(&c)
	if d.Plotted != nil {
		c.OneOf("plot_column", t.PlotColumn, d.Plotted...)
	}
	return c.Err
}

func (t *TableSettings) checkPlaces(c *setting.Checker) {
	c.Lengths("start", cmp.Or(t.Start, new(geom.Vec))[:]...)
	c.Lengths("end", cmp.Or(t.End, new(geom.Vec))[:]...)
	c.Require((t.Start == nil) == (t.End == nil), "start", "give both start and end, or neither for the diagonal of the data")
	c.Require(t.Start == nil || t.End == nil || *t.Start != *t.End, "end", "it is the same point as start; for one point, use kind = \"probe\"")
	c.Within("samples", 2, maxPlaces, float64(t.samples()))
	c.Require(t.Points == nil || len(t.Points) > 0 && len(t.Points) <= maxPlaces, "points", "give from 1 to %d, each as [x, y, z]", maxPlaces)
	for _, p := range t.Points {
		c.Lengths("points", p[:]...)
	}
}

func (t *TableSettings) checkBins(c *setting.Checker) {
	c.Within("bins", 1, maxBins, float64(t.bins().Count))
	if ends := t.Range; ends != nil {
		c.Finite("range", ends[:]...)
		c.Require(ends[0] < ends[1], "range", "give the lower end, and then a higher one")
		c.Require(ends[0] > 0 || !t.Log, "range", "with log = true every value must be above 0, and %v is not", ends[0])
	}
}

func (t *TableSettings) samples() int { return setting.Or(t.Samples, 101) }

func (t *TableSettings) bins() table.Bins {
	return table.Bins{Count: setting.Or(t.Bins, 64), Range: t.Range, Log: t.Log}
}

// Reads lists the fields that the table names.
func (t *TableSettings) Reads() []string {
	if t.Definition().Compute == nil {
		return nil
	}
	return slices.DeleteFunc(append([]string{t.By, t.Weight}, t.Fields...), func(name string) bool { return name == "" })
}

// FieldsOf returns the table's fields, or else its source's own field, or else all the source's arrays.
func (t *TableSettings) FieldsOf(header *dataset.Header, own string) (fields []string) {
	if t.Fields != nil {
		return t.Fields
	}
	if own != "" {
		return []string{own}
	}
	for i, a := range header.Arrays {
		if !a.IsGhosts() {
			fields = append(fields, header.FieldName(i))
		}
	}
	return fields
}

// CheckAgainst refuses the fields of a job's index-th table, if its source's header rules them out.
func (t *TableSettings) CheckAgainst(index int, header *dataset.Header, derived []dataset.Definition) error {
	c := setting.Checker{Table: "table", Index: index}
	resolve := func(key string, names ...string) {
		for _, name := range names {
			if _, err := header.Resolve(dataset.Field{Name: name, Derived: derived}); name != "" {
				c.Fail(key, err)
			}
		}
	}
	resolve("fields", t.Fields...)
	resolve("by", t.By)
	fields := len(t.FieldsOf(header, ""))
	c.Require(t.Bins == nil || *t.Bins*fields <= maxBins, "bins", "%d for each of %d fields pass the limit of %d; give fewer, or name some fields", t.bins().Count, fields, maxBins)
	if resolve("weight", t.Weight); t.Fields == nil && len(header.Arrays) == 0 && len(derived) == 0 {
		c.Fail("fields", fmt.Errorf("the data has no arrays, so name some expressions, such as %q", "x"))
	}
	return c.Err
}
