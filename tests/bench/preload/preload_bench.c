/* The CPU time that the OpenGL preload adds to single calls, and to a program that makes none. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/support/bench.h"
#include "tests/gpu/opengl/context.h"

#define ROUNDS 101
#define STARTS "i=0; while [ $i -lt 300 ]; do /bin/true; i=$((i + 1)); done"

static void draw_nothing(void) {
    glDrawArrays(GL_TRIANGLES, 0, 0);
}

static void push_and_pop(void) {
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "opaque geometry");
    glPopDebugGroup();
}

static double measure_call_ns(void (*call)(void), int count) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = bench_get_thread_cpu_ns();
        for (int i = 0; i < count; i++) {
            call();
        }
        glFinish();
        times[round] = (bench_get_thread_cpu_ns() - start_ns) / count;
    }
    return bench_get_median(times, ROUNDS);
}

static void print_call_times(void) {
    test_gl context = test_gl_open(TEST_GL_CORE);
    glDisable(GL_DEBUG_OUTPUT);
    test_gl_draw(&context, 1);
    double draw_ns = measure_call_ns(draw_nothing, 50000);
    printf("%f %f\n", draw_ns, measure_call_ns(push_and_pop, 200));
    test_gl_close(&context);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        print_call_times();
        return 0;
    }
    bench_usage plain = BENCH_RUN(bench_get_own_path(), "calls");
    bench_usage injected = BENCH_RUN("zoe", "run", "--", bench_get_own_path(), "calls");
    char *before = plain.output;
    char *after = injected.output;
    bench_print_row("preload: CPU added per draw call",
                    strtod(after, &after) - strtod(before, &before), "ns", 0);
    bench_print_row("preload: per debug group, with this driver's queries",
                    strtod(after, nullptr) - strtod(before, nullptr), "ns", 0);

    plain = BENCH_RUN("zoe", "run", "--no-inject", "--", "sh", "-c", STARTS);
    injected = BENCH_RUN("zoe", "run", "--", "sh", "-c", STARTS);
    bench_print_row("preload: CPU added per process that has no GL",
                    (injected.cpu_ns - plain.cpu_ns) / 300 / 1000, "us", 0);
    return bench_get_exit_status();
}
