// Package tracefile opens a trace of any format, and exports one by the name of the output.
package tracefile

import (
	"bufio"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/chrome"
	"github.com/oriel-hpc/oriel/trace/otf2"
)

const formats = "oriel reads its own recordings (a folder), OTF2 (the .otf2 file or its folder) and Chrome JSON"

// A missingError is a path that does not exist.
type missingError string

func (e missingError) Error() string { return "no such file: " + string(e) }
func (e missingError) Unwrap() error { return fs.ErrNotExist }

// Open reads the trace at path, or as much of it as is there; Trace.Problems says what is not.
func Open(path string) (*trace.Trace, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Input(missingError(path))
	case err != nil:
		return nil, fault.Input(err)
	case info.IsDir():
		return openFolder(path)
	case trace.IsRecordingFile(info.Name()):
		return trace.ReadRecording(filepath.Dir(path))
	case filepath.Ext(path) == ".otf2":
		return otf2.Read(path)
	}
	t, err := openJSON(path)
	if errors.Is(err, chrome.ErrNotTrace) {
		return nil, fault.Inputf("%s is no trace: %w; %s", path, err, formats)
	}
	if err != nil {
		return nil, fault.Input(err)
	}
	t.Path = path
	return t, nil
}

func openFolder(dir string) (*trace.Trace, error) {
	t, err := trace.ReadRecording(dir)
	if !errors.Is(err, trace.ErrNotStarted) {
		return t, err
	}
	var anchors []string
	entries, _ := os.ReadDir(dir) // it was read a moment ago
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".otf2" {
			anchors = append(anchors, filepath.Join(dir, entry.Name()))
		}
	}
	switch len(anchors) {
	case 0:
		return nil, fault.Inputf("%w; %s", err, formats)
	case 1:
		return otf2.Read(anchors[0])
	}
	return nil, fault.Inputf("%s holds several traces; name one of %s", dir, strings.Join(anchors, ", "))
}

func openJSON(path string) (*trace.Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	if start, _ := in.Peek(2); !bytes.Equal(start, []byte{0x1f, 0x8b}) {
		return chrome.Read(in)
	}
	plain, err := gzip.NewReader(in)
	if err != nil {
		return nil, errors.Join(chrome.ErrNotTrace, err)
	}
	return chrome.Read(plain)
}
