#include "tool/record/recording.h"

#include <stdio.h>
#include <string.h>

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "tool/capture/capture.h"
#include "tool/cli/output.h"
#include "tool/record/platform.h"
#include "tool/record/progress.h"

static zoe_os_error open_file(zoe_recording *self) {
    self->handle = zoe_open_recording_file(self->path, &self->created);
    return zoe_is_valid_handle(self->handle) ? ZOE_OS_ERROR_NONE : zoe_os_get_last_error();
}

static zoe_os_error open_unused_name(zoe_recording *self, const char *stem) {
    snprintf(self->path, sizeof self->path, "%s.zoe", stem);
    zoe_os_error error = open_file(self);
    for (unsigned number = 2; error == ZOE_OS_ERROR_EXISTS || error == ZOE_OS_ERROR_BUSY;
         number++) {
        snprintf(self->path, sizeof self->path, "%s-%u.zoe", stem, number);
        error = open_file(self);
    }
    return error;
}

bool zoe_recording_open(zoe_recording *recording, const char *path, const char *stem, bool force) {
    *recording = (zoe_recording){.handle = ZOE_NO_HANDLE};
    zoe_os_error error = ZOE_OS_ERROR_NAME_TOO_LONG;
    if (!path) {
        error = open_unused_name(recording, stem);
    } else if (snprintf(recording->path, ZOE_RECORDING_PATH_SIZE, "%s", path) <
               ZOE_RECORDING_PATH_SIZE) {
        error = open_file(recording);
    }
    if (error && !(error == ZOE_OS_ERROR_EXISTS && force)) {
        zoe_log_write_error(recording->path, error);
        return false;
    }
    return true;
}

void zoe_recording_fail(zoe_recording *recording, zoe_os_error error) {
    if (!recording->failed) {
        recording->failed = true;
        zoe_show_progress(nullptr);
        zoe_log_write_error(recording->path, error);
    }
}

zoe_writer *zoe_recording_get_writer(zoe_recording *recording) {
    if (!recording->writer && !recording->failed) {
        if (!zoe_is_valid_handle(recording->handle)) {
            recording->handle = zoe_os_create_capture(recording->path, true);
        }
        recording->writer =
            zoe_is_valid_handle(recording->handle) ? zoe_writer_create(recording->handle) : nullptr;
        if (!recording->writer) {
            zoe_recording_fail(recording, zoe_os_get_last_error());
        }
    }
    return recording->failed ? nullptr : recording->writer;
}

static zoe_open_stream *find_open_stream(zoe_recording *self, uint64_t id) {
    for (size_t i = 0; i < self->open.count; i++) {
        if (self->open.items[i].id == id) {
            return &self->open.items[i];
        }
    }
    return nullptr;
}

static void count_events(zoe_recording *self, zoe_stream_end *last_position,
                         const zoe_chunk *chunk) {
    if (chunk->header.sequence < last_position->chunks || !zoe_events_open(&self->reader, chunk)) {
        return;
    }
    const zoe_directory *directory = &self->reader.directory;
    /* Events before the first chunk precede the recording, so they are not counted as lost. */
    if (last_position->chunks > 0 && directory->events_before > last_position->events) {
        self->lost += directory->events_before - last_position->events;
    }
    self->events += directory->events;
    self->lost += directory->lost;
    last_position->chunks = chunk->header.sequence + 1;
    last_position->events = zoe_count_events_after(directory);
    last_position->time_ns = directory->end_ns;
}

static void update_stream_state(zoe_recording *self, const zoe_chunk *chunk) {
    zoe_open_stream *stream = find_open_stream(self, chunk->header.stream);
    zoe_process process;
    if (!stream && zoe_process_read(&self->codec, chunk, &process) &&
        strcmp(process.clock, ZOE_MISSING_CLOCK) != 0) {
        zoe_open_stream opened = {chunk->header.stream, {.time_ns = process.start_ns}};
        self->streams += zoe_array_push(&self->open, opened);
    } else if (stream && chunk->header.type == ZOE_CHUNK_EVENTS) {
        count_events(self, &stream->last_position, chunk);
    } else if (stream && chunk->header.type == ZOE_CHUNK_END) {
        *stream = self->open.items[--self->open.count];
    }
}

void zoe_recording_add(zoe_recording *recording, const zoe_chunk *chunk) {
    zoe_writer *writer = zoe_recording_get_writer(recording);
    if (writer && zoe_writer_add(writer, chunk)) {
        recording->bytes += chunk->bytes.size;
        update_stream_state(recording, chunk);
    } else {
        zoe_recording_fail(recording, zoe_os_get_last_error());
    }
}

/* Frees `bytes`, which hold one chunk if `is_encoded`. */
static void add_generated_chunk(zoe_recording *self, zoe_buffer *bytes, bool is_encoded) {
    zoe_chunk chunk;
    if (is_encoded) {
        zoe_chunk_parse(zoe_buffer_to_slice(bytes), &chunk);
        zoe_recording_add(self, &chunk);
    } else {
        zoe_recording_fail(self, ZOE_OS_ERROR_NO_MEMORY);
    }
    zoe_array_free(bytes);
}

void zoe_recording_end(zoe_recording *recording, uint64_t stream, const zoe_stream_end *end) {
    zoe_buffer bytes = {0};
    add_generated_chunk(recording, &bytes, zoe_end_write(&recording->codec, &bytes, stream, end));
}

void zoe_recording_add_missing(zoe_recording *recording, uint32_t pid, const char *program,
                               const char *cause, int64_t start_ns) {
    zoe_process process = {.pid = pid,
                           .start_ns = start_ns,
                           .start_unix_ns =
                               zoe_os_get_unix_time_ns() - (zoe_os_get_time_ns() - start_ns),
                           .clock = ZOE_MISSING_CLOCK};
    snprintf(process.program, sizeof process.program, "%s", program);
    snprintf(process.build, sizeof process.build, "%s", cause);
    zoe_buffer bytes = {0};
    add_generated_chunk(
        recording, &bytes,
        zoe_process_write(&recording->codec, &bytes, zoe_os_generate_random_id(), &process));
}

void zoe_recording_detach(zoe_recording *recording, uint64_t stream) {
    zoe_open_stream *open = find_open_stream(recording, stream);
    if (open) {
        open->last_position.reason = ZOE_END_DETACHED;
        zoe_recording_end(recording, stream, &open->last_position);
    }
}

bool zoe_recording_close(zoe_recording *recording) {
    bool has_started = recording->writer != nullptr;
    if (has_started && !zoe_writer_finish(recording->writer)) {
        zoe_recording_fail(recording, zoe_os_get_last_error());
    }
    if (zoe_is_valid_handle(recording->handle)) {
        if (recording->created && !has_started) {
            zoe_os_remove(recording->path);
        }
        if (!zoe_close_recording_file(recording->handle, &recording->bytes)) {
            zoe_recording_fail(recording, zoe_os_get_last_error());
        }
    }
    zoe_array_free(&recording->open);
    zoe_events_free(&recording->reader);
    zoe_codec_free(&recording->codec);
    return has_started && !recording->failed;
}
