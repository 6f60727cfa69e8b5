package jobs

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

// This file tells the [source.NAME] tables that are filters from those that name files, which have other keys.

const sourceKey = "source"

// decodeFilters takes the filters out of a parsed job file.
func (j *Job) decodeFilters(tree map[string]any) error {
	sources, _ := tree[sourceKey].(map[string]any)
	filters := map[string]any{}
	for name, value := range sources {
		if table, _ := value.(map[string]any); table["filter"] != nil || table["from"] != nil {
			filters[name] = table
			delete(sources, name)
		}
	}
	if len(filters) == 0 {
		return nil
	}
	return decode(filters, reflect.ValueOf(&j.Filters).Elem(), place{key: sourceKey})
}

// marshalWithFilters writes a job, with all its sources at the end if any is a filter.
func marshalWithFilters(job *Job) ([]byte, error) {
	if len(job.Filters) == 0 {
		return marshal(job)
	}
	sources, rest := map[string]any{}, *job
	for name, source := range job.Sources {
		sources[name] = source
	}
	for name, filter := range job.Filters {
		sources[name] = filter
	}
	rest.Sources = nil
	head, err := marshal(&rest)
	if err != nil {
		return nil, err
	}
	tail, err := marshal(map[string]any{sourceKey: sources})
	return slices.Concat(head, []byte("\n"), tail), err
}

// marshal is toml.Marshal, but lets a [scene.Choice] write itself.
func marshal(tables any) ([]byte, error) {
	var text bytes.Buffer
	err := toml.NewEncoder(&text).EnableMarshalerInterface().Encode(tables)
	return text.Bytes(), err
}

// checkFilters refuses filters that are wrong whatever the data.
func (j *Job) checkFilters() error {
	var read []string
	for _, table := range j.dataTables() {
		read = append(read, table.name)
	}
	_, err := scene.OrderFilters(j.Filters, read)
	return err
}

// madeFrom returns the name of a source, and those of all the filters that come from it.
func (j *Job) madeFrom(source string) []string {
	names := []string{source}
	for i := 0; i < len(names); i++ {
		for _, name := range slices.Sorted(maps.Keys(j.Filters)) {
			if f := j.Filters[name]; f.Parent() == names[i] && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// withFilters returns the sources that are read, and then the job's filters. It checks the layers against them all.
func (j *Job) withFilters(read []auto.Source) ([]auto.Source, error) {
	sources, err := auto.WithFilters(read, j.Filters)
	if err != nil {
		return nil, err
	}
	for _, s := range sources[len(read):] {
		s.Filter.Expected.Fields = j.resultFields(s.Name)
		s.Filter.Expected.Alone = !slices.ContainsFunc(sources[len(read):], func(other auto.Source) bool {
			return other.Name != s.Name && other.Filter.Source == s.Filter.Source
		})
	}
	if !j.Draws() {
		return sources, nil
	}
	return sources, new(j.Figure()).Expect(sources)
}
