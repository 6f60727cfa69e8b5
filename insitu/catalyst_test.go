//go:build cgo && linux

package insitu

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/render"
)

type node = map[string]any

const blueprintSide = 6 // cells

// nothing is the domain of a rank that has no data.
var nothing = node{"coordsets": node{"coords": node{"type": "uniform", "dims": node{"i": 0}}}, "topologies": node{"mesh": node{"type": "uniform", "coordset": "coords"}}}

// variant turns a uniform or structured domain into one that says the same in another way.
func variant(kind string, from, own, to int) node {
	const n = blueprintSide
	domain := blueprint(map[bool]string{true: "structured", false: "uniform"}[kind == "strided"], from, own, to)
	fields := domain["fields"].(node)
	ghosts := fields["vtkGhostType"].(node)
	delete(fields, "vtkGhostType")
	switch kind {
	case "ascent":
		fields["ascent_ghosts"] = ghosts
	case "translated":
		fields["halo"] = ghosts
		about := node{"attribute_type": "Ghosts", "values_to_replace": []int{1}, "replacement_values": []int{32}}
		domain["state"] = node{"metadata": node{"vtk_fields": node{"halo": about}}}
	case "strided": // the ghosts are passed over, and the field has k fastest
		dims := node{"i": n, "j": n, "k": to - own, "offsets": []int{0, 0, own - from}}
		domain["topologies"].(node)["mesh"].(node)["elements"] = node{"dims": dims}
		values, depth := fields["f"].(node)["values"].([]int), to-from
		turned := make([]int, len(values))
		for i, value := range values {
			turned[i%(n*n)*depth+i/(n*n)] = value
		}
		maps.Copy(fields["f"].(node), node{"values": turned, "offsets": dims["offsets"], "strides": []int{depth, depth * n, 1}})
	}
	return domain
}

// blueprint describes some layers of a cube's cells as a domain of one kind. Only those from own on are its own.
func blueprint(kind string, from, own, to int) node {
	if kind == "ascent" || kind == "translated" || kind == "strided" {
		return variant(kind, from, own, to)
	}
	const n = blueprintSide
	cells := points(dataset.Box{Min: [3]int{0, 0, from}, Max: [3]int{n, n, to}})
	var values, ghosts, connectivity []int
	for _, p := range cells {
		values, ghosts = append(values, valueAt(p, 0)), append(ghosts, int(flag(p[2] < own)))
		if p[2] < own {
			values[len(values)-1] = -1000
		}
	}
	for _, corner := range newHexahedra(n, from, to).corners {
		connectivity = append(connectivity, int(corner))
	}
	var xyz [3][]int
	for _, p := range points(dataset.Box{Min: [3]int{0, 0, from}, Max: [3]int{n + 1, n + 1, to + 1}}) {
		for axis := range xyz {
			xyz[axis] = append(xyz[axis], p[axis])
		}
	}
	coords := node{"type": "explicit", "values": json.RawMessage(fmt.Sprintf(`{"x": %s, "y": %s, "z": %s}`, yaml(xyz[0]), yaml(xyz[1]), yaml(xyz[2])))}
	topology, association := node{"type": kind, "coordset": "coords"}, "element"
	switch kind {
	case "uniform":
		coords = node{"type": kind, "dims": node{"i": n + 1, "j": n + 1, "k": to - from + 1}, "origin": node{"z": from}}
	case "rectilinear":
		along := xyz[0][:n+1]
		coords = node{"type": kind, "values": node{"x": along, "y": along, "z": along[from : to+1]}}
	case "structured":
		topology["elements"] = node{"dims": node{"i": n, "j": n, "k": to - from}}
	case "hex":
		topology["type"], topology["elements"] = "unstructured", node{"shape": kind, "connectivity": connectivity}
	case "mixed":
		topology["type"], topology["elements"] = "unstructured", node{
			"shape": kind, "connectivity": connectivity, "shape_map": node{"tet": 1, "hex": 7},
			"shapes": slices.Repeat([]int{7}, len(cells)), "sizes": slices.Repeat([]int{8}, len(cells)),
		}
	case "polyhedral", "mixed-polyhedral":
		polyhedral(topology, connectivity, kind != "polyhedral")
	case "points":
		association, values, ghosts = "vertex", xyz[2], make([]int, len(xyz[2]))
	}
	field := func(values []int) node { return node{"topology": "mesh", "association": association, "values": values} }
	return node{"coordsets": node{"coords": coords}, "topologies": node{"mesh": topology}, "fields": node{"f": field(values), "vtkGhostType": field(ghosts)}}
}

// uniformChannel is the whole cube, with more keys in its coordset.
func uniformChannel(more node) node {
	data := blueprint("uniform", 0, 0, blueprintSide)
	maps.Copy(data["coordsets"].(node)["coords"].(node), more)
	return node{"type": "mesh", "data": data}
}

// JSON is YAML too.
func yaml(value any) string { return string(must(json.Marshal(value))) }

// catalystHost builds a simulation, and the kind of libcatalyst that it links.
func catalystHost(f folder, m testenv.MPI, external bool, more ...string) string {
	conduit := testenv.Conda(f, "conduit")
	include, libraries := "-I"+conduit+"/include/conduit", []string{"-Wl,--no-as-needed", "-L" + conduit + "/lib", "-Wl,-rpath," + conduit + "/lib", "-lconduit", "-lconduit_blueprint"}
	build := []string{"-shared", "-fPIC", include, fixture("catalyst_abi.c"), "-Wl,-soname,libcatalyst.so.3", "-o", f.path("libcatalyst.so.3")}
	if external {
		build = append(build, libraries...)
	}
	testenv.Output(f, testenv.Command(f, "cc", build...))
	define := fmt.Sprint("-DEXTERNAL=", flag(external))
	// The program holds the path of this test's library, so no other test may share it.
	name := "catalyst-" + filepath.Base(filepath.Dir(f.dir))
	return compile(f.T, m, "mpicc", name, slices.Concat([]string{define, fixture("catalyst_host.c"), include}, more, libraries,
		[]string{f.path("libcatalyst.so.3"), "-Wl,-rpath," + f.dir})...)
}

func (f folder) withCatalyst(cmd *exec.Cmd) *exec.Cmd {
	return f.here(cmd, "CATALYST_IMPLEMENTATION_NAME=oriel", "CATALYST_IMPLEMENTATION_PATHS="+library(f.T, "lib/catalyst"))
}

func TestCatalystRefusesAnotherMPI(t *testing.T) {
	f, m := newFolder(t), testenv.MPICH
	f.write("start.yaml", "catalyst: {oriel: {name: other}}")
	result := testenv.Run(t, f.withCatalyst(m.Launch(t, 1, catalystHost(f, m, true), "start.yaml")))
	if result.Status != 0 || result.Stdout != "initialize: status 100\n" || !strings.Contains(result.Stderr, "not built for the simulation's MPI") {
		t.Errorf("got %+v", result)
	}
}

func TestCatalyst(t *testing.T) {
	t.Parallel()
	for name, external := range map[string]bool{"external": true, "built-in": false} {
		t.Run(name, func(t *testing.T) { testCatalyst(newFolder(t), external) })
	}
}

func testCatalyst(f folder, external bool) {
	t, m := f.T, testenv.OpenMPI
	host := catalystHost(f, m, external)
	kinds := []string{"uniform", "rectilinear", "structured", "hex", "mixed", "polyhedral", "mixed-polyhedral", "points", "ascent", "translated", "strided"}
	parameters := node{"gain": node{"value": 0.5, "min": 0, "max": 1}, "sweeps": node{"value": 2, "min": 1, "max": 5}}
	f.write("start.yaml", yaml(node{"catalyst": node{"oriel": node{"parameters": parameters, "last_step": 10}}}))
	for rank := range 2 {
		channels := node{}
		for _, kind := range kinds {
			data := node{"a": blueprint(kind, 1, 2, 4), "b": blueprint(kind, 4, 4, blueprintSide), "c": nothing}
			if rank == 0 {
				data = blueprint(kind, 0, 0, 2)
			}
			channels[kind] = node{"type": "mesh", "data": data}
		}
		if rank == 0 {
			channels["spaced"] = uniformChannel(node{"spacing": node{"x": 2, "dy": 3, "z": 4}})
		}
		state := node{"state": node{"timestep": 10, "time": 2.5}, "channels": channels, "oriel": node{"scalars": node{"mass": 3}}}
		f.write(fmt.Sprintf("good-%d.yaml", rank), yaml(node{"catalyst": state}))
	}
	short := blueprint("uniform", 0, 0, 2)
	short["coordsets"] = blueprint("uniform", 0, 0, 3)["coordsets"]
	bad := node{"grid": node{"type": "mesh", "data": short}, "round": uniformChannel(node{"spacing": node{"dr": 2}})}
	f.write("bad.yaml", yaml(node{"catalyst": node{"state": node{"cycle": 20}, "channels": bad}}))

	s := newStage(t, 3)
	run := attachFirst(t, s.rt, Options{Address: f.path("catalyst.oriel"), Every: 20, Replay: &Log{Changes: []Change{{10, "gain", 0.25}, {20, "sweeps", 4}}}})
	defer run.Close()
	wait := testenv.Start(t, f.withCatalyst(m.Launch(t, 2, host, "start.yaml", "good-%d.yaml", "bad.yaml")))
	step, err := run.Next(t.Context())
	check(t, err)
	defer step.Release()
	if empty := must(run.Next(t.Context())); len(empty.Sets) != 0 || step.Time != 2.5 || step.Scalars["mass"] != 3 || len(step.Sets) != len(kinds)+1 {
		t.Errorf("the steps are %+v and %+v", step, empty)
	}
	result := wait()
	want := strings.Repeat("oriel: status 0, gain 0.25, sweeps 2\noriel: status 100, gain 0.25, sweeps 4\n", 2)
	if !slices.Equal(sortedLines(result.Stdout), sortedLines(want)) || !strings.Contains(result.Stderr, "does not have one value for each") ||
		!strings.Contains(result.Stderr, "cylindrical") {
		t.Errorf("got %+v", result)
	}
	expectTheCube(f, s, step)
}

// expectTheCube cuts through each data set, off its faces and edges, and compares that with a file of the cube.
func expectTheCube(f folder, s stage, step *Step) {
	const n = blueprintSide
	grid := oriel.Grid{Points: [3]int{n + 1, n + 1, n + 1}, Spacing: [3]float64{1, 1, 1}}
	f.write("cube.vtk", "# vtk DataFile Version 3.0\ncube\nASCII\n"+gridFile(grid, dataset.Box{Max: [3]int{n, n, n}}, true, 1))
	scene := sceneOf(n, render.Layer{Kind: render.Slice, Field: "f", Origin: render.Vec3{2.5, 0, 0}, Normal: render.Vec3{1, 0, 0}})
	scene.Layers[0].Shade = false
	want := draw(f, s.renderer, render.Source{File: must(formats.Open([]string{f.path("cube.vtk")}, formats.Raw{})).Steps[0]}, scene)
	for _, set := range step.Sets {
		if set.Name == "spaced" {
			data := must(s.renderer.Open(f.Context(), set.Source))
			if bounds := must(data.Bounds(f.Context(), 0)); bounds != (render.Box{Max: render.Vec3{2 * n, 3 * n, 4 * n}}) {
				f.Errorf("the spaced grid fills %v", bounds)
			}
			check(f, data.Close())
		} else if set.Name == "points" {
			data := must(s.renderer.Open(f.Context(), set.Source))
			if bounds := must(data.Bounds(f.Context(), 0)); bounds != (render.Box{Max: render.Vec3{n, n, n}}) || data.Count(0) != 10*(n+1)*(n+1) {
				f.Errorf("%d points lie in %v", data.Count(0), bounds)
			}
			check(f, data.Close())
		} else if got := draw(f, s.renderer, set.Source, scene); !bytes.Equal(got.Pix, want.Pix) {
			f.Errorf("the %s mesh differs from the file", set.Name)
		}
	}
}
