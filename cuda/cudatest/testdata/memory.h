// Device memory. An address is the number of an allocation and an offset, and is not canonical,
// so the host crashes if it touches one, and every access from a kernel or a copy is checked.
#pragma once
#include <cuda.h>
#include <stdint.h>

#include <map>
#include <vector>

struct Allocation {
	char *bytes; // null once freed
	size_t size;
	int device;
	bool pooled = false;
	int file = -1; // once it has a handle
};

constexpr uint64_t DEVICE_MARK = 1ull << 62, OFFSET_BITS = 40;

inline std::vector<Allocation> allocations;
inline int workingDevice;
inline long long accesses;

// The host's memory that a GPU can reach too, by where it starts.
inline std::map<const char *, size_t> pinned;

// Returns the start of the pinned memory that holds some bytes, or null.
inline const char *pinnedAround(const char *bytes, size_t size) {
	auto region = pinned.upper_bound(bytes);
	return region != pinned.begin() && (--region, bytes + size <= region->first + region->second) ? region->first : nullptr;
}

// Both throw the CUresult that a GPU would give.
inline Allocation &allocationAt(uint64_t address) {
	uint64_t number = (address ^ DEVICE_MARK) >> OFFSET_BITS;
	if (number >= allocations.size()) throw CUDA_ERROR_ILLEGAL_ADDRESS;
	return allocations[number];
}

[[gnu::noinline]] inline char *reach(uint64_t address, size_t size, size_t alignment = 1) {
	accesses++;
	if (!(address & DEVICE_MARK) && address % alignment == 0 && pinnedAround((char *)address, size)) return (char *)address;
	const Allocation &a = allocationAt(address);
	uint64_t offset = address & ((1ull << OFFSET_BITS) - 1);
	if (!a.bytes || a.device != workingDevice || offset + size > a.size) throw CUDA_ERROR_ILLEGAL_ADDRESS;
	if (offset & (alignment - 1)) throw CUDA_ERROR_MISALIGNED_ADDRESS;
	return a.bytes + offset;
}
