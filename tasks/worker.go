package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// worker is a Python process that runs one script's tasks for one executor.
type worker struct {
	key    workerKey
	python *exec.Cmd
	exited chan struct{}
	warden *warden
	stream *rpc.Stream
	output output
	watch  watch

	setting []byte // the last that it was sent
	loans   loans  // of the running task
	body    []byte // spare memory for a frame
}

const (
	// A worker maps the pools through /proc.
	sharesMemory = runtime.GOOS == "linux"
	// grace is how long a worker has to end a task that is interrupted, or to exit.
	grace = time.Second
)

func startWorker(ctx *promise.Context, key workerKey, setting []byte) (w *worker, err error) {
	var how struct{ Command []string }
	if err := json.Unmarshal(setting, &how); err != nil || len(how.Command) == 0 {
		return nil, errMalformed
	}
	w = &worker{key: key, exited: make(chan struct{})}
	hideDescriptors()
	if w.warden, err = startWarden(); err != nil {
		return nil, err
	}
	w.python = exec.Command(how.Command[0], append(how.Command[1:], string(setting))...)
	w.python.Env = environment(os.Environ())
	w.python.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: w.warden.group()}
	conn, err := w.connect(ctx)
	if err != nil {
		w.warden.dismiss()
		return nil, err
	}
	w.stream = rpc.NewStream(conn)
	w.watch.start(w)
	leave := promise.Host(ctx)
	go func() {
		defer leave()
		_ = w.python.Wait() // the status says it all
		close(w.exited)
		// A process that it forked may still hold the other end.
		_, _ = conn.CloseRead(), conn.CloseWrite()
	}()
	return w, nil
}

// hideDescriptors keeps from child processes the sockets that MPI has opened, some of which listen.
func hideDescriptors() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if descriptor, err := strconv.Atoi(entry.Name()); err == nil && descriptor > syscall.Stderr {
			syscall.CloseOnExec(descriptor)
		}
	}
}

// connect starts the process, with a socket as its descriptor 3 and pipes for its output.
func (w *worker) connect(ctx *promise.Context) (*net.UnixConn, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	pipes, err := w.output.open(ctx, w.key)
	for _, pipe := range pipes {
		defer pipe.Close()
	}
	if err == nil {
		w.python.Stdout, w.python.Stderr, w.python.ExtraFiles = pipes[0], pipes[1], []*os.File{theirs}
		err = w.python.Start()
	}
	if err != nil {
		w.output.close()
		return nil, errors.Join(err, conn.Close())
	}
	return conn.(*net.UnixConn), nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
	}
	return os.NewFile(uintptr(ends[0]), "worker"), os.NewFile(uintptr(ends[1]), "executor"), nil
}

// environment returns a worker's, given its rank's.
func environment(inherited []string) []string {
	// With more threads or another seed, sums and sets would depend on the ranks. The user's own values come later, and win.
	defaults := []string{"OMP_NUM_THREADS=1", "PYTHONHASHSEED=0"}
	// A library that is built for MPI would otherwise try to take the rank's place in the job.
	namesTheRank := func(variable string) bool {
		return slices.ContainsFunc([]string{"OMPI_", "PMI_", "PMIX_", "HYDRA_", "SLURM_STEP_ID=", "SLURM_STEPID=", "SLURM_PROCID="},
			func(prefix string) bool {
				return strings.HasPrefix(variable, prefix) && !strings.HasPrefix(variable, "OMPI_ALLOW_")
			})
	}
	return append(defaults, slices.DeleteFunc(inherited, namesTheRank)...)
}

// end hangs up, waits a while for the worker to exit, and then kills it and all that it has started.
func (w *worker) end(patience time.Duration) {
	workers.Delete(w.key)
	_ = w.stream.Close()
	select {
	case <-w.exited:
	case <-time.After(patience):
	}
	w.kill()
	<-w.exited
	w.warden.dismiss()
	w.output.catchUp()
	w.output.close()
}

// kill also finds a worker that has left its group.
func (w *worker) kill() {
	w.warden.kill()
	_ = w.python.Process.Kill() // it may have ended
}

// lose ends a worker that no longer answers, and says what became of it.
func (w *worker) lose() error {
	w.end(grace)
	how := fmt.Sprint("exited with status ", w.python.ProcessState.ExitCode())
	if status := w.python.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		if how = "was killed by " + unix.SignalName(status.Signal()); status.Signal() == syscall.SIGKILL {
			how += ", as when a host runs out of memory"
		}
	}
	if words := w.output.lastWords(); words != "" && !w.watch.ready {
		how += ", after it printed:\n" + words
	}
	return workerLost.errorf("the Python worker of rank %d %s", w.key.rank, how)
}

// warden leads a worker's process group, and kills that when its input closes, as it does however the rank dies.
// The group also keeps the terminal's Ctrl-C from the worker.
type warden struct {
	shell *exec.Cmd
	input *os.File
}

func startWarden() (*warden, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	w := &warden{exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM USR1; read -r _; kill -KILL 0"), ours}
	w.shell.Stdin, w.shell.SysProcAttr = theirs, &syscall.SysProcAttr{Setpgid: true}
	if err := w.shell.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return w, nil
}

func (w *warden) group() int { return w.shell.Process.Pid }

// kill cannot hit another group, since the number is the warden's until it is dismissed.
func (w *warden) kill() { _ = syscall.Kill(-w.group(), syscall.SIGKILL) }

func (w *warden) dismiss() { _, _ = w.input.Close(), w.shell.Wait() }
