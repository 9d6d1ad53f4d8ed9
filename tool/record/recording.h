/* The file that `zoe record` writes, with its totals. One thread at a time may use it. It logs its
 * own errors. */
#ifndef ZOE_RECORD_RECORDING_H
#define ZOE_RECORD_RECORDING_H

#include "core/file/writer.h"
#include "core/format/control.h"
#include "core/format/events.h"
#include "core/os/error.h"
#include "core/os/handle.h"

constexpr int ZOE_RECORDING_PATH_SIZE = 4096;

typedef struct zoe_open_stream {
    uint64_t id;
    zoe_stream_end last_position;
} zoe_open_stream;

typedef struct zoe_recording {
    char path[ZOE_RECORDING_PATH_SIZE];
    uint64_t streams; /* of programs; the counters' stream is excluded */
    uint64_t events;
    uint64_t lost;
    uint64_t bytes;
    bool failed;

    zoe_handle handle; /* ZOE_NO_HANDLE until an existing file is overwritten */
    bool created;
    zoe_writer *writer;
    ZOE_ARRAY(zoe_open_stream) open;
    zoe_events reader;
    zoe_codec codec;
} zoe_recording;

/* Checks that `path` can be written, but leaves an existing file unchanged until the first chunk.
 * If `path` is null, the file gets an unused name that starts with `stem`. */
[[nodiscard]] bool zoe_recording_open(zoe_recording *recording, const char *path, const char *stem,
                                      bool force);
/* For a stream that the recorder generates. nullptr after a failure. */
zoe_writer *zoe_recording_get_writer(zoe_recording *recording);
/* Logs the first write `error`; the recording then accepts no more chunks. */
void zoe_recording_fail(zoe_recording *recording, zoe_os_error error);

void zoe_recording_add(zoe_recording *recording, const zoe_chunk *chunk);
/* Writes the END chunk of `stream` for a program that could not. */
void zoe_recording_end(zoe_recording *recording, uint64_t stream, const zoe_stream_end *end);
/* If `stream` is open, ends it after its last chunk with ZOE_END_DETACHED. */
void zoe_recording_detach(zoe_recording *recording, uint64_t stream);
/* Adds a stream that stands for a descendant which could not be recorded. `cause` is a predicate,
 * such as "runs as another user". It is not counted in `streams`. */
void zoe_recording_add_missing(zoe_recording *recording, uint32_t pid, const char *program,
                               const char *cause, int64_t start_ns);

/* Finishes the file, or removes it if it is new and empty. True if there is a capture, and all of
 * it was written. The public fields stay valid. */
bool zoe_recording_close(zoe_recording *recording);

#endif
