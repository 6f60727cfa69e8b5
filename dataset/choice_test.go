package dataset

import (
	"strings"
	"testing"
)

var contents = []Item{
	{Name: "inlet", Kind: KindMesh, Arrays: []string{"p", "flux"}, Group: "mesh", Extra: true},
	{Name: "fluid", Kind: KindMesh, Arrays: []string{"p"}, Group: "mesh"},
	{Name: "solid", Kind: KindMesh, Arrays: []string{"T"}, Group: "mesh"},
	{Name: "/Timestep_0/vars", Kind: KindVolume, Arrays: []string{"/Timestep_0/vars/Bx1", "E/z", "U:0", "p"}},
	{Name: "ions", Kind: KindParticles, Arrays: []string{"weight", "momentum"}},
	{Name: "electrons", Kind: KindParticles, Arrays: []string{"weight"}},
}

func TestResolvingAChoice(t *testing.T) {
	fields := func(fields ...string) Choice { return Choice{Fields: ArrayNames(fields...)} }
	names := func(names ...string) Choice { return Choice{Select: names, Fields: []string{"weight"}} }
	for _, c := range []struct {
		choice Choice
		want   string
	}{
		{Choice{}, "fluid solid"}, {Choice{Particles: true}, "ions"},
		{fields("p"), "fluid solid"}, {fields("cells.flux"), "inlet"}, {fields("unknown"), "fluid solid"},
		{fields("E/z"), "/Timestep_0/vars"}, {fields("U:0"), "/Timestep_0/vars"}, {fields("/Timestep_0/vars/Bx1"), "/Timestep_0/vars"},
		{fields(`p * "E/z"`), "/Timestep_0/vars"}, {fields("log10(momentum.x)"), "ions"},
		{names("electrons"), "electrons"}, {names("vars"), "/Timestep_0/vars"}, {names("*id", "inlet"), "inlet fluid solid"},
		{names("*ons"), `"ions" and "electrons" cannot be joined`}, {names("ion"), `nothing in it is named "ion"; select "inlet"`},
	} {
		items, err := c.choice.Resolve(contents)
		var chosen []string
		for _, i := range Chosen(items) {
			chosen = append(chosen, items[i].Name)
		}
		if err == nil && strings.Join(chosen, " ") != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%v gives %v, %v; want %s", c.choice, chosen, err, c.want)
		}
	}
}

func TestFieldsKnowTheirUnitsAndItems(t *testing.T) {
	h := Header{Kind: KindMesh, Sizes: []Size{{1, 1}}, LengthUnits: [3]string{"m", "m", "hPa"}, Contents: contents, Arrays: []Array{
		{Name: "E/z", Association: OnPoints, Type: Float32, Components: 1, Units: "V/m"},
		{Name: "u", Association: OnPoints, Type: Float32, Components: 3, Units: "m/s"},
	}}
	for field, want := range map[string]string{"E/z": "V/m", "": "V/m", "u": "m/s", "u.y": "m/s", "z": "hPa", "u.x^2": ""} {
		if array, err := h.Resolve(Field{Name: field}); err != nil || array.Units != want {
			t.Errorf("%q has the units %q, %v; want %q", field, array.Units, err, want)
		}
	}
	if _, err := h.Resolve(Field{Name: "2 * momentum"}); err == nil || !strings.Contains(err.Error(), `"momentum" belongs to "ions"`) {
		t.Errorf("an array of another item gives %v", err)
	}
}
