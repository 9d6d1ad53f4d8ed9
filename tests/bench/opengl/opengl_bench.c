/* What a GL zone costs over the driver's own calls. Those cost many times more, and vary by more
 * than the target, so the metric comes from a driver whose calls do next to nothing. */
#include <string.h>
#include <zoe/gpu.h>
#include <zoe/opengl.h>

#include "tests/bench/support/bench.h"
#include "tests/gpu/opengl/context.h"

#define ZONES_PER_FRAME 200
#define RUNS 9
/* The collector skips a multiple of this many names at a time, so its queries stay apart. */
#define TIMESTAMP_COUNT 4096

static GLuint64 timestamps[TIMESTAMP_COUNT];
static GLuint generated;
static GLuint64 next_timestamp;

static const char *get_string(GLenum name) {
    return name == GL_VERSION ? "3.3" : "idle driver";
}

static void get_integer(GLenum name, GLint *value) {
    *value = name == GL_NUM_EXTENSIONS;
}

static void get_clock(GLenum name, GLint64 *value) {
    (void)name;
    *value = zoe_now_ns();
}

static void get_bits(GLenum target, GLenum name, GLint *value) {
    (void)target, (void)name;
    *value = 64;
}

static void generate_queries(GLsizei count, GLuint *names) {
    while (count--) {
        names[count] = ++generated;
    }
}

BENCH_NOINLINE static void query_counter(GLuint query, GLenum target) {
    (void)target;
    timestamps[query % TIMESTAMP_COUNT] = next_timestamp += 200 + query % 64;
}

static void get_state(GLuint query, GLenum name, GLuint *value) {
    (void)name;
    *value = timestamps[query % TIMESTAMP_COUNT] <= (GLuint64)zoe_now_ns();
}

BENCH_NOINLINE static void get_result(GLuint query, GLenum name, GLuint64 *value) {
    (void)name;
    *value = timestamps[query % TIMESTAMP_COUNT];
}

static void do_nothing(void) {
}

static zoe_gl_function load_idle_function(const char *name) {
    static const struct {
        const char *name;
        zoe_gl_function function;
    } functions[] = {
        {"glGetString", (zoe_gl_function)get_string},
        {"glGetStringi", (zoe_gl_function)get_string},
        {"glGetIntegerv", (zoe_gl_function)get_integer},
        {"glGetInteger64v", (zoe_gl_function)get_clock},
        {"glGetQueryiv", (zoe_gl_function)get_bits},
        {"glGenQueries", (zoe_gl_function)generate_queries},
        {"glQueryCounter", (zoe_gl_function)query_counter},
        {"glGetQueryObjectuiv", (zoe_gl_function)get_state},
        {"glGetQueryObjectui64v", (zoe_gl_function)get_result},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) == 0) {
            return functions[i].function;
        }
    }
    return do_nothing;
}

static void run_zone_frame(zoe_gl *gl) {
    for (int i = 0; i < ZONES_PER_FRAME / 4; i++) {
        ZOE_GL_ZONE(gl, "pass");
        for (int k = 0; k < 3; k++) {
            ZOE_GL_ZONE(gl, "draw");
        }
    }
}

/* The idle driver's timestamps lie ahead of the clock. The wait for them is left out of the time.
 */
static double measure_idle_zone_ns(zoe_gl *gl, uint64_t frames) {
    double total_ns = 0;
    for (uint64_t frame = 0; frame < frames; frame++) {
        next_timestamp = (GLuint64)zoe_now_ns() + 5000;
        double start_ns = bench_get_thread_cpu_ns();
        run_zone_frame(gl);
        total_ns += bench_get_thread_cpu_ns() - start_ns;
        while ((GLuint64)zoe_now_ns() <= next_timestamp) {
        }
        start_ns = bench_get_thread_cpu_ns();
        zoe_gl_collect(gl);
        total_ns += bench_get_thread_cpu_ns() - start_ns;
        ZOE_FRAME();
    }
    return total_ns / (double)(frames * ZONES_PER_FRAME);
}

static double measure_bare_calls_ns(uint64_t frames) {
    double total_ns = 0;
    for (uint64_t frame = 0; frame < frames; frame++) {
        double start_ns = bench_get_thread_cpu_ns();
        for (GLuint query = 1; query <= 2 * ZONES_PER_FRAME; query++) {
            query_counter(query, GL_TIMESTAMP);
        }
        total_ns += bench_get_thread_cpu_ns() - start_ns;
        start_ns = bench_get_thread_cpu_ns();
        for (GLuint query = 1; query <= 2 * ZONES_PER_FRAME; query++) {
            get_result(query, GL_QUERY_RESULT, &next_timestamp);
        }
        total_ns += bench_get_thread_cpu_ns() - start_ns;
    }
    return total_ns / (double)(frames * ZONES_PER_FRAME);
}

static double measure_real_zone_ns(uint64_t frames) {
    test_gl context = test_gl_open(TEST_GL_CORE);
    zoe_gl *gl = zoe_gl_create(&(zoe_gl_desc){eglGetProcAddress});
    if (!gl) {
        bench_fail("the driver has no timer");
    }
    double start_ns = bench_get_thread_cpu_ns();
    for (uint64_t frame = 0; frame < frames; frame++) {
        run_zone_frame(gl);
        glFinish();
        zoe_gl_collect(gl);
        ZOE_FRAME();
    }
    double total_ns = bench_get_thread_cpu_ns() - start_ns;
    zoe_gl_destroy(gl);
    test_gl_close(&context);
    return total_ns / (double)(frames * ZONES_PER_FRAME);
}

int main(void) {
    uint64_t frames = bench_scale_count(1000);
    zoe_gl *gl = zoe_gl_create(&(zoe_gl_desc){load_idle_function});
    double added_ns[RUNS];
    double others_ns = bench_get_process_cpu_ns() - bench_get_thread_cpu_ns();
    for (int run = 0; run < RUNS; run++) {
        added_ns[run] = measure_idle_zone_ns(gl, frames) - measure_bare_calls_ns(frames);
    }
    zoe_flush();
    others_ns = bench_get_process_cpu_ns() - bench_get_thread_cpu_ns() - others_ns;
    zoe_gl_destroy(gl);
    bench_print_row("CPU added per GL zone, over the driver's calls",
                    bench_get_median(added_ns, RUNS), "ns", 100);
    bench_print_row("the same on the profiler's thread",
                    others_ns / (double)(RUNS * frames * ZONES_PER_FRAME), "ns", 0);
    bench_print_row("a GL zone with this driver's calls",
                    measure_real_zone_ns(bench_scale_count(20)), "ns", 0);
    return bench_get_exit_status();
}
