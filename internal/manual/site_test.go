package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// site is the cluster that the manual's reader has: oriel and its library installed, Open MPI, Slurm,
// and a home with the files that the manual names.
type site struct {
	oriel, home string
	env         []string
}

func newSite(t *testing.T) site {
	m, prefix := testenv.OpenMPI, t.TempDir()
	s := site{oriel: m.Oriel(t), home: t.TempDir()}
	bin := filepath.Join(prefix, "bin")
	must(t, os.Mkdir(bin, 0o700))
	must(t, os.Symlink(s.oriel, filepath.Join(bin, "oriel")))
	must(t, os.Symlink(testenv.Python(t, "numpy", "mpi4py"), filepath.Join(bin, "python3")))
	for _, tool := range []string{"mpirun", "mpicc", "mpifort"} {
		must(t, os.Symlink(m.Tool(t, tool), filepath.Join(bin, tool)))
	}
	for _, program := range []string{"make", "pkg-config", "ffmpeg", "c++"} {
		testenv.Require(t, program)
	}
	s.env = slices.Concat(m.BuildEnv(t), testenv.StartSlurm(t).Env, []string{
		"MPICC=", "SLURM_MPI_TYPE=pmix", "PREFIX=" + prefix, "PATH=" + bin + ":" + os.Getenv("PATH"),
		"PKG_CONFIG_PATH=" + prefix + "/lib/pkgconfig", "PYTHONPATH=" + prefix + "/share/oriel/python",
	})

	sh := shell{dir: s.home, env: s.env}
	for name, text := range sampleFiles() {
		sh.write(t, name, text)
	}
	sh.write(t, "heat.c", framed(t, "heat.c", excerpt(t, "insitu.md", "c")))
	for _, b := range readPage(t, testenv.Root("docs", "plans.md")).blocks {
		sh.saveIfNamed(t, b)
	}
	for _, line := range []string{
		`make -s -C /path/to/oriel insitu INSITU="$PREFIX" CFLAGS=-O0`,
		`ln -s "$PREFIX"/bin /path/to/oriel/scripts .`,
		`truncate -s 32M density.out`,
		`mpicc heat.c $(pkg-config --cflags --libs oriel) -o heat`,
		`mpicc /path/to/oriel/internal/manual/testdata/app.c -o app && cp app sim`,
		`oriel trace record -o run.trace -- mpirun -np 4 ./app`,
		`cp -r run.trace tuned.trace`,
	} {
		sh.run(t, line)
	}
	return s
}

// login gives a page a copy of the home to itself.
func (s site) login(t *testing.T) *shell {
	sh := &shell{dir: t.TempDir(), env: slices.Concat(s.env, testenv.Env(t))}
	testenv.Output(t, testenv.Command(t, "cp", "-a", s.home+"/.", sh.dir))
	return sh
}

// excerpt returns a page's first block in a language.
func excerpt(t *testing.T, name, language string) string {
	blocks := readPage(t, testenv.Root("docs", name)).blocks
	first := slices.IndexFunc(blocks, func(b block) bool { return b.language == language })
	if first < 0 {
		t.Fatalf("%s has no block of %s", name, language)
	}
	return blocks[first].text
}

// framed makes a whole program of an excerpt.
func framed(t *testing.T, name, excerpt string) string {
	frame, err := os.ReadFile(filepath.Join("testdata", name+".in"))
	must(t, err)
	return strings.Replace(string(frame), "EXCERPT\n", excerpt, 1)
}

func sampleFiles() map[string]string {
	const job = "[data]\npath = 'density.vti'\n[image]\nsize = [128, 128]\nframes = 8\norbit = 45\n"
	files := map[string]string{
		"job.toml": job, "big.toml": job, "input.dat": "",
		"app.cpp":     "#include <cstdio>\nint main() { std::puts(\"done\"); }\n",
		"density.vti": ballOfDensity(0),
		"vortex.vti":  vortex(),
		"head.nrrd":   "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 48 62 42\nspacings: 4 4 4\nencoding: raw\n\n" + strings.Repeat("head", 48*62*42/4),
		"flow.vtu": `<VTKFile type="UnstructuredGrid"><UnstructuredGrid><Piece NumberOfPoints="4" NumberOfCells="1">
			<Points><DataArray type="Float32" NumberOfComponents="3" format="ascii">0 0 0 1 0 0 0 1 0 0 0 1</DataArray></Points>
			<PointData><DataArray Name="velocity" type="Float32" NumberOfComponents="3" format="ascii">1 0 0 2 0 0 3 0 0 4 0 0</DataArray></PointData>
			<Cells><DataArray Name="connectivity" type="Int32" format="ascii">0 1 2 3</DataArray>
			<DataArray Name="offsets" type="Int32" format="ascii">4</DataArray><DataArray Name="types" type="UInt8" format="ascii">10</DataArray></Cells>
			</Piece></UnstructuredGrid></VTKFile>`,
	}
	for step := range 3 {
		files[fmt.Sprintf("density_%d.vti", step)] = ballOfDensity(step)
		files[fmt.Sprintf("dump.%d.lammpstrj", step)] = fmt.Sprintf("ITEM: TIMESTEP\n%d\nITEM: NUMBER OF ATOMS\n2\n"+
			"ITEM: BOX BOUNDS pp pp pp\n0 4\n0 4\n0 4\nITEM: ATOMS id type x y z vx\n1 1 %[1]d 1 1 1\n2 1 3 3 3 0\n", step)
	}
	return files
}

func ballOfDensity(step int) string {
	return cubeOf("density", 1, func(x, y, z int) []any { return []any{max(0, 200-(x+step)*(x+step)-y*y-z*z)} })
}

func vortex() string {
	return cubeOf("velocity", 3, func(x, y, _ int) []any {
		spin := 2 / (1 + float64(x*x+y*y)/50)
		return []any{-spin * float64(y), spin * float64(x), 1}
	})
}

// cubeOf returns a grid with one array, whose values go by the place from its middle.
func cubeOf(array string, components int, at func(x, y, z int) []any) string {
	const side = 32
	var values strings.Builder
	for i := range side * side * side {
		fmt.Fprintln(&values, at(i%side-side/2, i/side%side-side/2, i/side/side-side/2)...)
	}
	return fmt.Sprintf(`<VTKFile type="ImageData"><ImageData WholeExtent="0 %d 0 %[1]d 0 %[1]d" Origin="0 0 0" Spacing="1 1 1">
		<Piece Extent="0 %[1]d 0 %[1]d 0 %[1]d"><PointData><DataArray Name="%s" NumberOfComponents="%d" type="Float32" format="ascii">%s</DataArray>
		</PointData></Piece></ImageData></VTKFile>`, side-1, array, components, &values)
}
