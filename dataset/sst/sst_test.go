//go:build cgo && linux

package sst_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/bp/bptest"
	"github.com/oriel-hpc/oriel/dataset/openpmd"
	"github.com/oriel-hpc/oriel/dataset/sst"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// spell returns a data set's geometry, and the first and last component of each array. Of a grid, it also reads a box within.
func spell(t *testing.T, d *dataset.Data) string {
	text := fmt.Sprintln(d.Kind, d.Grid, d.Total(), d.Arrays)
	for piece, size := range d.Sizes {
		check(t, d.ReadPoints(piece, 0, size.Points, func(_ int, xyz []float64) { text += fmt.Sprint(xyz) }))
		if size.Cells > 0 {
			cells, err := d.ReadCells(piece, 0, size.Cells)
			check(t, err)
			text += fmt.Sprint(cells)
		}
	}
	for _, a := range d.Arrays {
		for _, name := range []string{fmt.Sprintf("%q[0]", a.Name), fmt.Sprintf("%q[%d]", a.Name, a.Components-1)} {
			if a.Components == 1 {
				name = a.Name
			}
			field := dataset.Field{Name: name}
			for piece, size := range d.Sizes {
				values := make([]float64, size.Of(a.Association))
				check(t, d.ReadRange64(field, piece, 0, values))
				text += fmt.Sprint(values)
			}
			whole := d.Grid.Samples(a.Association)
			for _, box := range []dataset.Box{whole, {Min: [3]int{1, 1, whole.Max[2] / 2}, Max: whole.Max}} {
				if values := make([]float64, max(box.Count(), 0)); d.Kind == dataset.KindVolume {
					check(t, d.ReadBox64(field, box, values))
					text += fmt.Sprint(values)
				}
			}
		}
	}
	return text
}

// lastStep reads a stream to its end, and returns the frames that its last step needs.
func lastStep(t *testing.T, contact string) (frames []string) {
	testenv.Await(t, contact, func() bool {
		_, err := os.Stat(contact)
		return err == nil
	})
	reader, err := sst.NewReader()
	check(t, err)
	defer reader.Close()
	check(t, reader.Connect(contact))
	var mesh []string
	for {
		step, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return frames
		}
		if check(t, err); step == nil {
			continue
		}
		path := filepath.Join(t.TempDir(), "frame")
		check(t, errors.Join(os.WriteFile(path, nil, 0o600), reader.Save(path, false)))
		if frames = append(mesh[:len(mesh):len(mesh)], path); step.HasMesh {
			mesh, frames = []string{path}, []string{path}
		}
	}
}

// The scripts of the file formats' tests write each of these once as a file, and once as a stream.
func TestAStreamHoldsWhatItsFileWould(t *testing.T) {
	const plain, openPMD = "../adios/testdata/write.py", "../openpmd/testdata/write.py"
	written := map[string]string{plain: bptest.Write(t, plain), openPMD: bptest.Write(t, openPMD, "h5py")}
	// A writer that marshals as BP5 drops the attributes that are lists of texts.
	for _, c := range []struct{ script, marshal, names string }{
		{plain, "BP5", "BP5_shapes.bp BP5_fortran.bp atoms.bp image.bp BP5_mesh.bp"},
		{plain, "BP", "atoms.bp BP4_mesh.bp"},
		{openPMD, "BP", "groups.bp"},
	} {
		files, names, writer := written[c.script], c.names, bptest.Command(t, c.script)
		writer.Env = append(writer.Env, "BP_WRITER_STREAMS="+names, "BP_WRITER_MARSHAL="+c.marshal)
		wait := testenv.Start(t, writer)
		for name := range strings.FieldsSeq(names) {
			sets, err := sst.Sets(lastStep(t, filepath.Join(writer.Dir, name+sst.Extension))...)
			check(t, err)
			for _, set := range sets {
				series, err := formats.OpenChoice([]string{filepath.Join(files, name)}, formats.Raw{}, dataset.Choice{Select: set.Select})
				check(t, err)
				file, err := series.Steps[len(series.Steps)-1].Open()
				check(t, err)
				streamed, err := set.Open()
				check(t, err)
				if got, want := spell(t, streamed), spell(t, file); got != want || streamed.Time != file.Time {
					t.Errorf("%s of %s at the time %g is\n%.500s\nand in the file at %g it is\n%.500s", set.Name, name, streamed.Time, got, file.Time, want)
				}
			}
		}
		if result := wait(); result.Status != 0 {
			t.Errorf("the writer ends with %+v", result)
		}
	}
}

func TestMeshesThatHaveLostTheirLabelsAreListedWithTheRemedy(t *testing.T) {
	writer := bptest.Command(t, "../openpmd/testdata/write.py")
	writer.Env = append(writer.Env, "BP_WRITER_STREAMS=groups.bp", "BP_WRITER_MARSHAL=BP5")
	wait := testenv.Start(t, writer)
	sets, err := sst.Sets(lastStep(t, filepath.Join(writer.Dir, "groups.bp"+sst.Extension))...)
	check(t, err)
	if sets[0].Header.Kind != dataset.KindParticles || len(sets) < 2 {
		t.Errorf("the sets are %+v", sets)
	}
	for _, set := range sets {
		if set.Header == nil != errors.Is(set.Problem, openpmd.ErrNoLabels) || set.Header != nil && set.Header.Kind != dataset.KindParticles {
			t.Errorf("got %+v", set)
		}
	}
	if !slices.ContainsFunc(sets, func(s sst.Named) bool { return s.Problem != nil }) {
		t.Error("no mesh is listed")
	}
	wait()
}
