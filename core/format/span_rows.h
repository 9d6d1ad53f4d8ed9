/* The compact form of GPU spans in the queue. Spans that share a track, a submit and a base time
 * have one set of ZOE_SPAN_* fields, and each has a row with the other values. `start_ns` and
 * `submit_ns` are offsets from the shared fields. */
#ifndef ZOE_CORE_FORMAT_SPAN_ROWS_H
#define ZOE_CORE_FORMAT_SPAN_ROWS_H

#include <stdint.h>

typedef struct zoe_span_row {
    uint32_t site;
    uint32_t start_ns;
    uint32_t duration_ns;
    uint32_t children_ns;
    uint32_t depth;
    uint32_t parent_site;
    uint32_t submit_ns;
} zoe_span_row;

#endif
