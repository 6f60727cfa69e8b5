package gpu

import "github.com/oriel-hpc/oriel/kernels/sheets"

// This file is params.go for the kernels of translucent layers.

// runLength is how many pixels of a row have their sheets counted together.
const runLength = 32

// link is a hit in a pixel's chain.
type link struct {
	Depth             float32
	Color, ID, Before uint32
}

// pile holds the n-th link that is taken from a shard at n·shards + shard. The zero pile is none.
type pile struct {
	links            ptr[link]
	taken            ptr[uint32] // from each shard, or asked for in vain
	opacities        ptr[float32]
	shards, perShard uint32
}

type sheetList struct {
	sheets    ptr[sheets.Sheet]
	opacities ptr[float32]
	count     uint32
}

type beginParams struct {
	target
	opaque tiles
}

type addParams struct {
	target
	pile pile
	list sheetList
}

type countParams struct {
	target // has a pixel for each run
	chains tile
}

type listParams struct {
	target
	links  ptr[link]
	starts tile // where each run's sheets begin
	sheets ptr[sheets.Sheet]
}

type flattenParams struct {
	target
	list sheetList
}
