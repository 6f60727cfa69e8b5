//go:build cgo

package h5

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/tiles"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// layouts has h5py write the fixtures, and returns their folder.
func layouts(t testing.TB) string {
	script := testenv.Command(t, testenv.Python(t, "h5py"), testenv.Root("dataset/internal/h5/testdata/layouts.py"))
	script.Dir = t.TempDir()
	testenv.Output(t, script)
	return script.Dir
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestLayouts(t *testing.T) {
	folder := layouts(t)
	for _, name := range []string{"earliest", "latest", "earliest512"} {
		path := filepath.Join(folder, name+".h5")
		if !Is(path) || Is(path+".raw") {
			t.Errorf("%s is not told from other files", name)
		}
		root := must(Open(path))
		for _, set := range must(must(root.Get("same")).Children()) {
			t.Run(name+set.Path, func(t *testing.T) { checkSlabs(t, set) })
		}
		t.Run(name+"/values", func(t *testing.T) { checkValues(t, root) })
		t.Run(name+"/refusals", func(t *testing.T) { checkRefusals(t, root) })
	}
}

// checkSlabs reads random runs of random hyperslabs.
func checkSlabs(t *testing.T, set *Object) {
	shape, random := []int{7, 10, 13}, rand.New(rand.NewPCG(1, 2))
	if !slices.Equal(set.Shape, shape) {
		t.Fatalf("the shape is %v (%v)", set.Shape, set.Err())
	}
	for trial := range 40 {
		s := Slab{Start: make([]int, 3), Count: slices.Clone(shape), Stride: []int{1, 1, 1}}
		for axis := range set.about.Shape {
			if trial > 0 && random.IntN(2) == 0 {
				s.Start[axis], s.Stride[axis] = random.IntN(shape[axis]), max(1, random.IntN(5))
				s.Count[axis] = 1 + random.IntN((shape[axis]-1-s.Start[axis])/s.Stride[axis]+1)
			}
		}
		want := make([]float64, product(s.Count))
		for i := range want {
			index := 0
			for axis, at := range tiles.Start(s.Count, []int{1, 1, 1}, i) {
				index = index*shape[axis] + s.Start[axis] + at*s.Stride[axis]
			}
			want[i] = float64(index * 7 % 101)
		}
		from := random.IntN(len(want)) * (trial % 2)
		want = want[from : len(want)-random.IntN(len(want)-from)*(trial%2)]
		got := make([]float64, len(want))
		if err := dataset.ReadTuples(must(set.Slab(s, 1)), from, got); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v from %d: got %v, %v; want %v", s, from, got, err, want)
		}
	}
}

func checkValues(t *testing.T, root *Object) {
	numbers := func(shape []int, values ...float64) Value { return Value{Shape: shape, Numbers: values} }
	read := func(name string) Value { return must(must(root.Get(name)).Value()) }
	for i, c := range [][2]any{
		{root.Attr("fixed").Text(), "one"},
		{root.Attr("variable").Text(), "zwölf"},
		{root.Attr("list").Strings, []string{"a", "bc"}},
		{root.Attr("flag").Ints(), []int{1}},
		{root.Attr("matrix"), numbers([]int{2, 2}, 1, 2, 3, 4)},
		{root.Attr("empty"), numbers([]int{0})},
		{root.Attr("box").Members["position"], numbers([]int{2}, 2, 3)},
		{root.HasAttr("reference"), true},
		{read("sparse").Numbers, []float64{1, 1, 9, 9, 1, 1, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9}},
		{read("unwritten").Numbers, []float64{5, 5, 5}},
		{read("scalar").Numbers, []float64{2.5}},
		{read("names").Strings, []string{"ab", "c"}},
		{read("table").Members["tag"].Strings, []string{"x", "yz"}},
		{must(must(root.Get("table")).Members()[1].Value()), numbers([]int{2, 2}, 2, 3, 5, 6)},
		{must(root.Get("same/virtual")).Files()[1:], []string{filepath.Join(filepath.Dir(root.File()), "part.h5")}},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("case %d: got %#v, want %#v", i, c[0], c[1])
		}
	}
	visits := map[string]int{}
	if err := root.Walk(func(o *Object) error { visits[o.Name()]++; return nil }); err != nil || visits["gzip"] != 1 || visits["cycle"] != 1 {
		t.Errorf("the walk visited %v: %v", visits, err)
	}
	for _, name := range []string{"none", "none/deeper", "scalar/deeper"} {
		if _, err := root.Get(name); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func checkRefusals(t *testing.T, root *Object) {
	for name, want := range map[string]string{
		"dangling": "link to something that is missing", "lost": "lost.h5", "virtual": "lost.h5",
		"plugin": "filter 32013", "checksum": "checksum is wrong", "vast": "next to none",
	} {
		if _, err := ReadAt[float32](root, "bad/"+name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	whole := must(os.ReadFile(root.File()))
	short := filepath.Join(t.TempDir(), "short.h5")
	if err := os.WriteFile(short, whole[:len(whole)/2], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(short); err == nil || !strings.Contains(err.Error(), "truncated") {
		t.Errorf("got %v for half a file", err)
	}
}

func TestReadsWhileTheWriterWrites(t *testing.T) {
	for _, mode := range []string{"earliest", "latest", "swmr"} {
		t.Run(mode, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "run.h5")
			writer := testenv.Command(t, testenv.Python(t, "h5py"), "testdata/writer.py", path, mode)
			in, out := must(writer.StdinPipe()), bufio.NewScanner(must(writer.StdoutPipe()))
			if err := writer.Start(); err != nil {
				t.Fatal(err)
			}
			var want []int32
			for value := range int32(5) {
				if _, err := fmt.Fprintln(in, value); err != nil || !out.Scan() {
					t.Fatal("the writer has ended")
				}
				root, err := Open(path)
				if err != nil {
					t.Fatal(err)
				}
				want = append(want, value)
				if got, err := ReadAt[int32](root, "values"); !slices.Equal(got, want) {
					t.Fatalf("got %v, %v; want %v", got, err, want)
				}
			}
			if err := errors.Join(in.Close(), writer.Wait()); err != nil {
				t.Fatal(err)
			}
			// The helper still has the file open, which must not keep the next writer out.
			testenv.Output(t, testenv.Command(t, writer.Path, "testdata/writer.py", path, mode))
		})
	}
}

// TestOtherVersions runs the tests again with the libraries that two environments from conda-forge bring along.
func TestOtherVersions(t *testing.T) {
	if os.Getenv(library.Variable) != "" {
		t.Logf("testing %v", must(library.Find()))
		return
	}
	for environment, version := range map[string]string{"conduit": " 1.14.", "adios2": " 2."} {
		t.Run(environment, func(t *testing.T) {
			t.Parallel()
			again := testenv.Command(t, os.Args[0], "-test.v")
			again.Env = append(os.Environ(), library.Variable+"="+filepath.Join(testenv.Conda(t, environment), "lib", "libhdf5.so"))
			if out := testenv.Output(t, again); !strings.Contains(out, version) {
				t.Errorf("the library's version is not%sx:\n%s", version, out)
			}
		})
	}
}
