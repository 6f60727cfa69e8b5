// Package gltf reads the geometry of binary glTF files, and describes their documents for those who write them.
package gltf

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/surface"
	"github.com/oriel-hpc/oriel/geom"
)

// Format reads the default scene of a .glb file, whose nodes can be chosen by name.
var Format = container.Format{Open: surface.Opener(parse)}

// mostIndices bounds a scene, which may show one mesh any number of times.
const mostIndices = 1 << 29

type parser struct {
	Document
	buffer []byte

	mesh    surface.Mesh
	places  []float64
	values  [][]float32 // for each of the mesh's arrays, up to the last point that has any
	visited map[int]bool
}

func parse(file stream.Source) (*surface.Mesh, error) {
	p := &parser{mesh: surface.Mesh{GroupWord: "node"}, visited: map[int]bool{}}
	err := file.With(func(r io.ReaderAt) error {
		content, err := io.ReadAll(io.NewSectionReader(r, 0, math.MaxUint32))
		return cmp.Or(err, p.unpack(content))
	})
	if err != nil {
		return nil, err
	}
	if p.Scene >= 0 && p.Scene < len(p.Scenes) {
		if err := p.addNodes(p.Scenes[p.Scene].Nodes, func(at geom.Vec) geom.Vec { return at }); err != nil {
			return nil, err
		}
	}
	p.mesh.Points, p.mesh.Count = dataset.Memory(p.places, 3), len(p.places)/3
	for i, a := range p.mesh.Arrays {
		p.mesh.Columns = append(p.mesh.Columns, dataset.Memory(padded(p.values[i], p.mesh.Count*a.Components), a.Components))
	}
	if !slices.ContainsFunc(p.mesh.Cells.Types, func(kind dataset.CellType) bool { return kind != dataset.Vertex }) {
		return &surface.Mesh{Points: p.mesh.Points, Count: p.mesh.Count, Arrays: p.mesh.Arrays, Columns: p.mesh.Columns}, nil
	}
	return &p.mesh, nil
}

func padded(values []float32, length int) []float32 {
	return append(values, slices.Repeat([]float32{float32(math.NaN())}, length-len(values))...)
}

func (p *parser) unpack(content []byte) error {
	word := func(at int) int { return int(binary.LittleEndian.Uint32(content[at:])) }
	if len(content) < HeaderBytes || word(0) != Magic || word(4) != 2 || word(16) != TextChunk {
		return errors.New("it does not start as a binary glTF file of version 2 does")
	}
	end := HeaderBytes + word(12)
	if len(content) < max(word(8), end) {
		return fmt.Errorf("the file is truncated: it has %d bytes of the %d that its header promises", len(content), max(word(8), end))
	}
	if err := json.Unmarshal(content[HeaderBytes:end], &p.Document); err != nil {
		return fmt.Errorf("its description is corrupt: %w", err)
	}
	if i := slices.IndexFunc(p.ExtensionsRequired, func(name string) bool { return strings.HasSuffix(name, "_compression") }); i >= 0 {
		return fmt.Errorf("it needs %.60q, which is not supported; export it without compression", p.ExtensionsRequired[i])
	}
	p.buffer = content[min(end+ChunkHeaderBytes, len(content)):]
	return nil
}

func at[T any](list []T, what string, index int) (item T, err error) {
	if index < 0 || index >= len(list) {
		return item, fmt.Errorf("the file is corrupt: it names %s %d, and has %d", what, index, len(list))
	}
	return list[index], nil
}

// apply takes a place in the node to one in its parent.
func (n *Node) apply(p geom.Vec) geom.Vec {
	if m := n.Matrix; m != nil {
		return geom.Vec(m[0:]).Scale(p[0]).Add(geom.Vec(m[4:]).Scale(p[1])).Add(geom.Vec(m[8:]).Scale(p[2])).Add(geom.Vec(m[12:]))
	}
	if s := n.Scale; s != nil {
		p = geom.Vec{p[0] * s[0], p[1] * s[1], p[2] * s[2]}
	}
	if q := n.Rotation; q != nil {
		turned := r3.Rotation{Real: q[3], Imag: q[0], Jmag: q[1], Kmag: q[2]}.Rotate(r3.Vec{X: p[0], Y: p[1], Z: p[2]})
		p = geom.Vec{turned.X, turned.Y, turned.Z}
	}
	return p.Add(n.Translation)
}

func (p *parser) addNodes(nodes []int, toWorld func(geom.Vec) geom.Vec) error {
	for _, index := range nodes {
		node, err := at(p.Nodes, "node", index)
		if err != nil || p.visited[index] {
			return cmp.Or(err, fmt.Errorf("the file is corrupt: node %d comes twice in the scene", index))
		}
		place := func(at geom.Vec) geom.Vec { return toWorld(node.apply(at)) }
		if p.visited[index] = true; node.Mesh != nil {
			p.mesh.StartGroup(cmp.Or(node.Name, fmt.Sprint("node", index)))
			err = p.addMesh(*node.Mesh, place)
		}
		if err = cmp.Or(err, p.addNodes(node.Children, place)); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) addMesh(index int, toWorld func(geom.Vec) geom.Vec) error {
	mesh, err := at(p.Meshes, "mesh", index)
	first := 0
	for i := 0; i < len(mesh.Primitives) && err == nil; i++ {
		primitive := mesh.Primitives[i]
		if i == 0 || !maps.Equal(primitive.Attributes, mesh.Primitives[i-1].Attributes) {
			first = len(p.places) / 3
			err = p.addPoints(primitive.Attributes, toWorld)
		}
		if err == nil {
			err = p.addCells(primitive, first, len(p.places)/3-first)
		}
	}
	return err
}

func (p *parser) addPoints(attributes map[string]int, toWorld func(geom.Vec) geom.Vec) error {
	index, placed := attributes[Position]
	places, components, err := p.read(index)
	if err != nil || !placed || components != 3 {
		return cmp.Or(err, errors.New("a primitive has no positions of three components"))
	}
	first := len(p.places) / 3
	for place := range slices.Chunk(places, 3) {
		world := toWorld(geom.Vec(place))
		p.places = append(p.places, world[:]...)
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if !strings.HasPrefix(name, "_") && name != "COLOR_0" {
			continue
		}
		values, components, err := p.read(attributes[name])
		if err != nil || len(values)/components != len(places)/3 {
			return cmp.Or(err, fmt.Errorf("the file is corrupt: %.60q does not have a value for each point", name))
		}
		p.addValues(cmp.Or(p.Accessors[attributes[name]].Name, name), components, first, values)
	}
	return nil
}

func (p *parser) addValues(name string, components, first int, values []float64) {
	i := slices.IndexFunc(p.mesh.Arrays, func(a dataset.Array) bool { return a.Name == name })
	if i < 0 {
		i, p.values = len(p.values), append(p.values, nil)
		p.mesh.Arrays = append(p.mesh.Arrays, dataset.Array{Name: name, Association: dataset.OnPoints, Type: dataset.Float32, Components: components})
	}
	if p.mesh.Arrays[i].Components != components || len(p.values[i]) > first*components {
		return
	}
	p.values[i] = padded(p.values[i], first*components)
	for _, v := range values {
		p.values[i] = append(p.values[i], float32(v))
	}
}

// addCells adds the cells of a primitive, which has so many points from one on.
func (p *parser) addCells(primitive Primitive, first, count int) error {
	var corners []int32
	if primitive.Indices == nil {
		for i := range count {
			corners = append(corners, int32(first+i))
		}
	} else {
		indices, _, err := p.read(*primitive.Indices)
		if err != nil || slices.ContainsFunc(indices, func(i float64) bool { return !(i >= 0 && i < float64(count)) }) {
			return cmp.Or(err, fmt.Errorf("the file is corrupt: a primitive of %d points uses others", count))
		}
		for _, i := range indices {
			corners = append(corners, int32(first+int(i)))
		}
	}
	if cells := &p.mesh.Cells; len(cells.Connectivity)+len(p.places) > mostIndices {
		return fmt.Errorf("its scene passes the limit of %d corners and coordinates", mostIndices)
	} else if len(corners) > 0 {
		appendCells(cells, *cmp.Or(primitive.Mode, new(Triangles)), corners)
	}
	return nil
}

func appendCells(cells *dataset.Cells, mode int, corners []int32) {
	switch mode {
	case lineLoop:
		cells.Append(dataset.PolyLine, append(corners, corners[0]))
	case lineStrip:
		cells.Append(dataset.PolyLine, corners)
	case triangleStrip:
		cells.Append(dataset.TriangleStrip, corners)
	case triangleFan:
		for i := 2; i < len(corners); i++ {
			cells.Append(dataset.Triangle, []int32{corners[0], corners[i-1], corners[i]})
		}
	default:
		kind := cmp.Or(map[int]dataset.CellType{Points: dataset.Vertex, Lines: dataset.Line}[mode], dataset.Triangle)
		for n := kind.Points(); len(corners) >= n; corners = corners[n:] {
			cells.Append(kind, corners[:n])
		}
	}
}

// componentTypes gives each type, and the value that stands for 1 where it is normalized.
var componentTypes = map[int]struct {
	dataset.Type
	one float64
}{
	5120: {dataset.Int8, 127}, 5121: {dataset.Uint8, 255}, 5122: {dataset.Int16, 32767}, 5123: {dataset.Uint16, 65535},
	UnsignedInt: {dataset.Uint32, 1}, Float: {dataset.Float32, 1},
}

// read returns the values of an accessor.
func (p *parser) read(index int) (values []float64, components int, err error) {
	a, err := at(p.Accessors, "accessor", index)
	kind, components := componentTypes[a.ComponentType], slices.Index(Shapes[:], a.Type)
	if err != nil || a.BufferView == nil || a.Sparse != nil || components < 1 || kind.Size() == 0 {
		return nil, 0, cmp.Or(err, fmt.Errorf("accessor %d is sparse, or of a type that is not supported", index))
	}
	view, err := at(p.BufferViews, "buffer view", *a.BufferView)
	if err != nil || view.Buffer != 0 || len(p.Buffers) == 0 || p.Buffers[0].URI != "" {
		return nil, 0, cmp.Or(err, errors.New("its values lie in other files, which is not supported; export it as one .glb"))
	}
	size := components * kind.Size()
	stride, start := cmp.Or(view.ByteStride, size), view.ByteOffset+a.ByteOffset
	if min(view.ByteOffset, a.ByteOffset, a.Count, stride-size) < 0 || max(view.ByteOffset, a.ByteOffset, a.Count, stride) > len(p.buffer)+size ||
		float64(start)+float64(a.Count-1)*float64(stride)+float64(size) > float64(len(p.buffer)) {
		return nil, 0, fmt.Errorf("the file is corrupt: accessor %d does not lie within its buffer", index)
	}
	packed := make([]byte, 0, a.Count*size)
	for i := range a.Count {
		packed = append(packed, p.buffer[start+i*stride:][:size]...)
	}
	values = make([]float64, a.Count*components)
	dataset.Decode(values, packed, dataset.Column{Type: kind.Type})
	for i := 0; i < len(values) && a.Normalized; i++ {
		values[i] = max(values[i]/kind.one, -1)
	}
	return values, components, nil
}
