// Package examples holds the example job files, and generates the data that they show.
package examples

import (
	"embed"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
)

//go:embed demo.toml paper.toml movie.toml cinema.toml
var jobFiles embed.FS

// Write puts the job files and their data in dir, and returns the job files' paths.
// A job file that is there already may have been edited, and is left alone.
func Write(dir string) (jobs []string, err error) {
	data := filepath.Join(dir, fmt.Sprintf("knot_%dx%dx%d_float32.raw", dims[0], dims[1], dims[2]))
	if err := atomicfile.Write(data, func(w io.Writer) error { return binary.Write(w, binary.LittleEndian, knot()) }); err != nil {
		return nil, err
	}
	err = fs.WalkDir(jobFiles, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, name)
		jobs = append(jobs, path)
		if _, err := os.Lstat(path); err == nil {
			return nil
		}
		text, err := jobFiles.ReadFile(name)
		if err != nil {
			return err
		}
		return atomicfile.WriteBytes(path, text)
	})
	return jobs, err
}
