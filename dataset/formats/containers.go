package formats

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
)

var errNoStep = errors.New("it holds no time step")

// identifyFolder returns the first format that claims a folder.
func identifyFolder(path string) (*format, error) {
	for _, f := range all {
		if f.container != nil && f.container.Claims != nil && f.container.Claims(path) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("%s is a folder; name a file in it, or a series with a quoted glob such as '%s'", path, filepath.Join(path, "*.vti"))
}

// claimsFile reports whether a file of that extension, and which starts so, is a container of this format.
func (f *format) claimsFile(path, extension string, start []byte) bool {
	if f.container == nil {
		return false
	}
	matches := f.hasExtension(extension) || f.magic != nil && f.magic.Match(start)
	if f.container.Claims == nil {
		return matches
	}
	return (matches || f.extensions == "" && f.magic == nil) && f.container.Claims(path)
}

// listContainer finds the time steps in a container.
func (l *listing) listContainer(f *format, options *Options) error {
	step := Step{Paths: []string{l.path}, Container: f.name, Options: options}
	if f.container.Steps == nil {
		l.steps = []Step{step}
		return nil
	}
	listed, err := f.container.Steps(l.path, options.Choice)
	if errors.As(err, new(container.UnchosenError)) {
		l.unchosen = err
		return nil
	}
	if err != nil || len(listed) == 0 {
		return cmp.Or(err, errNoStep)
	}
	l.isSteady = listed[0].IsSteady
	for _, s := range listed {
		step.Within, step.Time, step.HasTime, step.TimeIsStep = s.Name, s.Time, s.HasTime, s.TimeIsStep
		l.steps, l.files = append(l.steps, step), append(l.files, s.Files...)
	}
	return nil
}

// dropUnchosen leaves out the files of a series that lack what is selected, unless all do.
func dropUnchosen(listings []listing) ([]listing, error) {
	first := listings[0]
	if listings = slices.DeleteFunc(listings, func(l listing) bool { return l.unchosen != nil }); len(listings) == 0 {
		return nil, dataset.Blame(first.path, first.unchosen)
	}
	return listings, nil
}

// openContainer opens the step that was listed, or else the only step of a container that a .pvd or .series names.
func (s Step) openContainer(f *format, path string) (*dataset.Data, error) {
	options, name := s.options(), s.Within
	if s.Container == "" && f.container.Steps != nil {
		listed, err := f.container.Steps(path, options.Choice)
		if err != nil || len(listed) == 0 {
			return nil, cmp.Or(err, errNoStep)
		}
		if len(listed) > 1 {
			return nil, fmt.Errorf("%s of several steps in a .pvd or .series is not supported; name it itself", f.name)
		}
		name = listed[0].Name
	}
	return f.container.Open(path, name, options.Choice)
}
