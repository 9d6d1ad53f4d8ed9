#include "tests/gpu/cuda/fake_cuda.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_BUFFERS 4096
#define MAX_STREAMS 4096
#define MAX_CALLBACK_IDS 1024
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fputs("fake CUPTI: misuse: " #condition "\n", stderr), abort()))

fake_cuda_settings fake_cuda = {.cupti_version = 130001};

typedef struct api_call {
    CUpti_CallbackDomain domain;
    uint32_t id;
    const char *name;
} api_call;

enum {
    KERNEL_CALLS = 0,
    COPY_CALLS = 2,
    FILL_CALLS = 4,
    GRAPH_CALLS = 6,
    SYNCHRONIZE_CALLS = 8,
    BEGIN_CAPTURE_CALLS = 10,
    END_CAPTURE_CALLS = 12,
    CALL_COUNT = 14
};

/* clang-format off */
#define PAIR(runtime, driver)                                                    \
    {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##runtime, #runtime}, \
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##driver, #driver}
/* clang-format on */

static const api_call calls[CALL_COUNT] = {
    PAIR(cudaLaunchKernel_v7000, cuLaunchKernel),
    PAIR(cudaMemcpyAsync_v3020, cuMemcpyAsync),
    PAIR(cudaMemsetAsync_v3020, cuMemsetD8Async),
    PAIR(cudaGraphLaunch_v10000, cuGraphLaunch),
    PAIR(cudaDeviceSynchronize_v3020, cuCtxSynchronize),
    PAIR(cudaStreamBeginCapture_v10000, cuStreamBeginCapture_v2),
    PAIR(cudaStreamEndCapture_v10000, cuStreamEndCapture),
};

typedef struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t used;
    int64_t finished_ns;
} buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc _Atomic subscriber;
static _Atomic bool is_callback_enabled[2][MAX_CALLBACK_IDS];
static _Atomic uint32_t last_id;
static _Atomic uint64_t cupti_call_count;
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static uint64_t enabled_kinds;
static buffer buffers[MAX_BUFFERS]; /* the last is being filled */
static size_t buffer_count, peak_buffer_count, dropped_count;
static int64_t stream_free_ns[MAX_STREAMS], idle_ns;
static thread_local bool is_capturing;
static thread_local struct {
    const fake_work *nodes;
    size_t count;
    uint32_t id;
} deferred_graph;

static int64_t get_wall_time_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* CUPTI 13's records are longer than those of 12.0, whose members are all that the collector may
 * read. */
static size_t get_record_size(CUpti_ActivityKind kind) {
    size_t growth = fake_cuda.cupti_version >= 130000 ? 8 : 0;
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return sizeof(CUpti_ActivityKernel9) + growth;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return sizeof(CUpti_ActivityMemcpy5) + growth;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return sizeof(CUpti_ActivityMemcpyPtoP4);
    default:
        return sizeof(CUpti_ActivityMemset4);
    }
}

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

static void clear_unfinished_timestamps(const buffer *pending, int64_t now_ns) {
    for (size_t offset = 0; offset < pending->used;
         offset += get_record_size(((CUpti_Activity *)&pending->bytes[offset])->kind)) {
        /* `start` and `end` have the same offsets in all four kinds of record. */
        CUpti_ActivityMemset4 *record = (CUpti_ActivityMemset4 *)&pending->bytes[offset];
        if ((int64_t)record->end - fake_cuda.skew_ns > now_ns) {
            record->start = record->end = 0;
        }
    }
}

static void return_buffers(size_t candidate_count, bool is_forced) {
    int64_t now_ns = get_wall_time_ns();
    size_t retained_count = 0;
    for (size_t i = 0; i < buffer_count; i++) {
        if (i < candidate_count && (is_forced || buffers[i].finished_ns <= now_ns)) {
            if (is_forced) {
                clear_unfinished_timestamps(&buffers[i], now_ns);
            }
            complete_buffer(nullptr, 0, buffers[i].bytes, buffers[i].size, buffers[i].used);
        } else {
            buffers[retained_count++] = buffers[i];
        }
    }
    buffer_count = retained_count;
}

static void append_record(const CUpti_Activity *record, int64_t finished_ns) {
    if (!(enabled_kinds >> record->kind & 1)) {
        return;
    }
    size_t size = get_record_size(record->kind);
    if (!buffer_count || buffers[buffer_count - 1].used + size > buffers[buffer_count - 1].size) {
        return_buffers(fake_cuda.returns_only_on_flush ? 0 : buffer_count, false);
        buffer new_buffer = {0};
        size_t max_records = 0;
        request_buffer(&new_buffer.bytes, &new_buffer.size, &max_records);
        /* Before CUDA 12.9, CUPTI crashes here. */
        REQUIRE(new_buffer.bytes || fake_cuda.cupti_version >= 27);
        if (!new_buffer.bytes) {
            dropped_count++;
            return;
        }
        REQUIRE((uintptr_t)new_buffer.bytes % 8 == 0 && buffer_count < MAX_BUFFERS);
        buffers[buffer_count++] = new_buffer;
        peak_buffer_count = buffer_count > peak_buffer_count ? buffer_count : peak_buffer_count;
    }
    buffer *last = &buffers[buffer_count - 1];
    memcpy(last->bytes + last->used, record, size);
    last->used += size;
    last->finished_ns = finished_ns > last->finished_ns ? finished_ns : last->finished_ns;
}

#define COMMON                                                                           \
    .start = start, .end = end, .deviceId = work->device, .contextId = 1 + work->device, \
    .streamId = work->stream, .correlationId = id, .graphId = graph

static void execute_work(const fake_work *work, uint32_t id, uint32_t graph) {
    pthread_mutex_lock(&lock);
    int64_t *free_ns = &stream_free_ns[work->stream % MAX_STREAMS];
    int64_t start_ns = get_wall_time_ns();
    start_ns = *free_ns > start_ns ? *free_ns : start_ns;
    int64_t end_ns = start_ns + work->duration_ns;
    if (work->duration_ns != FAKE_CUDA_FOREVER_NS) {
        *free_ns = end_ns;
        idle_ns = end_ns > idle_ns ? end_ns : idle_ns;
    }
    uint64_t start = (uint64_t)((work->is_reversed ? end_ns : start_ns) + fake_cuda.skew_ns);
    uint64_t end = (uint64_t)((work->is_reversed ? start_ns : end_ns) + fake_cuda.skew_ns);
    if (work->is_untimed) {
        start = end = 0;
    }
    union {
        CUpti_Activity any;
        kernel_record kernel;
        copy_record copy;
        CUpti_ActivityMemcpyPtoP4 peer;
        CUpti_ActivityMemset4 fill;
        uint8_t padding[256];
    } record;
    if (work->kernel) {
        record.kernel =
            (kernel_record){CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, COMMON, .name = work->kernel};
        record.kernel.gridX = (int32_t)work->grid;
        record.kernel.gridY = 2;
        record.kernel.blockX = 256;
        record.kernel.gridZ = record.kernel.blockY = record.kernel.blockZ = 1;
        record.kernel.dynamicSharedMemory = (int32_t)work->shared_bytes;
    } else if (work->copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP) {
        record.peer =
            (CUpti_ActivityMemcpyPtoP4){CUPTI_ACTIVITY_KIND_MEMCPY2, COMMON, .bytes = work->bytes};
    } else if (work->copy_kind) {
        record.copy = (copy_record){CUPTI_ACTIVITY_KIND_MEMCPY, COMMON, .bytes = work->bytes,
                                    .copyKind = work->copy_kind};
    } else {
        record.fill =
            (CUpti_ActivityMemset4){CUPTI_ACTIVITY_KIND_MEMSET, COMMON, .bytes = work->bytes};
    }
    append_record(&record.any, end_ns);
    pthread_mutex_unlock(&lock);
}

static void notify_subscriber(const api_call *call, CUpti_ApiCallbackSite site, uint32_t id,
                              int result) {
    CUpti_CallbackFunc callback = subscriber;
    if (callback && is_callback_enabled[call->domain == CUPTI_CB_DOMAIN_RUNTIME_API][call->id]) {
        uint64_t scratch = 0;
        CUpti_CallbackData data = {site, call->name, .functionReturnValue = &result,
                                   .correlationData = &scratch, .correlationId = id};
        callback(nullptr, call->domain, call->id, &data);
    }
}

typedef struct active_call {
    const api_call *pair;
    uint32_t outer_id;
    uint32_t id;
} active_call;

static active_call enter_call(size_t pair) {
    active_call state = {&calls[pair], ++last_id, 0};
    state.id = fake_cuda.has_inner_ids ? ++last_id : state.outer_id;
    notify_subscriber(&state.pair[0], CUPTI_API_ENTER, state.outer_id, 0);
    notify_subscriber(&state.pair[1], CUPTI_API_ENTER, state.id, 0);
    return state;
}

static void exit_call(active_call state, int result) {
    notify_subscriber(&state.pair[1], CUPTI_API_EXIT, state.id, result);
    notify_subscriber(&state.pair[0], CUPTI_API_EXIT, state.outer_id, result);
}

void fake_cuda_launch(fake_work work) {
    active_call state = enter_call(work.kernel      ? KERNEL_CALLS
                                   : work.copy_kind ? COPY_CALLS
                                                    : FILL_CALLS);
    if (work.has_driver_fill) {
        execute_work(&(fake_work){.stream = work.stream, .duration_ns = 1, .bytes = 4}, state.id,
                     0);
    }
    if (!is_capturing) {
        execute_work(&work, state.id, 0);
    }
    exit_call(state, 0);
}

void fake_cuda_launch_by_driver(fake_work work) {
    uint32_t id = ++last_id;
    notify_subscriber(&calls[KERNEL_CALLS + 1], CUPTI_API_ENTER, id, 0);
    execute_work(&work, id, 0);
    notify_subscriber(&calls[KERNEL_CALLS + 1], CUPTI_API_EXIT, id, 0);
}

void fake_cuda_fail_launch(void) {
    exit_call(enter_call(KERNEL_CALLS), CUDA_ERROR_INVALID_VALUE);
}

static void run_graph(const fake_work *nodes, size_t count, uint32_t id) {
    for (size_t i = 0; i < count; i++) {
        execute_work(&nodes[i], id, 2);
    }
}

void fake_cuda_launch_graph(const fake_work *nodes, size_t count) {
    active_call state = enter_call(GRAPH_CALLS);
    if (fake_cuda.defers_graph_records) {
        deferred_graph.nodes = nodes;
        deferred_graph.count = count;
        deferred_graph.id = state.id;
    } else {
        run_graph(nodes, count, state.id);
    }
    exit_call(state, 0);
}

void fake_cuda_run_without_launch(fake_work work) {
    execute_work(&work, ++last_id, 0);
}

void fake_cuda_begin_capture(void) {
    exit_call(enter_call(BEGIN_CAPTURE_CALLS), 0);
    is_capturing = true;
}

void fake_cuda_end_capture(void) {
    is_capturing = false;
    exit_call(enter_call(END_CAPTURE_CALLS), 0);
}

void fake_cuda_synchronize(void) {
    active_call state = enter_call(SYNCHRONIZE_CALLS);
    run_graph(deferred_graph.nodes, deferred_graph.count, deferred_graph.id);
    deferred_graph.count = 0;
    pthread_mutex_lock(&lock);
    struct timespec deadline = {idle_ns / 1000000000, idle_ns % 1000000000};
    pthread_mutex_unlock(&lock);
    while (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, nullptr)) {
    }
    exit_call(state, 0);
}

void fake_cuda_initialize(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (path) {
        /* NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): as the real driver does */
        void *library = dlopen(path, RTLD_NOW);
        void *symbol = library ? dlsym(library, "InitializeInjection") : nullptr;
        int (*initialize)(void);
        memcpy(&initialize, &symbol, sizeof symbol);
        REQUIRE(initialize && initialize() == 1);
    }
}

uint64_t fake_cuda_count_cupti_calls(void) {
    return cupti_call_count;
}

bool fake_cuda_is_subscribed(void) {
    return subscriber != nullptr;
}

size_t fake_cuda_get_peak_buffer_count(void) {
    pthread_mutex_lock(&lock);
    size_t peak_count = peak_buffer_count;
    pthread_mutex_unlock(&lock);
    return peak_count;
}

/* ---- The driver's and CUPTI's own functions ---- */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are NVIDIA's */

CUresult cuDriverGetVersion(int *version) {
    *version = fake_cuda.cupti_version >= 130000 ? 13000 : 12040;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    snprintf(name, (size_t)size, "Fake %c", 'A' + device);
    return CUDA_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    cupti_call_count++;
    *version = fake_cuda.cupti_version;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    cupti_call_count++;
    *timestamp = (uint64_t)get_wall_time_ns();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    cupti_call_count++;
    for (size_t i = 0; i < CALL_COUNT; i++) {
        if (calls[i].domain == domain && calls[i].id == id) {
            *name = calls[i].name;
            return CUPTI_SUCCESS;
        }
    }
    return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *user) {
    (void)user;
    cupti_call_count++;
    if (fake_cuda.subscribe_error) {
        return (CUptiResult)fake_cuda.subscribe_error;
    }
    if (subscriber) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&lock;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    cupti_call_count++;
    REQUIRE(subscriber && handle == (CUpti_SubscriberHandle)&lock);
    subscriber = (CUpti_CallbackFunc)0;
    for (size_t i = 0; i < MAX_CALLBACK_IDS; i++) {
        is_callback_enabled[0][i] = is_callback_enabled[1][i] = false;
    }
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    cupti_call_count++;
    REQUIRE(subscriber && handle == (CUpti_SubscriberHandle)&lock && id < MAX_CALLBACK_IDS);
    is_callback_enabled[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                                           CUpti_BuffersCallbackCompleteFunc on_complete) {
    cupti_call_count++;
    pthread_mutex_lock(&lock);
    request_buffer = on_request;
    complete_buffer = on_complete;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    cupti_call_count++;
    REQUIRE(kind != CUPTI_ACTIVITY_KIND_KERNEL && kind != CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
    pthread_mutex_lock(&lock);
    REQUIRE(request_buffer);
    CUptiResult result = enabled_kinds ? (CUptiResult)fake_cuda.enable_error : CUPTI_SUCCESS;
    enabled_kinds |= (uint64_t)(result == CUPTI_SUCCESS) << kind;
    pthread_mutex_unlock(&lock);
    return result;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    cupti_call_count++;
    pthread_mutex_lock(&lock);
    enabled_kinds &= ~(UINT64_C(1) << kind);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    cupti_call_count++;
    pthread_mutex_lock(&lock);
    REQUIRE(complete_buffer);
    return_buffers(buffer_count, flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *bytes, size_t used, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + get_record_size((*record)->kind) : bytes;
    if (next >= bytes + used) {
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    }
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    cupti_call_count++;
    REQUIRE(!context && !stream);
    pthread_mutex_lock(&lock);
    *count = dropped_count;
    dropped_count = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
