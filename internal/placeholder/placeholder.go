// Package placeholder finds the marks in an output's path that were meant to number files, but would not.
package placeholder

import (
	"regexp"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// mark matches Python's and printf's ways to number files. Other braces may be part of a real name.
var mark = regexp.MustCompile(`(?i)\{+ *(frames?|(time_?)?steps?|time)? *(:[^{}/]*)?\}+|%0\dd`)

// Check refuses a path with a placeholder that is not among the known ones.
func Check(path string, known ...string) error {
	for _, found := range mark.FindAllString(path, -1) {
		if !slices.Contains(known, found) {
			return fault.Inputf("%s would stay in the file's name as it is; write %s, which oriel pads with zeros", found, strings.Join(known, " or "))
		}
	}
	return nil
}
