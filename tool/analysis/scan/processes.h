/* Metadata of a capture's processes. */
#ifndef ZOE_TOOL_ANALYSIS_SCAN_PROCESSES_H
#define ZOE_TOOL_ANALYSIS_SCAN_PROCESSES_H

#include "tool/analysis/scan/scope.h"

/* Whether a list of the scope's processes should have this stream. */
bool zoe_scope_lists_process(const zoe_scope *scope, uint32_t stream);
/* Excludes the profiler's threads. */
size_t zoe_count_threads(const zoe_capture_stream *stream);
/* "stopped", "detached", "exited", "killed", "vanished", or "cut" with no closing chunk. */
const char *zoe_get_end_reason_name(const zoe_capture_stream *stream);

typedef struct zoe_fact_row {
    const char *key;
    const char *value;
} zoe_fact_row;

typedef ZOE_ARRAY(zoe_fact_row) zoe_facts;

/* The last value of each key. Free the list with zoe_array_free. */
bool zoe_list_facts(const zoe_capture_stream *stream, zoe_facts *facts);

#endif
