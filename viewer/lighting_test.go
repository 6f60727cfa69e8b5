package viewer_test

import (
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

func TestOpacityOcclusionAndShadowsGiveThatJobsPicture(t *testing.T) {
	t.Parallel()
	const layers = "[[layer]]\nvalue = 70\n[[layer]]\nnormal = [0, 0, 1]\n"
	want := picture(browsertest.Open(t, viewRamp(t, "image = {ambient_occlusion = true, shadows = true}\n[[layer]]\nkind = 'surface'\nopacity = 0.2\n"+layers)))
	page := browsertest.Open(t, viewRamp(t, "[[layer]]\nkind = 'surface'\n"+layers))
	v := &visit{Page: page, t: t, last: picture(page)}
	v.changes("opacity", func() { v.TypeOver(".number[aria-label=Opacity]", "0.2\t") })
	page.Await(`[...document.querySelectorAll("details")].find(d => d.firstChild.innerText === "Picture").open = true`)
	v.changes("occlusion", func() { tick(page, "Occlusion") })
	v.changes("shadows", func() { tick(page, "Shadows") })
	v.stillShows(want, "turning them on")
	page.Screenshot("lighting")
	page.Click("button[value=fixed]")
	if job := savedJob(page); !strings.Contains(job, "light = [") || !strings.Contains(job, "ambient_occlusion = true") || !strings.Contains(job, "opacity = 0.2") {
		t.Errorf("the saved job is\n%s", job)
	}
}
