#include "gpu/cuda/activity.h"

#include "core/base/array.h"
#include "gpu/cuda/buffers.h"

/* CONCURRENT_KERNEL, because KERNEL would serialize kernels. GRAPH_TRACE stays disabled, because it
 * replaces the records of a graph's nodes. */
static const CUpti_ActivityKind activity_kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET};

/* Several threads may suspend at once. Activity records are known to be enabled only while
 * `resumed` equals `begun`. */
static struct {
    _Atomic uint64_t begun, finished, resumed;
} suspension_counts;

CUptiResult zoe_cuda_activity_enable(void) {
    uint64_t finished = suspension_counts.finished;
    CUptiResult result = CUPTI_SUCCESS;
    for (size_t i = 0; result == CUPTI_SUCCESS && i < ZOE_COUNT_OF(activity_kinds); i++) {
        result = zoe_cupti.cuptiActivityEnable(activity_kinds[i]);
    }
    if (result == CUPTI_SUCCESS) {
        suspension_counts.resumed = finished;
    }
    return result;
}

void zoe_cuda_activity_disable(void) {
    for (size_t i = 0; i < ZOE_COUNT_OF(activity_kinds); i++) {
        zoe_cupti.cuptiActivityDisable(activity_kinds[i]);
    }
}

static void suspend_if_over_cap(void) {
    if (zoe_cuda_buffers_get_excess() > 0) {
        suspension_counts.begun++;
        zoe_cuda_activity_disable();
        suspension_counts.finished++;
    }
}

void zoe_cuda_activity_enforce_cap(void) {
    suspend_if_over_cap();
    if (suspension_counts.resumed != suspension_counts.finished &&
        zoe_cuda_buffers_get_excess() < 0) {
        zoe_cuda_activity_enable();
    }
}

uint64_t zoe_cuda_activity_begin_launch(void) {
    uint64_t token = suspension_counts.resumed;
    suspend_if_over_cap();
    return token;
}

bool zoe_cuda_activity_was_suspended(uint64_t token) {
    return suspension_counts.begun != token;
}
