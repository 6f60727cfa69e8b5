package export

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/gltf"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// glbFile is a document, and the parts of its one buffer.
type glbFile struct {
	gltf.Document
	parts []block
	size  int
}

// add returns the number of a new accessor of 32-bit values.
func (f *glbFile) add(a gltf.Accessor, target int, values block) int {
	a.BufferView, a.Count, a.Type = new(len(f.BufferViews)), values.tuples, gltf.Shapes[values.Components]
	f.BufferViews = append(f.BufferViews, gltf.BufferView{ByteOffset: f.size, ByteLength: values.bytes(), Target: target})
	f.Accessors, f.parts, f.size = append(f.Accessors, a), append(f.parts, values), f.size+values.bytes()
	return len(f.Accessors) - 1
}

// addPoints returns the attributes of a mesh's points, and the place from which they count. glTF has single precision,
// so those of a mesh that lies far from the origin count from its middle.
func (f *glbFile) addPoints(s *Section) (attributes map[string]int, origin geom.Vec) {
	const far = 16
	places, box := valuesAs[float32](&s.Points), s.All.Bounds
	if s.Points.Type == dataset.Float64 && box.Middle().Length() > far*box.Diagonal() {
		origin = box.Middle()
		bulk.Relative(places, slicex.View[float64](s.Points.Bytes), origin)
	}
	bounded := gltf.Accessor{ComponentType: gltf.Float}
	for axis, from := range origin { // adding 0 leaves no zero a sign, which would depend on the sections
		bounded.Min, bounded.Max = append(bounded.Min, float64(float32(box.Min[axis]-from)+0)), append(bounded.Max, float64(float32(box.Max[axis]-from)+0))
	}
	attributes, taken := map[string]int{gltf.Position: f.add(bounded, gltf.ForVertices, s.arrayBlock(ArrayOf("", "", 3, places)))}, names{}
	for _, a := range s.arraysOn(dataset.OnPoints) {
		for name, part := range a.inShapes() {
			accessor := gltf.Accessor{Name: name, ComponentType: gltf.Float}
			attributes[taken.unique("_"+strings.ToUpper(wordFor(name)))] = f.add(accessor, gltf.ForVertices, s.arrayBlock(part))
		}
	}
	return attributes, origin
}

// inShapes yields the array in single precision: whole if glTF has a shape for that, and otherwise each of its components.
func (a *Array) inShapes() func(yield func(string, Array) bool) {
	return func(yield func(string, Array) bool) {
		values := valuesAs[float32](a)
		if a.Components < len(gltf.Shapes) {
			yield(a.Name, ArrayOf("", "", a.Components, values))
			return
		}
		for k := range a.Components {
			component := make([]float32, a.Tuples())
			for i := range component {
				component[i] = values[i*a.Components+k]
			}
			if !yield(fmt.Sprint(a.Name, "_", k), ArrayOf("", "", 1, component)) {
				return
			}
		}
	}
}

func (f *glbFile) addMesh(s *Section) {
	attributes, origin := f.addPoints(s)
	var mesh gltf.Mesh
	addPrimitive := func(mode, before, all int, corners func() []int32) {
		if all > 0 {
			indices := f.add(gltf.Accessor{ComponentType: gltf.UnsignedInt}, gltf.ForIndices, blockOf("", corners()).among(before, all))
			mesh.Primitives = append(mesh.Primitives, gltf.Primitive{Attributes: attributes, Indices: &indices, Mode: &mode, Material: new(0)})
		}
	}
	addPrimitive(gltf.Triangles, 3*s.Before.Triangles, 3*s.All.Triangles, func() []int32 { return s.triangles().Connectivity })
	addPrimitive(gltf.Lines, 2*s.Before.Segments, 2*s.All.Segments, func() []int32 { return s.segments().Connectivity })
	addPrimitive(gltf.Points, s.Before.Dots, s.All.Dots, s.dots)
	// The default material is a dark metal, of which only one side shows.
	f.Materials = []json.RawMessage{[]byte(`{"doubleSided":true,"pbrMetallicRoughness":{"baseColorFactor":[0.8,0.8,0.8,1],"metallicFactor":0,"roughnessFactor":0.6}}`)}
	f.Meshes, f.Nodes, f.Scenes[0].Nodes = []gltf.Mesh{mesh}, []gltf.Node{{Mesh: new(0), Translation: origin}}, []int{0}
	f.Buffers = []gltf.Buffer{{ByteLength: f.size}}
}

func planGLB(s *Section) (file, error) {
	f := glbFile{Document: gltf.Document{Asset: gltf.Asset{Version: "2.0", Generator: "oriel"}, Scenes: []gltf.Scene{{}}}}
	if s.All.Cells.Corners > 0 {
		f.addMesh(s)
	}
	text, err := json.Marshal(f.Document)
	if err != nil {
		return file{}, fault.Inputf("the points do not fit in glTF's single precision; write .vtp or .ply")
	}
	text = append(text, slices.Repeat([]byte{' '}, -len(text)&3)...)
	total := gltf.HeaderBytes + len(text) + min(f.size, 1)*gltf.ChunkHeaderBytes + f.size
	if total > math.MaxUint32 {
		return file{}, fault.Inputf("it would pass the 4 GiB that a .glb file can hold; write .vtp or .pvtp")
	}
	var out sequence
	_ = binary.Write(&out, binary.LittleEndian, []uint32{gltf.Magic, 2, uint32(total), uint32(len(text)), gltf.TextChunk})
	if out.text = append(out.text, text...); f.size > 0 {
		_ = binary.Write(&out, binary.LittleEndian, []uint32{uint32(f.size), gltf.BinaryChunk})
	}
	for _, part := range f.parts {
		out.add(part)
	}
	return out.file(), nil
}
