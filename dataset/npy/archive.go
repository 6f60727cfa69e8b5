package npy

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/plain"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Archive reads .npz files, in which grids and particles are known by the names and shapes of the arrays.
var Archive = container.Format{Open: openArchive}

type archive struct {
	arrays []plain.Array
	// refused says why the first array that is left out cannot be read.
	refused error
}

func openArchive(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	a := new(archive)
	if err := a.read(path); err != nil {
		return nil, err
	}
	things := plain.Find(a.arrays, true)
	if len(things) == 0 {
		return nil, cmp.Or(a.refused, errors.New("it holds nothing to draw; save an array of two or three axes, or positions as x, y and z"))
	}
	return plain.Open(things, choice)
}

func (a *archive) read(path string) error {
	file, err := stream.File(path)
	if err != nil {
		return err
	}
	return file.With(func(r io.ReaderAt) error {
		directory, err := zip.NewReader(r, file.Size)
		if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
			return errors.New("the file is truncated or corrupt: it lacks the directory with which a zip archive ends")
		}
		if len(directory.File) > dataset.MaxArrays {
			return fmt.Errorf("it passes the limit of %d arrays", dataset.MaxArrays)
		}
		for _, f := range directory.File {
			if name, ok := strings.CutSuffix(f.Name, ".npy"); ok {
				if err := a.readMember(file, f, name); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
		return nil
	})
}

func (a *archive) readMember(file stream.Source, f *zip.File, name string) error {
	content, err := file.ZipMember(f)
	if err != nil {
		return err
	}
	header, values, err := split(content)
	if err != nil {
		return err
	}
	column, shape, err := parse(header)
	if errors.Is(err, errType) { // such as the text of a note
		a.refused = cmp.Or(a.refused, fmt.Errorf("%s: %w", name, err))
		return nil
	}
	count := 1.0
	for _, n := range shape {
		count *= float64(n)
	}
	if err == nil && (count*float64(column.Type.Size()) != float64(values.Size) || slices.Min(append([]int{0}, shape...)) < 0) {
		err = fmt.Errorf("the file is corrupt: %d bytes are not an array of %s with the shape %v", values.Size, column.Type, shape)
	}
	if err != nil || len(shape) == 0 || count == 0 {
		return err
	}
	array := plain.Array{Name: name, Folder: "/", Shape: shape, IsTransposed: column.Transposed, Files: []string{file.Path}}
	column.Transposed = false
	// An array that has no tiles and no axis of time is only ever asked for whole.
	array.Slab = func(_, _ []int) (dataset.Column, error) { return values.Column(column, int(count)) }
	a.arrays = append(a.arrays, array)
	return nil
}
