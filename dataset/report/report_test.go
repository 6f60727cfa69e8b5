package report

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// TestPublicFiles compares reports with what other readers found in the public data files.
func TestPublicFiles(t *testing.T) {
	text, err := os.ReadFile(testenv.Data(t, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected struct{ Volumes, Meshes, Particles map[string]map[string]any }
	if err := json.Unmarshal(text, &expected); err != nil {
		t.Fatal(err)
	}
	for _, group := range []map[string]map[string]any{expected.Volumes, expected.Meshes, expected.Particles} {
		if len(group) == 0 {
			t.Fatal("a group of expected values is empty")
		}
		for name, want := range group {
			t.Run(name, func(t *testing.T) { checkFile(t, testenv.Data(t, name), want) })
		}
	}
}

func checkFile(t *testing.T, path string, want map[string]any) {
	series, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		t.Fatal(err)
	}
	// Each array has probes of its own, and every probe is applied to all arrays.
	var probed struct {
		Arrays []struct{ Probes []struct{ IJK [3]int } }
	}
	recode(t, want, &probed)
	var probes [][3]int
	for _, a := range probed.Arrays {
		for _, p := range a.Probes {
			probes = append(probes, p.IJK)
		}
	}
	r, err := Describe(series, 0, probes)
	if err != nil {
		t.Fatal(err)
	}
	for i, a := range probed.Arrays {
		if n := len(a.Probes); n > 0 {
			r.Arrays[i].Probes = r.Arrays[i].Probes[i*n:][:n]
		}
	}
	var got any
	recode(t, r, &got)
	compare(t, "", got, want)
	for step := 1; step < len(series.Steps); step++ {
		if _, err := Describe(series, step, nil); err != nil {
			t.Error(err)
		}
	}
}

func recode(t *testing.T, from, to any) {
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// compare checks that got has all that want has.
func compare(t *testing.T, where string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key := range want {
			compare(t, where+"."+key, object[key], want[key])
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) {
			t.Fatalf("%s has %d entries, want %d", where, len(list), len(want))
		}
		for i := range want {
			compare(t, fmt.Sprint(where, "[", i, "]"), list[i], want[i])
		}
	case float64:
		if v, ok := got.(float64); !ok || math.Abs(v-want) > 1e-9*math.Abs(want)+1e-14 {
			t.Errorf("%s is %v, want %v", where, got, want)
		}
	default:
		if got != want {
			t.Errorf("%s is %v, want %v", where, got, want)
		}
	}
}

func TestNumbersThatJSONLacks(t *testing.T) {
	text, err := json.Marshal([]Number{1.5, Number(math.NaN()), Number(math.Inf(-1))})
	if err != nil || string(text) != "[1.5,null,null]" {
		t.Errorf("got %s, %v", text, err)
	}
}
