// A libcuda for tests, which runs the kernels' source or their PTX on the host. It includes NVIDIA's cuda.h, so it has
// the real symbols and signatures. It is stricter than a real driver, to make latent faults show:
//  - a context stays current for one call only, as if the goroutine then moved to another thread;
//  - work on a stream is done as late as it may be, and an event is never ready when first asked;
//  - asynchronous copies need pinned memory, and fresh memory is full of rubbish.
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "host_kernels.h"
#include "ptx.h"
#include "settings.h"

struct CUctx_st {
	int device;
	size_t used;
	CUresult fault; // sticks, as on a GPU
};

struct CUstream_st {
	CUcontext context;
	std::deque<std::function<void()>> work;
	size_t done;
};

struct CUevent_st {
	CUcontext context;
	CUstream stream; // null until recorded
	size_t after;
	bool asked;
};

struct CUmod_st {
	CUcontext context;
	std::map<std::string, ptx::Kernel> kernels;
};

struct CUfunc_st {
	CUcontext context;
	const HostKernel &source;
	const ptx::Kernel &ptx;
};

static std::mutex lock;
static std::vector<CUctx_st> visible; // by ordinal
static std::vector<CUstream> streams;
static thread_local CUcontext current;
static bool contextsLast; // once MPI or a simulation is among the callers, since those make several calls in one context

static void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
	if (!condition) throw otherwise;
}

template <class Call> static CUresult api(Call call) {
	std::lock_guard<std::mutex> held(lock);
	try {
		require(!visible.empty(), CUDA_ERROR_NOT_INITIALIZED);
		call();
		return CUDA_SUCCESS;
	} catch (CUresult code) {
		return code;
	}
}

template <class Call> static CUresult inContext(Call call) {
	return api([&] {
		CUcontext context = current;
		if (!contextsLast) current = nullptr;
		require(context, CUDA_ERROR_INVALID_CONTEXT);
		require(!context->fault, context->fault);
		workingDevice = context->device;
		call(context);
	});
}

static void note(const char *what, long long amount) {
	static int log = getenv("FAKE_CUDA_LOG") ? open(getenv("FAKE_CUDA_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
	if (log >= 0) dprintf(log, "%s %lld\n", what, amount);
}

// Whether a variable of the form NAME:N asks for a mishap at this use of NAME, which is its Nth or a later one.
static bool mishap(const char *variable, const char *name, int &uses) {
	const char *wish = getenv(variable);
	size_t length = strlen(name);
	return wish && strncmp(wish, name, length) == 0 && wish[length] == ':' && ++uses >= atoi(wish + length + 1);
}

static void maybeFault(const char *name) {
	static int uses;
	require(!mishap("FAKE_CUDA_FAULT", name, uses), CUDA_ERROR_ILLEGAL_ADDRESS);
}

template <class Handle> static Handle own(CUcontext context, Handle handle) {
	require(handle && handle->context == context, CUDA_ERROR_INVALID_HANDLE);
	return handle;
}

static void advance(CUstream stream, size_t until) {
	for (; stream->done < until; stream->done++, stream->work.pop_front()) try {
			stream->work.front()();
		} catch (CUresult code) {
			throw stream->context->fault = code;
		}
}

static void requirePinned(const void *memory, size_t size) { require(pinnedAround((const char *)memory, size)); }

static CUcontext contextOf(CUdevice device) {
	require(device >= 0 && device < (int)visible.size(), CUDA_ERROR_INVALID_DEVICE);
	return &visible[device];
}

static bool named(const char *variable, CUdevice device) { return contextOf(device)->device == setting(variable, -1); }

CUresult cuInit(unsigned flags) {
	std::lock_guard<std::mutex> held(lock);
	if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
	if (getenv("FAKE_CUDA_STUB")) return CUDA_ERROR_STUB_LIBRARY;
	if (!visible.empty()) return CUDA_SUCCESS;
	char *list = getenv("CUDA_VISIBLE_DEVICES");
	for (int i = 0; list ? *list >= '0' && *list <= '9' : i < deviceCount(); i++) {
		int device = list ? strtol(list, &list, 10) : i;
		if (device >= deviceCount()) break;
		visible.push_back({device, 0, CUDA_SUCCESS});
		if (list && *list == ',') list++;
	}
	return visible.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) { return *version = setting("FAKE_CUDA_VERSION", 12020), CUDA_SUCCESS; }

CUresult cuGetErrorName(CUresult code, const char **text) {
#define NAME(known) \
	if (code == known) return *text = #known, CUDA_SUCCESS;
	NAME(CUDA_ERROR_INVALID_VALUE) NAME(CUDA_ERROR_OUT_OF_MEMORY) NAME(CUDA_ERROR_NO_DEVICE) NAME(CUDA_ERROR_INVALID_CONTEXT)
	NAME(CUDA_ERROR_DEVICE_UNAVAILABLE) NAME(CUDA_ERROR_MISALIGNED_ADDRESS) NAME(CUDA_ERROR_UNKNOWN)
	NAME(CUDA_ERROR_INVALID_HANDLE) NAME(CUDA_ERROR_INVALID_PTX) NAME(CUDA_ERROR_NOT_FOUND) NAME(CUDA_ERROR_ILLEGAL_ADDRESS)
	return *text = nullptr, CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult, const char **text) { return *text = "the test driver refuses", CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int *count) {
	return api([&] { *count = visible.size(); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
	return api([&] { contextOf(ordinal), *device = ordinal; });
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
	return api([&] { contextOf(device), snprintf(name, size, DEVICE_NAME); });
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
	return api([&] { memset(uuid, UUID_BYTE + contextOf(device)->device, sizeof *uuid); });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
	return api([&] {
		switch (which) {
		case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = named("FAKE_CUDA_OLD", device) ? 6 : 9; break;
		case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
		case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
			*value = named("FAKE_CUDA_TAKEN", device) ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT;
			if (named("FAKE_CUDA_PROHIBITED", device)) *value = CU_COMPUTEMODE_PROHIBITED;
			break;
		default: throw CUDA_ERROR_INVALID_VALUE;
		}
	});
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
	return api([&] {
		require(!named("FAKE_CUDA_PROHIBITED", device), CUDA_ERROR_UNKNOWN);
		require(!named("FAKE_CUDA_TAKEN", device), CUDA_ERROR_DEVICE_UNAVAILABLE);
		note(("context" + std::to_string((*context = contextOf(device))->device)).c_str(), 1);
	});
}

CUresult cuCtxSetCurrent(CUcontext context) {
	return api([&] { current = context; });
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
	return inContext([&](CUcontext c) { *total = deviceMemory(), *free = *total - c->used; });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
	return inContext([&](CUcontext c) {
		require(size > 0);
		require(size <= deviceMemory() - c->used, CUDA_ERROR_OUT_OF_MEMORY);
		char *bytes = (char *)mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		require(bytes != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
		memset(bytes, 0x4b, size < 16 << 20 ? size : 16 << 20);
		*address = DEVICE_MARK | allocations.size() << OFFSET_BITS;
		allocations.push_back({bytes, size, c->device});
		c->used += size;
		note("alloc", 1);
	});
}

CUresult cuMemFree(CUdeviceptr address) {
	return inContext([&](CUcontext c) {
		char *bytes = reach(address, 1);
		Allocation &a = allocationAt(address);
		require(bytes == a.bytes);
		munmap(bytes, a.size), close(a.file);
		a.bytes = nullptr, c->used -= a.size;
	});
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned flags) {
	return inContext([&](CUcontext) {
		require(flags == 0);
		pinned.insert({(char *)(*memory = memset(malloc(size), 0x4b, size)), size});
	});
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t size, CUstream stream) {
	return inContext([&](CUcontext c) {
		requirePinned(src, size), note("upload", size);
		own(c, stream)->work.push_back([=] { memcpy(reach(dst, size), src, size); });
	});
}

CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t size, CUstream stream) {
	return inContext([&](CUcontext c) {
		requirePinned(dst, size), note("download", size);
		own(c, stream)->work.push_back([=] { maybeFault("download"), memcpy(dst, reach(src, size), size); });
	});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream) {
	return inContext([&](CUcontext c) { own(c, stream)->work.push_back([=] { memcpy(reach(dst, size), reach(src, size), size); }); });
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
	return inContext([&](CUcontext c) { require(flags <= CU_STREAM_NON_BLOCKING), streams.push_back(*stream = new CUstream_st{c, {}, 0}); });
}

CUresult cuStreamSynchronize(CUstream stream) {
	return inContext([&](CUcontext c) { own(c, stream), advance(stream, stream->done + stream->work.size()); });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
	return inContext([&](CUcontext c) { require(flags == CU_EVENT_DISABLE_TIMING), *event = new CUevent_st{c, nullptr, 0, false}; });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
	return inContext([&](CUcontext c) { *own(c, event) = {c, own(c, stream), stream->done + stream->work.size(), false}; });
}

CUresult cuEventQuery(CUevent event) {
	return inContext([&](CUcontext c) {
		if (!own(c, event)->stream) return;
		bool asked = event->asked;
		event->asked = true;
		require(asked, CUDA_ERROR_NOT_READY);
		advance(event->stream, event->after);
	});
}

CUresult cuEventSynchronize(CUevent event) {
	return inContext([&](CUcontext c) {
		if (own(c, event)->stream) advance(event->stream, event->after);
	});
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
	return inContext([&](CUcontext c) {
		require(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
		try {
			if (!strstr((const char *)image, "\n.version ")) throw std::invalid_argument("missing .version directive");
			*module = new CUmod_st{c, ptx::parse((const char *)image)};
		} catch (const std::exception &complaint) {
			snprintf((char *)values[0], (size_t)values[1], "%s", complaint.what());
			throw CUDA_ERROR_INVALID_PTX;
		}
	});
}

// The PTX must have the entry point, with a parameter of the size that the host's has. liboriel's kernel is only PTX.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
	return inContext([&](CUcontext c) {
		if (own(c, module)->kernels.count(name) && strcmp(name, "gather") == 0) hostKernels[name] = {"gather", module->kernels.at(name).paramSize, nullptr};
		require(own(c, module)->kernels.count(name) && hostKernels.count(name), CUDA_ERROR_NOT_FOUND);
		*function = new CUfunc_st{c, hostKernels.at(name), module->kernels.at(name)};
		require((*function)->source.paramSize == (*function)->ptx.paramSize);
	});
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned gridY, unsigned gridZ, unsigned threads, unsigned blockY,
		unsigned blockZ, unsigned shared, CUstream stream, void **params, void **extra) {
	return inContext([&](CUcontext c) {
		static int uses;
		static const bool runPTX = setting("FAKE_CUDA_PTX", 0);
		const HostKernel &source = own(c, kernel)->source;
		require(blocks > 0 && blocks < 1u << 31 && threads == BLOCK_WIDTH * BLOCK_HEIGHT && source.paramSize <= 4096);
		require(gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1 && shared == 0 && !extra);
		std::string copy((const char *)params[0], source.paramSize);
		unsigned stride = mishap("FAKE_CUDA_WRONG", source.name, uses) ? 2 : 1;
		note(source.name, 1);
		own(c, stream)->work.push_back([=] {
			maybeFault(source.name);
			accesses = 0;
			for (unsigned block = 0; block < blocks; block++)
				for (unsigned thread = 0; thread < threads; thread += stride)
					runPTX || !source.thread ? kernel->ptx.run(copy.data(), block, thread) : source.thread(copy.data(), block, thread);
			note("accesses", accesses);
		});
	});
}

#include "for_simulations.h"
// It needs the above.
#include "for_mpi.h"
