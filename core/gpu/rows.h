/* The fast path from spans to the queue, for a *well-nested* batch, as nearly all from Vulkan and
 * OpenGL are: each span has a submit, no flags, bytes or text, lies inside its parent, and begins
 * no earlier than the previous sibling's end. Such a batch is converted to CPU time as one span,
 * and enters the queue as rows, which the drain expands to records. */
#ifndef ZOE_CORE_GPU_ROWS_H
#define ZOE_CORE_GPU_ROWS_H

#include "core/format/span_rows.h"
#include "core/gpu/span_conversion.h"

typedef struct zoe_well_nested_batch {
    zoe_span_row *rows; /* one per span, with submit times relative to the first span's */
    zoe_converted_span extent;
    bool has_one_submit;
} zoe_well_nested_batch;

/* Fills in `batch`, whose `rows` must have capacity for `count`. Returns false if `spans` is not
 * well nested. */
bool zoe_convert_batch_to_rows(zoe_gpu_timebase *timebase, const zoe_gpu_span *spans, size_t count,
                               int64_t completed_ns, zoe_well_nested_batch *batch);
void zoe_write_rows(zoe_gpu_track track, const zoe_gpu_span *spans, size_t count,
                    const zoe_well_nested_batch *batch);

#endif
