package formats

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/raw"
)

func stepsOf(path string, spec Raw) ([]Step, error) {
	return []Step{{Paths: []string{path}, Raw: spec}}, nil
}

func openFile(path string, step Step) (*dataset.Data, error) {
	d, err := raw.Open(path, step.Raw)
	if err != nil {
		return nil, err
	}
	d.Format, d.Files = "raw", append([]string{path}, d.Files...)
	return d, nil
}
