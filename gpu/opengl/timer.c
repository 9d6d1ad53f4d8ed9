#include "gpu/opengl/timer.h"

#include <string.h>

#include "gpu/opengl/names.h"

static constexpr uint32_t DEFAULT_MAX_QUERIES = 65536;
static constexpr size_t INITIAL_QUERY_COUNT = 64;
static constexpr GLint MIN_COUNTER_BITS = 30;

/* Contrary to the extension, Mesa raises an error if GL_TIMESTAMP is read in OpenGL ES 2.0. */
static PFNGLGETINTEGER64VPROC select_gles_clock_function(const GladGLContext *table) {
    if (table->ES_VERSION_3_0) {
        return table->GetInteger64v;
    }
    const char *version = (const char *)table->GetString(GL_VERSION);
    return version && strstr(version, "Mesa") ? nullptr : table->GetInteger64vEXT;
}

/* Loaders return addresses for unsupported functions too, so this selects by version and
 * extension. */
static bool select_query_functions(zoe_gl_timer *timer, PFNGLGETQUERYIVPROC *get_property) {
    const GladGLContext *table = &timer->table;
    if (table->EXT_disjoint_timer_query) {
        timer->query_counter = table->QueryCounterEXT;
        timer->get_result = table->GetQueryObjectui64vEXT;
        timer->get_state = table->GetQueryObjectuivEXT;
        timer->generate_queries = table->GenQueriesEXT;
        timer->delete_queries = table->DeleteQueriesEXT;
        timer->get_integer64 = select_gles_clock_function(table);
        timer->has_disjoint_flag = true;
        *get_property = table->GetQueryivEXT;
    } else if (table->VERSION_3_3 || table->ARB_timer_query) {
        timer->query_counter = table->QueryCounter;
        timer->get_result = table->GetQueryObjectui64v;
        timer->get_state = table->GetQueryObjectuiv;
        timer->generate_queries = table->GenQueries;
        timer->delete_queries = table->DeleteQueries;
        timer->get_integer64 = table->GetInteger64v;
        timer->has_query_buffer =
            table->VERSION_4_4 || table->ARB_query_buffer_object || table->AMD_query_buffer_object;
        *get_property = table->GetQueryiv;
    }
    return timer->query_counter && timer->get_result && timer->get_state &&
           timer->generate_queries && timer->delete_queries && *get_property;
}

const char *zoe_gl_timer_init(zoe_gl_timer *timer, zoe_gl_loader load, uint32_t max_queries) {
    const char *error = zoe_gl_load_table(&timer->table, load);
    if (error) {
        return error;
    }
    PFNGLGETQUERYIVPROC get_property = nullptr;
    if (!select_query_functions(timer, &get_property)) {
        return "it needs OpenGL 3.3, or OpenGL ES with GL_EXT_disjoint_timer_query";
    }
    GLint bits = 0;
    get_property(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    if (bits < MIN_COUNTER_BITS) {
        return "this driver's timestamp counter has no usable bits";
    }
    timer->counter_bits = (uint32_t)ZOE_MIN(bits, 64);
    timer->max_queries = max_queries ? ZOE_MAX(max_queries, 2) & ~1u : DEFAULT_MAX_QUERIES;

    /* llvmpipe samples all timestamps of a batch near its end, so each needs a flush. */
    const char *renderer = (const char *)timer->table.GetString(GL_RENDERER);
    if (renderer && strncmp(renderer, "llvmpipe", strlen("llvmpipe")) == 0) {
        timer->flush_after_timestamp = timer->table.Flush;
    }
    return nullptr;
}

void zoe_gl_timer_delete_queries(zoe_gl_timer *timer) {
    if (timer->idle_queries.count) {
        timer->delete_queries((GLsizei)timer->idle_queries.count, timer->idle_queries.items);
    }
}

void zoe_gl_timer_free(zoe_gl_timer *timer) {
    zoe_array_free(&timer->idle_queries);
    zoe_map_free(&timer->query_names);
}

bool zoe_gl_timer_grow(zoe_gl_timer *timer) {
    size_t count = ZOE_MAX(timer->query_names.count, INITIAL_QUERY_COUNT);
    count = ZOE_MIN(count, timer->max_queries - timer->query_names.count);
    if (!count || !zoe_array_reserve(&timer->idle_queries, timer->query_names.count + count)) {
        return false;
    }
    GLuint *names = timer->idle_queries.items + timer->idle_queries.count;
    if (!zoe_gl_generate_high_names(timer->generate_queries, timer->delete_queries, names, count)) {
        return false;
    }
    size_t added_count = 0;
    while (added_count < count && zoe_map_put(&timer->query_names, names[added_count], 1)) {
        added_count++;
    }
    if (added_count < count) {
        timer->delete_queries((GLsizei)(count - added_count), names + added_count);
    }
    timer->idle_queries.count += added_count;
    return timer->idle_queries.count >= 2;
}

/* With a buffer bound to GL_QUERY_BUFFER, GL would interpret result pointers as offsets into it. */
GLuint zoe_gl_timer_begin_reading(const zoe_gl_timer *timer) {
    GLint buffer = 0;
    if (timer->has_query_buffer) {
        timer->table.GetIntegerv(GL_QUERY_BUFFER_BINDING, &buffer);
    }
    if (buffer) {
        timer->table.BindBuffer(GL_QUERY_BUFFER, 0);
    }
    return (GLuint)buffer;
}

void zoe_gl_timer_end_reading(const zoe_gl_timer *timer, GLuint query_buffer) {
    if (query_buffer) {
        timer->table.BindBuffer(GL_QUERY_BUFFER, query_buffer);
    }
}

bool zoe_gl_timer_is_available(const zoe_gl_timer *timer, GLuint query) {
    GLuint available = 0;
    timer->get_state(query, GL_QUERY_RESULT_AVAILABLE, &available);
    return available;
}

bool zoe_gl_timer_consume_disjoint(const zoe_gl_timer *timer) {
    GLint disjoint = 0;
    if (timer->has_disjoint_flag) {
        timer->table.GetIntegerv(GL_GPU_DISJOINT_EXT, &disjoint);
    }
    return disjoint;
}

void zoe_gl_timer_calibrate(const zoe_gl_timer *timer, zoe_gpu_clock clock) {
    if (!timer->get_integer64 || !zoe_gpu_clock_due(clock)) {
        return;
    }
    GLint64 ticks = 0;
    int64_t before_ns = zoe_now_ns();
    timer->get_integer64(GL_TIMESTAMP, &ticks);
    int64_t after_ns = zoe_now_ns();
    if (ticks) {
        zoe_gpu_clock_pair(clock, (uint64_t)ticks, before_ns, after_ns);
    }
}
