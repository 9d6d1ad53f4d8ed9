/* Identifies the zones of a chunk that are slices of a call that a fiber suspended. */
#ifndef ZOE_CORE_FORMAT_SLICES_H
#define ZOE_CORE_FORMAT_SLICES_H

#include "core/format/events.h"
#include "core/format/job_records.h"

/* All zero for a zone that is a complete call. */
typedef struct zoe_zone_slice {
    int64_t earlier_ns; /* how long the call ran before this slice */
    int64_t waited_ns;  /* how long it was suspended before it */
    bool suspended;     /* the call continues in a later slice */
} zoe_zone_slice;

typedef ZOE_ARRAY(zoe_zone_slice) zoe_zone_slices;

static inline zoe_zone_slice zoe_zone_slice_from_record(const zoe_record *record) {
    return (zoe_zone_slice){zoe_get_field_ns(record, ZOE_SLICE_EARLIER_NS),
                            zoe_get_field_ns(record, ZOE_SLICE_WAITED_NS),
                            record->fields[ZOE_SLICE_FLAGS] & ZOE_SLICE_SUSPENDED};
}

/* Fills `slices` with one item for each of `events->zones`, or with none if `record_types` lacks
 * ZOE_RECORD_SLICE. Returns false when memory runs out. */
bool zoe_events_read_slices(zoe_events *events, uint64_t record_types, zoe_zone_slices *slices);

#endif
