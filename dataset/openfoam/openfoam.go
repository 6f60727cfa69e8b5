// Package openfoam reads the cases of OpenFOAM as its solvers leave them: text or binary, whole or decomposed.
package openfoam

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Format reads a case that is named by its folder, by its controlDict, or by a .foam file in it.
var Format = container.Format{Claims: claims, Steps: listSteps, Open: open}

// constant is the folder of what does not change with time.
const constant = "constant"

// IsMarker reports whether a file only stands for the case that it is in, so that it may be empty.
func IsMarker(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".foam" || extension == ".openfoam"
}

func claims(path string) bool {
	if !stream.IsFolder(path) {
		return IsMarker(path) || filepath.Base(path) == "controlDict"
	}
	return stream.Exists(filepath.Join(path, "system", "controlDict")) || stream.Exists(polyMesh(filepath.Join(path, constant), "", "")) ||
		stream.Exists(filepath.Join(path, "processor0", constant))
}

func caseFolder(path string) string {
	if stream.IsFolder(path) {
		return path
	}
	if path = filepath.Dir(path); filepath.Base(path) == "system" {
		return filepath.Dir(path)
	}
	return path
}

// step says where one time lies. Its JSON is its name, so that opening it need not search the earlier times for the mesh.
type step struct {
	Time       string
	Decomposed bool
	Regions    []instance
}

// instance names the times whose folders hold a region's latest faces and points. The main region has no name.
type instance struct{ Region, Faces, Points string }

func listSteps(path string, choice dataset.Choice) ([]container.Step, error) {
	root := caseFolder(path)
	steps, err := caseSteps(root)
	if err != nil {
		return nil, err
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("the case has no mesh: %s is missing; run 'blockMesh', or copy the whole case", polyMesh(filepath.Join(root, constant), "", "faces"))
	}
	if len(steps) > 1 && steps[0].lacksWhatFollows(root, steps[1], choice.Fields) {
		steps = steps[1:]
	}
	listed := make([]container.Step, len(steps))
	for i, s := range steps {
		name, err := json.Marshal(s)
		if err != nil {
			return nil, err
		}
		listed[i] = container.Step{Name: string(name), Time: timeOf(s.Time), HasTime: s.Time != constant}
	}
	return listed, nil
}

// caseSteps takes the reconstructed case if that has every time. Otherwise it takes all that it can from the processors,
// since the case's own folder may then hold only the mesh from which theirs was made.
func caseSteps(root string) ([]step, error) {
	whole := wholeStore(root).steps()
	parts, err := decomposedStore(root)
	if parts == nil {
		return whole, nil
	}
	isWhole := map[float64]bool{}
	for _, s := range whole {
		isWhole[timeOf(s.Time)] = true
	}
	if len(whole) > 0 && !slices.ContainsFunc(parts.times(), func(time string) bool { return !isWhole[timeOf(time)] }) {
		return whole, nil
	}
	if err != nil {
		return nil, err
	}
	steps := parts.steps()
	for i := range steps {
		steps[i].Decomposed, isWhole[timeOf(steps[i].Time)] = true, false
	}
	steps = append(steps, slices.DeleteFunc(whole, func(s step) bool { return !isWhole[timeOf(s.Time)] || s.Time == constant })...)
	slices.SortStableFunc(steps, func(a, b step) int { return compareTimes(a.Time, b.Time) })
	return steps, nil
}

// steps lists the times that have a mesh. A case that has only a mesh is one step.
func (s *store) steps() (steps []step) {
	times := s.times()
	latest := []instance{{}}
	for _, time := range append([]string{constant}, times[:min(len(times), 1)]...) {
		for _, name := range s.names(time) {
			if s.has(polyMesh(time, name, "")) && !slices.ContainsFunc(latest, func(i instance) bool { return i.Region == name }) {
				latest = append(latest, instance{Region: name})
			}
		}
	}
	for _, time := range append([]string{constant}, times...) {
		for i := range latest {
			s.advance(&latest[i], time)
		}
		regions := slices.DeleteFunc(slices.Clone(latest), func(i instance) bool { return i.Faces == "" })
		if len(regions) > 0 && (time != constant || len(times) == 0) {
			steps = append(steps, step{Time: time, Regions: regions})
		}
	}
	return steps
}

// advance takes note of what a time's folder holds of a region's mesh.
func (s *store) advance(i *instance, time string) {
	has := func(name string) bool { return s.has(polyMesh(time, i.Region, name)) }
	switch {
	case !has(""):
	case has("faces") || has("owner"):
		i.Faces, i.Points = time, time
	case has("points"):
		i.Points = time
	}
}

func (s step) store(root string) (*store, error) {
	if !s.Decomposed {
		return wholeStore(root), nil
	}
	parts, err := decomposedStore(root)
	if parts == nil {
		return nil, errors.New("the processors' folders have gone since the case was opened")
	}
	return parts, err
}

// lacksWhatFollows reports whether the next step has one of some fields that this one lacks. Initial conditions lack
// all that a solver only computes.
func (s step) lacksWhatFollows(root string, next step, fields []string) bool {
	has := func(s step, field string) bool {
		files, err := s.store(root)
		return err == nil && slices.ContainsFunc(s.Regions, func(i instance) bool { return files.has(filepath.Join(s.Time, i.Region, field)) })
	}
	return slices.ContainsFunc(fields, func(field string) bool { return !has(s, field) && has(next, field) })
}

func open(path, name string, choice dataset.Choice) (*dataset.Data, error) {
	var s step
	if err := json.Unmarshal([]byte(name), &s); err != nil {
		return nil, err
	}
	files, err := s.store(caseFolder(path))
	if err != nil {
		return nil, err
	}
	regions := make([]*region, len(s.Regions))
	for i, in := range s.Regions {
		if regions[i], err = files.openRegion(s.Time, in); err != nil {
			return nil, err
		}
	}
	d, err := openChosen(files, regions, choice)
	if err != nil {
		return nil, err
	}
	if d.LengthUnits = [3]string{"m", "m", "m"}; !isSteady(files.root) {
		d.TimeUnits = "s"
	}
	return d, nil
}

// isSteady reports whether a case's times only count iterations.
func isSteady(root string) bool {
	f, err := openFile(filepath.Join(root, "system", "fvSchemes"))
	if err != nil {
		return false
	}
	schemes, _ := f.dictionary(root, "ddtSchemes") // it serves only a label
	scheme := schemes.descend("ddtSchemes/default")
	return scheme != nil && slices.ContainsFunc(scheme.value, func(t token) bool { return t.is("steadyState") || t.is("localEuler") })
}
