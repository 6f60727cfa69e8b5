package simd

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAssemblyIsWhatTheGeneratorsWrite(t *testing.T) {
	// The first line names the command, and so the path.
	body := func(path string) []byte {
		code, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		_, rest, _ := bytes.Cut(code, []byte("\n"))
		return rest
	}
	for _, kernel := range []string{"volume", "surface", "shade"} {
		fresh := filepath.Join(t.TempDir(), "stages_amd64.s")
		generate := exec.CommandContext(t.Context(), "go", "run", "./gen", "-out", fresh)
		generate.Dir = filepath.Join("..", "..", kernel)
		if output, err := generate.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if !bytes.Equal(body(fresh), body(filepath.Join(generate.Dir, "stages_amd64.s"))) {
			t.Errorf("stages_amd64.s is out of date; run go generate ./kernels/%s", kernel)
		}
	}
}
