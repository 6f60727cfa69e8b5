// The kernels' own source, compiled for the host.
#pragma once
#include <math.h>
#include <stddef.h>
#include <string.h>

#include <map>
#include <string>

#include "memory.h"

struct HostKernel {
	const char *name;
	size_t paramSize;
	void (*thread)(const void *params, unsigned block, unsigned thread);
};

inline std::map<std::string, HostKernel> hostKernels;

#define DEVICE static inline
#define METHOD inline
#define UNROLL
#define ROLLED
#define AT(type, member, offset) static_assert(offsetof(type, member) == offset, "as in Go");
#define KERNEL(name, Params, perPixel) \
	static void name(const void *params, unsigned block, unsigned thread) { \
		const Params &p = *(const Params *)params; \
		int x, y; \
		if (pixelOf(p.rect, block, thread, x, y)) perPixel(p, x, y); \
	} \
	static const int name##Listed = (hostKernels[#name] = {#name, sizeof(Params), name}, 0);

template <class T> struct Ptr {
	uint64_t address;
	explicit operator bool() const { return address; }
	T &operator[](long long i) const { return *(T *)reach(address + i * sizeof(T), sizeof(T), alignof(T)); }
	Ptr operator+(long long i) const { return {address + i * sizeof(T)}; }
	template <class U> Ptr<U> as() const { return {address}; }
};

static float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
static unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
static int __ffsll(unsigned long long bits) { return __builtin_ffsll(bits); }
static unsigned atomicAdd(unsigned *to, unsigned n) { return (*to += n) - n; }

#include "kernels.cu"

#define ARRAY_KERNEL(name, Params, perThread) \
	static void name(const void *params, unsigned block, unsigned thread) { perThread(*(const Params *)params, (Index)block * ARRAY_THREADS + thread); } \
	static const int name##Listed = (hostKernels[#name] = {#name, sizeof(Params), name}, 0);

static long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
template <class T> static void atomicMin(T *least, T other) { *least = other < *least ? other : *least; }

namespace arrays { // a module of its own, whose names may be those of the other
#include "arrays.cu"
}
