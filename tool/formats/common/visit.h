/* One pass over a stream that visits each zone once, with its attributes. */
#ifndef ZOE_TOOL_FORMATS_COMMON_VISIT_H
#define ZOE_TOOL_FORMATS_COMMON_VISIT_H

#include "tool/capture/capture_builder.h"
#include "tool/formats/common/format.h"

/* Any callback may be nullptr. Arguments are valid only during the call. */
typedef struct zoe_visitor {
    void *context;
    /* Zones are visited run by run, parents first, and unfinished ones last. `shares_end` is true
     * if another zone begins or ends at `zone->end_ns`. */
    void (*zone)(void *context, uint32_t thread, const zoe_zone *zone,
                 const zoe_zone_attributes *attributes, bool shares_end);
    /* Every record except a zone's text, value and colour. `position` is valid only if `zone` is
     * set. */
    void (*record)(void *context, uint32_t thread, const zoe_record *record,
                   zoe_record_position position);
    /* Called for each damaged chunk. */
    void (*gap)(void *context, const zoe_gap *gap);
} zoe_visitor;

/* Stops early if `job->out` has an error. False if allocation fails. */
bool zoe_visit_stream(const zoe_export *job, uint32_t stream, const zoe_visitor *visitor);

#endif
