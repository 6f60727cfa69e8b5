package gltf

import "encoding/json"

// The words that frame a .glb file and its two chunks. HeaderBytes includes the first chunk's header.
const (
	Magic            = 0x46546c67
	TextChunk        = 0x4e4f534a
	BinaryChunk      = 0x004e4942
	HeaderBytes      = 20
	ChunkHeaderBytes = 8
)

// The modes of a primitive.
const (
	Points = iota
	Lines
	lineLoop
	lineStrip
	Triangles
	triangleStrip
	triangleFan
)

// Some types of components, and the targets of a buffer view.
const (
	UnsignedInt = 5125
	Float       = 5126
	ForVertices = 34962
	ForIndices  = 34963
)

// Position is the attribute that places the points.
const Position = "POSITION"

// Shapes names the type of an accessor by its number of components.
var Shapes = [...]string{1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}

// Document is as much of glTF 2.0 as geometry needs. The specification explains each key.
type Document struct {
	Asset              Asset             `json:"asset"`
	ExtensionsRequired []string          `json:"extensionsRequired,omitempty"`
	Scene              int               `json:"scene"`
	Scenes             []Scene           `json:"scenes"`
	Nodes              []Node            `json:"nodes,omitempty"`
	Meshes             []Mesh            `json:"meshes,omitempty"`
	Materials          []json.RawMessage `json:"materials,omitempty"`
	Accessors          []Accessor        `json:"accessors,omitempty"`
	BufferViews        []BufferView      `json:"bufferViews,omitempty"`
	Buffers            []Buffer          `json:"buffers,omitempty"`
}

// Asset says what made a document.
type Asset struct {
	Version   string `json:"version"`
	Generator string `json:"generator,omitempty"`
}

// Scene lists the roots of some trees of nodes.
type Scene struct {
	Nodes []int `json:"nodes,omitempty"`
}

// Node places a mesh and its children, by a matrix or else by a scale, a rotation and a translation.
type Node struct {
	Name        string       `json:"name,omitempty"`
	Mesh        *int         `json:"mesh,omitempty"`
	Children    []int        `json:"children,omitempty"`
	Matrix      *[16]float64 `json:"matrix,omitempty"`
	Scale       *[3]float64  `json:"scale,omitempty"`
	Rotation    *[4]float64  `json:"rotation,omitempty"`
	Translation [3]float64   `json:"translation,omitzero"`
}

// Mesh is some primitives.
type Mesh struct {
	Primitives []Primitive `json:"primitives"`
}

// Primitive is cells of one kind.
type Primitive struct {
	Attributes map[string]int `json:"attributes"`
	Indices    *int           `json:"indices,omitempty"`
	Mode       *int           `json:"mode,omitempty"`
	Material   *int           `json:"material,omitempty"`
}

// Accessor is an array in a buffer view.
type Accessor struct {
	Name          string          `json:"name,omitempty"`
	BufferView    *int            `json:"bufferView,omitempty"`
	ByteOffset    int             `json:"byteOffset,omitempty"`
	ComponentType int             `json:"componentType"`
	Normalized    bool            `json:"normalized,omitempty"`
	Count         int             `json:"count"`
	Type          string          `json:"type"`
	Min           []float64       `json:"min,omitempty"`
	Max           []float64       `json:"max,omitempty"`
	Sparse        json.RawMessage `json:"sparse,omitempty"`
}

// BufferView is some bytes of a buffer.
type BufferView struct {
	Buffer     int `json:"buffer"`
	ByteOffset int `json:"byteOffset"`
	ByteLength int `json:"byteLength"`
	ByteStride int `json:"byteStride,omitempty"`
	Target     int `json:"target,omitempty"`
}

// Buffer is the file's binary chunk, unless it has a URI.
type Buffer struct {
	ByteLength int    `json:"byteLength"`
	URI        string `json:"uri,omitempty"`
}
