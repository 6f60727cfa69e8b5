//go:build cgo && linux

package insitu

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// heaters is a proxy file in ParaView's convention. Two properties start from a channel, one under another array's name.
const heaters = `<?xml version="1.0"?>
<ServerManagerConfiguration>
  <!-- <SourceProxy class="vtkSteeringDataGenerator"> -->
  <ProxyGroup name="sources">
    <SourceProxy name = 'Heaters' class="vtkSteeringDataGenerator">
      <IntVectorProperty name="PartitionType" command="SetPartitionType" default_values="4"/>
      <DoubleVectorProperty name="Place" command="SetTuple3Double" initial_string="coords"></DoubleVectorProperty>
      <IntVectorProperty name="Mode" command="SetTuple1Int" initial_string="mode"/>
      <PropertyGroup><Property name="Mode" function="OneMode"/>
        <Hints><PropertyCollectionWidgetPrototype group="misc" name="Heater"/></Hints>
      </PropertyGroup>
      <Hints><CatalystInitializePropertiesWithMesh mesh="steerable">
        <Property name="Place" array="coords"/><Property name="Mode" array="state"/>
      </CatalystInitializePropertiesWithMesh></Hints>
    </SourceProxy>
  </ProxyGroup>
  <ProxyGroup name="misc">
    <Proxy name="Heater"><IntVectorProperty name="OneMode">
      <Documentation><![CDATA[ <off> or on ]]></Documentation>
      <EnumerationDomain><Entry text="a > b" value="3"/><Entry text="off" value="0"/></EnumerationDomain>
    </IntVectorProperty></Proxy>
  </ProxyGroup>
</ServerManagerConfiguration>`

// wind takes nothing from the simulation.
const wind = `<a><SourceProxy class="vtkSteeringDataGenerator">
  <DoubleVectorProperty name="Wind" command="SetTuple2Double" initial_string="wind" default_values="0.5 -2">
    <DoubleRangeDomain min="0 -3" max="100"/></DoubleVectorProperty>
  <IdTypeVectorProperty name="Probe" command="SetTuple1IdType" initial_string="probe" default_values="7"/>
</SourceProxy></a>`

func steerableChannel(x []float64, state []int) node {
	values := node{"x": x, "y": make([]int, len(x)), "z": make([]int, len(x))}
	return node{"steerable": node{"type": "mesh", "data": node{
		"coordsets":  node{"coords": node{"type": "explicit", "values": values}},
		"topologies": node{"mesh": node{"type": "points", "coordset": "coords"}},
		"fields":     node{"state": node{"association": "vertex", "topology": "mesh", "values": state}},
	}}}
}

func TestCatalystSteersAsParaViewDoes(t *testing.T) {
	f, m := newFolder(t), testenv.OpenMPI
	host, s := catalystHost(f, m, false), newStage(t, 1)
	f.write("heaters.xml", heaters)
	f.write("wind.xml", wind)
	f.write("cut.xml", heaters[:700])
	short := strings.NewReplacer("coordsets/coords/values/", "", "fields/", "", "/values", "", "float64:", "")
	one := steerableChannel([]float64{1.5}, []int{2})
	for _, c := range []struct {
		name     string
		proxies  any
		channels []node // of rank 0, for steps 1 and on
		changes  []Change
		want     []string
		ranges   string
		said     string
	}{
		{
			name: "lists", proxies: node{"proxy0": "heaters.xml"},
			channels: []node{
				one, one, {}, // the same values again, or none, do not undo steering
				steerableChannel([]float64{4.25}, []int{2}), // nor does an echo, while a newer change is made
				steerableChannel([]float64{50.5, 6.5}, []int{2, 1}),
				steerableChannel([]float64{50.5, 6.5}, []int{2, 1}),
			},
			changes: []Change{{1, "Place_x", 4.25}, {2, "Mode", 3}, {4, "Place_z", -1}, {6, "Mode_2", 0}},
			want: []string{
				"x=4.25 y=0 z=0 mode=int32:2", "x=4.25 y=0 z=0 mode=int32:3", "x=4.25 y=0 z=0 mode=int32:3", "x=4.25 y=0 z=-1 mode=int32:3",
				"x=50.5,6.5 y=0,0 z=-1,0 mode=int32:3,1", "x=50.5,6.5 y=0,0 z=-1,0 mode=int32:3,0",
			},
			ranges: "Mode 0 3, Place_x -15 50.5, Place_2_x -65 65",
		},
		{
			name: "defaults", proxies: []node{{"filename": "wind.xml"}}, channels: []node{{}, one},
			changes: []Change{{2, "Wind_x", 99}, {2, "Probe", 8}},
			want:    []string{"x=0 y=0 z=0 wind/0=0.5 wind/1=-2 probe=int64:7", "x=0 y=0 z=0 wind/0=99 wind/1=-2 probe=int64:8"},
			ranges:  "Wind_x 0 100, Wind_y -3 100, Probe -70 70",
		},
		{
			name: "no usable file", proxies: []string{"cut.xml", "absent.xml"}, channels: []node{one, one},
			changes: []Change{{2, "state", 5}, {2, "coords_y", 1}},
			want:    []string{"x=1.5 y=0 z=0 state=int64:2", "x=1.5 y=1 z=0 state=int64:5"},
			ranges:  "state -20 20, coords_y -10 10", said: `"cut.xml" define cannot be steered: it is not well-formed`,
		},
	} {
		f.write("start.yaml", yaml(node{"catalyst": node{"proxies": c.proxies, "oriel": node{"name": c.name}}}))
		args := []string{"start.yaml"}
		for i, channels := range c.channels {
			f.write(fmt.Sprint(i, "-0.yaml"), yaml(node{"catalyst": node{"state": node{"cycle": i + 1}, "channels": channels}}))
			f.write(fmt.Sprint(i, "-1.yaml"), yaml(node{"catalyst": node{"state": node{"cycle": i + 1}}}))
			args = append(args, fmt.Sprint(i, "-%d.yaml"))
		}
		run := attachFirst(t, s.rt, Options{Address: f.path(c.name + ".oriel"), Every: 1, Replay: &Log{Changes: c.changes}})
		cmd := f.withCatalyst(m.Launch(t, 2, host, args...))
		cmd.Env = append(cmd.Env, "PRINT_RESULTS=1")
		wait := testenv.Start(t, cmd)
		for step, err := run.Next(t.Context()); err == nil; step, err = run.Next(t.Context()) {
			step.Release()
		}
		if result := wait(); result.Status != 0 || !strings.Contains(result.Stderr, c.said) || c.said == "" && strings.Contains(result.Stderr, "steer") {
			t.Errorf("%s: got %+v", c.name, result)
		}
		var ranges []string
		for _, p := range run.Status().Parameters {
			ranges = append(ranges, fmt.Sprint(p.Name, " ", p.Min, p.Max))
		}
		for want := range strings.SplitSeq(c.ranges, ", ") {
			if !slices.Contains(ranges, want) {
				t.Errorf("%s: no %q among %q", c.name, want, ranges)
			}
		}
		run.Close()
		for rank := range 2 {
			got := short.Replace(string(must(os.ReadFile(f.path(fmt.Sprintf("results-%d.txt", rank))))))
			if want := "0 " + strings.Join(c.want, "\n0 ") + "\n"; got != want {
				t.Errorf("%s: rank %d got\n%swant\n%s", c.name, rank, got, want)
			}
		}
	}
}
