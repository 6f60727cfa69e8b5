package run_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestMPI(t *testing.T) {
	t.Parallel()
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		p := newProject(t, "; ranks; sh -c 'echo $OMPI_COMM_WORLD_RANK$PMI_RANK' | sort >> ranks # exec=mpi cores=3\n"+
			"; set; X='a b' printenv X > set # exec=mpi cores=2\n"+
			"; bad; sh -c 'exit 3' | sort > bad # exec=mpi\n")
		p.env = append(testenv.Env(t), "ORIEL_MPIRUN="+m.Tool(t, "mpirun"))
		p.run("ranks", "ranks")
		p.expect("ranks", "0 1 2")
		p.run("set", "set")
		p.expect("set", "a b a b")
		p.fail("bad", 1, "exit status 3")
	})
}

// startSSHD serves the current user on loopback, as the host "far". It returns the client's command.
func startSSHD(t *testing.T) string {
	sshd, dir := testenv.Require(t, "sshd"), t.TempDir()
	for _, key := range []string{"host", "user"} {
		testenv.Output(t, testenv.Command(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)))
	}
	if os.Geteuid() == 0 {
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	p := &project{T: t, dir: dir}
	p.write("known", "far "+p.read("host.pub")+"\n")
	p.write("server", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nUsePAM no\nSetEnv HOME=%[1]s\n"+
		// csh would take a ! or a line break in the command for its own.
		"ForceCommand printf 'Welcome!\\n'; case $SSH_ORIGINAL_COMMAND in *!*) exit 9;; esac; eval \"$SSH_ORIGINAL_COMMAND\"\n", dir))
	p.write("client", fmt.Sprintf("Host far\nHostName 127.0.0.1\nPort %d\nHostKeyAlias far\nIdentityFile %[2]s/user\nIdentitiesOnly yes\n"+
		"IdentityAgent none\nUserKnownHostsFile %[2]s/known\nKexAlgorithms curve25519-sha256\n", listener.Addr().(*net.TCPAddr).Port, dir))
	// Each connection gets an sshd of its own, as from inetd, so that no other test can take the port first.
	go func() {
		for {
			connection, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, _ := connection.File() // a failure shows as a refused login
			server := exec.Command(sshd, "-i", "-f", p.path("server"), "-E", p.path("log"))
			server.Stdin, server.Stdout = socket, socket
			if server.Start() == nil {
				go server.Wait() //nolint:errcheck // it ends with the connection, and the client reports
			}
			_, _ = socket.Close(), connection.Close()
		}
	}()
	return "ssh -F " + p.path("client")
}

func TestSSH(t *testing.T) {
	t.Parallel()
	scratch, signals := t.TempDir(), &project{T: t, dir: t.TempDir()}
	p := newProject(t, fmt.Sprintf(`#define FAR exec=ssh host=far scratch=%s
it's é.txt, src, src/a; out/-r 1, tree, tree/a; cat "it's é.txt" src/a >> 'out/-r 1'; cp -R src tree; touch litter; test ! -e m.cm && echo "$SSH_CONNECTION" # %%{[define][FAR]}
; bad, never; echo oops >&2; echo why > bad; exit 7 # %%{[define][FAR]}
; piped; missing | sort > piped # %%{[define][FAR]}
; made, lost; touch made # %%{[define][FAR]}
; held; cd %s; sh -c 'echo $$ > pid; exec sleep 600' # %%{[define][FAR]}
`, scratch, signals.dir))
	p.env = []string{"ORIEL_SSH=" + startSSHD(t)}
	p.write("it's é.txt", "one\n")
	p.write("src/a", "two\n")
	r := p.run("tree", "out/-r 1")
	p.expect("out/-r 1", "one two")
	p.expect("tree/a", "two")
	p.expect("litter", "absent")
	if log, _ := os.ReadFile(r.Operations[0].Log); r.Operations[0].Where != "far" || !strings.HasPrefix(string(log), "127.0.0.1 ") {
		t.Errorf("it ran on %s, and printed %q", r.Operations[0].Where, log)
	}
	p.run("tree", "")
	p.fail("bad", 1, "exit status 7", "| oops")
	p.expect("bad", "absent")
	p.expectKept("unfinished-*/bad", "why")
	p.fail("piped", 1, "missing ended with status 127")
	p.fail("made", 1, "did not produce its output lost")

	cmd := p.command("run", "held")
	wait := testenv.Start(t, cmd)
	signals.await("pid")
	p.must(cmd.Process.Signal(syscall.SIGINT))
	p.decode(wait(), 1)
	signals.awaitEnd("pid")
	testenv.Await(t, "the staging folders to go", func() bool {
		left, _ := os.ReadDir(scratch)
		return len(left) == 0
	})
}

func TestSlurm(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartSlurm(t)
	inCluster := func(name, model string, test func(p *project)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, model)
			p.env = cluster.Env
			test(p)
		})
	}
	queued := func(p *project, output string) bool {
		return strings.Contains(testenv.Output(p, cluster.Command(p, "squeue", "-h", "-t", "PD,R", "-o", "%j")), "oriel-"+output+"-")
	}

	inCluster("alternatives", "; n; touch n # exec=slurm partition=none\n; n; touch n; exit 3 # exec=slurm time=2\n"+
		"; n; srun echo $ORIEL_CORES >> n # exec=slurm cores=2 nodes=1 limit=5 partition=test time=3\n", func(p *project) {
		if r := p.run("n", "n n:failed n:failed"); !strings.Contains(r.Operations[2].Where, " on node") {
			p.Error(r)
		}
		p.expect("n", "2 2")
	})

	// A wrapper round sbatch holds the second job, so that it stays queued.
	inCluster("interrupt", "; running; touch running; "+hold+" # exec=slurm\n; pending; touch pending # exec=slurm limit=5\n", func(p *project) {
		p.write("bin/sbatch", "#!/bin/sh\nscript=$(cat)\ncase $script in *oriel-pending-*) set -- --hold \"$@\";; esac\n"+
			"printf '%s\\n' \"$script\" | "+testenv.Require(p, "sbatch")+" \"$@\"\n")
		p.env = append([]string{"PATH=" + p.path("bin") + ":" + os.Getenv("PATH")}, p.env...)
		cmd := p.command("run", "running,pending")
		wait := testenv.Start(p, cmd)
		p.await("pid")
		testenv.Await(p, "the second job", func() bool { return queued(p, "pending") })
		p.must(cmd.Process.Signal(syscall.SIGINT))
		if r := p.decode(wait(), 1); r.made() != "pending:interrupted running:interrupted" || queued(p, "running") || queued(p, "pending") {
			p.Error(r)
		}
		p.expect("running", "absent")
	})

	inCluster("kill", "; b; echo begun >> b; "+hold+"; echo ended >> b # exec=slurm\n", func(p *project) {
		cmd := p.command("run", "b")
		wait := testenv.Start(p, cmd)
		p.await("pid")
		p.must(cmd.Process.Kill())
		wait()
		p.must(os.Rename(p.path("pid"), p.path("first")))
		wait = testenv.Start(p, p.command("run", "b"))
		p.await("pid")
		if p.alive("first") {
			p.Error("the first job is still running")
		}
		p.write("go", "")
		p.decode(wait(), 0)
		p.expect("b", "begun ended")
		p.expectEntries(".", ".oriel b first go m.cm pid")
	})

	inCluster("pipelines", "; o; missing | sort > o # exec=slurm\n; o; yes | head -2 > o # exec=slurm time=2\n", func(p *project) {
		p.run("o", "o o:failed")
		p.expect("o", "y y")
	})

	inCluster("scaling example", "", testScalingExample)
}
