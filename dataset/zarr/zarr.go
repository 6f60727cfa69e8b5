// Package zarr reads folders of Zarr 2 and 3. Their groups, named dimensions and attributes are NetCDF's model, so package
// netcdf gives them their meaning.
package zarr

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
	"github.com/oriel-hpc/oriel/dataset/netcdf"
)

// Format reads the folder of a group or of an array.
var Format = &container.Format{Claims: claims, Steps: netcdf.Opener(describe).Steps, Open: open}

const (
	metadata3  = "zarr.json"
	array2     = ".zarray"
	group2     = ".zgroup"
	attributes = ".zattrs"
)

func claims(folder string) bool {
	return slices.ContainsFunc([]string{metadata3, array2, group2}, func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

func open(folder, step string, choice dataset.Choice) (*dataset.Data, error) {
	s := store{root: folder}
	d, err := netcdf.Opener(func(string) (*nc.File, error) { return s.describe() }).Open(folder, step, choice)
	if err != nil {
		return nil, err
	}
	if filepath.Dir(s.files[0]) == filepath.Clean(folder) { // an array by itself has no name
		d.Arrays[0].Name = ""
	}
	d.Format, d.Files = "", s.files
	return d, nil
}

func describe(folder string) (*nc.File, error) { return (&store{root: folder}).describe() }

// store gathers the arrays under a folder.
type store struct {
	root   string
	header nc.Header
	// files lists the arrays' metadata, which change when they grow.
	files []string
}

func (s *store) describe() (*nc.File, error) {
	if err := s.add("", nil); err != nil {
		return nil, err
	}
	return nc.NewFile(s.root, s.header)
}

// add adds the array of that name, or all that the group holds. Levels are those of the images in the group above.
func (s *store) add(name string, levels map[string][]axis) error {
	folder := filepath.Join(s.root, name)
	m, file, err := readMetadata(folder)
	if err != nil {
		return err
	}
	if m.Shape != nil {
		s.files = append(s.files, file)
		if err := s.addArray(name, m, levels[path.Base(name)]); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		return nil
	}
	if name == "" {
		s.header.Attributes = attributesOf(m.Attributes, "")
	}
	entries, err := os.ReadDir(folder)
	levels = levelsOf(m.Attributes)
	for _, entry := range entries {
		if err == nil && entry.IsDir() && claims(filepath.Join(folder, entry.Name())) {
			err = s.add(path.Join(name, entry.Name()), levels)
		}
	}
	return err
}

func readMetadata(folder string) (m *metadata, file string, err error) {
	m = new(metadata)
	for _, name := range []string{metadata3, array2, group2} {
		file = filepath.Join(folder, name)
		if err = readJSON(file, m); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	switch {
	case err != nil:
	case m.Version != 2 && m.Version != 3:
		err = fmt.Errorf("%s: version %d of Zarr is not supported; oriel reads 2 and 3", file, m.Version)
	case m.Version == 2:
		if err = readJSON(filepath.Join(folder, attributes), &m.Attributes); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	return m, file, err
}

// notFinite matches a string, or one of the numbers that Python writes though JSON has none such.
var notFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

func readJSON(file string, into any) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	text = notFinite.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return fmt.Appendf(nil, `"%s"`, match)
	})
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s is truncated or corrupt: %w", file, err)
	}
	return nil
}
