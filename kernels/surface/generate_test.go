package surface

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAssemblyIsWhatTheGeneratorWrites(t *testing.T) {
	fresh := filepath.Join(t.TempDir(), "stages_amd64.s")
	if output, err := exec.CommandContext(t.Context(), "go", "run", "./gen", "-out", fresh).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// The first line names the command, and so the path.
	body := func(path string) []byte {
		_, rest, _ := bytes.Cut(must(os.ReadFile(path))(t), []byte("\n"))
		return rest
	}
	if !bytes.Equal(body(fresh), body("stages_amd64.s")) {
		t.Error("stages_amd64.s is out of date; run go generate ./kernels/surface")
	}
}
