// What the test driver and the test NVML agree on. Package cudatest lists the variables.
#pragma once
#include <stdlib.h>

static inline long long setting(const char *name, long long otherwise) { return getenv(name) ? atoll(getenv(name)) : otherwise; }
static inline int deviceCount(void) { return setting("FAKE_CUDA_DEVICES", 1); }
static inline size_t deviceMemory(void) { return setting("FAKE_CUDA_MEMORY", 64ll << 30); }

#define DEVICE_NAME "oriel test driver, not a GPU"
// All sixteen bytes of the UUID of a device are this plus its number.
#define UUID_BYTE 0xa0
