package viewer_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// logged starts a viewer whose output goes to a log, as in a batch job, and returns the log once it has said how to stop.
func logged(t *testing.T, cmd *exec.Cmd) string {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, append(cmd.Env, "XDG_STATE_HOME="+t.TempDir())
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	var text string
	testenv.Await(t, "the viewer to serve", func() bool {
		text = string(must(os.ReadFile(log.Name())))
		return strings.Contains(text, "Ctrl-C")
	})
	return text
}

// privateLink checks that a log names a file with a link that works, and keeps the token to itself.
func privateLink(t *testing.T, log string) (path, link string) {
	path = regexp.MustCompile(`/\S+\.txt`).FindString(log)
	link = strings.TrimSpace(string(must(os.ReadFile(path))))
	_, token, _ := strings.Cut(link, "token=")
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 || strings.Contains(log, token) || !strings.Contains(log, "ssh -N -L") {
		t.Fatalf("the link's file has mode %v, and the log says:\n%s", mode, log)
	}
	response := must(http.Get(link))
	if check(t, response.Body.Close()); response.StatusCode != http.StatusOK {
		t.Fatal(response.Status)
	}
	return path, link
}

func TestALogGetsNoToken(t *testing.T) {
	t.Parallel()
	cmd := oriel(t, writeSeries(t), "view", "step0.vtk")
	path, _ := privateLink(t, logged(t, cmd))
	check(t, cmd.Process.Signal(syscall.SIGINT))
	check(t, cmd.Wait())
	if _, err := os.Stat(path); err == nil {
		t.Error("the link's file outlives the viewer")
	}
}

// Open MPI gives rank 0 a pseudo-terminal, whatever mpirun's own output is.
func TestALogOfMpirunGetsNoToken(t *testing.T) {
	t.Parallel()
	cmd := testenv.OpenMPI.Launch(t, 3, testenv.OpenMPI.Oriel(t), "view", filepath.Join(writeSeries(t), "step0.vtk"))
	_, link := privateLink(t, logged(t, cmd))
	response := must(http.Post(strings.Replace(link, "?token=", "", 1)+"/field/picture", "", strings.NewReader(`{"image": {"size": [64, 64]}}`)))
	defer response.Body.Close()
	if body := string(must(io.ReadAll(response.Body))); !strings.HasPrefix(body, "\x89PNG") {
		t.Errorf("the ranks drew %.200q", body)
	}
}

func TestATerminalGetsTheToken(t *testing.T) {
	t.Parallel()
	view := shellescape.QuoteCommand([]string{"exec", testenv.NoMPI.Oriel(t), "view", filepath.Join(writeSeries(t), "step0.vtk")})
	if shown := logged(t, testenv.Command(t, testenv.Require(t, "script"), "-qfc", view, os.DevNull)); !strings.Contains(shown, "/?token=") {
		t.Errorf("the terminal shows:\n%s", shown)
	}
}

func TestBadInputEndsBeforeServing(t *testing.T) {
	t.Parallel()
	dir := writeSeries(t)
	for want, args := range map[string][]string{
		"absent.vtk":     {"absent.vtk"},
		"nonesuch":       {"step0.vtk", "--field", "nonesuch"},
		"cannot listen":  {"step0.vtk", "--listen", "127.0.0.1:99999"},
		"set data.field": {"job.toml", "--field", "heat"},
	} {
		if result := testenv.Run(t, oriel(t, dir, append([]string{"view"}, args...)...)); result.Status != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%v: %+v", args, result)
		}
	}
}
