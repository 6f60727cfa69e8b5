package run

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"al.essio.dev/pkg/shellescape"
)

//go:embed warden.sh
var wardenScript string

const (
	shell = "/bin/sh"
	// announce has a command report to the warden before it does anything, so that none can be missed.
	announce = "echo + $$ >&3; exec 3>&-; "
	// longestArgument is safely below Linux's limit on one argument.
	longestArgument = 100_000
	// scriptPrefix starts the name of a file that holds a longer command.
	scriptPrefix = "command-"
)

// warden starts a run's commands, and has a process of its own that ends them if the run ends first.
// That process also holds the folder's lock, so the next run cannot meet this one's commands.
type warden struct {
	folder  folder
	process *exec.Cmd
	mu      sync.RWMutex
	reports *os.File // nil once dismissed
	dismiss func() error
}

func startWarden(f folder, lock *os.File) (*warden, error) {
	input, reports, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	w := &warden{folder: f, process: exec.Command(shell, "-c", wardenScript), reports: reports}
	w.process.Stdin, w.process.ExtraFiles = input, []*os.File{lock}
	w.process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := w.process.Start(); err != nil {
		return nil, errors.Join(err, reports.Close())
	}
	// Every caller returns only when all the commands have ended.
	w.dismiss = sync.OnceValue(func() error {
		w.mu.Lock()
		err := w.reports.Close()
		w.reports = nil
		w.mu.Unlock()
		return errors.Join(err, w.process.Wait())
	})
	return w, nil
}

// process is a shell command with its surroundings.
type process struct {
	script         string
	env            []string
	stdin          io.Reader
	stdout, stderr io.Writer
	check          func() error // if set, can fail a command that exited with 0
}

// run runs a process in a session of its own, where a prompt for a password fails at once.
// ctx must be the whole run's: its end ends every command.
func (w *warden) run(ctx context.Context, p process) error {
	if len(p.script) > longestArgument {
		path, err := w.writeScript(p.script)
		if err != nil {
			return err
		}
		defer os.Remove(path)
		p.script = ". " + shellescape.Quote(path)
	}
	cmd, err := w.start(p)
	if err != nil {
		return err
	}
	err = cmd.Wait()
	if ctx.Err() != nil {
		// A command that catches the signal may exit with 0, half done.
		return errors.Join(ctx.Err(), w.dismiss())
	}
	if err == nil && p.check != nil {
		err = p.check()
	}
	if err != nil {
		killSession(cmd.Process.Pid) // what it left in the background must not write its outputs later
	}
	w.mu.RLock()
	defer w.mu.RUnlock()
	w.report('-', cmd)
	return err
}

func (w *warden) writeScript(script string) (path string, err error) {
	file, err := os.CreateTemp(w.folder.statePath(), scriptPrefix)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(script)
	return file.Name(), errors.Join(err, file.Close())
}

func (w *warden) start(p process) (*exec.Cmd, error) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if w.reports == nil {
		return nil, context.Canceled
	}
	start := func(cmd *exec.Cmd) error {
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = w.folder.Folder, p.env, p.stdin, p.stdout, p.stderr
		return cmd.Start()
	}
	// If the program does not start, the shell runs it as a script, or says what is wrong.
	if cmd := directCommand(p.script); cmd != nil && start(cmd) == nil {
		w.report('+', cmd)
		return cmd, nil
	}
	cmd := exec.Command(shell, "-c", announce+p.script)
	cmd.SysProcAttr, cmd.ExtraFiles = &syscall.SysProcAttr{Setsid: true}, []*os.File{w.reports}
	return cmd, start(cmd)
}

// report needs mu to be held.
func (w *warden) report(sign rune, cmd *exec.Cmd) {
	if w.reports != nil {
		_, _ = fmt.Fprintf(w.reports, "%c %d\n", sign, cmd.Process.Pid) // if the warden is gone, dismiss says so
	}
}
