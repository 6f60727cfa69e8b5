// Package adios reads ADIOS2's BP files: those that describe themselves with the VTX schema, and plain arrays.
package adios

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
)

// Format reads any BP file, so it comes after the conventions that are built on BP.
var Format = &container.Format{Claims: bp.Is, Steps: steps, Open: open}

// A layout gives meaning to a file's variables.
type layout interface {
	steps(*bp.File, dataset.Choice) ([]container.Step, error)
	open(f *bp.File, step string, choice dataset.Choice) (*dataset.Data, error)
}

func steps(path string, choice dataset.Choice) ([]container.Step, error) {
	f, l, err := openLayout(path)
	if err != nil {
		return nil, err
	}
	return l.steps(f, choice)
}

func open(path, step string, choice dataset.Choice) (*dataset.Data, error) {
	f, l, err := openLayout(path)
	if err != nil {
		return nil, err
	}
	d, err := l.open(f, step, choice)
	if err != nil {
		return nil, err
	}
	d.Files = append(d.Files, f.Files...)
	return d, nil
}

func openLayout(path string) (*bp.File, layout, error) {
	f, err := bp.Open(path)
	if err != nil {
		return nil, nil, err
	}
	text, err := schemaOf(f)
	if err != nil || text == "" {
		return f, schemaless{}, err
	}
	s, err := parseSchema(text)
	return f, s, err
}
