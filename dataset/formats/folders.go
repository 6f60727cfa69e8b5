package formats

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/oriel-hpc/oriel/dataset"
)

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// identifyFolder returns the first format that claims a folder.
func identifyFolder(path string, spec Raw) (*format, error) {
	for _, f := range all {
		if f.folder == nil || !f.folder.Claims(path) {
			continue
		}
		if spec.DescribesValues() {
			return nil, errSelfDescribing
		}
		return f, nil
	}
	return nil, fmt.Errorf("%s is a folder; name a file in it, or a series with a quoted glob such as '%s'", path, filepath.Join(path, "*.vti"))
}

// stepsOfFolder lists the time steps in a folder.
func stepsOfFolder(path string, options *Options) (steps []Step, err error) {
	f, err := identifyFolder(path, options.Raw)
	if err != nil {
		return nil, err
	}
	paths := []string{path}
	if f.folder.Steps == nil {
		return []Step{{Paths: paths, Options: options}}, nil
	}
	listed, err := f.folder.Steps(path)
	if err != nil || len(listed) == 0 {
		return nil, cmp.Or(err, errors.New("the folder holds no time step"))
	}
	for _, s := range listed {
		steps = append(steps, Step{Paths: paths, Within: s.Name, Options: options, Time: s.Time, HasTime: s.HasTime})
	}
	return steps, nil
}

func (f *format) openFolder(path, step string) (*dataset.Data, error) {
	if f.folder.Steps != nil && step == "" {
		return nil, fmt.Errorf("%s in a .pvd or .series is not supported; name the folder itself", f.name)
	}
	return f.folder.Open(path, step)
}
