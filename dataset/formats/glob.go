package formats

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// namedPath is a file that the user named.
type namedPath struct {
	path string
	// glob is the same for neighbours that one glob has matched, whose order is therefore not the user's choice.
	glob int
}

// Expand returns the absolute paths that some paths or globs name, as listed. A glob's matches are in the order of
// their numbers' values. So is each run of paths that differ only in their numbers, since a shell may have expanded the glob.
func Expand(patterns []string) (paths []string, err error) {
	named, err := expand(patterns)
	for _, n := range named {
		paths = append(paths, n.path)
	}
	return paths, err
}

func expand(patterns []string) (named []namedPath, err error) {
	if len(patterns) == 0 {
		return nil, errors.New("no data file is given")
	}
	var paths []string
	for glob, pattern := range patterns {
		if pattern, err = followPMD(pattern); err != nil {
			return nil, err
		}
		matches, err := match(pattern)
		if err != nil {
			return nil, err
		}
		for _, m := range matches {
			path, err := filepath.Abs(m)
			if err != nil {
				return nil, err
			}
			paths, named = append(paths, path), append(named, namedPath{glob: glob})
		}
	}
	for alike := range runsOf(paths, likeNames) {
		sortByNumbers(alike)
	}
	fromShell := len(paths) == len(patterns) && isAlphabetical(patterns)
	for i, path := range paths {
		if named[i].path = path; fromShell {
			named[i].glob = 0
		}
	}
	return named, nil
}

// iteration is where openPMD's names of a series of files have the number of each.
var iteration = regexp.MustCompile(`%(0\d+)?T`)

// NamesIterations reports whether a path is the name of one openPMD series, such as data_%T.h5.
func NamesIterations(path string) bool { return iteration.MatchString(filepath.Base(path)) }

// matchIterations expands a name with %T or %06T, which stand for digits alone.
func matchIterations(pattern string) ([]string, error) {
	dir, name := filepath.Split(pattern)
	matches, _ := match(dir + iteration.ReplaceAllString(name, "[0-9]*")) // the error would name the glob
	if strings.ContainsAny(name, "*?[") {
		name = "" // only the glob can judge
	}
	numbered := regexp.MustCompile("^" + iteration.ReplaceAllString(regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")), `\d+`) + "$")
	matches = slices.DeleteFunc(matches, func(m string) bool { return name != "" && !numbered.MatchString(filepath.Base(m)) })
	if len(matches) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	return matches, nil
}

// isAlphabetical reports whether names are in the order in which a shell gives the matches of a glob.
func isAlphabetical(names []string) bool {
	return slices.IsSorted(names) || slices.IsSortedFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
}

// leftOver matches the folder that AMReX is still writing, and one that it has moved aside on a restart.
var leftOver = regexp.MustCompile(`\d\.(temp|old\.\d+)$`)

func isLeftOver(path string) bool { return leftOver.MatchString(path) && stream.IsFolder(path) }

// match expands a glob. Any leading part of it that exists is taken literally, so that a file or a
// folder may have brackets in its name.
func match(pattern string) ([]string, error) {
	if _, err := os.Lstat(pattern); err != nil && NamesIterations(pattern) {
		return matchIterations(pattern)
	}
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
	if slices.ContainsFunc(matches, func(m string) bool { return !isLeftOver(m) }) {
		matches = slices.DeleteFunc(matches, isLeftOver)
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	sortByNumbers(matches)
	return matches, nil
}
