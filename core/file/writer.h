/* Writes chunks to a capture file, and indexes them incrementally.
 * One thread at a time may use a writer. Its memory does not grow with the file. */
#ifndef ZOE_CORE_FILE_WRITER_H
#define ZOE_CORE_FILE_WRITER_H

#include "core/format/chunk.h"
#include "core/os/error.h"
#include "core/os/handle.h"

typedef struct zoe_writer zoe_writer;

/* Starts a capture on `handle`, from zoe_os_create_capture. The caller retains ownership of
 * `handle`, which need not be seekable. On failure, returns nullptr and sets the last error. */
[[nodiscard]] zoe_writer *zoe_writer_create(zoe_handle handle);

/* Writes `chunk` without buffering. Streams may be interleaved; each begins with its PROCESS chunk.
 * Duplicate EVENTS chunks, as after a reconnection, are dropped. If the write fails, returns false
 * and sets the last error; the file stays readable, and later calls fail too. */
bool zoe_writer_add(zoe_writer *writer, const zoe_chunk *chunk);
/* Once a write has failed, returns false and sets the last error. */
bool zoe_writer_is_ok(const zoe_writer *writer);

/* Writes the last index page and frees `writer`. If any write failed, returns false and sets the
 * last error. */
bool zoe_writer_finish(zoe_writer *writer);

/* Like zoe_writer_finish, but `writer` may be nullptr. If `succeeded` is false, returns false and
 * preserves the last error. */
bool zoe_writer_finish_with_result(zoe_writer *writer, bool succeeded);

#endif
