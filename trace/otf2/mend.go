//go:build cgo

package otf2

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// The library reads a file in chunks, and takes whatever its buffer held before for the missing part of a
// short one. So it is shown a copy of the archive in which cut files go on with zeros, where it stops cleanly.

var endOfFile = []byte{2, 1}

const largestChunk = 16 << 20

// isCut tells whether a file exists and lacks the mark that ends every OTF2 file.
func isCut(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	tail := make([]byte, len(endOfFile))
	if _, err = file.Seek(-int64(len(tail)), io.SeekEnd); err == nil {
		_, err = io.ReadFull(file, tail)
	}
	return err != nil || !bytes.Equal(tail, endOfFile)
}

// archiveFiles lists an archive's files but for the anchor, relative to the anchor's folder.
func archiveFiles(anchor string) []string {
	name := strings.TrimSuffix(filepath.Base(anchor), ".otf2")
	files := []string{name + ".def"}
	entries, _ := os.ReadDir(filepath.Join(filepath.Dir(anchor), name)) // each missing file is reported later
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext == ".evt" || ext == ".def" {
			files = append(files, filepath.Join(name, entry.Name()))
		}
	}
	return files
}

// mend returns an anchor that is safe to read, and the cut files by their paths beside that anchor.
// Call cleanUp afterwards, even after an error.
func mend(anchor string) (safe string, cut map[string]bool, cleanUp func(), err error) {
	from, files := filepath.Dir(anchor), archiveFiles(anchor)
	needsPadding := map[string]bool{}
	for _, file := range files {
		if isCut(filepath.Join(from, file)) {
			needsPadding[file] = true
		}
	}
	if len(needsPadding) == 0 {
		return anchor, nil, func() {}, nil
	}
	to, err := os.MkdirTemp("", "oriel-otf2-")
	if err != nil {
		return "", nil, func() {}, err
	}
	safe, cut = filepath.Join(to, filepath.Base(anchor)), map[string]bool{}
	err = errors.Join(os.Symlink(anchor, safe), os.Mkdir(strings.TrimSuffix(safe, ".otf2"), 0o700))
	for _, file := range files {
		source, target := filepath.Join(from, file), filepath.Join(to, file)
		if cut[target] = needsPadding[file]; cut[target] {
			err = errors.Join(err, copyPadded(source, target))
		} else {
			err = errors.Join(err, os.Symlink(source, target))
		}
	}
	return safe, cut, func() { _ = os.RemoveAll(to) }, err
}

func copyPadded(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(target)
	if err != nil {
		return err
	}
	size, err := io.Copy(out, in)
	return errors.Join(err, out.Truncate(size+2*largestChunk), out.Close())
}
