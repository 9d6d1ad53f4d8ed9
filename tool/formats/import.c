#include "tool/formats/common/import.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <string.h>

#include "tool/formats/chrome/trace.h"
#include "tool/formats/common/source.h"
#include "tool/formats/mantid/mantid.h"

/* Sparse traces would otherwise get a chunk for every few events. */
static constexpr size_t MIN_PASS_EVENTS = 4096;
/* The encoder needs a margin of one minute after the last event. */
static constexpr int64_t LATEST_NS = ZOE_MAX_TIME_NS - INT64_C(100000000000);

bool zoe_import_reject(zoe_import *import, const char *format, ...) {
    if (!import->error[0]) {
        size_t length =
            (size_t)snprintf(import->error, sizeof import->error, "%.500s", import->path);
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(import->error + length, sizeof import->error - length, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool zoe_import_check(zoe_import *import, zoe_os_error error) {
    if (error == ZOE_OS_ERROR_NO_MEMORY) {
        return zoe_import_reject(import, ": out of memory; free some memory and try again");
    }
    return !error ||
           zoe_import_reject(import,
                             ": cannot sort its events: %s; set TMPDIR to a disk with free space",
                             zoe_os_describe_error(error));
}

bool zoe_import_check_names(zoe_import *import, const zoe_builder_stream *stream) {
    /* One event can make a few definitions. */
    const zoe_interner *names = &stream->definitions;
    return (names->count + 8 < ZOE_MAX_DEFINITIONS &&
            names->arena_used + 4 * zoe_interner_get_entry_size(ZOE_MAX_NAME) <
                ZOE_DEFINITION_BYTES) ||
           zoe_import_reject(import,
                             ": a process has more distinct names than the limit of %u, or of %zu "
                             "MiB; move the parts that vary from the names into the arguments",
                             ZOE_MAX_DEFINITIONS, ZOE_DEFINITION_BYTES >> 20);
}

bool zoe_import_reject_depth(zoe_import *import) {
    return zoe_import_reject(
        import, ": zones nest deeper than the limit of %d; check that each has its end",
        ZOE_MAX_DEPTH);
}

uint32_t zoe_import_add_thread(zoe_import *import, zoe_builder_stream *stream, uint32_t os_thread,
                               size_t thread_count) {
    if (thread_count >= ZOE_IMPORT_MAX_THREADS) {
        zoe_import_reject(import, " has more threads than the limit of %d; import a part of it",
                          ZOE_IMPORT_MAX_THREADS);
        return 0;
    }
    uint32_t thread = zoe_builder_add_thread(stream, os_thread);
    zoe_import_check(import, import->builder.error);
    return thread;
}

void zoe_import_extend_time(zoe_import *import, int64_t start_ns, int64_t end_ns) {
    import->start_ns = ZOE_MIN(import->start_ns, start_ns);
    import->end_ns = ZOE_MAX(import->end_ns, end_ns);
}

static bool read_any_format(zoe_import *import, zoe_source *source) {
    zoe_slice start = zoe_source_peek(source);
    if (zoe_text_has_prefix(start, "{") || zoe_text_has_prefix(start, "[")) {
        return zoe_read_trace_events(import, source);
    }
    if (zoe_text_has_prefix(start, "START_POINT")) {
        return zoe_read_mantid(import, source);
    }
    if (zoe_text_has_prefix(start, "\x89ZOE")) {
        return zoe_import_reject(import,
                                 " is a capture already; open it with zoe report or zoe view");
    }
    if (zoe_text_has_prefix(start, "\xff\xfe") || zoe_text_has_prefix(start, "\xfe\xff")) {
        return zoe_import_reject(import, " is in UTF-16; save it as UTF-8");
    }
    if (start.size == 0) {
        return zoe_import_reject(import, " is empty; check the program that wrote it");
    }
    return zoe_source_reject(source, 0,
                             "this is neither trace-event JSON, which begins with [ or {, nor "
                             "Mantid's list, which begins with START_POINT; convert it to one");
}

static bool finalize_import(zoe_import *import) {
    for (size_t i = 0; i < import->builder.streams.count; i++) {
        zoe_builder_stream *stream = import->builder.streams.items[i];
        zoe_import_extend_time(import, stream->start_ns, stream->end_ns);
        stream->unfinished |= import->is_truncated;
        if (import->has_wall_clock && !stream->process.start_unix_ns) {
            stream->process.start_unix_ns =
                (int64_t)((uint64_t)import->zero_unix_ns + (uint64_t)stream->start_ns);
        }
    }
    if (import->start_ns > import->end_ns) {
        return zoe_import_reject(import, "%s no zone, counter or instant; check what was traced",
                                 import->is_truncated ? " is truncated, and has" : " has");
    }
    if (!zoe_import_is_in_time_range(import, ZOE_IMPORT_START_NS)) {
        return zoe_import_reject(import, " covers more than the limit of 73 years; check that its "
                                         "times come from one clock, in the right unit");
    }
    if (import->frame_zone && import->frames == 0) {
        return zoe_import_reject(import,
                                 " has no zone or instant named '%s'; import it without "
                                 "--frame-zone, and find the name with zoe report",
                                 import->frame_zone);
    }
    return true;
}

bool zoe_import_read(zoe_import *import, zoe_handle handle) {
    import->start_ns = INT64_MAX;
    import->end_ns = INT64_MIN;
    import->builder.min_events_per_pass = MIN_PASS_EVENTS;
    zoe_source source;
    bool ok = zoe_source_open(&source, import, handle) && read_any_format(import, &source);
    zoe_source_close(&source);
    return ok && !import->error[0] && zoe_import_check(import, import->builder.error) &&
           zoe_import_check(import, import->builder.events.error) && finalize_import(import);
}

bool zoe_import_is_in_time_range(const zoe_import *import, int64_t start_ns) {
    int64_t end_ns;
    return start_ns >= 0 && !ckd_add(&end_ns, start_ns, import->end_ns - import->start_ns) &&
           end_ns <= LATEST_NS;
}

bool zoe_import_write(zoe_import *import, zoe_writer *writer, int64_t start_ns) {
    zoe_capture_builder *builder = &import->builder;
    if (zoe_builder_write(builder, writer, start_ns - import->start_ns)) {
        return true;
    }
    if (builder->has_too_many_overlaps) {
        return zoe_import_reject(import,
                                 ": more zones overlap on one thread than the limit of %d; move "
                                 "them to separate threads",
                                 ZOE_BUILDER_MAX_OVERFLOW_THREADS);
    }
    return builder->exceeds_max_depth && zoe_import_reject_depth(import);
}

void zoe_import_free(zoe_import *import) {
    zoe_builder_free(&import->builder);
}
