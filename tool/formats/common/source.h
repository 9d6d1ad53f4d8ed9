/* Reads a trace in blocks, and tracks the line and column. */
#ifndef ZOE_TOOL_FORMATS_COMMON_SOURCE_H
#define ZOE_TOOL_FORMATS_COMMON_SOURCE_H

#include "tool/formats/common/import.h"

typedef struct zoe_source {
    zoe_import *import;
    struct gzFile_s *file;
    zoe_buffer block; /* read, and not yet consumed */
    uint64_t line;    /* of the block's first byte, from 1 */
    uint64_t column;
} zoe_source;

/* Takes ownership of `handle`. Close `source` even if this fails. */
bool zoe_source_open(zoe_source *source, zoe_import *import, zoe_handle handle);
void zoe_source_close(zoe_source *source);

/* Skips a byte-order mark and whitespace, and returns the start of the remaining text. */
zoe_slice zoe_source_peek(zoe_source *source);
/* Appends at least `min_size` bytes to `block`, unless the file ends first. False at the end of the
 * file, or after setting the import's error. */
bool zoe_source_read(zoe_source *source, size_t min_size);
void zoe_source_consume(zoe_source *source, size_t size);

/* Rejects the import, with the line and column of `offset` in `block`. Returns false. */
bool zoe_source_reject(zoe_source *source, size_t offset, const char *reason);

#endif
