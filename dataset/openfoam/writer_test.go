package openfoam_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// solid is a cell by its faces, which point outwards.
type solid struct {
	shape dataset.CellType
	faces [][]geom.Vec
}

func centre(points []geom.Vec) (sum geom.Vec) {
	points = slices.Clone(points)
	slices.SortFunc(points, func(a, b geom.Vec) int { return slices.Compare(a[:], b[:]) })
	points = slices.Compact(points)
	for _, p := range points {
		sum = sum.Add(p)
	}
	return sum.Scale(1 / float64(len(points)))
}

func (s solid) centre() geom.Vec { return centre(slices.Concat(s.faces...)) }

func prism(shape dataset.CellType, base []geom.Vec, layers int) solid {
	up := func(p geom.Vec, by int) geom.Vec { return p.Add(geom.Vec{0, 0, float64(by)}) }
	s := solid{shape, [][]geom.Vec{slices.Clone(base), nil}}
	slices.Reverse(s.faces[0])
	for i, a := range base {
		b := base[(i+1)%len(base)]
		s.faces[1] = append(s.faces[1], up(a, layers))
		for k := range layers {
			s.faces = append(s.faces, []geom.Vec{up(a, k), up(b, k), up(b, k+1), up(a, k+1)})
		}
	}
	return s
}

func cone(shape dataset.CellType, base []geom.Vec, apex geom.Vec) solid {
	s := solid{shape, [][]geom.Vec{base}}
	for i, a := range base {
		s.faces = append(s.faces, []geom.Vec{base[(i+1)%len(base)], a, apex})
	}
	return s
}

// block fills a cube of an even side with columns of each shape of cell.
func block(side int) (cells []solid) {
	for at := range (dataset.Box{Max: [3]int{side, side, side}}).All() {
		x, y, z := float64(at[0]), float64(at[1]), float64(at[2])
		square := []geom.Vec{{x, y, z}, {x + 1, y, z}, {x + 1, y + 1, z}, {x, y + 1, z}}
		cube := prism(dataset.Hexahedron, square, 1)
		switch (at[0] + 2*at[1]) % 4 {
		case 0:
			cells = append(cells, cube)
		case 1:
			cells = append(cells, prism(dataset.Wedge, square[:3], 1), prism(dataset.Wedge, []geom.Vec{square[0], square[2], square[3]}, 1))
		case 2:
			bottom, top := cube.faces[0], cube.faces[1]
			for _, base := range [][]geom.Vec{bottom[1:], {bottom[3], bottom[0], bottom[1]}, top[:3], {top[0], top[2], top[3]}} {
				cells = append(cells, cone(dataset.Tetrahedron, base, cube.centre()))
			}
			for _, base := range cube.faces[2:] {
				cells = append(cells, cone(dataset.Pyramid, base, cube.centre()))
			}
		case 3:
			if at[2]%2 == 0 {
				cells = append(cells, prism(dataset.Polyhedron, square, 2))
			}
		}
	}
	return cells
}

func shuffled(cells []solid) []solid {
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
	for _, c := range cells {
		random.Shuffle(len(c.faces), func(i, j int) { c.faces[i], c.faces[j] = c.faces[j], c.faces[i] })
	}
	return cells
}

// style is one of the ways in which a case can be stored.
type style struct {
	binary, gzip, bigEndian, collated bool
	wideLabels, narrowScalars         bool
	// bare leaves arch and note out of the headers. Faces are then lists of their own in binary too, as in foam-extend.
	bare  bool
	parts int
}

func (s style) header(class, note string) string {
	format, arch := "ascii", "LSB"
	if s.binary {
		format = "binary"
	}
	if s.bigEndian {
		arch = "MSB"
	}
	bits := map[bool]int{false: 32, true: 64}
	more := fmt.Sprintf("arch \"%s;label=%d;scalar=%d\";\nnote %q;\n", arch, bits[s.wideLabels], bits[!s.narrowScalars], note)
	if s.bare {
		more = ""
	}
	return fmt.Sprintf("/* A test's case. */\nFoamFile\n{\nversion 2.0;\nformat %s;\n%sclass %s;\n}\n// * * * //\n", format, more, class)
}

func raw[T int | float64](s style, values []T) string {
	var order binary.ByteOrder = binary.LittleEndian
	if s.bigEndian {
		order = binary.BigEndian
	}
	var out []byte
	for _, v := range values {
		var stored any = float64(v)
		switch _, isLabel := any(v).(int); {
		case isLabel && s.wideLabels:
			stored = int64(v)
		case isLabel:
			stored = int32(v)
		case s.narrowScalars:
			stored = float32(v)
		}
		out = must(binary.Append(out, order, stored))
	}
	return string(out)
}

func spelt[T any](values []T) string { return "(" + strings.Trim(fmt.Sprint(values), "[]") + ")" }

func list[T int | float64](s style, values []T, components int) string {
	count := len(values) / components
	switch {
	case s.binary && count == 0:
		return "\n0\n"
	case s.binary:
		return fmt.Sprintf("\n%d\n(%s)", count, raw(s, values))
	case count < 10 && components == 1:
		return fmt.Sprint(count, spelt(values))
	}
	var lines []string
	for tuple := range slices.Chunk(values, components) {
		if lines = append(lines, spelt(tuple)); components == 1 {
			lines[len(lines)-1] = fmt.Sprint(tuple[0])
		}
	}
	return fmt.Sprintf("\n%d\n(\n%s\n)\n", count, strings.Join(lines, "\n"))
}

type face struct {
	points           []int
	owner, neighbour int
	// patch is 0 within the mesh, 1 for the floor, 2 for the other walls and 3 between processors.
	patch int
}

// connect returns the points of some cells of a block, and their faces in OpenFOAM's order.
func connect(cells []solid, side int) (points []float64, faces []face) {
	numbers, known := map[geom.Vec]int{}, map[geom.Vec]int{}
	for cell, c := range cells {
		for _, corners := range c.faces {
			middle := centre(corners)
			if at, ok := known[middle]; ok {
				faces[at].neighbour, faces[at].patch = cell, 0
				continue
			}
			f := face{owner: cell, patch: 3}
			if middle[2] == 0 {
				f.patch = 1
			} else if slices.Contains(middle[:], 0) || slices.Contains(middle[:], float64(side)) {
				f.patch = 2
			}
			for _, p := range corners {
				if _, ok := numbers[p]; !ok {
					numbers[p], points = len(numbers), append(points, p[:]...)
				}
				f.points = append(f.points, numbers[p])
			}
			known[middle], faces = len(faces), append(faces, f)
		}
	}
	slices.SortStableFunc(faces, func(a, b face) int { return a.patch - b.patch })
	return points, faces
}

func (s style) faces(faces []face) string {
	offsets, points, lines := []int{0}, []int(nil), []string(nil)
	for _, f := range faces {
		points, lines = append(points, f.points...), append(lines, list(s, f.points, 1))
		offsets = append(offsets, len(points))
	}
	if s.binary && !s.bare {
		return s.header("faceCompactList", "") + list(s, offsets, 1) + list(s, points, 1)
	}
	return fmt.Sprintf("%s%d\n(\n%s\n)\n", s.header("faceList", ""), len(faces), strings.Join(lines, "\n"))
}

// files returns those of one processor. At time 1, U holds the centres of the cells, and the zone "low" has the cells
// below z = 2. At time 2 the mesh has moved up by 1.
func (s style) files(cells []solid, side, part int) map[string]string {
	points, faces := connect(cells, side)
	var owner, neighbour, low []int
	var centres, floor, heights []float64
	var counts [4]int
	for _, f := range faces {
		if counts[f.patch]++; f.patch == 0 {
			neighbour = append(neighbour, f.neighbour)
		} else if f.patch == 1 {
			floor = append(floor, points[3*f.points[0]:][:3]...)
		}
		owner = append(owner, f.owner)
	}
	for i, c := range cells {
		at := c.centre()
		if centres = append(centres, at[:]...); at[2] < 2 {
			low = append(low, i)
		}
	}
	moved := slices.Clone(points)
	for i := 2; i < len(moved); i += 3 {
		heights, moved[i] = append(heights, points[i]), moved[i]+1
	}
	boundary := fmt.Sprintf("3(floor{type patch; nFaces %d; startFace %d;} walls{type wall; inGroups List<word> 1(solid); nFaces %d; startFace %d;}\n"+
		"seam{type processor; nFaces %d; startFace %d; neighbProcNo %d;})",
		counts[1], counts[0], counts[2], counts[0]+counts[1], counts[3], len(faces)-counts[3], (part+1)%max(s.parts, 1))
	velocity := s.header("volVectorField", "") + "dimensions [0 1 -1 0 0 0 0];\ninternalField nonuniform List<vector> " + list(s, centres, 3) +
		";\nboundaryField { floor { type fixedValue; value nonuniform List<vector> " + list(s, floor, 3) + "; } solid { type zeroGradient; } }\n"
	return map[string]string{
		"constant/polyMesh/points":    s.header("vectorField", "") + list(s, points, 3),
		"constant/polyMesh/faces":     s.faces(faces),
		"constant/polyMesh/owner":     s.header("labelList", fmt.Sprint("nCells:", len(cells))) + list(s, owner, 1),
		"constant/polyMesh/neighbour": s.header("labelList", "") + list(s, neighbour, 1),
		"constant/polyMesh/boundary":  s.header("polyBoundaryMesh", "") + boundary,
		"constant/polyMesh/cellZones": s.header("regIOobject", "") + "1(low{type cellZone; cellLabels List<label> " + list(s, low, 1) + ";})",
		"0/U":                         s.header("volVectorField", "") + "dimensions [0 1 -1 0 0]; internalField uniform (1 2 3); boundaryField {}",
		"1/U":                         velocity,
		"1/height":                    s.header("pointScalarField", "") + "dimensions [0 1 0 0 0]; internalField nonuniform List<scalar> " + list(s, heights, 1) + ";",
		"1/phi":                       s.header("surfaceScalarField", "") + "dimensions [0 3 -1 0 0]; internalField uniform 0;",
		"2/U":                         velocity,
		"2/polyMesh/points":           s.header("vectorField", "") + list(s, moved, 3),
	}
}

// caseOf returns all the files of a case.
func (s style) caseOf(cells []solid, side int) map[string]string {
	all, parts := map[string]string{"case.foam": "", "system/controlDict": s.header("dictionary", "")}, cmp.Or(s.parts, 1)
	for part := range parts {
		for name, content := range s.files(cells[len(cells)*part/parts:len(cells)*(part+1)/parts], side, part) {
			switch {
			case s.collated:
				name = filepath.Join(fmt.Sprint("processors", parts), name)
				if part == 0 {
					all[name] = s.header("decomposedBlockData", "")
				} else {
					_, content, _ = strings.Cut(content, "// * * * //")
				}
				content = all[name] + fmt.Sprintf("\n// processor%d\n%d\n(%s)\n", part, len(content), content)
			case s.parts > 0:
				name = filepath.Join(fmt.Sprint("processor", part), name)
			}
			if s.gzip {
				var packed bytes.Buffer
				w := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
				must(w.Write([]byte(content)))
				must(0, w.Close())
				name, content = name+".gz", packed.String()
			}
			all[name] = content
		}
	}
	return all
}

func write(root string, files map[string]string) string {
	for name, content := range files {
		path := filepath.Join(root, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, []byte(content), 0o644))
	}
	return root
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
