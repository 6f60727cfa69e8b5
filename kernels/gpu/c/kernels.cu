// Every kernel. `make ptx` compiles this file to ../kernels.ptx.
#include "composite.cuh"
#include "isosurface.cuh"
#include "slice.cuh"
#include "spheres.cuh"
#include "volume.cuh"
