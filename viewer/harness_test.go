package viewer_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/viewer/browsertest"
)

const (
	canvas = ".stage canvas"
	// onCanvas is the JavaScript for the canvas's data attributes.
	onCanvas = `document.querySelector(".stage canvas").dataset`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a command that serves a viewer with --json, and returns its link.
func serve(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Stderr = os.Stderr
	out := must(cmd.StdoutPipe())
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var result struct{ URL, Error string }
	line, _ := bufio.NewReader(out).ReadBytes('\n')
	if err := json.Unmarshal(line, &result); err != nil || result.URL == "" {
		t.Fatalf("oriel view printed %q", line)
	}
	return result.URL
}

// oriel is a command of the binary that has no MPI, in a folder.
func oriel(t testing.TB, dir string, args ...string) *exec.Cmd {
	cmd := testenv.Command(t, testenv.NoMPI.Oriel(t), args...)
	cmd.Dir = dir
	return cmd
}

// awaitRest waits for the full picture of the newest request.
func awaitRest(page *browsertest.Page) {
	page.Await(`(d => d.shown && d.shown === d.asked && d.draft === "false")(` + onCanvas + `)`)
}
