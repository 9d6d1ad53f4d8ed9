/* What a thumbnail costs its caller, and the thread that compresses it. */
#include <stdio.h>
#include <unistd.h>
#include <zoe/thumbnails.h>

#include "tests/bench/support/bench.h"

static uint32_t pixels[1920 * 1080];

static void measure_size(uint32_t width, uint32_t height) {
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            pixels[y * width + x] =
                x * 255 / width | y * 255 / height << 8 | ((x ^ y) & 0x40) << 16;
        }
    }
    uint64_t count = bench_scale_count(500);
    double caller_ns = 0, all_ns = bench_get_process_cpu_ns();
    zoe_start(&(zoe_options){.output = "bench.zoe", .overwrite = true});
    for (uint64_t done = 0; done < count; usleep(2000)) {
        double start = bench_get_thread_cpu_ns();
        done += zoe_thumbnail(&(zoe_thumbnail_desc){pixels, width, height}) == ZOE_OK;
        caller_ns += bench_get_thread_cpu_ns() - start;
    }
    zoe_stop();
    char name[64];
    snprintf(name, sizeof name, "a thumbnail from %u x %u", width, height);
    bench_print_row(name, caller_ns / 1e3 / (double)count, "us", 0);
    bench_print_row("  in all threads", (bench_get_process_cpu_ns() - all_ns) / 1e3 / (double)count,
                    "us", 0);
    bench_print_row("  in the file", bench_get_file_bytes("bench.zoe") / (double)count, "bytes", 0);
}

int main(void) {
    measure_size(320, 180);
    measure_size(1920, 1080);
    return bench_get_exit_status();
}
