package gltf_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/gltf"
	"github.com/oriel-hpc/oriel/dataset/internal/readtest"
)

// twice shows one triangle, whose points lie 16 bytes apart, in a node that is scaled and moved, and in a child that is moved again.
const twice = `{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],
"nodes":[{"name":"a","mesh":0,"scale":[2,2,2],"translation":[0,0,1],"children":[1]},{"name":"b","mesh":0,"matrix":[1,0,0,0,0,1,0,0,0,0,1,0,3,0,0,1]}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1}]}],
"accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"},{"bufferView":1,"componentType":5121,"count":3,"type":"SCALAR"}],
"bufferViews":[{"buffer":0,"byteLength":48,"byteStride":16},{"buffer":0,"byteOffset":48,"byteLength":3}],"buffers":[{"byteLength":52}]}`

func glb(text string) string {
	file, _ := binary.Append(nil, binary.LittleEndian, []uint32{gltf.Magic, 2, uint32(80 + len(text)), uint32(len(text)), gltf.TextChunk})
	file, _ = binary.Append(append(file, text...), binary.LittleEndian, []uint32{52, gltf.BinaryChunk})
	file, _ = binary.Append(file, binary.LittleEndian, []float32{0, 0, 0, 9, 1, 0, 0, 9, 0, 1, 0, 9})
	return string(append(file, 0, 2, 1, 0))
}

func TestNodesPlaceTheirMeshes(t *testing.T) {
	readtest.Check(t, "a.glb", glb(twice), "mesh [6 0 1 8 0 1 6 2 1] 5 [0 2 1] node=[1]", "b")
	readtest.Check(t, "a.glb", glb(strings.Replace(twice, `"scale":[2,2,2]`, `"rotation":[0,0,1,0]`, 1)), "mesh [0 0 1 -1 0 1 0 -1 1] 5 [0 2 1] node=[0]", "a")
}

func TestDamageIsRefused(t *testing.T) {
	readtest.Refuses(t, "a.glb", glb(twice)[:300], "truncated")
	for _, c := range [][3]string{
		{`"children":[1]`, `"children":[0]`, "comes twice"}, {`"indices":1`, `"indices":7`, "names accessor 7"},
		{`"count":3,"type":"VEC3"`, `"count":9000000000,"type":"VEC3"`, "within its buffer"}, {`"count":3,"type":"VEC3"`, `"count":2,"type":"VEC3"`, "uses others"},
		{`"scenes"`, `"extensionsRequired":["KHR_draco_mesh_compression"],"scenes"`, "without compression"},
	} {
		readtest.Refuses(t, "a.glb", glb(strings.Replace(twice, c[0], c[1], 1)), c[2])
	}
}

func FuzzGLB(f *testing.F) { readtest.Fuzz(f, "a.glb", glb(twice)) }
