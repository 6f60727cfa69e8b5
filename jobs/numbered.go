package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
)

var globMeta = regexp.MustCompile(`[*?[\\]`)

// existing returns, in ascending order, the numbers that stand for a placeholder in the names of the stills that are there.
func (o output) existing(placeholder string) (numbers []int64) {
	glob := strings.NewReplacer(framePlaceholder, "*", stepPlaceholder, "*").Replace(globMeta.ReplaceAllString(o.stills, `\$0`))
	paths, _ := filepath.Glob(glob) // the pattern is well formed
	pattern := patternOf(o.stills)
	for _, path := range paths {
		match := pattern.FindStringSubmatch(path)
		if match == nil || !holdsData(path) {
			continue
		}
		if number, err := strconv.ParseInt(match[pattern.SubexpIndex(strings.Trim(placeholder, "{}"))], 10, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// patternOf matches the paths that a path with placeholders stands for.
func patternOf(path string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.NewReplacer(
		regexp.QuoteMeta(framePlaceholder), `(?P<frame>\d{4}|[1-9]\d{4,})`,
		regexp.QuoteMeta(stepPlaceholder), `(?P<step>\d{6,}|-\d{5,})`,
	).Replace(regexp.QuoteMeta(strings.ToValidUTF8(path, "\uFFFD"))) + "$")
}

// holdsData reports whether writing to a path would lose something. Devices, pipes and empty files do not.
func holdsData(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// withNumber returns the n-th choice of a name: the name itself, and then NAME-2.EXT, NAME-3.EXT and so on.
func withNumber(path string, n int) string {
	if n == 1 {
		return path
	}
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, filepath.Ext(path)), n, filepath.Ext(path))
}

// noteOlderFrames tells of the frames that a longer run has left, since a glob would take them for this run's.
func (r *run) noteOlderFrames() {
	if r.output.movie != "" || r.end < r.Frames() || !strings.Contains(r.output.stills, framePlaceholder) {
		return
	}
	older := slices.DeleteFunc(r.output.existing(framePlaceholder), func(frame int64) bool { return frame < int64(r.end) })
	if len(older) == 0 {
		return
	}
	names := r.output.still(int(older[0]))
	if len(older) > 1 {
		names += " to " + r.output.still(int(older[len(older)-1]))
	}
	r.options.note("an earlier run has left %s after this run's last: %s", english.Plural(len(older), "frame", ""), names)
}
