package record

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Run records a command in the folder dir, and passes this process's signals on to it.
// The status is the command's, as a shell gives it, and 0 if it could not be started.
func (r Recorder) Run(dir string, command []string, stdout *os.File) (status int, err error) {
	child := exec.Command(command[0], command[1:]...)
	child.Env, child.Stdin, child.Stdout, child.Stderr = append(os.Environ(), r.Env(dir, command)...), os.Stdin, stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2)
	defer close(signals)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return 0, fault.Input(err)
	}
	go func() {
		for received := range signals {
			// The terminal sends Ctrl-C to the launcher too, and a second one makes it leave its ranks behind.
			if received != syscall.SIGINT || !inForeground(child.Process.Pid) {
				_ = child.Process.Signal(received) // it may have ended
			}
		}
	}()
	if err := child.Wait(); err != nil {
		status = child.ProcessState.ExitCode()
		if wait, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
			status = 128 + int(wait.Signal())
		}
		return status, fmt.Errorf("%s: %w", command[0], err)
	}
	return 0, nil
}

func inForeground(pid int) bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	group, _ := unix.Getpgid(pid) // a process that has ended is in none
	return err == nil && group == foreground
}
