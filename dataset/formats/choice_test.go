package formats

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// writeAll writes files to a new folder.
func writeAll(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// vertices is polygonal data of so many points, with one array.
func vertices(count int, array string) string {
	return fmt.Sprintf(`<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="%d">
<Points><DataArray type="Float32" NumberOfComponents="3" format="ascii">%s</DataArray></Points>
<PointData><DataArray type="Float32" Name=%q format="ascii">%s</DataArray></PointData></Piece></PolyData></VTKFile>`,
		count, strings.Repeat("0 1 2 ", count), array, strings.Repeat("7 ", count))
}

func TestBlocksOfCompositesAreChosenByName(t *testing.T) {
	dir := writeAll(t, map[string]string{
		"1.vtp": vertices(1, "p"), "2.vtp": vertices(2, "p"), "4.vtp": vertices(4, "U:0"), "8.vtp": vertices(8, "p"),
		"a.vtm": `<VTKFile type="vtkMultiBlockDataSet"><vtkMultiBlockDataSet><DataSet name="inside" file="1.vtp"/><DataSet name="empty"/>
<Block name="boundary"><DataSet name="inlet" file="2.vtp"/><DataSet name="outlet" file="4.vtp"/></Block><DataSet index="3" file="8.vtp"/></vtkMultiBlockDataSet></VTKFile>`,
		"a.vtpc": `<VTKFile type="vtkPartitionedDataSetCollection"><vtkPartitionedDataSetCollection>
<Partitions index="0" name="fluid"><DataSet index="0" file="1.vtp"/><DataSet index="1" file="2.vtp"/></Partitions>
<Partitions index="1" name="solid"><DataSet index="0" file="4.vtp"/></Partitions></vtkPartitionedDataSetCollection></VTKFile>`,
		"a.pvd": `<VTKFile type="Collection"><Collection><DataSet timestep="1" file="a.vtm"/></Collection></VTKFile>`,
	})
	for command, want := range map[string]string{
		"a.vtm": "15 points", "a.vtm inside": "1 points", "a.vtm boundary": "6 points", "a.vtm outlet inside": "5 points", "a.vtm *let": "6 points",
		"a.vtm Block3": "8 points", "a.pvd boundary/inlet": "2 points", "a.vtpc fluid": "3 points", "a.vtpc": "7 points",
		"a.vtm wall": `nothing in it is named "wall"; select "inside", "boundary/inlet", "boundary/outlet", "Block3"`,
		"1.vtp wall": "it holds one data set",
	} {
		words := strings.Fields(command)
		series, err := OpenChoice([]string{filepath.Join(dir, words[0])}, Raw{}, dataset.Choice{Select: words[1:]})
		if err == nil && fmt.Sprint(series.Total().Points, " points") != want || err != nil && (!errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %v, %v; want %s", command, series, err, want)
		}
	}
}

func TestIterationPatterns(t *testing.T) {
	dir := writeAll(t, map[string]string{"d_000010.h5": "", "d_000009.h5": "", "d_1000000.h5": "", "d_9_old.h5": "", "e_%T.h5": ""})
	for pattern, want := range map[string]string{
		"d_%T.h5": "d_000009.h5 d_000010.h5 d_1000000.h5", "d_%06T.h5": "d_000009.h5 d_000010.h5 d_1000000.h5", "e_%T.h5": "e_%T.h5", "f_%T.h5": "",
	} {
		paths, err := Expand([]string{filepath.Join(dir, pattern)})
		if got := strings.ReplaceAll(strings.Join(paths, " "), dir+"/", ""); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestTheKeyOfAStepIsAsInEarlierVersions(t *testing.T) {
	dir := writeAll(t, map[string]string{"1.vtp": vertices(1, "p")})
	series, err := OpenChoice([]string{dir + "/1.vtp"}, Raw{}, dataset.Choice{Fields: []string{"p"}})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := series.Steps[0].String(), "["+dir+"/1.vtp] [] {{[0 0 0]   [0 0 0] [0 0 0] } []} 0"; got != want {
		t.Errorf("the key is %q, want %q", got, want)
	}
}
