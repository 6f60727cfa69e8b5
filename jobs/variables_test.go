package jobs

import (
	"fmt"
	"strings"
	"testing"
)

func someVariables(name string) (string, bool) {
	value, set := map[string]string{"USER": "me", "SCRATCH": "/scratch", "EMPTY": "", "ODD": "${USER}"}[name]
	return value, set
}

func TestVariablesInPaths(t *testing.T) {
	for written, want := range map[string]string{
		"${SCRATCH}/${USER}/a-{frame}.png": "/scratch/me/a-{frame}.png",
		"a${EMPTY}.png":                    "/job/a.png",
		"${ODD}.png":                       "/job/${USER}.png",
		"$$USER/$${USER}.png":              "/job/$USER/${USER}.png",
		"./$OTHER/5$.png":                  "/job/$OTHER/5$.png",
		"out/$USER/a.png":                  "line 2: image.path: $USER would stay in the path as it is; write ${USER}",
		"$OTHER/a.png":                     "write ${OTHER}",
		"out/${OTHER}.png":                 "the variable OTHER is not set",
		"${EMPTY}/a.png":                   "the variable EMPTY is empty",
		"${USER:-you}.png":                 "not a variable's name",
	} {
		job, err := parse(fmt.Appendf(nil, "data.path = 'in/$USER/${USER}.vti'\nimage.path = '%s'", written), "/job/job.toml", someVariables)
		if err != nil {
			if want[0] == '/' || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", written, err, want)
			}
		} else if job.Image.Path != want || job.Data.Path[0] != "/job/in/$USER/me.vti" {
			t.Errorf("%s: got %s from %s, want %s", written, job.Image.Path, job.Data.Path, want)
		}
	}
}

func TestSavedPathsKeepTheirDollars(t *testing.T) {
	parts := []string{"", "$", "{", "}", "USER"}
	for i := range 5 * 5 * 5 * 5 {
		path := "/" + parts[i%5] + parts[i/5%5] + parts[i/25%5] + parts[i/125] + ".vti"
		job := &Job{Data: Data{Path: []string{path}}, Sources: map[string]Data{"b": {Path: []string{path}}}}
		text, err := job.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		again, err := parse(text, "job.toml", someVariables)
		if err != nil || again.Data.Path[0] != path || again.Sources["b"].Path[0] != path || job.Sources["b"].Path[0] != path {
			t.Fatalf("%s is saved as %s: %v", path, text, err)
		}
	}
}
