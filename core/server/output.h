/* A capture file that the program writes itself. One thread at a time may use each. Failures are
 * logged. */
#ifndef ZOE_SERVER_OUTPUT_H
#define ZOE_SERVER_OUTPUT_H

#include "core/file/writer.h"
#include "core/server/chunk_history.h"

#define ZOE_PATH_SIZE 4096

typedef enum zoe_if_exists {
    ZOE_IF_EXISTS_FAIL,
    ZOE_IF_EXISTS_RENAME, /* to NAME.PID.zoe */
    ZOE_IF_EXISTS_RENAME_QUIETLY,
    ZOE_IF_EXISTS_REPLACE, /* but rename while another program is writing there */
    ZOE_ALWAYS_RENAME,
} zoe_if_exists;

/* A zeroed one is closed. */
typedef struct zoe_capture_output {
    /* The owner may set these two. zoe_capture_output_create preserves them. */
    bool is_quiet;              /* failures are not logged */
    _Atomic uint32_t *progress; /* counts chunks, so that a slow file is waited for */

    bool was_created; /* it created `path`, even if a later write failed */
    bool has_end;
    zoe_writer *writer;
    zoe_handle handle;
    zoe_history_cursor cursor;
    zoe_buffer chunk;
    char path[ZOE_PATH_SIZE];
} zoe_capture_output;

bool zoe_capture_output_create(zoe_capture_output *output, const char *path,
                               zoe_if_exists if_exists);
/* Writes complete chunks. A failure closes the output, and the earlier chunks stay in the file. */
bool zoe_capture_output_write(zoe_capture_output *output, zoe_slice chunks);
/* Writes the chunks of `history` that the file lacks. */
bool zoe_capture_output_write_pending(zoe_capture_output *output, zoe_chunk_history *history);
/* False if it was already closed, a write failed, or it got no END chunk. */
bool zoe_capture_output_finish(zoe_capture_output *output);

#endif
