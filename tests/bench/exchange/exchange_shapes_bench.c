/* Whether export and import take ten times as long for ten times the input, whatever its shape. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/report/shapes.h"
#include "tests/bench/support/bench.h"

/* Of the sizes that the report is timed on, since JSON takes a hundred bytes for each zone. */
#define LARGE_SCALE 0.05
#define MAX_GROWTH 13

typedef struct costs {
    double export_ns, import_ns, zones;
} costs;

static costs measure_costs(size_t shape, double scale) {
    char text[32];
    snprintf(text, sizeof text, "%g", scale);
    setenv("BENCH_SCALE", text, 1);
    remove("shape.zoe");
    costs taken = {.zones = (double)write_shape(shape, "shape.zoe")};
    taken.export_ns = BENCH_RUN("zoe", "export", "shape.zoe", "-fo", "shape.json").cpu_ns;
    taken.import_ns = BENCH_RUN("zoe", "import", "shape.json", "-fo", "back.zoe").cpu_ns;
    remove("shape.json");
    return taken;
}

int main(void) {
    double scale = LARGE_SCALE * (double)bench_scale_count(1000000) / 1000000;
    for (size_t shape = 0; get_shape_name(shape); shape++) {
        costs small = measure_costs(shape, scale / 10), large = measure_costs(shape, scale);
        /* A shape is made in whole steps, so the sizes are not exactly ten times apart. */
        double per_tenfold = 10 * small.zones / large.zones;
        char name[128];
        snprintf(name, sizeof name, "%s: export, CPU per zone", get_shape_name(shape));
        bench_print_row(name, large.export_ns / large.zones, "ns", 0);
        bench_print_row("  at ten times the input", large.export_ns / small.export_ns * per_tenfold,
                        "x", MAX_GROWTH);
        bench_print_row("  import, CPU per zone", large.import_ns / large.zones, "ns", 0);
        bench_print_row("  at ten times the input", large.import_ns / small.import_ns * per_tenfold,
                        "x", MAX_GROWTH);
    }
    return bench_get_exit_status();
}
