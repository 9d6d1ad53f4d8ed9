#include "fake_gl.h"

#include <GL/glcorearb.h>
#include <string.h>

#include "core/base/array.h"

#define GL_GPU_DISJOINT_EXT 0x8FBB

static thread_local fake_gl *current;

void fake_gl_make_current(fake_gl *context) {
    current = context;
}

static void *get_current_context(void) {
    return current;
}

static bool is_gles(void) {
    return strstr(current->version, "OpenGL ES");
}

int64_t fake_gl_draw(int64_t duration_ns) {
    int64_t start_ns = ZOE_MAX(current->idle_ns, fake_clock_get_time_ns() + current->latency_ns);
    current->idle_ns = start_ns + duration_ns;
    return start_ns;
}

static const char *get_extension(GLenum name, GLuint index) {
    current->error_count += name != GL_EXTENSIONS || index != 0;
    return current->extension ? current->extension : "GL_FAKE_nothing";
}

static const char *get_string(GLenum name) {
    if (!current) {
        return nullptr;
    }
    return name == GL_VERSION      ? current->version
           : name == GL_EXTENSIONS ? get_extension(name, 0)
                                   : "Fake GPU";
}

static void get_integer(GLenum name, GLint *value) {
    if (name == GL_NUM_EXTENSIONS) {
        *value = 1;
    } else if (name == GL_GPU_DISJOINT_EXT && is_gles()) {
        *value = current->is_disjoint;
        current->is_disjoint = false;
    } else if (name == GL_QUERY_BUFFER_BINDING && strncmp(current->version, "4.6", 3) == 0) {
        *value = (GLint)current->query_buffer;
    } else {
        current->error_count++;
    }
}

static void get_integer64(GLenum name, GLint64 *value) {
    current->error_count += name != GL_TIMESTAMP;
    current->clock_read_count++;
    fake_clock_advance(current->clock_read_ns);
    if (!current->is_lost) {
        *value = (GLint64)fake_counter_read_at(&current->counter, fake_clock_get_time_ns());
    }
}

static void bind_buffer(GLenum target, GLuint buffer) {
    current->error_count += target != GL_QUERY_BUFFER;
    current->query_buffer = buffer;
}

static void get_query(GLenum target, GLenum name, GLint *value) {
    current->error_count += target != GL_TIMESTAMP || name != GL_QUERY_COUNTER_BITS;
    *value = current->bits;
}

static void generate_queries(GLsizei count, GLuint *names) {
    for (GLuint name = 1; count > 0 && name < FAKE_GL_MAX_QUERIES; name++) {
        if (!current->queries[name].is_allocated) {
            current->queries[name] = (fake_gl_query){.is_allocated = true};
            current->query_count++;
            names[--count] = name;
        }
    }
    current->error_count += count != 0;
}

static fake_gl_query *find_query(GLuint name) {
    fake_gl_query *query = &current->queries[name % FAKE_GL_MAX_QUERIES];
    current->error_count += !query->is_allocated;
    return query;
}

static void delete_queries(GLsizei count, const GLuint *names) {
    while (count--) {
        find_query(names[count])->is_allocated = false;
        current->query_count--;
    }
}

static void query_counter(GLuint name, GLenum target) {
    current->error_count += target != GL_TIMESTAMP;
    fake_gl_query *query = find_query(name);
    query->done_ns = fake_gl_draw(0);
    query->ticks = fake_counter_read_at(&current->counter, query->done_ns);
}

static const fake_gl_query *read_query(GLuint name) {
    const fake_gl_query *query = find_query(name);
    current->error_count += !query->done_ns || current->query_buffer;
    return query;
}

static void get_state(GLuint name, GLenum parameter, GLuint *value) {
    current->error_count += parameter != GL_QUERY_RESULT_AVAILABLE;
    *value = read_query(name)->done_ns <= fake_clock_get_time_ns() || current->is_lost;
}

static void get_result(GLuint name, GLenum parameter, GLuint64 *value) {
    const fake_gl_query *query = read_query(name);
    current->error_count += parameter != GL_QUERY_RESULT;
    if (!current->is_lost) {
        current->blocking_call_count += query->done_ns > fake_clock_get_time_ns();
        *value = query->ticks;
    }
}

static void count_flush(void) {
    current->flush_count++;
}

static void count_blocking_call(void) {
    current->blocking_call_count++;
}

/* Real loaders also return addresses for functions that the context lacks. */
static void count_unexpected_call(void) {
    current->error_count++;
}

static zoe_gl_function load_function(const char *name) {
#define BOTH(desktop, embedded, function) {desktop, embedded, (zoe_gl_function)(function)}
#define CORE(name, function) BOTH(name, name, function)
#define SUFFIXED(name, function) BOTH(name, name "EXT", function)
    static const struct {
        const char *desktop, *gles;
        zoe_gl_function function;
    } functions[] = {
        CORE("glGetString", get_string),
        CORE("glGetStringi", get_extension),
        CORE("glGetIntegerv", get_integer),
        CORE("glGetInteger64v", get_integer64),
        CORE("glBindBuffer", bind_buffer),
        CORE("glFlush", count_flush),
        CORE("glFinish", count_blocking_call),
        CORE("glClientWaitSync", count_blocking_call),
        BOTH("", "glGetInteger64vEXT", get_integer64),
        SUFFIXED("glGetQueryiv", get_query),
        SUFFIXED("glGenQueries", generate_queries),
        SUFFIXED("glDeleteQueries", delete_queries),
        SUFFIXED("glQueryCounter", query_counter),
        SUFFIXED("glGetQueryObjectuiv", get_state),
        SUFFIXED("glGetQueryObjectui64v", get_result),
    };
    bool is_gles_context = current && is_gles();
    for (size_t i = 0; i < ZOE_COUNT_OF(functions); i++) {
        if (strcmp(name, is_gles_context ? functions[i].gles : functions[i].desktop) == 0) {
            return functions[i].function;
        }
    }
    return count_unexpected_call;
}

zoe_gl_desc fake_gl_get_desc(void) {
    return (zoe_gl_desc){.load = load_function, .current_context = get_current_context};
}
