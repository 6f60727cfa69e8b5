// What the kernels need of CUDA. Each is a function of one pixel, with no shared memory or
// barrier, so the same source compiles for the host, where the test driver defines these instead.
#pragma once

#ifdef __CUDACC__
#define DEVICE static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

// __grid_constant__ lets a kernel index and refer to its parameter without a copy for each thread.
// With no least number of blocks in the bounds, the compiler would spill registers to fit more.
#define KERNEL(name, Params, perPixel) \
	extern "C" __global__ void __launch_bounds__(BLOCK_WIDTH * BLOCK_HEIGHT, 1) name(const __grid_constant__ Params p) { \
		int x, y; \
		if (pixelOf(p.rect, blockIdx.x, threadIdx.x, x, y)) perPixel(p, x, y); \
	}

// An array in device memory, or null.
template <class T> struct Ptr {
	T *address;
	METHOD explicit operator bool() const { return address; }
	METHOD T &operator[](long long i) const {
		__builtin_assume(__isGlobal(address)); // which the compiler cannot tell of one that was loaded from an array
		return address[i];
	}
	METHOD Ptr operator+(long long i) const { return {address + i}; }
	template <class U> METHOD Ptr<U> as() const { return {(U *)address}; }
};
#endif

#include "params.cuh"

#define INF __uint_as_float(0x7f800000)

// A warp takes 8 by 4 pixels, whose rays stay close together and so share lines of the cache.
DEVICE bool pixelOf(const Rect &r, unsigned block, unsigned thread, int &x, int &y) {
	unsigned columns = (r.x1 - r.x0 + BLOCK_WIDTH - 1) / BLOCK_WIDTH, warp = thread / 32, lane = thread % 32;
	x = r.x0 + block % columns * BLOCK_WIDTH + warp % (BLOCK_WIDTH / 8) * 8 + lane % 8;
	y = r.y0 + block / columns * BLOCK_HEIGHT + warp / (BLOCK_WIDTH / 8) * 4 + lane / 8;
	return x < r.x1 && y < r.y1;
}

// Both return the bound where x is NaN.
template <class T> DEVICE T atLeast(T x, T bound) { return x > bound ? x : bound; }
template <class T> DEVICE T atMost(T x, T bound) { return x < bound ? x : bound; }
template <class T> DEVICE T clamp(T x, T lo, T hi) { return atMost(atLeast(x, lo), hi); }

DEVICE bool contains(const Rect &r, int x, int y) { return r.x0 <= x && x < r.x1 && r.y0 <= y && y < r.y1; }

// Pixel (x, y) of a tile that has it. T is the pixel, or what it begins with.
template <class T> DEVICE T &pixelAt(const Tile &t, int x, int y) {
	long long index = (long long)(y - t.rect.y0) * (t.rect.x1 - t.rect.x0) + (x - t.rect.x0);
	return (t.pixels + index * t.pixelBytes).template as<T>()[0];
}

DEVICE float depthAt(const Tile &t, int x, int y) { return contains(t.rect, x, y) ? pixelAt<float>(t, x, y) : INF; }

DEVICE float nearestDepth(const Tiles &tiles, int x, int y) {
	float depth = INF;
	ROLLED for (int i = 0; i < tiles.count; i++) depth = atMost(depthAt(tiles.each[i], x, y), depth);
	return depth;
}

// A pixel of an opaque picture.
struct Hit {
	float depth;
	unsigned color, id; // the layer is the colour's top byte
};

DEVICE Hit noHit() { return {INF, 0, 0}; }

DEVICE unsigned long long precedence(const Hit &h) {
	return (unsigned long long)(h.color >> 24) << 56 | (unsigned long long)h.id << 24 | (h.color & 0xffffff);
}

DEVICE void keepNearer(Hit &kept, const Hit &offered) {
	if (offered.depth < kept.depth || (offered.depth == kept.depth && precedence(offered) < precedence(kept))) kept = offered;
}
