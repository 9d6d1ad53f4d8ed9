#include "gpu/cuda/records.h"

#include <stdio.h>
#include <string.h>

#include "core/base/allocator.h"
#include "core/base/array.h"
#include "core/gpu/submits.h"
#include "core/os/assert.h"
#include "core/os/demangle.h"
#include "core/os/memory.h"
#include "gpu/cuda/launches.h"

static constexpr size_t BATCH_CAPACITY = 64;
static constexpr size_t MAX_KERNELS = 16384;
/* Bounds the tracks of a program that creates a stream for every job. */
static constexpr size_t MAX_TRACKS = 1024;
static constexpr uint32_t OTHER_STREAMS = UINT32_MAX;
static constexpr size_t DETAILS_SIZE = 160;

/* The layouts of CUPTI 12.0. Later releases add members only at the end. */
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
typedef CUpti_ActivityMemcpyPtoP4 peer_copy_record;
typedef CUpti_ActivityMemset4 fill_record;

static const char *const copy_names[] = {
    [CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN] = "copy",
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = "copy host to device",
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = "copy device to host",
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = "copy host to array",
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = "copy array to host",
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = "copy array to array",
    [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = "copy array to device",
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = "copy device to array",
    [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = "copy device to device",
    [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = "copy host to host",
    [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = "copy peer to peer",
};

typedef struct cached_kernel {
    zoe_site site;
    uint64_t verified_serial; /* of the last buffer for which `symbol` was compared */
    char symbol[];
} cached_kernel;

typedef struct span_batch {
    size_t count;
    zoe_gpu_span spans[BATCH_CAPACITY];
    zoe_gpu_track tracks[BATCH_CAPACITY];
    zoe_cuda_match matches[BATCH_CAPACITY];
    char details[BATCH_CAPACITY][DETAILS_SIZE];
} span_batch;

static void clear_kernel_cache(zoe_cuda_records *records) {
    for (size_t i = 0; i < records->kernels.capacity; i++) {
        zoe_deallocate(zoe_map_value_to_pointer(records->kernels.slots[i].value));
    }
    zoe_map_free(&records->kernels);
}

/* The cache is keyed by the address of `symbol`. The text is compared once per buffer, since the
 * addresses of an unloaded module may be reused. */
static zoe_site get_kernel_site(zoe_cuda_records *records, const char *symbol) {
    symbol = symbol ? symbol : "kernel";
    cached_kernel *cached = zoe_map_get_pointer(&records->kernels, (uintptr_t)symbol);
    if (cached && (cached->verified_serial == records->buffer_serial ||
                   strcmp(cached->symbol, symbol) == 0)) {
        cached->verified_serial = records->buffer_serial;
        return cached->site;
    }
    char *name = zoe_os_demangle(symbol, false);
    zoe_site site = zoe_site_named(0, name ? name : symbol, ZOE_STRLEN);
    zoe_os_deallocate(name);

    if (cached) {
        zoe_map_remove(&records->kernels, (uintptr_t)symbol);
        zoe_deallocate(cached);
    } else if (records->kernels.count == MAX_KERNELS) {
        clear_kernel_cache(records);
    }
    size_t size = strlen(symbol) + 1;
    cached_kernel *added = zoe_allocate(sizeof *added + size);
    if (added && zoe_map_put_pointer(&records->kernels, (uintptr_t)symbol, added)) {
        added->site = site;
        added->verified_serial = records->buffer_serial;
        memcpy(added->symbol, symbol, size);
    } else {
        zoe_deallocate(added);
    }
    return site;
}

static zoe_site get_cached_site(zoe_site *site, const char *name) {
    if (!*site) {
        *site = zoe_site_named(0, name, ZOE_STRLEN);
    }
    return *site;
}

static zoe_site get_copy_site(zoe_cuda_records *records, uint8_t kind) {
    size_t index = kind < ZOE_COUNT_OF(copy_names) ? kind : CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN;
    return get_cached_site(&records->copy_sites[index], copy_names[index]);
}

static zoe_gpu_track create_track(uint32_t ordinal, uint32_t context, uint32_t stream) {
    char model[128];
    CUdevice handle;
    if (zoe_cupti.cuDeviceGet(&handle, (int)ordinal) != CUDA_SUCCESS ||
        zoe_cupti.cuDeviceGetName(model, sizeof model, handle) != CUDA_SUCCESS) {
        strcpy(model, "GPU"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy): it fits */
    }
    char device[160];
    snprintf(device, sizeof device, "%s (device %u)", model, ordinal);
    char name[32] = "other streams";
    if (stream != OTHER_STREAMS) {
        snprintf(name, sizeof name, "stream %u", stream);
    }
    return zoe_gpu_track_create(
        &(zoe_gpu_track_desc){name, ZOE_STRLEN, "CUDA", ZOE_STRLEN, device, ZOE_STRLEN, context});
}

static zoe_gpu_track find_or_create_track(zoe_cuda_records *records, uint32_t device,
                                          uint32_t context, uint32_t stream) {
    uint64_t track = zoe_map_get(&records->tracks, (uint64_t)context << 32 | stream);
    records->is_last_track_shared = !track && records->tracks.count >= MAX_TRACKS;
    if (records->is_last_track_shared) {
        context = device;
        stream = OTHER_STREAMS;
        track = zoe_map_get(&records->tracks, (uint64_t)context << 32 | stream);
    }
    if (!track) {
        track = create_track(device, context, stream);
        zoe_map_put(&records->tracks, (uint64_t)context << 32 | stream, track);
    }
    return (zoe_gpu_track)track;
}

static inline zoe_gpu_track get_stream_track(zoe_cuda_records *records, uint32_t device,
                                             uint32_t context, uint32_t stream) {
    uint64_t key = (uint64_t)context << 32 | stream;
    if (!records->last_track || records->last_stream_key != key) {
        records->last_stream_key = key;
        records->last_track = find_or_create_track(records, device, context, stream);
    }
    return records->last_track;
}

/* snprintf would take longer than the rest of the conversion of a record. */
static inline char *append_number(char *cursor, const char *label, uint32_t value) {
    size_t length = strlen(label);
    memcpy(cursor, label, length + 1);
    cursor += length;
    char *end = cursor + 1;
    if (value < 10) {
        *cursor = (char)('0' + value);
        return end;
    }
    for (uint32_t remaining = value; remaining >= 10; remaining /= 10) {
        end++;
    }
    for (char *digit = end; digit != cursor; value /= 10) {
        *--digit = (char)('0' + value % 10);
    }
    return end;
}

static size_t format_launch_details(const kernel_record *record, char text[DETAILS_SIZE]) {
    char *cursor = append_number(text, "grid ", (uint32_t)record->gridX);
    cursor = append_number(cursor, "x", (uint32_t)record->gridY);
    cursor = append_number(cursor, "x", (uint32_t)record->gridZ);
    cursor = append_number(cursor, ", block ", (uint32_t)record->blockX);
    cursor = append_number(cursor, "x", (uint32_t)record->blockY);
    cursor = append_number(cursor, "x", (uint32_t)record->blockZ);
    uint32_t shared_bytes =
        (uint32_t)record->staticSharedMemory + (uint32_t)record->dynamicSharedMemory;
    if (shared_bytes) {
        cursor = append_number(cursor, ", shared bytes ", shared_bytes);
    }
    if (record->graphId) {
        cursor = append_number(cursor, ", graph ", record->graphId);
    }
    return (size_t)(cursor - text);
}

/* The four kinds of record have these members, though not all at the same offsets. */
#define READ_COMMON_MEMBERS(record)                                                             \
    (span->begin = (record)->start, span->end = (record)->end,                                  \
     batch->matches[index].correlation = (record)->correlationId, graph_id = (record)->graphId, \
     batch->tracks[index] =                                                                     \
         get_stream_track(records, (record)->deviceId, (record)->contextId, (record)->streamId))

static void add_record(zoe_cuda_records *records, span_batch *batch,
                       const CUpti_Activity *activity) {
    size_t index = batch->count;
    char *details = batch->details[index];
    zoe_gpu_span *span = &batch->spans[index];
    *span = (zoe_gpu_span){.text = details};
    uint32_t graph_id;
    batch->matches[index].is_kernel = activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
                                      activity->kind == CUPTI_ACTIVITY_KIND_KERNEL;
    if (batch->matches[index].is_kernel) {
        const kernel_record *record = (const kernel_record *)activity;
        READ_COMMON_MEMBERS(record);
        span->site = get_kernel_site(records, record->name);
        span->text_length = format_launch_details(record, details);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const copy_record *record = (const copy_record *)activity;
        READ_COMMON_MEMBERS(record);
        span->site = get_copy_site(records, record->copyKind);
        span->bytes = record->bytes;
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const peer_copy_record *record = (const peer_copy_record *)activity;
        READ_COMMON_MEMBERS(record);
        span->site = get_copy_site(records, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
        span->bytes = record->bytes;
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const fill_record *record = (const fill_record *)activity;
        READ_COMMON_MEMBERS(record);
        span->site = get_cached_site(&records->fill_site, "memset");
        span->bytes = record->bytes;
    } else {
        return;
    }
    if (graph_id && !span->text_length) {
        span->text_length = (size_t)(append_number(details, "graph ", graph_id) - details);
    }
    if (records->is_last_track_shared) {
        char *end =
            append_number(details + span->text_length, span->text_length ? ", stream " : "stream ",
                          (uint32_t)records->last_stream_key);
        span->text_length = (size_t)(end - details);
    }
    ZOE_ASSERT(span->text_length < DETAILS_SIZE);
    batch->count++;
}

/* Emits all spans on the track of span `first` in one call, since each call has a fixed cost. It
 * sets their tracks to 0, which marks a span as done. */
static void emit_track_spans(const zoe_cuda_records *records, span_batch *batch, size_t first,
                             int64_t completed_ns) {
    zoe_gpu_track track = batch->tracks[first];
    zoe_gpu_span spans[BATCH_CAPACITY];
    size_t count = 0;
    for (size_t i = first; i < batch->count; i++) {
        if (batch->tracks[i] == track) {
            spans[count++] = batch->spans[i];
            batch->tracks[i] = 0;
        }
    }
    zoe_gpu_spans(track, records->clock, spans, count, completed_ns);
}

static void emit_batch(zoe_cuda_records *records, span_batch *batch, int64_t completed_ns,
                       bool is_forced) {
    zoe_cuda_launches_match(batch->matches, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        zoe_gpu_span *span = &batch->spans[i];
        const zoe_cuda_match *match = &batch->matches[i];
        span->submit = match->kind >= ZOE_CUDA_MATCHED ? &match->submit : nullptr;
        if (match->kind == ZOE_CUDA_STALE) {
            batch->tracks[i] = 0;
        } else if (span->end == 0) {
            /* Without a forced flush, an `end` of 0 means that CUPTI ran out of device memory. */
            zoe_gpu_lose(batch->tracks[i], span->submit,
                         is_forced ? ZOE_GPU_LOST_UNFINISHED : ZOE_GPU_LOST_DROPPED, 1);
            batch->tracks[i] = 0;
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->tracks[i]) {
            emit_track_spans(records, batch, i, completed_ns);
        }
    }
    uint64_t ticks = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->matches[i].kind == ZOE_CUDA_MATCHED_LAST) {
            zoe_gpu_submit_end_at(&batch->matches[i].submit, &ticks);
        }
    }
    batch->count = 0;
}

void zoe_cuda_records_read(zoe_cuda_records *records, zoe_cuda_buffer *buffer, bool is_forced) {
    span_batch batch;
    batch.count = 0;
    records->buffer_serial = buffer->serial;
    CUpti_Activity *activity = nullptr;
    while (buffer->used_bytes &&
           zoe_cupti.cuptiActivityGetNextRecord(buffer->bytes, buffer->used_bytes, &activity) ==
               CUPTI_SUCCESS) {
        add_record(records, &batch, activity);
        if (batch.count == BATCH_CAPACITY) {
            emit_batch(records, &batch, buffer->completed_ns, is_forced);
        }
    }
    emit_batch(records, &batch, buffer->completed_ns, is_forced);
}

void zoe_cuda_records_free(zoe_cuda_records *records) {
    clear_kernel_cache(records);
    zoe_map_free(&records->tracks);
}
