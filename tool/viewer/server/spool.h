/* Stores a live program's chunks in a temporary capture of bounded size. One thread may use it.
 *
 * When `current` is half full, `next` is opened and both are written. When `current` is full,
 * `next` replaces it. So the newer half is retained without copying. */
#ifndef ZOE_TOOL_VIEWER_SERVER_SPOOL_H
#define ZOE_TOOL_VIEWER_SERVER_SPOOL_H

#include "core/file/writer.h"
#include "core/os/handle.h"

typedef struct zoe_spool_file {
    zoe_handle handle;
    zoe_writer *writer;
    uint64_t event_bytes;
} zoe_spool_file;

typedef struct zoe_spool {
    uint64_t limit;
    zoe_spool_file current, next;
    zoe_buffer preamble; /* the latest stream's PROCESS and DEFINITIONS, for the next file */
    size_t process_size; /* the size of the PROCESS chunk in `preamble` */
} zoe_spool;

/* On failure these set the last error and return false. Free the spool even then. */
[[nodiscard]] bool zoe_spool_init(zoe_spool *spool, uint64_t limit);
/* The chunks of different streams must not interleave. */
[[nodiscard]] bool zoe_spool_add(zoe_spool *spool, const zoe_chunk *chunk);
void zoe_spool_free(zoe_spool *spool);

/* When the spool is full, switch the readers to `next`, then call zoe_spool_rotate. */
bool zoe_spool_is_full(const zoe_spool *spool);
void zoe_spool_rotate(zoe_spool *spool);

#endif
