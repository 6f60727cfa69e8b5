package jobs

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
	"github.com/oriel-hpc/oriel/internal/fault"
)

const maxFileBytes = 16 << 20

// Load reads and checks a job file. All its errors are bad input.
func Load(path string) (*Job, error) { return LoadAs(path, path) }

// LoadIn is Load for a job that will run with other variables than this process has.
func LoadIn(path string, variables Variables) (*Job, error) { return loadFile(path, path, variables) }

// LoadAs reads a copy of a job file as if it lay at the original path, which need not exist.
func LoadAs(path, original string) (*Job, error) { return loadFile(path, original, os.LookupEnv) }

func loadFile(path, original string, variables Variables) (*Job, error) {
	text, err := readText(path, original)
	if err != nil {
		return nil, err
	}
	return parse(text, original, variables)
}

func readText(path, original string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("cannot read the job file %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return nil, fault.Inputf("cannot read the job file: %w", err)
	case len(text) > maxFileBytes:
		return nil, fault.Inputf("%s is larger than a job file may be, %d MiB%s", path, maxFileBytes>>20, dataFileHint(original))
	}
	return text, nil
}

func parse(text []byte, path string, variables Variables) (*Job, error) {
	j, tree, err := parseTree(text, path)
	if err == nil {
		err = j.bindTree(tree, filepath.Dir(j.Path), variables)
	}
	if err != nil {
		return nil, err
	}
	return j, nil
}

// parseTree returns a job that has only its name and its text, and the tables that the text holds.
func parseTree(text []byte, path string) (j *Job, tree map[string]any, err error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	j = &Job{Path: absolute, Text: text, Name: filepath.Base(path)}
	if ext := filepath.Ext(path); strings.EqualFold(ext, ".toml") { // job.melt and job.crack must not share their pictures
		j.Name = strings.TrimSuffix(j.Name, ext)
	}
	if err := toml.Unmarshal(text, &tree); err != nil {
		return nil, nil, syntaxError(absolute, text, err)
	}
	return j, tree, cmp.Or(checkTimes(absolute, text), checkPanelParts(absolute, text))
}

// bindTree gives the job the keys of some tables, whose paths are relative to dir, and checks it.
func (j *Job) bindTree(tree map[string]any, dir string, variables Variables) error {
	resolvePaperSize(tree)
	if err := cmp.Or(j.decodeFilters(tree), j.decodePanels(tree)); err != nil {
		return j.Locate(err)
	}
	if err := decode(tree, reflect.ValueOf(j).Elem(), place{}); err != nil {
		return j.Locate(err)
	}
	if err := j.expandVariables(variables); err != nil {
		return j.Locate(err)
	}
	j.keepSavedLook()
	if _, draws := tree["image"]; draws { // even if it has no keys
		j.nameFrames()
	}
	j.Anchor(dir)
	return j.Locate(j.check())
}

// Marshal writes the job as TOML. A loaded job's paths are absolute, so the text means the same anywhere.
func (j *Job) Marshal() ([]byte, error) {
	escaped := j.withOwnPaths()
	escaped.eachPath(func(_ place, path *string) { *path = escapeVariables(*path) })
	text, err := marshalWithFilters(escaped)
	return append([]byte(savedMark), text...), err
}

// Save writes the job to a file, atomically. Paths below the file's folder become relative, so that the
// folder can be copied to another machine.
func (j *Job) Save(path string) error {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer j.Anchor(dir)
	j.eachPath(func(_ place, path *string) {
		if below, ok := strings.CutPrefix(*path, dir+"/"); ok && !strings.HasPrefix(below, "~/") {
			*path = below
		}
	})
	text, err := j.Marshal()
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, text)
}
