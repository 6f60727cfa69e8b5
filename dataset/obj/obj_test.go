package obj_test

import (
	"testing"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/internal/readtest"
)

const model = `# A comment
mtllib absent.mtl
v 0 0 0
v 1 0 0 1.0
v 1 1 0 # another
vn 0 0 1
o plane
g wing
usemtl red
f 1/1/1 2//1 \
  -1 4
v 0 1 0
g wire
l -1 -4/2
g wing
s off
f 1 2 3
`

func TestPublicFiles(t *testing.T) { expected.Check(t, "surfaces/cavity.obj") }

func TestGroups(t *testing.T) {
	readtest.CheckText(t, "a.obj", model, "mesh [0 0 0 1 0 0 1 1 0 0 1 0] 9 [0 1 2 3] 4 [3 0] 5 [0 1 2] group=[0 1 0]")
	readtest.Check(t, "a.obj.gz", readtest.Gzip(model), "mesh [0 0 0 0 1 0] 4 [1 0] group=[1]", "wire")
}

func TestVerticesAloneAreParticles(t *testing.T) {
	readtest.CheckText(t, "a.obj", "v 1 2 3 0.5 0 1\nv 4 5 6 1 1 0\np 1 2\n", "particles [1 2 3 4 5 6] color=[0.5 0 1 1 1 0]")
}

func TestRefusals(t *testing.T) {
	for ending, want := range map[string]string{
		"f 1 2 9": "uses vertex 9, but has 4", "f 1 2 0": `"0" is not the number`, "f 1 2 -5": `"-5" is not the number`, "f 1 2 3x": `"3x" is not the number`,
		"f 1 2": "line 18: the file is truncated", "v 1 2": "has 2 coordinates", "v 1,5 2 3": "is not a number", "surf 0 1": "free-form", "\x00\x01": "no statement",
	} {
		readtest.Refuses(t, "a.obj", model+ending, want)
	}
}

func FuzzOBJ(f *testing.F) { readtest.Fuzz(f, "a.obj", model) }
