/* What a Vulkan zone costs over the driver's own calls, from recording it to handing its span to
 * the queue. Real drivers' calls vary by more than the target, so this uses the scripted one. */
#include "tests/bench/support/bench.h"
#include "tests/gpu/vulkan/fake_driver.h"

#define RUNS 9
#define BARE_QUERIES 4096

static fixture gpu;
static VkCommandBuffer commands;
static VkQueryPool bare_pool;

static void record_zones(uint32_t zones) {
    for (uint32_t i = 0; i < zones / 4; i++) {
        ZOE_VK_ZONE(commands, "pass");
        for (int k = 0; k < 3; k++) {
            ZOE_VK_ZONE(commands, "draw");
        }
    }
}

static void record_named_zones(uint32_t zones) {
    static const char *const names[] = {"shadows", "opaque geometry", "bloom", "tone mapping"};
    for (uint32_t i = 0; i < zones; i++) {
        ZOE_VK_ZONE_NAMED(commands, names[i % 4], ZOE_STRLEN);
    }
}

static void record_bare_timestamps(uint32_t zones) {
    vkCmdResetQueryPool(commands, bare_pool, 0, 2 * zones);
    for (uint32_t query = 0; query < 2 * zones; query++) {
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, bare_pool, query);
    }
}

/* The time in which the scripted GPU runs is left out. Each submit reads the frame before. */
static double measure_frames_ns(void (*record)(uint32_t), uint32_t zones, uint64_t frames) {
    double total_ns = 0;
    for (uint64_t frame = 0; frame < frames; frame++) {
        double start_ns = bench_get_thread_cpu_ns();
        fixture_begin_commands(commands, FIXTURE_ONE_TIME);
        record(zones);
        fixture_submit(gpu.queues[0], 1, (VkCommandBuffer[]){fixture_end_commands(commands)},
                       VK_NULL_HANDLE);
        total_ns += bench_get_thread_cpu_ns() - start_ns;
        vkDeviceWaitIdle(gpu.device);
        ZOE_FRAME();
    }
    return total_ns;
}

static double measure_added_ns(void (*record)(uint32_t), uint32_t zones) {
    uint64_t frames = bench_scale_count(200000 / (zones + 20));
    double runs_ns[RUNS];
    for (int run = 0; run < RUNS; run++) {
        double total_ns = measure_frames_ns(record, zones, frames) -
                          measure_frames_ns(record_bare_timestamps, zones, frames);
        runs_ns[run] = total_ns / (double)(frames * zones);
    }
    return bench_get_median(runs_ns, RUNS);
}

int main(void) {
    gpu = fixture_open((fixture_options){0});
    commands = fixture_allocate_primary(&gpu);
    VkQueryPoolCreateInfo pool = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = BARE_QUERIES};
    FIXTURE_CHECK(vkCreateQueryPool(gpu.device, &pool, nullptr, &bare_pool));
    bench_print_row("CPU added per Vulkan zone, 200 a submit", measure_added_ns(record_zones, 200),
                    "ns", 100);
    bench_print_row("the same with 2,000 a submit", measure_added_ns(record_zones, 2000), "ns",
                    100);
    bench_print_row("the same with 200, named at run time",
                    measure_added_ns(record_named_zones, 200), "ns", 0);
    bench_print_row("CPU added by a submit that has one zone",
                    measure_added_ns(record_named_zones, 1), "ns", 0);
    vkDestroyQueryPool(gpu.device, bare_pool, nullptr);
    fixture_close(&gpu);
    return bench_get_exit_status();
}
