package gpu

import "github.com/oriel-hpc/oriel/dataset"

// c/arrays_params.cuh is generated from this file, as c/params.cuh is from params.go.

// valueTypes are those that an array may have. The kernels know each by its place here.
var valueTypes = []dataset.Type{
	dataset.Int8, dataset.Uint8, dataset.Int16, dataset.Uint16, dataset.Int32, dataset.Uint32, dataset.Int64, dataset.Uint64,
	dataset.Float32, dataset.Float64,
}

// work begins the parameter of every kernel on arrays. Thread n takes the items n, n + threads, and so on.
type work struct{ items, threads int64 }

// strided is a [Strided].
type strided struct {
	first      ptr[byte]
	stride     [4]int64
	kind, size int32
}

type copyParams struct {
	work     work
	from, to strided // without a source, every value gets the bits of constant
	count    [4]int64
	constant uint64
}

type roundParams struct {
	work   work
	from   strided
	to     ptr[float32]
	count  [4]int64
	offset float64
	scale  [2]float64
	least  ptr[uint64] // two of them, for the range
}

// packed is a block's values, and the size of the box that they fill.
type packed struct {
	values     ptr[byte]
	dims       [3]int64
	kind, size int32
}

type macrocellParams struct {
	work     work
	block    packed
	bounds   ptr[byte]
	dims     [3]int64
	from, to [3]int64 // the owned cells, counted from the first stored sample
	corners  int64    // 1 if values are on points
}

// The places in a survey's results, each of which is the least of some numbers. A greatest is kept as its complement.
const (
	surveyMin = iota
	surveyMax
	surveyMinPositive
	surveyOutsideFrom
	surveyOutsideTo = surveyOutsideFrom + 3
	surveyResults   = surveyOutsideTo + 3
)

type surveyParams struct {
	work         work
	block        packed
	from, dims   [3]int64 // of the box, counted from the first stored sample
	lo, hi       float64
	perUnit      float64
	least        ptr[uint64]
	counts       ptr[uint32]
	bins, tables int32
}

type pickParams struct {
	work    work
	block   packed
	offsets ptr[int64]
	picked  ptr[float32]
}

type crossingParams struct {
	work    work
	block   packed
	offsets [3]ptr[int64]
	last    [3]int64
	bricks  [3]int64
	level   float32
	masks   ptr[uint64]
}
