// Device memory. An address is the number of an allocation and an offset, and is not canonical,
// so the host crashes if it touches one, and every access from a kernel or a copy is checked.
#pragma once
#include <cuda.h>
#include <stdint.h>

#include <vector>

struct Allocation {
	char *bytes; // null once freed
	size_t size;
	int device;
};

constexpr uint64_t DEVICE_MARK = 1ull << 62, OFFSET_BITS = 40;

inline std::vector<Allocation> allocations;
inline int workingDevice;
inline long long accesses;

// Throws the CUresult that a GPU would give.
[[gnu::noinline]] inline char *reach(uint64_t address, size_t size, size_t alignment = 1) {
	accesses++;
	uint64_t number = (address ^ DEVICE_MARK) >> OFFSET_BITS, offset = address & ((1ull << OFFSET_BITS) - 1);
	if (number >= allocations.size()) throw CUDA_ERROR_ILLEGAL_ADDRESS;
	const Allocation &a = allocations[number];
	if (!a.bytes || a.device != workingDevice || offset + size > a.size) throw CUDA_ERROR_ILLEGAL_ADDRESS;
	if (offset & (alignment - 1)) throw CUDA_ERROR_MISALIGNED_ADDRESS;
	return a.bytes + offset;
}
