package viewer_test

import (
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

func TestChoosingAProjectionsMethodGivesThatJobsPicture(t *testing.T) {
	t.Parallel()
	open := func(method string) *browsertest.Page {
		files := randomLevels(rand.New(rand.NewPCG(1, 2)))
		files["job.toml"] = "data.path = 'levels.vthb'\n[[layer]]\nmethod = '" + method + "'"
		_, link := view(t, files)
		return browsertest.Open(t, link)
	}
	want, page := picture(open("max")), open("sum")
	v := &visit{Page: page, t: t, last: picture(page)}
	v.changes("projection", func() { v.Click(".properties button[value=max]") })
	v.stillShows(want, "choosing the maximum")
}
