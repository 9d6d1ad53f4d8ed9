/* The state of a context's collector. zones.c adds zones, and collector.c delivers them.
 * Zones are numbered from 0 in the order of their begins. */
#ifndef ZOE_OPENGL_COLLECTOR_H
#define ZOE_OPENGL_COLLECTOR_H

#include <stdatomic.h>

#include "gpu/opengl/host.h"
#include "gpu/opengl/timer.h"

static constexpr int ZOE_GL_MAX_DEPTH = 64;

typedef struct zoe_gl_zone {
    zoe_gpu_submit submit;
    zoe_site site;
    GLuint begin_query; /* 0 for the gap that a detached zone leaves */
    GLuint end_query;
    zoe_site parent_site;   /* if `depth` is 0: the detached zone around it, or 0 */
    uint8_t depth;          /* among the queued zones */
    uint8_t detached_depth; /* if `depth` is 0: how many detached zones are around it */
    bool was_detached;
    bool has_lost_timestamp; /* the program reused the name of one of its queries */
} zoe_gl_zone;

typedef enum zoe_gl_zone_state {
    ZOE_GL_UNTIMED,
    ZOE_GL_QUEUED,
    /* Open for so long that it was removed from the queue, so that its children can be
     * delivered. */
    ZOE_GL_DETACHED,
} zoe_gl_zone_state;

typedef struct zoe_gl_open_zone {
    zoe_gl_zone_state state;
    zoe_site site;
    GLuint end_query;
    uint64_t number;
    zoe_gl_zone detached;
} zoe_gl_open_zone;

/* OpenGL has no submits, so the zones of one frame and thread between two deliveries form one. */
typedef struct zoe_gl_batch {
    zoe_gpu_submit submit;
    uint64_t end_number;          /* its zones have lower numbers */
    uint64_t complete_end_number; /* zones below this had ended by the time of `last_query` */
    GLuint last_query;            /* 0 once it has been seen to be available */
} zoe_gl_batch;

struct zoe_gl {
    zoe_gpu_submit submit; /* of the batch being built; its id is 0 if there is none */
    const void *thread_token;
    uint64_t dropped_count;
    GLuint last_query; /* 0 unless one was issued since the last batch */
    GLuint last_issued;

    ZOE_ARRAY(zoe_gl_zone) queue;
    uint64_t delivered_count; /* the number of the first zone in `queue` */
    ZOE_ARRAY(zoe_gl_batch) batches;
    ZOE_ARRAY(zoe_gpu_span) spans;
    uint64_t disjoint_end_number;
    bool is_disjoint_unreported;
    bool has_detached_zones; /* never cleared; while false, no parent lookup is needed */

    uint32_t depth;
    uint32_t queued_depth;

    /* count_unfinished_zones reads these on any thread. The owning thread writes the two counts. */
    _Atomic uint64_t timed_count;     /* zones that were given queries */
    _Atomic uint64_t accounted_count; /* of those, how many were delivered or counted as lost */
    _Atomic bool is_stopped;          /* the remainder has been counted as unfinished */

    zoe_gl_context_getter get_current_context;
    void *context;
    zoe_gpu_track track;
    zoe_gpu_clock clock;
    uint32_t ordinal;
    zoe_gl_open_zone open_zones[ZOE_GL_MAX_DEPTH];
    /* By depth: the total duration of the delivered children of the detached zone. */
    int64_t children_ns[ZOE_GL_MAX_DEPTH];
    zoe_gl_timer timer;
};

extern _Atomic uint32_t zoe_gl_collector_count;

static inline uint64_t zoe_gl_get_next_zone_number(const zoe_gl *gl) {
    return gl->delivered_count + gl->queue.count;
}

/* For a counter that one thread writes. */
static inline void zoe_gl_add_to_counter(_Atomic uint64_t *counter, uint64_t amount) {
    uint64_t value = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, value + amount, memory_order_relaxed);
}

/* Whether the collector's context is current. If not, it reports a diagnostic at `site`. */
bool zoe_gl_check_context(const zoe_gl *gl, zoe_site site);
/* zoe_gl_collect for a context that is known to be current. */
void zoe_gl_deliver_results(zoe_gl *gl);
/* Frees a zone's queries and counts it as unfinished. */
void zoe_gl_discard_zone(zoe_gl *gl, const zoe_gl_zone *zone);
/* Discards `open_zone`, which must be the outermost open zone. */
void zoe_gl_discard_open_zone(zoe_gl *gl, zoe_gl_open_zone *open_zone);

#endif
