package formats

import (
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/raw"
	"github.com/oriel-hpc/oriel/dataset/vtkxml"
)

func stepsOf(path string, spec Raw) ([]Step, error) {
	return []Step{{Paths: []string{path}, Raw: spec}}, nil
}

func openFile(path string, step Step) (d *dataset.Data, err error) {
	if strings.Contains(filepath.Ext(path), "vt") {
		d, err = vtkxml.Open(path)
	} else {
		d, err = raw.Open(path, step.Raw)
	}
	if err != nil {
		return nil, err
	}
	d.Files = append([]string{path}, d.Files...)
	return d, nil
}
