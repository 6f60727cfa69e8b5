package jobs_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
)

// folder is a scratch folder in which the real binary runs.
type folder struct {
	*testing.T
	dir string
}

const rampName = "ramp_8x8x8_uint8.raw"

func newFolder(t *testing.T) folder {
	f := folder{t, t.TempDir()}
	f.write(rampName, ramp(1))
	return f
}

// ramp is a volume of 8³ that looks different from every side, with values up to 105 times scale.
func ramp(scale int) string {
	values := make([]byte, 512)
	for i := range values {
		values[i] = byte(scale * (9*(i%8) + 4*(i/8%8) + 2*(i/64)))
	}
	return string(values)
}

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, name)
}

func (f folder) write(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	f.must(os.WriteFile(f.path(name), []byte(content), 0o600))
}

// writeJob writes job.toml for the ramp, with small pictures; more continues its [image] table.
func (f folder) writeJob(more string) {
	f.write("job.toml", fmt.Sprintf("[data]\npath = %q\n[image]\nsize = [48, 32]\n%s\n", rampName, more))
}

func (f folder) read(name string) []byte {
	f.Helper()
	content, err := os.ReadFile(f.path(name))
	f.must(err)
	return content
}

func (f folder) picture(name string) image.Image {
	f.Helper()
	picture, _, err := image.Decode(bytes.NewReader(f.read(name)))
	f.must(err)
	return picture
}

func pixel(picture image.Image, x, y int) color.NRGBA {
	return color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
}

// list names all in a folder, hidden files too.
func (f folder) list(name string) string {
	entries, _ := os.ReadDir(f.path(name))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

// command runs oriel in the folder: alone with NoMPI, and else on three ranks.
func (f folder) command(m testenv.MPI, args ...string) (cmd *exec.Cmd) {
	if m == testenv.NoMPI {
		cmd = testenv.Command(f.T, m.Oriel(f.T), args...)
	} else {
		cmd = m.Launch(f.T, 3, m.Oriel(f.T), args...)
	}
	cmd.Dir = f.dir
	return cmd
}

func (f folder) succeed(m testenv.MPI, args ...string) (result jobs.Result) {
	f.Helper()
	f.must(json.Unmarshal([]byte(testenv.Output(f.T, f.command(m, append(args, "--json")...))), &result))
	return result
}

func (f folder) oriel(args ...string) jobs.Result {
	f.Helper()
	return f.succeed(testenv.NoMPI, args...)
}

// wantFailure checks the status, and that the cause is named in the one message there is.
func (f folder) wantFailure(got testenv.Result, status int, cause string) {
	f.Helper()
	said := got.Stdout + got.Stderr
	messages := strings.Count(got.Stderr, "oriel: ") - strings.Count(got.Stderr, "oriel: resuming")
	if strings.Contains(said, "frames are finished") {
		messages -= strings.Count(got.Stderr, "oriel: drawing on the CPU")
	}
	if got.Status != status || messages != 1 || !strings.Contains(said, cause) {
		f.Errorf("want status %d and one message with %q; got status %d and\n%s", status, cause, got.Status, said)
	}
}
