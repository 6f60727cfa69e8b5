// Package h5 reads HDF5 files through the HDF5 library, of any version from 1.10 to 2.
//
//	root, err := h5.Open(path)
//	density, err := root.Get("fields/density")
//	units := density.Attr("units").Text()
//	column, err := density.Column(1)
//
// An [Object] is a plain description: nothing needs closing, and any goroutine may use it. Errors do not name the file.
//
// The library runs in helper processes (see package dynlib), and the files named lib_*.go are the code that runs there.
// It is asked where values lie, and they are then read and decompressed here, on any number of cores. Only storage that
// this package does not know is read by the library itself.
package h5

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset/internal/recent"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Signature starts an HDF5 file, or follows its user block.
const Signature = "\x89HDF\r\n\x1a\n"

// Is reports whether a path is a file with HDF5's signature. It needs no library.
func Is(path string) bool {
	source, err := stream.File(path)
	if err != nil {
		return false
	}
	for offset := int64(0); offset < source.Size; offset = max(512, 2*offset) {
		if head, _ := source.From(offset).Head(int64(len(Signature))); string(head) == Signature {
			return true
		}
	}
	return false
}

// Marked returns the Claims of a convention on HDF5, which has left its mark on a file's root.
func Marked(hasMark func(root *Object) bool) func(path string) bool {
	return func(path string) bool {
		if !Is(path) {
			return false
		}
		root, err := Open(path)
		return err == nil && hasMark(root)
	}
}

// file is one state of a file, and what is known of it so far.
type file struct {
	// path is as the user gave it. A helper gets the absolute one, since it does not follow the working folder.
	path, absolute string
	opened         int64
	objects        sync.Map
}

// clock orders the opening of files here and in the helpers.
var clock atomic.Int64

// place names an object to a helper, which must not answer from a handle that is older than Opened.
type place struct {
	File, Path  string
	Opened, Now int64
}

func (f *file) place(path string) place { return place{f.absolute, path, f.opened, clock.Load()} }

// files spares the conventions that look at a file in turn, and the steps of a series, from asking the same again.
var files recent.Files[*Object]

// Open returns the root group of a file as it is now.
func Open(path string) (*Object, error) {
	return files.Get(path, func() (*Object, error) {
		if _, err := stream.File(path); err != nil {
			return nil, err
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		return (&file{path: path, absolute: absolute, opened: clock.Add(1)}).object("/")
	})
}

// ErrNotFound matches the error of a path that leads to nothing.
var ErrNotFound = errors.New("the file has no")

func (f *file) object(path string) (*Object, error) {
	known, ok := f.objects.Load(path)
	if !ok {
		d, err := describe(f.place(path))
		if err != nil {
			return nil, err
		}
		known = f.remember(path, d)
	}
	o := known.(*Object)
	return o.orError()
}

func (f *file) remember(path string, d description) *Object {
	known, _ := f.objects.LoadOrStore(path, newObject(f, path, d))
	return known.(*Object)
}

func (o *Object) orError() (*Object, error) {
	switch o.Kind {
	case absent:
		return nil, fmt.Errorf("%w %s", ErrNotFound, o.Path)
	case Broken:
		return nil, o.Err()
	}
	return o, nil
}
