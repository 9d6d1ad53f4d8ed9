/* The frame time that the layer adds to vkcube, beside MangoHud. vkcube prints no times, so a frame
 * is the difference between a long run and a short one. Each counts at its least disturbed. */
#include <stdio.h>

#include "tests/bench/support/bench.h"

#define SHORT_RUN 20
#define LONG_RUN 520

static struct variant {
    const char *row;
    const char *launcher;
    double wall_ns[2], cpu_ns[2];
} variants[] = {
    {"", ""},
    {"added by zoe record", "rm -f run.zoe; zoe record -o run.zoe --"},
    {"added by zoe run --overlay", "zoe run --overlay --"},
    {"added by MangoHud", "mangohud"},
};

static void update_minimum(double *least, double value) {
    *least = *least > 0 && *least < value ? *least : value;
}

static void run_variant(struct variant *variant, int is_long) {
    char script[128];
    snprintf(script, sizeof script, "%s vkcube --c %d >log 2>&1", variant->launcher,
             is_long ? LONG_RUN : SHORT_RUN);
    bench_usage usage = BENCH_RUN("sh", "-c", script);
    update_minimum(&variant->wall_ns[is_long], usage.wall_ns);
    update_minimum(&variant->cpu_ns[is_long], usage.cpu_ns);
}

static double get_frame_ms(const double runs_ns[2]) {
    return (runs_ns[1] - runs_ns[0]) / (LONG_RUN - SHORT_RUN) / 1e6;
}

static double compute_added_percent(const double runs_ns[2], const double plain_ns[2]) {
    return 100 * (get_frame_ms(runs_ns) / get_frame_ms(plain_ns) - 1);
}

int main(void) {
    if (!BENCH_RUN("sh", "-c", "command -v vkcube >log && command -v mangohud || true").output[0]) {
        puts("skipped: vkcube or MangoHud is not installed");
        return 77;
    }
    for (uint64_t round = bench_scale_count(10); round > 0; round--) {
        for (int i = 0; i < 8; i++) {
            run_variant(&variants[i / 2], i % 2);
        }
    }
    bench_print_row("vkcube: frame time", get_frame_ms(variants[0].wall_ns), "ms", 0);
    bench_print_row("vkcube: CPU per frame, the driver's too", get_frame_ms(variants[0].cpu_ns),
                    "ms", 0);
    double peer = compute_added_percent(variants[3].wall_ns, variants[0].wall_ns);
    for (int i = 1; i < 4; i++) {
        char row[80];
        snprintf(row, sizeof row, "vkcube: frame time %s", variants[i].row);
        bench_print_row(row, compute_added_percent(variants[i].wall_ns, variants[0].wall_ns), "%",
                        i != 1                 ? 0
                        : peer > 0 && peer < 2 ? peer
                                               : 2);
        snprintf(row, sizeof row, "vkcube: CPU %s", variants[i].row);
        bench_print_row(row, compute_added_percent(variants[i].cpu_ns, variants[0].cpu_ns), "%", 0);
    }
    return bench_get_exit_status();
}
