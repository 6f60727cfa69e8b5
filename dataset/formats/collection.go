package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/vtkxml"
)

// collection lists a .pvd's steps by time. Files of the same time are the parts of one step.
func collection(path string, options *Options) (steps []Step, err error) {
	entries, err := vtkxml.Collection(path)
	slices.SortStableFunc(entries, func(a, b vtkxml.Entry) int { return cmp.Compare(a.Time, b.Time) })
	listed := map[string]bool{} // the files of the last step
	for i, e := range entries {
		if i == 0 || e.Time != entries[i-1].Time {
			steps, listed = append(steps, Step{Options: options, Time: e.Time, HasTime: e.HasTime}), map[string]bool{}
		}
		// A restarted simulation lists a file again.
		if last := &steps[len(steps)-1]; !listed[e.Path] {
			last.Paths, listed[e.Path] = append(last.Paths, e.Path), true
		}
	}
	return steps, err
}

// fileSeries lists the steps of ParaView's .series, which is JSON, by time.
func fileSeries(path string, options *Options) (steps []Step, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var list struct {
		Files []struct {
			Name string
			Time *float64
		}
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(content), "\ufeff")), &list); err != nil {
		return nil, fmt.Errorf("it is not the JSON of a file series: %w", err)
	}
	for _, file := range list.Files {
		if file.Name == "" || file.Time == nil {
			return nil, errors.New(`each of its "files" needs a "name" and a "time"`)
		}
		steps = append(steps, Step{Paths: []string{stream.Beside(path, file.Name)}, Options: options, Time: *file.Time, HasTime: true})
	}
	if steps == nil {
		return nil, errors.New(`it lists no "files"`)
	}
	slices.SortStableFunc(steps, byTime)
	return steps, nil
}
