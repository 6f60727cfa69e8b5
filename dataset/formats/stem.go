package formats

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// wildcards matches what a glob has in place of the steps' numbers, with the sign before it.
var wildcards = regexp.MustCompile(`[_.-]?(?:[*?]|\[[^]]*\])+`)

// Stem returns a data file's name without the ending that tells its format. Any other ending is part
// of the name, as in LAMMPS's dump.melt and dump.crack.
func Stem(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	if at := iteration.FindStringIndex(name); at != nil && at[0] > 0 {
		name = strings.TrimRight(name[:at[0]], "_-.") + name[at[1]:]
	}
	if bare := wildcards.ReplaceAllString(name, ""); bare != name && !stream.Exists(path) {
		name = cmp.Or(strings.TrimLeft(bare, "."), "series")
	}
	ext := strings.ToLower(filepath.Ext(name))
	if ext == ".bin" || ext == ".dat" || slices.ContainsFunc(all, func(f *format) bool { return slices.Contains(strings.Fields(f.extensions), ext) }) {
		return name[:len(name)-len(ext)]
	}
	return name
}
