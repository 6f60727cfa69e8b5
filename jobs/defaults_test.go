package jobs_test

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/jobs"
)

// savedBy returns the job that oriel render chooses for a file.
func (f folder) savedBy(name string) *jobs.Job {
	f.oriel("render", name, "--size", "96", "--annotate=false", "-o", name+".png", "--save-job", name+".toml")
	job, err := jobs.Load(f.path(name + ".toml"))
	f.must(err)
	return job
}

func (f folder) writeField(stem string, dims [3]int, value func(x, y, z float64) float64) (name string) {
	var content []byte
	for i := range dims[0] * dims[1] * dims[2] {
		at := func(index, axis int) float64 { return 2 * math.Pi * float64(index%dims[axis]) / float64(dims[axis]-1) }
		content = binary.LittleEndian.AppendUint32(content, math.Float32bits(float32(value(at(i, 0), at(i/dims[0], 1), at(i/dims[0]/dims[1], 2)))))
	}
	name = fmt.Sprintf("%s_%dx%dx%d_float32.raw", stem, dims[0], dims[1], dims[2])
	f.write(name, string(content))
	return name
}

// orange counts the pixels that have the colours of plasma's upper third, at nearly their full brightness.
func orange(picture image.Image) (count int) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, _, _ := picture.At(x, y).RGBA(); r>>8 > 210 && g>>8 > 110 {
				count++
			}
		}
	}
	return count
}

func TestSmoothFieldsAreBright(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for name, least := range map[string]int{
		f.writeField("speed", [3]int{40, 40, 40}, func(x, y, z float64) float64 {
			return math.Abs(math.Cos(z)) * math.Hypot(math.Sin(x)*math.Cos(y), math.Cos(x)*math.Sin(y))
		}): 800,
		f.writeField("blob", [3]int{40, 40, 40}, func(x, y, z float64) float64 {
			return math.Exp(-((x-3)*(x-3) + (y-3)*(y-3) + (z-3)*(z-3)) / 3)
		}): 60,
	} {
		if f.savedBy(name); orange(f.picture(name+".png")) < least {
			t.Errorf("%s has %d bright pixels", name, orange(f.picture(name+".png")))
		}
	}
}

func TestACaseOneCellThickIsSeenFaceOn(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	writeMesh := func(name string, layers int, y func(k, j int) float64) string {
		text := new(strings.Builder)
		fmt.Fprintf(text, "# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_GRID\nDIMENSIONS 4 4 %d\nPOINTS %d float\n", layers+1, 16*(layers+1))
		for i := range 16 * (layers + 1) {
			fmt.Fprintln(text, i%4, y(i/16, i/4%4), i/4%4)
		}
		fmt.Fprintf(text, "CELL_DATA %d\nSCALARS p float\nLOOKUP_TABLE default\n%s", 9*layers, strings.Repeat("1 2 3 4 5 6 7 8 9\n", layers))
		f.write(name, text.String())
		return name
	}
	for name, faceOn := range map[string]bool{
		f.writeField("grid", [3]int{9, 2, 9}, func(x, _, z float64) float64 { return x * z }):  true,
		writeMesh("slab.vtk", 1, func(k, _ int) float64 { return 5 * float64(k) }):             true,
		writeMesh("wedge.vtk", 1, func(k, j int) float64 { return 0.04 * float64((2*k-1)*j) }): true,
		writeMesh("two.vtk", 2, func(k, _ int) float64 { return 0.1 * float64(k) }):            false,
	} {
		camera := f.savedBy(name).Camera
		if sight := camera.Eye.Sub(*camera.LookAt).Unit(); (math.Abs(sight[1]) > 0.9999) != faceOn {
			t.Errorf("%s is seen from %v", name, sight)
		}
	}
}
