package formats

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maruel/natural"
)

// expand returns the absolute paths that the patterns name.
func expand(patterns []string) (paths []string, err error) {
	if len(patterns) == 0 {
		return nil, errors.New("no data file is given")
	}
	for _, pattern := range patterns {
		matches, err := match(pattern)
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			path, err := filepath.Abs(m)
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// match expands a glob. Any leading part of it that exists is taken literally, so that a file or a
// folder may have brackets in its name.
func match(pattern string) ([]string, error) {
	literal := pattern
	for ; literal != filepath.Dir(literal); literal = filepath.Dir(literal) {
		if _, err := os.Lstat(literal); err == nil {
			break
		}
	}
	rest, err := filepath.Rel(literal, pattern)
	if err != nil || !strings.ContainsAny(rest, "*?[") {
		return []string{pattern}, err
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	matches, err := filepath.Glob(filepath.Join(escape.Replace(literal), rest))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	// As in a shell, a wildcard does not match the dot that starts a hidden file's name.
	matches = slices.DeleteFunc(matches, func(m string) bool {
		return strings.HasPrefix(filepath.Base(m), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
	})
	if len(matches) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	slices.SortFunc(matches, natural.Compare)
	return matches, nil
}
