package server

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/internal/viewerlink"
)

// WriteSession leaves a server's address in a file that only its owner can read, and returns that file's full path.
// It replaces the file of a server that was killed, but not that of one which runs.
func WriteSession(name string, address rpc.Address) (path string, remove func(), err error) {
	if filepath.Ext(name) != ".session" {
		return "", nil, fault.Inputf("--session: end %q in .session, by which scripts know such a file", name)
	}
	if path, err = filepath.Abs(name); err != nil {
		return "", nil, err
	}
	if old, err := lock(path); errors.Is(err, syscall.EWOULDBLOCK) {
		return "", nil, fault.Inputf("another server uses %s; connect to that one, or give --session another name", name)
	} else if err == nil {
		defer old.Close()
	}
	if err := viewerlink.WritePrivate(path, address); err != nil {
		return "", nil, fault.Inputf("cannot write the session file: %w", err)
	}
	held, _ := lock(path) // where there are no locks, a second server takes the name
	return path, func() { _, _ = os.Remove(path), held.Close() }, nil
}

func lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Patience returns the [Config.Patience] that the environment asks for, which is the same as for a silent rank.
func Patience() (time.Duration, error) {
	text := os.Getenv("ORIEL_LOST_AFTER")
	if text == "" {
		return time.Minute, nil
	}
	patience, err := time.ParseDuration(text)
	if err != nil || patience != 0 && patience < 2*time.Second {
		return time.Minute, fault.Inputf("ORIEL_LOST_AFTER is %q; use a duration of at least 2s, such as 90s, or 0 for never", text)
	}
	return patience, nil
}
