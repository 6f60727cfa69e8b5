//go:build linux

package formats_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
)

// bytesRead counts what this process has had from files, and from the helpers that run the libraries.
func bytesRead(t *testing.T) (count int) {
	if _, err := fmt.Sscanf(string(must(os.ReadFile("/proc/self/io"))), "rchar: %d", &count); err != nil {
		t.Fatal(err)
	}
	return count
}

// The count is the whole process's, so this test must not run beside others.
func TestAPartIsReadWithoutTheRest(t *testing.T) {
	const side, whole = 64, 64 * 64 * 64 * 4
	dir := expected.With(t, "h5py netCDF4 zarr", "testdata/write_large.py")
	octant, slab := dataset.Box{Min: [3]int{32, 32, 32}, Max: [3]int{side, side, side}}, dataset.Box{Min: [3]int{0, 0, 56}, Max: [3]int{side, side, side}}
	for name, eighth := range map[string]dataset.Box{
		"chunks.h5": octant, "deflated.h5": octant, "deflated.xmf": octant, "deflated.vtkhdf": octant, "deflated.nc": octant, "store.zarr": octant,
		"contiguous.h5": slab, "classic.nc": slab, "blocks.athdf": octant, "mesh.exo": {},
	} {
		d := must(must(formats.Open([]string{filepath.Join(dir, name)}, formats.Raw{})).Steps[0].Open())
		field, values, before := dataset.Field{Name: d.Arrays[0].Name}, make([]float32, side*side*side/8), bytesRead(t)
		switch d.Kind {
		case dataset.KindAMR:
			must(d.ReadCellsOf(field, 0, eighth, values))
		case dataset.KindVolume:
			must(d.ReadBox(field, eighth, values))
		default:
			must(0, dataset.ReadTuples(must(d.Pieces[0].Load()).Columns[0], len(values), values))
		}
		if read := bytesRead(t) - before; read < whole/16 || read > whole/6 {
			t.Errorf("%s: an eighth of %d bytes took %d", name, whole, read)
		}
	}
}
