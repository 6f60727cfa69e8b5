package dataset

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// onePoint is a mesh of one point, at 7 8 9, and one cell.
func onePoint() *Data {
	content := &Content{Points: Memory([]float64{7, 8, 9}, 3), Cells: func(int, int) (Cells, error) { return Cells{}, nil }}
	var arrays []Array
	add := func(name string, on Association, values ...float32) {
		c := Memory(values, len(values))
		arrays, content.Columns = append(arrays, c.Describe(name, on)), append(content.Columns, c)
	}
	add("vtkGhostType", OnPoints, 0)
	add("v", OnPoints, 3, 4, 12)
	add("Mass, of a-b", OnPoints, -2)
	add("c_ke[1]", OnPoints, 5)
	add("type", OnPoints, 6)
	add("gap", OnPoints, nan)
	add("pair", OnPoints, 1, 2)
	add("type", OnCells, 60)
	add("rho", OnCells, 0.5)
	return NewPointSet(Size{1, 1}, arrays, content)
}

var derived = []Definition{{"speed", "mag(v)"}, {"energy", "speed^2 / 2"}, {"rho", "rho * 1000"}, {"half", "v / 2"}, {"loop", "1 + loop"}}

func TestFields(t *testing.T) {
	d := onePoint()
	for name, want := range map[string]float32{
		"": 13, "v": 13, "v.y": 4, "v[2]": 12, "v.magnitude": 13, Component("", 1): 4, "2*v": 26, "dot(v, v)": 169, "(v - 1).x": 2,
		"Mass, of a-b": -2, `abs("Mass, of a-b")`: 2, "c_ke[1]": 5, "c_ke[1] + 1": 6,
		"type": 6, "type * rho": 30000, "energy": 84.5, "half.z": 6, "x + 10*y + 100*z": 987,
		"points.type": 6, "cells.type": 60, "cells.type + 1": 61, "cells.type - type": 0, "points.v.y": 4, "points.c_ke[1] * 2": 10,
		"points.Mass, of a-b": -2, `2 * points["Mass, of a-b"]`: -4, Component("cells.type", 0): 60,
		"vector(2, 3, 6)": 7, "vector(3, v.y)": 5, "cross(v, pair).z": 2, "dot(cross(v, vector(x, y, z)), v)": 0,
		"-2^2": -4, "7/2": 3.5, "2**3 % 5": 3, "1e-3": 0.001, "max(v.x, 3.5)": 3.5, "log10(1000)": 3, "cos(pi)": -1, "atan2(1, 0)": math.Pi / 2,
		"type > 5 and not (v.x == 4) ? 1 : 2": 1, "1 < type < 3": 0, "where(type == 5, 1, nan)": nan, "gap > 0 ? 1 : 2": nan, "min(gap, 1)": nan,
	} {
		got := []float32{0}
		if _, err := d.ReadRange(Field{Name: name, Derived: derived}, 0, 0, got); err != nil || !equal(got, []float32{want}) {
			t.Errorf("%q gives %v, %v; want %v", name, got, err, want)
		}
	}
	if a, err := d.Resolve(Field{}); a.Name != "v" || err != nil {
		t.Errorf("the default field is %v, %v", a, err)
	}
}

func TestBadFields(t *testing.T) {
	for name, want := range map[string]string{
		"speeed": `no array is named "speeed"; the arrays are "vtkGhostType", "v",`, "v +": "column 3", "v[3]": "v has 3, counted from 0",
		"v + pair": "has 2 components", "loop": "defined by itself",
		"cells.v": `no array is named "cells.v"`, "q": `"points.type", "gap", "pair", "cells.type", "rho"`,
		"rot(v)": "no function rot", "sqrt(1, 2)": "takes 1 arguments", "[1, 2]": "not arithmetic", "1..3": "operator ..",
		"curl(rho)": "curl needs a vector, but rho is a scalar", "div(grad(v))": "grad(v) has 9 components", "cross(v, 1)": "1 is a scalar",
		"vector(v, 1, 2)": "vector takes scalars, but v has 3", "vector(1)": "takes 2 or 3 arguments", "grad(v, v)": "takes 1 arguments",
		"grad(laplacian(laplacian(v.x)))": "nest at most 4 deep",
		strings.Repeat("(", 50000) + "v":  "limit", strings.Repeat("v+", 6000) + "v": "limit",
	} {
		if _, err := onePoint().Resolve(Field{Name: name, Derived: derived}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %.200v; want %q", name, err, want)
		}
	}
}
