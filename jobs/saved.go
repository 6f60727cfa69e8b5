package jobs

import (
	"cmp"
	"regexp"
)

// savedMark starts every job that oriel writes. Those of version 1 have none.
const savedMark = "# Saved by oriel, in version 2 of the job format.\n\n"

// savedByVersion1 matches the text that release 0.1.0 wrote for a saved job: its order of keys, its quotes and its blank lines.
var savedByVersion1 = regexp.MustCompile(`\A\[data\]\s+path = \[(?s:.*)\n\[camera\]\s+eye = .*\nlook_at = .*\nup = .*\nfov = .*\n(orthographic = .*\n)?\s+\[\[layer\]\]\s+kind = '`)

// keepSavedLook states the defaults that a job of version 1 was saved under, so that it still gives its picture.
func (j *Job) keepSavedLook() {
	if savedByVersion1.Match(j.Text) {
		j.Image.AntiAlias, j.Image.Axes = cmp.Or(j.Image.AntiAlias, new(1)), cmp.Or(j.Image.Axes, "corner")
	}
}
