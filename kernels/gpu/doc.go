// Package gpu draws and composites on an NVIDIA GPU, and gets the pictures that the plain Go kernels define.
//
// The kernels are the CUDA C in c/, embedded as PTX, which the driver compiles for whatever GPU it finds.
// Each takes one of the structs of params.go. After changing either, run `make ptx`.
//
// A picture on the GPU is a [Tile], a dense rectangle. Layers and compositing steps become a [Pass] each,
// and [Kernels.Run] applies passes to a tile. Whose memory all this lies in is the caller's concern.
package gpu
