package npy_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/internal/readtest"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestPublicArchives(t *testing.T) { expected.Check(t, "npz/") }

const writeArchives = `
import numpy as np
cube, line = np.arange(8.0).reshape(2, 2, 2), np.arange(2)
for kind, save in {"stored": np.savez, "deflated": np.savez_compressed}.items():
    save(f"{kind}-grids", flat=cube[0], a=cube, b=cube.astype(">i2"), note="text", time=1.5, x=line * 3, y=line + 1, z=line)
    save(f"{kind}-table", mass=line + 5, velocity=np.asfortranarray(cube[1]), positions=np.arange(6).reshape(2, 3))
    save(f"{kind}-columns", x=line, y=line + 2.5, heat=line + 7, other=np.arange(3))
    ramp = np.add.outer(np.add.outer(100.0 * np.arange(2), 10 * np.arange(3)), np.arange(4))
    save(f"{kind}-fortran", ramp=np.asfortranarray(ramp), vector_ramp=np.asfortranarray(np.stack([ramp, 3 * ramp], -1)))
    save(f"{kind}-nothing", line=line)
    save(f"{kind}-complex", wave=cube * 1j)
`

func TestArchivesFromNumPy(t *testing.T) {
	python := testenv.Command(t, testenv.Python(t, "numpy"), "-c", writeArchives)
	python.Dir = t.TempDir()
	testenv.Output(t, python)
	for _, kind := range []string{"stored-", "deflated-"} {
		read := func(name string) string {
			content, err := os.ReadFile(filepath.Join(python.Dir, kind+name+".npz"))
			if err != nil {
				t.Fatal(err)
			}
			return string(content)
		}
		const grid, ramp = "volume [2 2 2] [0 1 0] [3 2 1] ", "=[0 1 2 3 4 5 6 7]"
		readtest.Check(t, "a.npz", read("grids"), grid+"a"+ramp+" b"+ramp)
		expected.Digests(t, python.Dir, map[string]string{kind + "fortran.npz": "volume [4 3 2] [0 0 0] [3 2 1]; ramp point 1 0; vector_ramp point 2 0"})
		readtest.Check(t, "a.npz", read("grids"), "volume [2 2 1] [0 1 0] [3 2 0] flat=[0 1 2 3]", "2x2")
		readtest.Check(t, "a.npz", read("table"), "particles [0 1 2 3 4 5] mass=[5 6] velocity=[4 5 6 7]")
		readtest.Check(t, "a.npz", read("columns"), "particles [0 2.5 0 1 3.5 0] heat=[7 8]")
		readtest.Refuses(t, "a.npz", read("nothing"), "nothing to draw")
		readtest.Refuses(t, "a.npz", read("complex"), "complex")
		readtest.Truncate(t, "a.npz", read("grids"))
	}
}

func archiveOf(method uint16) string {
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2)}"
	var content strings.Builder
	w := zip.NewWriter(&content)
	member, _ := w.CreateHeader(&zip.FileHeader{Name: "a.npy", Method: method})
	_, _ = member.Write([]byte("\x93NUMPY\x01\x00" + string(rune(len(header))) + "\x00" + header + "ABCD"))
	_ = w.Close()
	return content.String()
}

func TestDamagedArchives(t *testing.T) {
	readtest.Refuses(t, "a.npz", strings.Replace(archiveOf(zip.Store), "(2, 2)", "(2, 3)", 1), "4 bytes are not an array")
	deflated := []byte(archiveOf(zip.Deflate))
	const checksumInDirectory = 16
	deflated[strings.Index(string(deflated), "PK\x01\x02")+checksumInDirectory]++
	readtest.Refuses(t, "a.npz", string(deflated), "checksum")
}

func FuzzNumPyArchive(f *testing.F) {
	readtest.Fuzz(f, "a.npz", archiveOf(zip.Store), archiveOf(zip.Deflate))
}
