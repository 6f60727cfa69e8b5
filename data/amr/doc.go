// Package amr is the geometry of an adaptive grid's leaf cells, which are those that no finer level covers.
//
// A [Tree] cuts the domain by planes into bricks, each a box of the leaves of one level. It follows from the header
// alone, so it is the same for any executors and any budget: an executor's part and a streamed patch are subtrees. A
// [Field] has the values of some bricks and of the leaves around them, from which come gradients (gradient.go),
// isosurfaces (dual.go), and cells that meet face to face (cells.go).
//
// A region is a box counted in the cells of the finest level. It may hold more of those than an int can count.
package amr
