// Package volume draws grid blocks by emission and absorption along rays.
//
// [New] turns each [Layer] into a [Field], with a [Table] for its transfer
// function and an [Occupancy] for skipping empty space. [Marcher.March] then
// cuts the picture into tiles, narrows each to the spans of steps that may show
// (tile.go, beam.go), and takes those steps.
//
// The plain back end takes them one ray at a time (rays.go, sample.go,
// plain.go) and defines the right answer. The vector back ends take sixteen
// rays at a time (packet.go, and the assembly that gen writes), with the same
// float32 operations in the same order. A change to one needs the same change
// to the other.
//
// [Bricks] draws many small grids in that way. [Cells] draws a mesh with no grid.
package volume
