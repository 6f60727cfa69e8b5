package viewer_test

import (
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

func TestBondsRadiiAndImagesReachTheSavedJob(t *testing.T) {
	t.Parallel()
	_, link := view(t, map[string]string{
		"water.xyz": "3\nLattice=\"3 0 0 0 3 0 0 0 3\"\nO 1 1 1\nH 1.96 1 1\nH 0.76 1 1.93\n",
		"job.toml":  "data.path = 'water.xyz'\n",
	})
	page := browsertest.Open(t, link)
	v := &visit{Page: page, t: t, last: picture(page)}
	v.changes("bonds", func() { tick(page, "Bonds") })
	v.changes("a table of radii", func() { choose(page, "[aria-label='Size by']", "A table") })
	v.changes("radii", func() { v.TypeOver("[aria-label=Radii]", "O=0.7, H=0.3\t") })
	v.changes("images", func() { v.TypeOver("[aria-label='Images along a']", "2\t") })
	job := savedJob(page)
	for _, want := range []string{`bonds = "covalent"`, `"O" = 0.7`, "replicate = [2, 1, 1]"} {
		if !strings.Contains(job, want) {
			t.Errorf("%s is missing from\n%s", want, job)
		}
	}
}

func TestEdgesGiveThatJobsPicture(t *testing.T) {
	t.Parallel()
	const surface = "[[layer]]\nkind = 'surface'\n"
	want := picture(browsertest.Open(t, viewRamp(t, surface+"edges = 'feature'")))
	page := browsertest.Open(t, viewRamp(t, surface))
	v := &visit{Page: page, t: t, last: picture(page)}
	v.changes("edges", func() { page.Click(".segments button[value=true]") })
	v.changes("feature edges", func() { page.Click("button[value=feature]") })
	v.stillShows(want, "choosing feature edges")
}
