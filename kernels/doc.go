// Package kernels holds what the loops over voxels and pixels share: the choice
// of back end, the view, grid blocks, partial images and a parallel loop. The
// loops themselves are in its subpackages. Nothing here does I/O or knows of
// ranks.
//
// Two conventions hold throughout. Pixel (0, 0) is the top left of the picture.
// Depth is the distance from the eye along the view's forward axis, in world
// units; only what has a depth of zero or more is seen.
package kernels
