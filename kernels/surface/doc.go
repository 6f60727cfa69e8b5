// Package surface draws the opaque layers: isosurfaces, slices and outer faces
// of grid blocks, spheres, and the triangles and lines of meshes.
//
// A layer is built once and drawn from any view. It keeps its cells or shapes
// in a tree, which each tile of the picture walks from front to back, skipping
// what the pixels drawn so far hide.
//
// What a cell or shape gives a pixel depends on those two alone, and a pixel
// keeps the least of its offers by depth, layer, id and colour. The order of
// drawing therefore does not matter, and neither do tiles, threads or the way
// that data is split among ranks: the picture is the same to the last bit.
//
// The vector back ends walk the same trees, and hand each leaf or brick to the
// stages of a [batch], which give the same bits as the plain Go code.
package surface
