// Package bp reads ADIOS2's BP3, BP4 and BP5 files through the makers' C library, which runs in a helper process.
//
// A [File] has steps, a [Step] has variables and attributes, and a box or a block of a [Variable] is read as a
// [dataset.Column]. None of them holds anything open.
package bp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Extensions are those of BP's files and folders, and of the index in a folder, which may be named for it.
const Extensions = ".bp .bp3 .bp4 .bp5 .idx"

const (
	indexName     = "md.idx"
	metadataName  = "md.0"
	firstDataName = "data.0"
)

// Is reports whether a path looks like a BP folder, its index, or a BP3 file.
func Is(path string) bool {
	if strings.HasPrefix(path, framesPrefix) {
		return true
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case filepath.Base(path) == indexName, slices.Contains([]string{".bp", ".bp3", ".bp4", ".bp5"}, filepath.Ext(path)):
		return true
	}
	_, err = os.Stat(filepath.Join(path, indexName))
	return info.IsDir() && err == nil
}

// File is a BP file as it was when it was opened.
type File struct {
	// Path is the folder, or the file of BP3.
	Path string
	// Files lists what changes when a step is written.
	Files []string

	engine, stamp string
	// steps bounds the steps that are read. A writer may have begun further ones.
	steps int
	// compressed says that some variable may be. It decides only how much is read at a time.
	compressed func() bool
	// frames, unless nil, are its steps, which come from a stream.
	frames []*frame
}

// Open checks that a file is whole. It does not load the library.
func Open(path string) (*File, error) {
	if list, ok := strings.CutPrefix(path, framesPrefix); ok {
		return openFrames(list)
	}
	if filepath.Base(path) == indexName {
		path = filepath.Dir(path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path}
	f.compressed = sync.OnceValue(f.namesOperator)
	if info.IsDir() {
		return f, f.readIndex()
	}
	f.engine, f.stamp, f.steps = "BP3", stampOf(info), maxSteps
	return f, f.checkFooter()
}

func stampOf(info os.FileInfo) string { return fmt.Sprint(info.Size(), info.ModTime().UnixNano()) }

// checkFooter looks at the last bytes of a BP3 file, which end with its version.
func (f *File) checkFooter() error {
	const footerBytes = 28
	file, err := stream.File(f.Path)
	if err != nil {
		return err
	}
	footer, err := file.Tail(footerBytes).Head(footerBytes)
	if err != nil || footer[footerBytes-1] != 3 {
		return errors.New("it is truncated or no BP3 file: it does not end as one does")
	}
	return nil
}

// Beside returns the path of a file that lies with the data files.
func (f *File) Beside(name string) string {
	if f.engine == "BP3" {
		return filepath.Join(f.Path+".dir", name)
	}
	return filepath.Join(f.Path, name)
}

// namesOperator looks for the traces of compression in the start of the metadata, since the library does not tell.
func (f *File) namesOperator() bool {
	path, traces := f.Beside(metadataName), []string{"\x05blosc", "\x05bzip2", "\x03zfp", "\x02sz", "\x03sz3", "\x05mgard", "\x03png"}
	switch f.engine {
	case "BP3":
		path = f.Path
	case "BP5":
		path, traces = f.Beside(formatsName), []string{"MetaArrayOp"}
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8<<20)) // what cannot be read is reported by the library
	return slices.ContainsFunc(traces, func(trace string) bool { return bytes.Contains(start, []byte(trace)) })
}

// dataBytes returns the size of all the files that hold values.
func (f *File) dataBytes() (total int64) {
	paths := []string{f.Path}
	entries, _ := os.ReadDir(f.Beside("")) // a BP3 file may hold its values itself
	for _, entry := range entries {
		paths = append(paths, f.Beside(entry.Name()))
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			total += info.Size()
		}
	}
	return total
}

// IsEmpty reports whether the index lists no step.
func (f *File) IsEmpty() bool { return f.steps == 0 }
