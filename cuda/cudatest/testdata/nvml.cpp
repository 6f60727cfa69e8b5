// A libnvidia-ml for tests. It lists the test driver's devices in the opposite order,
// and says that another process has N eighths of the memory of device N.
#include <nvml.h>
#include <stdint.h>
#include <stdio.h>

#include "settings.h"

static int numberOf(nvmlDevice_t device) { return (intptr_t)device - 0x10000; }

nvmlReturn_t nvmlInit(void) { return (nvmlReturn_t)setting("FAKE_NVML_STATUS", NVML_SUCCESS); }
const char *nvmlErrorString(nvmlReturn_t) { return "the test NVML refuses"; }
nvmlReturn_t nvmlDeviceGetCount(unsigned *count) { return *count = deviceCount(), NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device) {
	*device = (nvmlDevice_t)(intptr_t)(0x10000 + deviceCount() - 1 - index);
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t, char *name, unsigned size) { return snprintf(name, size, DEVICE_NAME), NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size) {
	snprintf(uuid, size, "GPU-%1$x%1$x-%1$x-%1$x-%1$x-%1$x%1$x%1$x", (UUID_BYTE + numberOf(device)) * 0x101);
	return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
	memory->total = deviceMemory(), memory->used = memory->total / 8 * numberOf(device);
	memory->free = memory->total - memory->used;
	return NVML_SUCCESS;
}
