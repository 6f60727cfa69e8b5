package enzo

import (
	"fmt"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// fileSizes counts the cells or particles that the hierarchy puts in each file.
type fileSizes map[string]float64

func (f fileSizes) add(path string, count int) {
	if path != "" {
		f[path] += float64(count)
	}
}

func (f fileSizes) paths() []string { return slices.Sorted(maps.Keys(f)) }

// verify refuses a file that is missing, or too short to hold one field even if it has been compressed since.
func (f fileSizes) verify() error {
	const mostValuesInAByte = 256
	for _, path := range f.paths() {
		file, err := stream.File(path)
		if err != nil {
			return err
		}
		if f[path] > float64(file.Size)*mostValuesInAByte {
			return fmt.Errorf("%s: the file is truncated, or the hierarchy is wrong: it cannot hold %.0f values", path, f[path])
		}
	}
	return nil
}
