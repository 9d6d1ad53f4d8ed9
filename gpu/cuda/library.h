/* Loads the NVIDIA driver and CUPTI at run time. */
#ifndef ZOE_CUDA_LIBRARY_H
#define ZOE_CUDA_LIBRARY_H

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#define ZOE_CUPTI_FUNCTIONS(X)        \
    X(cuptiGetVersion)                \
    X(cuptiGetTimestamp)              \
    X(cuptiGetCallbackName)           \
    X(cuptiSubscribe)                 \
    X(cuptiUnsubscribe)               \
    X(cuptiEnableCallback)            \
    X(cuptiActivityRegisterCallbacks) \
    X(cuptiActivityEnable)            \
    X(cuptiActivityDisable)           \
    X(cuptiActivityFlushAll)          \
    X(cuptiActivityGetNextRecord)     \
    X(cuptiActivityGetNumDroppedRecords)

#define ZOE_CUDA_DRIVER_FUNCTIONS(X) \
    X(cuDriverGetVersion)            \
    X(cuDeviceGet)                   \
    X(cuDeviceGetName)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define ZOE_CUDA_MEMBER(name) typeof(name) *name;

typedef struct zoe_cuda_library {
    ZOE_CUDA_DRIVER_FUNCTIONS(ZOE_CUDA_MEMBER)
    ZOE_CUPTI_FUNCTIONS(ZOE_CUDA_MEMBER)
    int driver_version;
    uint32_t cupti_version; /* 0 until everything is loaded */
} zoe_cuda_library;

/* Set by the first successful zoe_cuda_load_libraries. The libraries are never unloaded. */
extern zoe_cuda_library zoe_cupti;

/* `cupti_path` may be nullptr. On failure it returns false and writes the reason to `error`. */
[[nodiscard]] bool zoe_cuda_load_libraries(const char *cupti_path, char *error, size_t error_size);

#endif
