package jobs

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/scene"
)

// ShapeSource is the name of the source that [Job.Export] makes of a layer.
const ShapeSource = "shape"

// IsData reports whether a path is that of a table or an extract, and not of pictures.
func IsData(path string) bool {
	_, err := export.FormatOf(path)
	return err == nil || isTable(path)
}

func isTable(path string) bool { return strings.EqualFold(filepath.Ext(path), ".csv") }

// Export turns a job that would draw one layer of [data], or all of it, into one that writes the same to a path: as an extract,
// or as a summary if that is a table's.
func (j *Job) Export(path string) error {
	c, source := setting.Checker{Table: "layer"}, ""
	if len(j.Layers) > 0 && j.Layers[0].Source != "" {
		source = j.Layers[0].Source
	} else if len(j.Layers) > 0 {
		l := &j.Layers[0]
		shape := scene.FilterSettings{Filter: string(l.StatedKind().Definition().Filter), Value: l.Value, Origin: l.Origin, Normal: l.Normal}
		if shape.Filter == "" {
			c.Fail("kind", fmt.Errorf("only an isosurface, a slice or a surface can be written to %s; leave it out to write all the data", filepath.Base(path)))
		}
		c.Require(!l.StatedKind().IsContour() || l.Value != nil, "value", "an isosurface that is written as data needs one")
		j.Filters, source = map[string]scene.FilterSettings{ShapeSource: shape}, ShapeSource
	}
	var fields []string
	if j.Data.Field != "" && (len(j.Layers) == 0 || !j.Layers[0].StatedKind().IsContour() || isTable(path)) {
		fields = []string{j.Data.Field}
	}
	format, _ := export.FormatOf(path)
	switch j.Layers, j.Image = nil, (Image{}); {
	case isTable(path):
		j.Tables = []scene.TableSettings{{Kind: scene.Summary, Source: source, Fields: fields, Path: path}}
	case fields != nil && (format.OnPoints || format.Uniform):
		j.Extracts = []scene.ExtractSettings{{Source: source, Fields: &fields, Path: path}}
	default:
		j.Extracts = []scene.ExtractSettings{{Source: source, Path: path}}
	}
	return c.Err
}
