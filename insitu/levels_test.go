//go:build cgo && linux

package insitu

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// The test's adaptive grids fill a cube of this many cells of level 0, each of side 1.
const levelsSide = 8

func levelsField(p [3]float64) float64 { return float64(int(p[0]*p[1]+7*p[2]) % 97) }

// blocksAt returns blocks of 4^3 cells. At each step another is refined, and one level deeper.
func blocksAt(step int, leavesOnly bool) (blocks []dataset.Block) {
	var parent [3]int
	for level := range step {
		children := dataset.Box{Max: [3]int{2, 2, 2}}
		var refined [3]int
		for i, child := range points(children) {
			at := [3]int{2*parent[0] + child[0], 2*parent[1] + child[1], 2*parent[2] + child[2]}
			isRefined := level+1 < step && i == (3*step+5*level)%8
			if isRefined {
				refined = at
			}
			if !isRefined || !leavesOnly {
				blocks = append(blocks, dataset.Block{Level: level, Cells: dataset.Box{Max: [3]int{4, 4, 4}}.Shift([3]int{4 * at[0], 4 * at[1], 4 * at[2]})})
			}
		}
		parent = refined
	}
	return blocks
}

// valuesWithGhosts returns the field on a block and one layer around it, which holds rubbish.
func valuesWithGhosts(b dataset.Block) (values []float64, ghosts []int) {
	h := 1 / float64(int(1)<<b.Level)
	for _, p := range points(b.Cells.Grow(1, 1)) {
		value, ghost := levelsField([3]float64{(float64(p[0]) + 0.5) * h, (float64(p[1]) + 0.5) * h, (float64(p[2]) + 0.5) * h}), 0
		if b.Cells.Intersect(dataset.Box{Min: p, Max: p}.Grow(0, 1)).Empty() {
			value, ghost = -1000, 1
		}
		values, ghosts = append(values, value), append(ghosts, ghost)
	}
	return values, ghosts
}

func init() {
	data.RegisterProvider("levels", func(_ *promise.Context, key string, _ data.Part) (*dataset.Data, error) {
		domain := dataset.Grid{Dims: [3]int{levelsSide + 1, levelsSide + 1, levelsSide + 1}, Spacing: [3]float64{1, 1, 1}}
		step, set := int(key[0]-'0'), key[1:]
		return dataset.SampleAMR(domain, slices.Repeat([][3]int{{2, 2, 2}}, 3), blocksAt(step, set == "leaves"), "f", levelsField)
	})
}

// expectLevels compares pictures of a live set with those of the same step, made in memory.
func (s stage) expectLevels(t *testing.T, set Set, step int) {
	t.Helper()
	if set.Header.Kind != dataset.KindAMR || len(set.Header.AMR.Levels) != step {
		t.Fatalf("step %d of %s is %+v", step, set.Name, set.Header)
	}
	for _, layer := range []render.Layer{
		{Kind: render.Volume, Field: "f"}, {Kind: render.Isosurface, Field: "f", Value: 40.5},
		{Kind: render.Slice, Field: "f + 20*level", Origin: render.Vec3{3.3, 4, 4}, Normal: render.Vec3{1, 1, 0.2}},
		{Kind: render.Isosurface, Field: "laplacian(laplacian(f))", Value: 1}, {Kind: render.Projection, Field: "grad(f)"},
	} {
		scene := sceneOf(levelsSide, layer)
		live, want := draw(t, s.renderer, set.Source, scene), draw(t, s.renderer, data.Source{Provider: "levels", Key: fmt.Sprint(step) + set.Name}, scene)
		if !bytes.Equal(live.Pix, want.Pix) || slices.Max(live.Pix) == 0 {
			t.Errorf("at step %d, the %s of %s is empty or differs", step, layer.Kind, set.Name)
		}
	}
}

func publishLevels(r rank, step int) (err error) {
	for _, set := range []string{"nested", "leaves", "unnumbered"} {
		for i, b := range blocksAt(step, set == "leaves") {
			if (i+step)%r.size != r.rank || set == "unnumbered" && step == 1 {
				continue
			}
			n, h, one := levelsSide<<b.Level+1, 1/float64(int(1)<<b.Level), [3]int{1, 1, 1}
			grid := oriel.Grid{Points: [3]int{n, n, n}, Spacing: [3]float64{h, h, h}}
			block := oriel.Block{Start: b.Cells.Min, Size: b.Cells.Dims(), GhostsBefore: one, GhostsAfter: one}
			values, _ := valuesWithGhosts(b)
			field := oriel.Values("f", values)
			if field.OnCells = true; set == "unnumbered" {
				err = errors.Join(err, r.PublishBlock(set, grid, block, field))
			} else {
				err = errors.Join(err, r.PublishAMRBlock(set, b.Level, grid, block, field))
			}
		}
	}
	return err
}

func TestAHierarchyThatChanges(t *testing.T) {
	t.Parallel()
	const steps, ranks = 4, 3
	s, address, errs := newStage(t, 5), newAddress(), make([]error, ranks)
	run := attachFirst(t, s.rt, Options{Address: address, Every: 1, Patience: testenv.Timeout})
	stop := simulate(address, ranks, func(r rank) {
		for step := 1; step <= steps; step++ {
			r.BeginStep(int64(step), 0)
			errs[r.rank] = errors.Join(errs[r.rank], publishLevels(r, step))
			r.EndStep()
		}
	})
	for number := 1; number <= steps; number++ {
		step, err := run.Next(t.Context())
		check(t, err)
		if len(step.Sets) != min(number+1, 3) {
			t.Errorf("step %d has %v", number, step.Sets)
		}
		for _, set := range step.Sets {
			s.expectLevels(t, set, number)
		}
		step.Release()
	}
	stop()
	check(t, errors.Join(append(errs, run.Close())...))
}

// amrDomain describes a block as AMReX does, with its ghosts flagged, or else counted.
func amrDomain(b dataset.Block, flagged bool) node {
	h, first := 1/float64(int(1)<<b.Level), b.Cells.Grow(1, 1).Min
	values, ghosts := valuesWithGhosts(b)
	field := func(values any) node { return node{"topology": "topo", "association": "element", "values": values} }
	fields, state := node{"f": field(values)}, node{"level": b.Level, "nghosts": 1}
	if flagged {
		fields["ascent_ghosts"], state = field(ghosts), node{"level": b.Level}
	}
	coords := node{
		"type": "uniform", "dims": node{"i": 7, "j": 7, "k": 7}, "spacing": node{"dx": h, "dy": h, "dz": h},
		"origin": node{"x": float64(first[0]) * h, "y": float64(first[1]) * h, "z": float64(first[2]) * h},
	}
	return node{"state": state, "coordsets": node{"coords": coords}, "topologies": node{"topo": node{"type": "uniform", "coordset": "coords"}}, "fields": fields}
}

func TestCatalystsAMRMesh(t *testing.T) {
	f, m, steps := newFolder(t), testenv.OpenMPI, []int{2, 4}
	f.write("start.yaml", "catalyst: {oriel: {name: amr, parameters: {gain: {value: 0.5, min: 0, max: 1}, sweeps: {value: 2, min: 1, max: 5}}}}")
	for _, step := range steps {
		for rank := range 2 {
			flagged, counted := node{}, node{}
			for i, b := range blocksAt(step, false) {
				if i%2 == rank {
					flagged[fmt.Sprint("domain_", i)], counted[fmt.Sprint("domain_", i)] = amrDomain(b, true), amrDomain(b, false)
				}
			}
			channels := node{"flagged": node{"type": "amrmesh", "data": flagged}, "counted": node{"type": "amrmesh", "data": counted}, "plain": node{"type": "mesh", "data": flagged}}
			f.write(fmt.Sprintf("%d-%d.yaml", step, rank), yaml(node{"catalyst": node{"state": node{"cycle": step}, "channels": channels}}))
		}
	}
	host, s := catalystHost(f, m, true), newStage(t, 3)
	run := attachFirst(t, s.rt, Options{Address: f.path("amr.oriel"), Every: 1, Patience: testenv.Timeout})
	defer run.Close()
	wait := testenv.Start(t, f.withCatalyst(m.Launch(t, 2, host, "start.yaml", "2-%d.yaml", "4-%d.yaml")))
	for _, number := range steps {
		step, err := run.Next(t.Context())
		if check(t, err); len(step.Sets) != 3 {
			t.Errorf("step %d has %v", number, step.Sets)
		}
		for _, set := range step.Sets {
			s.expectLevels(t, set, number)
		}
		step.Release()
	}
	if result := wait(); result.Status != 0 || strings.Contains(result.Stdout, "status 100") {
		t.Errorf("got %+v", result)
	}
}

func TestLevelsFromEachLanguage(t *testing.T) {
	f, m := newFolder(t), testenv.OpenMPI
	front := compile(t, m, "mpicc", "front", "-O2", "-Wall", "-Wextra", "-Werror", example("front.c"), "-lm")
	f.beside(job("front.oriel", "{step}.png", "[live]\nevery = 5\nwhen = 'max(level) == 3'"), "front", m.Launch(t, 3, front, "10"))
	f.expectDrawn("000005.png")
	f.expectDrawn("000010.png")

	const holds = "[live]\nwhen = 'max(level) == 1 && min(f - level) == 1 && max(f - level) == 1'"
	fortran := compile(t, m, "mpifort", "levels", "-J"+f.dir, library(t, "share/oriel/fortran/oriel.F90"), fixture("levels.f90"))
	f.beside(job("levels.oriel", "fortran.png", holds), "levels", testenv.Command(t, fortran))
	python := f.here(testenv.Command(t, testenv.Python(t, "numpy"), "-B", fixture("levels.py")), "PYTHONPATH="+library(t, "share/oriel/python"))
	f.beside(job("levels.oriel", "python.png", holds), "levels", python)
	f.expectSame("fortran.png", "python.png")
}
