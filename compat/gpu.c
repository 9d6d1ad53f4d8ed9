/* Tracy's callers pass a query id for a GPU zone's begin and end, and report each query's time
 * later. An outermost zone and its descendants form one batch, which is pending until all of its
 * queries have a time. */
#include <stdio.h>

#include <zoe/gpu.h>

#include "core/base/array.h"
#include "core/os/assert.h"
#include "core/os/process.h"
#include "core/os/thread.h"
#include "sites.h"

constexpr size_t MAX_CONTEXTS = UINT8_MAX + 1;
constexpr uint32_t MAX_QUERIES = UINT16_MAX + 1;
/* The assumed maximum age of a GPU clock value, since callers do not say when they read it. */
constexpr int64_t CLOCK_READ_NS = 100000;
/* The minimum time from recording a command to reading back its result. */
constexpr int64_t MIN_ROUND_TRIP_NS = 20000;

typedef struct batch {
    zoe_gpu_submit submit; /* approximates the real submit, which is not reported */
    ZOE_ARRAY(zoe_gpu_span) spans;
    uint32_t open_count;          /* zones that have not ended */
    uint32_t pending_query_count; /* queries that have no time yet */
    uint64_t dropped_count;       /* zones beyond MAX_QUERIES, or without memory */
    uint32_t dropped_open_count;
    bool is_discarded;  /* a query will never get its time */
    const void *thread; /* the address of its thread's `thread_marker` */
    struct batch *next_open;
} batch;

typedef struct query {
    batch *batch;
    uint32_t span_index;
    bool is_end;
} query;

typedef struct context {
    uint8_t id;
    const char *api;
    double period_ns;
    zoe_gpu_clock clock;
    zoe_gpu_track track;
    batch *open_batches; /* at most one for each thread */
    query queries[MAX_QUERIES];
} context;

/* Its address identifies a thread, without the system call of zoe_os_get_thread_id. */
static thread_local char thread_marker;
static zoe_mutex mutex;
static context *contexts[MAX_CONTEXTS];

/* Some engines emit a zone only after reading its timestamps back, so its frame is unknown. */
static bool is_recorded_after_execution(const context *gpu, const batch *zones) {
    double elapsed_ns = (double)(zoe_now_ns() - zones->submit.time_ns);
    int64_t ticks = (int64_t)(zones->spans.items[0].end - zones->spans.items[0].begin);
    return elapsed_ns < (double)MIN_ROUND_TRIP_NS || elapsed_ns < (double)ticks * gpu->period_ns;
}

static void record_batch_if_complete(context *gpu, batch *zones) {
    if (zones->open_count || zones->pending_query_count) {
        return;
    }
    if (zones->is_discarded) {
        zoe_gpu_lose(gpu->track, &zones->submit, ZOE_GPU_LOST_UNFINISHED, zones->spans.count);
    } else if (zones->spans.count && zones->submit.id) {
        const zoe_gpu_submit *submit =
            is_recorded_after_execution(gpu, zones) ? nullptr : &zones->submit;
        for (size_t i = 0; i < zones->spans.count; i++) {
            zones->spans.items[i].submit = submit;
        }
        zoe_gpu_spans(gpu->track, gpu->clock, zones->spans.items, zones->spans.count, 0);
    }
    if (zones->dropped_count) {
        zoe_gpu_lose(gpu->track, &zones->submit, ZOE_GPU_LOST_DROPPED, zones->dropped_count);
    }
    zoe_gpu_submit_end(&zones->submit);
    zoe_array_free(&zones->spans);
    zoe_deallocate(zones);
}

/* Stores the time of query `id` and releases the query. `ticks` is nullptr to discard it. */
static void resolve_query(context *gpu, uint16_t id, const int64_t *ticks) {
    query pending = gpu->queries[id];
    if (!pending.batch) {
        return;
    }
    ZOE_ASSERT(pending.batch->pending_query_count > 0);
    gpu->queries[id].batch = nullptr;
    zoe_gpu_span *span = &pending.batch->spans.items[pending.span_index];
    *(pending.is_end ? &span->end : &span->begin) = ticks ? (uint64_t)*ticks : 0;
    pending.batch->is_discarded |= !ticks;
    pending.batch->pending_query_count--;
    record_batch_if_complete(gpu, pending.batch);
}

static void add_pending_query(context *gpu, uint16_t id, query pending) {
    pending.batch->pending_query_count++;
    resolve_query(gpu, id, nullptr);
    gpu->queries[id] = pending;
}

static void discard_pending_batches(context *gpu) {
    for (uint32_t id = 0; id < MAX_QUERIES; id++) {
        resolve_query(gpu, (uint16_t)id, nullptr);
    }
    while (gpu->open_batches) {
        batch *zones = gpu->open_batches;
        gpu->open_batches = zones->next_open;
        zones->open_count = 0;
        zones->is_discarded = true;
        record_batch_if_complete(gpu, zones);
    }
}

static void flush_contexts(void *unused) {
    zoe_mutex_lock(&mutex);
    for (size_t id = 0; id < MAX_CONTEXTS; id++) {
        if (contexts[id]) {
            discard_pending_batches(contexts[id]);
        }
    }
    zoe_mutex_unlock(&mutex);
}

/* Drivers do not survive a fork, and the parent records the work in flight. */
static void reset_in_child(void) {
    mutex = (zoe_mutex){0};
    for (size_t id = 0; id < MAX_CONTEXTS; id++) {
        contexts[id] = nullptr;
    }
}

[[gnu::constructor]] static void register_fork_handler(void) {
    zoe_os_add_fork_handlers(nullptr, nullptr, reset_in_child);
}

/* Returns with `mutex` held, unless the result is nullptr. */
[[nodiscard]] static context *lock_context(uint8_t id) {
    zoe_is_recording(); /* may start the profiler, so call it before blocking flush_contexts */
    zoe_mutex_lock(&mutex);
    context *gpu = contexts[id];
    if (!gpu) {
        zoe_mutex_unlock(&mutex);
        zoe_gpu_mistake(0,
                        "a Tracy GPU function got an unknown context id; call "
                        "___tracy_emit_gpu_new_context first",
                        ZOE_STRLEN);
    }
    return gpu;
}

static void create_track(context *gpu, const char *name, size_t length) {
    gpu->track = zoe_gpu_track_create(
        &(zoe_gpu_track_desc){name, length, gpu->api, ZOE_STRLEN, .ordinal = gpu->id});
}

static void add_calibration_pair(uint8_t id, int64_t ticks) {
    int64_t now_ns = zoe_now_ns();
    context *gpu = lock_context(id);
    if (gpu) {
        zoe_gpu_clock_pair(gpu->clock, (uint64_t)ticks, now_ns - CLOCK_READ_NS, now_ns);
        zoe_mutex_unlock(&mutex);
    }
}

void ___tracy_emit_gpu_new_context(struct ___tracy_gpu_new_context_data data) {
    static const char *const api_names[] = {
        "",      "OpenGL", "Vulkan", "OpenCL", "Direct3D 12", "Direct3D 11",
        "Metal", "",       "CUDA",   "ROCm"};
    int64_t now_ns = zoe_now_ns();
    context *gpu = zoe_allocate_zeroed(1, sizeof *gpu);
    if (!gpu) {
        return;
    }
    gpu->id = data.context;
    gpu->api = data.type < ZOE_COUNT_OF(api_names) ? api_names[data.type] : "";
    gpu->period_ns = data.period;
    gpu->clock = zoe_gpu_clock_create(data.period, 0);
    zoe_gpu_clock_pair(gpu->clock, (uint64_t)data.gpuTime, now_ns - CLOCK_READ_NS, now_ns);
    char name[16];
    snprintf(name, sizeof name, "context %d", data.context);
    create_track(gpu, name, ZOE_STRLEN);
    zoe_gpu_flush_remove(flush_contexts, nullptr);
    zoe_gpu_flush_add(flush_contexts, nullptr);

    zoe_mutex_lock(&mutex);
    context *replaced = contexts[data.context];
    contexts[data.context] = gpu;
    zoe_mutex_unlock(&mutex);
    if (replaced) {
        discard_pending_batches(replaced);
        zoe_gpu_clock_destroy(replaced->clock);
        zoe_deallocate(replaced);
    }
}

void ___tracy_emit_gpu_context_name(struct ___tracy_gpu_context_name_data data) {
    context *gpu = lock_context(data.context);
    if (gpu) {
        create_track(gpu, data.name, data.len);
        zoe_mutex_unlock(&mutex);
    }
}

void ___tracy_emit_gpu_calibration(struct ___tracy_gpu_calibration_data data) {
    add_calibration_pair(data.context, data.gpuTime);
}

void ___tracy_emit_gpu_time_sync(struct ___tracy_gpu_time_sync_data data) {
    add_calibration_pair(data.context, data.gpuTime);
}

/* Returns the link to the calling thread's open batch, or else the null link at the list's end. */
static batch **find_open_batch(context *gpu) {
    batch **link = &gpu->open_batches;
    while (*link && (*link)->thread != &thread_marker) {
        link = &(*link)->next_open;
    }
    return link;
}

static void begin_zone(uint8_t id, uint16_t query_id, zoe_site site) {
    context *gpu = lock_context(id);
    if (!gpu) {
        return;
    }
    batch **link = find_open_batch(gpu);
    if (!*link && (*link = zoe_allocate_zeroed(1, sizeof **link))) {
        (*link)->thread = &thread_marker;
        zoe_gpu_submit_begin(&(*link)->submit);
    }
    batch *zones = *link;
    if (!zones) {
        zoe_gpu_lose(gpu->track, nullptr, ZOE_GPU_LOST_DROPPED, 1);
    } else if (zones->dropped_open_count || zones->spans.count == MAX_QUERIES ||
               !zoe_array_reserve(&zones->spans, zones->spans.count + 1)) {
        zones->open_count++;
        zones->dropped_count++;
        zones->dropped_open_count++;
    } else {
        zones->spans.items[zones->spans.count] =
            (zoe_gpu_span){.site = site, .depth = (uint16_t)zones->open_count++};
        add_pending_query(gpu, query_id, (query){zones, (uint32_t)zones->spans.count++, false});
    }
    zoe_mutex_unlock(&mutex);
}

static zoe_site get_site_at_address(uint64_t address) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI passes the pointer as an integer. */
    return zoe_tracy_get_site((const zoe_tracy_location *)(uintptr_t)address);
}

void ___tracy_emit_gpu_zone_begin(struct ___tracy_gpu_zone_begin_data data) {
    begin_zone(data.context, data.queryId, get_site_at_address(data.srcloc));
}

void ___tracy_emit_gpu_zone_begin_callstack(struct ___tracy_gpu_zone_begin_callstack_data data) {
    begin_zone(data.context, data.queryId, get_site_at_address(data.srcloc));
}

void ___tracy_emit_gpu_zone_begin_alloc(struct ___tracy_gpu_zone_begin_data data) {
    begin_zone(data.context, data.queryId, (zoe_site)data.srcloc);
}

void ___tracy_emit_gpu_zone_begin_alloc_callstack(
    struct ___tracy_gpu_zone_begin_callstack_data data) {
    begin_zone(data.context, data.queryId, (zoe_site)data.srcloc);
}

static void end_innermost_zone(context *gpu, batch **link, uint16_t query_id) {
    batch *zones = *link;
    if (--zones->open_count == 0) {
        *link = zones->next_open;
    }
    if (zones->dropped_open_count) {
        zones->dropped_open_count--;
        record_batch_if_complete(gpu, zones);
        return;
    }
    ZOE_ASSERT(zones->spans.count > zones->open_count);
    uint32_t span_index = (uint32_t)zones->spans.count - 1;
    while (zones->spans.items[span_index].depth != zones->open_count) {
        span_index--;
    }
    add_pending_query(gpu, query_id, (query){zones, span_index, true});
}

void ___tracy_emit_gpu_zone_end(struct ___tracy_gpu_zone_end_data data) {
    context *gpu = lock_context(data.context);
    if (!gpu) {
        return;
    }
    batch **link = find_open_batch(gpu);
    link = *link ? link : &gpu->open_batches; /* a job may end on another thread */
    if (*link) {
        end_innermost_zone(gpu, link, data.queryId);
    } else {
        zoe_gpu_mistake(0,
                        "___tracy_emit_gpu_zone_end: the context has no open zone; begin one first",
                        ZOE_STRLEN);
    }
    zoe_mutex_unlock(&mutex);
}

void ___tracy_emit_gpu_time(struct ___tracy_gpu_time_data data) {
    context *gpu = lock_context(data.context);
    if (gpu) {
        resolve_query(gpu, data.queryId, &data.gpuTime);
        zoe_mutex_unlock(&mutex);
    }
}

#define DEFINE_SERIAL_VARIANT(name, type)                                            \
    void ___tracy_emit_gpu_##name##_serial(struct ___tracy_gpu_##type##_data data) { \
        ___tracy_emit_gpu_##name(data);                                              \
    }
ZOE_TRACY_GPU_FUNCTIONS(DEFINE_SERIAL_VARIANT)
