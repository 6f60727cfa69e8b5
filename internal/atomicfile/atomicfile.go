// Package atomicfile writes files that appear whole or not at all, even if the process dies or the disk fills.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// File is a hidden draft beside its target, which it replaces on Commit.
type File struct {
	*os.File
	path   string // as the caller gave it
	target string // with links followed; empty for a device or pipe, which is written in place
}

// Create starts a new version of path, making folders as needed. Defer Abort, and call Commit.
func Create(path string) (*File, error) {
	target, old, err := resolve(path)
	if err != nil {
		return nil, writeError(path, err)
	}
	name, flags := draftName(target), os.O_RDWR|os.O_CREATE|os.O_EXCL
	if old != nil && !old.Mode().IsRegular() {
		name, flags, target = target, os.O_WRONLY, ""
	}
	file, err := os.OpenFile(name, flags, 0o666)
	if err != nil {
		return nil, writeError(path, err)
	}
	if old != nil && target != "" {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return &File{file, path, target}, nil
}

// resolve returns the file that writing to path would change, and its state if it exists.
func resolve(path string) (string, fs.FileInfo, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil, os.MkdirAll(filepath.Dir(path), 0o777)
	case err != nil:
		return "", nil, err
	case old.IsDir():
		return "", nil, syscall.EISDIR
	}
	return path, old, unix.Access(path, unix.W_OK) // a rename would ignore write protection
}

// Commit flushes the draft to disk and gives it the target's name.
func (f *File) Commit() error {
	if f.target == "" {
		return writeError(f.path, f.Close())
	}
	err := f.Sync() // network file systems report a full disk only here
	if err == nil {
		err = f.Close()
	}
	if err == nil {
		err = os.Rename(f.Name(), f.target)
	}
	if err != nil {
		f.Abort()
	}
	return writeError(f.path, err)
}

// Abort removes the draft. After Commit it does nothing.
func (f *File) Abort() {
	_ = f.Close()
	if f.target != "" {
		_ = os.Remove(f.Name())
	}
}

// Write replaces path with what fill writes, or leaves it as it was. The writer is buffered.
func Write(path string, fill func(io.Writer) error) error {
	return WriteEither(path, func(w io.Writer, _ *os.File) error { return fill(w) })
}

// WriteEither is Write for a fill that may instead write to the draft itself, in any order. A device or a pipe has no draft.
func WriteEither(path string, fill func(w io.Writer, draft *os.File) error) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	defer file.Abort()
	buffered := bufio.NewWriterSize(file, 64<<10)
	if file.target == "" {
		err = fill(buffered, nil)
	} else {
		err = fill(buffered, file.File)
	}
	if flushErr := buffered.Flush(); flushErr != nil { // also any write error that fill met
		return writeError(path, flushErr)
	}
	if err != nil {
		return err
	}
	return file.Commit()
}

// WriteBytes is Write for data that is already in memory.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Check reports whether path could be written now, with its folders. It leaves nothing behind.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // opening a pipe would wait for its reader, and closing it would end the stream
	}
	first := path // the first thing that would have to be made
	for filepath.Dir(first) != first {
		if _, err := os.Stat(filepath.Dir(first)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		first = filepath.Dir(first)
	}
	file, err := Create(first)
	if err == nil {
		file.Abort()
	} else if first != path && errors.Is(err, syscall.EISDIR) {
		return Check(path) // another process has just made the folder
	}
	return writeError(path, err)
}

// Sweep removes the drafts of the given paths that a killed process left behind.
func Sweep(paths ...string) {
	stems := map[string]map[string]bool{}
	for _, path := range paths {
		dir := filepath.Dir(path)
		if stems[dir] == nil {
			stems[dir] = map[string]bool{}
		}
		stems[dir][draftStem(path)] = true
	}
	for dir, wanted := range stems {
		sweep(dir, func(stem string) bool { return wanted[stem] })
	}
}

// SweepMatching is Sweep for the files of a folder whose names match a pattern.
func SweepMatching(dir string, names *regexp.Regexp) { sweep(dir, names.MatchString) }

func sweep(dir string, wanted func(stem string) bool) {
	entries, _ := os.ReadDir(dir) // a folder that is not there holds no drafts
	for _, entry := range entries {
		if match := draftPattern.FindStringSubmatch(entry.Name()); match != nil && wanted(match[1]) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

var draftPattern = regexp.MustCompile(`(?s)^\.(.*)\.[0-9a-f]{8}\.draft$`)

func draftName(target string) string {
	return filepath.Join(filepath.Dir(target), fmt.Sprintf(".%s.%08x.draft", draftStem(target), rand.Uint32()))
}

// draftStem is the end of the target's name, short enough for a draft's name to stay legal.
func draftStem(target string) string {
	name := filepath.Base(target)
	return strings.ToValidUTF8(name[max(0, len(name)-200):], "")
}

// writeError names the caller's path in place of the draft's.
func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
