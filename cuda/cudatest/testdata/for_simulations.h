// The part of driver.cpp that a simulation and its liboriel call, and the handles with which processes share device memory.
// As with a real driver, only the memory of cuMemAlloc has a handle, and its own process cannot open that.
#pragma once

static thread_local std::vector<CUcontext> pushed;
static std::set<const char *> managed; // among the pinned

static bool onDevice(CUdeviceptr address) { return address >> 62 == 1; }

CUresult cuCtxGetCurrent(CUcontext *context) {
	return api([&] { contextsLast = true, *context = current; });
}

CUresult cuCtxGetDevice(CUdevice *device) {
	return inContext([&](CUcontext c) { *device = c - visible.data(); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
	return api([&] { contextsLast = true, pushed.push_back(current), current = context; });
}

CUresult cuCtxPopCurrent(CUcontext *context) {
	return api([&] { require(!pushed.empty(), CUDA_ERROR_INVALID_CONTEXT), *context = current, current = pushed.back(), pushed.pop_back(); });
}

CUresult cuCtxSynchronize() {
	return inContext([&](CUcontext c) {
		note("synchronize", 1);
		for (CUstream s : streams)
			if (s->context == c) advance(s, s->done + s->work.size());
	});
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
	return api([&] { contextOf(device); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
	return api([&] {
		for (Allocation &a : allocations)
			if (a.bytes && a.device == contextOf(device)->device) munmap(a.bytes, a.size), a.bytes = nullptr;
		contextOf(device)->used = 0;
	});
}

// What the driver knows of an address. All pinned and managed memory is the first device's.
struct Facts {
	unsigned type, isManaged;
	CUcontext context;
	int ordinal;
	unsigned long long id;
};

static Facts factsOf(CUdeviceptr address) {
	if (const char *start = pinnedAround((const char *)address, 1))
		return {managed.count(start) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST, (unsigned)managed.count(start), &visible[0], 0, (uintptr_t)start};
	size_t number = (address ^ DEVICE_MARK) >> OFFSET_BITS;
	if (!onDevice(address) || number >= allocations.size()) return {};
	const Allocation &a = allocations[number];
	for (CUctx_st &c : visible)
		if (c.device == a.device && a.bytes && (address & ((1ull << OFFSET_BITS) - 1)) < a.size)
			return {CU_MEMORYTYPE_DEVICE, 0, a.pooled ? nullptr : &c, int(&c - visible.data()), number + 1};
	return {};
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *which, void **values, CUdeviceptr address) {
	return api([&] {
		Facts facts = factsOf(address);
		for (unsigned i = 0; i < count; i++) switch (which[i]) {
			case CU_POINTER_ATTRIBUTE_CONTEXT: *(CUcontext *)values[i] = facts.context; break;
			case CU_POINTER_ATTRIBUTE_BUFFER_ID: *(unsigned long long *)values[i] = facts.id; break;
			case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)values[i] = facts.ordinal; break;
			case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)values[i] = facts.type; break;
			case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)values[i] = facts.isManaged; break;
			default: *(unsigned *)values[i] = 0;
			}
	});
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream) {
	CUresult code = cuMemAlloc(address, size);
	return code ? code : api([&] { allocationAt(*address).pooled = true; });
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
	CUresult code = cuMemHostAlloc((void **)address, size, flags - CU_MEM_ATTACH_GLOBAL);
	return code ? code : api([&] { managed.insert((char *)*address); });
}

CUresult cuMemFreeHost(void *memory) {
	return inContext([&](CUcontext) { require(pinned.erase((char *)memory)), free(memory); });
}

// It does not wait for streams that were made not to block, as all are here.
CUresult cuMemcpyDtoH(void *dst, CUdeviceptr src, size_t size) {
	return inContext([&](CUcontext) {
		require(factsOf(src + size - 1).type == CU_MEMORYTYPE_DEVICE);
		note("download", size), memcpy(dst, reach(src, size), size);
	});
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument) {
	return inContext([&](CUcontext c) { own(c, stream)->work.push_back([=] { function(argument); }); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *) { return CUDA_SUCCESS; }

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
	char log[256];
	CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
	void *values[] = {log, (void *)sizeof log};
	return cuModuleLoadDataEx(module, image, 2, options, values);
}

CUresult cuModuleUnload(CUmodule module) {
	return inContext([&](CUcontext c) { delete own(c, module); });
}

// An allocation that has a handle is a file in memory, which other processes open through /proc.
struct Handle {
	pid_t process;
	int file, device;
	size_t size;
	ino_t inode;
};

struct Opened {
	CUdeviceptr address;
	int times;
};

static std::map<ino_t, Opened> opened;

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
	return inContext([&](CUcontext) {
		require(onDevice(address) && !allocationAt(address).pooled && reach(address, 1) == allocationAt(address).bytes);
		Allocation &a = allocationAt(address);
		if (a.file < 0) {
			require((a.file = memfd_create("cuda", MFD_CLOEXEC)) >= 0 && write(a.file, a.bytes, a.size) == (ssize_t)a.size, CUDA_ERROR_OUT_OF_MEMORY);
			mmap(a.bytes, a.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, a.file, 0);
		}
		struct stat file;
		fstat(a.file, &file);
		Handle h = {getpid(), a.file, a.device, a.size, file.st_ino};
		*handle = {}, memcpy(handle, &h, sizeof h);
	});
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
	return inContext([&](CUcontext c) {
		Handle h;
		memcpy(&h, &handle, sizeof h);
		require(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS && h.device == c->device && !getenv("FAKE_CUDA_NO_IPC"));
		require(h.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
		if (!opened.count(h.inode)) {
			int file = open(("/proc/" + std::to_string(h.process) + "/fd/" + std::to_string(h.file)).c_str(), O_RDONLY | O_CLOEXEC);
			struct stat found;
			void *bytes = fstat(file, &found) == 0 && found.st_ino == h.inode ? mmap(nullptr, h.size, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
			close(file), require(bytes != MAP_FAILED);
			opened[h.inode] = {DEVICE_MARK | allocations.size() << OFFSET_BITS, 0};
			allocations.push_back({(char *)bytes, h.size, h.device});
		}
		*address = opened[h.inode].address, opened[h.inode].times++;
		note("opened", 1);
	});
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
	return inContext([&](CUcontext) {
		auto open = std::find_if(opened.begin(), opened.end(), [&](auto &entry) { return entry.second.address == address; });
		require(open != opened.end()), note("closed", 1);
		if (--open->second.times > 0) return;
		Allocation &a = allocationAt(address);
		munmap(a.bytes, a.size), a.bytes = nullptr, opened.erase(open);
	});
}
