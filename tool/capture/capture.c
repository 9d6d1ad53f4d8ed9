/* Opens and closes a capture, and reports its integrity. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/os/file_access.h"
#include "tool/capture/counter_plots.h"
#include "tool/capture/file.h"
#include "tool/capture/frame_sets.h"

/* How many bytes to search for a chunk header before rejecting a file as another format. */
static constexpr size_t MAX_PROBE_BYTES = 8 << 20;

void zoe_file_read(const zoe_capture_file *file, uint64_t offset, size_t size, zoe_buffer *out) {
    zoe_buffer_clear(out);
    uint8_t *destination = zoe_buffer_reserve(out, size);
    out->count = destination ? zoe_os_read_at(file->handle, offset, destination, size) : 0;
}

void zoe_file_count_damage(zoe_capture_file *file, uint64_t offset, uint64_t size,
                           uint64_t events) {
    zoe_mutex_lock(&file->damage_lock);
    if (!zoe_map_get(&file->damage_by_offset, offset)) {
        zoe_map_put(&file->damage_by_offset, offset, 1);
        file->damaged_bytes += size;
        file->damaged_events = zoe_add_saturating_u64(file->damaged_events, events);
    }
    zoe_mutex_unlock(&file->damage_lock);
}

/* ---- Opening ---- */

#define REJECT(error, ...) (snprintf(error, ZOE_CAPTURE_ERROR_SIZE, __VA_ARGS__), false)

static bool has_trace_signature(zoe_slice start) {
    static const char *const signatures[] = {"{", "[", "\x1f\x8b", "\xef\xbb\xbf", "START_POINT"};
    for (size_t i = 0; i < ZOE_COUNT_OF(signatures); i++) {
        size_t length = strlen(signatures[i]);
        if (start.size >= length && memcmp(start.data, signatures[i], length) == 0) {
            return true;
        }
    }
    return false;
}

static bool check_format(const zoe_capture *capture, const char *path, char *error) {
    zoe_buffer bytes = {0};
    zoe_chunk chunk;
    zoe_file_read(capture->file, 0, ZOE_CHUNK_HEADER_SIZE, &bytes);
    zoe_chunk_status status = zoe_chunk_parse(zoe_buffer_to_slice(&bytes), &chunk);
    bool is_trace = has_trace_signature(zoe_buffer_to_slice(&bytes));
    if (status == ZOE_CHUNK_DAMAGED) {
        zoe_file_read(capture->file, 0, ZOE_MIN(capture->file_size, MAX_PROBE_BYTES), &bytes);
        size_t chunk_offset = zoe_chunk_find(zoe_buffer_to_slice(&bytes));
        if (chunk_offset + ZOE_CHUNK_HEADER_SIZE <= bytes.count) {
            status = zoe_chunk_parse(
                (zoe_slice){bytes.items + chunk_offset, bytes.count - chunk_offset}, &chunk);
        }
    }
    zoe_array_free(&bytes);
    if (status == ZOE_CHUNK_UNSUPPORTED_VERSION) {
        return REJECT(error,
                      "%s has capture format version %u, and this zoe reads version %u; open it "
                      "with the zoe that recorded it, or a newer one",
                      path, chunk.header.version, ZOE_FORMAT_VERSION);
    }
    if (status == ZOE_CHUNK_DAMAGED) {
        return REJECT(error, "%s is not a Zoetrope capture; %s", path,
                      is_trace ? "if it is a trace, convert it with zoe import"
                               : "create one with zoe record or zoe import");
    }
    return true;
}

static bool open_file(zoe_capture *capture, const char *path, char *error) {
    zoe_capture_file *file = capture->file;
    file->handle = zoe_os_open_random_access(path);
    zoe_file_status status;
    if (!zoe_is_valid_handle(file->handle) || !zoe_os_get_handle_status(file->handle, &status)) {
        zoe_os_error cause = zoe_os_get_last_error();
        return REJECT(error, "cannot open %s: %s; %s", path, zoe_os_describe_error(cause),
                      cause == ZOE_OS_ERROR_NOT_FOUND
                          ? "check the path, or create a capture with zoe record"
                          : "check the path and its permissions");
    }
    if (status.kind != ZOE_FILE_KIND_REGULAR) {
        return REJECT(error, "%s is %s", path,
                      status.kind == ZOE_FILE_KIND_DIRECTORY
                          ? "a directory; specify a capture inside it"
                          : "a pipe or a device, which is not seekable; save it to a file first");
    }
    capture->file_size = status.size;
    if (capture->file_size == 0 && file->mode == ZOE_CAPTURE_STATIC) {
        return REJECT(error, "%s is empty; record it again, and check for free disk space", path);
    }
    return check_format(capture, path, error);
}

static uint64_t count_main_frames(const zoe_capture_stream *stream) {
    const zoe_capture_set *set = zoe_capture_find_set(stream, stream->main_set);
    return set ? set->count : 0;
}

static bool is_better_main_stream(const zoe_capture_stream *left, const zoe_capture_stream *right) {
    if (zoe_stream_is_missing(left) != zoe_stream_is_missing(right)) {
        return zoe_stream_is_missing(right);
    }
    if (zoe_stream_is_counters(left) != zoe_stream_is_counters(right)) {
        return zoe_stream_is_counters(right);
    }
    return count_main_frames(left) != count_main_frames(right)
               ? count_main_frames(left) > count_main_frames(right)
               : left->events > right->events;
}

static void update_summary(zoe_capture *capture) {
    capture->main_stream = 0;
    for (uint32_t i = 0; i < capture->streams.count; i++) {
        zoe_capture_stream *stream = &capture->streams.items[i];
        const zoe_stream_progress *progress = &capture->file->progress.items[i];
        stream->ended = progress->has_end && stream->end.chunks >= progress->next_sequence;
        zoe_stream_select_main_set(stream);
        if (!progress->has_events) {
            stream->start_ns = stream->process.start_ns;
        }
        stream->end_ns = ZOE_MAX(stream->end_ns, stream->start_ns);
        if (stream->ended) {
            stream->end_ns = ZOE_MAX(stream->end_ns, stream->end.time_ns);
        }
        capture->start_ns = i ? ZOE_MIN(capture->start_ns, stream->start_ns) : stream->start_ns;
        capture->end_ns = ZOE_MAX(capture->end_ns, stream->end_ns);
        if (is_better_main_stream(stream, &capture->streams.items[capture->main_stream])) {
            capture->main_stream = i;
        }
    }
}

static bool read_index(zoe_capture *capture, const char *path, char *error) {
    zoe_capture_file *file = capture->file;
    zoe_chain_open(capture);
    zoe_names_update(capture);
    if (file->exceeded_limit) {
        return REJECT(error, "%s exceeds the limit of %s; record fewer programs at a time", path,
                      file->exceeded_limit);
    }
    if (file->out_of_memory) {
        return REJECT(error, "out of memory while opening %s; free some memory and try again",
                      path);
    }
    if (capture->streams.count == 0 && file->mode == ZOE_CAPTURE_STATIC) {
        return REJECT(error, "%s holds no recording: %s", path,
                      file->closed ? "no program sent any data; check that it uses Zoetrope"
                                   : "it is truncated or damaged before its first event; record it "
                                     "again, and check for free disk space");
    }
    update_summary(capture);
    return true;
}

zoe_capture *zoe_capture_open(const char *path, zoe_capture_mode mode,
                              char error[ZOE_CAPTURE_ERROR_SIZE]) {
    zoe_capture *capture = calloc(1, sizeof *capture);
    zoe_capture_file *file = calloc(1, sizeof *file);
    if (!capture || !file) {
        free(capture);
        free(file);
        (void)REJECT(error, "out of memory while opening %s; free some memory and try again", path);
        return nullptr;
    }
    capture->file = file;
    file->mode = mode;
    if (!open_file(capture, path, error) || !read_index(capture, path, error)) {
        zoe_capture_close(capture);
        return nullptr;
    }
    return capture;
}

bool zoe_capture_refresh(zoe_capture *capture) {
    zoe_capture_file *file = capture->file;
    zoe_file_status status;
    if (file->mode != ZOE_CAPTURE_GROWING || !zoe_os_get_handle_status(file->handle, &status) ||
        status.size <= capture->file_size) {
        return false;
    }
    uint64_t position = file->position;
    capture->file_size = status.size;
    zoe_chain_extend(capture);
    zoe_names_update(capture);
    update_summary(capture);
    return file->position > position;
}

void zoe_capture_close(zoe_capture *capture) {
    if (!capture) {
        return;
    }
    zoe_capture_file *file = capture->file;
    while (file->pages.count > 0) {
        zoe_page_remove_last(capture);
    }
    for (size_t i = 0; i < capture->streams.count; i++) {
        zoe_capture_stream *stream = &capture->streams.items[i];
        zoe_dictionary_free(&stream->dictionary);
        zoe_threads_free(&stream->threads);
        zoe_array_free(&stream->site_names);
        zoe_array_free(&stream->sets);
        zoe_array_free(&stream->gaps);
    }
    zoe_capture_free_cached_loaders(capture);
    zoe_os_close(file->handle);
    zoe_array_free(&capture->streams);
    zoe_array_free(&capture->names);
    zoe_map_free(&file->name_by_hash);
    zoe_array_free(&file->pages);
    zoe_array_free(&file->progress);
    zoe_map_free(&file->stream_by_id);
    zoe_map_free(&file->damage_by_offset);
    zoe_codec_free(&file->codec);
    zoe_indexer_destroy(file->indexer);
    free(file);
    free(capture);
}

const zoe_capture_thread *zoe_capture_find_thread(const zoe_capture_stream *stream,
                                                  uint32_t thread) {
    return zoe_threads_find(&stream->threads, thread);
}

bool zoe_stream_is_counters(const zoe_capture_stream *stream) {
    return strcmp(stream->process.clock, ZOE_COUNTERS_CLOCK) == 0;
}

/* ---- Integrity ---- */

bool zoe_stream_is_missing(const zoe_capture_stream *stream) {
    return strcmp(stream->process.clock, ZOE_MISSING_CLOCK) == 0;
}

zoe_capture_integrity zoe_capture_get_integrity(const zoe_capture *capture) {
    zoe_capture_file *file = capture->file;
    zoe_mutex_lock(&file->damage_lock);
    zoe_capture_integrity integrity = {
        .complete = true,
        .is_truncated = file->mode == ZOE_CAPTURE_STATIC &&
                        (!file->closed || file->position < capture->file_size),
        .lost_events = file->damaged_events,
        .damaged_chunks = file->damage_by_offset.count,
        .damaged_bytes = file->damaged_bytes,
    };
    zoe_mutex_unlock(&file->damage_lock);
    for (size_t i = 0; i < capture->streams.count; i++) {
        integrity.complete &= capture->streams.items[i].ended;
        integrity.lost_events =
            zoe_add_saturating_u64(integrity.lost_events, capture->streams.items[i].lost_events);
    }
    return integrity;
}

static void describe_missing_processes(const zoe_capture *capture, char *text, size_t size) {
    const zoe_process *first = nullptr;
    size_t count = 0;
    for (size_t i = 0; i < capture->streams.count; i++) {
        if (zoe_stream_is_missing(&capture->streams.items[i]) && count++ == 0) {
            first = &capture->streams.items[i].process;
        }
    }
    if (count == 1) {
        snprintf(text, size, "; %.32s (pid %u) is missing", first->program, first->pid);
    } else if (count > 1) {
        snprintf(text, size, "; %zu processes are missing, among them %.32s (pid %u)", count,
                 first->program, first->pid);
    }
}

static bool has_unterminated_stream(const zoe_capture *capture) {
    bool found = false;
    for (size_t i = 0; i < capture->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        found |= !stream->ended && !zoe_stream_is_missing(stream);
    }
    return found;
}

bool zoe_capture_describe_integrity(const zoe_capture *capture, char *text, size_t size) {
    zoe_capture_integrity integrity = zoe_capture_get_integrity(capture);
    const char *end_status =
        integrity.is_truncated             ? "; the file is truncated, so its end is missing"
        : has_unterminated_stream(capture) ? "; a program's recording stops without its end"
                                           : "";
    char processes[128] = "";
    describe_missing_processes(capture, processes, sizeof processes);
    char damage[96] = "";
    char loss[64] = "";
    if (integrity.damaged_chunks) {
        snprintf(damage, sizeof damage,
                 "; %" PRIu64 " damaged region%s (%" PRIu64 " bytes) could not be read",
                 integrity.damaged_chunks, integrity.damaged_chunks == 1 ? "" : "s",
                 integrity.damaged_bytes);
    }
    if (integrity.lost_events) {
        snprintf(loss, sizeof loss, "; %" PRIu64 " event%s missing", integrity.lost_events,
                 integrity.lost_events == 1 ? " is" : "s are");
    }
    char combined[384];
    bool is_incomplete =
        snprintf(combined, sizeof combined, "%s%s%s%s", end_status, processes, damage, loss) > 0;
    snprintf(text, size, "%s", is_incomplete ? combined + strlen("; ") : "");
    return is_incomplete;
}
