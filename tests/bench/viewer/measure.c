/* measure.mjs drives the browser, and prints the metrics in the order of these rows. */
#include <stdio.h>
#include <stdlib.h>

#include "core/base/array.h"
#include "tests/bench/support/bench.h"
#include "tests/bench/viewer/shapes.h"

typedef struct row {
    const char *name;
    const char *unit;
    double target;
} row;

static void measure_in_browser(const char *name, const char *input, const row *rows, size_t count) {
    bench_usage usage = BENCH_RUN("node", TEST_SOURCE_DIR "/tests/bench/viewer/measure.mjs", input);
    char *rest = usage.output;
    for (size_t i = 0; i < count; i++) {
        char label[96];
        snprintf(label, sizeof label, "%s: %s", name, rows[i].name);
        const char *number = rest;
        double value = strtod(number, &rest);
        if (rest == number) {
            bench_fail("no metric for %s", label);
        }
        bench_print_row(label, value, rows[i].unit, rows[i].target);
    }
}

void measure_file(const char *name, const char *path) {
    static const row rows[] = {
        {"first screen", "s", 2},
        {"response to a pan or zoom, p95", "ms", 50},
        {"script time per redraw, p95", "ms", 8},
        {"CPU time per redraw, p95", "ms"},
        {"whole statistics", "s"},
        {"memory", "MiB", 256},
    };
    measure_in_browser(name, path, rows, ZOE_COUNT_OF(rows));
}

void measure_live(void) {
    static const row rows[] = {
        {"frame to screen, p95", "ms", 250},
        {"script time per redraw, p95", "ms", 8},
        {"CPU of zoe view", "% of a core"},
    };
    measure_in_browser("live", "--live", rows, ZOE_COUNT_OF(rows));
}
