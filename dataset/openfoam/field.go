package openfoam

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// field is a file of values, one for each cell, point or particle.
type field struct {
	dataset.Array
	of element
	// path is the name of its files within the store.
	path  string
	files partFiles
	// key is that of the values within the mesh.
	key string
	// parsed remembers the dictionary of each part.
	parsed     recent.Memo
	caseFolder string
}

var (
	fieldClass = regexp.MustCompile(`^(vol|point|)((?i:scalar|label|vector|sphericalTensor|symmTensor|tensor))Field(::Internal|::DimensionedInternalField)?$`)
	// notField matches backups, the old time levels that a solver keeps for restarting, and what people leave beside them.
	notField = regexp.MustCompile(`^\.|^log\.|~$|_0$|\.(bak|BAK|old|orig|org|save|template|m4|swp|log|txt|dat|csv|xy|png|vt[kpu]|stl|obj|py|sh)$`)
)

// fields describes the fields in a folder of a part, by the headers of its files.
func (s *store) fields(part int, folder string, names []string) ([]*field, error) {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".gz")
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), notField.MatchString)
	if len(names) > dataset.MaxArrays {
		return nil, fmt.Errorf("%s passes the limit of %d fields", folder, dataset.MaxArrays)
	}
	fields := make([]*field, len(names))
	err := parallel.Each(len(names), func(i int) (err error) {
		fields[i], err = s.field(part, filepath.Join(folder, names[i]))
		return err
	})
	fields = slices.DeleteFunc(fields, func(f *field) bool { return f == nil })
	slices.SortStableFunc(fields, func(a, b *field) int { return cmp.Compare(a.rank(), b.rank()) })
	return fields, err
}

// rank puts first the fields that people look at first, since the first is what is shown by default.
func (f *field) rank() int {
	if at := slices.Index([]string{"U", "T", "p"}, f.Name); at >= 0 {
		return at
	}
	if f.Name == "d" || strings.HasPrefix(f.Name, "alpha.") {
		return -1
	}
	return 3
}

// field returns nil for a file that is none, or is on faces.
func (s *store) field(part int, path string) (*field, error) {
	_, stored, _ := s.locate(part, path)
	if stream.IsFolder(stored) {
		return nil, nil
	}
	files := s.files(path)
	first, err := files(part)
	// People keep what they include, and much else, beside the fields that they type.
	if errors.Is(err, errNoHeader) && timeOf(strings.Split(path, string(filepath.Separator))[0]) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	class := fieldClass.FindStringSubmatch(first.class)
	if class == nil {
		return nil, nil
	}
	of, known := elements[strings.ToLower(class[2][:1])+class[2][1:]]
	if onParticles := strings.Contains(path, cloudFolder+string(filepath.Separator)); !known || onParticles != (class[1] == "") {
		return nil, nil
	}
	f := &field{of: of, path: path, files: files, key: "internalField", caseFolder: s.root}
	f.Array = dataset.Array{Name: filepath.Base(path), Association: dataset.OnPoints, Type: dataset.Float64, Components: of.components}
	if of == label || first.binary && first.scalarBytes == 4 {
		f.Type = first.column(of.number, first.widths(of.number)[0], 1).Type
	}
	if class[1] == "vol" {
		f.Association = dataset.OnCells
	}
	if class[3] != "" {
		f.key = "value"
	}
	if class[1] != "" {
		start, err := first.dictionary(s.root, "dimensions")
		if err != nil {
			return nil, err
		}
		dimensions, _ := start.value("dimensions") // without them there are no units
		f.Units = unitsOf(dimensions)
	}
	return f, nil
}

// column returns the values that find gives, when they are first read.
func (f *field) column(find func() (dataset.Column, error)) dataset.Column {
	column := deferred(f.caseFolder, f.Components, sync.OnceValues(find))
	if f.of == symmTensor {
		return inVTKOrder(column)
	}
	return column
}

// withDictionary returns the column that a function finds in a part's file.
func (f *field) withDictionary(part int, find func(path string, d *dictionary) (dataset.Column, error)) (dataset.Column, error) {
	return with(f.files, part, func(from *file) (dataset.Column, error) {
		d, err := recent.Once(&f.parsed, part, func() (*dictionary, error) { return from.dictionary(f.caseFolder, "") })
		if err != nil {
			return dataset.Column{}, err
		}
		return find(from.source.Path, d)
	})
}

// internal returns the values on the cells or the points of a part.
func (f *field) internal(part int, size dataset.Size) (dataset.Column, error) {
	return f.withDictionary(part, func(path string, d *dictionary) (dataset.Column, error) {
		return f.values(path, d, f.key, size.Of(f.Association), string(f.Association)+"s")
	})
}

// onSubset returns the values on a zone or a patch. A patch that states no values has those of the
// cells behind it, as a zero gradient does.
func (f *field) onSubset(part int, size dataset.Size, s *subset) (dataset.Column, error) {
	numbers, p := s.points, s.patch
	if f.Association == dataset.OnCells {
		numbers = s.cells
	}
	return f.withDictionary(part, func(path string, d *dictionary) (dataset.Column, error) {
		if condition := conditionOf(d, p); condition != nil && f.Association == dataset.OnCells {
			switch {
			case condition.word("type") == "noSlip":
				return repeated(path, make([]float64, f.Components)), nil
			case condition.byKey["value"] != nil:
				return f.values(path, condition, "value", p.count, "faces of "+p.name)
			case condition.word("type") == "uniformFixedValue" && slices.Contains([]string{"constant", "uniform"}, condition.word("uniformValue")):
				return f.values(path, condition, "uniformValue", p.count, "faces of "+p.name)
			}
		} else if boundary := d.byKey["boundaryField"]; p != nil && boundary != nil && boundary.dict != nil && boundary.dict.unread != nil {
			return dataset.Column{}, boundary.dict.unread
		}
		all, err := f.values(path, d, f.key, size.Of(f.Association), string(f.Association)+"s")
		return picked(all, numbers), err
	})
}

// conditionOf returns a patch's entry of boundaryField, or nil. Its name counts first, then its groups, then patterns.
func conditionOf(d *dictionary, p *patch) *dictionary {
	boundary := d.byKey["boundaryField"]
	if p == nil || p.kind == "empty" || boundary == nil || boundary.dict == nil {
		return nil
	}
	found := boundary.dict.byKey[p.name]
	for _, e := range slices.Backward(boundary.dict.entries) {
		if found == nil && e.pattern == nil && slices.Contains(p.groups, e.key.text) {
			found = e
		}
	}
	if found = cmp.Or(found, boundary.dict.matching(p.name)); found == nil {
		return nil
	}
	return found.dict
}

// values returns those under a key, which are one for each of so many things.
func (f *field) values(path string, d *dictionary, key string, count int, things string) (dataset.Column, error) {
	tokens, err := d.value(key)
	if err != nil {
		return dataset.Column{}, err
	}
	if tokens[0].is("nonuniform") {
		values, err := listOf(path, f.of, tokens[1:])
		if err != nil {
			return dataset.Column{}, fmt.Errorf("%s: %w", key, err)
		}
		return values.exactly(count, things)
	}
	if tokens[0].is("uniform") || tokens[0].is("constant") {
		tokens = tokens[1:]
	}
	next := each(tokens)
	value, err := appendElement(nil, f.of, next(), next)
	if extra := next(); err == nil && !extra.isEnd() {
		err = unexpected(extra, "a semicolon")
	}
	if err != nil {
		return dataset.Column{}, fmt.Errorf("%s: %w", key, cmp.Or(d.missed(), err))
	}
	return repeated(path, value), nil
}
