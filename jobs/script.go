package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/memory"
	"github.com/oriel-hpc/oriel/internal/nearest"
	"github.com/oriel-hpc/oriel/scene"
)

// This file makes a job of a script's keyword arguments. Each is a table of a job file, or else a key that
// stands alone, as a flag does, and goes to the first table that has it.

// Purpose is what a script wants of a job. It decides which table has a key that several have.
type Purpose string

// The purposes. The last two are also the names of their tables.
const (
	ForPicture Purpose = "picture"
	ForTable   Purpose = "table"
	ForExtract Purpose = "extract"
)

// Script is a job as a script gives it.
type Script struct {
	// Paths are those of the data, or of one job file, to which the keys are then added. Given may take their place.
	Paths []string
	Given map[string]Given
	// Keys holds values as a parsed job file does.
	Keys   map[string]any
	Folder string
	Purpose
}

// The keys that stand alone and belong to no table, as on the command line.
const (
	stepKey   = "step"
	outputKey = "output"
	filterKey = "filter"
)

// LoneKey is a key that may stand alone.
type LoneKey struct {
	Table string
	Type  reflect.Type
}

// LoneKeys returns the keys that may stand alone, but for step and output. Those of a filter count only if one is named.
func (p Purpose) LoneKeys(hasFilter bool) map[string]LoneKey {
	tables := []string{filterKey, "data", "layer", "camera", "image", "run", "cinema", "live"}
	if p != ForPicture {
		tables = []string{string(p), filterKey, "data", "layer"}
	}
	all := map[string]LoneKey{}
	for _, table := range slices.Backward(tables) {
		of := reflect.TypeFor[scene.FilterSettings]()
		if table != filterKey {
			of = keysOf(reflect.TypeFor[Job]())[table].Type
		}
		if of.Kind() == reflect.Slice {
			of = of.Elem()
		}
		for name, field := range keysOf(of) {
			if p.takesAlone(table, name) && (table != filterKey || hasFilter) {
				all[name] = LoneKey{table, field.Type}
			}
		}
	}
	return all
}

func (p Purpose) takesAlone(table, key string) bool {
	switch {
	case key == "path" || key == stepKey:
		return false
	case table == "data":
		return key != "origin" // it is a slice's, as on the command line
	case table == filterKey:
		return key != "from" || p != ForPicture // it is the camera's
	case table == "run":
		return key != "threads" && key != "memory" // the ranks have been started
	case table == "layer" && p != ForPicture:
		return slices.Contains([]string{"kind", "value", "normal", "origin"}, key)
	case table == string(p):
		return !slices.Contains([]string{"plot", "plot_column", "title", "always", "every"}, key) // they are for files
	}
	return true
}

// Job returns the job, checked. For a table or an extract, that is its only output, and has a path that is never opened.
// It also returns the time step, if the keys name one.
func (s Script) Job() (j *Job, step *int, err error) {
	j, tree, folder, variables := &Job{Name: "oriel"}, map[string]any{}, s.Folder, Variables(nil)
	if len(s.Paths) == 1 && strings.EqualFold(filepath.Ext(s.Paths[0]), ".toml") {
		if j, tree, err = s.readJobFile(); err != nil {
			return nil, nil, err
		}
		folder, variables = filepath.Dir(j.Path), os.LookupEnv
	} else if len(s.Paths) > 0 {
		tableIn(tree, "data")["path"] = listOf(s.Paths)
	}
	keys, output := withoutUnderscores(s.Keys).(map[string]any), ""
	if err := cmp.Or(take(keys, stepKey, &step), take(keys, outputKey, &output), s.addKeys(tree, keys)); err != nil {
		return nil, nil, err
	}
	j.Given = s.addGiven(tree)
	if output != "" && !filepath.IsAbs(output) && !strings.HasPrefix(output, "~/") {
		output = join(s.Folder, output)
	}
	switch {
	case s.Purpose != ForPicture && output != "":
		return nil, nil, place{key: outputKey}.fail(errors.New("this call gives arrays; run writes files"))
	case s.Purpose != ForPicture:
		tableIn(tree, string(s.Purpose))["path"] = s.unwritten()
	case output != "" && !IsData(output):
		tableIn(tree, "image")["path"] = output
	}
	if err := j.bindTree(tree, folder, variables); err != nil {
		return nil, nil, err
	}
	if step != nil && (j.Path != "" || s.Purpose != ForPicture) {
		j.Data.First, j.Data.Last = *step, step
	}
	if IsData(output) {
		err = j.Export(output)
	} else if s.Purpose != ForPicture && len(j.Layers) > 0 {
		err = s.takeShape(j)
	}
	return j, step, err
}

// readJobFile keeps only the sources of a job that is to give arrays.
func (s Script) readJobFile() (*Job, map[string]any, error) {
	path := s.Paths[0]
	if !filepath.IsAbs(path) {
		path = join(s.Folder, path)
	}
	text, err := readText(path, path)
	if err != nil {
		return nil, nil, err
	}
	j, parsed, err := parseTree(text, path)
	tree := map[string]any{}
	for name, table := range parsed {
		if s.Purpose == ForPicture || name == "data" || name == sourceKey {
			tree[name] = table
		}
	}
	return j, tree, err
}

func (s Script) unwritten() string {
	if s.Purpose == ForTable {
		return "a table.csv"
	}
	return "arrays.vtu"
}

// takeShape has the table or the extract take the isosurface or the slice that the keys of a layer describe.
func (s Script) takeShape(j *Job) error {
	tables, extracts := j.Tables, j.Extracts
	err := j.Export(s.unwritten())
	if j.Tables, j.Extracts = tables, extracts; s.Purpose == ForTable {
		j.Tables[0].Source = ShapeSource
	} else {
		j.Extracts[0].Source = ShapeSource
	}
	return cmp.Or(err, j.check())
}

// addKeys adds whole tables first, so that a key which stands alone overrules theirs.
func (s Script) addKeys(tree, keys map[string]any) error {
	tables, alone := keysOf(reflect.TypeFor[Job]()), map[string]any{}
	for name, value := range keys {
		table := strings.TrimSuffix(name, "s") // layers, sources and the like
		given, isTable := value.(map[string]any)
		_, isList := value.([]any)
		if _, known := tables[table]; !known || !isTable && !isList {
			alone[name] = value
		} else if s.Purpose != ForPicture && table != "data" && table != sourceKey {
			return place{key: name}.fail(errors.New("this call gives arrays of one source, so it takes no such table"))
		} else if isTable && tables[table].Type.Kind() != reflect.Slice {
			maps.Copy(tableIn(tree, table), given)
		} else {
			tree[table] = value
		}
	}
	_, hasFilter := alone[filterKey]
	homes := s.LoneKeys(hasFilter)
	for _, name := range slices.Sorted(maps.Keys(alone)) {
		switch home := homes[name].Table; home {
		case "":
			return place{key: name}.fail(s.unknownKey(name))
		case filterKey:
			tableIn(tableIn(tree, sourceKey), ShapeSource)[name] = alone[name]
		default:
			tableIn(tree, home)[name] = alone[name]
		}
	}
	if hasFilter {
		tableIn(tree, homes[sourceKey].Table)[sourceKey] = ShapeSource
	}
	return nil
}

func (s Script) unknownKey(name string) error {
	if s.LoneKeys(true)[name].Table == filterKey {
		return fmt.Errorf("it is a filter's; name one too, as filter = one of %s", strings.Join(scene.FilterNames(), ", "))
	}
	if name == "threads" || name == "memory" || name == "ranks" {
		return errors.New("the ranks have been started; give it to start or connect")
	}
	known := slices.AppendSeq([]string{stepKey, outputKey, filterKey}, maps.Keys(s.LoneKeys(false)))
	known = slices.AppendSeq(known, maps.Keys(keysOf(reflect.TypeFor[Job]())))
	return fmt.Errorf("unknown key; did you mean %q?", nearest.Name(name, slices.Sorted(slices.Values(known))))
}

// addGiven gives a path to each table whose data the script holds. A source that names only a set shows [data]'s step.
func (s Script) addGiven(tree map[string]any) map[string]Given {
	all := map[string]Given{}
	maps.Copy(all, s.Given)
	sources, _ := tree[sourceKey].(map[string]any)
	for name, source := range sources {
		_, isGiven := all[name]
		if table, _ := source.(map[string]any); table["set"] != nil && table["path"] == nil && !isGiven && all[scene.MainSource].Step != nil {
			all[name] = all[scene.MainSource]
		}
	}
	for name := range all {
		if name == scene.MainSource {
			tableIn(tree, "data")["path"] = memory.Name
		} else {
			tableIn(tableIn(tree, sourceKey), name)["path"] = memory.Name
		}
	}
	return all
}

// tableIn returns the table of a name, or the first of a list of them. It makes one if there is none.
func tableIn(tree map[string]any, name string) map[string]any {
	value := tree[name]
	if list, _ := value.([]any); len(list) > 0 {
		value = list[0]
	}
	table, isTable := value.(map[string]any)
	if !isTable {
		table = map[string]any{}
		tree[name] = table
	}
	return table
}

// take binds and removes a key that belongs to no table.
func take[T any](keys map[string]any, name string, target *T) error {
	value, given := keys[name]
	if delete(keys, name); !given {
		return nil
	}
	return decode(value, reflect.ValueOf(target).Elem(), place{key: name})
}

// withoutUnderscores returns a copy of some keys in which from_, as Python has to write it, is from.
func withoutUnderscores(value any) any {
	switch value := value.(type) {
	case map[string]any:
		table := map[string]any{}
		for name, item := range value {
			if name == "from_" {
				name = "from"
			}
			table[name] = withoutUnderscores(item)
		}
		return table
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = withoutUnderscores(item)
		}
		return list
	}
	return value
}

func listOf(texts []string) (list []any) {
	for _, text := range texts {
		list = append(list, text)
	}
	return list
}

// SlurmFrom binds a [slurm] table that a script gives.
func SlurmFrom(table map[string]any) (s Slurm, err error) {
	err = decode(table, reflect.ValueOf(&s).Elem(), place{key: "slurm"})
	return s, err
}
