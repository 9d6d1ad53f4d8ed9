/* A fake GL driver that has only timer queries. It uses the clock of
 * tests/core/gpu/fake_clock.h. */
#ifndef ZOE_TESTS_GPU_OPENGL_FAKE_GL_H
#define ZOE_TESTS_GPU_OPENGL_FAKE_GL_H

#include <zoe/opengl.h>

#include "tests/core/gpu/fake_clock.h"

#define FAKE_GL_MAX_QUERIES 16384

typedef struct fake_gl_query {
    bool is_allocated;
    int64_t done_ns; /* 0 until it is issued */
    uint64_t ticks;
} fake_gl_query;

typedef struct fake_gl {
    /* Configuration. */
    const char *version;   /* as GL_VERSION gives it */
    const char *extension; /* the only one, or NULL */
    fake_counter counter;
    int32_t bits;       /* as GL_QUERY_COUNTER_BITS reports it */
    int64_t latency_ns; /* from a command to its start on an idle GPU */
    int64_t clock_read_ns;
    bool is_disjoint;
    bool is_lost;
    uint32_t query_buffer;

    /* Counters. */
    uint64_t error_count;
    uint64_t blocking_call_count;
    uint64_t flush_count;
    uint64_t clock_read_count;
    uint32_t query_count;

    int64_t idle_ns;
    fake_gl_query queries[FAKE_GL_MAX_QUERIES];
} fake_gl;

/* Makes `context`, which may be nullptr, current on this thread. */
void fake_gl_make_current(fake_gl *context);
zoe_gl_desc fake_gl_get_desc(void);
/* Queues work in the current context, and returns its start time in ns. */
int64_t fake_gl_draw(int64_t duration_ns);

#endif
