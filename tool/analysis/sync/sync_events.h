/* The job and lock records of all threads, ordered by time. */
#ifndef ZOE_TOOL_ANALYSIS_SYNC_SYNC_EVENTS_H
#define ZOE_TOOL_ANALYSIS_SYNC_SYNC_EVENTS_H

#include "core/format/job_records.h"
#include "tool/analysis/scan/scan.h"

typedef struct zoe_sync_event {
    int64_t time_ns;
    int64_t call_start_ns; /* of its zone, counting earlier slices; with no zone, `time_ns` */
    uint64_t id;           /* of the job or the mutex */
    uint32_t stream;
    uint32_t thread;
    uint32_t zone; /* the site of the innermost one, or 0 */
    uint32_t lock; /* a site */
    uint8_t type;
    bool ends_wait;
    bool resumed;  /* a fiber had suspended its zone */
    bool in_scope; /* by its time and its thread */
} zoe_sync_event;

typedef bool zoe_sync_event_visitor(void *context, const zoe_sync_event *sync_event);

/* Visits the events of `stream` in all chunks that overlap `scope` or the `lookback_ns` before it.
 */
bool zoe_scan_sync_events(const zoe_scope *scope, uint32_t stream, int64_t lookback_ns,
                          zoe_sync_event_visitor *visit, void *context);

#endif
