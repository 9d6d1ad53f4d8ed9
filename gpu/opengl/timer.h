/* A context's timer queries, the same for OpenGL and GLES. Its context must be current. */
#ifndef ZOE_OPENGL_TIMER_H
#define ZOE_OPENGL_TIMER_H

#include <zoe/gpu.h>

#include "core/base/array.h"
#include "core/base/map.h"
#include "core/os/assert.h"
#include "gpu/opengl/table.h"

typedef struct zoe_gl_timer {
    PFNGLQUERYCOUNTERPROC query_counter;
    PFNGLFLUSHPROC flush_after_timestamp; /* NULL on drivers that need none */
    PFNGLGETQUERYOBJECTUI64VPROC get_result;
    PFNGLGETQUERYOBJECTUIVPROC get_state;
    PFNGLGENQUERIESPROC generate_queries;
    PFNGLDELETEQUERIESPROC delete_queries;
    PFNGLGETINTEGER64VPROC get_integer64;
    bool has_query_buffer;
    bool has_disjoint_flag;
    uint32_t counter_bits;

    ZOE_ARRAY(GLuint) idle_queries; /* its capacity covers all generated queries */
    zoe_map query_names;            /* of all queries, idle or in use */
    size_t max_queries;
    GladGLContext table;
} zoe_gl_timer;

/* Initializes a zeroed `timer`. Returns nullptr or an error message. */
[[nodiscard]] const char *zoe_gl_timer_init(zoe_gl_timer *timer, zoe_gl_loader load,
                                            uint32_t max_queries);
/* Deletes the idle queries. */
void zoe_gl_timer_delete_queries(zoe_gl_timer *timer);
/* Frees its memory. It makes no GL call. */
void zoe_gl_timer_free(zoe_gl_timer *timer);

/* Generates queries. False if fewer than two are then idle, as at `max_queries`. */
bool zoe_gl_timer_grow(zoe_gl_timer *timer);

static inline GLuint zoe_gl_timer_acquire_query(zoe_gl_timer *timer) {
    ZOE_ASSERT(timer->idle_queries.count > 0);
    return timer->idle_queries.items[--timer->idle_queries.count];
}

static inline void zoe_gl_timer_release_query(zoe_gl_timer *timer, GLuint query) {
    ZOE_ASSERT(timer->idle_queries.count < timer->idle_queries.capacity);
    timer->idle_queries.items[timer->idle_queries.count++] = query;
}

static inline void zoe_gl_timer_write_timestamp(const zoe_gl_timer *timer, GLuint query) {
    timer->query_counter(query, GL_TIMESTAMP);
    if (timer->flush_after_timestamp) {
        timer->flush_after_timestamp();
    }
}

/* Results may be read only between these two calls. The first returns `query_buffer` for the
 * second. */
[[nodiscard]] GLuint zoe_gl_timer_begin_reading(const zoe_gl_timer *timer);
void zoe_gl_timer_end_reading(const zoe_gl_timer *timer, GLuint query_buffer);
/* If `query` is available, so is every query issued before it. */
bool zoe_gl_timer_is_available(const zoe_gl_timer *timer, GLuint query);

/* Reads the disjoint flag, which clears it. */
bool zoe_gl_timer_consume_disjoint(const zoe_gl_timer *timer);
/* Adds a pair of GPU and CPU timestamps to `clock`, if one is due. */
void zoe_gl_timer_calibrate(const zoe_gl_timer *timer, zoe_gpu_clock clock);

#endif
