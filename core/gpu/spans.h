/* What libzoe exports about spans for the project's own collectors. */
#ifndef ZOE_CORE_GPU_SPANS_H
#define ZOE_CORE_GPU_SPANS_H

#include <zoe/gpu.h>

#include "core/base/export.h"
#include "core/client/emit.h"

/* A long zone is written after the zones inside it, so that their frames do not wait for it. This
 * links a batch to its enclosing zone and to its earlier children. A zeroed one has neither. */
typedef struct zoe_gpu_nesting {
    uint32_t depth;       /* of the batch's outermost spans */
    zoe_site parent_site; /* of the open zone around those */
    int64_t children_ns;  /* of the batch's first span, in earlier batches */
} zoe_gpu_nesting;

/* zoe_gpu_spans with `outer`. If that has a parent, returns the total duration of the outermost
 * spans, which belongs in the parent's `children_ns`. */
ZOE_INTERNAL_API int64_t zoe_gpu_write_nested_spans(zoe_gpu_track track, zoe_gpu_clock clock,
                                                    const zoe_gpu_span *spans, size_t count,
                                                    int64_t completed_ns, zoe_gpu_nesting outer);

#endif
