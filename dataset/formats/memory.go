package formats

import (
	"errors"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/memory"
)

// OpenMemory is [OpenChoice] for a script's arrays, which are a series of one step.
func OpenMemory(arrays *memory.Data, spec Raw, choice dataset.Choice) (*Series, error) {
	choice.Fields = nil // there is nothing for them to choose
	step := Step{Paths: []string{memory.Name}, Options: &Options{Raw: spec, Choice: choice, Memory: arrays}}
	d, err := step.Open()
	if err != nil {
		return nil, err
	}
	return &Series{Header: d.Header, Steps: []Step{step}}, nil
}

func (o Options) openMemory() (*dataset.Data, error) {
	if o.Raw != (Raw{Origin: o.Raw.Origin, Spacing: o.Raw.Spacing, Kind: o.Raw.Kind}) || o.Choice.Select != nil {
		return nil, errors.New("dims, type, endian and select are for files; give only spacing and origin")
	}
	d, err := o.Memory.Open(o.Raw.Origin, o.Raw.Spacing)
	if err == nil {
		d.Format = "arrays"
	}
	return d, err
}
