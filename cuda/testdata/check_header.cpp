// Compiles only if types.h, functions.h and liboriel's driver.h agree with NVIDIA's cuda.h.
#include <cuda.h>

#include <string_view>
#include <type_traits>

namespace ours {
#include "../types.h"
}

namespace liboriel {
#include "../../insitu/oriel/driver.h"
}

#define SAME_VALUE(name) static_assert(static_cast<long>(ours::name) == static_cast<long>(::name), #name);
SAME_VALUE(CUDA_SUCCESS)
SAME_VALUE(CUDA_ERROR_OUT_OF_MEMORY)
SAME_VALUE(CUDA_ERROR_STUB_LIBRARY)
SAME_VALUE(CUDA_ERROR_NOT_READY)
SAME_VALUE(CU_COMPUTEMODE_PROHIBITED)
SAME_VALUE(CU_COMPUTEMODE_EXCLUSIVE_PROCESS)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
SAME_VALUE(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
SAME_VALUE(CU_JIT_ERROR_LOG_BUFFER)
SAME_VALUE(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
SAME_VALUE(CU_STREAM_NON_BLOCKING)
SAME_VALUE(CU_EVENT_DISABLE_TIMING)
SAME_VALUE(CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)

#define SAME_KIND(name, trait) \
	static_assert(std::trait<ours::name> && std::trait<::name>, #name); \
	static_assert(sizeof(ours::name) == sizeof(::name) && alignof(ours::name) == alignof(::name), #name);
SAME_KIND(CUresult, is_enum_v)
SAME_KIND(CUdevice_attribute, is_enum_v)
SAME_KIND(CUjit_option, is_enum_v)
SAME_KIND(CUdevice, is_signed_v)
SAME_KIND(CUdeviceptr, is_unsigned_v)
SAME_KIND(CUuuid, is_class_v)
SAME_KIND(CUipcMemHandle, is_class_v)
SAME_KIND(CUcontext, is_pointer_v)
SAME_KIND(CUmodule, is_pointer_v)
SAME_KIND(CUfunction, is_pointer_v)
SAME_KIND(CUstream, is_pointer_v)
SAME_KIND(CUevent, is_pointer_v)

// cuda.h gives a function its version by a macro, which TEXT expands.
#define QUOTE(word) #word
#define TEXT(word) QUOTE(word)
#define FUNCTION(name, symbol, parameters) \
	static_assert(std::string_view(TEXT(name)) == #symbol, "the symbol of " #name); \
	static_assert(std::is_same_v<decltype(name), CUresult parameters>, "the signature of " #name);
DRIVER_FUNCTIONS(FUNCTION)
NEWER_DRIVER_FUNCTIONS(FUNCTION)
#include "../functions.h"

#define ours liboriel
SAME_VALUE(CUDA_SUCCESS)
SAME_VALUE(CUDA_ERROR_OUT_OF_MEMORY)
SAME_VALUE(CU_POINTER_ATTRIBUTE_CONTEXT)
SAME_VALUE(CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
SAME_VALUE(CU_POINTER_ATTRIBUTE_BUFFER_ID)
SAME_VALUE(CU_POINTER_ATTRIBUTE_IS_MANAGED)
SAME_VALUE(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
SAME_VALUE(CU_STREAM_CAPTURE_MODE_RELAXED)
SAME_VALUE(CU_MEMORYTYPE_HOST)
SAME_VALUE(CU_MEMORYTYPE_DEVICE)
SAME_VALUE(CU_STREAM_NON_BLOCKING)
SAME_KIND(CUresult, is_enum_v)
SAME_KIND(CUpointer_attribute, is_enum_v)
SAME_KIND(CUstreamCaptureMode, is_enum_v)
SAME_KIND(CUdevice, is_signed_v)
SAME_KIND(CUdeviceptr, is_unsigned_v)
SAME_KIND(CUuuid, is_class_v)
SAME_KIND(CUipcMemHandle, is_class_v)
