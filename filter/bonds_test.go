package filter

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// gas is atoms of two types at random places. Some have strayed out of their cell.
type gas struct {
	cell  dataset.SimulationCell
	atoms []geom.Vec
}

func newGas(count int, side float64, walls [3]bool) gas {
	g := gas{cell: dataset.SimulationCell{Origin: [3]float64{100, -3, 0}, Edges: [3][3]float64{{side}, {0.4 * side, side}, {-0.3 * side, 0.2 * side, side}}, Walls: walls}}
	r := rand.New(rand.NewPCG(1, uint64(count)))
	for range count {
		g.atoms = append(g.atoms, g.cell.At([3]float64{1.1*r.Float64() - 0.05, r.Float64(), 1.1 * r.Float64()}))
	}
	return g
}

func textSource(t *testing.T, name, text string) data.Source {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return fileAt(path)
}

func (g gas) xyz(t *testing.T) data.Source {
	var text strings.Builder
	bare := strings.NewReplacer("[", "", "]", "", "true", "F", "false", "T").Replace
	fmt.Fprintf(&text, "%d\n%s Properties=pos:R:3:type:I:1\n", len(g.atoms), bare(fmt.Sprintf(`Lattice="%v" Origin="%v" pbc="%v"`, g.cell.Edges, g.cell.Origin, g.cell.Walls)))
	for i, p := range g.atoms {
		text.WriteString(words(p[0], p[1], p[2], float64(1+i%2)))
	}
	return textSource(t, "gas.xyz", text.String())
}

// images returns the ways to those within some cells.
func (g gas) images(reach int) (ways []geom.Vec) {
	var all geom.Extent
	for axis, isWall := range g.cell.Walls {
		if all.Max[axis] = 1; !isWall {
			all.Min[axis], all.Max[axis] = -reach, reach+1
		}
	}
	for n := range all.All() {
		ways = append(ways, geom.Vec(g.cell.At([3]float64{float64(n[0]), float64(n[1]), float64(n[2])})).Sub(g.cell.Origin))
	}
	return ways
}

// requireBonds compares their length, on one executor and on several.
func requireBonds(t *testing.T, source data.Source, how Bonding, want float64) {
	t.Helper()
	one, several := runtimes(t, source)
	got := one.then(t, Filter{Kind: Bonds, Bonding: how}).gather(t, "type")
	near(t, "the length of the bonds", got.measure(), want, 1e-5*want)
	if want == 0 || !bytes.Equal(got.bytes(), several.then(t, Filter{Kind: Bonds, Bonding: how}).gather(t, "type").bytes()) {
		t.Error("there are no bonds, or they depend on the executors")
	}
}

func TestBondsAreThoseThatTryingEveryPairFinds(t *testing.T) {
	for name, c := range map[string]struct {
		gas
		reach   int
		how     Bonding
		cutoffs [3]float64 // by the sum of the types
	}{
		"periodic": {newGas(1200, 10, [3]bool{}), 1, Bonding{Cutoff: 1.1}, [3]float64{1.1, 1.1, 1.1}},
		"slab":     {newGas(1200, 10, [3]bool{2: true}), 1, Bonding{Kinds: "type", Pairs: []Pair{{2, 1, 1.5}, {2, 2, 0.8}}}, [3]float64{0, 1.5, 0.8}},
		"walls":    {newGas(5000, 17, [3]bool{true, true, true}), 0, Bonding{Kinds: "type", Reach: []float64{0, 0.3, 0.7}}, [3]float64{0.6, 1, 1.4}},
		"tiny":     {newGas(3, 1, [3]bool{}), 5, Bonding{Cutoff: 1.7}, [3]float64{1.7, 1.7, 1.7}},
	} {
		t.Run(name, func(t *testing.T) {
			var twice float64
			for _, way := range c.images(c.reach) {
				for i, p := range c.atoms {
					for j, q := range c.atoms {
						if between, cutoff := q.Add(way).Sub(p), c.cutoffs[i%2+j%2]; between.Dot(between) <= cutoff*cutoff {
							twice += between.Length()
						}
					}
				}
			}
			requireBonds(t, c.xyz(t), c.how, twice/2)
		})
	}
}

func TestListedBondsGoToTheNearestImage(t *testing.T) {
	const count = 70_000 // more than one piece
	g, r := newGas(1, 50, [3]bool{}), rand.New(rand.NewPCG(3, 4))
	var want float64
	rows, at := make([]string, count), [3]float64{}
	var bonds strings.Builder
	for i, place := range r.Perm(count) { // a chain wanders through the faces
		step := [3]float64{0.03 * r.Float64(), 0.02 * r.NormFloat64(), -0.01}
		for axis := range at {
			at[axis] += step[axis] + 1
			at[axis] -= float64(int(at[axis]))
		}
		p := g.cell.At(at)
		if rows[place] = fmt.Sprintln(3*i+7, 1, 1+i%2, p[0], p[1], p[2]); i > 0 {
			fmt.Fprintln(&bonds, i, 1, 3*i+7, 3*i+4)
			want += geom.Vec(g.cell.At(step)).Sub(g.cell.Origin).Length()
		}
	}
	header := fmt.Sprintf("chain\n\n%d atoms\n%d bonds\n2 atom types\n1 bond types\n100 150 xlo xhi\n-3 47 ylo yhi\n0 50 zlo zhi\n20 -15 10 xy xz yz\n", count, count-1)
	source := textSource(t, "data.chain", header+"\nAtoms # bond\n\n"+strings.Join(rows, "")+"\nBonds\n\n"+bonds.String())
	requireBonds(t, source, Bonding{Listed: true}, want)
}
