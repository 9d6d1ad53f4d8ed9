/* Converts another profiler's trace to a capture. It prints nothing. One thread at a time may use
 * an import. Its memory grows with names, threads and frames, and is nearly independent of the
 * event count. */
#ifndef ZOE_TOOL_FORMATS_COMMON_IMPORT_H
#define ZOE_TOOL_FORMATS_COMMON_IMPORT_H

#include "core/os/handle.h"
#include "tool/capture/capture.h"
#include "tool/capture/capture_builder.h"

#define ZOE_IMPORT_MAX_PROCESSES 1024
#define ZOE_IMPORT_MAX_THREADS 100000
#define ZOE_IMPORT_MAX_OPERATIONS 4096   /* concurrent async operations in a process */
#define ZOE_IMPORT_MAX_NESTING 1000      /* of JSON's arrays and objects */
#define ZOE_IMPORT_MAX_TOKEN (64u << 20) /* bytes in one JSON string or number, or in one line */

/* The reasons for skipping an event. */
#define ZOE_SKIP_REASONS(ROW)                                \
    ROW(ASYNC, "async operations with too many at once")     \
    ROW(NO_ID, "async and flow events with no id")           \
    ROW(SAMPLE, "stack samples")                             \
    ROW(OBJECT, "object snapshots and memory dumps")         \
    ROW(SYSTEM, "system traces")                             \
    ROW(METADATA, "metadata events")                         \
    ROW(GPU_ANNOTATION, "GPU waits and annotations")         \
    ROW(UNKNOWN, "events of unknown phase")                  \
    ROW(UNTIMED, "events with no usable time or duration")   \
    ROW(UNMATCHED_END, "ends with no begin")                 \
    ROW(NOT_A_NUMBER, "counter values that are not numbers") \
    ROW(ARGUMENT, "arguments that were too long or too many")

#define ZOE_SKIP_ENUMERATOR(name, text) ZOE_SKIP_##name,
typedef enum zoe_skip {
    ZOE_SKIP_REASONS(ZOE_SKIP_ENUMERATOR) ZOE_SKIP_COUNT
} zoe_skip;

/* Set `path` and `frame_zone`, and zero the rest. It must not move after zoe_import_read. */
typedef struct zoe_import {
    const char *path;       /* for messages */
    const char *frame_zone; /* a name or glob of the zones that end frames; or nullptr */

    uint64_t zones;
    uint64_t spans;
    uint64_t frames;
    uint64_t plot_values;
    uint64_t messages;
    uint64_t unfinished; /* zones with no end */
    uint64_t skipped[ZOE_SKIP_COUNT];
    bool is_truncated; /* the trace ends unexpectedly */
    int64_t start_ns;  /* on the trace's clock */
    int64_t end_ns;
    bool has_wall_clock;
    int64_t zero_unix_ns; /* the wall clock at the trace's time 0 */
    /* The file, the cause, the position if there is one, and the remedy. */
    char error[ZOE_CAPTURE_ERROR_SIZE];

    zoe_capture_builder builder;
} zoe_import;

/* Reads a trace, optionally gzipped, to its end, and closes `handle`. On failure, sets `error` and
 * returns false. */
[[nodiscard]] bool zoe_import_read(zoe_import *import, zoe_handle handle);
/* Writes the capture, once, beginning at `start_ns`, which must pass zoe_import_is_in_time_range.
 * On failure, returns false and sets `error` if the trace exceeds a limit, or else the last
 * error. */
[[nodiscard]] bool zoe_import_write(zoe_import *import, zoe_writer *writer, int64_t start_ns);
bool zoe_import_is_in_time_range(const zoe_import *import, int64_t start_ns);
void zoe_import_free(zoe_import *import);

/* The start time of a trace that is not added to another capture. */
#define ZOE_IMPORT_START_NS INT64_C(1000000000)

/* ---- For the readers of each format ---- */

/* Sets `error` to the path and the formatted text, unless it is set already. Returns false. */
__attribute__((format(printf, 2, 3))) bool zoe_import_reject(zoe_import *import, const char *format,
                                                             ...);
/* Rejects the import for a failed allocation or temporary file. True for ZOE_OS_ERROR_NONE. */
bool zoe_import_check(zoe_import *import, zoe_os_error error);
/* Rejects the import unless `allocated` is true, and returns `allocated`. */
static inline bool zoe_import_check_memory(zoe_import *import, bool allocated) {
    return allocated || zoe_import_check(import, ZOE_OS_ERROR_NO_MEMORY);
}
/* Rejects the import if the definition table of `stream` is full. */
bool zoe_import_check_names(zoe_import *import, const zoe_builder_stream *stream);
bool zoe_import_reject_depth(zoe_import *import);
/* A new thread's number; past the limit, sets `error` and returns 0. `thread_count` covers all
 * streams. */
uint32_t zoe_import_add_thread(zoe_import *import, zoe_builder_stream *stream, uint32_t os_thread,
                               size_t thread_count);
/* Extends the import's time range, which always includes those of its streams. */
void zoe_import_extend_time(zoe_import *import, int64_t start_ns, int64_t end_ns);

#endif
