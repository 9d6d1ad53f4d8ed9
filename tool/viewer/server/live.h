/* Streams a running program's chunks into a viewer. Only the main thread may use it. */
#ifndef ZOE_TOOL_VIEWER_SERVER_LIVE_H
#define ZOE_TOOL_VIEWER_SERVER_LIVE_H

#include "tool/record/attachment.h"
#include "tool/record/programs.h"
#include "tool/viewer/server/spool.h"
#include "tool/viewer/server/viewer.h"

typedef struct zoe_live_source {
    zoe_viewer *viewer;
    char directory[ZOE_SOCKET_PATH_SIZE];
    zoe_spool spool;
    zoe_live_status status;
    bool attached;
    zoe_attachment attachment;
    char program[ZOE_METADATA_SIZE]; /* the last program's name, to detect a restart */
    int64_t ended_ns;                /* when that program ended, or 0 */
    int64_t next_scan_ns;
    bool spool_failed; /* a write to the spool failed */
} zoe_live_source;

/* These log the cause of a failure. Free the source even if zoe_live_source_start fails. */
bool zoe_live_source_start(zoe_live_source *live, zoe_viewer *viewer, uint64_t keep_bytes);
bool zoe_live_source_attach_to_pid(zoe_live_source *live, uint64_t pid);
bool zoe_live_source_attach_to_address(zoe_live_source *live, const char *address);
void zoe_live_source_free(zoe_live_source *live);

/* Receives one batch of chunks; with `may_wait`, it waits up to 100 ms for the first. It first
 * attaches to a program that the page requested or, if detached, to the only running program or a
 * restart of the last one. */
void zoe_live_source_poll(zoe_live_source *live, bool may_wait);

/* Writes the response to the "programs" query. Any thread may call it. */
void zoe_list_programs(zoe_buffer *out);

#endif
