package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// user runs oriel's commands on a cluster.
type user struct {
	cluster *testenv.Slurm
	mpi     testenv.MPI
}

func (u user) oriel(t *testing.T, args ...string) *exec.Cmd {
	return u.cluster.Command(t, u.mpi.Oriel(t), args...)
}

// jobJSON is the JSON of submit and status.
type jobJSON struct {
	ID       string `json:"job_id"`
	Name     string
	State    string
	ExitCode int `json:"exit_code"`
	Restarts int
	Log      string
	Tasks    []jobJSON
}

func (u user) submit(t *testing.T, s scene, flags ...string) (id string) {
	t.Helper()
	return decode[jobJSON](t, testenv.Output(t, u.oriel(t, append([]string{"submit", "--json", s.job}, flags...)...))).ID
}

// wait runs a command with --wait, and checks that its exit status is the job's.
func (u user) wait(t *testing.T, args ...string) (jobJSON, string) {
	t.Helper()
	r := testenv.Run(t, u.oriel(t, append(args, "--wait", "--json")...))
	job := decode[jobJSON](t, r.Stdout)
	if job.ExitCode != r.Status || job.ID == "" {
		t.Fatalf("status %d for %s%s", r.Status, r.Stdout, r.Stderr)
	}
	return job, r.Stderr
}

func (u user) control(t *testing.T, args ...string) {
	t.Helper()
	testenv.Output(t, u.cluster.Command(t, "scontrol", args...))
}

// launchers are the three ways to start ranks in a job.
var launchers = []struct {
	name, key, want string
	mpi             testenv.MPI
}{
	{"mpirun", "mpirun", "-np 4 --bind-to none", testenv.OpenMPI},
	{"pmix", "srun", "srun --mpi=pmix", testenv.OpenMPI},
	{"pmi2", "srun", "srun --mpi=pmi2", testenv.MPICH},
}

// together runs subtests all at once, whatever -parallel says, since they mostly wait for Slurm.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func eachLauncher(t *testing.T, test func(t *testing.T, u user, table string)) {
	cluster, tests := startTwoNodes(t), map[string]func(*testing.T){}
	for _, l := range launchers {
		tests[l.name] = func(t *testing.T) {
			u, table := user{cluster, l.mpi}, fmt.Sprintf("[slurm]\nnodes = 2\nranks = 4\nlauncher = %q\n", l.key)
			if script := testenv.Output(t, u.oriel(t, "submit", "--dry-run", newScene(t, 5, table).job)); !strings.Contains(script, l.want) {
				t.Fatalf("no %q in\n%s", l.want, script)
			}
			test(t, u, table)
		}
	}
	together(t, tests)
}

// Slurm first looks at time limits half a minute after it starts. The other tests run meanwhile, on clusters of their own.
func TestSlurm(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"time limit": func(t *testing.T) { eachLauncher(t, timeLimitThenRequeueThenCompletion) },
		"submit":     testSubmit,
		"launchers": func(t *testing.T) {
			t.Run("cancel", func(t *testing.T) { eachLauncher(t, cancelThenSubmitAndWait) })
			t.Run("failure", func(t *testing.T) { eachLauncher(t, aFailingJob) })
			t.Run("attach", testAttach)
		},
		"examples": func(t *testing.T) {
			t.Run("files", testExampleScripts)
			t.Run("simulation", testExampleScriptsWithASimulation)
		},
	})
}

func startTwoNodes(t *testing.T) *testenv.Slurm {
	testenv.RequireNamespaces(t)
	return testenv.StartSlurm(t)
}

func timeLimitThenRequeueThenCompletion(t *testing.T, u user, table string) {
	s := newScene(t, faultFrames, table+"time = \"10\"\nwarn_seconds = 120")
	id := u.submit(t, s)
	ranks := s.freeze(t)
	first, err := os.Stat(s.frame(0))
	must(t, err)

	// Slurm warns at its next look at the limits.
	u.control(t, "update", "JobId="+id, "TimeLimit=2")
	testenv.Await(t, "the warning", func() bool { return strings.Contains(s.logs(), "the time limit is near") })
	u.control(t, "update", "JobId="+id, "TimeLimit=10")
	ranks.signal(syscall.SIGCONT)

	if job, log := u.wait(t, "status", id); job.State != "COMPLETED" || job.Restarts != 1 {
		t.Fatalf("ended as %+v\n%s", job, log)
	}
	s.checkComplete(t)
	if now, err := os.Stat(s.frame(0)); err != nil || !now.ModTime().Equal(first.ModTime()) {
		t.Errorf("the first frame was made again (%v)", err)
	}
}

func cancelThenSubmitAndWait(t *testing.T, u user, table string) {
	s := newScene(t, faultFrames, table)
	id := u.submit(t, s)
	s.freeze(t) // Slurm wakes a job that it cancels
	if listed := testenv.Output(t, u.oriel(t, "status")); !strings.Contains(listed, id) || !strings.Contains(listed, "RUNNING on node[1-2]") {
		t.Errorf("job %s is not running in\n%s", id, listed)
	}
	testenv.Output(t, u.oriel(t, "cancel", id))
	if job, log := u.wait(t, "status", id); job.State != "CANCELLED" || job.ExitCode == 0 || job.Restarts != 0 {
		t.Errorf("ended as %+v\n%s", job, log)
	}
	if s.checkPresent(t) == s.frames || len(s.ranks()) > 0 {
		t.Errorf("the job went on, to %d frames, with ranks %v", s.finished(), s.ranks())
	}

	job, log := u.wait(t, "submit", s.job)
	if kept, _ := os.ReadFile(job.Log); job.State != "COMPLETED" || len(kept) == 0 || !strings.Contains(log, lastLine(string(kept))) {
		t.Errorf("ended as %+v, showing\n%s\nof the log\n%s", job, log, kept)
	}
	s.checkComplete(t)
	if left, _ := filepath.Glob(filepath.Join(s.dir, ".oriel-job-*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func aFailingJob(t *testing.T, u user, table string) {
	s := newScene(t, 5, table+`setup = ["truncate --size 9 t3_*"]`)
	if job, log := u.wait(t, "submit", s.job); job.State != "FAILED" || job.ExitCode != 2 || strings.Count(log, "t3_32x32x32") != 1 {
		t.Errorf("ended as %+v\n%s", job, log)
	}
}

func testSubmit(t *testing.T) {
	u := user{startTwoNodes(t), testenv.OpenMPI}
	tests := map[string]func(*testing.T){}
	for name, test := range map[string]func(*testing.T, user){
		"names stay text": namesStayText, "snapshot": laterEditsChangeNothing, "array": anArraySharesOutTheFrames,
		"refusals": refusals, "modules": modulesAreLoaded, "embedded": withoutMPI, "survive": survivingJobsComplete, "gpus": eachRankSeesItsNodesGPUs,
	} {
		tests[name] = func(t *testing.T) { test(t, u) }
	}
	together(t, tests)
}

func namesStayText(t *testing.T, u user) {
	const awkward = "it's \"a\" $(touch x) `touch y` 100%j %% #1 é;|&"
	name := awkward + ` \"/`
	s := newSceneAt(t, filepath.Join(t.TempDir(), awkward, awkward+".toml"), 5,
		fmt.Sprintf("[slurm]\nranks = 2\nname = %q\n#PBS -q none\n#SBATCH --partition=none\n# END\n# $(touch z)", name))
	// The printed script, which sbatch must read as it does the options that submit gives it.
	script := filepath.Join(t.TempDir(), "script")
	write(t, script, testenv.Output(t, u.oriel(t, "submit", "--dry-run", s.job)))
	byHand := strings.TrimSpace(testenv.Output(t, u.cluster.Command(t, "sbatch", "--parsable", script)))

	for _, args := range [][]string{{"status", byHand}, {"submit", s.job}} {
		job, log := u.wait(t, args...)
		_, err := os.Stat(job.Log)
		if job.State != "COMPLETED" || job.Name != name || job.Log != filepath.Join(s.dir, awkward+"-"+job.ID+".log") || err != nil {
			t.Errorf("ended as %+v, %v\n%s", job, err, log)
		}
		s.checkComplete(t)
	}
	for _, touched := range []string{"x", "y", "z"} {
		if _, err := os.Stat(filepath.Join(s.dir, touched)); err == nil {
			t.Errorf("the script ran `touch %s`", touched)
		}
	}
}

func laterEditsChangeNothing(t *testing.T, u user) {
	s := newScene(t, 5, "[slurm]\r\noptions = [\"--hold\"]\r")
	id := u.submit(t, s)
	write(t, s.job, "no longer a job")
	u.control(t, "release", id)
	if job, log := u.wait(t, "status", id); job.State != "COMPLETED" {
		t.Errorf("ended as %+v\n%s", job, log)
	}
	s.checkComplete(t)
}

// The last task, whose own id is the array's, first stalls until it is warned of the time limit.
func anArraySharesOutTheFrames(t *testing.T, u user) {
	s := newScene(t, 10, `[slurm]
array = 3
ranks = 2
log = "%N-%x-%3a-%12j.log"
setup = ['[[ $SLURM_ARRAY_TASK_ID$SLURM_RESTART_COUNT != 2 ]] || srun() { echo stalling; exec sleep 600; }']`)
	id := u.submit(t, s)
	u.wait(t, "status", id+"_0")
	testenv.Await(t, "the last task", func() bool { return strings.Contains(s.logs(), "stalling") })
	testenv.Output(t, u.cluster.Command(t, "scancel", "--batch", "--signal=USR1", id+"_2"))
	job, log := u.wait(t, "status", id)
	tasks := decode[jobJSON](t, testenv.Output(t, u.oriel(t, "status", "--json", id))).Tasks
	if job.State != "COMPLETED" || len(tasks) != 3 || tasks[0].Restarts != 0 || tasks[2].Restarts != 1 || strings.Count(log, "rendered") != 3 {
		t.Errorf("ended as %+v, with tasks %+v\n%s", job, tasks, log)
	}
	s.checkComplete(t)
}

func eachRankSeesItsNodesGPUs(t *testing.T, u user) {
	prolog := filepath.Join(t.TempDir(), "prolog")
	must(t, os.WriteFile(prolog, []byte("#!/bin/sh\necho print rank $SLURM_PROCID on $SLURMD_NODENAME sees $CUDA_VISIBLE_DEVICES.\n"), 0o755))
	s := newScene(t, 5, fmt.Sprintf("[slurm]\nnodes = 2\ngpus_per_node = 2\nlauncher = 'srun --task-prolog=%s'", prolog))
	job, log := u.wait(t, "submit", s.job)
	for rank := range 4 {
		if want := fmt.Sprintf("rank %d on node%d sees 0,1.", rank, 1+rank/2); job.State != "COMPLETED" || !strings.Contains(log, want) {
			t.Errorf("ended as %+v, without %q\n%s", job, want, log)
		}
	}
}

func refusals(t *testing.T, u user) {
	own := testenv.Run(t, u.cluster.Command(t, "sbatch", "--partition=nope", "--wrap=true")).Stderr
	for _, c := range []struct {
		path, table, want string
		status            int
	}{
		{"", `partition = "nope"`, own + "the partitions are test*", 1},
		{"", `name = "a\n#SBATCH --hold"`, "line break", 2},
		{"", `account = "a\nb"`, "line break", 2},
		{"a\nb/job.toml", "", "line break", 2},
		{`a\b/job.toml`, "", "backslash", 2},
		{"", "nodes = 2\nranks = 1", "fewer than slurm.nodes", 2},
		{"", `launcher = "mpirun.mpich"`, "starts Open MPI", 2},
		{"", "survive = true", "Open MPI 5", 2},
		{"", `options = ["--output=x"]`, "slurm.log", 2},
		{"", `log = "no/such/folder/\u0000"`, "control character", 2},
		{"", `options = ["--out=x"]`, "slurm.log", 2},
		{"", `options = ["--quiet"]`, "--dry-run", 2},
		{"", `time = "banana"`, "job.toml, line 23: slurm.time", 2},
		{"", "time = '2'\nwarn_seconds = 120", "as it starts", 2},
		{"", `memory = "lots"`, `"64G"`, 2},
		{"", `setup = ["echo 'a"]`, "not a whole shell command", 2},
		{"", "array = 6", "only 5 frames", 2},
		{"", "partitoin = 1", "partition", 2},
	} {
		s := newSceneAt(t, filepath.Join(t.TempDir(), cmp.Or(c.path, "job.toml")), 5, "[slurm]\n"+c.table)
		if r := testenv.Run(t, u.oriel(t, "submit", s.job)); r.Status != c.status || !strings.Contains(r.Stderr, c.want) || r.Stdout != "" {
			t.Errorf("%q, %q: %+v; want status %d and %q", c.path, c.table, r, c.status, c.want)
		}
	}
	s := newScene(t, 5, "")
	must(t, os.Truncate(filepath.Join(s.dir, "t3_32x32x32_float32.raw"), 9))
	if r := testenv.Run(t, u.oriel(t, "submit", s.job)); r.Status != 2 || !strings.Contains(r.Stderr, "t3_") {
		t.Errorf("a job with damaged data: %+v", r)
	}
}

func modulesAreLoaded(t *testing.T, u user) {
	testenv.Require(t, "modulecmd")
	modules := t.TempDir()
	write(t, filepath.Join(modules, "tool", "1.0"), "#%Module\nsetenv TOOL loaded\n")
	for module, want := range map[string]string{"tool/1.0": "COMPLETED", "absent": "FAILED"} {
		s := newScene(t, 5, fmt.Sprintf("[slurm]\nmodules = [%q]\nsetup = ['echo tool $TOOL # a comment']\noptions = [%q]",
			module, "--export=ALL,MODULEPATH="+modules))
		if job, log := u.wait(t, "submit", s.job); job.State != want || strings.Contains(log, "tool loaded") != (want == "COMPLETED") {
			t.Errorf("%s: ended as %+v\n%s", module, job, log)
		}
	}
}

func withoutMPI(t *testing.T, u user) {
	u.mpi = testenv.NoMPI
	s := newScene(t, 5, "[slurm]\nnodes = 1\nranks = 4")
	if job, log := u.wait(t, "submit", s.job); job.State != "COMPLETED" {
		t.Errorf("ended as %+v\n%s", job, log)
	}
	s.checkComplete(t)
}

func survivingJobsComplete(t *testing.T, u user) {
	u.mpi = testenv.MPICH
	s := newScene(t, faultFrames, "[slurm]\nnodes = 2\nranks = 4\nsurvive = true")
	id := u.submit(t, s)
	s.signalRank(t, 3, syscall.SIGKILL)
	if job, log := u.wait(t, "status", id); job.State != "COMPLETED" || job.Restarts != 0 {
		t.Errorf("ended as %+v\n%s", job, log)
	}
	s.checkComplete(t)
}

func testExampleScripts(t *testing.T) {
	u := user{startTwoNodes(t), testenv.OpenMPI}
	for _, name := range []string{"mpirun", "srun", "gpu"} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 5, "")
			if job, log := u.wait(t, "status", u.submitExample(t, name, s.dir, s.job)); job.State != "COMPLETED" || !strings.Contains(log, "8 ranks") {
				t.Errorf("ended as %+v\n%s", job, log)
			}
			s.checkComplete(t)
		})
	}
}

func testExampleScriptsWithASimulation(t *testing.T) {
	u, library := user{startTwoNodes(t), testenv.OpenMPI}, filepath.Join(t.TempDir(), "insitu")
	u.cluster.Env = append(u.cluster.Env, "XDG_STATE_HOME="+t.TempDir())
	inDir(t, testenv.Root(), `make -s insitu INSITU="$1" CFLAGS=-O0`, library)
	simulation := buildSimulation(t, t.TempDir(), library, testenv.Root())
	for _, name := range []string{"insitu", "insitu-socket"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, filepath.Join(dir, "job.toml"), "[data]\npath = 'grayscott.oriel'\nfield = 'v'\n[live]\nevery = 10\n[image]\nsize = [96, 96]\npath = '{step}.png'")
			if job, log := u.wait(t, "status", u.submitExample(t, name, dir, "job.toml", simulation, "24", "25")); job.State != "COMPLETED" {
				t.Fatalf("ended as %+v\n%s", job, log)
			}
			if difference(readPNG(t, filepath.Join(dir, "000010.png")), readPNG(t, filepath.Join(dir, "000020.png"))) == 0 {
				t.Error("two steps give the same picture")
			}
		})
	}
}

// submitExample submits one of examples/slurm.
func (u user) submitExample(t *testing.T, name, dir string, args ...string) (id string) {
	sbatch := u.cluster.Command(t, "sbatch", append([]string{"--parsable", testenv.Root("examples", "slurm", name+".sbatch")}, args...)...)
	must(t, os.Symlink(u.mpi.Tool(t, "mpirun"), filepath.Join(dir, "mpirun")))
	sbatch.Dir = dir
	sbatch.Env = append(sbatch.Env, "PATH="+dir+":"+filepath.Dir(u.mpi.Oriel(t))+":"+os.Getenv("PATH"))
	return strings.TrimSpace(testenv.Output(t, sbatch))
}

func testAttach(t *testing.T) {
	u := user{startTwoNodes(t), testenv.OpenMPI}
	u.cluster.Env = append(u.cluster.Env, "XDG_STATE_HOME="+t.TempDir())
	s := newScene(t, 5, "[slurm]\nnodes = 2\nranks = 3")
	for _, id := range []string{u.submit(t, s, "--view"), u.submitExample(t, "view", s.dir, s.job)} {
		attach := u.oriel(t, "attach", id, "--wait", "--json", "--login", "me@login")
		way := decode[struct {
			Host, SSH, URL string
			Port           int
		}](t, testenv.Output(t, attach))
		if want := fmt.Sprintf("ssh -J me@login -L %d:127.0.0.1:%[1]d -N root@%s", way.Port, way.Host); way.SSH != want || !strings.HasPrefix(way.Host, "node") {
			t.Errorf("got %+v, want %q", way, want)
		}
		// The nodes share this machine's loopback, so the link works without the tunnel.
		jar, _ := cookiejar.New(nil)
		page, err := (&http.Client{Jar: jar, Transport: &http.Transport{}}).Get(way.URL)
		must(t, err)
		if page.Body.Close(); page.StatusCode != http.StatusOK {
			t.Errorf("%s gives %s", way.URL, page.Status)
		}
		if listed := testenv.Output(t, u.oriel(t, "status", id)); !strings.Contains(listed, "oriel attach "+id) {
			t.Errorf("status does not show the viewer:\n%s", listed)
		}

		testenv.Output(t, u.oriel(t, "cancel", id))
		if _, log := u.wait(t, "status", id); strings.Contains(log, way.URL[strings.LastIndexAny(way.URL, "=/#")+1:]) {
			t.Errorf("the token of %s is in the log:\n%s", way.URL, log)
		}
		if r := testenv.Run(t, u.oriel(t, "attach", id, "--wait")); r.Status != 1 || !strings.Contains(r.Stderr, "has ended") {
			t.Errorf("attaching to an ended job: %+v", r)
		}
	}
}
