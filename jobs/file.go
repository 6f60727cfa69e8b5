package jobs

import (
	"cmp"
	"errors"
	"fmt"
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
	"github.com/oriel-hpc/oriel/render/auto"
)

const maxFileBytes = 16 << 20

// Load reads and checks a job file. All its errors are bad input.
func Load(path string) (*Job, error) { return LoadAs(path, path) }

// LoadAs reads a copy of a job file as if it lay at the original path, which need not exist.
func LoadAs(path, original string) (*Job, error) {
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
	return parse(text, original)
}

func parse(text []byte, path string) (*Job, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	j := &Job{Path: absolute, Text: text, Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		return nil, syntaxError(path, text, err)
	}
	if err := decode(tree, reflect.ValueOf(j).Elem(), place{}); err != nil {
		return nil, j.locate(err)
	}
	j.Anchor(filepath.Dir(absolute))
	if err := j.check(); err != nil {
		return nil, j.locate(err)
	}
	return j, nil
}

func syntaxError(path string, text []byte, err error) error {
	where, quoted, hint := path, "", dataFileHint(path)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		row, _ := located.Position()
		where = fmt.Sprintf("%s, line %d", path, row)
		if lines := strings.SplitN(string(text), "\n", row+1); hint == "" && row <= len(lines) {
			quoted = fmt.Sprintf(", in %#.80q", strings.TrimSpace(lines[row-1]))
			if strings.ContainsAny(lines[row-1], "\u00a0“”‘’−") {
				hint = "; retype its no-break space, curly quote or typeset minus in plain characters"
			}
		}
	}
	return fault.Inputf("%s: not valid TOML: %s%s%s", where, strings.TrimPrefix(err.Error(), "toml: "), quoted, hint)
}

func dataFileHint(path string) string {
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		return ""
	}
	return "; if it is a data file, use 'oriel render'"
}

// Anchor makes the job's paths absolute, taking them as relative to dir, and gives it its default output.
func (j *Job) Anchor(dir string) {
	anchor := func(path *string) {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(*path, "~/") {
			*path = filepath.Join(home, (*path)[2:])
		} else if *path != "" && !filepath.IsAbs(*path) {
			*path = join(dir, *path)
		}
	}
	for _, table := range j.dataTables() {
		for i := range table.Path {
			anchor(&table.Path[i])
		}
	}
	for i := range j.Layers {
		if auto.IsPresetFile(j.Layers[i].Colormap) {
			anchor(&j.Layers[i].Colormap)
		}
	}
	anchor(&j.Live.Log)
	anchor(&j.Live.Replay)
	j.Image.Path = cmp.Or(j.Image.Path, j.Name+"-"+j.defaultPlaceholder()+".png")
	anchor(&j.Image.Path)
}

// join is filepath.Join, except that ".." leaves the folder that a link leads to, as it does in a shell's command.
func join(dir, path string) string {
	if physical, err := filepath.EvalSymlinks(dir); err == nil && strings.HasPrefix(filepath.Clean(path), "..") {
		dir = physical
	}
	return filepath.Join(dir, path)
}

// Marshal writes the job as TOML. A loaded job's paths are absolute, so the text means the same anywhere.
func (j *Job) Marshal() ([]byte, error) { return toml.Marshal(j) }

// Save writes the job to a file, atomically.
func (j *Job) Save(path string) error {
	text, err := j.Marshal()
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, text)
}
