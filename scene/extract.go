package scene

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// ExtractSettings is one [[extract]] of a job file. Its fields are the one list of keys, which docs/extracts.md explains.
type ExtractSettings struct {
	Source string `toml:"source,omitempty" json:"source,omitempty"`
	// Fields is nil for all the source's arrays, and points to an empty list for none.
	Fields *[]string `toml:"fields,omitempty" json:"fields,omitempty"`
	// Path names the format by its extension.
	Path  string `toml:"path,omitempty" json:"path,omitempty"`
	Every *int   `toml:"every,omitempty" json:"every,omitempty"`
}

// Check refuses what is wrong with a job's index-th extract, whatever the data.
func (e *ExtractSettings) Check(index int) error {
	c := setting.Checker{Table: "extract", Index: index}
	c.Require(e.Path != "", "path", "name the file to write, as in path = \"shell-{frame}.vtp\"")
	_, err := export.FormatOf(e.Path)
	c.Fail("path", err)
	c.Require(!slices.Contains(e.Reads(), "") && len(e.Reads()) <= dataset.MaxArrays, "fields", "give up to %d names, none of them empty", dataset.MaxArrays)
	c.Require(setting.Or(e.Every, 1) >= 1, "every", "%d is not 1 or more", setting.Or(e.Every, 1))
	return c.Err
}

// Reads lists the fields that the extract names.
func (e *ExtractSettings) Reads() []string { return setting.Or(e.Fields, nil) }

// Request returns what the keys say of a source that has some field of its own. Its index and time are left out.
func (e *ExtractSettings) Request(header *dataset.Header, own string) (r extract.Request, err error) {
	if r.Format, err = export.FormatOf(e.Path); e.Fields != nil {
		r.Fields = append([]string{}, *e.Fields...)
	} else if own != "" && r.Format.Extension == export.NumPy && header.Kind == dataset.KindVolume {
		r.Fields = []string{own}
	}
	return r, err
}

// CheckAgainst refuses the format and the fields of a job's index-th extract, if its source's header rules them out.
func (e *ExtractSettings) CheckAgainst(index int, header *dataset.Header, derived []dataset.Definition) error {
	c := setting.Checker{Table: "extract", Index: index}
	r, err := e.Request(header, "")
	c.Fail("path", err)
	c.Fail("path", r.CheckKind(header))
	c.Fail("fields", r.Check(header, derived))
	return c.Err
}
