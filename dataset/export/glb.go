package export

import (
	"bufio"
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
)

// glbFile is a document, and the parts of its one buffer.
type glbFile struct {
	gltf.Document
	parts [][]byte
	size  int
}

// add returns the number of a new accessor of 32-bit values.
func (f *glbFile) add(a gltf.Accessor, components, target int, values []byte) int {
	a.BufferView, a.Count, a.Type = new(len(f.BufferViews)), len(values)/4/components, gltf.Shapes[components]
	f.BufferViews = append(f.BufferViews, gltf.BufferView{ByteOffset: f.size, ByteLength: len(values), Target: target})
	f.Accessors, f.parts, f.size = append(f.Accessors, a), append(f.parts, values), f.size+len(values)
	return len(f.Accessors) - 1
}

// addPoints returns the attributes of a mesh's points, and the place from which they count. glTF has single precision,
// so those of a mesh that lies far from the origin count from its middle.
func (f *glbFile) addPoints(m *Mesh) (attributes map[string]int, origin geom.Vec) {
	places := valuesAs[float32](&m.Points)
	if m.Points.Type == dataset.Float64 {
		const far = 16
		lo, hi := bulk.Bounds(view[float64](m.Points.Bytes))
		if box := (geom.Box{Min: lo, Max: hi}); box.Middle().Length() > far*box.Diagonal() {
			origin = box.Middle()
			bulk.Relative(places, view[float64](m.Points.Bytes), origin)
		}
	}
	lo, hi := bulk.Bounds(places)
	bounded := gltf.Accessor{ComponentType: gltf.Float}
	for axis := range lo {
		bounded.Min, bounded.Max = append(bounded.Min, float64(lo[axis])), append(bounded.Max, float64(hi[axis]))
	}
	attributes, taken := map[string]int{gltf.Position: f.add(bounded, 3, gltf.ForVertices, view[byte](places))}, names{}
	for _, a := range m.arraysOn(dataset.OnPoints) {
		for name, part := range a.inShapes() {
			accessor := gltf.Accessor{Name: name, ComponentType: gltf.Float}
			attributes[taken.unique("_"+strings.ToUpper(wordFor(name)))] = f.add(accessor, part.Components, gltf.ForVertices, part.Bytes)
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

func (f *glbFile) addMesh(m *Mesh) {
	attributes, origin := f.addPoints(m)
	faces, mesh := m.triangles(), gltf.Mesh{}
	lists := map[int][]int32{gltf.Triangles: faces.Connectivity}
	if faces != m {
		lists[gltf.Lines] = m.segments().Connectivity
		for cell, kind := range m.Types {
			if kind == dataset.Vertex || kind == dataset.PolyVertex {
				lists[gltf.Points] = append(lists[gltf.Points], m.Corners(cell)...)
			}
		}
	}
	for _, mode := range []int{gltf.Triangles, gltf.Lines, gltf.Points} {
		if len(lists[mode]) > 0 {
			indices := f.add(gltf.Accessor{ComponentType: gltf.UnsignedInt}, 1, gltf.ForIndices, view[byte](lists[mode]))
			mesh.Primitives = append(mesh.Primitives, gltf.Primitive{Attributes: attributes, Indices: &indices, Mode: &mode, Material: new(0)})
		}
	}
	// The default material is a dark metal, of which only one side shows.
	f.Materials = []json.RawMessage{[]byte(`{"doubleSided":true,"pbrMetallicRoughness":{"baseColorFactor":[0.8,0.8,0.8,1],"metallicFactor":0,"roughnessFactor":0.6}}`)}
	f.Meshes, f.Nodes, f.Scenes[0].Nodes = []gltf.Mesh{mesh}, []gltf.Node{{Mesh: new(0), Translation: origin}}, []int{0}
	f.Buffers = []gltf.Buffer{{ByteLength: f.size}}
}

func writeGLB(w *bufio.Writer, m *Mesh) error {
	f := glbFile{Document: gltf.Document{Asset: gltf.Asset{Version: "2.0", Generator: "oriel"}, Scenes: []gltf.Scene{{}}}}
	if len(m.Connectivity) > 0 {
		f.addMesh(m)
	}
	text, err := json.Marshal(f.Document)
	if err != nil {
		return fault.Inputf("the points do not fit in glTF's single precision; write .vtp or .ply")
	}
	text = append(text, slices.Repeat([]byte{' '}, -len(text)&3)...)
	total := gltf.HeaderBytes + len(text) + min(f.size, 1)*gltf.ChunkHeaderBytes + f.size
	if total > math.MaxUint32 {
		return fault.Inputf("it would pass the 4 GiB that a .glb file can hold; write .vtp or .pvtp")
	}
	_ = binary.Write(w, binary.LittleEndian, []uint32{gltf.Magic, 2, uint32(total), uint32(len(text)), gltf.TextChunk})
	if _, _ = w.Write(text); f.size > 0 {
		_ = binary.Write(w, binary.LittleEndian, []uint32{uint32(f.size), gltf.BinaryChunk})
	}
	for _, part := range f.parts {
		_, _ = w.Write(part)
	}
	return nil
}
